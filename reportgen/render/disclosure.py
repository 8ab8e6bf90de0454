"""What a document may hold of the spec: never the mail settings, and nothing that its pages do not show."""

import re

from reportgen.core.result import Result
from reportgen.spec.cutting import without_key
from reportgen.tables import TABLES, Tables
from reportgen.tables.review import Change

MAIL_LEFT_OUT = "# The mail settings are left out."
_MAIL_KEY = re.compile(r"\s*email\s*(?:[.=]|$)")
_IDENTIFIES_RUN = ("title", "created", "spec_sha256", "versions")


def _without_mail_changes(changes: list[Change]) -> list[Change]:
    """One row still says that they changed."""
    kept = [row for row in changes if not (row["topic"] == "spec" and _MAIL_KEY.match(row["name"]))]
    changed = Change(topic="spec", name="email", before=None, after=None)
    return kept + [changed] * (kept != changes)


def without_mail_settings(result: Result) -> Result:
    run = result.run
    text = without_key(run["spec_text"], "email") if "email" in run["spec_text"] else run["spec_text"]
    overrides = [setting for setting in run["overrides"] if not _MAIL_KEY.match(setting)]
    if run["spec"]["email"] or overrides != run["overrides"]:
        text = f"{text.rstrip()}\n{MAIL_LEFT_OUT}\n"
    run = run | {"spec": run["spec"] | {"email": None}, "spec_text": text, "overrides": overrides}
    return Result(result.verdict, run, Tables(result.tables, changes=_without_mail_changes(result.tables["changes"])))


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text)


def _shows_spec(result: Result, pages: str) -> bool:
    """By the pages and not by the names of the sections, since any template may be the user's own."""
    shown = _letters(pages)
    return all(_letters(text) in shown for text in (result.run["spec_text"], *result.run["overrides"]))


def attachments(result: Result, pages: str) -> dict[str, bytes]:
    """The files for a PDF with this text to embed."""
    if _shows_spec(result, pages):
        # The earlier spec and the files of the house style are not in the listing.
        changes = [row for row in result.tables["changes"] if row["topic"] != "spec"]
        results = Result(result.verdict, result.run | {"style": {}}, Tables(result.tables, changes=changes))
        return {"spec.yaml": result.run["spec_text"].encode(), "results.json": results.to_json()}
    figures = Tables({name: result.tables[name] for name, table in TABLES.items() if table.marked("figure")})
    return {
        "results.json": Result(result.verdict, {key: result.run[key] for key in _IDENTIFIES_RUN}, figures).to_json()
    }
