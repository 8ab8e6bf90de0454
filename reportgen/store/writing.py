"""Write a run folder whole or not at all, and never lose what was there."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from itertools import count
from pathlib import Path
from typing import Any

from reportgen.errors import InputError
from reportgen.store.folders import make_subfolder, staging, write_files, writing_in
from reportgen.store.saved import EARLIER, MANIFEST, Damaged, SavedRun, sha256
from reportgen.store.swapping import WORK, alone_in, is_unfinished, naming, prepare_swap, swap, undo_unfinished


def _hashes(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: sha256(data) for name, data in files.items()}


def _manifest(about: Mapping[str, Any], spec_folder: Path, folder: Path, hashes: Mapping[str, str]) -> bytes:
    """The spec's folder is relative, so that a project can be moved with its runs."""
    here = folder.resolve()
    way = Path(os.path.relpath(spec_folder, here)) if spec_folder.anchor == here.anchor else spec_folder
    manifest = {**about, "spec_folder": way.as_posix(), "files": dict(sorted(hashes.items()))}
    return json.dumps(manifest, indent=1).encode() + b"\n"


def _stamp(saved: str) -> str:
    return saved[:19].replace(":", "") + "Z"


def _renamed(staged: Path, target: Path) -> bool:
    """False where the name is taken. Renaming onto a folder that holds files fails, so only one run can win it."""
    if target.exists():
        return False
    try:
        staged.rename(target)
    except OSError:
        if not target.exists():
            raise
        return False
    return True


def _publish(staged: Path, series: Path, saved: str) -> Path:
    names = (series / (_stamp(saved) + f"-{attempt}" * (attempt > 1)) for attempt in count(1))
    return next(name for name in names if _renamed(staged, name))


def _run_in(folder: Path) -> SavedRun | None:
    return SavedRun.open(folder) if (folder / MANIFEST).exists() else None


def _refuse_foreign_files(folder: Path, names: Iterable[str]) -> None:
    ours = run.manifest["files"] if (run := _run_in(folder)) else {}
    for name in names:
        if name not in ours and (folder / name).exists():
            why = "is not from an earlier run, and would be lost. Choose another folder."
            raise InputError(f"{folder / name} {why}", for_mail=f"{name} in the output folder {why}")


def refuse_foreign_files(folder: Path, names: Iterable[str]) -> None:
    """A file that no run of ours wrote is never replaced."""
    if folder.is_dir():
        with alone_in(folder):
            _refuse_foreign_files(folder, names)
    elif folder.exists():
        raise InputError(
            f"{folder} is a file. The output must go to a folder.", for_mail="The output must go to a folder."
        )


def _is_archived(run: SavedRun, held: Mapping[str, bytes]) -> bool:
    for folder in (run.folder / EARLIER).glob(f"{_stamp(run.manifest['saved'])}*"):
        with suppress(Damaged, OSError):
            copy = SavedRun.open(folder)
            if copy.identity == run.identity and held.items() <= copy.contents().items():
                return True
    return False


@contextmanager
def _archived(run: SavedRun) -> Iterator[None]:
    """Copies the run under earlier/, unless it is there. The copy is withdrawn if the run is not changed after all."""
    held, archive, staged = run.contents(), run.folder / EARLIER, run.folder / WORK / EARLIER
    if not held or _is_archived(run, held):
        yield
        return
    manifest = _manifest(run.manifest, run.spec_folder, staged, run.manifest["files"])
    write_files(staged, held | {MANIFEST: manifest})
    with writing_in(archive):
        make_subfolder(archive)
        copy = _publish(staged, archive, run.manifest["saved"])
    try:
        yield
    finally:
        if is_unfinished(run.folder):
            undo_unfinished(run.folder)
            make_subfolder(staged.parent)
            copy.rename(staged)
            with suppress(OSError):
                archive.rmdir()


def save_run(
    files: Mapping[str, bytes], about: Mapping[str, Any], spec_folder: Path, series: Path, out: Path | None
) -> Path:
    if out is None:
        with staging(series) as staged:
            write_files(staged, {**files, MANIFEST: _manifest(about, spec_folder, staged, _hashes(files))})
            return _publish(staged, series, about["saved"])
    manifest = _manifest(about, spec_folder, out, _hashes(files))
    if not out.exists():
        with staging(out.parent) as staged:
            write_files(staged, {**files, MANIFEST: manifest})
            if _renamed(staged, out):
                return out
    with alone_in(out):
        _refuse_foreign_files(out, files)
        replaced = _run_in(out)
        prepare_swap(out, files, manifest)
        with _archived(replaced) if replaced else nullcontext():
            swap(out, files, replaced.manifest["files"] if replaced else ())
    return out


def add_files(run: SavedRun, files: Mapping[str, bytes], is_draft: bool = False) -> None:
    """Add formats to a run. Where that would change a file other than a draft, it is first copied under earlier/."""
    with alone_in(run.folder):
        _refuse_foreign_files(run.folder, files)
        run = SavedRun.open(run.folder)
        held = run.contents()
        new = {name: data for name, data in files.items() if held.get(name) != data}
        hashes = run.manifest["files"] | _hashes(files)
        prepare_swap(run.folder, new, _manifest(run.manifest, run.spec_folder, run.folder, hashes))
        with _archived(run) if new.keys() & held.keys() and not is_draft else nullcontext():
            swap(run.folder, new, new)


def replace_file(path: Path, data: bytes) -> None:
    """Replace a file in one step."""
    with staging(path.parent) as staged:
        write_files(staged, {path.name: data})
        with naming(path):
            (staged / path.name).replace(path)
