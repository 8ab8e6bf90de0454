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


if __name__ == "__main__":
    for book in (broker_year,):
        book().to_csv(FOLDER / f"{book.__name__}.csv.gz", index=False, compression={"method": "gzip", "mtime": 0})
