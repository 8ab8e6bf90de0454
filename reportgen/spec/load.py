"""Load a spec from a file or a mapping, and word its mistakes."""

import hashlib
import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from reportgen.errors import InputError, SpecError, SpecPath
from reportgen.spec.data import DataSpec
from reportgen.spec.fields import as_spec_error
from reportgen.spec.mailable import mailable_key, suggestion_in, with_mailable_rule
from reportgen.spec.models import ModelSpec
from reportgen.spec.output import EmailSpec
from reportgen.spec.schema import DEFAULT_MODELS, Spec, named_models, named_segments
from reportgen.spec.words import VariableWords, WordsSpec
from reportgen.spec.yaml_tree import MAX_CHARACTERS, as_yaml, parse_yaml
from reportgen.support.encoding import detect_encoding

SpecSource = str | PathLike[str] | Mapping[str, Any]

UNTITLED = "report"


@dataclass(frozen=True)
class Origin:
    """Where a spec came from."""

    name: str
    folder: Path
    label: str
    lines: Mapping[SpecPath, int]

    @contextmanager
    def locating(self) -> Iterator[None]:
        """Add the file, the line and the key to a mistake found inside."""
        try:
            yield
        except SpecError as error:
            path = error.path
            line = next(filter(None, (self.lines.get(path[:end]) for end in range(len(path), -1, -1))), None)
            where = f", line {line}" if line and line > 0 else ", --set" if line else ""
            key = ".".join(part for part in path if isinstance(part, str))
            mailed_path, mailed_rule = path, error.for_mail
            if self._may_be_sql(path):
                mailed_path, mailed_rule = path[:1], suggestion_in(mailed_rule or "")
            mailed = Path(self.label).name + where, mailable_key(mailed_path), mailed_rule or "see the run's log."
            raise InputError(
                ": ".join(filter(None, (self.label + where, key, str(error)))), for_mail=": ".join(filter(None, mailed))
            ) from None

    def _may_be_sql(self, path: SpecPath) -> bool:
        """Between braces, each comma of an unquoted query starts what YAML takes for another key."""
        is_unknown = len(path) == 2 and path[0] == "data" and path[1] not in DataSpec.keys_known()
        return ("data", "query") in self.lines and is_unknown


@dataclass(frozen=True)
class SpecFile:
    spec: Spec
    origin: Origin
    text: str
    overrides: Sequence[str]
    default_title: str | None = None

    @property
    def title(self) -> str:
        return self.spec.title or self.default_title or self.origin.name


def _copy(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _copy(item) for key, item in value.items()}
    return [_copy(item) for item in value] if isinstance(value, list) else value


def _in_full(path: list[str | int], given: Any, inner: str) -> Any:
    """A short form written out, so that setting the key `inner` in it loses nothing."""
    is_names = isinstance(given, list) and all(isinstance(name, str) for name in given) and not inner.isdecimal()
    match path, given:
        case ["models"], _:
            return named_models(given or list(DEFAULT_MODELS))
        case ["models", _], str():
            return ModelSpec.expand(given)
        case ["segments"], _ if isinstance(given, str) or is_names:
            return named_segments(given)
        case ["words"], str():
            return WordsSpec.expand(given)
        case ["words", "variables", _], str():
            return VariableWords.expand(given)
    return given if isinstance(given, dict | list) else {}


def _override(tree: Any, setting: str) -> SpecPath:
    name, equals, text = setting.partition("=")
    if not equals:
        raise InputError(f"--set {setting}: write it as key=value, such as cutoffs.resamples=200.")
    path: list[str | int] = []
    parts = name.strip().split(".")
    for part in parts:
        if not isinstance(tree, dict | list):
            raise InputError(f"--set {setting}: '{path[-1]}' is a single value, with no '{part}' inside it.")
        if isinstance(tree, list) and not (part.isdecimal() and int(part) < len(tree)):
            raise InputError(f"--set {setting}: '{part}' is not a position in that list. The first is 0.")
        step: Any = int(part) if isinstance(tree, list) else part
        path.append(step)
        if len(path) == len(parts):
            is_yaml = text.lstrip()[:1] in ("[", "{", '"', "'", "") or text == "null" or "params" in path
            tree[step] = parse_yaml(text, f"--set {name}", tuple(path))[0] if is_yaml else text
        elif isinstance(tree, dict):
            tree[step] = _in_full(path, tree.get(step), parts[len(path)])
        tree = tree[step]
    return tuple(path)


