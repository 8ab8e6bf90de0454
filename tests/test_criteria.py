"""Every registered criterion, against a plain loop in exact arithmetic."""

from fractions import Fraction as F
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from reportgen.stats import bootstrap
from reportgen.stats.criteria import CRITERIA, find_criterion
from reportgen.stats.selection import Chooser
from reportgen.stats.tally import Tally

HALF = F(1, 2)


def only_if(condition, *keys):
    return keys if condition else None


def kappa(c):
    chance = (c.tp + c.fp) * c.prevalence + (c.tn + c.fn) * (1 - c.prevalence)
    return ((c.tp + c.tn - chance) / (1 - chance),)


def yates(c):
    tp, fp, fn, tn = c.raw
    n = sum(c.raw)
    return (n * max(abs(tp * tn - fp * fn) - n / 2, 0) ** 2 / ((tp + fp) * (tn + fn) * (tp + fn) * (tn + fp)),)


def signed_square_of_mcc(c):
    top = c.tp * c.tn - c.fp * c.fn
    return (top * abs(top) / ((c.tp + c.fp) * (c.tn + c.fn) * (c.tp + c.fn) * (c.tn + c.fp)),)


def odds_ratio(c):
    tp, fp, fn, tn = (cell or HALF for cell in c.raw)
    return (tp * tn / (fp * fn),)


def ppv(c):
    return c.tp / (c.tp + c.fp)


def npv(c):
    return c.tn / (c.tn + c.fn)


# Cells are shares of the population. A key is maximised; None or a division by zero rules a candidate out.
LOOPS = {
    "Youden": lambda c: (c.se + c.sp,),
    "MaxEfficiency": lambda c: (c.tp + c.tn,),
    "closest-point": lambda c: (-((1 - c.se) ** 2) - (1 - c.sp) ** 2,),
    "ROC01": lambda c: (-((1 - c.se) ** 2) - (1 - c.sp) ** 2,),
    "MCT": lambda c, cost_fn, cost_fp: (-cost_fn * c.fn - cost_fp * c.fp,),
    "CB": lambda c, value: (c.se - value * (1 - c.prevalence) / c.prevalence * (1 - c.sp),),
    "MinValueSe": lambda c, value: only_if(c.se >= value, c.sp, c.se),
    "MinValueSp": lambda c, value: only_if(c.sp >= value, c.se, c.sp),
    "MinValueSpSe": lambda c, sensitivity, specificity: only_if(
        c.se >= sensitivity and c.sp >= specificity, c.sp, c.se
    ),
    "ValueSe": lambda c, value: (-abs(c.se - value), c.sp),
    "ValueSp": lambda c, value: (-abs(c.sp - value), c.se),
    "MaxSe": lambda c: (c.se, c.sp),
    "MaxSp": lambda c: (c.sp, c.se),
    "MaxSpSe": lambda c: (min(c.se, c.sp),),
    "MaxProdSpSe": lambda c: (c.se * c.sp,),
    "SpEqualSe": lambda c: (-abs(c.se - c.sp),),
    "Minimax": lambda c: (-max(c.fn, c.fp), c.sp, c.se),
    "MaxDOR": odds_ratio,
    "MaxKappa": kappa,
    "MinValuePPV": lambda c, value: only_if(ppv(c) >= value, npv(c), ppv(c)),
    "MinValueNPV": lambda c, value: only_if(npv(c) >= value, ppv(c), npv(c)),
    "MinValueNPVPPV": lambda c, **least: only_if(npv(c) >= least["npv"] and ppv(c) >= least["ppv"], npv(c), ppv(c)),
    "ValuePPV": lambda c, value: (-abs(ppv(c) - value), npv(c)),
    "ValueNPV": lambda c, value: (-abs(npv(c) - value), ppv(c)),
    "PROC01": lambda c: (-((1 - ppv(c)) ** 2) - (1 - npv(c)) ** 2,),
    "NPVEqualPPV": lambda c: (-abs(npv(c) - ppv(c)),),
    "MaxNPVPPV": lambda c: (min(npv(c), ppv(c)),),
    "MaxSumNPVPPV": lambda c: (npv(c) + ppv(c),),
    "MaxProdNPVPPV": lambda c: (npv(c) * ppv(c),),
    "ValueDLR.Positive": lambda c, value: (-abs(c.se / (1 - c.sp) - value),),
    "ValueDLR.Negative": lambda c, value: (-abs((1 - c.se) / c.sp - value),),
    "MinPvalue": yates,
    "PrevalenceMatching": lambda c: (-abs(c.tp + c.fp - c.prevalence),),
    "ObservedPrev": lambda c: (-abs(c.cutoff - c.prevalence),),
    "MeanPrev": lambda c: (-abs(c.cutoff - c.mean),),
    "F1": lambda c, beta: ((1 + beta**2) * c.tp / ((1 + beta**2) * c.tp + beta**2 * c.fn + c.fp),),
    "MCC": signed_square_of_mcc,
    "MaxProfit": lambda c: (c.tn - c.fn,),
    "FlagRate": lambda c, value: only_if(c.tp + c.fp <= value, -c.cutoff),
}
every_criterion = pytest.mark.parametrize("criterion", CRITERIA, ids=lambda criterion: criterion.name)


