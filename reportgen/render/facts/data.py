"""What may be said of the data's quality."""

from dataclasses import dataclass

from reportgen.render.facts.monitoring import monitoring_facts
from reportgen.render.facts.report import Report
from reportgen.tables.monitoring import Quality, RowQuality
from reportgen.tables.review import Check

COLUMNS_LISTED = 8
# A few values lie outside any sample's range.
LEAST_OUTSIDE = 0.001


@dataclass(frozen=True)
class DataFacts:
    rows: RowQuality | None
    """Given where the quality is worth a table: in monitoring, under a check, or where something is off."""
    train_rows: RowQuality | None
    columns: list[Quality]
    """Those with gaps or new values, the worst first."""
    further_columns: int
    clean_columns: int
    least_outside: float = LEAST_OUTSIDE


def _oddness(column: Quality) -> float:
    return max(abs(column.missing_change or 0), column.outside_range or 0)


def data_facts(report: Report) -> DataFacts:
    tables = report.tables
    columns = tables.where(Quality, split=report.split)
    marked = [
        row for row in columns if row.missing_share or row.missing_in_train or (row.outside_range or 0) >= LEAST_OUTSIDE
    ]
    marked.sort(key=lambda row: (-_oddness(row), -row["missing_share"]))
    is_shown = (
        monitoring_facts(report).is_the_job
        or any(check.table in (Quality.TABLE, RowQuality.TABLE) for check in tables.where(Check))
        or any(_oddness(row) > report.policy.material_share_of_rows for row in columns)
        or report.findings("repeated_rows")
    )
    rows = tables.one(RowQuality, split=report.split)
    has_lines = marked or (rows and (rows.duplicate_share, rows.days_stale) != (None, None))
    return DataFacts(
        rows=rows if is_shown and has_lines else None,
        train_rows=tables.one(RowQuality, split="train") if report.split != "train" else None,
        columns=marked[:COLUMNS_LISTED],
        further_columns=len(marked[COLUMNS_LISTED:]),
        clean_columns=len(columns) - len(marked),
    )
