"""Refuse a source that is still being written: a verdict on part of it would look like any other."""

import glob
import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from reportgen.data.readers.parquet import parts_of
from reportgen.errors import InputError

# Only a file that changed within so many seconds is worth a search for its writer.
RECENT = 3600
# How long a text file that stops in the middle of a line must have been still.
QUIET = 2
_PLAIN_TEXT = (".csv", ".tsv", ".psv", ".txt", ".dat")

States = dict[Path, tuple[float, int, int]]


def _states(path: Path) -> States:
    """Each file's time, size and identity. Empty where one has gone."""
    try:
        found = {file: file.stat() for file in (parts_of(path) if path.is_dir() else [path])}
    except FileNotFoundError:
        return {}
    return {file: (about.st_mtime, about.st_size, about.st_ino) for file, about in found.items()}


def _has_writer(states: States) -> bool:
    """Linux lists the user's open files. An editor opens one to read as well, and so does not count."""
    recent = {str(file.resolve()) for file, (changed, *_) in states.items() if time.time() - changed < RECENT}
    for link in glob.iglob("/proc/[0-9]*/fd/*") if recent else ():  # noqa: PTH207 (it passes over a process that ends)
        with suppress(OSError):
            if not os.lstat(link).st_mode & stat.S_IRUSR and str(Path(link).readlink()) in recent:
                return True
    return False


def _wait_if_cut_short(path: Path) -> None:
    """An upload by another user or machine shows only in this way."""
    about = path.stat()
    age = time.time() - about.st_mtime
    if path.suffix.lower() in _PLAIN_TEXT and path.is_file() and about.st_size and abs(age) < QUIET:
        with path.open("rb") as file:
            file.seek(about.st_size - 1)
            if file.read(1) not in b"\r\n\0":
                time.sleep(QUIET - max(age, 0))


@contextmanager
def held_steady(path: Path, name: str) -> Iterator[None]:
    problem = "is still being written. Run again when it is whole, or have it written under another name and renamed."
    refusal = InputError(f"{name} {problem}", for_mail=f"{path.name} {problem}")
    before = _states(path)
    if _has_writer(before):
        raise refusal
    _wait_if_cut_short(path)
    try:
        yield
    except Exception:
        # Half a file has faults of its own, which would hide the cause.
        if _states(path) == before:
            raise
        raise refusal from None
    if _states(path) != before:
        raise refusal
