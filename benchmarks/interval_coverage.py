"""How often the 95% intervals hold the truth. Usage: interval_coverage.py [SAMPLES]

12% of a population are events. Non-events score N(0, 1) and events N(shift, 1), so every true value is known, and the
probability that is judged is the true one.
"""

import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

from reportgen.stats import calibration, discrimination
from reportgen.stats.bootstrap import bootstrap
from reportgen.stats.cluster_bootstrap import cluster_bootstrap
from reportgen.stats.criteria import find_criterion
from reportgen.stats.intervals import Estimate, wilson
from reportgen.stats.rates import Rates
from reportgen.stats.sample import Sample
from reportgen.stats.selection import Chooser
from reportgen.support.threads import limited_threads

EVENT_SHARE = 0.12
ALIKE = 0.4
"""The correlation of two rows of a cluster, both in what makes an event and in their scores."""
CRITERIA = ("Youden", "closest-point", "MaxEfficiency")


def log_odds(scores: np.ndarray, shift: float) -> np.ndarray:
    return logit(EVENT_SHARE) + shift * (scores - shift / 2)


def plain(events: int, shift: float, rng: np.random.Generator) -> Sample:
    outcome = rng.random(round(events / EVENT_SHARE)) < EVENT_SHARE
    return Sample.of(rng.normal(shift * outcome), outcome)


def weighted(events: int, shift: float, rng: np.random.Generator) -> Sample:
    """Non-events are sampled down by three. Apart from that, the chance of being drawn varies fivefold by score."""
    population = plain(round(events / 0.72), shift, rng)
    chance = (0.2 + 0.8 * ndtr(population.scores - 0.4)) / np.where(population.cases.outcome, 1, 3)
    drawn = rng.random(len(chance)) < chance
    return Sample.of(population.scores[drawn], population.cases.outcome[drawn], weight=1 / chance[drawn])


def clustered(events: int, shift: float, rng: np.random.Generator) -> Sample:
    """As many clusters as events, of 1 to 16 rows each."""
    cluster = np.repeat(np.arange(events), rng.integers(1, 17, events))
    risk, noise = np.sqrt(ALIKE) * rng.normal(size=(2, events))[:, cluster] + rng.normal(
        0, np.sqrt(1 - ALIKE), (2, len(cluster))
    )
    outcome = risk < ndtri(EVENT_SHARE)
    return Sample.of(noise + shift * outcome, outcome, cluster=cluster)


@cache
def truths(shift: float) -> dict[str, float]:
    caught, grid = ndtr(shift / 2), ndtri((np.arange(200_000) + 0.5) / 200_000)
    errors = expit(-log_odds(grid + shift, shift)), expit(log_odds(grid, shift))

    def mean(loss: Callable[[np.ndarray], np.ndarray]) -> float:
        return EVENT_SHARE * loss(errors[0]).mean() + (1 - EVENT_SHARE) * loss(errors[1]).mean()

    return {
        "AUC": ndtr(shift / np.sqrt(2)),
        "AUC gap": ndtr(shift / np.sqrt(2)) - ndtr(shift / np.sqrt(3)),
        "Sensitivity": caught,
        "Specificity": caught,
        "Precision": expit(logit(EVENT_SHARE) + logit(caught)),
        "O/E": 1,
        "Intercept": 0,
        "Slope": 1,
        "Brier": mean(np.square),
        "Log loss": mean(lambda error: -np.log1p(-error)),
        "Youden": shift / 2,
        "closest-point": shift / 2,
        "MaxEfficiency": shift / 2 - logit(EVENT_SHARE) / shift,
    }


def cutoff_intervals(sample: Sample, seed: int) -> list[Estimate]:
    choosers = [Chooser(find_criterion(name).rule()) for name in CRITERIA]
    if sample.cases.are_independent:
        draws = [bootstrap(chooser, sample.tally, 1000, seed) for chooser in choosers]
    else:
        draws = cluster_bootstrap(choosers, sample, 1000, seed)
    return [Estimate(np.nan, *each.interval(sample)) for each in draws]


def covers(draw: Callable[..., Sample], events: int, shift: float, seed: int) -> list[float]:
    """NaN where there is no interval. One sample in four is bootstrapped."""
    rng = np.random.default_rng([events, seed])
    sample = draw(events, shift, rng)
    rates, values = Rates(sample, shift / 2), log_odds(sample.tally.values, shift)
    forecasts = calibration.Forecasts(sample, expit(values), values)
    blurred = Sample(rng.normal(sample.scores, np.sqrt(0.5)), sample.cases)
    gaps = discrimination.row_placements(sample) - discrimination.row_placements(blurred)
    measures = ("observed_expected", "calibration_intercept", "calibration_slope", "brier", "log_loss")
    found = [
        discrimination.auc_estimate(sample),
        discrimination.paired_difference(gaps, sample),
        *(wilson(*share) for share in (rates.sensitivity, rates.specificity, rates.precision)),
        *(getattr(calibration, measure)(forecasts) for measure in measures),
        *([Estimate()] * len(CRITERIA) if seed % 4 else cutoff_intervals(sample, seed)),
    ]
    pairs = zip(found, truths(shift).values(), strict=True)
    return [np.nan if np.isnan(each.lower) else each.lower <= truth <= each.upper for each, truth in pairs]


def line(samples: int, setting: tuple[Callable[..., Sample], int, float]) -> str:
    draw, events, area = setting
    with limited_threads():
        held = [covers(draw, events, np.sqrt(2) * ndtri(area), seed) for seed in range(samples)]
    shares = " | ".join(f"{100 * share:.1f}" for share in np.nanmean(held, axis=0))
    return f"| {draw.__name__} | {events} | {area:.2f} | {shares} |"


if __name__ == "__main__":
    sizes = ((24, 0.8), (24, 0.92), (100, 0.8), (100, 0.92), (400, 0.8))
    settings = [(draw, *size) for draw in (plain, weighted, clustered) for size in sizes]
    print("| Rows | Events | AUC |", " | ".join(truths(1.0)), "|")
    with ProcessPoolExecutor() as pool:
        for text in pool.map(partial(line, int(sys.argv[1]) if sys.argv[1:] else 4000), settings):
            print(text, flush=True)
