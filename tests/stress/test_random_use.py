"""Seeded random use of the pages and of the library. MLR_STRESS=50 runs fifty times as many seeds."""

import os
from random import Random

import pytest

from mlr_core.reading import read
from tests.stress import awkward, choices
from tests.stress.monkey import Monkey

pytestmark = pytest.mark.slow

TIMES = int(os.environ.get("MLR_STRESS", "1"))
STEPS = 50
FILES = {f"{name}.csv": awkward.csv_of(name) for name in awkward.TABLES}


@pytest.mark.parametrize("seed", range(3 * TIMES))
def test_any_actions_leave_no_exception_and_the_model_of_the_recipe(seed):
    monkey = Monkey(seed, FILES)
    try:
        for _ in range(STEPS):
            monkey.step()
    finally:
        print(*monkey.trail, sep="\n")


@pytest.mark.parametrize("seed", range(TIMES))
@pytest.mark.parametrize("name", [name for name in FILES if name != "no_numbers.csv"])
def test_any_model_can_be_checked_searched_validated_explained_and_exported(name, seed):
    random, table = Random(f"{name} {seed}"), read(FILES[name], name=name)
    study = next(filter(None, (choices.random_study(random, table) for _ in range(50))))
    print(study.recipe.model_dump_json(exclude_defaults=True))
    for use in choices.ALWAYS_WORK:
        use(random, study)
