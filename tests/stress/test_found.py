"""Cases that random use once got wrong, with their right answers."""

import numpy as np
import pandas as pd
import pytest

from mlr_core.analysis.study import Study
from mlr_core.reading import read
from tests.stress.awkward import csv_of


@pytest.mark.parametrize("seed", range(3))
def test_the_lasso_settles_on_the_true_terms_among_dependent_columns(seed):
    assert Study(read(csv_of("exact", seed)), "y").select("lasso").terms == ("x", "count")


@pytest.mark.parametrize("se", ["classical", "hc1"])
def test_forward_selection_takes_the_term_that_makes_the_fit_exact(se):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)), columns=["a", "b", "c"])
    assert Study(frame.assign(y=2 * frame.c), "y", se=se).select("forward").terms == ("c",)
