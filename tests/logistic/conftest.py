import numpy as np
import pandas as pd
import pytest
from scipy.special import expit


def customers(rows=400, seed=0):
    """Made-up customers whose log-odds of leaving are linear in x, z and the plan."""
    random = np.random.default_rng(seed)
    x, z = random.normal(size=(2, rows))
    plan = random.choice(["basic", "gold", "silver"], rows)
    leaves = random.random(rows) < expit(-1 + x - 0.5 * z + 0.8 * (plan == "gold"))
    return pd.DataFrame({"x": x, "z": z, "plan": plan, "churn": np.where(leaves, "yes", "no")})


@pytest.fixture
def frame():
    return customers()
