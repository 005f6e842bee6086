import math

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from mlr_core.analysis.study import Study
from mlr_core.base.errors import ChoiceError, TooFewRowsError
from tests.selection.tables import FORMULA, numbers, tangled


def refitting_search(study, method, criterion, keep, start):
    """The same rules, by a full refit for every move that is considered."""
    known, solve, full = study.candidates, study.fitter.solve, study.fit()
    locked, on, steps = set(known.with_parts(keep)), set(start), []

    def score(terms):
        model = study.fit(terms)
        cp = model.solution.rss / full.fit.sigma**2 + 2 * len(model.columns)
        return {"aic": model.fit.aic, "bic": model.fit.bic, "adj-r2": -1000 * model.fit.adj_r2, "cp": cp}[criterion]

    def weakness(name):
        small, large = solve(on - {name}), solve(on | {name})
        if not (df := len(large.columns) - len(small.columns)):
            return math.inf
        if criterion == "adj-r2":
            return round(math.log(large.rss / large.df_residual / (small.rss / small.df_residual)), 9)
        if criterion != "p":
            return round(score(on | {name}) - score(on - {name}), 7)
        f = (small.rss - large.rss) / df / (large.rss / large.df_residual)
        return round(stats.f.logsf(f, df, large.df_residual) - math.log(0.1), 7)

    while True:
        before = len(steps)
        if method != "backward":
            name = min((n for n in known if n not in on and known[n].needs <= on), key=weakness, default=None)
            if name is None or weakness(name) >= 0:
                return steps
            on.add(name)
            steps.append(("add", name))
        while method != "forward":
            free = [n for n in reversed(known) if n in on - locked and not known.needing(n, on)]
            if not free or weakness(name := max(free, key=weakness)) <= 0:
                break
            on.remove(name)
            steps.append(("remove", name))
        if len(steps) == before:
            return steps


@pytest.mark.parametrize("method", ["backward", "forward", "bidirectional"])
@pytest.mark.parametrize("seed", range(10))
def test_paths_match_a_search_that_refits(method, seed):
    criterion, keep = ["p", "aic", "bic", "adj-r2", "cp"][seed % 5], [[], ["h"], ["a:b"]][seed % 3]
    study = Study(tangled(seed), formula=FORMULA + " - 1" * (seed % 4 == 3), each_dummy=seed == 6)
    found = study.select(method, criterion=criterion, alpha=0.1, keep=keep)
    expected = refitting_search(study, method, criterion, keep, found.start)
    assert [(step.action, step.term) for step in found.steps] == expected
    assert found.model.asked == found.terms


