"""Seeded tables that many tests share."""

import numpy as np
import pandas as pd


def mixed(rows=120, seed=0):
    """Three correlated numbers, two categories, a flag, weights, clusters and a target with unequal variance."""
    rng = np.random.default_rng(seed)
    common = rng.normal(size=rows)
    frame = pd.DataFrame(
        {
            "a": 10 + common + rng.normal(size=rows),
            "b": np.exp(0.4 * common + 0.5 * rng.normal(size=rows)),
            "c": rng.uniform(1, 9, rows),
            "g": rng.permutation(np.resize(["north", "east", "south"], rows)),
            "h": rng.permutation(np.resize(["high", "low"], rows)),
            "flag": rng.permutation(np.resize([True, False, False], rows)),
            "w": rng.uniform(0.5, 3, rows),
            "firm": rng.integers(0, max(rows // 3, 2), rows),
        }
    )
    noise = rng.normal(size=rows) * (0.5 + frame.c / 5)
    return frame.assign(y=40 + 1.5 * frame.a - 2 * frame.b + 2 * (frame.g == "south") + noise)


def numeric(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, columns)) + 0.5 * rng.normal(size=(rows, 1))
    frame = pd.DataFrame(x, columns=[f"x{i}" for i in range(columns)])
    return frame.assign(y=x @ (rng.normal(size=columns) / np.sqrt(rows) * 2) + rng.normal(size=rows))
