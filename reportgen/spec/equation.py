"""The coefficients of a published model."""

import math
import re
from typing import Annotated, Any

from pydantic import BeforeValidator

from reportgen.spec.fields import Mistake
from reportgen.spec.formula import CURVES, Formula, parse_formula
from reportgen.support import labels

INTERCEPT = "(Intercept)"
ANY_OTHER = "(other)"
"""The level that stands for all that are not listed."""


def term_formula(term: str) -> Formula:
    """Without a bracket, a colon or a backtick, the whole of it is a column's name."""
    formula = parse_formula(term if re.search("[(:`]", term) else f"`{term}`")
    for node in formula.right.walk():
        if node.calls(*CURVES):
            raise Mistake(f"{node.value}() is learnt from data. Write its terms out, such as I(pos(x - 50)^3).", term)
    return formula


def _checked(given: Any, *path: str) -> Any:
    """A number, or a mapping of levels to such."""
    if isinstance(given, dict) and given:
        named = {str(key).lower() if isinstance(key, bool) else str(key): value for key, value in given.items()}
        if len(set(map(labels.key, named))) < len(given):
            raise Mistake("a name is listed twice.", *path)
        return {name: _checked(value, *path, name) for name, value in named.items()}
    try:
        if not isinstance(given, bool) and math.isfinite(number := float(str(given).replace("−", "-"))):
            return number
    except ValueError:
        pass
    raise Mistake("write a number, or one for each category, as in {small: -0.9}.", *path)


def _terms(given: Any) -> Any:
    if not isinstance(given, dict):
        return given
    for term in given:
        term_formula(str(term))
    return _checked(given) if given else given


Coefficients = Annotated[dict[str, Any], BeforeValidator(_terms)]
