"""Run every topic for every model."""

from collections.abc import Mapping

from reportgen.core.dataset import Dataset
from reportgen.core.findings import Evidence
from reportgen.core.scores import Scale, Scores
from reportgen.evaluate.calibration import add_calibration, add_grades
from reportgen.evaluate.curves import add_curves
from reportgen.evaluate.cutoffs import add_cutoffs
from reportgen.evaluate.model_view import ModelView
from reportgen.evaluate.periods import add_periods, periods_of
from reportgen.evaluate.ranking import add_comparisons, add_ranking
from reportgen.evaluate.segments import add_segments, segments_of
from reportgen.evaluate.stability import add_stability
from reportgen.spec.schema import Spec
from reportgen.support.threads import on_threads


def evaluate(spec: Spec, dataset: Dataset, scores: Mapping[str, Scores], evidence: Evidence) -> None:
    periods = None if dataset.dates is None else periods_of(dataset, spec.stability.period)
    segments = segments_of(spec.segments, dataset)

    def of_model(name: str) -> tuple[ModelView, Evidence]:
        view, own = ModelView(name, spec, dataset, scores[name]), Evidence()
        add_ranking(view, own)
        cutoffs = add_cutoffs(view, own)
        add_curves(view, cutoffs, own)
        if view.scale.is_probability:
            add_calibration(view, own)
        if view.model.grade:
            add_grades(view, own)
        if view.scale is Scale.NEGATED_POINTS:
            add_stability(view.scale.shown(view.scores.values), dataset, own)
        else:
            add_stability(view.scores.values, dataset, own, shown=view.scale.shown)
        if periods:
            add_periods(view, periods, own)
        add_segments(view, cutoffs, segments, own)
        return view, own

    def of_variable(name: str) -> Evidence:
        add_stability(dataset.observed[name], dataset, own := Evidence(), name)
        return own

    rows = len(dataset.outcome)
    evaluated = on_threads(of_model, scores, rows)
    for view, own in evaluated:
        evidence.absorb(own, model=view.name)
    add_comparisons([view for view, _ in evaluated], dataset, evidence)
    watched = dict.fromkeys([*dataset.predictors, *map(dataset.name, spec.stability.variables)])
    for own in on_threads(of_variable, watched, rows):
        evidence.absorb(own)
