"""Tables that a prediction-model or diagnostic study reports."""

from reportgen.tables.row import FILLED_IN, Figure, Number, Row


class PairedRates(Row, table="paired_rates", keys="model against criterion split"):
    """Two models' rates on the same cases, each at its own cutoff, with the exact McNemar test."""

    model: str
    against: str
    criterion: str
    split: str
    sensitivity_difference: Figure = None
    sensitivity_difference_lower: Figure = None
    sensitivity_difference_upper: Figure = None
    sensitivity_p: Figure = None
    specificity_difference: Figure = None
    specificity_difference_lower: Figure = None
    specificity_difference_upper: Figure = None
    specificity_p: Figure = None


class Nested(Row, table="nested", keys="model against"):
    """The likelihood-ratio test of a logit against one whose terms it holds."""

    model: str
    against: str
    chi_square: Figure
    df: int
    p_value: Figure


class CalibrationPoint(Row, table="calibration_curve", keys="model split predicted"):
    """The smooth curve with its band, and the share of each outcome's cases near each point."""

    model: str = FILLED_IN
    split: str
    predicted: float
    observed: Number
    lower: Number
    upper: Number
    events: Number
    others: Number
    by_roots: bool


class Recalibration(Row, table="recalibration", keys="model method"):
    """New log-odds as intercept + slope × the old. The scores after it are corrected for its fit."""

    model: str = FILLED_IN
    method: str
    split: str
    intercept: Figure
    slope: Figure
    brier_before: Number
    brier: Figure = None
    log_loss_before: Number
    log_loss: Figure = None
    deciles_p: Figure = None


class Participants(Row, table="participants", keys="variable level group"):
    """Each variable among all cases, each outcome and each split. A number has no `level`."""

    variable: str
    level: str | None
    group: str
    n: float
    missing: float
    share: Number = None
    median: Number = None
    first_quartile: Number = None
    third_quartile: Number = None


class SampleSize(Row, table="sample_sizes", keys="model purpose aim"):
    """The cases that Riley's criteria ask for, and those at hand. `assumed` is the R² or AUC that they rest on."""

    model: str
    purpose: str
    aim: str
    required: Figure
    actual: float
    share_of_required: Figure
    assumed: Number


class Centre(Row, table="centres", keys="model variable level measure"):
    """A figure in each centre and, without a `level`, its random-effects summary with the range for a new centre."""

    model: str = FILLED_IN
    variable: str
    level: str | None
    measure: str
    value: Number
    lower: Number
    upper: Number
    centres: int | None = None
    left_out: int | None = None
    tau: Number = None
    prediction_lower: Figure = None
    prediction_upper: Figure = None
