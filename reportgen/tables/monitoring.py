"""Tables about what has changed, when, and where."""

from typing import Any

from reportgen.tables.review import Status
from reportgen.tables.row import FILLED_IN, Figure, Number, OutcomeFree, Row


class PeriodStability(Row, table="period_stability", keys="model variable split period"):
    """The PSI of each period against train or, without train rows, against the first period."""

    model: str | None = None
    variable: str | None
    split: str
    period: str
    against: str
    psi: OutcomeFree
    p_value: OutcomeFree
    drift: bool


class PeriodCalls(Row, table="period_calls", keys="model criterion split period"):
    """The share called positive in each period."""

    model: str = FILLED_IN
    criterion: str
    split: str
    period: str
    flag_rate: OutcomeFree = None
    flag_rate_lower: OutcomeFree = None
    flag_rate_upper: OutcomeFree = None


class PeriodGrade(Row, table="period_grades", keys="model split period grade"):
    """The grade mix of each period."""

    model: str = FILLED_IN
    split: str
    period: str
    grade: str
    share: OutcomeFree


class Attribution(Row, table="attribution", keys="model split variable level"):
    """Each level's parts of the change in observed over expected since train, and its events less those expected."""

    model: str = FILLED_IN
    split: str
    variable: str
    level: str
    share_before: float
    share: float
    before: Number = None
    now: Number = None
    mix: Figure = None
    within: Figure = None
    excess: Figure = None


class ScoreShift(Row, table="score_shift", keys="model split variable"):
    """Each input's part of the change in the mean score since train. `explained` is the linear fit's R²."""

    model: str = FILLED_IN
    split: str
    variable: str
    shift: OutcomeFree
    explained: Number


class Move(Row, table="moves", keys="model measure"):
    """Whether a figure has moved, since when, and its `state`: `found`, `even`, `elsewhere` or `noise`."""

    model: str = FILLED_IN
    measure: str
    split: str
    baseline: str
    since: str | None
    before: float
    now: float
    p_value: Number
    state: str
    is_small: bool
    is_hidden: bool = False
    searched: int = 0
    excess: Number = None
    explained: Number = None


class Cause(Row, table="causes", keys="model measure rank"):
    """The best accounts of a move, one for each variable. `mix` and `within` are a group's parts beyond the rest's."""

    model: str = FILLED_IN
    measure: str
    rank: int = FILLED_IN
    variable: str
    level: str | None = None
    is_range: bool = False
    stands_out: bool
    p_value: Number = None
    share_before: Number = None
    share: Number = None
    share_moved: bool = False
    before: Number = None
    now: Number = None
    rest_before: Number = None
    rest_now: Number = None
    mix: Number = None
    within: Number = None
    excess: Number = None
    shift: Number = None


class CausePoint(Row, table="cause_points", keys="model measure split period"):
    """The figure inside and outside the group of the first cause, by period."""

    model: str = FILLED_IN
    measure: str
    split: str
    period: str | None
    inside: Number
    outside: Number
    share: Number


class WeakSpot(Row, table="weak_spots", keys="model fault rank"):
    """A group that a search found, with its figures on the other rows. Its `fault` is `level` or `ranking`."""

    model: str = FILLED_IN
    fault: str
    rank: int
    split: str
    conditions: list[dict[str, Any]]
    n: float
    events: float
    observed_expected: Number = None
    observed_expected_lower: Number = None
    observed_expected_upper: Number = None
    auc: Number
    rest_auc: Number
    p_value: Number
    material: bool
    confirmed: bool = False


class CheckCell(Row):
    check: int
    model: str | None
    period: str
    value: Number
    status: Status


class PeriodCheck(CheckCell, table="period_checks", keys="check model period"):
    """Each declared check on the rows of each period alone. These do not set the verdict."""


class RunCheck(CheckCell, table="run_checks", keys="check model run"):
    """Each declared check in the latest runs, by the limits of its time."""

    run: int


class Quality(Row, table="quality", keys="variable split"):
    """Each column's gaps and its values that train lacks, as shares of the cases before any are left out."""

    variable: str
    split: str
    missing_share: OutcomeFree
    missing_in_train: Number = None
    missing_change: OutcomeFree = None
    outside_range: OutcomeFree = None


class RowQuality(Row, table="row_quality", keys="split"):
    """Shares of the cases that repeat another of their split, or one of train, and the age of the last date."""

    split: str
    duplicate_share: OutcomeFree = None
    overlap_share: OutcomeFree = None
    overlap_by_chance: Number = None
    days_stale: OutcomeFree = None


class Robustness(Row, table="robustness", keys="model criterion variable"):
    """What noise in one input does to the AUC, and the share of calls that it changes."""

    model: str = FILLED_IN
    criterion: str | None
    variable: str
    auc_change: Figure
    changed_share: OutcomeFree = None


class Effect(Row, table="effects", keys="model variable"):
    """How the score moves from an input's low value to its high one, and the share of rows that go the wrong way."""

    model: str = FILLED_IN
    variable: str
    expected: str
    low: str
    high: str
    effect: OutcomeFree
    against_share: OutcomeFree
