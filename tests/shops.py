"""Simulated shops, with a column of every sort that a prediction has to cope with."""

import numpy as np
import pandas as pd


def shops(rows=240, seed=0):
    random = np.random.default_rng(seed)
    area = random.uniform(40, 400, rows).round(1)
    frame = pd.DataFrame(
        {
            "area": area,
            "staff": (area / 20 + random.normal(2, 1, rows)).clip(1).round(),
            "rent": random.uniform(5, 30, rows).round(2),
            "noise": random.normal(size=rows).round(3),
            "town": random.choice(["Bath", "Leeds", "York"], rows),
            "open late": random.choice(["no", "yes"], rows),
            "grade": random.choice(["low", "mid", "top"], rows),
            "opened": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 1200, rows), "D"),
            "weeks": random.integers(1, 9, rows),
        }
    )
    mean = 300 + 2 * frame.area + 12 * frame.staff - 3 * frame.rent + 60 * (frame.town == "York")
    return frame.assign(sales=(mean + random.normal(0, 25, rows)).round(2))
