"""How often the verdict is wrong. Usage: verdicts.py [monitor] [fit] [faults] [causes] [choices] [RUNS]

Three inputs drive the risk, with a true AUC of about 0.8, and three more are noise. "Monitor" back-tests the true
probability on a year of rows against as many train rows, with seven grades, two segment columns and six watched
variables. "Fit" fits the correct logit, by the default design.
"""

import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtr, ndtri

from reportgen.analysis import analyse
from reportgen.core.result import Result
from reportgen.render.facts.monitoring import monitoring_facts
from reportgen.render.facts.report import Report
from reportgen.spec.load import load_spec

INPUTS = [f"x{number}" for number in range(6)]
EFFECTS = np.array([1.0, 0.7, 0.4, 0, 0, 0])
SETTINGS = [(300, 0.1), (300, 0.03), (3_000, 0.1), (3_000, 0.03), (10_000, 0.03), (100_000, 0.1), (100_000, 0.03)]
CAUGHT_BY = {
    "level": {"miscalibration", "grade_backtest"},
    "slope": {"miscalibration", "grade_backtest"},
    "discrimination": {"auc_drop"},
    "drift": {"drift"},
    "segment": {"segment_miscalibration"},
    "leakage": {"leakage"},
}
NAMED_AS = {
    "broker 1.8": "cause observed_expected channel",
    "broker 1.44": "cause observed_expected channel",
    "segment": "cause observed_expected channel",
    "range": "cause observed_expected x3",
    "blind": "cause auc channel",
    "drift": "cause score x0",
    "level": "cause observed_expected none",
    "pocket": "weak_segment",
}
# Cutoff intervals decide no warning, so they are left out for speed.
COMMON = {"data": {"target": "bad", "positive": 1}, "cutoffs": {"resamples": 0}}
MONITOR = COMMON | {
    "data": COMMON["data"] | {"date": "day"},
    "split": {"column": "split"},
    "models": {"live": {"kind": "score", "column": "pd", "probability": True, "grade": "grade"}},
    "segments": ["channel", "region"],
    "stability": {"variables": INPUTS, "period": "quarter"},
}
FIT = COMMON | {"data": COMMON["data"] | {"exclude": ["pd", "grade", "day", "split"]}, "segments": ["channel"]}
FIT["models"] = ["logit"]


@cache
def intercept(rate: float, slope: float = 1) -> float:
    spread = slope * np.linalg.norm(EFFECTS) * ndtri((np.arange(2000) + 0.5) / 2000)
    return brentq(lambda at: expit(at + spread).mean() - rate, -20, 20)


def book(rows: int, rate: float, rng: np.random.Generator, split: str, fault: str = "") -> pd.DataFrame:
    x, channel = rng.normal(size=(rows, len(INPUTS))), rng.choice(4, rows)
    x[:, 0] += 0.5 * (fault == "drift")
    if fault.startswith("broker"):
        share = 0.12 if split == "train" else 0.41
        channel = rng.choice(4, rows, p=[share, *[(1 - share) / 3] * 3])
    risk = forecast = expit(intercept(rate) + x @ EFFECTS)
    if fault == "level":
        forecast = risk / 1.3
    elif fault == "slope":
        forecast = expit(intercept(rate, 1.5) + 1.5 * x @ EFFECTS)
    elif fault == "discrimination":
        risk = expit(intercept(rate, 0.6) + 0.6 * x @ EFFECTS)
    elif fault == "segment":
        forecast = risk / np.where(channel == 0, 1.8, 1)
    elif fault == "range":
        forecast = risk / np.where(x[:, 3] > ndtri(0.6), 1.8, 1)
    elif fault == "blind":
        risk = np.where(channel == 0, rate, risk)
    elif fault == "pocket":
        forecast = risk / np.where((channel == 0) & (x[:, 4] > ndtri(0.4)), 3, 1)
    elif fault.startswith("broker") and split == "test":
        forecast = risk / np.where(channel == 0, float(fault.split()[1]), 1)
    frame = pd.DataFrame(x, columns=INPUTS).assign(
        bad=1 * (rng.random(rows) < risk),
        pd=forecast,
        grade=np.digitize(logit(forecast) - intercept(rate), [-2, -1.2, -0.4, 0.4, 1.2, 2]),
        channel=pd.Categorical.from_codes(channel, ["broker", "branch", "phone", "web"]),
        region=pd.Categorical.from_codes(rng.choice(3, rows), ["north", "south", "west"]),
        day=np.datetime64("2026-01-01" if split == "test" else "2025-01-01") + rng.integers(365, size=rows),
        split=split,
    )
    return frame.assign(late=3 * frame.bad + rng.normal(size=rows)) if fault == "leakage" else frame


