"""Tables about the rows that were read."""

from reportgen.tables.row import Count, Figure, Number, OutcomeFree, Row


class Split(Row, table="splits", keys="split"):
    """The cases of each split. `n` and `events` count those with an outcome."""

    split: str
    n: Count
    events: Count
    event_rate: Figure
    pending: OutcomeFree = 0
    dropped: OutcomeFree = 0
    clusters: Figure = None
    weighted_n: Count
    weighted_events: Count
    effective_rarer: Number = None
    first_date: str | None = None
    last_date: str | None = None

    @property
    def rarer(self) -> float:
        """The cases of the rarer outcome."""
        return min(self.events, self.n - self.events)

    @property
    def awaits_outcomes(self) -> bool:
        return bool(self.pending and not self.rarer)


class Variable(Row, table="variables", keys="variable"):
    """Each predictor on the train rows, and the AUC that it has alone. A number with two values has the `higher`."""

    variable: str
    type: str
    auc: Number
    missing: float
    mean: Number = None
    sd: Number = None
    levels: Number = None
    commonest_share: Number = None
    commonest: str | None = None
    higher: Number = None
    higher_share: Number = None


class Dropped(Row, table="dropped", keys="split reason column spelling"):
    """The rows that were left out, by their first cause."""

    split: str | None
    reason: str
    column: str
    spelling: str | None
    n: int


class Source(Row, table="sources", keys="role"):
    """How each source was read, with its hash. Where an engine counted it, `grouped` has the scores in bins."""

    role: str
    name: str
    rows: int
    sha256: str
    format: str
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    as_of: str | None = None
    pattern: str | None = None
    newest_by: str | None = None
    percent_probabilities: bool | None = None
    lacks_outcome: bool | None = None
    encoding_guessed: bool | None = None
    header_row: int | None = None
    footer_rows: int | None = None
    grouped: list[str] | None = None
