import pytest

from mlr_core.samples import startups
from tests.app.harness import App


@pytest.fixture
def app():
    """An empty tab, on the Upload page."""
    return App()


@pytest.fixture
def startups_app(app):
    """A tab with the simulated startups, and Profit as the target."""
    return app.load(startups(), target="Profit", name="startups.csv")
