"""What the cutoff explorer's script reads: counts at each stop, and nothing about single rows."""

from typing import Any

from reportgen.core.result import Result
from reportgen.render.labelling import labelled
from reportgen.render.vocabulary import words_of
from reportgen.spec.cutoffs import CutoffsSpec


def _declared_costs(cutoffs: CutoffsSpec, recommended: str | None) -> dict[str, float] | None:
    """Those of the recommended criterion, or else of the first that has any."""
    declaring = [request for request in cutoffs.criteria or () if request.declares_costs and request.parameters]
    if not declaring:
        return None
    given = dict(min(declaring, key=lambda request: request.label != recommended).parameters)
    if "value" in given:
        return {"miss": 1, "alarm": given["value"]}
    return {"miss": given["cost_fn"], "alarm": given["cost_fp"]}


def _model(result: Result, name: str, scale: str) -> dict[str, Any]:
    tables, splits = result.tables, {}
    for size in [size for size in tables["splits"] if size.n]:
        stops, curve = (tables.where(t, model=name, split=size["split"]) for t in ("cutoff_curves", "roc"))
        splits[size["split"]] = {
            "counts": [[stop["tp"], stop["fp"]] for stop in stops],
            "profits": [stop["profit"] for stop in stops],
            "curve": [[point["tp"], point["fp"]] for point in curve],
            "totals": [size.weighted_events, size.weighted_n - size.weighted_events],
        }
    chosen: dict[tuple[str, bool], list[str]] = {}
    for cutoff in tables.where("cutoffs", model=name):
        chosen.setdefault((cutoff["printed"], cutoff["printed_as_log_odds"]), []).append(cutoff["criterion"])
    keys = [(stop["printed"], stop["printed_as_log_odds"]) for stop in stops]
    return {
        "name": name,
        "scale": "probability" if scale == "log_odds" else scale,
        "lower": scale == "negated_points",
        "stops": [[*key, chosen.get(key, [])] for key in keys],
        "splits": splits,
    }


def explorer_data(result: Result) -> dict[str, Any] | None:
    result = labelled(result, words := words_of(result))
    tables = result.tables
    if not (tables["cutoff_curves"] and any(size.n for size in tables["splits"])):
        return None
    advice, cutoffs = tables["recommendation"][0], CutoffsSpec.model_validate(result.run["spec"]["cutoffs"])
    stakes = result.run["spec"]["decision"]
    return {
        "models": [_model(result, model["model"], model["scale"]) for model in tables["models"]],
        "start": {key: advice[key] for key in ("model", "criterion", "split")},
        "splits": words["split_label"],
        "costs": _declared_costs(cutoffs, advice["criterion"])
        or (stakes and {"miss": stakes["loss"], "alarm": stakes["gain"]}),
        "prevalence": cutoffs.prevalence,
    }
