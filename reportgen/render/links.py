"""Links between findings and their evidence. They are made last, when it is known what the report holds."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from markupsafe import Markup

from reportgen.errors import InputError, suggest

# Escaping takes these signs out of users' text, so only a template can write them.
_MARK = re.compile("\x01(\\w+)\x02([^\x03]*)\x03")
_LABELLED = re.compile(r'(?:id="|\{#)((?:tbl|fig|sec|finding)-[\w-]+)')


def _mark(kind: str, *parts: object) -> Markup:
    return Markup(f"\x01{kind}\x02{chr(2).join(map(str, parts))}\x03")


MARKS: dict[str, Callable[..., Markup]] = {
    "evidence": lambda ids, number=0: _mark("evidence", number, *ids),
    "to_finding": lambda number, text: _mark("finding", number, text),
    "cited_by": lambda id: _mark("cited", id),
}
"""For templates: the first of these tables that exists, a link to a finding, and the way back from a table."""


def linked(texts: Sequence[str], macros: Mapping[str, Any]) -> list[str]:
    whole = "".join(texts)
    labelled, citing = _LABELLED.findall(whole), dict[str, dict[str, None]]()

    def first_of(ids: Sequence[str]) -> str | None:
        return next((id for id in ids if id in labelled), None)

    for kind, parts in _MARK.findall(whole):
        number, *ids = parts.split("\x02")
        if kind == "evidence" and f"finding-{number}" in labelled and (id := first_of(ids)):
            citing.setdefault(id, {})[number] = None

    def filled(mark: re.Match[str]) -> str:
        first, *rest = mark[2].split("\x02")
        if mark[1] == "evidence":
            return macros["see"](id) if (id := first_of(rest)) else ""
        if mark[1] == "finding":
            return macros["link"](f"finding-{first}", Markup(rest[0])) if f"finding-{first}" in labelled else rest[0]
        return macros["way_back"](list(citing[first])) if first in citing else ""

    texts = [_MARK.sub(filled, text) for text in texts]
    for wanted in re.findall(r'(?:<a class="ref" href="#|(?<!\\)\[@)([^"\]]+)', "".join(texts)):
        if wanted not in labelled:
            raise InputError(f"A template refers to '{wanted}', which this report lacks. {suggest(wanted, labelled)}")
    return texts
