"""Change the files of a run's folder, all or none.

The files that leave are set aside, the new ones move in, and the manifest goes last. Until it has, the swap can be
undone from what is on the disk: at once after a fault, or by the next writer after a kill.
"""

import errno
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from reportgen.errors import ReportgenError
from reportgen.store.folders import make_subfolder, remove_abandoned, write_files, writing_in
from reportgen.store.saved import MANIFEST, is_inside, sha256

WORK = ".reportgen-swap"
_NEW, _OLD, _ARRIVING = f"{WORK}/new", f"{WORK}/old", f"{WORK}/arriving.json"


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    if sys.platform == "win32":
        from filelock import FileLock

        with FileLock(Path(tempfile.gettempdir(), f"reportgen-{sha256(bytes(folder.resolve()))[:20]}.lock")):
            yield
    else:
        import fcntl

        # The folder itself is locked: a lock file would belong to one user.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            fcntl.flock(descriptor, fcntl.LOCK_UN)
            os.close(descriptor)


@contextmanager
def alone_in(folder: Path) -> Iterator[None]:
    """Keeps other writers out. A swap that did not finish is undone, before and after."""
    with writing_in(folder), _locked(folder):
        remove_abandoned(folder)
        undo_unfinished(folder)
        try:
            yield
        finally:
            undo_unfinished(folder)


def is_unfinished(folder: Path) -> bool:
    return (folder / _NEW / MANIFEST).exists()


def undo_unfinished(folder: Path) -> None:
    """Can itself be cut short and repeated."""
    new, old = folder / _NEW, folder / _OLD
    if is_unfinished(folder) and old.exists():
        arriving = json.loads((folder / _ARRIVING).read_bytes())
        for name in filter(is_inside, arriving):
            path = folder / name
            if not (new / name).exists() and path.is_file() and sha256(path.read_bytes()) == arriving[name]:
                path.rename(new / name)
                if path.parent != folder:
                    with suppress(OSError):
                        path.parent.rmdir()
        for kept in [path for path in old.rglob("*") if not path.is_dir()]:
            if not (place := folder / kept.relative_to(old)).exists():
                make_subfolder(place.parent)
                kept.rename(place)
    if (folder / WORK).exists():
        (new / MANIFEST).unlink(missing_ok=True)
        shutil.rmtree(folder / WORK, ignore_errors=True)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        why = f"cannot be changed: {error.strerror}. Is it open in another program? The folder is left as it was."
        raise ReportgenError(f"{path} {why}", for_mail=f"{path.name} {why}") from None


def prepare_swap(folder: Path, files: Mapping[str, bytes], manifest: bytes) -> None:
    arriving = json.dumps({name: sha256(data) for name, data in files.items()}).encode()
    write_files(folder, {_ARRIVING: arriving})
    write_files(folder / _NEW, {**files, MANIFEST: manifest})
    make_subfolder(folder / _OLD)


def swap(folder: Path, arriving: Iterable[str], leaving: Iterable[str]) -> None:
    """Needs `alone_in` and `prepare_swap`."""
    for name in leaving:
        with naming(path := folder / name):
            if path.is_dir():
                raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
            if path.exists():
                make_subfolder((folder / _OLD / name).parent)
                path.rename(folder / _OLD / name)
    for name in (*arriving, MANIFEST):
        with naming(path := folder / name):
            make_subfolder(path.parent)
            (folder / _NEW / name).replace(path)
