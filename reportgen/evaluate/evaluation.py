"""Run every topic. A new one is a function with an entry here."""

from functools import partial
from itertools import product
from typing import NamedTuple

from reportgen.core.findings import Evidence
from reportgen.core.scores import Scores
from reportgen.evaluate.added_value import add_nested, add_paired_rates
from reportgen.evaluate.calibration import add_calibration
from reportgen.evaluate.causes import add_attributions, add_causes
from reportgen.evaluate.centres import add_centres
from reportgen.evaluate.choosing import choose
from reportgen.evaluate.curves import add_curves
from reportgen.evaluate.cutoffs import add_confusion, add_cutoffs
from reportgen.evaluate.grades import add_grades
from reportgen.evaluate.groupings import add_crossings
from reportgen.evaluate.information import add_information
from reportgen.evaluate.migration import add_migration
from reportgen.evaluate.participants import add_participants
from reportgen.evaluate.periods import add_periods
from reportgen.evaluate.protected import find_protected_predictors
from reportgen.evaluate.ranking import add_comparisons, add_ranking
from reportgen.evaluate.robustness import add_robustness
from reportgen.evaluate.sample_size import add_sample_sizes
from reportgen.evaluate.segments import add_segments
from reportgen.evaluate.slices import Topic, slices
from reportgen.evaluate.stability import add_score_stability, add_variable_stability
from reportgen.evaluate.strategy import add_decisions, add_strategy, matched_choice
from reportgen.evaluate.study import ModelView, Study
from reportgen.evaluate.weak_spots import add_weak_spots
from reportgen.evaluate.years import add_years
from reportgen.support.threads import on_threads
from reportgen.support.tuning import release_memory
from reportgen.tables import Tables

# They run side by side, so none reads another's rows. The longest starts first.
OF_EACH_MODEL = (
    add_weak_spots,
    add_ranking,
    add_cutoffs,
    add_confusion,
    add_curves,
    add_calibration,
    add_grades,
    add_migration,
    add_years,
    add_strategy,
    add_score_stability,
    add_periods,
    add_segments,
    add_centres,
    find_protected_predictors,
    add_attributions,
    add_robustness,
)
OF_ALL_MODELS = (
    add_comparisons,
    add_paired_rates,
    add_nested,
    add_variable_stability,
    add_information,
    add_decisions,
    add_participants,
    add_sample_sizes,
)


class Evaluation(NamedTuple):
    views: dict[str, ModelView]
    by_period: dict[str, Tables]
    """The tables of each period alone, which only the checks read."""

    def explain(self, model: str, evidence: Evidence) -> None:
        """The search for causes is long, so it waits until it is known which model the report is about."""
        add_causes(self.views[model], own := Evidence())
        evidence.absorb(own, model=model)


def _view_of(study: Study, scores: dict[str, Scores], name: str) -> tuple[ModelView, Evidence]:
    own, view = Evidence(), ModelView(name, study, scores[name], [])
    cutoffs, is_column = study.spec.cutoffs, view.model.kind in ("score", "scorecard")
    choices = [choose(each, cutoffs, study.dataset.exposure, view.scores, is_column, own) for each in view.requests]
    view.choices += filter(None, [*choices, matched_choice(study, name, scores)])
    return view, own


def _found_by(task: tuple[Topic, ModelView]) -> Evidence:
    topic, view = task
    topic(view, found := Evidence())
    return found


def evaluate(study: Study, scores: dict[str, Scores], evidence: Evidence) -> Evaluation:
    rows = len(study.dataset.cases)
    add_crossings(study)
    chosen = on_threads(partial(_view_of, study, scores), scores, rows)
    views = [view for view, _ in chosen]
    found = on_threads(_found_by, product(OF_EACH_MODEL, views), rows)
    for at, (view, own) in enumerate(chosen):
        for part in (own, *found[at :: len(views)]):
            evidence.absorb(part, model=view.name)
    release_memory()
    for topic in OF_ALL_MODELS:
        topic(study, views, evidence)
    return Evaluation({view.name: view for view in views}, slices(study, views, evidence.tables))
