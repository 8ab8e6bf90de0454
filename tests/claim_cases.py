"""Small runs whose truth is known from how their rows are made. Most are written out as counts, with no chance."""

import numpy as np
import pandas as pd
from conftest import book, spec
from sklearn.linear_model import LogisticRegression

# Each band is a score, its events and its non-events. These scores are the exact event rates.
HALF = [(0.1, 25, 225), (0.4, 40, 60), (0.8, 40, 10)]
WHOLE = HALF * 2
TENTH = [(0.1, 5, 45), (0.4, 8, 12), (0.8, 8, 2)]
# Most events get the lowest score, and far more rows do.
DECAYED = [(0.1, 400, 600), (0.4, 0, 60), (0.8, 10, 10)]

VENDOR = {"kind": "score", "column": "pd", "probability": True}
GRADED = {"vendor": VENDOR | {"grade": "grade"}}
CRITERIA = {"criteria": ["Youden", "closest-point", "MaxEfficiency"], "resamples": 200}
LOGIT = {"kind": "logit", "formula": "~ a + b"}


def rows(bands, split="test", **columns):
    cases = [(score, bad) for score, events, others in bands for bad in ["yes"] * events + ["no"] * others]
    frame = pd.DataFrame(cases, columns=["pd", "bad"])
    return frame.assign(split=split, grade=frame.pd.map({0.1: "A", 0.4: "B", 0.8: "C"}), **columns)


def stacked(*parts):
    return pd.concat(parts, ignore_index=True)


def split_into(train, test):
    return stacked(rows(train, "train"), rows(test))


def scored(frame, data=None, **keys):
    return spec(data, **{"models": {"vendor": VENDOR}, "cutoffs": CRITERIA} | keys), frame


def fitted(frame, data=None, **keys):
    return spec(data, **{"cutoffs": {"criteria": ["Youden"], "resamples": 20}} | keys), frame


def fixed(bands, *cutoffs):
    return scored(rows(bands), cutoffs={"criteria": list(cutoffs)})


def monitored(west):
    """Train and the east of test are alike. The west of test is the last month."""
    frame = stacked(
        rows(HALF, "train", side="east", day="2025-01-15"),
        rows(HALF, "train", side="west", day="2025-02-15"),
        rows(HALF, side="east", day="2025-03-15"),
        rows(west, side="west", day="2025-04-15"),
    )
    return scored(frame, {"date": "day"}, models=GRADED, segments=["side"], stability={"variables": ["side"]})


def slipped():
    """In the west, one of 21 events slips below the cutoff. Two rows have no date."""
    west = [(0.1, 6, 45), (0.4, 7, 12), (0.8, 8, 2)]
    frame = stacked(
        rows(TENTH, "train", side="east", day="2025-01-15"),
        rows(TENTH, side="east", day="2025-02-15"),
        rows(west, side="west", day="2025-03-15"),
    )
    frame.loc[[10, 11], "day"] = None
    return scored(frame, {"date": "day"}, segments=["side"])


def rivals(*names, demoted=0):
    """`twin` is vendor again, `coin` is constant, and `blurred` ranks a few events just below their band."""
    frame = rows(WHOLE).assign(vendor=lambda f: f.pd, twin=lambda f: f.pd, blurred=lambda f: f.pd, coin=0.25)
    frame.loc[frame.query("pd == 0.4 and bad == 'yes'").index[:demoted], "blurred"] = 0.39
    return scored(frame, models={name: VENDOR | {"column": name} for name in names}, cutoffs={"criteria": [0.3]})


def distorted():
    """Six models rank 8,000 rows alike. Five stretch or shift the true log-odds."""
    frame = rows(WHOLE * 10)
    log_odds = np.log(frame.pd / (1 - frame.pd))
    shapes = {"vendor": (0, 1), "shy": (-0.5, 0.5), "bold": (1, 2), "high": (1, 1), "low": (-1, 1), "lower": (-2, 1)}
    frame = frame.assign(**{name: 1 / (1 + np.exp(-a - b * log_odds)) for name, (a, b) in shapes.items()})
    return scored(frame, models={name: VENDOR | {"column": name} for name in shapes}, cutoffs={"criteria": [0.3]})


def uneven():
    """One group is large, one has 2 events in 20 rows, and two have 3 rows."""
    sizes = {"large": WHOLE, "small": [(0.1, 2, 18)], "tiny": [(0.1, 0, 3)], "wee": [(0.1, 0, 3)]}
    frame = stacked(*(rows(bands, side=side) for side, bands in sizes.items()))
    return scored(frame, segments=["side"], cutoffs={"criteria": [0.3]})


def waiting():
    frame = stacked(rows(WHOLE, "train"), rows(WHOLE).assign(bad=None))
    return scored(frame, models=GRADED)


def textbook():
    """`noise` is the same for each outcome, so it can explain nothing. `echo` is nearly `a`."""
    frame = stacked(book(300).assign(noise=1.0), book(300).assign(noise=-1.0))
    models = {
        "pruned": {"kind": "logit", "formula": "~ a + noise", "stepwise": "bic"},
        "doubled": {"kind": "logit", "formula": "~ a + echo + region"},
        "lda": {"formula": "~ a + b"},
        "qda": {"formula": "~ a + b"},
        "ridge": {"formula": "~ a + b", "params": {"lambda": 0.1}},
    }
    echo = frame.a + np.random.default_rng(1).normal(0, 0.1, len(frame))
    return fitted(frame.assign(echo=echo), models=models, segments=["region"])


