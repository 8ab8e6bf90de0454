"""Where the report shows what a finding or a check rests on."""

from reportgen.render.facts.report import Report
from reportgen.tables.groups import Grade, Segment
from reportgen.tables.ranking import GRADE_METRICS, MIGRATION_METRICS, PROBABILITY_METRICS
from reportgen.tables.review import Check, Finding

# By a finding's code or a results table: the report's tables that may show it, the best first.
_SHOWN_IN = {
    "leakage special_code unseen_level identifier collinear protected_predictor": "variables",
    "worse_than_chance no_discrimination overfitting metrics": "optimism ranking",
    "auc_drop": "drop ranking",
    "comparisons": "pairs",
    "optimism": "optimism",
    "gains": "gains",
    "paired_rates": "paired",
    "sample_sizes": "sample-size",
    "recalibration": "recalibration calibration",
    "not_fitted not_converged fits": "models",
    "separation coefficients collinearity": "coefficients-{model}",
    "smooths": "smooths-{model}",
    "period_drop period_miscalibration periods": "periods",
    "drift stability": "psi",
    "period_stability period_calls period_grades": "mix periods",
    "weak_segment": "spots",
    "migration": "migration-{migration}",
    "years": "years-{rating}",
    "information": "information",
    "strategy": "strategy",
    "profits": "options",
    "swaps": "swaps",
    "attribution": "attribution",
    "repeated_rows quality row_quality": "quality splits",
    "wrong_sign effects robustness": "robustness-{trial}",
    "miscalibration": "calibration",
    "grade_backtest grades": "grades-{rating}",
    "segment_miscalibration segments centres": "segment-{segment}",
    "segment_gap segment_contrasts": "fair-{segment} contrasts-{segment} segment-{segment}",
    "segment_gaps": "segment-{segment} gaps",
    "no_gain tied_cutoffs cutoffs": "cutoffs",
    "idle_cutoff confusion": "confusion ladder",
    "rows_dropped": "dropped splits",
    "same_data": "changes history",
    "no_holdout pending_outcomes too_few_events too_few_clusters not_evaluated splits": "splits",
}
_TABLES = {name: tables.split() for names, tables in _SHOWN_IN.items() for name in names.split()}


def _number(name: str | None, among: list[str]) -> int:
    distinct = list(dict.fromkeys(among))
    return distinct.index(name) + 1 if name in distinct else 0


def evidence_of(report: Report, about: Finding | Check) -> list[str]:
    """A section numbers its tables in the order of the models, or of the segment columns."""
    row = (about.facts or {}).get("row", {}) if isinstance(about, Finding) and about.code == "check" else about
    subject, metric = row.get("table") or row.get("code", ""), row.get("metric", "")
    if (metric in PROBABILITY_METRICS and subject != "periods") or (row.get("facts") or {}).get("case") == "shrinkage":
        subject = "miscalibration"
    elif subject == "metrics" and metric in (*GRADE_METRICS, *MIGRATION_METRICS):
        subject = "grades" if metric in GRADE_METRICS else "migration"
    elif subject == "metrics" and metric.startswith("auc_drop"):
        subject = "auc_drop"
    variable, tables = row.get("variable") or row.get("where", {}).get("variable"), report.tables
    numbers = {
        "model": _number(about.model, [model.model for model in report.models]),
        "rating": _number(about.model, [grade.model for grade in tables.where(Grade, split=report.split)]),
        "migration": _number(about.model, [row.model for row in tables.where("migration", split=report.split)]),
        "trial": _number(about.model, [row.model for row in tables["robustness"]]),
        "segment": _number(variable, [group.variable for group in tables.where(Segment)]),
    }
    # Groups and periods are shown only for the model that the report is about.
    is_shown = about.model in (None, report.focus.model) or not subject.startswith(
        ("segment", "period", "weak", "attrib")
    )
    names = [name for name in _TABLES.get(subject, []) if is_shown or name == "gaps"]
    # That table has only the shares of the calls.
    names = [name for name in names if not (name.startswith("fair") and metric.endswith("_gap"))]
    return [f"tbl-{name.format(**numbers)}" for name in names]
