import pytest

from mlr_core.project import OpenProject
from tests.project.shop_file import SHOPS


@pytest.fixture(scope="session")
def opened():
    return OpenProject().with_file(SHOPS).with_target("y")
