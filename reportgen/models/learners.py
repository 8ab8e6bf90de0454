"""Trees, ensembles, the SVM and the neural network, from scikit-learn."""

import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from joblib import parallel_config
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import has_fit_parameter

from reportgen.core.findings import Evidence
from reportgen.core.scores import Scale
from reportgen.errors import SpecError, suggest
from reportgen.models.base import Fitted, Job, NotFitted, Replaced, in_blocks
from reportgen.models.matrix import matrix_for
from reportgen.stats import Floats, Ints
from reportgen.tables.models import Setting

# An exact SVM's time grows with the square of the rows.
EXACT_SVM_ROWS = 10_000
NYSTROEM_COMPONENTS = 200
ROWS_FOR_JOBS = 5_000
TREES = ("tree", "random_forest", "gradient_boosting")


def _jobs(rows: float) -> int | None:
    """On few rows, a tree or a fold takes less time to fit than to hand to a thread."""
    return -1 if rows > ROWS_FOR_JOBS else None


def _tree(rows: float) -> Any:
    from sklearn.tree import DecisionTreeClassifier

    return DecisionTreeClassifier(criterion="entropy", max_depth=6, min_samples_leaf=max(20, int(rows) // 200))


def _forest(rows: float) -> Any:
    from sklearn.ensemble import RandomForestClassifier

    share = None if rows <= 20_000 else max(20_000 / rows, 0.1)
    return RandomForestClassifier(n_estimators=300, min_samples_leaf=10, max_samples=share, n_jobs=_jobs(rows))


def _boosting(rows: float) -> Any:
    from sklearn.ensemble import HistGradientBoostingClassifier

    small = rows < 10_000
    return HistGradientBoostingClassifier(
        learning_rate=0.05 if small else 0.1, max_iter=100 if small else 500, max_depth=3 if small else 6
    )


def _svm(rows: float) -> Any:
    from sklearn.svm import SVC

    return SVC(class_weight="balanced", cache_size=500)


def _network(rows: float) -> Any:
    from sklearn.neural_network import MLPClassifier

    if rows < 10_000:
        # Weight decay, as in R's nnet. scikit-learn's early stopping watches accuracy, which rare events fool.
        return MLPClassifier((8,), "logistic", solver="lbfgs", alpha=1.0, max_iter=300)
    return MLPClassifier((16,), alpha=0.05, batch_size=512, learning_rate_init=0.005, max_iter=60, n_iter_no_change=3)


LEARNERS: dict[str, Callable[[float], Any]] = {
    "tree": _tree,
    "random_forest": _forest,
    "gradient_boosting": _boosting,
    "svm": _svm,
    "neural_network": _network,
}


def configured(job: Job) -> Any:
    learner = LEARNERS[job.model.kind](job.train_size).set_params(random_state=job.spec.seed)
    path = ("models", job.name, "params")
    for name in job.model.params.keys() - learner.get_params().keys():
        raise SpecError(f"'{name}' is no parameter of this learner. {suggest(name, learner.get_params())}", *path, name)
    learner.set_params(**job.model.params)
    # A fit looks at its parameters before its rows, so one without rows says only whether they are valid.
    try:
        clone(learner).fit(None, None)
    except (ValueError, TypeError) as error:
        if type(error).__name__ == "InvalidParameterError":
            raise SpecError(str(error), *path) from None
    return learner


def _calibrated_svm(svm: Any, job: Job, columns: int) -> Any:
    """Platt scaling on out-of-fold margins. On many rows, a Nyström approximation stands in for the kernel."""
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.kernel_approximation import Nystroem
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    if job.train_size > EXACT_SVM_ROWS:
        if job.cases.weight is not None:
            raise NotFitted("no_weights")
        gamma = 1 / columns if isinstance(svm.gamma, str) else svm.gamma
        kernel = Nystroem(svm.kernel, gamma=gamma, degree=svm.degree, coef0=svm.coef0, n_components=NYSTROEM_COMPONENTS)
        svm = make_pipeline(
            kernel.set_params(random_state=svm.random_state),
            LinearSVC(C=svm.C, class_weight=svm.class_weight, dual=False, tol=0.01),
        )
    folds = [(np.flatnonzero(~fold.held), np.flatnonzero(fold.held)) for fold in job.folds()]
    return CalibratedClassifierCV(svm, cv=folds, ensemble=False, n_jobs=_jobs(job.train_size))


@contextmanager
def learner_faults() -> Iterator[list[warnings.WarningMessage]]:
    """Its own words go to the log alone, since they may quote a cell."""
    try:
        with warnings.catch_warnings(record=True, action="always") as raised:
            yield raised
    except MemoryError:
        raise
    except Exception as error:
        raise NotFitted("learner", reason=type(error).__name__) from error


def _stops_early(boosting: Any, job: Job) -> bool:
    return len(job.rows) > 10_000 if boosting.early_stopping == "auto" else bool(boosting.early_stopping)


def train(learner: Any, x: Any, job: Job) -> bool:
    """Whether it converged."""
    weights = {}
    if job.weights is not None:
        last_name, last = getattr(learner, "steps", [("", learner)])[-1]
        if not has_fit_parameter(last, "sample_weight"):
            if job.cases.weight is not None:
                raise NotFitted("no_weights")
            raise SpecError("this estimator takes no weights. Use undersample.", "models", job.name, "imbalance")
        weights = {f"{last_name}__sample_weight".removeprefix("__"): job.weights}
    y = job.outcome.astype(int)
    if job.model.kind == "gradient_boosting" and job.dataset.groups is not None and _stops_early(learner, job):
        # Its own hold-out would part the rows of a cluster, and so stop too late.
        held = job.folds()[0].held
        kept = {name: values[~held] for name, values in weights.items()}
        weights = (
            kept
            | {f"{name}_val": values[held] for name, values in weights.items()}
            | {"X_val": x[held], "y_val": y[held]}
        )
        x, y = x[~held], y[~held]
        learner.set_params(early_stopping=True)
    with learner_faults() as raised:
        learner.fit(x, y, **weights)
    return not any(issubclass(warning.category, ConvergenceWarning) for warning in raised)


def _add_settings(evidence: Evidence, learner: Any) -> None:
    """The parameters that differ from scikit-learn's defaults."""
    defaults = type(learner)().get_params()
    for name, value in learner.get_params().items():
        if value != defaults[name] and name not in ("n_jobs", "random_state", "cache_size"):
            shown = round(value, 4) if isinstance(value, float) and math.isfinite(value) and value > 0.01 else value
            evidence.add(Setting(name=name, value=str(shown)))


def fit_learner(job: Job) -> Fitted:
    matrix, declared = matrix_for(job, needs_full_rank=False, by_order=job.model.kind in TREES), configured(job)
    learner = _calibrated_svm(declared, job, matrix.x.shape[1] - 1) if job.model.kind == "svm" else declared
    with parallel_config("threading"):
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
        if job.model.kind == "svm" and job.train_size > EXACT_SVM_ROWS:
            evidence.add(Setting(name="nystroem_components", value=str(NYSTROEM_COMPONENTS)))

    return Fitted(in_blocks(predict), Scale.PROBABILITY, describe, terms=terms, score_shuffled=predict)
