"""Run every topic. A new one is a function with an entry here."""

from collections.abc import Mapping

from reportgen.core.findings import Evidence
from reportgen.core.scores import Scores
from reportgen.evaluate.calibration import add_calibration
from reportgen.evaluate.causes import add_causes
from reportgen.evaluate.choosing import choose
from reportgen.evaluate.curves import add_curves
from reportgen.evaluate.cutoffs import add_confusion, add_cutoffs
from reportgen.evaluate.grades import add_grades
from reportgen.evaluate.periods import add_periods
from reportgen.evaluate.protected import find_protected_predictors
from reportgen.evaluate.ranking import add_comparisons, add_ranking
from reportgen.evaluate.robustness import add_robustness
from reportgen.evaluate.segments import add_segments
from reportgen.evaluate.slices import slices
from reportgen.evaluate.stability import add_score_stability, add_variable_stability
from reportgen.evaluate.study import ModelView, Study
from reportgen.evaluate.weak_spots import add_weak_spots
from reportgen.support.threads import on_threads
from reportgen.tables import Tables

OF_EACH_MODEL = (
    add_ranking,
    add_cutoffs,
    add_confusion,
    add_curves,
    add_calibration,
    add_grades,
    add_score_stability,
    add_periods,
    add_segments,
    find_protected_predictors,
    add_causes,
    add_weak_spots,
    add_robustness,
)
OF_ALL_MODELS = (add_comparisons, add_variable_stability)


def evaluate(study: Study, scores: Mapping[str, Scores], evidence: Evidence) -> dict[str, Tables]:
    """Gives the tables of each period alone, which only the checks read."""
    spec = study.spec

    def of_model(name: str) -> tuple[ModelView, Evidence]:
        own, view = Evidence(), ModelView(name, study, scores[name], [])
        choices = (choose(each, spec.cutoffs, view.scores, view.model.kind == "score", own) for each in view.requests)
        view.choices += filter(None, choices)
        for topic in OF_EACH_MODEL:
            topic(view, own)
        return view, own

    evaluated = on_threads(of_model, scores, len(study.dataset.cases))
    for view, own in evaluated:
        evidence.absorb(own, model=view.name)
    views = [view for view, _ in evaluated]
    for topic in OF_ALL_MODELS:
        topic(study, views, evidence)
    return slices(study, views, evidence.tables)
