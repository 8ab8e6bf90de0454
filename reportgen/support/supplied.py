"""A model that the caller hands over from Python: whether it is fitted, and which columns it takes."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from reportgen.support import labels


class FittedStatsmodels:
    """The results of a statsmodels logit, probit or binomial GLM, as a fitted scikit-learn classifier."""

    def __init__(self, results: Any) -> None:
        self.results, model = results, results.model
        self.formula = getattr(model, "formula", None)
        if self.formula:
            right = str(self.formula).partition("~")[2]
            names = [str(name) for name in model.data.frame.columns]
            self.feature_names_in_ = [n for n in names if re.search(rf"(?<![\w.]){re.escape(n)}(?![\w(])", right)]
        elif hasattr(model.data.orig_exog, "columns"):
            self.feature_names_in_ = [name for at, name in enumerate(model.exog_names) if at != model.data.const_idx]
        # Given an outcome in words, a GLM models the first of them.
        words = re.findall(r"\[(.*?)\]", "".join(model.endog_names))
        self.classes_ = words[::-1] if len(words) == 2 else [0, 1]

    @staticmethod
    def suits(given: Any) -> bool:
        model = getattr(given, "model", None)
        return type(getattr(model, "family", model)).__name__ in ("Logit", "Probit", "Binomial")

    def predict_proba(self, rows: Any) -> Any:
        if self.formula:
            # The formula leaves out the rows that have gaps.
            chance = self.results.predict(rows).reindex(rows.index)
        else:
            matrix, constant = np.asarray(rows, dtype=float), self.results.model.data.const_idx
            chance = self.results.predict(matrix if constant is None else np.insert(matrix, constant, 1, axis=1))
        return np.column_stack([1 - chance, chance])

    def __repr__(self) -> str:
        return f"statsmodels {type(self.results.model).__name__}({self.formula or ''})"


def is_fitted(estimator: Any) -> bool:
    if estimator is None or isinstance(estimator, FittedStatsmodels):
        return estimator is not None
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        check_is_fitted(estimator)
    except (NotFittedError, TypeError):
        return False
    return True


def feature_names(estimator: Any, columns: Iterable[str]) -> list[str] | None:
    """The columns that it was fitted on, in its order; None where it was fitted without names."""
    names = [str(name) for name in getattr(estimator, "feature_names_in_", ())]
    # LightGBM makes up names for an array, and writes each space in a name as an underscore.
    if names == [f"Column_{at}" for at in range(len(names))]:
        return None
    columns = list(columns)
    spaced = {labels.key(column).replace(" ", "_"): column for column in columns}
    return [name if labels.find(name, columns) else spaced.get(labels.key(name), name) for name in names]
