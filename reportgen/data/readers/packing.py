"""Unpack compressed files, within a limit."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa

from reportgen.data.readers.raw import refusal

ALWAYS_UNPACKED = 10**9
MAX_RATIO = 100
"""Past `ALWAYS_UNPACKED` bytes. Tables of real cases pack to between a third and a thirtieth."""

DAMAGED = (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def check_unpacked_size(name: str, unpacked: int, packed: int, advice: str) -> None:
    if unpacked > max(ALWAYS_UNPACKED, MAX_RATIO * packed):
        fault = f"it unpacks to over {ALWAYS_UNPACKED / 1e9:g} GB and over {MAX_RATIO} times its size"
        raise refusal(name, f": {fault}, which is the limit. {advice}", fault)


def _only_member(file: BinaryIO) -> Any:
    archive = zipfile.ZipFile(file)
    names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", name)]
    if len(names) != 1:
        raise zipfile.BadZipFile(f"it holds {len(names)} files, and must hold one")
    return archive.open(names[0])


_OPENERS: dict[str, Callable[[BinaryIO], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _only_member,
    ".zst": lambda file: pa.input_stream(file, compression="zstd"),
}


def is_packed(path: Path) -> bool:
    return path.suffix.lower() in _OPENERS


def unpack(path: Path, name: str) -> bytes:
    unpacked = io.BytesIO()
    try:
        with path.open("rb") as file, _OPENERS[path.suffix.lower()](file) as stream:
            while block := stream.read(1 << 20):
                unpacked.write(block)
                # Against the bytes read so far, so that the refusal comes as early as it can.
                check_unpacked_size(name, unpacked.tell(), file.tell(), "If that is right, unpack it first.")
    except DAMAGED as error:
        raise refusal(name, f" cannot be unpacked: {error}.", "it cannot be unpacked") from None
    return unpacked.getvalue()
