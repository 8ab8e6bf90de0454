"""Word each finding from templates/findings.toml: what was seen, why it matters and what to do."""

import re
from functools import lru_cache
from typing import Any

from jinja2 import Template, TemplateError

from reportgen.core.result import Result
from reportgen.errors import InputError
from reportgen.render.environment import environment_for
from reportgen.render.labelling import Labeller
from reportgen.render.vocabulary import words_of
from reportgen.support.resources import template_data
from reportgen.tables.review import Finding


@lru_cache(maxsize=256)
def _compiled(text: str) -> Template:
    return environment_for("plain", {}).from_string(text)


def _worded(text: str, context: dict[str, Any]) -> str:
    try:
        return re.sub(r"[ \n]+", " ", _compiled(text).render(context) if "{" in text else text).strip()
    except (TemplateError, TypeError) as error:
        raise InputError(f"Template findings.toml, under [{context['code']}]: {error}") from None


def word_findings(result: Result) -> None:
    """A finding that was saved without its facts keeps the words that it was saved with."""
    texts, run = template_data("findings.toml", result.templates), result.run
    label = Labeller(result, words := words_of(result))
    about = {
        "event": words["term"]["outcome"],
        "words": words,
        "w": words["term"],
        "policy": result.policy,
        "spec": run["spec"],
        "design": run["design"],
    }
    for finding in result.tables.where(Finding):
        if finding.facts is not None:
            entry = texts[finding.code] | texts[finding.code].get(finding.facts.get("case", ""), {})
            context = about | label(
                {key: finding[key] for key in ("code", "model", "variable", "status")} | finding.facts
            )
            for part in ("title", "seen", "why", "action"):
                finding[part] = _worded(entry[part], context)
            finding.message = " ".join(filter(None, (finding.seen, finding.why, finding.action)))
