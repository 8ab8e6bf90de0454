"""The back-test over several years, in which each year is one draw, however alike its cases fare."""

import numpy as np

from reportgen.core.findings import Evidence
from reportgen.evaluate.grades import scale_of
from reportgen.evaluate.study import ModelView
from reportgen.stats import rating
from reportgen.stats.cases import Cases
from reportgen.stats.sample import Sample
from reportgen.tables.credit import YearsTest

FEWEST_YEARS = 3


def _test(grade: str | None, sample: Sample, years: np.ndarray, evidence: Evidence) -> None:
    present, codes = np.unique(years, return_inverse=True)
    if len(present) < FEWEST_YEARS:
        return
    mass = 1 if sample.cases.mass is None else sample.cases.mass
    totals = sample.cases.totals(codes, len(present))
    rates, forecasts = (np.bincount(codes, part * mass) / totals for part in (sample.cases.outcome, sample.scores))
    normal_p, student_p = rating.years_p(rates - forecasts)
    evidence.add(
        YearsTest(
            grade=grade,
            years=len(present),
            first=str(present[0]),
            last=str(present[-1]),
            years_above=int(np.sum(rates > forecasts)),
            mean_rate=rates.mean(),
            mean_predicted=forecasts.mean(),
            normal_p=normal_p,
            student_p=student_p,
        )
    )


def add_years(view: ModelView, evidence: Evidence) -> None:
    """By calendar year. The probabilities were set on the train rows, so those test nothing where there are others."""
    forecaster, dates, design = view.forecaster, view.study.dataset.dates, view.study.design
    if dates is None or not (view.model.grade and forecaster.scale.is_probability):
        return
    splits = [name for name in design.splits if name != "train"] or ["train"]
    parts = [forecaster.for_calibration(split) for split in splits]
    if len({part.cases.weight is None for part in parts}) > 1:
        parts = parts[-1:]
    sample = Sample(np.concatenate([part.scores for part in parts]), Cases.joined([part.cases for part in parts]))
    years = dates[sample.cases.rows].astype("datetime64[Y]")
    sample, years = sample[~np.isnat(years)], years[~np.isnat(years)]
    if len(years) and (years.max() - years.min()).astype(int) >= FEWEST_YEARS - 1 and (grades := scale_of(view)):
        ranks = grades.ranks(grades.column, sample.cases)
        for at, name in enumerate(grades.names):
            _test(name, sample[ranks == at], years[ranks == at], evidence)
        _test(None, sample, years, evidence)
