"""Whether probabilities match outcomes."""

import math
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from propcache import cached_property
from scipy.special import chdtrc, expit

from reportgen.stats import Floats, Ints, ratio
from reportgen.stats.cases import Cases
from reportgen.stats.intervals import Estimate, Share, binomial_p, normal, two_sided, wald, wilson
from reportgen.stats.logistic import fit_logistic, invert
from reportgen.stats.sample import Sample
from reportgen.stats.smoothing import MOST_POINTS, SPAN, Smooth, lowess
from reportgen.stats.tally import Tally
from reportgen.stats.uncertainty import Error, Influence, chi_square_scale


class Groups(NamedTuple):
    n: Floats
    events: Floats
    expected: Floats


@dataclass(frozen=True)
class Forecasts:
    """Cases with an outcome, and the probability and the log-odds of each value of their tally."""

    sample: Sample
    probability: Floats
    log_odds: Floats

    @property
    def tally(self) -> Tally:
        return self.sample.tally

    def error(self, textbook: float, influence: Influence) -> Error:
        return self.sample.cases.uncertainty.error(lambda: textbook, influence)

    @cached_property
    def finite(self) -> slice:
        """The values other than exactly 0 and 1, which have no log-odds."""
        return slice(int(np.sum(self.log_odds == np.inf)), int(np.sum(self.log_odds > -np.inf)))

    @property
    def impossible_rows(self) -> float:
        """Cases whose outcome was given a probability of exactly 0."""
        tally = self.sample.unweighted_tally
        return (tally.others[: self.finite.start].sum() + tally.events[self.finite.stop :].sum()).item()

    @cached_property
    def decile_of(self) -> Ints:
        """The group of each value, from 0 for the lowest probabilities. Groups are closed on the right."""
        tally, rising, tenths = self.tally, self.probability[::-1], np.arange(1, 10)
        below = np.cumsum(tally.rows[::-1])
        if self.sample.cases.are_independent and self.sample.cases.repeats == 1:
            # R's default quantiles, which interpolate between single cases.
            whole, part = np.divmod((tally.n - 1) * tenths, 10)
            low, high = (rising[np.searchsorted(below, np.minimum(rank, tally.n))] for rank in (whole + 1, whole + 2))
            edges = low + part / 10 * (high - low)
        else:
            edges = rising[np.searchsorted(below, tenths / 10 * tally.n * (1 - 1e-12))]
        starts = np.unique(np.searchsorted(rising, edges[edges > rising[0]], side="right"))
        return np.searchsorted(starts, np.arange(len(rising)), side="right")[::-1]

    def by_decile(self, tally: Tally) -> Groups:
        starts = np.flatnonzero(np.diff(self.decile_of[::-1], prepend=-1))
        parts = (tally.rows, tally.events, tally.rows * self.probability)
        return Groups(*(np.add.reduceat(part[::-1], starts) for part in parts))

    @cached_property
    def design_effect(self) -> float:
        """How much weight it takes to tell as much as one independent case."""
        return float(ratio(self.tally.n, events_against_forecast(self)[0].n))

    @cached_property
    def lines(self) -> dict[bool, tuple[Floats, Error] | None]:
        """What `recalibrated` has found."""
        return {}

    @cached_property
    def smooth(self) -> Smooth:
        tally, cases = self.tally, self.sample.cases
        mass = math.floor(SPAN * tally.n + 1e-7) if cases.are_independent and cases.repeats == 1 else SPAN * tally.n
        return lowess(self.probability[::-1], 1.0 * tally.events[::-1], 1.0 * tally.rows[::-1], mass)

    def decile_rates(self) -> list[Share]:
        cases, groups = self.sample.cases, self.by_decile(self.tally)
        group_of_rows = cache(lambda: self.decile_of[self.sample.positions])

        def rows(group: int) -> tuple[Any, Any]:
            return cases.outcome & (members := group_of_rows() == group), members

        return [
            cases.uncertainty.share(events, n, partial(rows, at))
            for at, (n, events, _) in enumerate(zip(*groups, strict=True))
        ]