def assorted():
    frame = book()
    models = {
        "kept": {"kind": "logit", "formula": "~ a", "stepwise": "aic"},
        "qda": {"formula": "~ a + b"},
        "lasso": {"formula": "~ a + b"},
        "gam": {"formula": "~ s(a)"},
        "tree": {"formula": "~ a + b", "params": {"max_depth": 2}},
        "balanced": LOGIT | {"imbalance": "weights"},
        "stack": {"of": ["kept", "qda"]},
        "given": LogisticRegression().fit(frame[["a", "b"]], frame.bad),
        "broken": {"kind": "logit", "formula": "~ log(a)"},
    }
    return fitted(frame, models=models)


CASES = {
    "steady": lambda: monitored(HALF),
    "decayed": lambda: monitored(DECAYED),
    "slipped": slipped,
    "uneven": uneven,
    "waiting": waiting,
    "distorted": distorted,
    "winner": lambda: rivals("vendor", "coin"),
    # Demoting k events gives z near the root of k: p is 0.002 for 9, and 0.02 for 5, which three tests make 0.07.
    "crowd": lambda: rivals("vendor", "twin", "blurred", "coin", demoted=9),
    "nearly": lambda: rivals("vendor", "twin", "blurred", demoted=5),
    "far ahead": lambda: rivals("vendor", "blurred", "coin", demoted=31),
    "missed event": lambda: fixed([(0.1, 1, 50), (0.8, 0, 5)], 0.5),
    "part pending": lambda: scored(
        stacked(split_into(WHOLE, WHOLE), rows(HALF).assign(bad=None)).assign(side="east"),
        models=GRADED,
        segments=["side"],
    ),
    # The strictest cutoff has a specificity of 570 / 590, or 0.966.
    "demanding": lambda: scored(
        stacked(split_into(HALF, WHOLE), rows(WHOLE, "validation")),
        cutoffs={"criteria": [{"name": "MinValueSp", "value": value} for value in (0.965, 0.99)], "resamples": 50},
    ),
    "undersampled": lambda: fitted(book(), models={"logit": LOGIT | {"imbalance": "undersample"}}),
    "one event": lambda: scored(
        rows([(0.1, 0, 50), (0.8, 1, 5)]), models={"vendor": VENDOR, "twin": VENDOR}, cutoffs={"criteria": [0.5]}
    ),
    "no events": lambda: scored(split_into(WHOLE, [(0.1, 0, 90), (0.4, 0, 10)])),
    "few non-events": lambda: fixed([(0.8, 40, 10), (0.95, 190, 10)], 0.9),
    "constant": lambda: fixed([(0.25, 50, 150)], 0.5),
    "free catch": lambda: fixed([(0.1, 10, 90), (0.4, 30, 0), (0.8, 40, 10)], 0.5, 0.3),
    "only alarms": lambda: fixed([(0.1, 10, 90), (0.4, 0, 30), (0.8, 40, 10)], 0.5, 0.3),
    "backwards": lambda: fixed([(0.1, 100, 100), (0.8, 20, 180)], 0.5, 0.6),
    "declared prevalence": lambda: scored(
        split_into(WHOLE, WHOLE),
        models=GRADED,
        cutoffs={"criteria": ["Youden", "MaxEfficiency", 0.5], "prevalence": 0.6, "resamples": 20},
    ),
    "weighted": lambda: scored(
        split_into(WHOLE, WHOLE).assign(w=lambda f: np.where(f.bad == "no", 2, 1)),
        {"weight": "w"},
        models=GRADED,
        cutoffs={"criteria": [0.3, 0.5]},
    ),
    "points": lambda: scored(
        split_into(WHOLE, WHOLE).assign(points=lambda f: 700 - 100 * f.pd),
        models={"card": {"kind": "score", "column": "points", "direction": "lower"}},
    ),
    "both ways": lambda: scored(
        split_into(WHOLE, WHOLE).assign(points=lambda f: 700 - 100 * f.pd),
        models={"vendor": VENDOR, "card": {"kind": "score", "column": "points", "direction": "lower"}},
    ),
    "own rows": lambda: fitted(
        book(),
        models={"logit": LOGIT},
        split="none",
        segments=["region"],
        cutoffs={"criteria": ["ROC01", "closest-point"], "resamples": 20},
    ),
    "refitted": lambda: fitted(
        book(), models={"logit": LOGIT}, cutoffs={"criteria": ["Youden"], "resamples": 20, "refit": True}
    ),
    "folds": lambda: fitted(book(), models={"logit": LOGIT}, split={"cross_validation": 3, "repeats": 2}),
    "bootstrap": lambda: fitted(book(), models={"logit": LOGIT}, split={"bootstrap": 20}),
    "fixed first": lambda: scored(split_into(WHOLE, WHOLE), cutoffs={"criteria": [0.5, "Youden"], "resamples": 20}),
    "weighted fit": lambda: fitted(
        book().assign(w=np.resize([1, 2], 600)), {"weight": "w"}, models={"logit": LOGIT | {"stepwise": "aic"}}
    ),
    "textbook": textbook,
    "assorted": assorted,
}
