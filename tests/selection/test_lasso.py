import numpy as np
import pytest
from sklearn.linear_model import lasso_path

from mlr_core.analysis.selection.group_lasso import GroupLasso
from mlr_core.analysis.selection.lasso import reduced_folds
from mlr_core.analysis.study import Study
from tests.selection.tables import FORMULA, numbers, tangled


@pytest.mark.parametrize("rule", ["1se", "min"])
def test_with_numbers_it_is_scikit_learns_lasso(rule):
    frame = numbers()
    study = Study(frame, "y")
    found = study.select("lasso", penalty=rule)
    table, scaled = found.penalties, ((frame - frame.mean()) / frame.std(ddof=0)).to_numpy()

    def path(rows):
        means = rows.mean(axis=0)
        slopes = lasso_path(rows[:, :-1] - means[:-1], rows[:, -1] - means[-1], alphas=table.penalty, tol=1e-10)[1]
        return slopes, means

    folds, squared = study.splitter.folds(frame, np.arange(len(frame))), []
    for training, held_out in map(folds.split, range(folds.count)):
        slopes, means = path(scaled[training])
        unseen = scaled[held_out] - means
        squared.append(((unseen[:, -1:] - unseen[:, :-1] @ slopes) ** 2).mean(axis=0))
    error, se = np.mean(squared, axis=0), np.std(squared, axis=0, ddof=1) / np.sqrt(folds.count)
    assert table.error.tolist() == pytest.approx(error, rel=2e-3)
    chosen = np.argmax(error <= error.min() + se[error.argmin()] * (rule == "1se"))
    assert abs(table.chosen.argmax() - chosen) <= (rule == "min")
    active = path(scaled)[0] != 0
    assert table.terms.tolist() == active.sum(axis=0).tolist()
    assert found.terms == tuple(frame.columns[:-1][active[:, table.chosen.argmax()]])
    assert found.model.estimates == pytest.approx(study.fit(found.terms).estimates)


@pytest.mark.parametrize("rows", [8, 60])
def test_the_group_lasso_meets_its_optimality_conditions(rows):
    rng = np.random.default_rng(rows)
    design, widths = rng.normal(size=(rows, 10)) / np.sqrt(rows), np.array([1, 3, 2, 4])
    target, weights = design[:, :4].sum(axis=1) + 0.1 * rng.normal(size=rows), np.array([0, 3, 2, 4]) ** 0.5
    solver = GroupLasso(widths, weights, np.geomspace(1, 0.01, 8))
    slopes = solver.fit(design, target, 1e-7)
    pulls, limits = (
        solver.group_norms(design.T @ (target[:, None] - design @ slopes)),
        np.outer(weights, solver.penalties),
    )
    on = solver.group_norms(slopes) > 0
    assert pulls[on] == pytest.approx(limits[on], abs=1e-5)
    assert (pulls[~on] <= limits[~on] + 1e-5).all() and on[1:].any() and not on.all()


def test_units_origins_and_reference_levels_change_nothing():
    frame = tangled(4)
    plain = Study(frame, formula=FORMULA).select("lasso")
    moved = frame.assign(b=frame.b / 7 + 1000, y=frame.y * 1000 - 5)
    recoded = Study(moved, formula=FORMULA, reference={"g": "r", "h": "q"}).select("lasso")
    assert recoded.terms == plain.terms != ()
    assert recoded.penalties.error.tolist() == pytest.approx(plain.penalties.error.tolist(), rel=1e-2)


@pytest.mark.parametrize("seed", [0, 1, 2, 5])
def test_every_step_keeps_locks_and_parts(seed):
    study = Study(tangled(seed), formula=FORMULA + " - 1" * (seed % 2))
    found = study.select("lasso", keep=["h"], penalty="min")
    assert found.steps
    for step in found.steps:
        assert "h" in step.terms and study.candidates.with_parts(step.terms) == step.terms


def test_noise_is_left_out():
    assert Study(numbers(effects=()), "y").select("lasso").terms == ()


def totals(study, rows):
    """The rows in some folds, and the sum of their first predictor."""
    count = rows[:, 0] @ rows[:, 0]
    return count, rows[:, 0] @ rows[:, 1] + count * study.fitter.working.shift[1]


def test_folds_keep_clusters_whole():
    frame = numbers(columns=3).assign(firm=np.arange(120) % 10)
    study = Study(frame.assign(x0=frame.firm * 1.5), "y", cluster="firm")
    rows, folds, _ = reduced_folds(study)
    held_out = sorted(totals(study, rows[test])[1] for _, test in folds)
    assert held_out == pytest.approx(18 * np.arange(10), abs=1e-9)


def test_folds_in_time_train_only_on_earlier_rows():
    day = np.random.default_rng(0).permutation(120)
    study = Study(numbers(columns=3).assign(day=day, x0=day + 0.5), "y", order="day")
    rows, folds, _ = reduced_folds(study)
    for training, _ in folds:
        count, total = totals(study, rows[training])
        assert count >= 59.99 and total == pytest.approx(count**2 / 2)
