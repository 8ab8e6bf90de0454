"""The tables that the declared checks read, for each period alone."""

from collections.abc import Callable
from dataclasses import replace

from reportgen.core.findings import Evidence
from reportgen.core.scores import Scores
from reportgen.evaluate.calibration import add_calibration
from reportgen.evaluate.cutoffs import add_confusion
from reportgen.evaluate.grades import add_grades
from reportgen.evaluate.groups import Group
from reportgen.evaluate.ranking import add_ranking
from reportgen.evaluate.segments import add_segments
from reportgen.evaluate.study import ModelView, Study
from reportgen.spec.checks import CheckSpec
from reportgen.stats.sample import Sample
from reportgen.tables import Tables
from reportgen.tables.data import Split
from reportgen.tables.groups import Period
from reportgen.tables.monitoring import PeriodStability
from reportgen.tables.ranking import CONCENTRATION_METRICS, GRADE_METRICS, PROBABILITY_METRICS, RANKING_METRICS, Metric
from reportgen.tables.row import plain
from reportgen.tables.stability import Stability

Topic = Callable[[ModelView, Evidence], None]
PERIODS_IN_GRID = 24


def _topic(check: CheckSpec, study: Study) -> Topic | None:
    """None where the periods' own tables have the figure, or where it has no meaning in one period."""
    table = check.source[0]
    if table == "metrics" and check.metric in RANKING_METRICS:
        return add_ranking
    # A declared prevalence is that of the whole split, and would be forced on every period.
    if study.spec.cutoffs.prevalence and table != "confusion":
        return None
    if table == "metrics" and check.metric in ("auc_grades", *CONCENTRATION_METRICS):
        return add_grades
    if table == "metrics":
        return (
            add_calibration if check.metric in {*PROBABILITY_METRICS, *GRADE_METRICS} - {"observed_expected"} else None
        )
    by_table = {"confusion": add_confusion, "grades": add_grades}
    return add_segments if table.startswith("segment") else by_table.get(table)


def _within(scores: Scores, split: str, period: Group) -> Scores:
    return replace(
        scores,
        samples={split: Sample(scores.samples[split].scores[period.at], period.cases)},
        runaway=None,
        probabilities=scores.probabilities and _within(scores.probabilities, split, period),
    )


def _slice(study: Study, views: list[ModelView], period: Group, tables: Tables) -> Tables:
    split, found = study.design.assessed_on, Evidence()
    design = replace(study.design, splits={split: period.cases})
    alone = Study(study.spec, study.policy, replace(study.dataset, dates=None), design)
    alone.share_with(study, "grouping", "reference")
    topics = dict.fromkeys(_topic(check, study) for check in study.spec.checks if not check.period)
    for view in views:
        own, part = Evidence(), ModelView(view.name, alone, _within(view.scores, split, period), view.choices)
        for topic in filter(None, topics):
            topic(part, own)
        found.absorb(own, model=view.name)
    found.tables["metrics"] = [row for row in found.tables["metrics"] if row.metric != "observed_expected"]
    for row in tables.where(Period, split=split, period=period.level):
        ends = (row[f"observed_expected{end}"] for end in ("", "_lower", "_upper", "_p"))
        figures = dict(zip(("value", "lower", "upper", "p_value"), ends, strict=True))
        found.add(Metric(model=row.model, split=split, metric="observed_expected", **figures))
    known = period.cases.known
    found.add(Split.from_saved({"split": split, "event_rate": plain(known.mean(known.outcome))} | period.size))
    for drift in tables.where(PeriodStability, split=split, period=period.level):
        found.add(
            Stability(model=drift.model, variable=drift.variable, split=split, psi=drift.psi, p_value=drift.p_value)
        )
    return Tables(found.tables, models=tables["models"], cutoffs=tables["cutoffs"])


def slices(study: Study, views: list[ModelView], tables: Tables) -> dict[str, Tables]:
    periods = study.periods.get(study.design.assessed_on, [])[-PERIODS_IN_GRID:]
    if len(periods) < 2 or not study.spec.checks:
        return {}
    return {period.level: _slice(study, views, period, tables) for period in periods}
