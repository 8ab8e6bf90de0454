"""Tables of judgements, and of the comparison with earlier runs."""

from typing import Any, Literal

from reportgen.tables.row import FILLED_IN, Number, Row

Status = Literal["pass", "note", "warn", "fail", "not_evaluated", "pending"]
WORST_FIRST: tuple[Status, ...] = ("fail", "not_evaluated", "warn", "pending", "pass")
"""Of a declared check."""

# Among findings of one status, what matters most comes first.
CODES = (
    *("check", "same_data", "leakage", "repeated_rows", "worse_than_chance", "no_discrimination"),
    *("not_fitted", "special_code"),
    *("not_converged", "auc_drop", "period_drop", "drift", "miscalibration", "segment_miscalibration"),
    *("weak_segment", "period_miscalibration", "grade_backtest", "wrong_sign"),
    *("separation", "overfitting", "no_holdout", "no_gain"),
    *("idle_cutoff", "segment_gap"),
    *("protected_predictor", "pending_outcomes", "rows_dropped", "too_few_events", "too_few_clusters"),
    *("not_evaluated", "unseen_level", "identifier", "collinear", "encoding_guessed", "tied_cutoffs"),
)


class Finding(Row, table="findings", keys="code model variable"):
    """What the review found: a code with its facts, and their words."""

    code: str
    model: str | None
    variable: str | None
    status: Status
    criterion: str | None
    facts: dict[str, Any] | None
    accepted: str | None = None
    advisory: bool = False
    message: str = FILLED_IN
    title: str = FILLED_IN
    seen: str = FILLED_IN
    why: str = FILLED_IN
    action: str = FILLED_IN

    @property
    def counts_as(self) -> Status:
        """A declared check without a figure has failed."""
        return "fail" if (self.code, self.status) == ("check", "not_evaluated") else self.status


class Check(Row, table="checks", keys="check model"):
    """The outcome of each declared check for each model: that of the worst of the figures that it names."""

    check: int
    model: str | None
    name: str | None
    metric: str
    field: str | None
    table: str
    where: dict[str, str]
    value: Number
    status: Status
    rows: int
    rows_at_status: int
    too_small: int
    fail_below: Number = None
    warn_below: Number = None
    warn_above: Number = None
    fail_above: Number = None

    @property
    def is_unmet(self) -> bool:
        return self.status in ("fail", "not_evaluated")


class Recommendation(Row, table="recommendation", keys="model"):
    """The model and cutoff that the report dwells on. `withheld` says why they are not recommended, if so."""

    model: str
    criterion: str | None
    split: str
    withheld: str | None
    leader: str
    contenders: list[str]
    close: list[str]
    steps: list[dict[str, Any]]
    criterion_reason: str | None
    chosen_on: str | None = None
    undecided: list[str] | None = None
    flattery: Number = None
    auc_lower: Number = None
    auc_upper: Number = None


class PastRun(Row, table="history", keys="run model"):
    """The headline figures of the latest runs."""

    run: int = FILLED_IN
    model: str
    created: str
    data: str | None
    date: str | None = None
    verdict: str
    split: str
    n: float
    event_rate: Number = None
    auc: Number = None
    auc_lower: Number = None
    auc_upper: Number = None
    observed_expected: Number = None
    psi: Number = None


class Change(Row, table="changes", keys="topic name model"):
    """What differs from the run before. For a limit, `would_be` is the check's status by the earlier limits."""

    topic: str
    name: str
    model: str | None = None
    before: Any
    after: Any
    check: int | None = None
    limit: str | None = None
    loosened: bool | None = None
    would_be: str | None = None


class Registered(Row, table="register", keys="id"):
    """The validator's own findings. An open one is `carried` from the run before until the spec closes it."""

    id: str
    text: str
    severity: str
    owner: str | None
    due: str | None
    status: str
    raised: str
    overdue: bool
    carried: bool