def plain_loop(name, scores, outcome, parameters, declared):
    exact, found = [F(str(score)) for score in scores], {}
    positives, negatives = int(outcome.sum()), int((~outcome).sum())
    prevalence = F(str(declared)) if declared else F(positives, len(scores))
    mean = sum(exact) / len(exact)
    for cutoff in set(scores):
        tp, fp = int((outcome & (scores >= cutoff)).sum()), int((~outcome & (scores >= cutoff)).sum())
        se, sp = F(tp, positives), 1 - F(fp, negatives)
        c = SimpleNamespace(se=se, sp=sp, prevalence=prevalence, cutoff=F(str(cutoff)), mean=mean)
        c.tp, c.fn, c.tn, c.fp = (
            se * prevalence,
            (1 - se) * prevalence,
            sp * (1 - prevalence),
            (1 - sp) * (1 - prevalence),
        )
        c.raw = [F(cell) for cell in (tp, fp, positives - tp, negatives - fp)]
        try:
            key = LOOPS[name](c, **{name: F(str(value)) for name, value in parameters.items()})
        except ZeroDivisionError:
            continue
        if key is not None:
            found[cutoff] = key
    return sorted((cutoff for cutoff, key in found.items() if key == max(found.values())), reverse=True)


def sample(seed, rows=None):
    rng = np.random.default_rng(seed)
    rows = rows or rng.choice([6, 20, 40, 60])
    outcome = rng.permutation(np.arange(rows) < max(2, rows * rng.choice([0.2, 0.5])))
    scores = (1 / (1 + np.exp(-rng.normal(size=rows) - rng.choice([0, 1.5, 1.5]) * outcome))).round(rng.choice([1, 2]))
    return scores, outcome, rng


def chooser(criterion, rng, prevalence=None):
    choices = [0.3, 0.5, 0.6, 0.75] if criterion.shares else [0.5, 1, 2, 3]
    parameters = {name: float(rng.choice(choices)) for name in criterion.defaults}
    return Chooser(
        criterion.rule(**parameters), prevalence, np.array if criterion.needs_probability else None
    ), parameters


@every_criterion
def test_agrees_with_a_plain_loop_on_every_tie(criterion):
    for seed in range(60):
        scores, outcome, rng = sample(seed)
        prevalence = [None, None, 0.1][seed % 3]
        choosing, parameters = chooser(criterion, rng, prevalence)
        expected = plain_loop(criterion.name, scores, outcome, parameters, prevalence)
        assert choosing.best(Tally.of(scores, outcome)).tolist() == expected, seed


@every_criterion
def test_ignores_row_order_and_monotone_transforms(criterion):
    for seed in range(10):
        scores, outcome, rng = sample(seed, 200)
        choosing, order = chooser(criterion, rng)[0], rng.permutation(200)
        best = choosing.best(Tally.of(scores, outcome))
        assert choosing.best(Tally.of(scores[order], outcome[order])).tolist() == best.tolist()
        if not criterion.needs_probability:
            assert choosing.best(Tally.of(np.exp(3 * scores), outcome)).tolist() == np.exp(3 * best).tolist()


def resample_rows(tally, rng):
    scores = [rng.choice(np.repeat(tally.values, rows), rows.sum()) for rows in (tally.events, tally.others)]
    return Tally.of(np.concatenate(scores), np.arange(tally.n) < tally.positives)


class FixedResample:
    """Stands in for the random shares, so that the search walks one known resample."""

    def __init__(self, original, resample):
        at = resample.position(original.values)
        self.totals = {id(original.tp): np.append(0, resample.tp[at]), id(original.fp): np.append(0, resample.fp[at])}

    def __call__(self, total, low, middle, high, drawn, rng):
        return self.totals[id(total)][middle] - self.totals[id(total)][low]


@pytest.mark.parametrize("criterion", [c for c in CRITERIA if not c.needs_probability], ids=lambda c: c.name)
def test_pruned_search_finds_what_a_full_search_finds(criterion, monkeypatch):
    for seed in range(40):
        scores, outcome, rng = sample(seed, [12, 300][seed % 2])
        original = Tally.of(scores + rng.normal(size=len(scores)) * 1e-3 * (seed % 4 > 1), outcome)
        choosing = chooser(criterion, rng, [None, None, 0.1][seed % 3])[0]
        resample = resample_rows(original, rng)
        monkeypatch.setattr(bootstrap, "_share_out", FixedResample(original, resample))
        assert bootstrap.bootstrap(choosing, original, 1, 0).cutoff.tolist() == choosing.best(resample)[:1].tolist()


@pytest.mark.parametrize("name", ["Youden", "ObservedPrev", "MeanPrev"])
def test_bootstrap_has_the_distribution_of_resampling_rows(name):
    scores, outcome, rng = sample(1, 150)
    tally, choosing = Tally.of(scores + rng.random(150) / 100, outcome), chooser(find_criterion(name), rng)[0]
    drawn = bootstrap.bootstrap(choosing, tally, 3000, 0)
    by_rows = bootstrap.join(bootstrap.draw_once(choosing, resample_rows(tally, rng), tally) for _ in range(3000))
    for ours, theirs in zip(drawn, by_rows, strict=True):
        assert stats.ks_2samp(ours, theirs, method="asymp").pvalue > 0.01


def test_names_match_whatever_their_case_and_punctuation():
    assert find_criterion("valuedlr_positive").name == "ValueDLR.Positive"
    assert find_criterion("Closest Point").name == "closest-point"
