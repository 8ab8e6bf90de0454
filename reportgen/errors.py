"""The faults that reach users, each with its exit code."""

from collections.abc import Iterable
from difflib import get_close_matches

SpecPath = tuple[str | int, ...]


class ReportgenError(Exception):
    """A fault of the program or the machine.

    The message may quote the data, so it stays on this machine. Only `for_mail` may leave it.
    """

    exit_code = 1

    def __init__(self, message: str, *, for_mail: str | None = None) -> None:
        super().__init__(message)
        self.for_mail = for_mail


class InputError(ReportgenError):
    """The spec or the data cannot be used."""

    exit_code = 2


class SpecError(InputError):
    """A mistake at one key of the spec. `Origin.locating` adds the file and the line."""

    def __init__(self, message: str, *path: str | int, for_mail: str | None = None) -> None:
        super().__init__(message, for_mail=for_mail)
        self.path: SpecPath = path


class DeliveryError(ReportgenError):
    """The report is written, and the mail did not reach everyone."""

    exit_code = 4


def fault(message: str) -> ReportgenError:
    """For a message that quotes no data, and so may be mailed."""
    return ReportgenError(message, for_mail=message)


_STOPPED = "The run was told to stop, perhaps by a time limit."
# The first kind that fits is taken.
_GENERAL_REASONS = (
    (SpecError, "The spec has a mistake, or does not suit the data."),
    (InputError, "The spec or the data cannot be used."),
    (DeliveryError, "The mail did not reach everyone."),
    (ReportgenError, "The program or its machine had a fault."),
    (MemoryError, "The machine ran out of memory."),
    (SystemExit, _STOPPED),
    (BaseException, "The run met an unexpected fault."),
)


def mailable_reason(error: BaseException) -> str:
    """Why a run failed, in words that may leave this machine."""
    if isinstance(error, ReportgenError) and error.for_mail:
        return error.for_mail
    reason = next(reason for kind, reason in _GENERAL_REASONS if isinstance(error, kind))
    return f"{reason} See the run's log."


def reason_of(error: BaseException) -> str:
    """Why a run failed, for the local log."""
    if isinstance(error, SystemExit):
        return _STOPPED
    return str(error) if isinstance(error, ReportgenError) else f"An unexpected fault: {error!r}"


def suggest(name: str, valid: Iterable[str]) -> str:
    """Name the nearest valid name, or else list some."""
    by_folded = {option.casefold(): option for option in valid}
    if near := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[near[0]]}'?"
    options = list(by_folded.values())
    if not options:
        return "There are none."
    return f"Choose from: {', '.join(options[:20])}{', …' if len(options) > 20 else '.'}"