@pytest.mark.parametrize("method", ["backward", "bidirectional"])
@pytest.mark.parametrize("effect", [0, 0.5])
def test_categories_of_many_levels_move_as_in_a_search_that_refits(method, effect):
    random = np.random.default_rng(3)
    g, h = random.integers(24, size=(2, 400))
    frame = pd.DataFrame({"x": random.normal(size=400), "g": g, "h": h, "pairs_of_g": g // 2 % 20})
    frame["y"] = frame.x + effect * (g % 3) + random.normal(size=400)
    study = Study(frame, formula="y ~ x + C(g) + C(h) + C(pairs_of_g)")
    found = study.select(method, criterion="aic")
    assert [(step.action, step.term) for step in found.steps] == refitting_search(study, method, "aic", [], found.start)
    assert found.steps


def test_each_step_has_its_table_and_sentence():
    found = Study(numbers(), "y").select("backward")
    for at, step in enumerate(found.steps):
        before = found.model_at(at)
        assert step.p == pytest.approx(before.term_tests.p.max())
        assert step.sentence == f"Removed “{before.term_tests.p.idxmax()}”: p = {step.p:.3f} > 0.05."
    assert len(found.steps) >= 4


@pytest.mark.parametrize(("criterion", "figure", "decimals"), [("aic", "aic", 2), ("adj-r2", "adj_r2", 4)])
def test_a_sentence_gives_the_models_own_figures(criterion, figure, decimals):
    frame = numbers().assign(w=np.linspace(1, 3, 120))
    found = Study(frame, "y", weights="w").select("forward", criterion=criterion)
    before, after = (getattr(found.model_at(at).fit, figure) for at in (1, 2))
    assert found.steps[1].reason.endswith(f"from {before:.{decimals}f} to {after:.{decimals}f}")


def test_levels_that_could_cycle_are_refused():
    with pytest.raises(ChoiceError, match="cycle"):
        Study(numbers(), "y").select("bidirectional", alpha=0.05, alpha_enter=0.1)


def test_the_levels_to_enter_and_to_stay_are_separate():
    study = Study(numbers(), "y")
    assert study.select("bidirectional", alpha=0.9, alpha_enter=0.8).terms > ("x0", "x1", "x2")
    assert study.select("bidirectional", alpha=0.9, alpha_enter=1e-30).terms == ()


def test_no_term_is_a_model_that_predicts():
    frame = numbers(effects=())
    found = Study(frame, "y").select("backward", alpha=1e-6)
    assert found.terms == () and "no term" in found.summary
    assert found.model.predict(frame.head(2)).predicted.tolist() == pytest.approx([frame.y.mean()] * 2)


@pytest.mark.parametrize("method", ["all", "backward", "bidirectional", "best"])
def test_more_columns_than_rows_is_refused_with_the_way_out(method):
    with pytest.raises(TooFewRowsError, match="forward selection or the lasso"):
        Study(numbers(20, 40), "y").select(method)


@pytest.mark.parametrize(("method", "criterion"), [("forward", "p"), ("forward", "aic"), ("lasso", None)])
def test_more_columns_than_rows_works_forwards(method, criterion):
    found = Study(numbers(20, 40, effects=(8,)), "y").select(method, criterion=criterion)
    assert "x0" in found.model.terms


@pytest.mark.parametrize("method", ["backward", "forward", "bidirectional", "best", "lasso"])
def test_an_exact_fit_keeps_only_what_it_needs(method):
    frame = numbers()
    assert Study(frame.assign(y=2 * frame.x1 - frame.x4 + 7), "y").select(method).terms == ("x1", "x4")


@pytest.mark.parametrize("method", ["backward", "forward", "best", "lasso"])
def test_of_two_copies_the_earlier_stays_unless_the_later_is_locked(method):
    frame = numbers()
    study = Study(frame.assign(twin=frame.x0), "y")
    assert {"x0", "twin"} & set(study.select(method).terms) == {"x0"}
    assert {"x0", "twin"} & set(study.select(method, keep=["twin"]).model.terms) == {"twin"}


def test_a_dependency_between_large_values_is_seen_through_rounding():
    frame = numbers()
    start = 1.7e9 + frame.x0
    found = Study(frame.assign(x0=start, end=start + frame.x1), "y").select("backward")
    assert "end" not in found.start and {"x0", "x1"} <= set(found.terms)


@pytest.mark.parametrize("method", ["backward", "forward"])
def test_robust_errors_decide_the_steps(method):
    frame = numbers()
    found = Study(frame, "y", se="hc3").select(method)
    step = found.steps[1]
    terms = list({*step.terms, step.term})
    fit = sm.OLS(frame.y, sm.add_constant(frame[terms])).fit(cov_type="HC3", use_t=True)
    assert step.p == pytest.approx(fit.pvalues[step.term])


def test_a_withheld_robust_test_falls_back_on_the_classical_one():
    frame = numbers(40, 3).assign(g=list("pqrs") * 10)
    found = Study(frame.assign(y=frame.y + 9 * (frame.g == "q")), "y", se="hc1").select("forward")
    assert "g" in found.terms and "classical" in found.notes[0]


def test_screening_keeps_correlated_terms_with_their_parts_and_locks():
    frame = numbers()
    strong = frame.corr().y.drop("y").abs() >= 0.3
    found = Study(frame, "y").select("correlation", threshold=0.3, keep=["x1"])
    assert set(found.terms) == {*strong.index[strong], "x1"} and not strong.x1
    a, b = np.random.default_rng(0).normal(size=(2, 200))
    product = Study(pd.DataFrame({"a": a, "b": b, "y": a * b + 0.01 * a**3}), formula="y ~ a * b")
    assert product.select("correlation", threshold=0.5).terms == ("a", "b", "a:b")
