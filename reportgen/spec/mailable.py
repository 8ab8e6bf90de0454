"""What a mail may say of a mistake in a spec. Of the author's own text, it repeats single names only."""

import re

from reportgen.errors import SpecError, SpecPath

_NAME = r"[\w.-]{1,40}"
_QUOTED_NAME = re.compile(rf"(?<![\w'])'{_NAME}'(?![\w'])")
_SUGGESTION = re.compile(rf"Did you mean '{_NAME}'\?$")


def mailable_key(path: SpecPath) -> str:
    return ".".join(part if re.fullmatch(_NAME, part) else "…" for part in path if isinstance(part, str))


def suggestion_in(message: str) -> str | None:
    found = _SUGGESTION.search(message)
    return found[0] if found else None


def with_mailable_rule(error: SpecError) -> SpecError:
    """Only for a mistake found before any data is read. Longer quotations may be SQL, a URL or a path."""
    message = str(error)
    quotes_more = re.search(r"""['"/\\]""", _QUOTED_NAME.sub("", message))
    error.for_mail = suggestion_in(message) if quotes_more else message
    return error
