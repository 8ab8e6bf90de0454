"""Against a real SMTP server on loopback, with TLS and a login."""

import base64
import email
import email.policy
import html
import io
import json
import os
import re
import socket
import sqlite3
import ssl
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import MISSING, AuthResult
from conftest import ROOT, SCORE, book, command, needs, one, spec
from lxml.html import fromstring
from pages import prose
from pypdf import PdfReader

import reportgen
from reportgen.delivery import attempts
from reportgen.delivery import message as mail
from reportgen.errors import DeliveryError, InputError, ReportgenError, SpecError, mailable_reason
from reportgen.spec.load import load_spec
from reportgen.spec.output import EmailSpec

PASSWORD = "correct-horse-battery"
pytestmark = pytest.mark.filterwarnings("ignore:Requiring AUTH while not requiring TLS", "ignore:.*login_data")


class Inbox:
    def __init__(self):
        self.received, self.answers, self.hangs_up = [], {}, False
        self.drops, self.senders, self.token = [], [], None
        self.logins, self.refusal, self.hangs_up_on_refusal = 0, None, False

    def drop(self, server, stage):
        if stage in self.drops:
            self.drops.remove(stage)
            server.transport.abort()

    async def auth_XOAUTH2(self, server, arguments):
        sent = base64.b64decode(arguments[1]) if arguments[1:] else await server.challenge_auth("")
        if sent == f"user=robot\1auth=Bearer {self.token}\1\1".encode():
            return AuthResult(success=True)
        assert await server.challenge_auth('{"status": "401"}') == b""
        return AuthResult(success=False, handled=False, message=self.refusal)

    async def handle_AUTH(self, server, session, envelope, arguments):
        self.logins += 1
        if self.hangs_up_on_refusal:
            await server.push(self.refusal)
            server.transport.close()
        return MISSING

    async def handle_MAIL(self, server, session, envelope, address, options):
        self.drop(server, "MAIL")
        self.senders.append(address)
        return MISSING

    async def handle_RCPT(self, server, session, envelope, address, options):
        self.drop(server, "RCPT")
        if self.answers.get(address):
            return self.answers[address].pop(0)
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.received.append(
            (envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.default))
        )
        if self.hangs_up:
            server.transport.close()
        return "250 OK"


@pytest.fixture
def inbox(request, monkeypatch):
    security, authority, inbox = getattr(request, "param", "starttls"), trustme.CA(), Inbox()
    authority.cert_pem.write_to_path("ca.pem")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1", "xn--strae-oqa.example").configure_cert(context)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    tls = (
        {"ssl_context": context, "auth_require_tls": False}
        if security == "tls"
        else {"tls_context": context, "require_starttls": True}
    )

    def check_login(server, session, envelope, mechanism, login):
        right = (login.login, login.password) == (b"robot", PASSWORD.encode())
        return AuthResult(success=right, handled=False, message=None if right else inbox.refusal)

    server = Controller(
        inbox, "127.0.0.1", port, authenticator=check_login, auth_required=True, server_hostname="localhost", **tls
    )
    server.start()
    monkeypatch.setenv("REPORTGEN_SMTP_PASSWORD", PASSWORD)
    monkeypatch.setattr(attempts, "RETRY_WAITS", (0.01, 0.01))
    inbox.settings = {
        "to": ["risk@example.org", 'Audit [EMEA] (O"Neil <audit@example.org>'],
        "from": "reports@example.org",
        "host": "127.0.0.1",
        "port": port,
    }
    inbox.settings |= {"username": "robot", "ca_file": "ca.pem"} | ({"security": "tls"} if security == "tls" else {})
    yield inbox
    server.stop()


def mailed(inbox, title="Loans", **changes):
    return spec(title=title, models=SCORE, email=inbox.settings | changes)


def send(inbox, **changes):
    settings = EmailSpec.model_validate(inbox.settings | changes)
    attempts.send_message(mail.build_message(settings, "Subject", "Text"), settings, Path())


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def attachments(message):
    return {part.get_filename(): part.get_content() for part in message.iter_attachments()}