def _validate(tree: Any, origin: Origin) -> Spec:
    with origin.locating():
        try:
            return Spec.model_validate(tree)
        except ValidationError as error:
            raise with_mailable_rule(as_spec_error(error)) from None


def parse_spec(text: str, name: str, folder: Path, label: str, overrides: Sequence[str] = ()) -> SpecFile:
    tree, lines = parse_yaml(text, label)
    if not isinstance(tree, dict):
        rule = "holds no spec. A spec needs at least data: with path, target and positive."
        raise InputError(f"{label} {rule}", for_mail=f"{Path(label).name} {rule}")
    for setting in overrides:
        changed = _override(tree, setting)
        lines = {path: line for path, line in lines.items() if path[: len(changed)] != changed} | {changed: -1}
    origin = Origin(name, folder, label, lines)
    return SpecFile(_validate(tree, origin), origin, text, overrides)


def _untitled_name(spec: Spec) -> str:
    """Without a title or a file, specs share a history only if they put the same models to the same question."""
    dumped = spec.model_dump(mode="json", exclude_unset=True, fallback=lambda value: type(value).__name__)
    data = spec.data
    # Beside a train file, the test file or query moves on from run to run.
    subject = [data.train or data.path or data.query, data.target, data.positive, data.events, dumped.get("models")]
    return f"{UNTITLED}-{hashlib.sha256(json.dumps(subject, sort_keys=True).encode()).hexdigest()[:8]}"


def _from_mapping(mapping: Mapping[str, Any], overrides: Sequence[str]) -> SpecFile:
    tree = _copy(mapping)
    for setting in overrides:
        _override(tree, setting)
    name = re.sub(r"\W+", "-", str(tree.get("title") or "")).strip("-").lower()[:60]
    origin = Origin(name, Path.cwd(), "spec", {})
    spec = _validate(tree, origin)
    text = as_yaml(spec.model_dump(mode="json", by_alias=True, exclude_unset=True, fallback=repr))
    return SpecFile(spec, replace(origin, name=name or _untitled_name(spec)), text, (), UNTITLED)


def _read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(4 * MAX_CHARACTERS + 4)
    except OSError as error:
        rule = f"cannot be read: {error.strerror}."
        raise InputError(f"The spec {path} {rule}", for_mail=f"The spec {path.name} {rule}") from None
    return io.TextIOWrapper(io.BytesIO(data), detect_encoding([data]), errors="replace").read()


def load_spec(source: SpecSource, overrides: Sequence[str] = ()) -> SpecFile:
    if isinstance(source, Mapping):
        return _from_mapping(source, overrides)
    path = Path(source)
    return parse_spec(_read(path), path.stem, path.resolve().parent, str(path), overrides)


def salvage_email(source: SpecSource, overrides: Sequence[str]) -> tuple[EmailSpec, Path, str] | None:
    """The recipients, the folder and the title of a spec that may be wrong elsewhere."""
    path = Path("spec") if isinstance(source, Mapping) else Path(source)
    try:
        tree = _copy(source) if isinstance(source, Mapping) else parse_yaml(_read(path), str(path))[0]
        for setting in overrides:
            _override(tree, setting)
        return EmailSpec.model_validate(tree["email"]), path.resolve().parent, str(tree.get("title") or path.stem)
    except (InputError, ValidationError, KeyError, TypeError):
        return None
