"""Whatever features meet, a model shows and draws itself, and takes the rows of an Arrow table."""

import re
from contextlib import suppress
from random import Random

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import mlr_core as mlr
from mlr_core.exports.model_file import model_bytes
from mlr_core.notebook.plots import KINDS
from tests.crossing.drawing import draw_project


@pytest.mark.parametrize("seed", range(8))
def test_a_model_is_at_home_in_a_notebook(seed):
    opened = draw_project(Random(seed), yes_no=seed % 4 == 3)
    model = opened.model
    frame = opened.table.frame.reset_index(drop=True)
    pd.testing.assert_frame_equal(model.predict(pa.Table.from_pandas(frame)), model.predict(frame))
    assert np.allclose(model.fitted + model.residuals, model.rows.actual)

    from_file = mlr.load_model(model_bytes(model, allow_rare_rows=True))
    shown = [opened.table, opened.study, model.fit, model.summary(), from_file.summary(), mlr.report_card(model)]
    for name in model.inputs:
        for question in (model.means, model.slopes, model.gap):
            with suppress(mlr.MlrError):
                shown.append(question(name))
        with suppress(mlr.MlrError):
            shown.append(model.solve(maximize=True, vary=[name]))
    for result in shown:
        assert not re.search(r"\b(nan|inf|None)\b|np\.", str(result) + result._repr_html_())

    drawn = []
    for each in (model, from_file):
        for kind in KINDS:
            with suppress(mlr.MlrError):
                drawn.append(each.plot(kind, next(iter(each.inputs)) if kind == "effect" else None))
    assert len(drawn) >= 8