@pytest.mark.parametrize("inbox", ["starttls", "tls"], indirect=True)
def test_the_summary_arrives(inbox, compute):
    run = compute(mailed(inbox, "Prêts <b> | 日本\nBcc: x@example.org", attach_report=True), book(), send=True)
    ((recipients, message),) = inbox.received
    assert run.exit_code == 0 and recipients == ["risk@example.org", "audit@example.org"]
    assert message["Subject"] == "[Pass] Prêts <b> | 日本 Bcc: x@example.org" and message["Bcc"] is None
    assert "Prêts <b> | 日本" in message.get_body("plain").get_content()
    assert all("has an AUC of" in message.get_body(kind).get_content() for kind in ("plain", "html"))
    assert [len(PdfReader(io.BytesIO(pdf)).pages) > 1 for pdf in attachments(message).values()] == [False, True]


def test_nothing_is_sent_unless_asked_and_due(inbox, compute):
    folder = compute(mailed(inbox), book()).folder
    compute(mailed(inbox, when="warn"), book(), send=True)
    draft = compute(mailed(inbox), book(), send=True, dry_run=True).folder / "message.eml"
    assert not inbox.received and "summary.pdf" in draft.read_text()
    assert command("send", folder).returncode == 0 and len(inbox.received) == 1


def test_a_temporary_refusal_is_retried_for_that_recipient_only(inbox, compute):
    inbox.answers["audit@example.org"] = ["451 Try later"]
    assert compute(mailed(inbox), book(), send=True).exit_code == 0
    assert [recipients for recipients, _ in inbox.received] == [["risk@example.org"], ["audit@example.org"]]


def test_a_refused_recipient_is_named_and_the_report_kept(inbox):
    inbox.answers["audit@example.org"] = ["550 No such user"]
    book().to_csv("data.csv", index=False)
    declared = mailed(inbox) | {"checks": [{"metric": "auc", "fail_below": 0.99}]}
    Path("spec.yaml").write_text(json.dumps(declared))
    done = command("run", "spec.yaml", "--set", "data.path=data.csv", "--send", "--out", "out")
    assert (
        done.returncode == 4
        and "audit@example.org: 550 No such user" in done.stderr
        and "risk@example.org:" not in done.stderr
    )
    written = b"".join(path.read_bytes() for path in Path("out").iterdir())
    assert (
        Path("out/report.pdf").exists()
        and PASSWORD not in done.stdout + done.stderr
        and PASSWORD.encode() not in written
    )


def test_an_unknown_certificate_or_a_wrong_password_stops_the_mail(inbox, compute, monkeypatch):
    assert "certificate is not trusted" in compute(mailed(inbox, ca_file=None), book(), send=True).delivery_error
    monkeypatch.setenv("REPORTGEN_SMTP_PASSWORD", "wrong")
    assert "login of robot was refused" in compute(mailed(inbox), book(), send=True).delivery_error
    assert not inbox.received


def test_a_run_that_cannot_finish_mails_the_reason(inbox, refusal):
    refusal(mailed(inbox, when="fail") | {"cutofs": {}}, book(), send=True)
    ((_, message),) = inbox.received
    assert message["Subject"] == "[No report] Loans" and "Did you mean 'cutoffs'?" in message.get_content()


