"""Tables about drift."""

from reportgen.tables.row import Number, OutcomeFree, Row


class Stability(Row, table="stability", keys="model variable split"):
    """The PSI of a model's score, or of a variable, against train."""

    model: str | None = None
    variable: str | None
    split: str
    psi: OutcomeFree = None
    p_value: OutcomeFree = None
    noise: Number = None
    material_by_chance: Number = None
    drift: bool | None = None


class StabilityBin(Row, table="stability_bins", keys="model variable split bin"):
    """The bins behind each PSI, as weighted counts."""

    model: str | None = None
    variable: str | None
    split: str
    bin: str
    train_n: float
    n: float
    psi: float