def _mean_loss(forecasts: Forecasts, of_event: Floats, of_other: Floats, high: float) -> Estimate:
    tally = forecasts.tally
    mean = float(tally.events @ of_event + tally.others @ of_other) / tally.n
    squares = float(tally.events @ (of_event - mean) ** 2 + tally.others @ (of_other - mean) ** 2)
    textbook = math.sqrt(ratio(squares, tally.n * max(tally.n - 1, 0)))
    error = forecasts.error(textbook, lambda: (forecasts.sample.by_row(of_event, of_other) - mean) / tally.n)
    return normal(mean, *error, 0, high)


def brier(forecasts: Forecasts) -> Estimate:
    return _mean_loss(forecasts, (1 - forecasts.probability) ** 2, forecasts.probability**2, 1)


def log_loss(forecasts: Forecasts) -> Estimate:
    if forecasts.impossible_rows:
        return Estimate()
    log_odds = forecasts.log_odds
    shared, finite = np.log1p(np.exp(-np.abs(log_odds))), np.where(np.isfinite(log_odds), log_odds, 0)
    return _mean_loss(forecasts, shared + np.maximum(-finite, 0), shared + np.maximum(finite, 0), math.inf)


def events_against_forecast(forecasts: Forecasts) -> tuple[Share, float]:
    """The event rate, and the mean probability. Cases that differ as forecast add nothing to the rate's error."""
    tally, cases = forecasts.tally, forecasts.sample.cases
    mean = float(ratio(tally.rows @ forecasts.probability, tally.n))

    def rows() -> tuple[Any, Any]:
        return cases.outcome, forecasts.probability[forecasts.sample.positions] / mean if mean else np.ones(len(cases))

    return cases.uncertainty.share(tally.positives, tally.n, rows), mean


def _level_p(forecasts: Forecasts, events: Share, mean: float) -> float:
    """A two-sided mid-p, which holds with no events too. A sum of unequal risks varies as a shorter binomial does."""
    tally, (hits, n) = forecasts.tally, events
    if forecasts.sample.cases.are_independent:
        if mean > 0.5:
            hits, mean, risks = n - hits, 1 - mean, 1 - forecasts.probability
        else:
            risks = forecasts.probability
        if square := float(tally.rows @ risks**2):
            n, mean = (n * mean) ** 2 / square, square / (n * mean)
    if not (n and 0 < mean < 1):
        return math.nan
    at_least = (binomial_p(hits, n, mean) + binomial_p(hits + 1, n, mean)) / 2
    return 2 * min(at_least, 1 - at_least)


def observed_expected(forecasts: Forecasts) -> Estimate:
    """The interval is the event rate's Wilson interval over the mean probability. The p-value tests 1."""
    if not np.any(forecasts.probability > 0):
        return Estimate()
    events, mean = events_against_forecast(forecasts)
    return Estimate(*(bound / mean for bound in wilson(*events)[:3]))._replace(
        p_value=_level_p(forecasts, events, mean)
    )


def recalibrated(forecasts: Forecasts, with_slope: bool) -> tuple[Floats, Error] | None:
    """A logit's coefficients with the log-odds as offset or as predictor, and the error of the last."""
    if with_slope not in forecasts.lines:
        forecasts.lines[with_slope] = _fit_line(forecasts, with_slope)
    return forecasts.lines[with_slope]


def _fit_line(forecasts: Forecasts, with_slope: bool) -> tuple[Floats, Error] | None:
    finite, tally = forecasts.finite, forecasts.tally
    log_odds, rows, events = forecasts.log_odds[finite], tally.rows[finite], tally.events[finite]
    if not (events.any() and tally.others[finite].any()) or (with_slope and len(log_odds) < 2):
        return None
    x = np.ones((len(rows), 1 + with_slope), order="F")
    x[:, 1:] = log_odds[:, None]
    # From a slope of 1, which is near the answer unless the log-odds are extreme.
    start = np.array([0.0, float(np.abs(log_odds).max() < 20)]) if with_slope else None
    offset = 0.0 if with_slope else log_odds
    fit = fit_logistic(x, events / rows, weights=rows / tally.case_weight, offset=offset, start=start)
    if fit.separated:
        return None
    inverse = invert(fit.information) / tally.case_weight

    def influence() -> Floats:
        lever, mu = np.zeros((2, len(tally.values)))
        lever[finite], mu[finite] = x @ inverse[-1], expit(fit.eta)
        return forecasts.sample.by_row(lever * (1 - mu), -lever * mu)

    return fit.beta, forecasts.error(math.sqrt(inverse[-1, -1]), influence)


