"""What a run computes, and all that rendering reads: long tables, and facts about the run."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from reportgen.errors import InputError, suggest

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1
VERDICTS = ("pass", "warn", "fail")
Row = dict[str, Any]


class Table(NamedTuple):
    keys: list[str]
    figures: list[str]
    """The columns that a declared check may test."""


def _table(keys: str, figures: str = "", with_intervals: str = "") -> Table:
    bounded = [name + suffix for name in with_intervals.split() for suffix in ("", "_lower", "_upper")]
    return Table(keys.split(), figures.split() + bounded)


RANKING_METRICS = ("auc", "gini", "ks", "average_precision")
PROBABILITY_METRICS = (
    *("brier", "log_loss", "observed_expected", "calibration_intercept", "calibration_slope"),
    *("spiegelhalter_z", "hosmer_lemeshow"),
)
METRICS = (*RANKING_METRICS, *PROBABILITY_METRICS, "auc_drop_p", "auc_drop_two_sample_p", "grade_concentration")
_RATES = "sensitivity specificity precision npv accuracy flag_rate"

# A check takes the first table that suits it, so the general ones come first.
TABLES = {
    "splits": _table("split", "n events event_rate dropped"),
    "metrics": _table("model split metric", "value lower upper p_value"),
    "comparisons": _table("model against split", "difference lower upper p_value p_adjusted"),
    "cutoffs": _table(
        "model criterion", "cutoff cutoff_log_odds lower upper cost_ratio sensitivity_optimism specificity_optimism"
    ),
    "confusion": _table("model criterion split", "tp fp fn tn net_benefit", _RATES),
    "stability": _table("model variable split", "psi p_value"),
    "grades": _table("model split grade", "n events share predicted jeffreys_p binomial_p", "event_rate"),
    "periods": _table("model split period", "n events predicted", "auc event_rate observed_expected"),
    "segments": _table(
        "model criterion split variable level", "n events tp fp fn tn", f"auc observed_expected {_RATES}"
    ),
    "segment_gaps": _table(
        "model criterion split variable", "", "sensitivity_gap specificity_gap flag_ratio clear_ratio"
    ),
    "fits": _table("model", "deviance null_deviance aic df_residual ubre deviance_explained penalty"),
    "coefficients": _table("model variable level", "estimate std_error p_value", "odds_ratio"),
    "smooths": _table("model variable", "edf chi_square p_value"),
    "collinearity": _table("model variable", "gvif gvif_adjusted"),
    "importance": _table("model variable", "importance"),
    "gains": _table("model split decile", "lift captured"),
    "findings": _table(""),
    "checks": _table("check model"),
    "recommendation": _table("model"),
    "models": _table("model"),
    "settings": _table("model name"),
    "steps": _table("model step"),
    "class_means": _table("model variable level"),
    "smooth_curves": _table("model variable x"),
    "variables": _table("variable"),
    "dropped": _table("split reason column spelling"),
    "sources": _table("role"),
    "roc": _table("model split tp fp"),
    "cutoff_curves": _table("model split printed"),
    "criterion_curves": _table("model criterion printed"),
    "score_bins": _table("model split bin"),
    "calibration": _table("model split group"),
    "decision_curve": _table("model split threshold"),
    "stability_bins": _table("model variable split bin"),
    "history": _table("run model"),
    "changes": _table("topic name model"),
}
COMPARED_WITH_EARLIER_RUNS = ("history", "changes")


def plain(value: Any) -> Any:
    """As strict JSON holds it: Python's own types, and None for what is undefined."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    value = value.item() if hasattr(value, "item") else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


def effective_status(finding: Row) -> str:
    """Its status, except that a declared check without a figure has failed."""
    return "fail" if (finding["code"], finding["status"]) == ("check", "not_evaluated") else finding["status"]


class Tables(dict[str, list[Row]]):
    """Rows by table name."""

    def __missing__(self, name: str) -> list[Row]:
        if name not in TABLES:
            raise KeyError(f"There is no table '{name}'. {suggest(name, TABLES)}")
        return self.setdefault(name, [])

    def add(self, table: str, /, **row: Any) -> None:
        self[table].append(plain(row))

    def add_columns(self, table: str, /, **columns: Any) -> None:
        """Many rows at once: arrays give one value to each row, and anything else is shared."""
        arrays = {name: plain(values.tolist()) for name, values in columns.items() if getattr(values, "ndim", 0)}
        self[table].extend(columns | dict(zip(arrays, row, strict=True)) for row in zip(*arrays.values(), strict=True))

    def absorb(self, other: Mapping[str, Iterable[Row]], **keys: Any) -> None:
        for name, rows in other.items():
            self[name].extend(keys | row for row in rows)

    def where(self, table: str, /, **keys: Any) -> list[Row]:
        rows = self[table]
        for key, value in keys.items():
            rows = [row for row in rows if row.get(key) == value]
        return list(rows)

    def one(self, table: str, /, **keys: Any) -> Row | None:
        return next(iter(self.where(table, **keys)), None)


@dataclass
class Result:
    verdict: str
    run: dict[str, Any]
    """The title, the time, the spec, hashes, versions and the house style."""
    tables: Tables

    @property
    def templates(self) -> dict[str, str]:
        """The user's own templates, which override the packaged ones."""
        return self.run["style"].get("templates", {})

    @property
    def concerns(self) -> list[Row]:
        """The findings that decide the verdict."""
        return [row for row in self.tables["findings"] if effective_status(row) in ("warn", "fail")]

    def frame(self, table: str) -> "pd.DataFrame":
        import pandas as pd

        rows = self.tables[table]
        return pd.DataFrame(rows, columns=None if rows else TABLES[table].keys + TABLES[table].figures)

    def to_json(self) -> bytes:
        """One table to a line, so that the file can be searched and compared."""
        whole = {"format": FORMAT, "verdict": self.verdict, "run": self.run} | {n: self.tables[n] for n in TABLES}
        lines = (f'"{key}": {json.dumps(part, allow_nan=False, ensure_ascii=False)}' for key, part in whole.items())
        return ("{" + ",\n".join(lines) + "}\n").encode(errors="replace")

    @classmethod
    def from_json(cls, data: bytes) -> Self:
        whole = json.loads(data)
        if whole["format"] != FORMAT:
            raise InputError(f"This run has format {whole['format']}, which needs a newer reportgen.")
        return cls(whole["verdict"], whole["run"], Tables({name: whole.get(name, []) for name in TABLES}))
