"""Small simulated tables that the selection tests share."""

import numpy as np
import pandas as pd

FORMULA = "y ~ a + g + b + h + c + a:b + g:c + I(a^2) + total + twin + shared"


def numbers(rows=120, columns=8, seed=0, effects=(1.0, -0.6, 0.3)):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rows, columns)) + 0.7 * rng.normal(size=(rows, 1))
    frame = pd.DataFrame(values, columns=[f"x{place}" for place in range(columns)])
    return frame.assign(y=values[:, : len(effects)] @ np.array(effects) + rng.normal(size=rows))


def tangled(seed, rows=90):
    """For FORMULA: categories, interactions, a sum, a copy, and two categories that share a level."""
    rng = np.random.default_rng(seed)
    a, b, c = (rng.normal(size=(rows, 3)) + rng.normal(size=(rows, 1))).T
    g, h = (rng.permutation(rows) % levels for levels in (3, 4))
    shared = np.where(h == 3, 2, rng.integers(2, size=rows))
    signals = np.array([a, b, c, a * b, a**2, g == 1, h == 3, shared == 1, c * (g == 2)])
    y = (rng.normal(size=9) * (rng.random(9) < 0.6) * 0.6) @ signals + rng.normal(size=rows) + rng.choice([0, 1])
    levels = {name: np.array(list("pqrs"))[codes] for name, codes in {"g": g, "h": h, "shared": shared}.items()}
    return pd.DataFrame({"a": a, "b": 1e4 * b + 5e4, "c": c, "total": a + c, "twin": c, **levels, "y": y})
