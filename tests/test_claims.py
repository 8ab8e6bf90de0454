"""Each claim of the commentary is made where it is true, and not where it is false.

A row is the words, the case where they hold, and the case where they do not. Words in [brackets] must be exact where
the claim holds, and no others may take their place where it does not. An ellipsis is any words of the same sentence.
"""

import re
from functools import cache

import pytest
from claim_cases import CASES, DECAYED, HALF, TENTH, WHOLE, rows, scored, split_into, stacked
from pages import prose

import reportgen

CLAIMS = {
    "discrimination": [
        # (80 × 580 + 80 × 510 + 50 × 225) / (210 × 590)
        ("On the test rows, vendor has an AUC of [0.795]", "steady", "no events"),
        ("In cross-validation, logit has an AUC", "folds", "bootstrap"),
        ("Corrected for optimism, logit has an AUC", "bootstrap", "folds"),
        ("No test row has an outcome yet", "waiting", "no events"),
        ("The test rows hold no events", "no events", "waiting"),
        ("allow no test between the models", "one event", "nearly"),
        ("cannot tell the [six] models apart", "distorted", "winner"),
        ("but p = [0.07]… after correcting for [3] comparisons", "nearly", "distorted"),
        ("[vendor] has the highest AUC, [0.795]", "winner", "nearly"),
        ("It leads [coin] by [0.295]", "winner", "crowd"),
        # 31 × 60 / (210 × 590)
        ("It leads every other model, and the next best, [blurred], by [0.015]", "far ahead", "crowd"),
        ("After correcting for [6] comparisons, it cannot be told from [twin].", "crowd", "winner"),
        ("Its lead over [blurred] is beyond chance, but under 0.005", "crowd", "nearly"),
        ("It clearly ranks cases better than [coin].", "crowd", "nearly"),
        ("on the test rows, against [0.795] on the train rows", "decayed", "steady"),
        ("ranks riskiest hold [80 of the 210 events (38%)]: their event rate is [3.0] times", "steady", "constant"),
        # By weight, the top band is 120 of 1,390: under a tenth, so the next one joins it.
        ("[76%] of the events, by weight", "weighted", "steady"),
        ("Tied scores keep the test rows from being ranked", "constant", "steady"),
        ("some deciles are merged", "steady", "folds"),
        ("each fold chose its own cutoff", "folds", "bootstrap"),
    ],
    "cutoffs": [
        ("when the score is at or below the cutoff", "points", "steady"),
        ("(for [card], at or below it)", "both ways", "points"),
        ("The criteria chose their cutoffs on the [train] rows", "steady", "free catch"),
        ("Each fold chose its own in the same way", "folds", "steady"),
        ("Each cutoff is then applied unchanged to every split", "steady", "folds"),
        ("assume the declared prevalence of [60.0%]", "declared prevalence", "steady"),
        ("catches [160 of the 210] test cases with bad = yes ([76%])", "steady", "no events"),
        ("raises [140] false alarms among the [590] others ([24%])", "steady", "weighted"),
        ("catches [76%] of the test cases with bad = yes by weight", "weighted", "steady"),
        ("catches the one test case", "one event", "missed event"),
        ("misses the one test case", "missed event", "one event"),
        ("The criteria chose their cutoffs on the validation rows", "demanding", "steady"),
        ("Some resamples gave no cutoff", "demanding", "steady"),
        ("catches on average", "folds", "steady"),
        ("Lowering the cutoff of [vendor] from [0.8]… to [0.4]", "steady", "points"),
        ("Raising the cutoff of [card] from [620]… to [660]", "points", "steady"),
        ("catches [80] more of the 210 test cases … and raises [120] more false alarms", "steady", "backwards"),
        (": [1.5] for each extra case caught", "steady", "free catch"),
        (": [3] for each extra case caught, by weight", "weighted", "steady"),
        ("and raises no more false alarms there", "free catch", "only alarms"),
        ("catches no more test cases with bad = yes, and raises [30] more", "only alarms", "free catch"),
        ("changes the call on none of the test rows", "backwards", "only alarms"),
        ("On these rows, the move pays if a miss costs more than [1.5] false", "steady", "free catch"),
        # 1.5 × (0.4 / 0.6) × (210 / 590)
        ("At that prevalence, the move pays if a miss costs more than [0.36] false", "declared prevalence", "steady"),
        ("Youden treats one miss as [2.8] false alarms", "steady", "declared prevalence"),
        ("Youden treats one false alarm as [1.5] misses", "declared prevalence", "steady"),
        ("MaxEfficiency treats a miss and a false alarm as equal", "steady", "folds"),
        ("criteria arrive at the same cutoff", "own rows", "steady"),
        ("Which cutoff is right depends on what each error costs", "steady", "folds"),
        ("[Youden and closest-point] agree on [0.4]", "steady", "free catch"),
        ("makes at least as many errors … which is right [70.0%] of the time", "backwards", "steady"),
        # The middle band adds 0.18 to Youden's index: 1.5 standard errors on 80 rows, and 4.8 on 800.
        ("so the cutoff is unstable", "slipped", "steady"),
        ("sensitivity is [76%] across that range", "steady", "slipped"),
        ("that range spans sensitivities from [38% to 76%]", "slipped", "steady"),
        ("Corrected for having been chosen on these rows", "own rows", "steady"),
        ("The interval holds the fitted model fixed", "own rows", "refitted"),
        ("resamples that each refit the model", "refitted", "own rows"),
        ("sensitivity stays at [76%] and specificity stays at [76%]", "steady", "decayed"),
        # 90 / 515, and 825 / 965
        ("sensitivity goes from [76% to 17%] and specificity goes from [76% to 85%]", "decayed", "steady"),
        ("The fall in [sensitivity] is more than chance explains", "decayed", "slipped"),
        ("Chance could explain a fall of that size", "slipped", "decayed"),
        ("Chance could explain a fall of that size", "slipped", "steady"),
        ("A fixed cutoff has no sampling error", "fixed first", "steady"),
        # Up to 10%, it calls every row positive. Past 80%, it calls none.
        ("beats both at every threshold drawn from [11% to 79%]", "steady", "backwards"),
        ("beats both at none of the thresholds drawn", "backwards", "steady"),
    ],
    "calibration": [
        ("For [vendor], the tests find no miscalibration", "steady", "decayed"),
        ("For [vendor], the tests find no miscalibration", "distorted", "waiting"),
        ("it expects [245.0] events, and there are [515]", "decayed", "steady"),
        ("of [shy] do not match …slope is [2.00], not 1, so they are too timid", "distorted", "steady"),
        ("of [bold] do not match …slope is [0.50], not 1, so they are too extreme", "distorted", "steady"),
        ("so they are too extreme", "distorted", "backwards"),
        ("The tests also find miscalibration in [lower].", "distorted", "decayed"),
        ("which says little for a model fitted on those rows", "own rows", "folds"),
        ("though [42 events] could reveal only a large one", "slipped", "steady"),
        ("though [20 non-events] could reveal only a large one", "few non-events", "steady"),
        ("No test row has an outcome to hold them against", "waiting", "steady"),
        ("judged with the outcomes weighted to the declared prevalence", "declared prevalence", "steady"),
        ("The grades in bold have more events than predicted", "decayed", "steady"),
        ("no grade has more events than its probability explains, … for [3] grades", "steady", "decayed"),
        ("does not rise at every step: it is lower in [B than in A].", "decayed", "steady"),
        ("The event rate never falls from one grade to the next", "steady", "decayed"),
        ("The event rate never falls from one grade to the next", "steady", "waiting"),
        ("The largest grade, [A], holds [84%] of the rows", "decayed", "slipped"),
        # 1 + ln(0.469) / ln(3)
        ("for a single one, is [0.310]", "steady", "slipped"),
        ("Shares include the pending rows", "part pending", "steady"),
        ("Shares and rates are weighted", "weighted", "steady"),
        ("Rates are at the declared prevalence", "declared prevalence", "steady"),
    ],
    "stability": [
        ("There is drift in [the score of vendor]", "decayed", "steady"),
        ("Nothing has drifted by this rule", "steady", "decayed"),
        ("The scores of [tree]… are not judged", "assorted", "steady"),
        ("There are no [train] rows, so drift cannot be measured", "uneven", "steady"),
        ("The AUC of vendor ranges from […] in [2025-04] to [0.795] in", "decayed", "uneven"),
        ("In [April 2025], the test rows have", "decayed", "steady"),
        ("In every period, the interval of observed over expected events includes 1", "steady", "decayed"),
        ("[2 rows] without a date", "slipped", "steady"),
    ],
    "segments": [
        ("calls [38%] of the rows positive where side is “[east]”, and [7%] where it is “[west]”", "decayed", "uneven"),
        ("Their event rates are [26% and 38%]", "decayed", "uneven"),
        # (250 / 400) / (1000 / 1080)
        ("A row in the first group is [0.68] … times as likely to be called negative", "decayed", "uneven"),
        ("Fewer than two groups are large enough", "uneven", "steady"),
        ("Sensitivity is the same in these groups", "steady", "slipped"),
        ("Specificity is the same in these groups", "slipped", "decayed"),
        # 80 / 105 − 10 / 410, and 600 / 670 − 225 / 295
        ("Sensitivity is [73.8] points higher for “[east]” than for “[west]”", "decayed", "steady"),
        ("Specificity is [13.3] points higher for “[west]” than for “[east]”", "decayed", "steady"),
        ("which chance could explain", "slipped", "decayed"),
        ("The column [region] is also a predictor", "textbook", "own rows"),
        ("The column [region] is also a predictor", "textbook", "steady"),
        ("Whether the score itself uses [side] cannot be seen", "steady", "own rows"),
        ("No model fitted here uses [region] as a predictor", "own rows", "textbook"),
        ("Pending rows count in the share called positive", "part pending", "steady"),
        ("† Too small to judge", "uneven", "steady"),
        ("Groups of under 10 rows are pooled", "uneven", "steady"),
    ],
    "models": [
        ("is the column [pd], as supplied: nothing is fitted here", "steady", "own rows"),
        ("It is taken as the probability of bad = yes", "steady", "points"),
        ("A [lower] score means that bad = yes is more likely", "points", "steady"),
        ("Its rating grades are in the column [grade]", "steady", "points"),
        ("This classifier was supplied already fitted", "assorted", "textbook"),
        ("out-of-fold train scores of [kept and qda]", "assorted", "textbook"),
        ("[broken] cannot be fitted", "assorted", "textbook"),
        ("on [2] terms, fitted to all rows", "folds", "textbook"),
        ("on [2] terms, fitted to the train rows", "textbook", "folds"),
        ("both outcomes share one covariance", "textbook", "assorted"),
        ("gives each outcome a covariance of its own", "textbook", "folds"),
        ("Its class means are those of [lda]", "textbook", "assorted"),
        ("of the deviance, with a UBRE of", "assorted", "textbook"),
        ("The spec sets the penalty", "textbook", "assorted"),
        ("Cross-validation inside the train rows chose the penalty", "assorted", "textbook"),
        ("Stepwise selection by [BIC] took [1 step] from the full model", "textbook", "assorted"),
        ("Stepwise selection by [AIC] kept the full model", "assorted", "textbook"),
        ("Its deviances are divided by the design effect", "weighted fit", "textbook"),
        ("with the weights scaled to a mean of 1", "weighted fit", "textbook"),
        ("Collinearity makes the standard errors of [a and echo] more than 2.2 times", "textbook", "folds"),
        ("Settings: …[max_depth = 2]", "assorted", "folds"),
        ("The train classes were made equal by [weighting]", "assorted", "textbook"),
        ("Standard errors would be too small", "assorted", "undersampled"),
        ("made equal by undersampling the commoner one", "undersampled", "assorted"),
    ],
}
ROWS = [(section, *claim) for section, claims in CLAIMS.items() for claim in claims]