@pytest.mark.parametrize("kind", [SpecError, InputError, ReportgenError, MemoryError, SystemExit, KeyError])
def test_an_error_is_mailed_in_general_words_unless_it_has_its_own(kind):
    reason = mailable_reason(kind("Jane Roe"))
    assert "Jane" not in reason and reason.endswith("See the run's log.")
    assert mailable_reason(InputError("Jane Roe", for_mail="Line 3 is short.")) == "Line 3 is short."


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("cutofs: {}", "cutofs: 'cutofs' is not a known key. Did you mean 'cutoffs'?"),
        ("report: {sections: sumary}", "report.sections: it should be a valid list, not 'sumary'."),
        ("report: {sections: [sumary]}", "report.sections: 'sumary' is not a section. Did you mean 'summary'?"),
        ("seed: select pay from staff where name = 'Roe'", "seed: see the run's log."),
        ("split: postgresql://robot:secret@warehouse/loans", "split: see the run's log."),
        ("split: select pay from staff", "split: see the run's log."),
        ("report: {paper: 'C:\\Users\\roe'}", "report.paper: see the run's log."),
        ("/srv/loans.csv: 1", "…: see the run's log."),
        ("report: {logo: /srv/x.png}", "report.logo: there is no file 'x.png' there. Paths are relative to the spec."),
        ("title: !select pay", "this YAML cannot be read."),
        ("title: select pay: from staff", "this YAML cannot be read."),
    ],
)
def test_a_mistake_in_the_spec_is_mailed_without_sql_urls_or_paths(line, reason, compute):
    Path("spec.yaml").write_text(f"data: {{path: a.csv, target: bad, positive: yes}}\n{line}\n")
    with pytest.raises(InputError) as raised:
        compute(Path("spec.yaml").resolve())
    assert mailable_reason(raised.value) == f"spec.yaml, line 2: {reason}"


def test_a_query_that_yaml_splits_at_its_commas_is_not_mailed():
    Path("spec.yaml").write_text("data: {query: select id, salary, bad from staff, url_env: DB}")
    with pytest.raises(InputError, match="'salary' is not a known key") as raised:
        load_spec("spec.yaml")
    assert mailable_reason(raised.value) == "spec.yaml, line 1: data: see the run's log."


@pytest.mark.parametrize(("for_mail", "rule"), [(None, "see the run's log."), ("no such column.", "no such column.")])
def test_a_mistake_found_in_the_data_is_mailed_by_its_place(for_mail, rule):
    Path("spec.yaml").write_text("data:\n  target: bad\n  positive: yes\n")
    origin = load_spec(Path("spec.yaml").resolve()).origin
    with pytest.raises(InputError, match="Jane") as raised, origin.locating():
        raise SpecError("Did you mean 'Jane'?", "data", "target", for_mail=for_mail)
    assert mailable_reason(raised.value) == f"spec.yaml, line 2: data.target: {rule}"


@pytest.mark.parametrize("fault", ["no header", "shifted columns"])
def test_a_broken_feed_is_mailed_without_its_cells(fault, inbox, refusal):
    frame = book().assign(region=[f"Roe{at}" for at in range(600)])
    if fault == "no header":
        frame.to_csv("feed.csv", index=False, header=False)
    else:
        frame.rename(columns={"region": "bad", "bad": "region"}).to_csv("feed.csv", index=False)
    declared = mailed(inbox)
    declared["data"]["path"] = str(Path("feed.csv").resolve())
    refusal(declared, send=True)
    ((_, message),) = inbox.received
    text = message.get_content()
    assert "could not finish" in text and "Roe" not in text and str(Path.cwd()) not in text


def test_the_summary_mail_holds_no_sql_and_no_path(inbox, monkeypatch):
    book().to_csv("train.csv", index=False)
    with closing(sqlite3.connect("loans.db")) as database:
        book(seed=1).to_sql("secret_loans", database, index=False)
    monkeypatch.setenv("DB", f"sqlite:///{Path('loans.db').resolve()}")
    declared = mailed(inbox) | {"split": None}
    for limit, is_last in ((500, False), (400, True)):
        query = f"select * from secret_loans limit {limit}"
        declared["data"] |= {"train": str(Path("train.csv").resolve()), "query": query, "url_env": "DB"}
        reportgen.run(declared, formats="json", send=is_last, parallel=False)
    ((_, message),) = inbox.received
    summary = PdfReader(io.BytesIO(attachments(message)["summary.pdf"]))
    bodies = [html.unescape(message.get_body(kind).get_content()) for kind in ("plain", "html")]
    for text in (*bodies, summary.pages[0].extract_text()):
        assert "data.query" in text and "secret_loans" not in text and Path.cwd().name not in text
    assert not summary.attachments


