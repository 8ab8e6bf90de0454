"""Writes the invented loan books of the examples. Usage: python reports/make_data.py"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

FOLDER = Path(__file__).parent / "data"


def broker_year() -> pd.DataFrame:
    """A development year, then one in which broker loans grow from 12% to 41% and begin to default more."""
    rng, months = np.random.default_rng(3), []
    for month in range(24):
        rows, ramp = 400 if month < 12 else 2_500, np.clip((month - 17) / 6, 0, 1)
        broker = 0.12 + 0.29 * ramp
        channel = rng.choice(["broker", "branch", "online"], rows, p=[broker, 0.55 * (1 - broker), 0.45 * (1 - broker)])
        debt, tenure = rng.normal(35, 9, rows).clip(5).round(), rng.gamma(2, 3, rows).round()
        forecast = expit(-2.75 + 0.115 * (debt - 35) - 0.15 * (tenure - 6)).round(4)
        risk = forecast * np.where(channel == "broker", 1 + 0.7 * np.clip(1.5 * ramp, 0, 1), 1)
        columns = {
            "month": f"{2025 + month // 12}-{month % 12 + 1:02}",
            "channel": channel,
            "region": rng.choice(["north", "south", "west"], rows),
            "debt": debt.astype(int),
            "tenure": tenure.astype(int),
            "pd": forecast,
            "grade": np.array(list("ABCDE"))[np.digitize(forecast, [0.02, 0.05, 0.1, 0.2])],
            "bad": 1 * (rng.random(rows) < risk),
        }
        months.append(pd.DataFrame(columns))
    return pd.concat(months)


def _points(debt: np.ndarray, tenure: np.ndarray, arrears: np.ndarray) -> np.ndarray:
    return np.round(600 - 2.2 * (debt - 35) + 3.2 * (tenure - 6) - 24 * arrears)


def rated_book() -> pd.DataFrame:
    """Customers seen once a year. Every default is kept, with one in four other customers. The last months are open."""
    rng, years, customers = np.random.default_rng(11), [], 9_000
    debt, tenure, bureau = rng.normal(35, 9, customers), rng.gamma(2, 3, customers), rng.normal(size=customers)
    fixed = {
        "customer": np.arange(customers) + 100_000,
        "sex": rng.choice(["female", "male"], customers),
        "age": rng.choice(["under 30", "30 to 59", "60 or over"], customers, p=[0.25, 0.6, 0.15]),
    }
    kept, has_file = rng.random(customers) < 0.25, rng.random(customers) > 0.08
    grades, edges = np.array(["7", "6", "5", "4", "3", "2", "1"]), [535, 560, 580, 600, 620, 645]
    for year, economy in zip(range(2021, 2027), [0, 0, -0.1, 0.1, 0.05, 0.1], strict=True):
        debt, arrears = debt + rng.normal(0, 2, customers), rng.poisson(0.3, customers)
        points = _points(debt, tenure, arrears)
        bad = rng.random(customers) < expit(-4.35 + economy - (points - 600) / 30 - 0.6 * bureau)
        end = grades[np.digitize(points + rng.normal(0, 13, customers), edges)]
        columns = fixed | {
            "rated": [f"{year}-{month:02}" for month in 1 + np.arange(customers) % 12],
            "debt": debt.round().astype(int),
            "tenure": tenure.round().astype(int),
            "arrears": arrears,
            "bureau": np.where(has_file, (650 + 60 * bureau).round(), 9999).astype(int),
            "points": points.astype(int),
            "grade": grades[np.digitize(points, edges)],
            "end_grade": np.where(bad, "D", np.where(rng.random(customers) < 0.06, "", end)),
            "balance": rng.lognormal(8.8, 0.7, customers).round(-1).astype(int),
            "weight": np.where(bad, 1, 4),
            "bad": 1 * bad,
        }
        frame = pd.DataFrame(columns)[bad | kept]
        # A year that is not over has no outcomes to sample by, and no end grades.
        open_rows = pd.DataFrame(columns)[kept].assign(weight=4, bad=0, end_grade="")
        years.append(open_rows[open_rows.rated <= "2026-06"] if year == 2026 else frame)
    return pd.concat(years)


if __name__ == "__main__":
    for book in (broker_year, rated_book):
        book().to_csv(FOLDER / f"{book.__name__}.csv.gz", index=False, compression={"method": "gzip", "mtime": 0})