def calibration_intercept(forecasts: Forecasts) -> Estimate:
    """A logit with the log-odds as offset. The p-value tests 0."""
    fit = recalibrated(forecasts, with_slope=False)
    return wald(float(fit[0][0]), *fit[1]) if fit else Estimate()


def calibration_slope(forecasts: Forecasts) -> Estimate:
    """A logit on the log-odds. The p-value tests 1."""
    fit = recalibrated(forecasts, with_slope=True)
    return wald(float(fit[0][1]), *fit[1], null=1) if fit else Estimate()


def distances(forecasts: Forecasts) -> dict[str, Estimate]:
    """Between the probabilities and the smooth curve: the mean, the 90th percentile and the most, as rms::val.prob."""
    curve, tally, cases = forecasts.smooth, forecasts.tally, forecasts.sample.cases
    gaps = np.abs(forecasts.probability - np.interp(forecasts.probability, curve.x, curve.y))
    by_value = Cases(np.arange(len(gaps)), tally.events > 0, count=tally.rows)
    is_plain = cases.are_independent and cases.repeats == 1 and len(gaps) <= MOST_POINTS
    high = by_value.interpolated(gaps, [0.9]) if is_plain else _weighted_quantile(gaps, tally.rows, 0.9)
    return {"ici": Estimate(tally.rows @ gaps / tally.n), "e90": Estimate(float(high[0])), "emax": Estimate(gaps.max())}


def _weighted_quantile(values: Floats, weights: Floats, share: float) -> Floats:
    """To a part in 100,000 of the largest value, which spares a sort."""
    steps, largest = 100_000, values.max() or 1
    below = np.cumsum(np.bincount((values * (steps / largest)).round().astype(int), weights))
    return np.searchsorted(below, [share * below[-1] * (1 - 1e-12)]) * (largest / steps)


def spiegelhalter_z(forecasts: Forecasts) -> Estimate:
    """Spiegelhalter (1986): sum (y − p)(1 − 2p) over its standard error."""
    p, tally = forecasts.probability, forecasts.tally
    total = float((tally.events - tally.rows * p) @ (1 - 2 * p))
    error = forecasts.error(
        math.sqrt(tally.rows @ ((1 - 2 * p) ** 2 * p * (1 - p))),
        lambda: forecasts.sample.by_row((1 - p) * (1 - 2 * p), -p * (1 - 2 * p)) - total / tally.n,
    )
    z = float(ratio(total, error.value))
    return Estimate(z, p_value=two_sided(z, error.freedom))


def hosmer_lemeshow(forecasts: Forecasts, fitted_here: bool) -> Estimate:
    sample, (n, events, expected) = forecasts.sample, forecasts.by_decile(forecasts.tally)
    gaps, variances = (events - expected) ** 2, expected * (1 - expected / n)

    def residuals() -> tuple[Ints, Floats]:
        return forecasts.decile_of[sample.positions], sample.cases.outcome - forecasts.probability[sample.positions]

    covariance = sample.cases.uncertainty.group_covariance(np.diag(variances), residuals, of_shares=False)
    scale, freedom = chi_square_scale(covariance, variances) if variances.any() else (1, len(n))
    statistic = float(np.sum(np.where(gaps == 0, 0, ratio(gaps, variances)))) / scale
    freedom *= 1 - 2 * fitted_here / len(n)
    return Estimate(statistic, p_value=float(chdtrc(freedom, statistic)) if freedom > 0 else math.nan)


def net_benefit(tally: Tally, cutoff: Any, threshold: Any, prevalence: float | None = None) -> Any:
    """Vickers and Elkin (2006). With a prevalence, the two classes are weighted to it."""
    tp, fp = tally.called_positive(cutoff)
    if prevalence is None:
        caught, false = ratio(tp, tally.n), ratio(fp, tally.n)
    else:
        caught, false = prevalence * ratio(tp, tally.positives), (1 - prevalence) * ratio(fp, tally.negatives)
    return caught - false * ratio(threshold, 1 - threshold)
