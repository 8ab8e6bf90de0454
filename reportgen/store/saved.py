"""Find and open saved runs."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, Self, TypeVar

from reportgen.core.result import Result
from reportgen.errors import InputError
from reportgen.spec.defaults import with_defaults
from reportgen.spec.schema import Spec
from reportgen.support.progress import log

Kept = TypeVar("Kept")

MANIFEST = "manifest.json"
RESULTS = "results.json"
EARLIER = "earlier"
_STAMP = re.compile(r"\d{4}-\d\d-\d\dT\d{6}Z")


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def is_inside(name: str) -> bool:
    """Whether a name that was read from a folder's records stays within that folder."""
    path = PurePosixPath(name)
    return not (path.is_absolute() or ".." in path.parts or "\\" in name)


class Damaged(InputError):
    pass


@dataclass(frozen=True)
class SavedRun:
    folder: Path
    manifest: dict[str, Any]

    @classmethod
    def open(cls, folder: Path) -> Self:
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
            names = manifest["files"].keys()
            _ = (
                manifest["files"][RESULTS],
                *(manifest[key].strip() for key in ("name", "title", "saved", "spec_folder")),
            )
        except PermissionError:
            raise Damaged(f"{folder} cannot be opened: this user may not read its {MANIFEST}.") from None
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            raise Damaged(f"{folder} is not a run, or is damaged: it has no readable {MANIFEST}.") from None
        if not all(map(is_inside, names)):
            raise Damaged(f"{folder} is damaged: its {MANIFEST} names a file outside the folder.")
        return cls(folder, manifest)

    @property
    def identity(self) -> tuple[str, str]:
        """The same in every copy of a run, and in the order of saving."""
        return self.manifest["saved"], self.manifest["files"][RESULTS]

    @property
    def spec_folder(self) -> Path:
        return (self.folder.resolve() / self.manifest["spec_folder"]).resolve()

    def contents(self) -> dict[str, bytes]:
        """The run's files that still exist."""
        paths = {name: self.folder / name for name in self.manifest["files"]}
        return {name: path.read_bytes() for name, path in paths.items() if path.is_file()}

    def differing_files(self) -> dict[str, str]:
        """Each file that is not as it was written: missing, or changed."""
        hashes = {name: sha256(data) for name, data in self.contents().items()}
        written = self.manifest["files"].items()
        return {name: "changed" if name in hashes else "missing" for name, was in written if hashes.get(name) != was}

    def result(self, trusting: bool = False) -> Result:
        try:
            data = (self.folder / RESULTS).read_bytes()
            if not trusting and sha256(data) != self.manifest["files"][RESULTS]:
                raise Damaged(f"{self.folder} is damaged: its {RESULTS} has changed since the run.")
            result = Result.from_json(data)
            result.run["spec"] = with_defaults(Spec, result.run["spec"])
            return result
        except (OSError, ValueError, KeyError, TypeError):
            raise Damaged(f"{self.folder} is damaged: it has no readable {RESULTS}.") from None


def subfolders(folder: Path) -> list[Path]:
    try:
        return [path for path in folder.glob("[!.]*") if path.is_dir()] if folder.is_dir() else []
    except PermissionError:  # Another user's.
        return []


def _shortcomings(copy: SavedRun) -> tuple[bool, int, bool, Path]:
    """Least in the copy that is most whole, and then in the one that is not archived."""
    try:
        differing = copy.differing_files()
    except OSError:
        differing = copy.manifest["files"]
    return RESULTS in differing, len(differing), copy.folder.parent.name == EARLIER, copy.folder


def runs_in(*folders: Path) -> list[SavedRun]:
    """Each folder's own run, the ones that it replaced, and those in its subfolders; once each, oldest first."""
    copies: dict[tuple[str, str], list[SavedRun]] = {}
    paths = (path for folder in folders for path in (folder, *subfolders(folder), *subfolders(folder / EARLIER)))
    for path in dict.fromkeys(path.resolve() for path in paths):
        try:
            run = SavedRun.open(path)
            copies.setdefault(run.identity, []).append(run)
        except Damaged as error:
            if _STAMP.match(path.name):
                log.warning("%s It is skipped.", error)
    return [min(same, key=_shortcomings) if same[1:] else same[0] for _, same in sorted(copies.items())]


def read_each(runs: Iterable[SavedRun], keep: Callable[[SavedRun, Result], Kept]) -> Iterator[Kept]:
    """What `keep` takes from each run. A result can be large, so only one is in memory at a time."""
    for run in runs:
        try:
            yield keep(run, run.result())
        except InputError as error:
            log.warning("%s It is skipped.", error)
