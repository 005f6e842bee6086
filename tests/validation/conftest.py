import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def frame():
    """y follows a and g; b, c and d are noise."""
    random = np.random.default_rng(1)
    data = pd.DataFrame(random.normal(size=(120, 4)), columns=list("abcd"))
    data["g"] = random.choice(["p", "q", "r"], len(data))
    return data.assign(y=20 + 2 * data.a + 1.5 * (data.g == "q") + random.normal(size=len(data)))


@pytest.fixture
def selected():
    return lambda study, method="backward", **options: study.with_recipe(study.select(method, **options).recipe)
