"""The findings that every run looks for. A warning needs a gap that is both material and beyond chance."""

import math

from reportgen.core.findings import Evidence
from reportgen.core.result import Row, Tables
from reportgen.spec.models import KINDS
from reportgen.stats import ALPHA
from reportgen.stats.discrimination import drop_p

LARGE_AUC_GAP = 0.05
MATERIAL_AUC_DROP = 0.02
MATERIAL_PSI = 0.1
MATERIAL_RATE_GAP = 0.1
# Standard errors from small periods are rough, so that test asks for more.
STRICT_ALPHA = 0.01
LEVEL_RANGE = (0.9, 1.1)
SLOPE_RANGE = (0.8, 1.25)
MATERIAL_DECILE_GAP = 0.2
FEW_EVENTS, MODEST_EVENTS = 50, 100
EVENTS_PER_PARAMETER = 10


def _metric(tables: Tables, model: str, split: str, metric: str) -> Row:
    return tables.one("metrics", model=model, split=split, metric=metric) or {"value": None, "p_value": None}


def _significant(row: Row, tests: int = 1) -> bool:
    return row["p_value"] is not None and row["p_value"] < ALPHA / tests


def _sample_sizes(evidence: Evidence, headline: str) -> None:
    tables = evidence.tables
    if not tables.one("splits", split="test"):
        fitted = any(model["fitted"] for model in tables["models"])
        evidence.find("no_holdout", "warn" if fitted and headline == "train" else "note", split=headline, fitted=fitted)
    for split in tables["splits"]:
        events, others = split["events"], split["n"] - split["events"]
        about = {"split": split["split"], "events": events, "others": others}
        if not min(events, others):
            evidence.find("not_evaluated", "warn", case="one_class", **about)
        elif split["split"] == headline and min(events, others) < MODEST_EVENTS:
            evidence.find(
                "too_few_events", "warn" if min(events, others) < FEW_EVENTS else "note", case="split", **about
            )
        if min(events, others) == 1:
            evidence.find("not_evaluated", "not_evaluated", case="one_row", **about)
    if train := tables.one("splits", split="train"):
        rarer = min(train["events"], train["n"] - train["events"])
        for model in tables["models"]:
            if model["kind"] in ("logit", "gam") and rarer < EVENTS_PER_PARAMETER * (model["parameters"] - 1):
                facts = {"rarer": rarer, "parameters": round(model["parameters"] - 1)}
                evidence.find("too_few_events", "warn", model["model"], None, case="parameters", **facts)
    else:
        evidence.find("not_evaluated", "not_evaluated", case="no_train")


def _ranking(evidence: Evidence, model: Row, headline: str) -> None:
    tables, name = evidence.tables, model["model"]
    areas = {row["split"]: row for row in tables.where("metrics", model=name, metric="auc") if row["value"] is not None}
    if below := [row for row in areas.values() if row["value"] < 0.5]:
        evidence.find("worse_than_chance", "warn", name, areas=below, is_score=model["kind"] == "score")
    train, held = areas.get("train"), areas.get(headline)
    if model["fitted"] and train and held and train["std_error"] is not None and held["std_error"] is not None:
        p = drop_p(train["value"], held["value"], math.hypot(train["std_error"], held["std_error"]))
        if train["value"] - held["value"] >= LARGE_AUC_GAP and p < ALPHA:
            flexible = KINDS[model["kind"]].memorises
            evidence.find(
                "overfitting", "note" if flexible else "warn", name, train=train, held=held, p=p, flexible=flexible
            )
    test = _metric(tables, name, headline, "auc_drop_two_sample_p")
    test = test if "baseline" in test else _metric(tables, name, headline, "auc_drop_p")
    if (
        held
        and test["value"] is not None
        and test["value"] < ALPHA
        and test["baseline"] - held["value"] >= MATERIAL_AUC_DROP
    ):
        evidence.find("auc_drop", "warn", name, test=test, held=held)


