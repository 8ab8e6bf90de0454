"""Turn each criterion into a cutoff."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.core.findings import Evidence
from reportgen.core.scores import Scale, Scores
from reportgen.evaluate.printing import Printed, printed
from reportgen.spec.cutoffs import CutoffRequest, CutoffsSpec
from reportgen.stats import Bools, Floats
from reportgen.stats.rates import Rates
from reportgen.stats.sample import Sample
from reportgen.stats.selection import Chooser

TIES_NAMED = 5
DIGITS = 5
# A score column's own value is printed in full up to this length.
SHORT_SCORE_DIGITS = 8


@dataclass(frozen=True)
class Choice:
    request: CutoffRequest
    value: float
    """On the model's own scale."""
    printed: Printed
    chooser: Chooser | None = None
    by_fold: Floats | None = None
    """What each fold of the design chose, and last the cutoff itself."""

    def rates(self, sample: Sample) -> Rates:
        """A cross-validated case is called by the cutoff of its own fold."""
        if self.by_fold is None or sample.cases.fold is None:
            return Rates(sample, self.value)
        return Rates(Sample(1.0 * (sample.scores >= self.by_fold[sample.cases.fold]), sample.cases), 1)

    def calls_positive(self, sample: Sample) -> Bools:
        rates = self.rates(sample)
        return rates.sample.scores >= rates.cutoff


def _chooser(request: CutoffRequest, spec: CutoffsSpec, exposure: Floats | None, scale: Scale) -> Chooser | None:
    if not (criterion := request.criterion) or (criterion.needs_probability and not scale.is_probability):
        return None
    to_probability = scale.shown if criterion.needs_probability else None
    rule = criterion.rule(**dict(request.parameters))
    if criterion.by_exposure and exposure is not None:
        return Chooser(rule, weigh=lambda sample: sample.at_prevalence(spec.prevalence).weighted_by(exposure))
    return Chooser(rule, spec.prevalence, to_probability)


def _best(chooser: Chooser, sample: Sample) -> Floats:
    return chooser.best(counted.tally) if (counted := chooser.counted(sample)).cases.rarer else np.empty(0)


def cutoffs_on(spec: CutoffsSpec, exposure: Floats | None, sample: Sample, scale: Scale) -> dict[str, float]:
    """By criterion. One that no cutoff meets is left out."""
    choosers = ((request, _chooser(request, spec, exposure, scale)) for request in spec.requests(scale.is_probability))
    best = ((request, _best(chooser, sample)) for request, chooser in choosers if chooser)
    return {request.label: float(values[0]) for request, values in best if len(values)}


def printed_among(scores: Scores, value: float, is_column: bool) -> Printed:
    """With digits that part this value from the highest score under it, in any split."""
    samples = [*scores.samples.values(), *filter(None, [scores.choosing])]
    below = max(float(np.where(each.scores < value, each.scores, -np.inf).max(initial=-np.inf)) for each in samples)
    is_short = is_column and float(f"{value:.{SHORT_SCORE_DIGITS}g}") == value
    return printed(scores.scale, value, below, SHORT_SCORE_DIGITS if is_short else DIGITS)


def _obstacle(request: CutoffRequest, scores: Scores, chooser: Chooser | None) -> str | None:
    if request.fixed is not None:
        return "fixed_out_of_range" if scores.scale.is_probability and not 0 < request.fixed < 1 else None
    if not (scores.choosing and scores.choosing.cases.rarer):
        return "one_class_to_choose_on" if scores.choosing and scores.choosing.cases.n else "no_rows_to_choose_on"
    return None if chooser else "needs_probability"


def choose(
    request: CutoffRequest,
    spec: CutoffsSpec,
    exposure: Floats | None,
    scores: Scores,
    is_column: bool,
    evidence: Evidence,
) -> Choice | None:
    about: dict[str, Any] = {"criterion": request.label, "chosen_on": scores.chosen_on, "chooses": request.chooses}
    chooser = _chooser(request, spec, exposure, scores.scale)
    if case := _obstacle(request, scores, chooser):
        evidence.find("not_evaluated", "not_evaluated", case=case, **about)
        return None
    if request.fixed is not None:
        value = float(scores.scale.from_shown(request.fixed))
        return Choice(request, value, Printed(str(request.written), False, value))
    assert chooser and scores.choosing
    if not len(best := _best(chooser, scores.choosing)):
        evidence.find("not_evaluated", "not_evaluated", case="no_candidate", **about)
        return None
    if len(best) > 1:
        named = [printed_among(scores, value, is_column)[:2] for value in best[: 1 + TIES_NAMED]]
        evidence.find("tied_cutoffs", "note", cutoffs=named, n=len(best), **about)
    # A fold in which no cutoff qualifies calls nobody.
    by_fold = np.array([*(found.get(request.label, np.inf) for found in scores.fold_cutoffs), best[0]])
    return Choice(request, float(best[0]), printed_among(scores, best[0], is_column), chooser, by_fold)
