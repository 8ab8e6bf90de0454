"""Tables about how well the scores rank."""

from reportgen.tables.row import FILLED_IN, Figure, Number, Row

RANKING_METRICS = (
    "auc",
    "gini",
    "ks",
    "average_precision",
    "auc_error_bound",
    "auc_drop_p",
    "auc_drop_two_sample_p",
    "partial_auc",
    "partial_auc_standardised",
)
PROBABILITY_METRICS = (
    *("brier", "log_loss", "observed_expected", "calibration_intercept", "calibration_slope"),
    *("spiegelhalter_z", "hosmer_lemeshow", "ici", "e90", "emax"),
)
CONCENTRATION_METRICS = (
    "grade_concentration",
    "concentration_index",
    "concentration_index_exposure",
    "concentration_p",
)
MIGRATION_METRICS = ("bandwidth_worse", "bandwidth_better")
GRADE_METRICS = ("auc_grades", "observed_expected_exposure", "jeffreys_p", "correlated_p", *CONCENTRATION_METRICS)
OUTCOME_FREE_METRICS = ("mean_score", *CONCENTRATION_METRICS, *MIGRATION_METRICS)
METRICS = (*RANKING_METRICS, *PROBABILITY_METRICS, *GRADE_METRICS, *MIGRATION_METRICS, "mean_score")


class Metric(Row, table="metrics", keys="model split metric"):
    """One figure of one model on one split."""

    model: str = FILLED_IN
    split: str
    metric: str
    value: Figure = None
    lower: Figure = None
    upper: Figure = None
    p_value: Figure = None
    std_error: Number = None
    baseline: Number = None
    baseline_from: str | None = None


class Comparison(Row, table="comparisons", keys="model against split"):
    """The paired test of two models' AUCs."""

    model: str
    against: str
    split: str
    difference: Figure = None
    lower: Figure = None
    upper: Figure = None
    p_value: Figure = None
    p_adjusted: Figure = None
    lower_adjusted: Figure = None
    upper_adjusted: Figure = None
    std_error: Number = None


class Optimism(Row, table="optimism", keys="model metric"):
    """By how much the rows that fitted a model flatter it, by the bootstrap."""

    model: str = FILLED_IN
    metric: str
    apparent: Figure
    optimism: Figure
    corrected: Figure
    resamples: int


class Gain(Row, table="gains", keys="model split decile"):
    """The events in each tenth of the cases, riskiest first."""

    model: str = FILLED_IN
    split: str
    decile: int
    n: float
    events: float
    lift: Figure
    share: float
    captured: Figure


class RocPoint(Row, table="roc", keys="model split tp fp"):
    """The points of each ROC curve, as weighted counts."""

    model: str = FILLED_IN
    split: str
    tp: float
    fp: float
