"""Hand a message to an SMTP server, try again after a passing fault, and say what went wrong."""

import smtplib
import socket
import ssl
import time
from email.message import EmailMessage
from pathlib import Path

from reportgen.delivery.smtp import Login, hand_over
from reportgen.errors import DeliveryError
from reportgen.spec.output import EmailSpec, name_and_mailbox
from reportgen.support.progress import log

RETRY_WAITS = (1, 3, 9)


def _is_temporary(error: OSError) -> bool:
    if isinstance(error, smtplib.SMTPResponseException):
        return 400 <= error.smtp_code < 500
    dropped = smtplib.SMTPServerDisconnected | ssl.SSLEOFError | ssl.SSLZeroReturnError | ConnectionError
    return isinstance(error, dropped | TimeoutError | socket.gaierror)


def _quoted(text: bytes | str, login: Login | None) -> str:
    line = " ".join((text.decode(errors="replace") if isinstance(text, bytes) else text).split())
    return (login.masked(line) if login else line).rstrip(".")


def _reason(error: OSError, login: Login | None) -> str:
    if login and isinstance(error, smtplib.SMTPAuthenticationError):
        return f"the login of {login.username} was refused ({error.smtp_code} {_quoted(error.smtp_error, login)})"
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message}); name its CA under email.ca_file"
    if isinstance(error, smtplib.SMTPResponseException):
        return f"{error.smtp_code} {_quoted(error.smtp_error, login)}"
    return _quoted(str(error), login)


def send_message(message: EmailMessage, spec: EmailSpec, folder: Path) -> None:
    """A retry goes only to those who have not had the mail."""
    login = Login.of(spec)
    if spec.ca_file and not (folder / spec.ca_file).is_file():
        raise DeliveryError(f"No mail was sent: email.ca_file names no file ({spec.ca_file}).")
    waiting = list(dict.fromkeys(name_and_mailbox(address)[1] for address in (*spec.to, *spec.cc)))
    failures: dict[str, str] = {}
    for wait in (*RETRY_WAITS, None):
        try:
            refused = hand_over(message, waiting, spec, folder, login)
            failures = {address: why for address, why in failures.items() if address not in waiting}
            failures |= {address: f"{code} {_quoted(text, login)}" for address, (code, text) in refused.items()}
            # After a 421 the server hangs up, and nobody has the mail.
            hung_up = next((failures[address] for address, (code, _) in refused.items() if code == 421), None)
            failures |= {address: hung_up for address in waiting if hung_up and address not in refused}
            waiting = [address for address in waiting if failures.get(address, "").startswith("4")]
        except OSError as error:
            failures |= dict.fromkeys(waiting, _reason(error, login))
            waiting = waiting if _is_temporary(error) else []
        if not (waiting and wait):
            break
        log.warning("%s did not take the mail: %s. Trying again in %d s.", spec.host, failures[waiting[0]], wait)
        time.sleep(wait)
    if failures:
        by_reason = {why: [address for address in failures if failures[address] == why] for why in failures.values()}
        named = "; ".join(f"{', '.join(addresses)}: {why}" for why, addresses in by_reason.items())
        raise DeliveryError(f"Delivery through {spec.host} failed for {named}.")
