import pytest

from mlr_core.analysis.study import Study
from mlr_core.reading import read
from mlr_core.samples import SAMPLES, startups


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.title)
def test_a_sample_fits_on_every_row_that_has_its_target(sample):
    model = Study(read(sample.csv(), name=sample.title), recipe=sample.recipe).fit()
    frame = sample.frame()
    assert len(model.terms) >= 3
    assert model.n == frame[sample.target].count()


def test_marketing_matters_only_when_research_is_off():
    study = Study(startups(), target="Profit")
    assert study.fit().coefficients.p["Marketing Spend"] > 0.1
    assert study.fit(["Administration", "Marketing Spend", "State"]).coefficients.p["Marketing Spend"] < 0.001
