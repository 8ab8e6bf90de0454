"""What each section may say. Python makes every judgement here, and the templates only choose the words."""

from collections.abc import Callable
from typing import Any

from reportgen.render.facts.calibration import calibration_facts
from reportgen.render.facts.checks import check_facts
from reportgen.render.facts.cutoffs import cutoff_facts
from reportgen.render.facts.data import data_facts
from reportgen.render.facts.discrimination import discrimination_facts
from reportgen.render.facts.migration import migration_facts
from reportgen.render.facts.models import model_facts
from reportgen.render.facts.report import Report
from reportgen.render.facts.robustness import robustness_facts
from reportgen.render.facts.segments import segment_facts
from reportgen.render.facts.stability import stability_facts
from reportgen.render.facts.summary import summary_facts

# A section's template gets the result of its function as `facts`. One that only lists rows needs none.
FACTS: dict[str, Callable[[Report], Any]] = {
    "summary": summary_facts,
    "data": data_facts,
    "models": model_facts,
    "discrimination": discrimination_facts,
    "cutoffs": cutoff_facts,
    "calibration": calibration_facts,
    "migration": migration_facts,
    "stability": stability_facts,
    "segments": segment_facts,
    "robustness": robustness_facts,
    "checks": check_facts,
}
