import numpy as np
import pandas as pd
import pytest

from mlr_core import Study
from mlr_core.base.errors import ChoiceError, DataError
from mlr_core.model.fitting.gradient import descend


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    a, b = random.normal(size=(2, 80))
    data = pd.DataFrame({"a": 1e6 + 500 * a, "b": 0.001 * (a + b), "g": random.choice(list("pqr"), 80)})
    return data.assign(w=random.uniform(0.5, 2, 80), y=3 * a - b + random.normal(size=80))


def test_its_steps_are_those_of_descent_on_the_normalised_rows(frame):
    descent = descend(Study(frame, "y", terms=["a", "b"]).model.solution, rate=0.3, steps=7)
    x, y = frame[["a", "b"]].to_numpy(), frame.y.to_numpy() - frame.y.mean()
    z, weights, losses = (x - x.mean(axis=0)) / x.std(axis=0), np.zeros(2), []
    for _ in range(7):
        losses.append(np.mean((z @ weights - y) ** 2))
        weights -= 0.3 * z.T @ (z @ weights - y) / len(y)
    assert (descent.outcome, descent.steps) == ("unfinished", 7)
    np.testing.assert_allclose(descent.losses[:-1], losses)
    np.testing.assert_allclose(descent.slopes[1:], weights / x.std(axis=0))


@pytest.mark.parametrize(
    "options",
    [
        {"formula": "y ~ a + b * g"},
        {"formula": "y ~ b + g - 1"},
        {"formula": "y ~ a + b", "weights": "w", "se": "hc3"},
        {"terms": [], "target": "y"},
    ],
)
def test_the_solver_reaches_least_squares(frame, options):
    model = Study(frame, **options, solver="gradient").model
    pd.testing.assert_frame_equal(model.coefficients, Study(frame, **options).model.coefficients, rtol=1e-5)
    assert "gradient descent" in model.notes[0]


def test_the_solver_reports_where_descent_stopped_not_the_exact_answer(frame):
    exact, reached = (Study(frame, "y", solver=solver).model for solver in ("exact", "gradient"))
    np.testing.assert_allclose(reached.solution.slopes, descend(exact.solution, momentum=True).slopes, rtol=1e-13)
    assert 1e-13 < np.abs(reached.estimates / exact.estimates - 1).max() < 1e-6


def test_dependent_columns_and_exact_fits_are_handled_as_usual(frame):
    model = Study(frame.assign(twice=2 * frame.b, y=1 + 1000 * frame.b), "y", solver="gradient").model
    assert "twice" not in model.terms
    assert model.coefficients.estimate["b"] == pytest.approx(1000)
    assert model.coefficients.p.isna().all()


def test_the_rate_at_which_it_diverges_is_the_one_it_states(frame):
    solution = Study(frame, "y").model.solution
    limit = descend(solution, steps=1).stable_below
    assert descend(solution, 0.99 * limit).outcome == "converged"
    for rate in (1.01 * limit, 1e6):
        descent = descend(solution, rate)
        assert descent.outcome == "diverged"
        assert np.isfinite(descent.losses).all()


def test_a_solver_that_does_not_converge_refuses():
    x = np.linspace(100, 101, 40)
    with pytest.raises(DataError, match=r"did not converge in 100,000 steps.*exact solver"):
        Study(pd.DataFrame({"x": x, "y": np.sin(5 * x)}), formula="y ~ I(x^2) + I(x^3)", solver="gradient").fit()


@pytest.mark.parametrize(("rate", "steps"), [(0, 5), (-1, 5), (float("nan"), 5), (0.1, 0)])
def test_senseless_settings_are_refused(frame, rate, steps):
    with pytest.raises(ChoiceError, match="learning rate above zero"):
        descend(Study(frame, "y").model.solution, rate, steps)