def test_a_mail_that_may_have_arrived_is_not_sent_again(inbox, compute):
    inbox.hangs_up = True
    assert "may or may not" in compute(mailed(inbox), book(), send=True).delivery_error
    assert len(inbox.received) == 1


@pytest.mark.parametrize("inbox", ["starttls", "tls"], indirect=True)
@pytest.mark.parametrize("stage", ["MAIL", "RCPT"])
def test_a_connection_that_drops_before_the_transfer_is_tried_again(stage, inbox):
    inbox.drops = [stage]
    send(inbox)
    assert not inbox.drops and [recipients for recipients, _ in inbox.received] == [
        ["risk@example.org", "audit@example.org"]
    ]


@pytest.mark.parametrize("inbox", ["starttls", "tls"], indirect=True)
@pytest.mark.parametrize("length", [20, 324, 349, 350, 500])
def test_a_token_logs_in(length, inbox, monkeypatch):
    inbox.token = "t" * length
    monkeypatch.delenv("REPORTGEN_SMTP_PASSWORD")
    monkeypatch.setenv("TOKEN", inbox.token + "\n")
    send(inbox, token_env="TOKEN")
    assert len(inbox.received) == 1


def test_a_token_needs_a_variable_a_user_and_tls(inbox, refusal):
    with pytest.raises(DeliveryError, match="NO_TOKEN holds no token"):
        send(inbox, token_env="NO_TOKEN")
    message = refusal(mailed(inbox, token_env="ya29.secret"))
    assert "never the token" in message and "ya29" not in message
    assert "needs username" in refusal(mailed(inbox, token_env="TOKEN", username=None))
    assert "without TLS" in refusal(mailed(inbox, token_env="TOKEN", security="none"))


@pytest.mark.parametrize("secret", ["pw1", "expired horse-battery-staple"])
@pytest.mark.parametrize("key", ["password_env", "token_env"])
def test_a_refused_login_shows_the_reason_and_never_the_secret(key, secret, inbox, monkeypatch):
    monkeypatch.setenv("SECRET", secret)
    sent = f"user=robot\1auth=Bearer {secret}\1\1" if key == "token_env" else f"\0robot\0{secret}"
    echoes = [f"[{secret}]", encoded(secret), encoded(sent), encoded(sent)[:-6], secret[-12:]]
    inbox.refusal = f"535-5.7.139 Basic login is disabled for\r\n535 {' '.join(echoes)}"
    with pytest.raises(DeliveryError) as raised:
        send(inbox, **{key: "SECRET"})
    assert re.search(r"robot was refused \(535 5.7.139 Basic login is disabled for( \*\*\*)+\)\.$", str(raised.value))


def test_a_server_that_hangs_up_after_refusing_a_login_is_not_asked_again(inbox):
    inbox.refusal, inbox.hangs_up_on_refusal = "535 The account is locked", True
    with pytest.raises(DeliveryError, match="535 The account is locked"):
        send(inbox)
    assert inbox.logins == 1


def test_international_domains_are_encoded(inbox, monkeypatch, refusal):
    resolve, names = socket.getaddrinfo, {"xn--strae-oqa.example": "127.0.0.1"}
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *rest: resolve(names[host], *rest))
    addresses = {"to": "Jörg <j@Straße.example>", "cc": "a@भारत.example", "from": "r@bücher.example"}
    send(inbox, host="straße.example", **addresses)
    ((recipients, message),) = inbox.received
    assert recipients == ["j@xn--strae-oqa.example", "a@xn--h2brj9c.example"]
    assert inbox.senders == [message["From"]] == ["r@xn--bcher-kva.example"]
    assert message["To"] == "Jörg <j@xn--strae-oqa.example>" and message["Cc"] == recipients[1]
    assert message["Message-ID"].endswith("@xn--bcher-kva.example>")
    assert "not a valid domain" in refusal(mailed(inbox, to="a@☃.example"))


