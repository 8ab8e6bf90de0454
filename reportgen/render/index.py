"""A page that lists runs: the history of one spec, or the outcome of a batch."""

import os
import re
from collections.abc import Mapping, Sequence
from html import unescape
from pathlib import Path
from typing import Any
from urllib.parse import quote

from reportgen.core.result import Result
from reportgen.render.document import Panel, as_data_url
from reportgen.render.environment import environment_for
from reportgen.render.vocabulary import plain_words
from reportgen.support.resources import template_data

MARK = '<meta name="generator" content="reportgen">'
OWN_PREFIX = "reportgen-"
"""Of the page's name, where someone else's file has the plain one."""
_RUN_LINK = re.compile(rb'<a href="[^"]*" data-saved="([^"]+)"')


def _link(folder: Path | None, page_folder: Path) -> str | None:
    names = ("report.html", "report.pdf", "summary.pdf", "results.json")
    target = next((folder / name for name in names if (folder / name).exists()), None) if folder else None
    return quote(Path(os.path.relpath(target.resolve(), page_folder.resolve())).as_posix()) if target else None


def _trend(result: Result) -> list[tuple[str, str]]:
    """Each figure that two runs have, with its drawing."""
    history = result.tables["history"]
    model, split = history[-1].model, history[-1].split
    own = result.tables.where("history", model=model, split=split)
    names = [name for name in ("auc", "observed_expected", "psi") if sum(row[name] is not None for row in own) > 1]
    if not names:
        return []
    from reportgen.render.figures import draw

    panels = [Panel("history", (("figure", name), ("models", [model]), ("across", 3))) for name in names]
    return list(zip(names, map(as_data_url, draw(result, panels, "svg")), strict=True))


def index_page(kind: str, rows: Sequence[Mapping[str, Any]], page_folder: Path) -> bytes:
    """Each row has `folder`, and a run's headline figures or an `error`."""
    return (
        environment_for("html", {})
        .get_template("index.html.j2")
        .render(
            kind=kind,
            runs=[{**row, "link": _link(row["folder"], page_folder)} for row in rows],
            trends=[(row, drawn) for row in rows if "trend" in row and (drawn := _trend(row["trend"]))],
            words=plain_words(),
            theme=template_data("theme.toml", {}),
        )
        .encode()
    )


def relinked(page: bytes, page_folder: Path, folders: Mapping[str, Path]) -> bytes:
    """`folders` says where runs are now, by the time at which each was saved."""

    def moved(found: re.Match[bytes]) -> bytes:
        link = _link(folders.get(unescape(found[1].decode(errors="replace"))), page_folder)
        return b'<a href="%s" data-saved="%s"' % (link.encode(), found[1]) if link else found[0]

    return _RUN_LINK.sub(moved, page)
