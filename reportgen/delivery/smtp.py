"""One conversation with an SMTP server, and the login's secret."""

import base64
import os
import re
import smtplib
import ssl
from contextlib import closing, suppress
from dataclasses import dataclass, field
from email.message import EmailMessage
from pathlib import Path
from typing import Any, Self

from reportgen.errors import DeliveryError
from reportgen.spec.output import EmailSpec, ascii_domain

PORTS = {"starttls": 587, "tls": 465, "none": 25}
TIMEOUT = 60
# What fits, in base64, in SMTP's command line of 512 bytes.
LONGEST_INITIAL_RESPONSE = 372
TELLING_LENGTH = 8


@dataclass(frozen=True)
class Login:
    username: str
    secret: str = field(repr=False)
    is_token: bool

    @classmethod
    def of(cls, spec: EmailSpec) -> Self | None:
        if not spec.username:
            return None
        variable, kind = (spec.token_env, "token") if spec.token_env else (spec.password_env, "password")
        secret = os.environ.get(variable, "")
        if not secret.strip():
            raise DeliveryError(f"No mail was sent: the environment variable {variable} holds no {kind}.")
        if not (spec.username + secret).isascii():
            raise DeliveryError(f"No mail was sent: the user name and the {kind} must be ASCII.")
        return cls(spec.username, secret.strip() if spec.token_env else secret, bool(spec.token_env))

    @property
    def response(self) -> str:
        """What XOAUTH2 or PLAIN sends."""
        if self.is_token:
            return f"user={self.username}\1auth=Bearer {self.secret}\1\1"
        return f"\0{self.username}\0{self.secret}"

    def masked(self, answer: str) -> str:
        """Some servers repeat what they were sent, whole or in part, plain or in base64."""
        # Base64 spells a text in three ways, by where it starts.
        shifted = [" " * shift + self.secret for shift in range(3)]
        encoded = [base64.b64encode(text.encode()).decode() for text in (self.response, *shifted)]
        pieces = {
            form[at : at + TELLING_LENGTH]
            for form in (" ".join(self.secret.split()), *(text.rstrip("=") for text in encoded))
            for at in range(max(len(form) - TELLING_LENGTH, 0) + 1)
        }
        hidden = {
            at + step
            for size in set(map(len, pieces))
            for at in range(len(answer))
            if answer[at : at + size] in pieces
            for step in range(size)
        }
        return re.sub(r"\S+", lambda word: word[0] if hidden.isdisjoint(range(*word.span())) else "***", answer)


class _Session(smtplib.SMTP):
    refusal: smtplib.SMTPAuthenticationError | None = None

    def auth(self, *arguments: Any, **options: Any) -> tuple[int, bytes]:
        """`login` tries the next mechanism after a refusal. If that fails too, the first answer has the reason."""
        try:
            return super().auth(*arguments, **options)
        except smtplib.SMTPAuthenticationError as error:
            # A 504 only says that this mechanism is not available.
            self.refusal = self.refusal or (error if error.smtp_code != 504 else None)
            raise self.refusal or error from None
        except smtplib.SMTPServerDisconnected as error:
            raise self.refusal or error from None

    def data(self, msg: Any) -> tuple[int, bytes]:
        try:
            return super().data(msg)
        except smtplib.SMTPServerDisconnected:
            # The server may have the mail already, so another try could deliver it twice.
            raise OSError("the connection broke during the transfer, so it may or may not have arrived") from None

    def log_in(self, login: Login) -> None:
        if not login.is_token:
            self.login(login.username, login.secret)
            return
        self.ehlo_or_helo_if_needed()
        # A refusal comes as a further challenge. An empty answer to it brings the server's reason.
        answers = iter([login.response])
        is_short = len(login.response) <= LONGEST_INITIAL_RESPONSE
        self.auth("XOAUTH2", lambda challenge=None: next(answers, ""), initial_response_ok=is_short)


class _TlsSession(_Session, smtplib.SMTP_SSL):
    pass


def hand_over(
    message: EmailMessage, recipients: list[str], spec: EmailSpec, folder: Path, login: Login | None
) -> dict[str, tuple[int, bytes]]:
    """The recipients that the server refused, with its answers."""
    context = ssl.create_default_context(cafile=spec.ca_file and folder / spec.ca_file)
    host, port = ascii_domain(spec.host), spec.port or PORTS[spec.security]
    if spec.security == "tls":
        server: _Session = _TlsSession(host, port, timeout=TIMEOUT, context=context)
    else:
        server = _Session(host, port, timeout=TIMEOUT)
    with closing(server):
        if spec.security == "starttls":
            server.starttls(context=context)
        if login:
            server.log_in(login)
        try:
            refused = server.send_message(message, to_addrs=recipients)
        except smtplib.SMTPRecipientsRefused as error:
            refused = error.recipients
        # The mail is accepted by now, so a fault while saying goodbye must not send it again.
        with suppress(OSError):
            server.quit()
        return refused
