"""The caller's own scikit-learn classifier or pipeline, fitted or not."""

from typing import Any

import numpy as np
from sklearn.base import clone

from reportgen.core.dataset import Category, is_missing
from reportgen.core.findings import Evidence
from reportgen.core.scores import Scale
from reportgen.errors import SpecError
from reportgen.models.base import Fitted, Job, NotFitted, Replaced, in_blocks
from reportgen.models.features import Features, encodes_text, table_of
from reportgen.models.learners import learner_faults, train
from reportgen.models.matrix import matrix_for
from reportgen.spec.terms import columns_of
from reportgen.stats import Floats, Ints
from reportgen.support import labels
from reportgen.tables.models import Setting

GAPS_TRIED = 20


def _margins(estimator: Any, features: Any, event: int) -> Floats:
    with learner_faults():
        if hasattr(estimator, "predict_proba"):
            return np.asarray(estimator.predict_proba(features), dtype=float)[:, event]
        return estimator.decision_function(features) * (1.0 if event else -1.0)


def takes_gaps(job: Job) -> bool:
    """Whether a fitted estimator scores rows with missing values. Only where it does not are they dropped or filled."""
    names = columns_of(job.dataset.terms[job.name])
    rows = np.concatenate([np.flatnonzero(is_missing(job.dataset.columns[name]))[:GAPS_TRIED] for name in names])
    if not len(rows):
        return True
    try:
        return bool(np.isfinite(_margins(job.model.estimator, table_of(job, names, False)(rows, None), 1)).all())
    except NotFitted:
        return False


def _features(job: Job) -> tuple[list[str], Features]:
    """An estimator that can take the columns as they are gets them so. Any other gets the design matrix."""
    terms = job.dataset.terms[job.name]
    names = columns_of(terms)
    if not job.model.is_trained_here:
        return names, table_of(job, names, fill_gaps=not takes_gaps(job))
    plain = all(len(term) == 1 and term[0].kind == "name" for term in terms)
    numeric = not any(isinstance(job.dataset.columns[name], Category) for name in names)
    if plain and (numeric or encodes_text(job.model.estimator)):
        return names, table_of(job, names, fill_gaps=True)
    matrix = matrix_for(job, needs_full_rank=False)
    return [block.name for block, _ in matrix.spans], lambda rows, replaced: matrix.transform(rows, replaced)[:, 1:]


def _event_position(classes: Any, job: Job) -> int:
    keys, event = [labels.key(str(label)) for label in classes], labels.key((job.spec.data.event_labels or ["1"])[0])
    numbered = {"false": "0", "true": "1"}
    if len(keys) == 2:
        for wanted, known in ((event, keys), (numbered.get(event, event), [numbered.get(key, key) for key in keys])):
            if wanted in known:
                return known.index(wanted)
        if keys in (["0", "1"], ["false", "true"]):
            return 1
    raise SpecError(f"its classes are {', '.join(keys)}: it needs two, with the event '{event}'.", "models", job.name)


def _fresh_copy(job: Job) -> Any:
    """Seeded, and with any class weights renamed for the 0 and 1 that it is trained on."""
    estimator, changes = clone(job.model.estimator), dict[str, Any]()
    for name, value in estimator.get_params().items():
        if name.endswith("random_state") and value is None:
            changes[name] = job.spec.seed
        elif name.endswith("class_weight") and isinstance(value, dict) and len(value) == 2:
            classes = sorted(value)
            event = _event_position(classes, job)
            changes[name] = {1: value[classes[event]], 0: value[classes[1 - event]]}
    return estimator.set_params(**changes)


def fit_estimator(job: Job) -> Fitted:
    (terms, features), estimator, event = _features(job), job.model.estimator, 1
    converged = True
    if job.model.is_trained_here:
        converged = train(estimator := _fresh_copy(job), features(job.rows, None), job)
    elif job.model.imbalance:
        raise SpecError("a fitted estimator is used as it is, so it takes no imbalance.", "models", job.name)
    else:
        event = _event_position(getattr(estimator, "classes_", ()), job)
    probabilistic = hasattr(estimator, "predict_proba")

    def predict(rows: Ints, replaced: Replaced = None) -> Floats:
        return _margins(estimator, features(rows, replaced), event)

    def describe(evidence: Evidence) -> None:
        if not converged:
            evidence.find("not_converged", "warn")
        evidence.add(Setting(name="estimator", value=" ".join(repr(estimator).split())[:500]))

    # The caller's estimator may not be safe on threads.
    return Fitted(
        in_blocks(predict, threaded=False),
        Scale.PROBABILITY if probabilistic else Scale.POINTS,
        describe,
        terms=terms,
        score_shuffled=predict,
    )
