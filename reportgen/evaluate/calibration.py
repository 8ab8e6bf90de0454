"""Calibration: its figures and its curve."""

import math

from reportgen.core.findings import Evidence
from reportgen.evaluate.grades import correlated_p
from reportgen.evaluate.ranking import add_metric
from reportgen.evaluate.recalibration import add_curve, add_recalibration
from reportgen.evaluate.study import ModelView
from reportgen.stats import calibration
from reportgen.stats.intervals import Estimate, jeffreys_p, wilson
from reportgen.tables.groups import Decile

MEASURES = (
    calibration.brier,
    calibration.log_loss,
    calibration.observed_expected,
    calibration.calibration_intercept,
    calibration.calibration_slope,
    calibration.spiegelhalter_z,
)


def _add_deciles(split: str, forecasts: calibration.Forecasts, evidence: Evidence) -> None:
    weighted, raw = (forecasts.by_decile(tally) for tally in (forecasts.tally, forecasts.sample.unweighted_tally))
    for at, rate in enumerate(forecasts.decile_rates()):
        evidence.add(
            Decile(
                split=split,
                group=at + 1,
                n=raw.n[at],
                events=raw.events[at],
                effective_n=rate.n,
                share=weighted.n[at] / forecasts.tally.n,
                predicted=weighted.expected[at] / weighted.n[at],
                **wilson(*rate).columns("event_rate"),
            )
        )


def _portfolio_metrics(view: ModelView) -> list[str]:
    declared = {"correlated_p": view.model.correlation, "observed_expected_exposure": view.study.spec.data.exposure}
    return ["jeffreys_p", *filter(declared.get, declared)]


def _add_portfolio_tests(view: ModelView, split: str, forecasts: calibration.Forecasts, evidence: Evidence) -> None:
    events, mean = calibration.events_against_forecast(forecasts)
    add_metric(evidence, split, "jeffreys_p", Estimate(jeffreys_p(*events, mean)))
    if view.model.correlation:
        add_metric(evidence, split, "correlated_p", Estimate(correlated_p(view, forecasts, events)))
    if (exposure := view.study.dataset.exposure) is not None:
        by_amount = view.forecasts(forecasts.sample.weighted_by(exposure))
        add_metric(evidence, split, "observed_expected_exposure", calibration.observed_expected(by_amount))


def _without_runaways(view: ModelView, split: str) -> dict[str, Estimate]:
    """Under separation, some log-odds are only where the fit stopped. Like any infinite ones, they enter no logit."""
    if (runaway := (view.scores.runaway or {}).get(split)) is None or not runaway.any():
        return {}
    forecasts = view.forecasts(view.samples[split][~runaway].known)
    return {
        logit.__name__: logit(forecasts) for logit in (calibration.calibration_intercept, calibration.calibration_slope)
    }


def add_calibration(view: ModelView, evidence: Evidence) -> None:
    view = view.forecaster
    for split in view.samples if view.scale.is_probability else ():
        forecasts = view.forecasts(sample := view.for_calibration(split))
        if not sample.cases.n:
            for metric in (
                *(measure.__name__ for measure in MEASURES),
                "hosmer_lemeshow",
                "ici",
                "e90",
                "emax",
                *_portfolio_metrics(view),
            ):
                add_metric(evidence, split, metric, Estimate())
            continue
        estimates = {measure.__name__: measure(forecasts) for measure in MEASURES} | _without_runaways(view, split)
        estimates["hosmer_lemeshow"] = calibration.hosmer_lemeshow(forecasts, view.scores.fitted and split == "train")
        for metric, estimate in (estimates | calibration.distances(forecasts)).items():
            add_metric(evidence, split, metric, estimate)
        undefined = [metric for metric, estimate in estimates.items() if not math.isfinite(estimate.value)]
        if undefined and sample.cases.rarer and sample.cases.uncertainty.draws > 1:
            case = "impossible" if forecasts.impossible_rows else "no_overlap"
            facts = {"split": split, "metrics": undefined, "rows": forecasts.impossible_rows}
            refuted = case == "impossible" and split == view.study.design.assessed_on
            evidence.find("not_evaluated", "warn" if refuted else "not_evaluated", None, None, case=case, **facts)
        _add_deciles(split, forecasts, evidence)
        add_curve(split, forecasts, evidence)
        _add_portfolio_tests(view, split, forecasts, evidence)
        if split == view.study.design.assessed_on and not (view.scores.fitted and split == "train"):
            add_recalibration(split, forecasts, evidence)