def test_the_html_suits_outlook(inbox, compute):
    compute(mailed(inbox) | {"document": {"text": {"summary": "Agreed."}}}, book(), send=True)
    ((_, message),) = inbox.received
    text = message.get_body("html").get_content()
    page = fromstring(text)
    assert not page.xpath("//figure | //figcaption | //section | //header | //style") and "float" not in text
    (image,) = page.xpath("//img")
    assert image.get("width") == "397" and 250 < int(image.get("height")) < 450
    assert f"<{image.get('src').removeprefix('cid:')}>" in [part["Content-ID"] for part in message.walk()]
    assert "text-align: right" in page.xpath("//th[. = ' AUC ' or . = 'AUC']/@style")[0]
    assert "#23693c" in page.xpath("//td[contains(@class, 'verdict')]/@style")[0]


def test_a_batch_mails_each_report_and_each_failure_without_its_row(inbox):
    book().to_csv("good.csv", index=False)
    Path("bad.csv").write_text(Path("good.csv").read_text() + "Jane Roe,123-45-6789,1\n")
    for name in ("good", "bad"):
        declared = mailed(inbox, name)
        declared["data"]["path"] = f"{name}.csv"
        Path(f"{name}.yaml").write_text(json.dumps(declared))
    assert command("batch", "good.yaml", "bad.yaml", "--send", "--format", "json").returncode == 2
    (_, report), (_, failure) = inbox.received
    assert (report["Subject"], failure["Subject"]) == ("[Pass] good", "[No report] bad")
    assert "line 602" in failure.get_content() and "Jane" not in failure.get_content()


def test_a_year_of_monthly_runs_with_drift_from_month_eight(inbox):
    Path("feed").mkdir()
    book(4000).to_csv("train.csv", index=False)
    checks = [{"metric": "psi", "model": "vendor", "warn_above": 0.1, "fail_above": 0.25}]
    declared = mailed(inbox, when="fail") | {"split": None, "checks": checks}
    declared["data"] |= {"train": "train.csv", "test": "feed/scored_*.csv"}
    Path("monthly.yaml").write_text(json.dumps(declared))
    codes = []
    for month in range(1, 13):
        book(1500, month, shift=0.8 * (month >= 8)).to_csv(f"feed/scored_2026-{month:02}.csv", index=False)
        if month < 12:
            codes.append(reportgen.run("monthly.yaml", formats="json", send=True).exit_code)
    codes.append(command("run", "monthly.yaml", "--send", env=os.environ).returncode)
    assert codes == [0] * 7 + [3] * 5 and len(inbox.received) == 5
    last = reportgen.load(
        max(Path("reports/monthly").iterdir(), key=lambda folder: (folder / "manifest.json").stat().st_mtime)
    )
    assert (last.history.psi > 0.25).tolist() == [False] * 7 + [True] * 5
    assert one(last, "findings", code="drift") and "The trend over 12 runs" in prose(last)
    summary = PdfReader(io.BytesIO(attachments(inbox.received[-1][1])["summary.pdf"]))
    assert len(summary.pages) == 1 and "The declared check failed" in summary.pages[0].extract_text()


@needs("git")
def test_the_actions_recipe_keeps_a_committed_run_whole():
    manual = (ROOT / "docs/scheduling.md").read_text(encoding="utf-8")
    Path(".gitattributes").write_text(re.findall(r"(?s)```gitattributes\n(.*?)```", manual)[0])
    run = reportgen.run(spec(models=SCORE), book(), formats="json", parallel=False)
    for arguments in ("init", "add .", "checkout-index --all --prefix=copy/"):
        subprocess.run(["git", "-c", "core.autocrlf=true", *arguments.split()], check=True, capture_output=True)
    assert reportgen.load("copy" / run.folder).verdict == run.verdict


def test_a_second_draft_replaces_the_first(inbox, compute):
    folder = compute(mailed(inbox), book(), dry_run=True).folder
    first = (folder / "message.eml").read_bytes()
    reportgen.send_run(folder, dry_run=True)
    assert (folder / "message.eml").read_bytes() != first and not (folder / "earlier").exists()
