"""Discrimination: AUC and its kin, ROC and gains curves, and tests between models."""

import math
from collections.abc import Mapping
from itertools import combinations

import numpy as np

from reportgen.core.dataset import Dataset
from reportgen.core.findings import Evidence
from reportgen.evaluate.model_view import ModelView
from reportgen.stats import Bools, Floats, Ints, discrimination
from reportgen.stats.intervals import Estimate, holm
from reportgen.stats.tally import Tally
from reportgen.support.threads import on_threads

ROC_POINTS = 160


def add_metric(evidence: Evidence, split: str, metric: str, estimate: Estimate, **extra: object) -> None:
    evidence.tables.add("metrics", split=split, metric=metric, **estimate._asdict(), **extra)


def _add_gains(evidence: Evidence, split: str, tally: Tally) -> None:
    """Tied scores are never split, so a decile may hold more than a tenth, and swallow the next."""
    called = tally.tp + tally.fp
    ends = dict(zip(np.searchsorted(called, -(-np.arange(1, 11) * tally.n // 10)), range(1, 11), strict=True))
    start = 0
    for end, decile in ends.items():
        n, events = called[end] - called[start], tally.tp[end] - tally.tp[start]
        evidence.tables.add(
            "gains",
            split=split,
            decile=decile,
            n=n,
            events=events,
            lift=events / n / (tally.positives / tally.n),
            share=called[end] / tally.n,
            captured=tally.tp[end] / tally.positives,
        )
        start = end


def _add_auc_drop(view: ModelView, areas: Mapping[str, tuple[float, float]], evidence: Evidence) -> None:
    """A fitted model's train AUC is flattered, so it is never the baseline."""
    for split, (area, error) in areas.items():
        earlier = ["validation"] * (split == "test") + ["train"] * (split != "train" and view.model.kind == "score")
        source = next((name for name in earlier if name in areas and not math.isnan(areas[name][0])), None)
        if view.model.baseline_auc and (split != "train" or not view.scores.fitted):
            baseline, origin = view.model.baseline_auc, "declared"
        elif source:
            baseline, origin = areas[source][0], source
        else:
            continue
        p = discrimination.drop_p(baseline, area, error)
        add_metric(evidence, split, "auc_drop_p", Estimate(p), baseline=baseline, baseline_from=origin)
        if origin != "declared":
            p = discrimination.drop_p(baseline, area, math.hypot(error, areas[origin][1]))
            add_metric(evidence, split, "auc_drop_two_sample_p", Estimate(p), baseline=baseline, baseline_from=origin)


def add_ranking(view: ModelView, evidence: Evidence) -> None:
    areas = {}
    for split, tally in view.tallies.items():
        areas[split] = discrimination.auc(tally), discrimination.auc_error(tally)
        area = discrimination.auc_interval(*areas[split])
        add_metric(evidence, split, "auc", area, std_error=areas[split][1])
        add_metric(evidence, split, "gini", Estimate(*(2 * bound - 1 for bound in area[:3])))
        add_metric(evidence, split, "ks", Estimate(discrimination.ks(tally)))
        add_metric(evidence, split, "average_precision", Estimate(discrimination.average_precision(tally)))
        if tally.has_both_classes:
            _add_gains(evidence, split, tally)
            at = discrimination.roc_outline(tally, ROC_POINTS)
            evidence.tables.add_columns("roc", split=split, tp=tally.tp[at], fp=tally.fp[at])
    _add_auc_drop(view, areas, evidence)


def _placements(views: list[ModelView], split: str, rows: Ints, outcome: Bools) -> dict[str, Floats]:
    def of_model(view: ModelView) -> tuple[str, Floats]:
        return view.name, discrimination.row_placements(view.tallies[split], view.scores.values[rows], outcome)

    return dict(on_threads(of_model, views, len(rows)))


def add_comparisons(views: list[ModelView], dataset: Dataset, evidence: Evidence) -> None:
    if len(views) < 2:
        return
    for split, rows in dataset.splits.items():
        outcome, pairs = dataset.outcome[rows], list(combinations([view.name for view in views], 2))
        tests = [Estimate()] * len(pairs)
        if views[0].tallies[split].has_both_classes:
            placed = _placements(views, split, rows, outcome)
            tests = [
                discrimination.paired_difference(placed[first], placed[second], outcome) for first, second in pairs
            ]
        for (first, second), test, adjusted in zip(pairs, tests, holm([test.p_value for test in tests]), strict=True):
            row = {"difference": test.value, "lower": test.lower, "upper": test.upper, "p_value": test.p_value}
            evidence.tables.add("comparisons", model=first, against=second, split=split, **row, p_adjusted=adjusted)
