"""Findings about how much evidence there is."""

from typing import Any

from reportgen.checks.review import Review
from reportgen.tables.data import Source, Split
from reportgen.tables.models import Model, Step


def _of_split(review: Review, split: Split) -> None:
    find, policy, counts = review.evidence.find, review.policy, split.split == review.split
    about: dict[str, Any] = {"split": split.split, "events": split.events, "others": split.n - split.events}
    if split.pending:
        lacking = review.tables.one(Source, role=split.split, lacks_outcome=True)
        find("pending_outcomes", "note", **about, pending=split.pending, lacks_column=bool(lacking))
    if not split.n:
        if not split.pending:
            find("not_evaluated", "warn", case="no_rows", **about)
        return
    if not split.rarer:
        find("not_evaluated", "warn", case="one_class", **about)
    elif counts and (worth := min(split.effective_rarer or 0, split.rarer)) < policy.enough_events:
        case = "split" if worth == split.rarer else "effective"
        find("too_few_events", "warn" if worth < policy.few_events else "note", case=case, worth=round(worth), **about)
    if split.rarer == 1:
        find("not_evaluated", "not_evaluated", case="one_row", **about)
    if counts and split.clusters is not None and split.clusters < policy.few_clusters:
        find("too_few_clusters", "warn", split=split.split, clusters=split.clusters, column=review.spec.cluster_column)


def review_sample_sizes(review: Review) -> None:
    tables, design, find = review.tables, review.design, review.evidence.find
    models = tables.where(Model)
    if review.split != "test" and not design.resamples:
        fitted = any(model.fitted for model in models)
        find("no_holdout", "warn" if fitted and review.split == "train" else "note", split=review.split, fitted=fitted)
    for split in [review.size] if design.reuses_rows else tables.where(Split):
        _of_split(review, split)
    if review.size.pending and not any(size.n for size in tables.where(Split)):
        find("not_evaluated", "warn", case="nothing_known")
    if not (train := tables.one(Split, split="train")):
        if design.method != "whole":
            find("not_evaluated", "not_evaluated", case="no_train")
        return
    rarer = round(min(train.rarer, train.effective_rarer or 0))
    for model in models:
        slopes, start = tables.candidate_slopes(model), tables.one(Step, model=model.model)
        if model.kind in ("logit", "gam") and rarer < review.policy.events_per_parameter * slopes:
            find(
                "too_few_events",
                "warn",
                model.model,
                case="parameters",
                rarer=rarer,
                effective=rarer < train.rarer,
                parameters=round(slopes),
                selected=bool(start),
            )
