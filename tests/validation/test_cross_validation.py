import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from mlr_core import Study, progress
from mlr_core.base.errors import ChoiceError, DataError
from mlr_core.choices.recipe import Recipe
from mlr_core.validation import cross_validate
from mlr_core.validation.refits import run_folds
from mlr_core.validation.replay import Replay


def folds_of(study):
    replay = Replay(study, "Cross-validation", tests=False)
    return list(run_folds(replay, study.splitter.folds(replay.frame, replay.eligible)))


def test_leaving_one_out_gives_the_press_residuals(frame):
    frame = frame[:30]
    result = cross_validate(Study(frame, "y"), folds=len(frame))
    press = smf.ols("y ~ a + b + c + d + g", frame).fit().get_influence().resid_press
    np.testing.assert_allclose(result.predictions.actual - result.predictions.predicted, press, atol=1e-10)
    assert result.rmse == pytest.approx(np.sqrt(np.mean(press**2)))
    assert result.r2 == pytest.approx(1 - np.mean(press**2) / frame.y.var(ddof=0))


@pytest.mark.parametrize("method", ["backward", "best", "lasso"])
def test_changing_a_held_out_row_changes_nothing_learned(frame, selected, method):
    frame.loc[::9, "a"] = np.nan
    recipe = Recipe().with_rule("b", transform="scale").with_rule("g", merge_below=35)
    study = selected(Study(frame, "y", recipe=recipe, missing="mean", outliers="iqr"), method)
    before = folds_of(study)
    changed = frame.copy()
    changed.loc[before[0].predictions.index[0] - 1, ["a", "b", "g", "y"]] = [2.0, 2.0, "r", 24.0]
    after = folds_of(Study(changed, recipe=study.recipe))

    def learned(fold):
        return fold.model.design, fold.model.prepared.rules.fences, fold.model.estimates.tolist()

    assert learned(after[0]) == learned(before[0])
    assert all(learned(new) != learned(old) for new, old in zip(after[1:], before[1:], strict=True))


@pytest.mark.parametrize(
    "options", [{}, {"weights": "w"}, {"order": "d"}, {"cluster": "k", "se": "classical"}, {"intercept": False}]
)
@pytest.mark.parametrize("method", ["all", "backward"])
def test_merged_factors_give_the_numbers_of_preparing_each_fold(frame, selected, monkeypatch, options, method):
    frame = frame.assign(w=np.exp(frame.c), k=np.arange(len(frame)) // 5, once=np.arange(len(frame)) == 70)
    frame = frame.assign(spike=(np.arange(len(frame)) == 90) * 1.0)
    study = selected(Study(frame, formula="y ~ a * g + b + once + spike", **options), method)
    assert Replay(study, "", tests=False).can_skip_preparing
    quick = cross_validate(study, folds=10)
    monkeypatch.setattr(Replay, "can_skip_preparing", False)
    slow = cross_validate(study, folds=10)
    pd.testing.assert_frame_equal(quick.predictions, slow.predictions, rtol=1e-9)
    assert (quick.fold_terms, quick.unseen) == (slow.fold_terms, slow.unseen)


def test_a_search_through_noise_fits_well_and_does_not_validate(selected):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 61))).add_prefix("x")
    result = cross_validate(selected(Study(noise, "x0"), "forward"))
    assert result.fitted.r2 > 0.3
    assert result.r2 < 0
    assert len(set(result.fold_terms)) > 1
    assert "no better than their mean" in result.sentence


def test_clusters_stay_whole(frame):
    frame["firm"] = np.arange(len(frame)) % 15
    result = cross_validate(Study(frame, "y", cluster="firm"))
    assert (result.predictions.fold.groupby(frame.firm.to_numpy()).nunique() == 1).all()
    assert "“firm” clusters" in result.method