def _calibration(evidence: Evidence, model: Row, split: str) -> None:
    """Three tests share the 5% level: the overall level, the slope and the deciles."""
    tables, name = evidence.tables, model["model"]
    level, intercept, slope, grouped = (
        _metric(tables, name, split, metric)
        for metric in ("observed_expected", "calibration_intercept", "calibration_slope", "hosmer_lemeshow")
    )
    deciles = tables.where("calibration", model=name, split=split)
    rows, events = sum(d["n"] for d in deciles), sum(d["events"] for d in deciles)
    gap = sum(abs(d["events"] - d["n"] * d["predicted"]) for d in deciles)
    chance_gap = sum(math.sqrt(2 / math.pi * d["n"] * d["predicted"] * max(1 - d["predicted"], 0)) for d in deciles)
    rarer = min(events, rows - events)
    signs = {
        "level": _significant(intercept, 3) and not LEVEL_RANGE[0] <= (level["value"] or 0) <= LEVEL_RANGE[1],
        "slope": _significant(slope, 3) and not SLOPE_RANGE[0] <= slope["value"] <= SLOPE_RANGE[1],
        "deciles": rarer >= FEW_EVENTS
        and (_significant(grouped, 3) or grouped["value"] is None)
        and gap - chance_gap > MATERIAL_DECILE_GAP * rarer,
    }
    if any(signs.values()):
        facts = {"level": level, "slope": slope, "grouped": grouped, "gap": gap / rows, "events": events}
        expected = sum(d["n"] * d["predicted"] for d in deciles)
        evidence.find("miscalibration", "warn", name, None, split=split, signs=signs, expected=expected, **facts)
    grades = tables.where("grades", model=name, split=split)
    if failed := [g for g in grades if g["jeffreys_p_adjusted"] is not None and g["jeffreys_p_adjusted"] < ALPHA]:
        evidence.find("grade_backtest", "warn", name, split=split, grades=failed)


def _recent_periods(evidence: Evidence, name: str, split: str) -> None:
    """The last third of the periods against those before, each period weighted by its events."""
    periods = [row for row in evidence.tables.where("periods", model=name, split=split) if row["auc_std_error"]]
    if not (recent := len(periods) // 3):
        return

    def pooled(rows: list[Row]) -> tuple[float, float]:
        events = sum(row["events"] for row in rows)
        error = math.hypot(*(row["events"] * row["auc_std_error"] for row in rows))
        return sum(row["events"] * row["auc"] for row in rows) / events, error / events

    (before, before_error), (now, now_error) = pooled(periods[:-recent]), pooled(periods[-recent:])
    p = drop_p(before, now, math.hypot(before_error, now_error))
    if before - now >= LARGE_AUC_GAP and p < STRICT_ALPHA:
        since = periods[-recent]["period"]
        evidence.find("period_drop", "warn", name, split=split, since=since, earlier=before, recent=now, p=p)


def _drift(evidence: Evidence) -> None:
    """A very flexible model's scores on its own train rows differ from any others, so its PSI is no sign of drift."""
    tables = evidence.tables
    train = tables.one("splits", split="train") or {"events": 0, "n": 0}
    rarer = min(train["events"], train["n"] - train["events"])
    memorising = {
        model["model"]
        for model in tables["models"]
        if model["fitted"] and (KINDS[model["kind"]].memorises or model["parameters"] > rarer / 2)
    }
    measured = [row for row in tables["stability"] if row["psi"] is not None and row["model"] not in memorising]
    for row in tables["stability"]:
        row["drift"] = None
    for row in measured:
        row["drift"] = row["psi"] >= MATERIAL_PSI and _significant(row, len(measured))
        if row["drift"]:
            bins = tables.where("stability_bins", model=row["model"], variable=row["variable"], split=row["split"])
            moved = max(bins, key=lambda found: found["psi"])
            shares = [moved[count] / sum(found[count] for found in bins) for count in ("train_n", "n")]
            evidence.find("drift", "warn", row["model"], row["variable"], row=row, bin=moved["bin"], shares=shares)


def add_builtin_findings(evidence: Evidence, headline: str) -> None:
    _sample_sizes(evidence, headline)
    for model in evidence.tables["models"]:
        _ranking(evidence, model, headline)
        _recent_periods(evidence, model["model"], headline)
        if model["probability"]:
            _calibration(evidence, model, headline)
    _drift(evidence)


def add_cutoff_findings(evidence: Evidence) -> None:
    """These follow the recommendation: what is only a note elsewhere is a warning for the cutoff in the summary."""
    tables = evidence.tables
    advice = {key: tables["recommendation"][0][key] for key in ("model", "criterion", "split")}
    for cutoff in tables.where("cutoffs", chosen_on="fixed"):
        keys = advice | {"model": cutoff["model"], "criterion": cutoff["criterion"]}
        if (row := tables.one("confusion", **keys)) and row["flag_rate"] in (0, 1):
            evidence.find("idle_cutoff", "warn" if keys == advice else "note", **keys, positive=row["flag_rate"] == 1)
    for gap in tables.where("segment_gaps", **advice):
        rate = max(("sensitivity", "specificity"), key=lambda name: gap[f"{name}_gap_lower"] or 0)
        if (gap[f"{rate}_gap_lower"] or 0) > MATERIAL_RATE_GAP:
            evidence.find("segment_gap", "note", **advice, variable=gap["variable"], rate=rate, gap=gap)
