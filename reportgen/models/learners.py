"""Trees, ensembles, the SVM and the neural network, from scikit-learn."""

import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import has_fit_parameter

from reportgen.core.findings import Evidence
from reportgen.core.scores import Scale
from reportgen.errors import SpecError, suggest
from reportgen.models.base import Fitted, Job, NotFitted, Replaced, in_blocks
from reportgen.models.importance import add_importance
from reportgen.models.matrix import matrix_for
from reportgen.models.resampling import held_out_folds
from reportgen.stats import Floats, Ints

# An exact SVM's time grows with the square of the rows.
EXACT_SVM_ROWS = 10_000
NYSTROEM_COMPONENTS = 200
TREES = ("tree", "random_forest", "gradient_boosting")


def _tree(rows: int) -> Any:
    from sklearn.tree import DecisionTreeClassifier

    return DecisionTreeClassifier(criterion="entropy", max_depth=6, min_samples_leaf=max(20, rows // 200))


def _forest(rows: int) -> Any:
    from sklearn.ensemble import RandomForestClassifier

    share = None if rows <= 20_000 else max(20_000 / rows, 0.1)
    return RandomForestClassifier(n_estimators=300, min_samples_leaf=10, max_samples=share, n_jobs=-1)


def _boosting(rows: int) -> Any:
    from sklearn.ensemble import HistGradientBoostingClassifier

    small = rows < 10_000
    return HistGradientBoostingClassifier(
        learning_rate=0.05 if small else 0.1, max_iter=100 if small else 500, max_depth=3 if small else 6
    )


def _svm(rows: int) -> Any:
    from sklearn.svm import SVC

    return SVC(class_weight="balanced", cache_size=500)


def _network(rows: int) -> Any:
    from sklearn.neural_network import MLPClassifier

    if rows < 10_000:
        # Weight decay, as in R's nnet. scikit-learn's early stopping watches accuracy, which rare events fool.
        return MLPClassifier((8,), "logistic", solver="lbfgs", alpha=1.0, max_iter=300)
    return MLPClassifier((16,), alpha=0.05, batch_size=512, learning_rate_init=0.005, max_iter=60, n_iter_no_change=3)


LEARNERS: dict[str, Callable[[int], Any]] = {
    "tree": _tree,
    "random_forest": _forest,
    "gradient_boosting": _boosting,
    "svm": _svm,
    "neural_network": _network,
}


def configured(job: Job) -> Any:
    """Defaults suit the number of train rows, and are the same in every fold."""
    learner = LEARNERS[job.model.kind](len(job.dataset.train)).set_params(random_state=job.spec.seed)
    path = ("models", job.name, "params")
    for name in job.model.params.keys() - learner.get_params().keys():
        raise SpecError(f"'{name}' is no parameter of this learner. {suggest(name, learner.get_params())}", *path, name)
    try:
        learner.set_params(**job.model.params)._validate_params()
    except ValueError as error:
        raise SpecError(str(error), *path) from None
    return learner


def _calibrated_svm(svm: Any, job: Job, columns: int) -> Any:
    """Platt scaling on out-of-fold margins. On many rows, a Nyström approximation stands in for the kernel."""
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.kernel_approximation import Nystroem
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    if len(job.dataset.train) > EXACT_SVM_ROWS:
        gamma = 1 / columns if isinstance(svm.gamma, str) else svm.gamma
        kernel = Nystroem(svm.kernel, gamma=gamma, degree=svm.degree, coef0=svm.coef0, n_components=NYSTROEM_COMPONENTS)
        svm = make_pipeline(
            kernel.set_params(random_state=svm.random_state),
            LinearSVC(C=svm.C, class_weight=svm.class_weight, dual=False, tol=0.01),
        )
    folds = [(np.flatnonzero(~held), np.flatnonzero(held)) for held in held_out_folds(job)]
    return CalibratedClassifierCV(svm, cv=folds, ensemble=False)


@contextmanager
def learner_faults() -> Iterator[list[warnings.WarningMessage]]:
    """Its own words go to the log alone, since they may quote a cell."""
    try:
        with warnings.catch_warnings(record=True, action="always") as raised:
            yield raised
    except MemoryError:
        raise
    except Exception as error:
        raise NotFitted("learner", error=type(error).__name__) from error


def train(learner: Any, x: Any, job: Job) -> bool:
    """Whether it converged."""
    weights = {}
    if job.weights is not None:
        last_name, last = getattr(learner, "steps", [("", learner)])[-1]
        if not has_fit_parameter(last, "sample_weight"):
            raise SpecError("this estimator takes no weights. Use undersample.", "models", job.name, "imbalance")
        weights = {f"{last_name}__sample_weight".removeprefix("__"): job.weights}
    with learner_faults() as raised:
        learner.fit(x, job.outcome.astype(int), **weights)
    return not any(issubclass(warning.category, ConvergenceWarning) for warning in raised)


def _add_settings(evidence: Evidence, learner: Any) -> None:
    """The parameters that differ from scikit-learn's defaults."""
    defaults = type(learner)().get_params()
    for name, value in learner.get_params().items():
        if value != defaults[name] and name not in ("n_jobs", "random_state", "cache_size"):
            shown = round(value, 4) if isinstance(value, float) and math.isfinite(value) and value > 0.01 else value
            evidence.tables.add("settings", name=name, value=str(shown))


def fit_learner(job: Job) -> Fitted:
    matrix, declared = matrix_for(job, needs_full_rank=False, by_order=job.model.kind in TREES), configured(job)
    learner = _calibrated_svm(declared, job, matrix.x.shape[1] - 1) if job.model.kind == "svm" else declared
    converged = train(learner, matrix.x[:, 1:], job)
    if "n_jobs" in learner.get_params():
        # Threads would add the trees' votes in a different order each time.
        learner.set_params(n_jobs=None)
    terms = [block.name for block, _ in matrix.spans]

    def predict(rows: Ints, replaced: Replaced = None) -> Floats:
        return learner.predict_proba(matrix.transform(rows, replaced)[:, 1:])[:, 1]

    def describe(evidence: Evidence) -> None:
        matrix.report_dropped(evidence)
        if not converged:
            evidence.find("not_converged", "warn")
        _add_settings(evidence, declared)
        if job.model.kind == "svm" and len(job.dataset.train) > EXACT_SVM_ROWS:
            evidence.tables.add("settings", name="nystroem_components", value=str(NYSTROEM_COMPONENTS))
        add_importance(evidence, job, terms, predict)

    return Fitted(in_blocks(predict), Scale.PROBABILITY, describe, terms=terms)
