"""The sandbox that templates run in. Every value that they print is escaped for the dialect."""

import json
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from jinja2 import FunctionLoader, StrictUndefined, TemplateError, TemplateSyntaxError, pass_context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup

from reportgen.errors import InputError, suggest
from reportgen.render import grammar, layout
from reportgen.render.compiled import compiled_templates
from reportgen.render.escaping import ESCAPES, Dialect, without_shortcodes
from reportgen.render.vocabulary import said
from reportgen.support import formats
from reportgen.support.resources import packaged_templates
from reportgen.tables.row import Row


class _Undefined(StrictUndefined):
    """Names what is missing, even to a filter that formats it."""

    def __init__(self, hint: str | None = None, **about: Any) -> None:
        if not hint and isinstance(row := about.get("obj"), Row) and about["name"] not in row.COLUMNS:
            name = str(about["name"])
            hint = f"The table '{row.TABLE}' has no column '{name}'. {suggest(name, row.COLUMNS)}"
        super().__init__(hint, **about)

    def __format__(self, _: str) -> str:
        return str(self)


@lru_cache(maxsize=8)
def _environment(dialect: Dialect, overrides: tuple[tuple[str, str], ...]) -> ImmutableSandboxedEnvironment:
    escape, sources = ESCAPES[dialect], {**packaged_templates(), **dict(overrides)}
    sources |= {f"packaged/{name}": text for name, text in packaged_templates().items()}

    def finalize(value: Any) -> Markup:
        return value if isinstance(value, Markup) else Markup(escape("" if value is None else str(value)))

    environment = ImmutableSandboxedEnvironment(
        loader=FunctionLoader(lambda name: (sources[name], name, None) if name in sources else None),
        undefined=_Undefined,
        autoescape=dialect != "plain",
        finalize=finalize,
        auto_reload=False,
        optimized=False,
        bytecode_cache=compiled_templates(dialect),
    )
    environment.filters.update(
        formats.FILTERS | grammar.FILTERS,
        said=pass_context(lambda context, text, **values: said(text, context["w"] | values)),
        subject=lambda finding: finding.variable or finding.model,
        flowed=layout.flowed,
        table_rows=layout.table_rows,
        column_shares=layout.column_shares,
        figure_width=layout.figure_width,
        panels_across=layout.panels_across,
        aligned=layout.aligned,
        without_shortcodes=without_shortcodes,
        quoted=lambda text: Markup(json.dumps(str(text), ensure_ascii=False)),
    )
    return environment


def environment_for(dialect: Dialect, overrides: Mapping[str, str]) -> ImmutableSandboxedEnvironment:
    return _environment(dialect, tuple(overrides.items()))


@contextmanager
def template_faults(overrides: Mapping[str, str]) -> Iterator[None]:
    """A fault in the user's own template is theirs to fix: say which file and line."""
    try:
        yield
    except TemplateSyntaxError as error:
        raise InputError(f"Template {error.name}, line {error.lineno}: {error.message}") from None
    except (TemplateError, TypeError, ValueError, LookupError, ArithmeticError) as error:
        if not overrides:
            raise
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.endswith(".j2")]
        where = f" {frames[-1].filename}, line {frames[-1].lineno}" if frames else ""
        raise InputError(f"Template{where}: {error}") from None
