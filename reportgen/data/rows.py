"""From the lines that are kept to a dataset's rows, each of one outcome."""

from typing import Any

import numpy as np
import pyarrow as pa

from reportgen.core.dataset import Dataset
from reportgen.data.lines import Lines
from reportgen.data.readers.typed import as_pandas
from reportgen.data.wanted import columns_in
from reportgen.errors import SpecError
from reportgen.spec.terms import Term
from reportgen.stats import Bools, Floats, Ints
from reportgen.stats.cases import Cases

MAX_WRITTEN_OUT = 10_000_000


def _in_least_units(weight: Floats) -> tuple[Floats, float]:
    """As multiples of the least, rounded, so that the same weights on another scale give the very same numbers."""
    mantissa, exponent = np.frexp(weight / weight.min())
    return np.ldexp(np.round(mantissa * 2**40) / 2**40, exponent), float(weight.min())


def _counted_rows(lines: Lines, kept: Bools) -> tuple[Ints, Bools, Ints | None]:
    """Each row's line, outcome and count."""
    by_outcome = np.column_stack([lines.cases - lines.known_events, lines.known_events]) * kept[:, None]
    taken, outcome = np.nonzero(by_outcome)
    count = by_outcome[taken, outcome]
    spec = lines.wanted.spec
    needy = [
        name
        for name, m in spec.models.items()
        if m.needs_single_cases or (m.kind, spec.data.missing) == ("logit", "multiple")
    ]
    if not needy:
        return taken, outcome.astype(bool), count
    if count.sum() > MAX_WRITTEN_OUT:
        message = f"this model needs every case written out, and the limit for that is {MAX_WRITTEN_OUT:,}."
        raise SpecError(message, "models", needy[0], for_mail=message)
    return np.repeat(taken, count), np.repeat(outcome.astype(bool), count), None


def dataset_of(lines: Lines, kept: Bools, terms: dict[str, list[Term]], frame: Any) -> tuple[Dataset, Any]:
    """The dataset, and the line of each of its rows."""
    taken: Any = slice(None) if kept.all() else kept
    outcome, count = lines.known_events[taken] > 0, None
    if lines.count is not None:
        taken, outcome, count = _counted_rows(lines, kept)
    weight, unit = (None, 1.0) if lines.weight is None else _in_least_units(lines.weight[taken])
    pending, wanted = lines.pending[taken], lines.wanted
    used = [*columns_in(terms), *wanted.scores, *wanted.grades, *wanted.watched]
    dataset = Dataset(
        cases=Cases(
            rows=np.arange(len(outcome)),
            outcome=outcome,
            pending=pending if pending.any() else None,
            count=count,
            weight=weight,
            cluster=None if lines.clusters is None else lines.clusters[taken],
            weight_unit=unit,
        ),
        columns={name: lines.columns[name][taken] for name in used},
        terms=terms,
        source_rows=np.concatenate([np.arange(rows, dtype=np.int32) for rows in np.diff(lines.table.starts)])[taken],
        dates=None if lines.dates is None else lines.dates[taken],
        exposure=None if lines.exposure is None else lines.exposure[taken],
        groups=None if lines.groups is None else lines.groups[taken],
        # An Arrow table cannot be indexed by rows as the other frames can.
        frame=as_pandas(frame) if isinstance(frame, pa.Table) else frame,
    )
    return dataset, taken
