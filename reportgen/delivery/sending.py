"""Mail a saved run, or the reason why there is none."""

from email.message import EmailMessage
from pathlib import Path

from reportgen.core.findings import VERDICTS
from reportgen.core.result import Result
from reportgen.delivery.attempts import send_message
from reportgen.delivery.message import build_message
from reportgen.errors import DeliveryError, InputError
from reportgen.render.outputs import mail_summary
from reportgen.render.plan import Plan
from reportgen.render.renderer import Renderer
from reportgen.spec.output import EmailSpec
from reportgen.store.saved import SavedRun
from reportgen.store.writing import add_files
from reportgen.support.progress import log
from reportgen.support.resources import template_data

DRAFT = "message.eml"


def _pdfs(run: SavedRun, result: Result, spec: EmailSpec) -> dict[str, bytes]:
    wanted = {"summary.pdf": "summary"} | ({"report.pdf": "pdf"} if spec.attach_report else {})
    for name in wanted.keys() & {name for name, state in run.differing_files().items() if state == "changed"}:
        raise InputError(f"{run.folder / name} has changed since the run, so it is not sent. Use reportgen render.")
    files = run.contents()
    if absent := [wanted[name] for name in wanted if name not in files]:
        files |= Renderer(Plan(absent), result.templates).files(result)
    return {name: files[name] for name in wanted}


def _message(run: SavedRun, result: Result, spec: EmailSpec) -> EmailMessage:
    words = template_data("words.toml", result.templates)
    subject = words["mail"]["subject"].format(verdict=words["verdict"][result.verdict], title=result.run["title"])
    return build_message(spec, subject, *mail_summary(result), _pdfs(run, result, spec))


def mail_run(run: SavedRun, dry_run: bool = False) -> None:
    result = run.result()
    if not result.run["spec"]["email"]:
        raise InputError(f"The spec of {run.folder} has no email key, so there is nobody to send it to.")
    spec = EmailSpec.model_validate(result.run["spec"]["email"])
    if spec.when != "always" and VERDICTS.index(result.verdict) < VERDICTS.index(spec.when):
        log.info("No mail is due: the verdict is %s, and email.when is %s", result.verdict, spec.when)
    elif dry_run:
        add_files(run, {DRAFT: bytes(_message(run, result, spec))}, is_draft=True)
        log.warning("Nothing was sent. The message is in %s", run.folder / DRAFT)
    else:
        log.info("Mailing %s", ", ".join(spec.to + spec.cc))
        send_message(_message(run, result, spec), spec, run.spec_folder)


def mail_failure(spec: EmailSpec, folder: Path, title: str, reason: str) -> None:
    """`reason` comes from `mailable_reason`. A fault here is only logged: the first fault is the one to report."""
    words = template_data("words.toml", {})["mail"]
    message = build_message(
        spec, words["failed_subject"].format(title=title), words["failed"].format(title=title, reason=reason)
    )
    try:
        send_message(message, spec, folder)
    except DeliveryError as error:
        log.warning("The failure could not be mailed. %s", error)
