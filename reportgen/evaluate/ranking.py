"""Discrimination: AUC and its kin, ROC and gains curves, and tests between models."""

import math
from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np

from reportgen.core.findings import Evidence
from reportgen.evaluate.study import ModelView, Study
from reportgen.stats import Floats, discrimination
from reportgen.stats.accuracy import partial_auc, standardised
from reportgen.stats.intervals import Estimate, error_from, holm_interval
from reportgen.stats.multiplicity import holm
from reportgen.stats.sample import Sample
from reportgen.support.threads import on_threads
from reportgen.tables.ranking import Comparison, Gain, Metric, Optimism, RocPoint

ROC_POINTS = 160


def add_metric(evidence: Evidence, split: str, metric: str, estimate: Estimate, **extra: Any) -> None:
    evidence.add(Metric(split=split, metric=metric, **estimate._asdict(), **extra))


def _add_gains(evidence: Evidence, split: str, sample: Sample) -> None:
    """Tied scores are never split, so a decile may hold more than a tenth, and swallow the next."""
    tally, start = sample.tally, 0
    called, in_units = tally.tp + tally.fp, sample.cases.in_weight_units
    for end, decile in dict(zip(tally.reaching(np.arange(1, 11) / 10), range(1, 11), strict=True)).items():
        n, events, start = called[end] - called[start], tally.tp[end] - tally.tp[start], end
        evidence.add(
            Gain(
                split=split,
                decile=decile,
                n=in_units(n),
                events=in_units(events),
                lift=events / n / (tally.positives / tally.n),
                share=called[end] / tally.n,
                captured=tally.tp[end] / tally.positives,
            )
        )


def _add_auc_drop(view: ModelView, areas: Mapping[str, tuple[float, float]], evidence: Evidence) -> None:
    """A fitted model's train AUC is flattered, so it is never the baseline."""
    own_train = view.model.is_declared_whole and not view.study.design.reuses_rows
    for split, (area, error) in areas.items():
        earlier = ["validation"] * (split == "test") + ["train"] * (split != "train" and own_train)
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
    for split, sample in view.samples.items():
        tally, error = sample.tally, discrimination.auc_error(sample)
        area = discrimination.auc_estimate(sample, error)
        areas[split] = area.value, error.value
        add_metric(evidence, split, "auc", area, std_error=error.value)
        add_metric(evidence, split, "gini", Estimate(*(2 * bound - 1 for bound in area[:3])))
        add_metric(evidence, split, "ks", Estimate(discrimination.ks(tally)))
        add_metric(evidence, split, "average_precision", Estimate(discrimination.average_precision(tally)))
        if view.model.column and view.study.dataset.name(view.model.column) in view.study.dataset.grouped:
            add_metric(evidence, split, "auc_error_bound", Estimate(discrimination.share_tied(tally) / 2))
        if part := view.study.spec.partial_auc:
            low, high = part.ends
            add_metric(
                evidence, split, "partial_auc", partial := partial_auc(sample, low, high, bool(part.specificity))
            )
            add_metric(evidence, split, "partial_auc_standardised", standardised(partial, low, high))
        if tally.has_both_classes:
            _add_gains(evidence, split, sample)
            at = discrimination.roc_outline(tally, ROC_POINTS)
            tp, fp = (sample.cases.in_weight_units(called[at]) for called in (tally.tp, tally.fp))
            evidence.tables.add_columns(RocPoint, split=split, tp=tp, fp=fp)
    _add_auc_drop(view, areas, evidence)


def pairs_of(study: Study, views: list[ModelView]) -> list[tuple[str, str]]:
    """Every pair, or each challenger with the champion."""
    names, champion = [view.name for view in views], study.spec.champion_name
    return [(name, champion) for name in names if name != champion] if champion else list(combinations(names, 2))


def add_comparisons(study: Study, views: list[ModelView], evidence: Evidence) -> None:
    """In a bootstrap design, each difference is corrected by that of the two models' optimism."""
    optimism = {row.model: row.optimism or 0 for row in evidence.tables.where(Optimism, metric="auc")}
    pairs = pairs_of(study, views)
    for split, cases in study.design.splits.items() if pairs else ():
        tests, samples = [Estimate()] * len(pairs), {view.name: view.samples[split] for view in views}
        if cases.rarer:
            placements = on_threads(discrimination.row_placements, samples.values(), len(cases))
            placed: dict[str, Floats] = {
                name: found - optimism.get(name, 0) for name, found in zip(samples, placements, strict=True)
            }
            tests = [discrimination.paired_difference(placed[a] - placed[b], samples[a]) for a, b in pairs]
        for (first, second), test, adjusted in zip(pairs, tests, holm([test.p_value for test in tests]), strict=True):
            row = {"difference": test.value, "lower": test.lower, "upper": test.upper, "p_value": test.p_value}
            wide = holm_interval(test, adjusted, len(pairs))
            row |= {"p_adjusted": adjusted, "lower_adjusted": wide.lower, "upper_adjusted": wide.upper}
            error = error_from(*test[:3], towards=-math.inf)
            evidence.add(Comparison(model=first, against=second, split=split, std_error=error, **row))
