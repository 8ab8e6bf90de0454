"""Notes, in a spec's own folder of runs, of the other folders that its runs went to."""

import os
from contextlib import suppress
from pathlib import Path

from reportgen.errors import ReportgenError
from reportgen.store.saved import sha256
from reportgen.store.writing import replace_file
from reportgen.support.progress import log

# One file for each folder, so that runs that start together lose none.
_PREFIX = ".out-"


def note_folder(series: Path, out: Path) -> None:
    """The way is relative, so that a project can be moved with its runs."""
    series, out = series.resolve(), out.resolve()
    if series in (out, out.parent):
        return
    way = os.fsencode((Path(os.path.relpath(out, series)) if out.anchor == series.anchor else out).as_posix())
    note = series / f"{_PREFIX}{sha256(way)[:16]}"
    try:
        if not note.exists():
            replace_file(note, way)
    except (OSError, ReportgenError):
        log.info("%s cannot be written in. To list this run, give its folder to reportgen history.", series)


def noted_folders(series: Path) -> list[Path]:
    folders = []
    for note in series.glob(f"{_PREFIX}*"):
        with suppress(OSError, ValueError):
            folders.append((series.resolve() / os.fsdecode(note.read_bytes())).resolve())
    return folders
