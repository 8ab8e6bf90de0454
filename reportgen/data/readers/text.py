"""A text file as UTF-8 bytes, whatever its compression and encoding."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO, Self

from propcache import cached_property

from reportgen.data.readers.packing import is_packed, unpack
from reportgen.data.readers.raw import refusal
from reportgen.errors import InputError
from reportgen.support.encoding import BLOCK, detect_encoding


@dataclass(frozen=True)
class Text:
    name: str
    source: Path | bytes
    """A file that needs no unpacking or decoding is streamed, and never held in memory."""
    encoding: str = "utf-8"

    @classmethod
    def of(cls, path: Path, name: str, encoding: str | None) -> Self:
        text = cls(name, unpack(path, name) if is_packed(path) else path)
        text = replace(text, encoding=encoding or detect_encoding(text.blocks()))
        if text.encoding == "utf-8" and not next(text.blocks(), b"").startswith(b"\xef\xbb\xbf"):
            return text
        try:
            return replace(text, source=text.read().decode(text.encoding).removeprefix("\ufeff").encode())
        except UnicodeError:
            raise text.undecodable() from None

    def open(self) -> BinaryIO:
        return self.source.open("rb") if isinstance(self.source, Path) else io.BytesIO(self.source)

    @property
    def size(self) -> int:
        return self.source.stat().st_size if isinstance(self.source, Path) else len(self.source)

    def read(self, start: int = 0, size: int = -1) -> bytes:
        with self.open() as file:
            file.seek(start)
            return file.read(size)

    def blocks(self, start: int = 0) -> Iterator[bytes]:
        with self.open() as file:
            file.seek(start)
            yield from iter(lambda: file.read(BLOCK), b"")

    def lines(self) -> Iterator[str]:
        with io.TextIOWrapper(self.open(), "utf-8", errors="surrogateescape", newline="") as file:
            yield from file

    @cached_property
    def has_quotes(self) -> bool:
        return any(b'"' in block for block in self.blocks())

    def undecodable(self) -> InputError:
        message = f" is not {self.encoding} text throughout. Save it as UTF-8, or set data.encoding."
        return refusal(self.name, message, f"it is not {self.encoding} text throughout")
