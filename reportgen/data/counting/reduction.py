"""Ask an engine for the counts, and turn its answer into lines that are read like any others."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.core.dataset import MAX_LEVELS
from reportgen.data.counting import statements
from reportgen.data.counting.plan import Plan
from reportgen.data.readers.names import Select, pick_columns
from reportgen.data.readers.typed import TypedTable, text_or_numbers, typed_table
from reportgen.errors import SpecError
from reportgen.stats import Floats, Ints

MAX_LINES = 3_000_000
ISO_IN_UTC = r"\d{4}-\d\d-\d\d([T ][\d:.]+(Z|\+00(:?00)?)?)?"
# Of the first look at a score that is no probability: bins by order of magnitude.
ROUGH_SCALE, ROUGH_FINENESS = 1e-12, 8


class Engine(Protocol):
    name: str
    header: list[str]
    source: Any

    def column(self, title: str, holds: str = "labels") -> Any:
        """`holds` is labels, numbers or dates."""

    def run(self, statement: Any) -> list[pa.ChunkedArray]: ...


def _refusal(problem: str) -> SpecError:
    return SpecError(problem, "data", "aggregate", for_mail="The data cannot be reduced to counts. See the run's log.")


def _floats(column: pa.ChunkedArray) -> Floats:
    return text_or_numbers(column, "", "").cast(pa.float64(), safe=False).to_numpy()


def _centre_and_scale(engine: Engine, score: Any) -> tuple[float, float]:
    """The median, and the way from there to the nearer quartile."""
    key = statements.score_bin(score, 0, ROUGH_SCALE, ROUGH_FINENESS)
    _, low, high, n = map(_floats, engine.run(statements.counts(engine.source, [key], [score], MAX_LINES)))
    known = np.flatnonzero(np.isfinite(low + high))
    if not len(order := known[np.argsort(low[known])]):
        return 0, 1
    above = np.cumsum(n[order]) / n[order].sum()
    shares, values = np.ravel([np.append(0, above[:-1]), above], "F"), np.ravel([low[order], high[order]], "F")
    least, first, median, third, most = np.interp([0, 0.25, 0.5, 0.75, 1], shares, values)
    return median, min(filter(None, (median - first, third - median, (most - least) / 4)), default=1)


def _refuse_fine_columns(engine: Engine, columns: dict[str, Any]) -> None:
    found = engine.run(statements.distinct_values(engine.source, list(columns.values()))) if columns else []
    for name in (name for name, n in zip(columns, found, strict=True) if _floats(n)[0] > MAX_LEVELS):
        raise _refusal(f"'{name}' has over {MAX_LEVELS:,} values, too many to count by. Round it, or leave it out.")


def _cells(keys: Sequence[pa.ChunkedArray]) -> Ints:
    table = pd.DataFrame(dict(enumerate(map(_floats, keys))))
    return table.groupby(list(table), dropna=False).ngroup().to_numpy()


def _middles(cells: Ints, low: Floats, high: Floats) -> tuple[pa.ChunkedArray, bool]:
    """One score for each bin, whatever else its lines differ in, and whether any bin held two."""
    low, high = (pd.Series(end).groupby(cells).transform(way).to_numpy() for end, way in ((low, "min"), (high, "max")))
    is_wide = high > low
    middles = pa.array(np.where(is_wide, low / 2 + high / 2, low), from_pandas=True)
    return pa.chunked_array([middles]), bool(is_wide.any())


def _days(column: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    texts = column.cast(pa.string())
    if pc.all(pc.match_substring_regex(texts, f"^{ISO_IN_UTC}$")).as_py() is False:
        raise _refusal(
            f"'{name}' must hold dates, or text such as 2026-01-31 with any time in UTC. Convert it in the query."
        )
    return pc.utf8_slice_codeunits(texts, 0, 10)


def _with_last_days(lines: pa.Table, last: pa.ChunkedArray, name: str, by: Sequence[str]) -> pa.Table:
    """A line has its first day. In each split, one case is set apart with the last, so the period's end is known."""
    table = pd.DataFrame({"last": last.to_pandas(), **{key: lines[key].to_pandas() for key in by}})
    table = table[table["last"] > lines[name].to_pandas()].sort_values("last", kind="stable")
    latest = table.drop_duplicates(list(by), keep="last").index.to_numpy()
    n = lines["n"].to_numpy().copy()
    n[latest] -= 1
    single = lines.take(latest).drop_columns([name, "n"]).append_column(name, last.take(latest))
    return pa.concat_tables(
        [lines.drop_columns("n").append_column("n", [n]), single.append_column("n", [np.ones_like(latest)])],
        promote_options="default",
    )


def _lines(engine: Engine, titles: dict[str, str], plan: Plan) -> tuple[pa.Table, list[str]]:
    """The columns by their places, then n; and the scores that were grouped."""
    others = {n: engine.column(t) for n, t in titles.items() if n not in plan.scores and n != plan.date_column}
    _refuse_fine_columns(engine, others)
    spanned, keys = {}, {}
    for name, score in plan.scores.items():
        spanned[name] = column = engine.column(titles[name], "numbers")
        keys[name] = [
            statements.probability_bin(column, plan.fineness)
            if score.is_probability
            else statements.score_bin(column, *_centre_and_scale(engine, column), 2 * plan.fineness),
            *statements.sides(column, score.edges),
        ]
    if dated := plan.date_column:
        spanned[dated] = engine.column(titles[dated], "dates")
        keys[dated] = statements.period_keys(spanned[dated], plan.by_day, plan.first_days)
    every_key = [*others.values(), *(key for own in keys.values() for key in own)]
    answer = engine.run(statements.counts(engine.source, every_key, list(spanned.values()), MAX_LINES + 1))
    if len(answer[-1]) > MAX_LINES:
        raise _refusal(f"the counts pass the limit of {MAX_LINES:,} lines. Use fewer segments, scores or periods.")
    parts = iter(answer)
    columns = {name: text_or_numbers(next(parts), name, engine.name) for name in others}
    cells = {name: _cells([next(parts) for _ in own]) for name, own in keys.items()}
    grouped, extra = [], {}
    for name in spanned:
        low, high = next(parts), next(parts)
        if name == dated:
            columns[name], extra = _days(low, name), {"last": _days(high, name), "period": cells[name]}
        else:
            columns[name], is_grouped = _middles(cells[name], _floats(low), _floats(high))
            grouped += [name] * is_grouped
    places = {name: str(at) for at, name in enumerate(titles)}
    lines = pa.table({places[name]: columns[name] for name in titles} | extra | {"n": _floats(answer[-1]).astype(int)})
    lines = lines.sort_by([(place, "ascending") for place in places.values()])
    if dated:
        by = ["period", *(places[name] for name in plan.split_columns)]
        lines = _with_last_days(lines, lines["last"], places[dated], by)
    return lines, grouped


def counted(engine: Engine, select: Select, plan_of: Callable[[], Plan], kind: str) -> TypedTable:
    """`plan_of` is asked once `select` has seen the header."""
    titles = pick_columns(engine.name, engine.header, select)
    lines, grouped = _lines(engine, titles, plan_of())
    columns, n = {name: lines[str(at)] for at, name in enumerate(titles)}, lines["n"].to_numpy()
    table = typed_table(engine.name, columns | {"": lines["n"]}, kind)
    del table.columns[""]
    table.counts, table.place = n, lambda line: f"{n[line]:,} of its rows"
    table.choices["grouped"] = grouped
    return table
