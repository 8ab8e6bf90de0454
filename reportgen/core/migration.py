"""Bring a saved result up to today's format. A column that is merely new gets its default, and needs no step here."""

from typing import Any

from reportgen.errors import InputError
from reportgen.spec.output import SECTIONS

FORMAT = 2
_ALL_SECTIONS_OF_FORMAT_1 = [
    *("summary", "scope", "data", "models", "discrimination", "cutoffs", "calibration"),
    *("stability", "segments", "checks", "appendix", "framework"),
]


def _from_format_1(whole: dict[str, Any]) -> None:
    """Its rows were unweighted, its splits fixed, and its thresholds those that `Policy` started with."""
    run = whole["run"]
    run |= {"policy": {}, "design": {"method": run["split_by"], "reason": "declared"}, "as_of": None}
    run["own_thresholds"], run["spec"]["segments"] = {}, {name: {} for name in run["spec"]["segments"]}
    if run["spec"]["report"]["sections"] == _ALL_SECTIONS_OF_FORMAT_1:
        run["spec"]["report"]["sections"] = list(SECTIONS)
    for model in whole["models"]:
        model["forecasts"] = model["probability"]
    run["design"] |= {"reuses_rows": False, "is_one_sample": False}
    run["event"] = f"{run['target']} = {run['positive']}"
    for split in whole["splits"]:
        split |= {"weighted_n": split["n"], "weighted_events": split["events"]}
    sizes = {split["split"]: split["n"] for split in whole["splits"]}
    for decile in whole["calibration"]:
        decile |= {"effective_n": decile["n"], "share": decile["n"] / sizes[decile["split"]]}
    for group in whole["segments"]:
        group["event_rate"] = group["events"] / group["n"]


_STEPS = {1: _from_format_1}


def migrated(whole: dict[str, Any]) -> dict[str, Any]:
    if whole["format"] not in (*_STEPS, FORMAT):
        raise InputError(f"This run has format {whole['format']}, which needs a newer reportgen.")
    for saved_format in range(whole["format"], FORMAT):
        _STEPS[saved_format](whole)
    return whole
