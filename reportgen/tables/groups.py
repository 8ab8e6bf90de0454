"""Tables about groups of rows: deciles, grades, periods and segments."""

from reportgen.tables.cutoffs import Calls
from reportgen.tables.row import FILLED_IN, Count, Figure, Number, OutcomeFree, Row


class Decile(Row, table="calibration", keys="model split group"):
    """Observed against predicted, by decile. `effective_n` is the number of independent cases that it is worth."""

    model: str = FILLED_IN
    split: str
    group: int
    n: float
    events: float
    effective_n: float
    share: float
    predicted: float
    event_rate: Number = None
    event_rate_lower: Number = None
    event_rate_upper: Number = None


class Grade(Row, table="grades", keys="model split grade"):
    """The back-test of each rating grade, safest first."""

    model: str = FILLED_IN
    split: str
    grade: str
    n: Count
    events: Count
    pending: OutcomeFree = 0
    share: OutcomeFree
    predicted: Figure = None
    jeffreys_p: Figure = None
    binomial_p: Figure = None
    jeffreys_p_adjusted: Number = None
    correlated_p: Figure = None
    adjacent_p: Figure = None
    detectable_ratio: Figure = None
    prudent_bound: Figure = None
    exposure: OutcomeFree = None
    event_rate: Figure = None
    event_rate_lower: Figure = None
    event_rate_upper: Figure = None


class Period(Row, table="periods", keys="model split period"):
    """Performance by period of the date column."""

    model: str = FILLED_IN
    split: str
    period: str
    n: Count
    events: Count
    pending: OutcomeFree = 0
    predicted: OutcomeFree = None
    auc: Figure = None
    auc_lower: Figure = None
    auc_upper: Figure = None
    auc_std_error: Number = None
    event_rate: Figure = None
    event_rate_lower: Figure = None
    event_rate_upper: Figure = None
    observed_expected: Figure = None
    observed_expected_lower: Figure = None
    observed_expected_upper: Figure = None
    observed_expected_p: Figure = None


class Segment(Calls, table="segments", keys="model criterion split variable level"):
    """Performance and calls in each group."""

    model: str = FILLED_IN
    criterion: str | None
    split: str
    variable: str
    level: str
    n: Count
    events: Figure = None
    pending: OutcomeFree = 0
    too_small: bool
    event_rate: Number = None
    auc: Figure = None
    auc_lower: Figure = None
    auc_upper: Figure = None
    observed_expected: Figure = None
    observed_expected_lower: Figure = None
    observed_expected_upper: Figure = None
    observed_expected_p: Figure = None


class SegmentGap(Row, table="segment_gaps", keys="model criterion split variable"):
    """Gaps between the extreme groups, and the lowest over the highest share called positive and negative."""

    model: str = FILLED_IN
    criterion: str
    split: str
    variable: str
    sensitivity_lowest: str | None = None
    sensitivity_highest: str | None = None
    specificity_lowest: str | None = None
    specificity_highest: str | None = None
    flag_rate_lowest: str | None = None
    flag_rate_highest: str | None = None
    sensitivity_gap: Figure = None
    sensitivity_gap_lower: Figure = None
    sensitivity_gap_upper: Figure = None
    specificity_gap: Figure = None
    specificity_gap_lower: Figure = None
    specificity_gap_upper: Figure = None
    flag_ratio: OutcomeFree = None
    flag_ratio_lower: OutcomeFree = None
    flag_ratio_upper: OutcomeFree = None
    clear_ratio: OutcomeFree = None
    clear_ratio_lower: OutcomeFree = None
    clear_ratio_upper: OutcomeFree = None


class SegmentContrast(Row, table="segment_contrasts", keys="model criterion split variable level"):
    """Each group against the reference group: its rates less, and its share called negative over, the reference's."""

    model: str = FILLED_IN
    criterion: str
    split: str
    variable: str
    level: str
    reference: str
    sensitivity_gap: Figure = None
    sensitivity_gap_lower: Figure = None
    sensitivity_gap_upper: Figure = None
    specificity_gap: Figure = None
    specificity_gap_lower: Figure = None
    specificity_gap_upper: Figure = None
    clear_ratio: OutcomeFree = None
    clear_ratio_lower: OutcomeFree = None
    clear_ratio_upper: OutcomeFree = None
