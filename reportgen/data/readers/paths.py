"""Turn a path or a pattern into one file, or one Parquet folder."""

import glob
import re
from pathlib import Path, PurePosixPath

from reportgen.data.readers.parquet import SUFFIXES, holds_parquet, is_parquet, parts_of
from reportgen.errors import SpecError, suggest
from reportgen.support.name_dates import latest_by_name, readings_of

_WILD = re.compile(r"[*?\[]")
_BESIDE_DATA = re.compile(
    r"~\$.*|_(SUCCESS|temporary|delta_log|(common_|spark_)?metadata|(started|committed)_.*)|.*\.crc"
)
_MARKERS = ("_SUCCESS", "_metadata", "_common_metadata")
# As Spark, Dask, Arrow, Hive, DuckDB and polars name their parts.
_PART = re.compile(r"part[-_.]\d|[0-9a-f]{32}-\d|\d{6}_\d+$|(data_0|0+)\.parquet")
_PERHAPS_PART = re.compile(
    r"(?i)(?<![a-z])(part|chunk|shard)[-_.]?\d|\d-of-\d|^\d{8}_\d{6}_\d{5}_"
    r"|([a-z][-_]0+|0{9})\.(\w+\.)?(parquet|pq)$"
)


def _is_whole(folder: Path) -> bool:
    return folder.suffix.lower() in SUFFIXES or any((folder / marker).exists() for marker in _MARKERS)


class _Pattern:
    def __init__(self, written: str, folder: Path, key: str) -> None:
        self.written, self.folder, self.key = written, folder, key
        pattern = Path(written).expanduser()
        self.fixed = next(at for at, step in enumerate(pattern.parts) if _WILD.search(step))
        """How many leading folders the pattern names outright."""
        found = [Path(match) for match in glob.glob(str(pattern), root_dir=folder)]  # noqa: PTH207 (it may be absolute)
        found = [match for match in found if not any(map(_BESIDE_DATA.fullmatch, match.parts[self.fixed :]))]
        self.files = {match for match in found if (folder / match).is_file()}
        self.folders = {match for match in found if (folder / match).is_dir() and self._is_delivery(match)}
        self.with_parts = {file.parent for file in self.files if _PART.match(file.name)}
        self.with_undated = {file.parent for file in self.files if not readings_of(file.name)}

    def _is_delivery(self, match: Path) -> bool:
        """Not a folder such as archive beside the files of a feed."""
        likely = not self.files or "=" in match.name or readings_of(match.name) or _is_whole(self.folder / match)
        return bool(likely) and holds_parquet(self.folder / match)

    def refuse(self, problem: str, for_mail: str) -> SpecError:
        mailed = f"The pattern '{Path(self.written).name}' {for_mail}."
        return SpecError(f"'{self.written}' {problem}", "data", self.key, for_mail=mailed)

    def _refuse_part(self, problem: str) -> SpecError:
        return self.refuse(problem, "would read only part of the data")

    def _is_part(self, file: Path) -> bool:
        parent = self.folder / file.parent
        if not is_parquet(self.folder / file):
            return False
        if file.parent in self.with_parts or parent.suffix.lower() in SUFFIXES:
            return True
        if "=" in parent.name and len(file.parent.parts) > self.fixed:
            return True
        marked = "=" in parent.name or _is_whole(parent)
        return marked and bool(_WILD.search(Path(self.written).name)) and file.parent in self.with_undated

    def _dataset_of(self, match: Path) -> Path:
        """The match itself, or the Parquet folder that it is a part or a partition of."""
        if match in self.files and not self._is_part(match):
            return match
        found = match.parent if match in self.files else match
        while len(found.parts) > self.fixed and not _is_whole(self.folder / found):
            within_whole = any(
                _is_whole(self.folder / above) for above in found.parents if len(above.parts) >= self.fixed
            )
            if not within_whole and "=" not in found.name:
                break
            if not within_whole and readings_of(found.name):
                if found == match and "=" in Path(self.written).name:
                    break
                newest = (found.parent / found.name.split("=")[0]).as_posix()
                raise self._refuse_part(
                    f"may mean every date or the newest. Write '{found.parent.as_posix()}' for all, "
                    f"or '{newest}=*' for the newest."
                )
            found = found.parent
        return found

    def _changed(self, name: str) -> tuple[float, str]:
        path = self.folder / name
        return max(file.stat().st_mtime for file in ((parts_of(path) or [path]) if path.is_dir() else [path])), name

    def _refuse_rivals(self, name: str, rivals: list[str]) -> None:
        """`rivals` are the matches that no date tells from the one taken."""
        path = self.folder / name
        if path.is_dir():
            unclear = len(rivals) > 1 and not _is_whole(path)
        else:
            beside = [Path(rival).name for rival in rivals if Path(rival).parent == Path(name).parent]
            unclear = len(beside) > 1 and any(map(_PERHAPS_PART.search, beside))
        if unclear:
            other = min(set(rivals) - {name})
            raise self._refuse_part(
                f"matches '{name}' and '{other}', which look like parts of one table. A pattern takes one match: "
                "name it, or name a folder that holds the parts as Parquet."
            )

    def _refuse_unmatched(self, dataset: Path) -> None:
        for part in parts_of(self.folder / dataset):
            name = dataset / part.relative_to(self.folder / dataset)
            if name not in self.files and self.folders.isdisjoint(name.parents):
                raise self._refuse_part(
                    f"matches only some of the Parquet folder '{dataset.as_posix()}', and not '{name.as_posix()}'. "
                    "Name a folder or one file."
                )

    def newest(self) -> tuple[str, dict[str, str]]:
        names = sorted({self._dataset_of(match).as_posix() for match in self.files | self.folders})
        if not names:
            mailed = f"No file matches '{Path(self.written).name}'."
            message = f"no file matches '{self.written}'. Paths are relative to the spec."
            raise SpecError(message, "data", self.key, for_mail=mailed)
        latest = latest_by_name(names)
        if len(latest) > 1:
            first, second, *_ = sorted({name for tied in latest for name in tied})
            raise self.refuse(
                f"matches '{first}' and '{second}', and which is newer depends on the order of day, month and year. "
                "Put the year first in the names, as in 2026-01-31, or name one file.",
                "matches names whose dates can be read in more than one order",
            )
        name = latest[0][-1] if latest else max(names, key=self._changed)
        self._refuse_rivals(name, latest[0] if latest else names)
        if (self.folder / name).is_dir():
            self._refuse_unmatched(Path(name))
        if len(Path(name).parts) <= self.fixed:
            return name, {}
        return name, {"pattern": self.written, "newest_by": "date in the name" if latest else "time of last change"}


def resolve(written: str, folder: Path, key: str) -> tuple[str, dict[str, str]]:
    """The source's name, and how it was chosen."""
    written = written.replace("\\", "/") if not (folder / written).exists() else written
    path = folder / Path(written).expanduser()
    if path.is_file():
        return written, {}
    if path.is_dir():
        if holds_parquet(path):
            return PurePosixPath(written).as_posix(), {}
        message = f"'{written}' is a folder without Parquet files. Name one file, or a pattern for the newest."
        raise SpecError(message, "data", key, for_mail=f"The folder '{path.name}' holds no Parquet files.")
    if _WILD.search(written):
        return _Pattern(written, folder, key).newest()
    hint = suggest(path.name, (file.name for file in path.parent.glob("*.*"))) if path.parent.is_dir() else ""
    message = f"there is no file '{written}'. Paths are relative to the spec. {hint}".strip()
    raise SpecError(message, "data", key, for_mail=f"There is no file '{path.name}'.")
