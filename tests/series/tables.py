"""Simulated series whose true form is known."""

import numpy as np
import pandas as pd


def carried_over(values, rate):
    totals = np.zeros(len(values))
    for at, value in enumerate(values):
        totals[at] = value + (rate * totals[at - 1] if at else 0)
    return totals


def weekly(rows=104, seed=0, rate=0.7, persistence=0.0):
    """Sales that follow price, and advertising that carries over. Errors linger at the rate `persistence`."""
    random = np.random.default_rng(seed)
    tv = (random.exponential(50, rows) * random.binomial(1, 0.6, rows)).round()
    price = random.uniform(8, 12, rows).round(2)
    errors = carried_over(random.normal(0, 10, rows), persistence)
    sales = 900 + 0.6 * carried_over(tv, rate) - 20 * price + errors
    weeks = pd.date_range("2022-01-03", periods=rows, freq="7D")
    return pd.DataFrame({"week": weeks, "tv": tv, "price": price, "sales": sales.round(1)})


def monthly(rows=120, seed=0, wander=0.02):
    """Growth with a season, on a level that wanders."""
    random = np.random.default_rng(seed)
    t = np.arange(rows)
    level = np.cumsum(random.normal(0, wander, rows))
    y = np.exp(5 + 0.01 * t + 0.2 * np.sin(t * np.pi / 6) + 0.1 * (t % 12 == 11) + level + random.normal(0, 0.02, rows))
    return pd.DataFrame({"month": pd.date_range("2010-01-01", periods=rows, freq="MS"), "y": y.round(1)})


def stores(rows=60):
    """Three stores' weekly sales, with their rows mixed."""
    names = ["North", "South", "West"]
    parts = [weekly(rows, seed).assign(store=name, size=100.0 * 2**seed) for seed, name in enumerate(names)]
    return pd.concat(parts).sample(frac=1, random_state=0, ignore_index=True)