def test_no_fold_learns_from_its_future_or_its_own_day(frame):
    frame["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.random.default_rng(0).permutation(120) // 3, "D")
    study = Study(frame, "y", order="day")
    assigned = study.splitter.folds(study.table.frame, np.arange(len(frame)))
    for fold in range(assigned.count):
        training, held_out = assigned.split(fold)
        assert frame.day[training].max() < frame.day[held_out].min()
    assert cross_validate(study).scored == 60


def test_a_level_unseen_in_its_fold_is_counted(frame):
    frame.loc[[3, 50], "g"] = ["only", "alone"]
    result = cross_validate(Study(frame, "y"))
    assert result.unseen == {"g": 2}
    assert result.predictions.index[result.predictions.predicted.isna()].tolist() == [4, 51]
    assert "2 rows in “g”" in result.notes[0]


def test_a_fold_may_lack_the_reference_level(frame):
    frame["k"] = np.where(frame.index == 3, 7, frame.index % 2)
    assert cross_validate(Study(frame, "y", categorical=["k"], reference={"k": 7})).scored == 119


def test_clusters_that_are_also_a_term_are_validated_within(frame):
    frame["firm"] = [f"f{row % 6}" for row in range(len(frame))]
    result = cross_validate(Study(frame, "y", terms=["a", "firm"], cluster="firm"))
    assert result.scored == 120
    assert "“firm” clusters already seen" in result.method


def test_choices_made_by_hand_are_kept_and_named(frame, selected):
    study = selected(Study(frame, "y", exclude_rows=[5, 6]), keep=["c"])
    study = study.with_recipe(study.switched("d", True))
    result = cross_validate(study.with_recipe(study.switched("g", False)))
    assert result.by_hand == ("switching on “d”", "switching off “g”", "locking in “c”", "excluding 2 rows")
    assert all({"c", "d"} <= set(terms) and "g" not in terms for terms in result.fold_terms)
    assert not {5, 6} & set(result.predictions.index)
    assert cross_validate(selected(Study(frame, "y"))).by_hand == ()


def test_errors_are_in_the_targets_own_units(frame):
    frame = frame[:30]
    result = cross_validate(Study(frame, formula="log(y) ~ a + g"), folds=len(frame))
    press = smf.ols("np.log(y) ~ a + g", frame).fit().get_influence().resid_press
    assert result.mae == pytest.approx(np.abs(frame.y - frame.y / np.exp(press)).mean())
    assert "R² of “y” in its own units" in result.sentence


def test_the_test_share_takes_no_part(frame):
    study = Study(frame, "y", test_size=0.25)
    test_rows = study.prepared.test_rows().index
    frame = frame.assign(y=frame.y.mask(frame.index.isin(test_rows - 1), 1e6))
    result = cross_validate(study)
    assert (result.scored, result.rmse) == (90, cross_validate(Study(frame, recipe=study.recipe)).rmse)


def test_an_outlier_is_fenced_from_training_but_still_predicted(frame):
    frame.loc[0, "y"] = 500
    result = cross_validate(Study(frame, "y", outliers="iqr"))
    errors = (result.predictions.actual - result.predictions.predicted).abs()
    assert errors[1] > 400
    assert errors.drop(1).max() < 4


def test_a_column_set_aside_for_its_blanks_does_not_return_in_the_folds(frame):
    frame.loc[:20, "b"] = np.nan
    assert set(cross_validate(Study(frame, "y"), folds=10).fold_terms) == {("a", "c", "d", "g")}


def test_a_fold_that_cannot_be_fitted_is_left_out_and_reported(frame):
    done = []
    with progress.watched(lambda share, _: done.append(share)):
        result = cross_validate(Study(frame.assign(y=(frame.index == 7) * 2.0), "y"), folds=10)
    assert result.scored == 108
    assert "Left out 1 fold that could not be fitted" in result.notes[0]
    assert sorted(set(done)) == pytest.approx(np.arange(10) / 10)


def test_refusals(frame):
    with pytest.raises(DataError, match=r"could not fit any.*too few"):
        cross_validate(Study(frame[:6], "y", terms=list("abcd")), folds=10)
    with pytest.raises(ChoiceError, match="at least 2 folds"):
        cross_validate(Study(frame, "y"), folds=1)


def test_a_listener_hears_of_it_even_without_folds(frame):
    heard = []
    with progress.watched(lambda _, doing: heard.append(doing)):
        cross_validate(Study(frame, "y"))
    assert "Cross-validation" in heard
