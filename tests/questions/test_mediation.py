import json
from functools import cache

import numpy as np
import pandas as pd
import pytest

import mlr_core as mlr
from mlr_app.cli import main
from mlr_core.base.errors import MlrError
from mlr_core.model.fitting import path_bootstrap


@cache
def survey(rows=200):
    random = np.random.default_rng(1)
    frame = pd.DataFrame({"x": random.normal(5e3, 2, rows), "age": random.normal(size=rows)})
    frame["arm"] = random.choice(["control", "treated"], rows)
    frame["site"] = random.choice(list("abc"), rows)
    frame["school"] = [f"s{row % 40}" for row in range(rows)]
    frame["w"] = random.uniform(0.5, 2, rows)
    frame["day"] = random.permutation(rows)
    frame["m"] = 0.5 * frame.x + frame.age + (frame.arm == "treated") + random.normal(size=rows)
    frame["k"] = np.exp(0.1 * (frame.x - 5e3) + random.normal(size=rows))
    frame["y"] = 0.3 * frame.x + 0.8 * frame.m - np.log(frame.k) + random.normal(size=rows)
    return frame


def by_hand(frame, weights):
    """The total and direct effect of x, and the indirect ones through m and log(k), from a regression for each."""

    def slopes(target, *columns):
        dummies = pd.get_dummies(frame.site, dtype=float)
        matrix = np.column_stack([*(each - each.mean() for each in columns), frame.age, dummies])
        root = np.sqrt(np.asarray(weights))
        return np.linalg.lstsq(matrix * root[:, None], target * root, rcond=None)[0]

    mediators = [frame.m, np.log(frame.k)]
    direct, *b = slopes(frame.y, frame.x, *mediators)[:3]
    indirect = [slopes(mediator, frame.x)[0] * slope for mediator, slope in zip(mediators, b, strict=True)]
    return [slopes(frame.y, frame.x)[0], direct, *indirect]


@pytest.mark.parametrize("options", [{}, {"weights": "w"}, {"cluster": "school"}, {"order": "day"}], ids=str)
def test_estimates_and_intervals_are_those_of_refitting_every_resample(options):
    frame = survey()
    study = mlr.Study(frame, formula="y ~ site + m + x + log(k) + age", **options)
    found = study.mediation("x", through=["m", "k"], resamples=100)
    effects = [found.total, found.direct, *(mediator.indirect for mediator in found.mediators.values())]
    weights = frame.w if "weights" in options else np.ones(len(frame))
    np.testing.assert_allclose([effect.estimate for effect in effects], by_hand(frame, weights), rtol=1e-8)
    resampler = study.model.splitter.resampler(study.table.frame, np.arange(len(frame)))
    draws = [by_hand(frame, weights * counts[resampler.units.of_row]) for counts in resampler.counts(100)]
    ends = np.quantile(draws, [0.025, 0.975], axis=0).T
    np.testing.assert_allclose([(effect.low, effect.high) for effect in effects], ends, rtol=1e-6)
    assert found.indirect.estimate == pytest.approx(found.paths.estimate.sum())


def test_counts_are_those_of_the_resamples_that_validation_draws():
    study = mlr.Study(survey(), formula="y ~ x", order="day")
    first, second = (study.splitter.resampler(study.table.frame, np.arange(200)) for _ in range(2))
    drawn = np.bincount(first.units.of_row[first.resample().rows], minlength=200)
    np.testing.assert_array_equal(second.counts(1)[0], drawn)


def test_a_mediator_that_the_model_lacks_is_added_and_a_seed_decides_the_interval():
    added = mlr.Study(survey(), formula="y ~ arm").mediation("arm", "m")
    assert added.indirect == mlr.Study(survey(), formula="y ~ arm + m").mediation("arm", ["m"]).indirect
    assert added.indirect.low != mlr.Study(survey(), formula="y ~ arm + m", seed=1).mediation("arm", "m").indirect.low
    means = survey().groupby("arm").y.mean()
    assert added.total.estimate == pytest.approx(means["treated"] - means["control"])


def test_a_level_that_some_resamples_lack_costs_none_of_them_unless_it_is_the_cause():
    frame = survey().assign(rare=["yes"] * 2 + ["no"] * 198)
    study = mlr.Study(frame, formula="y ~ x + m + rare")
    assert study.mediation("x", "m").method == "5,000 resamples of rows"
    assert "did not vary" in " ".join(study.mediation("rare", "m").notes)


def test_pooling_many_rows_keeps_the_interval(monkeypatch):
    study = mlr.Study(survey(4000), formula="y ~ x + m + age")
    whole = study.mediation("x", "m", resamples=2000)
    monkeypatch.setattr(path_bootstrap, "_MOST_UNITS", 1000)
    pooled = study.mediation("x", "m", resamples=2000)
    assert "1,000 random groups of rows" in pooled.method
    assert pooled.indirect.se == pytest.approx(whole.indirect.se, rel=0.1)


@pytest.mark.parametrize(
    ("formula", "cause", "through", "reason"),
    [
        ("y ~ x * age + m", "x", ["m"], "also enters “x:age”"),
        ("y ~ x + m + I(m > 2500)", "x", ["m"], "also enters"),
        ("y ~ x + ns(m, 3)", "x", ["m"], "no single slope"),
        ("y ~ x + arm", "x", ["arm"], "must be a number"),
        ("y ~ site + m", "site", ["m"], "has 3 levels"),
        ("y ~ x + m", "x", ["x"], "different columns"),
        ("y ~ x + m", "x", ["y"], "is the target"),
        ("y ~ x + m", "x", [], "at least one mediator"),
        ("y ~ x + m", "x", ["mm"], "mm"),
        ("y ~ x + m - 1", "x", ["m"], "intercept"),
        ("y ~ x + m | school", "x", ["m"], "absorbed effects"),
    ],
)
def test_what_has_no_mediation_is_refused(formula, cause, through, reason):
    with pytest.raises(MlrError, match=reason):
        mlr.Study(survey(), formula=formula).mediation(cause, through)


def test_the_command_prints_the_paths_and_writes_a_paper_that_quotes_them(tmp_path, capsys):
    survey().to_csv(data := tmp_path / "survey.csv", index=False)
    words = ["mediate", str(data), "--formula", "y ~ x + age", "--cause", "x", "--through", "m", "--through", "k"]
    assert main([*words, "--json", "--report", str(paper := tmp_path / "paper.md"), "--style", "apa"]) == 0
    found = json.loads(capsys.readouterr().out)["mediation"]
    assert [path["name"] for path in found["paths"]] == ["m", "k"]
    assert found["total"]["estimate"] == pytest.approx(found["direct"]["estimate"] + found["indirect"]["estimate"])
    assert f"{found['paths'][0]['low']:.2f}"[:3] in paper.read_text(encoding="utf-8").split("through it was")[1][:90]
    assert main(words) == 0
    assert "Total indirect effect" in capsys.readouterr().out
