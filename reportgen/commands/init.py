"""Write a first spec for a data file."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from markupsafe import Markup

from reportgen.core.dataset import Category, Column, as_category, is_missing
from reportgen.data.identifiers import is_called_an_identifier, is_identifier, names_single_rows
from reportgen.data.readers.sources import read_sources
from reportgen.data.screening import lone_auc
from reportgen.data.splitting import names_splits
from reportgen.data.typing.dates import looks_like_dates
from reportgen.data.typing.kinds import holds_numbers
from reportgen.data.typing.table import SourceTable
from reportgen.errors import InputError, SpecError
from reportgen.render.environment import environment_for
from reportgen.spec.data import DataSpec
from reportgen.spec.policy import Policy
from reportgen.stats import Bools, Floats
from reportgen.stats.cases import Cases
from reportgen.stats.special_codes import special_codes
from reportgen.support import labels
from reportgen.support.formats import listing, plural
from reportgen.support.progress import log

MANY_LEVELS = 100
FEWEST_CLUSTERS = 20
WORDS_OF_FREE_TEXT = 4
_READING_KEYS = ("sheet", "header_row", "separator", "decimal", "encoding", "columns", "categories")
_DATE_NAME = re.compile(r"(?i)date|period|month|(^|_)(dt|day)($|_)")


@dataclass
class _EveryColumn:
    target: str
    landmark: str | None = None

    def select(self, header: list[str], source: str, may_lack_outcome: bool = False) -> list[str]:
        return header


def _yaml(value: Any) -> Markup:
    if isinstance(value, dict):
        return Markup("{" + ", ".join(f"{_yaml(key)}: {_yaml(item)}" for key, item in value.items()) + "}")
    if isinstance(value, list):
        return Markup(f"[{', '.join(map(_yaml, value))}]")
    text = str(value)
    plain = re.fullmatch(r"[^\W\d][\w ./-]*(?<! )|-?[1-9]\d*|0", text) and text.lower() != "null"
    return Markup(text if plain else json.dumps(text, ensure_ascii=False))


def _is_key(name: str, values: Floats) -> bool:
    """A number that is called an id, and none of whose many values is common."""
    rows = np.unique(values, return_counts=True)[1]
    return bool(
        re.search(r"(?i)id|key|ref|code", name) and len(rows) >= FEWEST_CLUSTERS and rows.max() < 0.1 * len(values)
    )


def _names_rows(name: str, column: Column) -> bool:
    if isinstance(column, Category):
        return is_identifier(name, column)
    values = column[~np.isnan(column)]
    distinct = len(np.unique(values))
    in_sequence = distinct == len(values) > 20 and (
        np.ptp(values) < 1.5 * distinct or bool(np.all(np.diff(values) > 0))
    )
    return bool(
        not np.any(values % 1)
        and (in_sequence or (is_called_an_identifier(name) and (distinct > 0.2 * len(values) or _is_key(name, values))))
    )


def _repeats(column: Column) -> bool:
    """Whether a good share of the rows have a value that an earlier row has, and nearly all have one."""
    codes = as_category(column).codes
    return bool(np.mean(codes < 0) < 0.05 and FEWEST_CLUSTERS <= len(np.unique(codes)) < 0.95 * np.sum(codes >= 0))


def _reason_to_exclude(name: str, column: Column, table: SourceTable, outcome: Bools) -> str | None:
    text = isinstance(column, Category)
    if is_missing(column).all():
        return "empty"
    if (text or _DATE_NAME.search(name)) and looks_like_dates(table.parts(name)[0]):
        return "date"
    if isinstance(column, Category):
        wordy = np.mean([len(level.split()) for level in column.levels[:1000]]) >= WORDS_OF_FREE_TEXT
        if wordy and (names_single_rows(column) or len(column.levels) > MANY_LEVELS):
            return "free_text"
    if _names_rows(name, column):
        return "identifier"
    if isinstance(column, Category) and len(column.levels) > MANY_LEVELS:
        return "many_levels"
    return "leak" if lone_auc(column, Cases(np.arange(len(outcome)), outcome)) >= Policy().leaking_auc else None


def _typed_columns(table: SourceTable, names: list[str]) -> tuple[dict[str, Column], dict[str, str]]:
    """The columns, and the fault of each that cannot be read."""
    faults, categories = {}, [name for name in names if labels.find(name, table.spec.categories)]
    for name in [name for name in names if name not in categories]:
        try:
            holds_numbers(table.parts(name))
        except InputError as error:
            faults[name] = str(error).split(". Correct it")[0]
    return table.columns([name for name in names if name not in faults], categories), faults


def _refuse_to_guess_outcomes(table: SourceTable) -> None:
    """Of grades 0 to 4 with the event 1, the other four are hardly all non-events."""
    counts = table.outcome_counts
    rest = [level for level in counts if not labels.find(level, table.spec.event_labels)]
    if 1 < len(rest) < len(counts) and not table.spec.negative:
        values = listing(f"'{level}' ({plural(rows, 'row')})" for level, rows in counts.items())
        raise InputError(
            f"'{table.target}' has the values {values}. Say what each means: repeat --positive for every event value, "
            "list the non-events as in --set 'data.negative=[a, b]', and any to leave out under data.indeterminate. "
            "If they count each row's events, write the spec by hand, with data.events and data.count."
        )


def first_spec(data: Path, spec_path: Path, spec: DataSpec) -> str:
    for key in sorted(
        spec.model_fields_set
        - {"path", "target", "positive", "negative", "indeterminate", "missing_values", *_READING_KEYS}
    ):
        raise InputError(f"init takes only the keys that say how to read the file. Add {key} to the spec afterwards.")
    try:
        sources = read_sources(spec, Path(), None, _EveryColumn(spec.target))
        table = SourceTable(sources, spec, labels.find(spec.target, sources[0].columns) or spec.target)
        _refuse_to_guess_outcomes(table)
        outcome = table.outcome()[0]
    except SpecError as error:
        raise InputError(
            str(error)[0].upper() + str(error)[1:].replace(" Paths are relative to the spec.", "")
        ) from None
    names = [name for name in sources[0].columns if name != table.target]
    columns, faults = _typed_columns(table, names)
    columns = {name: column[table.has_outcome] for name, column in columns.items()}
    categories = {name: column for name, column in columns.items() if isinstance(column, Category)}
    split = next((name for name, column in categories.items() if len(column.levels) > 1 and names_splits(column)), None)
    reasons = {
        name: "unreadable"
        if name in faults
        else _reason_to_exclude(name, columns[name], table, outcome[table.has_outcome])
        for name in names
        if name != split
    }
    repeating = [name for name, reason in reasons.items() if reason == "identifier" and _repeats(columns[name])]
    # Of a loan's number and its borrower's, the borrower's holds the other.
    cluster = min(repeating, key=lambda name: len(as_category(columns[name]).levels), default=None)
    if all(reasons.values()):
        raise InputError(f"{data} has no column that could serve as a predictor.")
    incomplete = np.any([is_missing(columns[name]) for name, reason in reasons.items() if not reason], axis=0).mean()
    numbers = {name: columns[name] for name, reason in reasons.items() if not reason}
    codes = {
        name: [f"{code:.15g}" for code in found]
        for name, column in numbers.items()
        if not isinstance(column, Category) and (found := special_codes(column))
    }
    for name, values in codes.items():
        log.warning("%s holds %s, far from its other values. See missing_values in the spec.", name, listing(values))
    environment = environment_for("text", {})
    return environment.get_template("starter.yaml.j2").render(
        quoted=_yaml,
        data=data.name,
        title=data.name.split(".")[0],
        spec_name=spec_path.name,
        path=Path(os.path.relpath(data.resolve(), spec_path.resolve().parent)).as_posix(),
        target=table.target,
        given=spec.model_dump(exclude={"path", "target"}, exclude_defaults=True),
        codes=codes,
        excluded={name: reason for name, reason in reasons.items() if reason and name != cluster},
        cluster=cluster,
        faults=faults,
        split=split,
        incomplete=incomplete,
        impute=incomplete > Policy().material_share_of_rows,
    )