def result_of(spec: dict[str, Any], frame: pd.DataFrame) -> Result:
    return analyse(load_spec(spec), frame, {}, [])[0]


def played(job: str, rows: int, rate: float, fault: str, seed: int) -> set[str]:
    """The warnings, but for those that only say that the events are too few, and the account that leads page one."""
    rng = np.random.default_rng([rows, seed])
    frame = book(rows, rate, rng, "test", fault)
    if job == "Monitor":
        frame = pd.concat(
            [book(rows, rate, rng, "train", fault * fault.startswith("broker")), frame], ignore_index=True
        )
    result = result_of(MONITOR if job == "Monitor" else FIT, frame)
    found = {
        f.code for f in result.concerns if f.code != "too_few_events" and (f.facts or {}).get("case") != "one_class"
    }
    if moved := monitoring_facts(Report(result)).moved:
        move, causes = moved[0].move, moved[0].causes
        found.add(f"cause {move.measure} {causes[0].variable if move.state == 'found' else 'none'}")
    return found


def _is_claim(code: str) -> bool:
    return code == "weak_segment" or (code.startswith("cause") and not code.endswith("none"))


def choices(seed: int) -> list[bool]:
    """On 350 rows: a far worse model wins, the best of ten markers is overstated, and noise passes."""
    rng = np.random.default_rng(seed)
    models = {
        "small": {"kind": "logit", "formula": "bad ~ x1"},
        "full": {"kind": "logit", "formula": "bad ~ x0 + x1 + x2"},
    }
    advice = result_of(COMMON | {"models": models}, book(350, 0.3, rng, "test")).tables["recommendation"][0]
    bad = 1 * (rng.random(350) < 0.3)
    markers = pd.DataFrame({f"m{at}": rng.normal(bad * (at < 10)) for at in range(11)} | {"bad": bad})
    *equal, noise = ({name: {"kind": "score", "column": name}} for name in markers.columns[:-1])
    ten = {name: model for each in equal for name, model in each.items()}
    best = result_of(COMMON | {"models": ten}, markers).tables["recommendation"][0]
    return [
        advice.model == "small" and not advice.withheld,
        not best.auc_lower <= ndtr(1 / np.sqrt(2)) <= best.auc_upper,
        result_of(COMMON | {"models": noise}, markers).verdict == "pass",
    ]


def main(parts: list[str], runs: int) -> None:
    """The largest samples get a tenth of the runs, and each fault a fifth of that."""
    with ProcessPoolExecutor() as pool:

        def play(job: str, rows: int, rate: float, fault: str = "") -> list[set[str]]:
            times = runs // (10 if rows > 10_000 else 1) // (5 if fault else 1)
            return list(pool.map(partial(played, job, rows, rate, fault), range(times), chunksize=5))

        for rows, rate in SETTINGS:
            for job in (job for job in ("Monitor", "Fit") if job.lower() in parts):
                found = play(job, rows, rate)
                warn = np.mean([any(not code.startswith("cause") for code in codes) for codes in found])
                claim = np.mean([any(map(_is_claim, codes)) for codes in found])
                causes = dict(Counter(code for codes in found for code in codes))
                print(f"{job}, {rows:,} rows, {rate:.0%}: {warn:.1%} warn, {claim:.1%} claim", causes, flush=True)
        for rows, rate in SETTINGS if "faults" in parts else ():
            caught = {
                fault: np.mean(
                    [
                        bool(codes & found)
                        for found in play("Fit" if fault == "leakage" else "Monitor", rows, rate, fault)
                    ]
                )
                for fault, codes in CAUGHT_BY.items()
            }
            print(f"{rows:,} rows, {rate:.0%}:", ", ".join(f"{k} {v:.0%}" for k, v in caught.items()), flush=True)
        for rows, rate in [(3_000, 0.1), (10_000, 0.03), (10_000, 0.1)] if "causes" in parts else ():
            named = {
                fault: np.mean([right in found for found in play("Monitor", rows, rate, fault)])
                for fault, right in NAMED_AS.items()
            }
            print(f"{rows:,} rows, {rate:.0%}:", ", ".join(f"{k} {v:.0%}" for k, v in named.items()), flush=True)
        if "choices" in parts:
            worse, missed, passed = np.mean(list(pool.map(choices, range(runs), chunksize=5)), axis=0)
            print(f"Far worse model chosen {worse:.1%}; best of ten missed {missed:.1%}; noise passed {passed:.1%}")


if __name__ == "__main__":
    given = sys.argv[1:]
    main(
        [part for part in given if not part.isdigit()] or ["monitor", "fit", "faults", "causes", "choices"],
        int(next(filter(str.isdigit, given), 500)),
    )