def report_of(declared, frame, folder, sections):
    declared = declared | {"report": {"sections": sections}}
    return prose(reportgen.run(declared, frame, formats="html", reports=folder, parallel=False))


@pytest.fixture(scope="module")
def text_of(tmp_path_factory):
    """Each case is run once, with only the sections that some claim reads in it."""

    @cache
    def text_of(case):
        sections = list(dict.fromkeys(section for section, _, *cases in ROWS if case in cases))
        return report_of(*CASES[case](), tmp_path_factory.mktemp("reports"), sections)

    return text_of


def pattern(words):
    return r"(?:(?!\. ).)*?".join(map(re.escape, words.split("…")))


@pytest.mark.parametrize(("words", "true_in", "false_in"), [row[1:] for row in ROWS])
def test_a_claim_is_made_only_where_it_is_true(words, true_in, false_in, text_of):
    assert re.search(pattern(re.sub(r"[][]", "", words)), text_of(true_in)), text_of(true_in)
    assert not re.search(pattern(re.sub(r"\[.*?]", "…", words).strip("…")), text_of(false_in))


def test_a_run_is_said_to_repeat_the_last_only_if_it_does(tmp_path):
    said = [
        "are those of the last run" in report_of(*scored(split_into(WHOLE, test)), tmp_path, ["stability"])
        for test in (WHOLE, WHOLE, TENTH)
    ]
    assert said == [False, True, False]


def test_a_segment_check_counts_each_group_once(tmp_path):
    flat = [(0.1, 20, 20), (0.8, 20, 20)]
    groups = {"good": HALF, "flat": flat, "level": flat, "small": [(0.1, 2, 18)]}
    frame = stacked(*(rows(bands, split, side=side) for side, bands in groups.items() for split in ("train", "test")))
    declared, _ = scored(
        frame,
        segments=["side"],
        cutoffs={"criteria": ["Youden", "MaxEfficiency", "closest-point", 0.5], "resamples": 0},
        checks=[{"metric": "auc", "variable": "side", "warn_below": 0.6}],
    )
    text = report_of(declared, frame, tmp_path, ["checks"])
    assert "2 of the 3 figures tested are past that limit. 1 group was too small to test." in text


def test_a_category_with_to_in_its_name_is_not_worded_as_a_band(tmp_path):
    frame = stacked(rows(HALF, loan="Buy to let"), rows(DECAYED, loan="Home"))
    text = report_of(*scored(frame, segments=["loan"], cutoffs={"criteria": [0.3]}), tmp_path, ["segments"])
    assert "38% of the rows positive where loan is “Buy to let”, and 7% where it is “Home”" in text
    assert "loan in" not in text
