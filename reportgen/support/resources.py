"""The packaged templates and demo, and the user's templates laid over them."""

import tomllib
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from reportgen.errors import InputError


def _folder(package: str) -> Path:
    return Path(next(iter(import_module(package).__path__)))


def examples_folder() -> Path:
    return _folder("reportgen.examples")


@cache
def packaged_templates() -> Mapping[str, str]:
    """The text of every template, by its path inside the folder."""
    folder = _folder("reportgen.templates")
    return {
        path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8")
        for path in sorted(folder.rglob("*.*"))
        if path.suffix not in (".py", ".pyc")
    }


def merged(base: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    nested = {key: merged(base[key], part) for key, part in own.items() if {type(part), type(base.get(key))} == {dict}}
    return own | nested | {key: part for key, part in base.items() if key not in own}


def template_data(name: str, overrides: Mapping[str, str]) -> dict[str, Any]:
    """A TOML template. What the user's copy leaves out comes from the packaged one."""
    try:
        return merged(tomllib.loads(packaged_templates()[name]), tomllib.loads(overrides.get(name, "")))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"Template {name}: {error}.") from None
