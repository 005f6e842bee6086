import pytest


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    """What is proven must not depend on how busy the machine is."""
    monkeypatch.setattr("mlr_core.analysis.selection.exact.solving.SURVEY_SECONDS", 600)
