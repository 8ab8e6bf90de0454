"""Performance by period of the date column."""

from reportgen.core.findings import Evidence
from reportgen.evaluate.study import ModelView
from reportgen.stats.calibration import observed_expected
from reportgen.stats.discrimination import auc_error, auc_estimate
from reportgen.stats.intervals import wilson
from reportgen.tables.groups import Period
from reportgen.tables.monitoring import PeriodCalls


def add_periods(view: ModelView, evidence: Evidence) -> None:
    study, forecaster = view.study, view.forecaster
    for split, groups in study.periods.items():
        for group in groups:
            sample = view.sample_of(split, group)
            risks = sample if forecaster is view else forecaster.sample_of(split, group)
            known, error = forecaster.for_calibration(split, group, risks), auc_error(sample)
            level = observed_expected(forecaster.forecasts(known))
            evidence.add(
                Period(
                    split=split,
                    period=group.level,
                    **group.size,
                    predicted=forecaster.mean_probability(risks if group.cases.n_pending else known),
                    **auc_estimate(sample, error).columns("auc"),
                    auc_std_error=error.value,
                    **wilson(*known.cases.event_rate()).columns("event_rate"),
                    **level.columns("observed_expected"),
                    observed_expected_p=level.p_value,
                )
            )
            for choice in view.choices:
                flagged = wilson(*choice.rates(sample).flag_rate).columns("flag_rate")
                evidence.add(PeriodCalls(criterion=choice.request.label, split=split, period=group.level, **flagged))
