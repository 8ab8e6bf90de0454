"""Word each finding from templates/findings.toml: what was seen, why it matters and what to do."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from jinja2 import StrictUndefined, TemplateError
from jinja2.sandbox import SandboxedEnvironment

from reportgen.core.findings import Finding
from reportgen.core.result import VERDICTS, Row, effective_status, plain
from reportgen.errors import InputError
from reportgen.support import formats
from reportgen.support.resources import template_data

_ORDER = ("fail", "warn", "not_evaluated", "note", "pass")


def word_findings(findings: Iterable[Finding], overrides: Mapping[str, str], about: Mapping[str, Any]) -> list[Row]:
    """The gravest first; then in the order of the template, which puts what matters most at the top."""
    texts, words = template_data("findings.toml", overrides), template_data("words.toml", overrides)
    environment = SandboxedEnvironment(undefined=StrictUndefined)
    environment.filters.update(formats.FILTERS)
    compiled = cache(environment.from_string)

    def worded(text: str, context: Row) -> str:
        try:
            return re.sub(r"[ \n]+", " ", compiled(text).render(context) if "{" in text else text).strip()
        except TemplateError as error:
            raise InputError(f"Template findings.toml, under [{context['code']}]: {error}") from None

    rows = []
    for finding in findings:
        entry = texts[finding.code] | texts[finding.code].get(finding.facts.get("case", ""), {})
        keys = {"code": finding.code, "model": finding.model, "variable": finding.variable, "status": finding.status}
        context = {**about, "words": words, **keys, **plain(finding.facts)}
        parts = {part: worded(entry[part], context) for part in ("title", "seen", "why", "action")}
        message = " ".join(filter(None, (parts["seen"], parts["why"], parts["action"])))
        rows.append(keys | {"message": message, "criterion": finding.facts.get("criterion")} | parts)
    return sorted(rows, key=lambda row: (_ORDER.index(effective_status(row)), list(texts).index(row["code"])))


def verdict(findings: Iterable[Row]) -> str:
    return max({"pass", *map(effective_status, findings)} & set(VERDICTS), key=VERDICTS.index)
