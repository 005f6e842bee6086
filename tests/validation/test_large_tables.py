"""What validation does differently where a table is large."""

import numpy as np
import pandas as pd
import pytest

from mlr_core import Study
from mlr_core.analysis.advice.sample import searched_rows
from mlr_core.validation import noise_baseline, repeated_search, stability


def table(rows, columns=2):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, columns))).add_prefix("x")
    return frame.assign(y=frame.x0**2 + random.normal(size=rows))


@pytest.mark.parametrize("copied", [0, 20_000])
def test_a_long_tables_automatic_model_is_tested_on_rows_that_its_search_never_saw(copied, monkeypatch):
    frame = table(60_000)
    frame = pd.concat([frame, frame[:copied]], ignore_index=True)
    study = Study(frame, "y")
    model = study.select("auto").model
    monkeypatch.setattr(repeated_search, "search", None)
    error = model.prediction_error
    seen = frame.x0.iloc[searched_rows(study.prepared, study.recipe)]
    tested = frame.x0.iloc[model.out_of_sample.predictions.index - 1]
    assert len(tested) > 10_000 and not tested.isin(seen).any()
    assert error.rmse == pytest.approx(1, abs=0.03)
    assert "that the search did not see" in error.method


def test_a_large_table_gets_fewer_runs_unless_more_are_asked_for():
    study = Study(table(60_000, 16), "y")
    assert stability(study).resamples == len(noise_baseline(study).shuffles) == 40
    assert stability(study, resamples=45).resamples == 45
