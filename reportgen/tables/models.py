"""Tables about what each model is, and what it learnt."""

from reportgen.tables.row import ABSENT, FILLED_IN, Figure, Number, Row


class Model(Row, table="models", keys="model"):
    """What each model is, and where its cutoffs were chosen."""

    model: str = FILLED_IN
    kind: str
    fitted: bool
    scale: str
    probability: bool
    forecasts: bool
    parameters: Number
    terms: list[str]
    chosen_on: str | None


class Fit(Row, table="fits", keys="model"):
    """Goodness of fit. A row has only the columns that suit its model."""

    model: str = FILLED_IN
    deviance: Figure
    null_deviance: Figure
    aic: Figure = ABSENT
    df_residual: Figure = ABSENT
    ubre: Figure = ABSENT
    deviance_explained: Figure = ABSENT
    penalty: Figure = ABSENT
    design_effect: Number = ABSENT
    deviances: list[float] = ABSENT


class Term(Row):
    model: str = FILLED_IN
    variable: str
    level: str | None = None
    reference: str | None = None


class Coefficient(Term, table="coefficients", keys="model variable level"):
    """Estimates on the log-odds scale. `unit` is the step that the report gives an odds ratio for."""

    estimate: Figure
    std_error: Figure = None
    p_value: Figure = None
    odds_ratio: Figure = None
    odds_ratio_lower: Figure = None
    odds_ratio_upper: Figure = None
    unit: float = 1
    unit_odds_ratio: Number = None
    unit_odds_ratio_lower: Number = None
    unit_odds_ratio_upper: Number = None
    separated: bool = False
    is_of_curve: bool = False


class EquationTerm(Row, table="equations", keys="model term levels"):
    """A linear model written out, so that the data's own columns give its log-odds."""

    model: str = FILLED_IN
    term: str
    levels: list[str]
    coefficient: float


class Filling(Row, table="fillings", keys="model variable"):
    """The value that a linear model takes for a missing number."""

    model: str = FILLED_IN
    variable: str
    value: float


class ClassMean(Term, table="class_means", keys="model variable level"):
    """The means of LDA and QDA, and LDA's coefficients."""

    events: Number
    others: Number
    coefficient: Number


class Smooth(Row, table="smooths", keys="model variable"):
    """A GAM's smooth terms, and the curved terms of a logit."""

    model: str = FILLED_IN
    variable: str
    edf: Figure
    rank: float
    chi_square: Figure
    p_value: Figure


class SmoothPoint(Row, table="smooth_curves", keys="model variable x"):
    """The points of each smooth, with its band."""

    model: str = FILLED_IN
    variable: str
    x: float
    effect: float
    lower: Number
    upper: Number


class Collinearity(Row, table="collinearity", keys="model variable"):
    """Generalised variance inflation factors."""

    model: str = FILLED_IN
    variable: str
    gvif: Figure
    df: int
    gvif_adjusted: Figure


class Importance(Row, table="importance", keys="model variable"):
    """The AUC that is lost when a term's values are shuffled."""

    model: str = FILLED_IN
    variable: str
    importance: Figure
    split: str


class Setting(Row, table="settings", keys="model name"):
    """A learner's settings."""

    model: str = FILLED_IN
    name: str
    value: str


class Step(Row, table="steps", keys="model step"):
    """The path of a stepwise selection."""

    model: str = FILLED_IN
    step: int
    action: str
    variable: str | None
    deviance: float
    parameters: int
    criterion: float
