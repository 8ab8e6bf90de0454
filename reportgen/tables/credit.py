"""Tables about a rating system, a scorecard's characteristics, and a cutoff in money."""

from reportgen.tables.row import FILLED_IN, Count, Figure, Number, OutcomeFree, Row


class Migration(Row, table="migration", keys="model split grade end_grade"):
    """Where each grade's cases stand at the end. No `end_grade` means none in the scale: an event, or a leaver."""

    model: str = FILLED_IN
    split: str
    grade: str
    end_grade: str | None
    n: OutcomeFree
    events: float
    share: OutcomeFree
    p_value: OutcomeFree = None


class YearsTest(Row, table="years", keys="model grade"):
    """The test over several years, of each grade and of all. A small p means rates above the forecasts."""

    model: str = FILLED_IN
    grade: str | None
    years: int
    first: str
    last: str
    years_above: int
    mean_rate: float
    mean_predicted: float
    normal_p: Figure
    student_p: Figure


class Information(Row, table="information", keys="variable split"):
    """Each input's information value. `reversals` counts the pairs of bins whose order in train has clearly turned."""

    variable: str
    split: str
    iv: Figure
    reversals: Figure = None
    reversed_bins: list[str] | None = None


class InformationBin(Row, table="information_bins", keys="variable split bin"):
    """The event rate and the weight of evidence in each of the PSI's bins."""

    variable: str
    split: str
    bin: str
    n: float
    events: Number
    share: float
    event_rate: Number
    woe: Number


class Points(Row, table="points", keys="model variable bin"):
    """A scorecard. A case's score is the sum of its bins' points. A range is open `above` and closed `up_to`."""

    model: str = FILLED_IN
    variable: str
    bin: int
    holds: str
    """range, values, missing or other."""
    above: Number = None
    up_to: Number = None
    levels: list[str] | None = None
    share: float
    event_rate: Number
    woe: float
    points: int


class Approved(Row):
    model: str = FILLED_IN
    split: str
    n: Count
    events: Count
    approval_rate: Figure
    event_rate: Figure
    exposure: Figure = None
    profit: Figure = None


class Strategy(Approved, table="strategy", keys="model split approval"):
    """What approving the safest cases, up to each percentage, brings in. `printed` is the cutoff that does so."""

    approval: int
    printed: str | None
    printed_as_log_odds: bool = False


class Profit(Approved, table="profits", keys="model criterion split"):
    """The profit at each cutoff, and its `gain` over the current cutoff: the champion's, or else the model's own."""

    criterion: str
    profit_lower: Figure = None
    profit_upper: Figure = None
    gain: Figure = None
    gain_lower: Figure = None
    gain_upper: Figure = None


class Swap(Approved, table="swaps", keys="model split group"):
    """A challenger that approves as many as the champion. `rate_gap` is the event rate of swap_in less swap_out's."""

    group: str
    rate_gap: Figure = None
    rate_gap_lower: Figure = None
    rate_gap_upper: Figure = None
