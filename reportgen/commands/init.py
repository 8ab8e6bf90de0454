"""Write a first spec for a data file."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from markupsafe import Markup

from reportgen.commands.roles import FEW_VALUES, Roles, is_probability, roles_of
from reportgen.core.dataset import Category, Column, is_missing
from reportgen.data.readers.sources import read_sources
from reportgen.data.typing.kinds import holds_numbers
from reportgen.data.typing.table import SourceTable
from reportgen.errors import InputError, SpecError, suggest
from reportgen.render.environment import environment_for
from reportgen.spec.data import READING_KEYS, DataSpec
from reportgen.spec.policy import Policy
from reportgen.stats import CHANCE, Bools
from reportgen.stats.discrimination import auc
from reportgen.stats.sample import Sample
from reportgen.stats.special_codes import special_codes
from reportgen.support import labels
from reportgen.support.formats import capitalised, listing, plural
from reportgen.support.progress import log

MOST_SEGMENTS, MOST_WATCHED = 3, 20
KEYS_TAKEN = ("path", "target", "positive", "negative", "indeterminate", "missing_values", "date_format", "exclude")


@dataclass
class _EveryColumn:
    target: str
    excluded: Sequence[str]
    landmark: str | None = None

    def select(self, header: list[str], source: str, may_lack_outcome: bool = False) -> list[str]:
        return [name for name in header if not labels.find(name, self.excluded) or labels.find(name, [self.target])]


def _yaml(value: Any) -> Markup:
    if isinstance(value, dict):
        return Markup("{" + ", ".join(f"{_yaml(key)}: {_yaml(item)}" for key, item in value.items()) + "}")
    if isinstance(value, list):
        return Markup(f"[{', '.join(map(_yaml, value))}]")
    text = str(value)
    plain = re.fullmatch(r"[^\W\d][\w ./-]*(?<! )|-?[1-9]\d*|0", text) and text.lower() != "null"
    return Markup(text if plain else json.dumps(text, ensure_ascii=False))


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


def _score_model(name: str, column: Column, outcome: Bools) -> dict[str, Any]:
    if isinstance(column, Category):
        raise InputError(f"'{name}' holds text. Name a column of numbers with --score.")
    model: dict[str, Any] = {"kind": "score", "column": name}
    if auc(Sample.of(column[known := ~np.isnan(column)], outcome[known]).tally) < CHANCE:
        return model | {"direction": "lower"}
    return model | ({"probability": "true"} if is_probability(column) else {})


def _scores(job: str, named: Sequence[str], roles: Roles, columns: dict[str, Column]) -> list[str]:
    """A comparison takes only probabilities for rivals, since a bureau's score is an ordinary predictor."""
    for name in (name for name in named if not labels.find(name, columns)):
        raise InputError(f"There is no column '{name}' to take for a score. {suggest(name, columns)}")
    found = [labels.find(name, columns) or name for name in named]
    found = found or [name for name in roles.scores if is_probability(columns[name])]
    found = found or roles.scores[: job != "compare"]
    if job != "compare" and not found:
        raise InputError(f"To {job} a model, the file needs its scores. Name their column with --score.")
    return found


def _first_monitored_month(table: SourceTable, name: str | None) -> str:
    """The first third of the months are the baseline."""
    dates = table.dates(name) if name else np.array([], "datetime64[D]")
    if len(months := np.unique(dates[~np.isnat(dates)].astype("datetime64[M]"))) < 2:
        raise InputError("To monitor a model, the file needs a column of dates that span two months or more.")
    return str(months[max(len(months) // 3, 1)])


def first_spec(data: Path, spec_path: Path, spec: DataSpec, job: str = "compare", named: Sequence[str] = ()) -> str:
    for key in sorted(spec.model_fields_set - {*KEYS_TAKEN, *READING_KEYS}):
        raise InputError(f"init takes only the keys that say how to read the file. Add {key} to the spec afterwards.")
    try:
        sources = read_sources(spec, Path(), None, _EveryColumn(spec.target, spec.exclude))
        table = SourceTable(sources, spec, labels.find(spec.target, sources[0].columns) or spec.target)
        _refuse_to_guess_outcomes(table)
        outcome = table.outcome()[0]
    except SpecError as error:
        raise InputError(capitalised(str(error)).replace(" Paths are relative to the spec.", "")) from None
    names = [name for name in sources[0].columns if name != table.target]
    columns, faults = _typed_columns(table, names)
    columns = {name: column[table.has_outcome] for name, column in columns.items()}
    roles = roles_of(columns, table, outcome := outcome[table.has_outcome])
    scores = {name: _score_model(name, columns[name], outcome) for name in _scores(job, named, roles, columns)}
    grade = roles.grade if job != "compare" and roles.grade not in scores else None
    inputs = {name: columns[name] for name in roles.inputs if name not in (*scores, grade)}
    if job == "compare" and not inputs:
        raise InputError(
            f"{data} has no column that could serve as a predictor.{' Try --job validate.' * bool(scores)}"
        )
    for model in list(scores.values())[: bool(grade)]:
        model["grade"] = grade
    incomplete = np.any([is_missing(column) for column in inputs.values()], axis=0).mean()
    codes = {
        name: [f"{code:.15g}" for code in found]
        for name in (*scores, *inputs)
        if not isinstance(column := columns[name], Category) and (found := special_codes(column))
    }
    for name, values in codes.items():
        log.warning("%s holds %s, far from its other values. See missing_values in the spec.", name, listing(values))
    segments = [name for name, c in inputs.items() if isinstance(c, Category) and 1 < len(c.levels) <= FEW_VALUES]
    segments = segments[:MOST_SEGMENTS]
    environment = environment_for("text", {})
    return environment.get_template("starter.yaml.j2").render(
        quoted=_yaml,
        data=data.name,
        title=data.name.split(".")[0],
        spec_name=spec_path.name,
        path=Path(os.path.relpath(data.resolve(), spec_path.resolve().parent)).as_posix(),
        target=table.target,
        given=spec.model_dump(exclude={"path", "target", "exclude"}, exclude_defaults=True),
        codes=codes,
        job=job,
        roles=roles,
        excluded={name: why for name, why in roles.excluded.items() if name not in scores}
        | dict.fromkeys(faults, "unreadable")
        | dict.fromkeys(spec.exclude, "asked"),
        faults=faults,
        scores=scores,
        segments=segments,
        watched=[name for name in inputs if name not in segments][:MOST_WATCHED],
        test_from=_first_monitored_month(table, roles.date) if job == "monitor" else None,
        incomplete=incomplete,
        impute=incomplete > Policy().material_share_of_rows,
    )
