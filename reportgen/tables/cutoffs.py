"""Tables about cutoffs, and the calls that they lead to."""

from reportgen.tables.row import FILLED_IN, Count, Figure, Number, OutcomeFree, Row


class Cutoff(Row, table="cutoffs", keys="model criterion"):
    """Each criterion's cutoff, how firm it is, and its rates on the rows that chose it."""

    model: str = FILLED_IN
    criterion: str
    name: str | None
    chooses: str | None
    chosen_on: str | None
    cutoff: Figure = None
    cutoff_log_odds: Figure = None
    lower: Figure = None
    upper: Figure = None
    printed: str | None = None
    printed_as_log_odds: bool | None = None
    lower_log_odds: Number = None
    upper_log_odds: Number = None
    gains_nothing: bool | None = None
    resamples: int | None = None
    refit: bool | None = None
    least_sensitivity: Number = None
    most_sensitivity: Number = None
    sensitivity_optimism: Figure = None
    specificity_optimism: Figure = None
    sensitivity_corrected: Figure = None
    specificity_corrected: Figure = None
    sensitivity: Number = None
    sensitivity_change: Number = None
    sensitivity_change_lower: Number = None
    sensitivity_change_upper: Number = None
    specificity: Number = None
    specificity_change: Number = None
    specificity_change_lower: Number = None
    specificity_change_upper: Number = None
    cost_ratio: Figure = None
    criterion_cost_ratio: Number = None
    observed_cost_ratio_lower: Number = None
    observed_cost_ratio_upper: Number = None


class Calls(Row):
    """A confusion matrix and its rates. The weighted counts are given only where there are weights."""

    tp: Count = FILLED_IN
    fp: Count = FILLED_IN
    fn: Count = FILLED_IN
    tn: Count = FILLED_IN
    weighted_tp: Number = None
    weighted_fp: Number = None
    weighted_fn: Number = None
    weighted_tn: Number = None
    sensitivity: Figure = None
    sensitivity_lower: Figure = None
    sensitivity_upper: Figure = None
    specificity: Figure = None
    specificity_lower: Figure = None
    specificity_upper: Figure = None
    precision: Figure = None
    precision_lower: Figure = None
    precision_upper: Figure = None
    npv: Figure = None
    npv_lower: Figure = None
    npv_upper: Figure = None
    accuracy: Figure = None
    accuracy_lower: Figure = None
    accuracy_upper: Figure = None
    flag_rate: OutcomeFree = None
    flag_rate_lower: OutcomeFree = None
    flag_rate_upper: OutcomeFree = None

    def with_bounds(self, name: str) -> dict[str, Number]:
        """A rate's three columns. clear_rate and cleared_event_rate are each what is left of another."""
        ends, other = ("", "_lower", "_upper"), {"clear_rate": "flag_rate", "cleared_event_rate": "npv"}.get(name)
        if not other:
            return {name + end: self[name + end] for end in ends}
        rests = (self[other + end] for end in ("", "_upper", "_lower"))
        return {name + end: None if rest is None else 1 - rest for end, rest in zip(ends, rests, strict=True)}

    def rate(self, name: str) -> Number:
        return self.with_bounds(name)[name]

    def weighted(self, cell: str) -> float:
        return float(self[cell] if self.weighted_tp is None else self[f"weighted_{cell}"])


class ConfusionMatrix(Calls, table="confusion", keys="model criterion split"):
    """The calls at each cutoff. The weighted counts are given only where there are weights."""

    model: str = FILLED_IN
    criterion: str
    split: str
    net_benefit: Figure
    lr_positive: Figure = None
    lr_positive_lower: Figure = None
    lr_positive_upper: Figure = None
    lr_negative: Figure = None
    lr_negative_lower: Figure = None
    lr_negative_upper: Figure = None
    odds_ratio: Figure = None
    odds_ratio_lower: Figure = None
    odds_ratio_upper: Figure = None


class Stop(Row):
    model: str = FILLED_IN
    printed: str
    printed_as_log_odds: bool
    axis: float


class CutoffPoint(Stop, table="cutoff_curves", keys="model split printed"):
    """Weighted counts across the range of cutoffs."""

    split: str
    tp: float
    fp: float
    profit: Number = None


class CriterionPoint(Stop, table="criterion_curves", keys="model criterion printed"):
    """A criterion's value across the range of cutoffs."""

    criterion: str
    value: Number
    minimised: bool


class ScoreBin(Row, table="score_bins", keys="model split bin"):
    """The histogram of the scores, by outcome."""

    model: str = FILLED_IN
    split: str
    bin: int
    low: float
    high: float
    events: float
    others: float


class DecisionPoint(Row, table="decision_curve", keys="model split threshold"):
    """Net benefit against the threshold, beside that of calling every row positive."""

    model: str = FILLED_IN
    split: str
    threshold: float
    net_benefit: float
    all_positive: float
