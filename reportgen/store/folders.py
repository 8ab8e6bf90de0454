"""Make folders and files, so that they appear whole and a shared folder stays shared."""

import os
import shutil
import stat
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from reportgen.errors import ReportgenError

ABANDONED_AFTER_SECONDS = 3600


def make_subfolder(folder: Path) -> None:
    """Whoever may write in its parent may write in it, whatever this user's umask and group."""
    if folder.is_dir():
        return
    make_subfolder(folder.parent)
    folder.mkdir()
    parent = folder.parent.stat()
    # Some disks keep no owners or modes. Only a member may give a folder to a group, and the mode is meant for it.
    with suppress(OSError):
        if folder.stat().st_gid != parent.st_gid and not parent.st_mode & stat.S_IWOTH:
            shutil.chown(folder, group=parent.st_gid)
        folder.chmod(stat.S_IMODE(parent.st_mode))


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, data in files.items():
        make_subfolder((folder / name).parent)
        with (folder / name).open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())


@contextmanager
def writing_in(folder: Path) -> Iterator[None]:
    """Words a fault of the disk."""
    try:
        yield
    except OSError as error:
        raise ReportgenError(
            f"The report cannot be written in {folder}: {error.strerror}.",
            for_mail=f"The report cannot be written: {error.strerror}.",
        ) from None


def remove_abandoned(parent: Path) -> None:
    for left in parent.glob(".writing-" + "[0-9a-f]" * 32):
        with suppress(OSError):
            if time.time() - left.stat().st_mtime > ABANDONED_AFTER_SECONDS:
                shutil.rmtree(left)


@contextmanager
def staging(parent: Path) -> Iterator[Path]:
    """A hidden folder on the same disk, so that a rename can publish it."""
    folder = parent / f".writing-{uuid4().hex}"
    try:
        with writing_in(parent):
            remove_abandoned(parent)
            folder.mkdir(parents=True)
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
