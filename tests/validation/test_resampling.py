import numpy as np
import pandas as pd
import pytest

from mlr_core import Study
from mlr_core.data.splitting import Resampler, Units
from mlr_core.validation import noise_baseline, stability
from mlr_core.validation.replay import Replay


def test_a_resample_draws_whole_clusters():
    cluster = np.repeat(np.arange(12), np.arange(1, 13))[::-1]
    rows, draws = Resampler(Units(cluster, 12, cluster="k"), 0).resample()
    assert draws.max() == 11
    for draw in range(12):
        drawn = rows[draws == draw]
        assert drawn.tolist() == np.flatnonzero(cluster == cluster[drawn[0]]).tolist()


def test_a_resample_of_a_series_draws_runs_of_consecutive_moments():
    moment = np.random.default_rng(0).permutation(125)
    rows, _ = Resampler(Units(moment, 125, order="time"), 0).resample()
    assert (np.diff(moment[rows].reshape(25, 5)) % 125 == 1).all()


def test_shuffles_keep_the_values_and_their_dependence():
    random = np.random.default_rng(0)
    cluster = np.repeat(np.arange(60), random.integers(3, 15, 60))
    target = 3 * random.normal(size=60)[cluster] + random.normal(size=len(cluster))
    donors = Resampler(Units(cluster, 60, cluster="k"), 0).shuffle(target)
    assert sorted(donors) == list(range(len(target)))
    assert pd.Series(target[donors]).groupby(cluster).transform("mean").var() > 0.8 * target.var()
    assert abs(np.corrcoef(target, target[donors])[0, 1]) < 0.4

    moment = random.permutation(100)
    donors = Resampler(Units(moment, 100, order="time"), 0).shuffle(moment * 1.0)
    (turn,) = set((moment[donors] - moment) % 100)
    assert 10 <= turn <= 90


def test_real_terms_are_stable_and_noise_is_not(frame, selected):
    result = stability(selected(Study(frame, "y")), resamples=40)
    assert result.table.share[["a", "g"]].min() == 1
    assert result.table.share[["b", "c", "d"]].max() < 0.5
    assert result.sentence.startswith("“a” and “g” are chosen in every resample.")


def test_twins_share_the_resamples(frame, selected):
    frame["twin"] = frame.a + 0.01 * frame.b
    shares = stability(selected(Study(frame, "y", terms=["a", "twin"]), "best"), resamples=40).table.share
    assert shares.sum() == pytest.approx(1, abs=0.15)
    assert shares.min() > 0.05


def test_without_a_search_stability_is_about_significance(frame):
    result = stability(Study(frame, "y"), resamples=30)
    assert (result.table.share == 1).all()
    assert result.shares["a"] == 1 > 0.6 > result.shares["b"]
    assert "in doubt: “b”" in result.sentence


@pytest.mark.parametrize("options", [{"cluster": "k"}, {"order": "c", "se": "hac"}, {"se": "hac"}, {"se": "hc3"}])
def test_robust_errors_are_carried_into_every_run(frame, selected, options):
    study = selected(Study(frame.assign(k=frame.index // 2), "y", terms=["a", "b"], **options))
    assert stability(study, resamples=5).table.significant["a"] == 1
    assert noise_baseline(study, shuffles=5).as_good == 0


def test_the_noise_baseline_shows_what_a_search_finds_in_nothing(selected):
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(100, 21))).add_prefix("x")
    study = selected(Study(noise, "x0"))
    result = noise_baseline(study, shuffles=60)
    assert study.model.fit.p < 0.05 < result.p
    assert 0.45 < result.found_share < 0.85
    assert result.sentence.startswith("Noise could have given this fit")


def test_a_real_signal_beats_noise_and_the_data_is_left_alone(frame, selected):
    original = frame.copy()
    result = noise_baseline(selected(Study(frame, "y")), shuffles=30)
    assert result.p == 1 / 31
    assert result.sentence.startswith("The model beats noise: none of 30")
    pd.testing.assert_frame_equal(frame, original)


@pytest.mark.parametrize("options", [{"weights": "w"}, {}, {"intercept": False}])
def test_skipping_the_preparing_changes_no_number(frame, selected, monkeypatch, options):
    frame.loc[:1, "g"] = "rare"
    study = selected(Study(frame.assign(w=np.exp(frame.c)), "y", **options))
    quick = stability(study, resamples=20).table, noise_baseline(study, shuffles=10).shuffles
    monkeypatch.setattr(Replay, "can_skip_preparing", False)
    pd.testing.assert_frame_equal(quick[0], stability(study, resamples=20).table)
    pd.testing.assert_frame_equal(quick[1], noise_baseline(study, shuffles=10).shuffles)


@pytest.mark.parametrize(("method", "cluster"), [("backward", None), ("lasso", None), ("backward", "firm")])
def test_resamples_repeat_moments_yet_get_newey_west_errors(frame, selected, method, cluster):
    frame = frame.assign(firm=frame.index // 4)
    study = selected(Study(frame, "y", terms=["a", "b"], order="d", cluster=cluster, se="hac"), method)
    result = stability(study, resamples=4)
    assert (result.resamples, result.table.significant["a"]) == (4, 1)


def test_a_withheld_test_is_not_counted_as_non_significant(frame):
    frame = frame.assign(firm=frame.index // 4, treated=(frame.index < 4) * 1.0)
    result = stability(Study(frame, "y", terms=["a", "treated"], cluster="firm"), resamples=4)
    assert list(result.table.significant.isna()) == [False, True]
    assert "treated" not in result.sentence
    assert result.notes[-1].code == "withheld"


def test_the_noise_baseline_names_the_scale_of_its_r2(frame):
    study = Study(frame, formula="log(y) ~ a")
    assert f"R² of {study.model.fit.r2:.3f} for log(y)" in noise_baseline(study, shuffles=2).sentence
