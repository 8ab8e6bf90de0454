"""The process that renders. This module is quick to import, so that a command can start it first."""

from importlib import import_module
from typing import Any

from reportgen.support.threads import NO_FORK
from reportgen.support.worker import Worker

_helper: Worker | None = None
"""Kept for later runs."""


def living_helper() -> Worker:
    global _helper
    with NO_FORK:
        if _helper and not _helper.alive:
            _helper.close()
            _helper = None
        _helper = _helper or Worker()
        return _helper


def close_helper() -> None:
    if _helper:
        _helper.close()


def call(name: str, *arguments: Any) -> Any:
    """By name, so that only the process that renders imports the libraries."""
    return getattr(import_module("reportgen.render.outputs"), name)(*arguments)


def _load_libraries() -> None:
    import_module("reportgen.render.outputs")


def start_helper() -> None:
    """Its imports take longer than a small run's analysis."""
    living_helper().submit(_load_libraries)
