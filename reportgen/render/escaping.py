"""Keep text as text in each dialect that the templates are written out in."""

import re
from collections.abc import Callable
from typing import Literal

Dialect = Literal["html", "mail", "quarto", "text", "plain"]

_FIGURE = re.compile(r"[\d−–][\d.,%−– e]*(?<!\.)")
# Signs that mean something in Markdown or HTML. A full stop or a hyphen between two letters means nothing.
_ACTIVE = re.compile(r"""[\\`*_{}\[\]<>()#+!|$&~^@"':=]|(?<!\w)[.-]|[.-](?!\w)""")
_JOINER = "\u2060"


def _one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f\u2028\u2029]+", " ", text)


def for_html(text: str) -> str:
    """Character references read the same in Markdown, in HTML and in an attribute."""
    return text if _FIGURE.fullmatch(text) else _ACTIVE.sub(lambda sign: f"&#{ord(sign[0])};", _one_line(text))


def without_shortcodes(text: str) -> str:
    """Quarto expands {{< … >}} even when it is escaped, so an invisible joiner parts the braces."""
    return re.sub(r"(?<=[{}])(?=[{}<%])|(?<=>)(?=})|(?<=`)(?=[`{])", _JOINER, text)


def for_quarto(text: str) -> str:
    return text if _FIGURE.fullmatch(text) else _ACTIVE.sub(r"\\\g<0>", without_shortcodes(_one_line(text)))


def for_text(text: str) -> str:
    """The bar is escaped only while tables are laid out."""
    return _one_line(text).replace("|", r"\|")


ESCAPES: dict[Dialect, Callable[[str], str]] = {
    "html": for_html,
    "mail": for_html,
    "quarto": for_quarto,
    "text": for_text,
    "plain": str,
}
