"""Keep the packaged templates compiled between runs, as Python does its modules."""

import hashlib
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

import jinja2
from jinja2.bccache import Bucket, FileSystemBytecodeCache

from reportgen.support.resources import packaged_templates

# Jinja folds constants through the filters and the escapes, so compiled code holds what these modules did.
_FOLDED = ("render/*.py", "support/formats.py")


class _Cache(FileSystemBytecodeCache):
    """The user's own templates are never stored, and a folder that cannot be used only costs time."""

    def get_bucket(self, environment: jinja2.Environment, name: str, filename: str | None, source: str) -> Bucket:
        if packaged_templates().get(name) == source:
            with suppress(OSError, EOFError, ValueError):
                return super().get_bucket(environment, name, filename, source)
        return Bucket(environment, "", "")

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            if bucket.key:
                Path(self.directory).mkdir(0o700, parents=True, exist_ok=True)
                super().dump_bytecode(bucket)


@cache
def _version() -> str:
    sources = [file.read_bytes() for pattern in _FOLDED for file in sorted(Path(__file__).parents[1].glob(pattern))]
    return hashlib.sha256(b"".join([jinja2.__version__.encode(), *sources])).hexdigest()[:12]


def compiled_templates(dialect: str) -> FileSystemBytecodeCache | None:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 (it never raises)
    return _Cache(str(Path(home, "reportgen")), f"{_version()}-{dialect}-%s") if Path(home).is_absolute() else None
