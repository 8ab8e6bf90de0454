"""Single statistics against SciPy, scikit-learn, statsmodels and published tables."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from conftest import SCORE, book, one, spec
from scipy import stats
from scipy.special import expit
from sklearn import metrics
from statsmodels.api import GLM, families
from statsmodels.stats import multitest, proportion

from reportgen.core.scores import Scale
from reportgen.evaluate.calls import calls, event_weight
from reportgen.evaluate.printing import printed
from reportgen.render import grammar
from reportgen.stats import calibration, discrimination, intervals, rating, stability
from reportgen.stats.cases import Cases
from reportgen.stats.multiplicity import holm
from reportgen.stats.rates import Rates
from reportgen.stats.sample import Sample
from reportgen.stats.tally import Tally, merge_rounding_noise
from reportgen.support import formats

seeds = pytest.mark.parametrize("seed", range(5))


def scored(seed, rows=300):
    rng = np.random.default_rng(seed)
    log_odds = rng.normal(-1, 1.5, rows).round(1 + seed % 3)
    return log_odds, rng.random(rows) < expit(0.7 * log_odds + 0.2)


def forecasts_of(log_odds, y):
    sample = Sample.of(log_odds, y)
    return calibration.Forecasts(sample, expit(sample.tally.values), sample.tally.values)


def binned(counts):
    bins = np.repeat(np.arange(len(counts)), counts)
    return stability.Binned(Cases(np.arange(len(bins)), np.zeros(len(bins), bool)), bins, len(counts))


@seeds
def test_ranking_metrics(seed):
    scores, y = scored(seed)
    tally = Tally.of(scores, y)
    assert discrimination.auc(tally) == pytest.approx(metrics.roc_auc_score(y, scores))
    assert discrimination.average_precision(tally) == pytest.approx(metrics.average_precision_score(y, scores))
    assert discrimination.ks(tally) == pytest.approx(stats.ks_2samp(scores[y], scores[~y]).statistic)
    assert np.repeat(tally.values, tally.rows).tolist() == sorted(scores, reverse=True)
    at = discrimination.roc_outline(tally, 1000)
    assert np.trapezoid(tally.tp[at] / y.sum(), tally.fp[at] / (~y).sum()) == pytest.approx(discrimination.auc(tally))


@seeds
def test_calibration_figures(seed):
    log_odds, y = scored(seed)
    forecasts = forecasts_of(log_odds, y)
    assert calibration.brier(forecasts).value == pytest.approx(metrics.brier_score_loss(y, expit(log_odds)))
    assert calibration.log_loss(forecasts).value == pytest.approx(metrics.log_loss(y, expit(log_odds)))
    slope = GLM(y, np.column_stack([np.ones(300), log_odds]), families.Binomial()).fit(tol=1e-12)
    level = GLM(y, np.ones(300), families.Binomial(), offset=log_odds).fit(tol=1e-12)
    assert calibration.calibration_slope(forecasts)[:3] == pytest.approx([slope.params[1], *slope.conf_int()[1]], 1e-5)
    assert calibration.calibration_intercept(forecasts)[:3] == pytest.approx(
        [*level.params, *level.conf_int()[0]], 1e-5
    )


@seeds
def test_a_mean_loss_has_the_interval_of_a_mean(seed):
    log_odds, y = scored(seed)
    p = expit(log_odds)
    for measure, losses in ((calibration.brier, (y - p) ** 2), (calibration.log_loss, -stats.bernoulli.logpmf(y, p))):
        expected = stats.norm.interval(0.95, losses.mean(), stats.sem(losses))
        assert measure(forecasts_of(log_odds, y))[1:3] == pytest.approx(expected)


@pytest.mark.parametrize(("fitted_here", "freedom"), [(True, 8), (False, 10)])
def test_hosmer_lemeshow(fitted_here, freedom):
    rng = np.random.default_rng(0)
    p = expit(log_odds := rng.normal(size=500))
    y = rng.random(500) < p
    deciles = pd.DataFrame({"y": y, "p": p, "not_y": ~y, "not_p": 1 - p}).groupby(pd.qcut(p, 10, labels=False)).sum()
    statistic = stats.chisquare(deciles[["y", "not_y"]], deciles[["p", "not_p"]], axis=None).statistic
    found = calibration.hosmer_lemeshow(forecasts_of(log_odds, y), fitted_here)
    assert (found.value, found.p_value) == pytest.approx((statistic, stats.chi2.sf(statistic, freedom)))


def test_only_a_fit_on_the_same_rows_costs_hosmer_lemeshow_two_degrees(compute):
    run = compute(spec(models=SCORE | {"logit": {"formula": "~ a + b"}}), book())
    for model, split, freedom in (("logit", "train", 8), ("logit", "test", 10), ("vendor", "train", 10)):
        row = one(run, "metrics", model=model, split=split, metric="hosmer_lemeshow")
        assert row["p_value"] == pytest.approx(stats.chi2.sf(row["value"], freedom))


@pytest.mark.parametrize("prevalence", [0.02, 0.7])
def test_predictive_values_at_a_declared_prevalence_follow_bayes(prevalence):
    scores, y = scored(0)
    sample, called = Sample.of(scores, y), scores >= -0.5
    tp, fn = prevalence * called[y].mean(), prevalence * (~called[y]).mean()
    fp, tn = (1 - prevalence) * called[~y].mean(), (1 - prevalence) * (~called[~y]).mean()
    found = calls(Rates(sample, -0.5), event_weight(sample.tally, prevalence))
    assert (found["precision"], found["npv"]) == pytest.approx((tp / (tp + fp), tn / (tn + fn)))


@pytest.mark.parametrize(("hits", "n"), [(0, 10), (10, 10), (3, 17), (81, 263)])
def test_wilson_jeffreys_and_binomial(hits, n):
    exact = stats.binomtest(hits, n, 0.2, "greater")
    assert intervals.wilson(hits, n)[1:3] == pytest.approx(
        tuple(stats.binomtest(hits, n).proportion_ci(method="wilson"))
    )
    assert intervals.binomial_p(hits, n, 0.2) == pytest.approx(exact.pvalue)
    assert intervals.jeffreys_p(hits, n, 0.2) == pytest.approx(stats.beta.cdf(0.2, hits + 0.5, n - hits + 0.5))


def test_gaps_and_ratios():
    gap = intervals.rate_gap(intervals.wilson(56, 70), intervals.wilson(48, 80))
    assert gap[1:3] == pytest.approx(proportion.confint_proportions_2indep(56, 70, 48, 80, method="newcomb"))
    risk = stats.contingency.relative_risk(12, 90, 30, 110)
    assert intervals.rate_ratio(12, 90, 30, 110)[:3] == pytest.approx([risk.relative_risk, *risk.confidence_interval()])


def test_holm():
    p = [0.01, 0.04, 0.03, 0.005, 0.7]
    assert holm([*p, np.nan])[:5] == pytest.approx(multitest.multipletests(p, method="holm")[1])


def test_a_run_corrects_its_pairs_and_its_grades_by_holm(compute):
    models = {name: {"kind": "score", "column": name} for name in "ab"} | {
        "vendor": SCORE["vendor"] | {"grade": "region"}
    }
    tables = compute(spec(models=models), book()).result.tables
    for table, raw, adjusted in (
        ("comparisons", "p_value", "p_adjusted"),
        ("grades", "jeffreys_p", "jeffreys_p_adjusted"),
    ):
        rows = tables.where(table, split="test")
        expected = multitest.multipletests([row[raw] for row in rows], method="holm")[1]
        assert len(rows) == 3 and [row[adjusted] for row in rows] == pytest.approx(expected, rel=1e-6, abs=0)


def test_two_sample_drop_matches_a_z_test():
    assert discrimination.drop_p(0.8, 0.75, 0.025) == pytest.approx(stats.norm.sf(2))


def test_concentration():
    assert rating.herfindahl(np.full(4, 0.25)) == 0.25
    shares = np.array([0.1, 0.2, 0.7])
    assert rating.herfindahl(shares) == pytest.approx((1 + stats.variation(shares) ** 2) / 3)


def test_psi_is_the_symmetric_divergence():
    before, now = np.array([30, 50, 20]), np.array([10, 25, 45])
    assert stability.psi_terms(binned(before), binned(now)).sum() == pytest.approx(
        stats.entropy(before, now) + stats.entropy(now, before)
    )


def test_small_samples_raise_few_drift_alarms():
    rng, before = np.random.default_rng(0), binned(np.full(10, 500))
    samples = [binned(counts) for counts in rng.multinomial(100, before.shares, 2000)]
    assert np.mean([stability.psi_terms(before, now).sum() > 0.1 for now in samples]) > 0.35
    assert 0.03 < np.mean([stability.psi_noise(before, now, 0.1)[0] < 0.05 for now in samples]) < 0.06


@seeds
def test_a_cutoff_is_cheapest_across_its_observed_cost_ratios(seed):
    tally = Tally.of(*scored(seed))
    cutoff = tally.values[np.argmax(3 * tally.tp[1:] - tally.fp[1:])]
    low, high = discrimination.hull_cost_ratios(tally)(cutoff)
    assert low - 1e-9 <= 3 <= high + 1e-9
    for ratio in (low, high):
        gains = ratio * tally.tp - tally.fp
        assert gains[tally.position(cutoff)] == pytest.approx(gains.max())


def test_rounding_noise_never_splits_a_tie():
    assert merge_rounding_noise(np.array([0.3, 0.1 + 0.2, 0.4, 0.3 + 1e-9])).tolist() == [0.3, 0.3, 0.4, 0.3 + 1e-9]


@pytest.mark.parametrize("scale", list(Scale))
def test_printed_cutoffs_part_the_same_rows(scale):
    rng = np.random.default_rng(0)
    values = np.sort(rng.normal(size=400) * rng.choice([1e-6, 1, 20, 1e6], 400))
    values = np.unique(expit(values.clip(-30, 30))) if scale is Scale.PROBABILITY else values
    for below, cutoff in pairwise(values):
        text, as_log_odds, _ = printed(scale, cutoff, below, 3)
        pair = np.array([below, cutoff]) if as_log_odds else scale.shown(np.array([below, cutoff]))
        called = pair <= float(text) if scale is Scale.NEGATED_POINTS else pair >= float(text)
        assert called.tolist() == [False, True]


def test_rounding_never_misleads():
    assert [formats.percent(share) for share in (0, 0.001, 0.9996, 1)] == ["0%", "0.1%", "99.96%", "100%"]
    assert formats.beside(0.79996, 0.8) == "0.79996"
    assert formats.p_value(0.04996) == "0.0499"
    assert grammar.change({"range": "{} to {}"}, 0.601, 0.604) == "60.1% to 60.4%"
    assert formats.fixed(-0.0001) == "0.000"


def test_a_perfect_auc_has_newcombes_bound(compute):
    frame = pd.DataFrame({"pd": np.linspace(0.01, 0.9, 22), "bad": ["no"] * 20 + ["yes"] * 2, "split": "test"})
    row = one(compute(spec(models=SCORE), frame), "metrics", metric="auc")
    # Hanley and McNeil's variance at the bound, with both sizes replaced by their mean of 11.
    bound = row.lower
    variance = bound * (1 - bound) * (1 + 10 * (1 - bound) / (2 - bound) + 10 * bound / (1 + bound)) / 40
    assert (row.value, row.upper) == (1, 1) and 1 - bound == pytest.approx(stats.norm.ppf(0.975) * variance**0.5)
    assert 0.5 < bound < 0.6


def test_a_fitted_models_net_benefit_is_that_in_the_declared_population(compute):
    """With events at N(1.5, 1) and the others at N(0, 1), a sample's 0.5 is at 0.75, and the population's 2%."""
    quantiles = stats.norm.ppf((np.arange(2000) + 0.5) / 2000)
    half = pd.DataFrame({"a": [*quantiles, *quantiles + 1.5], "bad": ["no"] * 2000 + ["yes"] * 2000})
    frame = pd.concat([half.assign(split="train"), half.assign(split="test")])
    cutoffs = {"criteria": [0.5], "prevalence": 0.02}
    run = compute(spec(models={"logit": {"formula": "~ a"}}, cutoffs=cutoffs), frame)
    assert one(run, "cutoffs").cost_ratio == pytest.approx(49)
    expected = 0.02 * (stats.norm.sf(-0.75) - stats.norm.sf(0.75))
    assert one(run, "confusion", split="test").net_benefit == pytest.approx(expected, rel=0.01)
    point = one(run, "decision_curve", threshold=run.decision_curve.threshold[9])
    assert (point.threshold, point.net_benefit) == pytest.approx((0.02, expected), rel=0.01)


@pytest.mark.parametrize("kind", ["logit", "gam", "imputed"])
def test_the_rows_of_a_separated_level_enter_no_calibration_slope(compute, kind):
    frame = book(900)
    frame.loc[frame.region == "west", "bad"] = "no"
    frame.loc[[1, 2], "b"] = np.nan
    # On the test rows that level has events, at log-odds that are only where the fit stopped.
    frame.loc[(frame.region == "west") & (frame.split == "test") & (frame.a > 0.5), "bad"] = "yes"
    model = {"kind": kind.replace("imputed", "logit"), "formula": "~ a + b + region"}
    run = compute(spec({"missing": "multiple" if kind == "imputed" else "drop"}, models={"m": model}), frame)
    assert 0.7 < one(run, "metrics", metric="calibration_slope", split="test").value < 1.5


def test_balancing_the_classes_leaves_the_cost_ratio_at_a_declared_prevalence(compute):
    models = {"plain": {"kind": "logit", "formula": "~ a"}}
    models["even"] = models["plain"] | {"imbalance": "weights"}
    run = compute(spec(models=models, cutoffs={"criteria": ["Youden"], "prevalence": 0.05}), book(3000))
    assert run.cutoffs.cost_ratio[1] == pytest.approx(run.cutoffs.cost_ratio[0], rel=0.05)
