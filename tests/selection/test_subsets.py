import itertools

import pytest

from mlr_core.analysis.selection.exact.solving import local_search
from mlr_core.analysis.selection.exact.tree import SubsetTree
from mlr_core.analysis.selection.problem import Scorer, SubsetProblem
from mlr_core.analysis.study import Study
from mlr_core.base.errors import ChoiceError
from tests.selection.tables import FORMULA, numbers, tangled


@pytest.mark.parametrize(
    ("seed", "criterion", "ending", "keep"),
    [(0, "bic", "", []), (1, "aic", " - 1", []), (2, "adj-r2", "", ["g:c"]), (3, "cp", " - 1", ["twin"])],
)
def test_the_tables_match_fitting_every_model(seed, criterion, ending, keep):
    study = Study(tangled(seed), formula=FORMULA + ending)
    allowed = {
        study.candidates.with_parts([*keep, *itertools.compress(study.terms, on)])
        for on in itertools.product([0, 1], repeat=len(study.terms))
    }
    variance = study.fit().fit.sigma ** 2

    def value(terms):
        model = study.fit(terms)
        cp = model.solution.rss / variance - model.n + 2 * len(model.columns)
        return cp if criterion == "cp" else getattr(model.fit, criterion.replace("-", "_"))

    values = {terms: value(terms) for terms in allowed}
    distinct = sorted({round(each, 7) for each in values.values()}, reverse=criterion == "adj-r2")
    found = study.select("best", criterion=criterion, keep=keep, seconds=600)
    ranking, by_size = found.subsets.ranking, found.subsets.by_size
    assert ranking.value.tolist() == pytest.approx(distinct[:10], abs=1e-6)
    for table in (ranking, by_size):
        assert table.proven.all()
        assert table.value.tolist() == pytest.approx([values[terms] for terms in table.terms])
        assert table.r2.tolist() == pytest.approx([study.fit(terms).fit.r2 for terms in table.terms], abs=1e-12)
    assert found.terms == ranking.terms[0] and found.ending.startswith("Proven")


def test_a_search_that_is_cut_short_says_so():
    study = Study(numbers(), "y")
    for found, why in [
        (study.select("best", seconds=1e-9), "time budget"),
        (study.select("best", cancelled=lambda: True), "cancelled"),
    ]:
        assert not found.subsets.proven and not found.subsets.ranking.proven.any()
        assert "not proven" in found.notes[-1] and why in found.notes[-1]
        assert found.model.terms


def test_it_says_that_it_ignores_the_error_type():
    assert "ignores" in Study(numbers(), "y", se="hc3").select("best", survey=False).notes[0]


def test_p_values_cannot_rank_subsets():
    with pytest.raises(ChoiceError, match="bic"):
        Study(numbers(), "y").select("best", criterion="p")


@pytest.mark.parametrize("seed", range(3))
def test_the_local_search_alone_does_as_well_as_stepwise_selection(seed):
    study = Study(tangled(seed), formula=FORMULA)
    tree = SubsetTree(SubsetProblem.of(study, ["h"]), Scorer("aic", 90), places=1)
    list(local_search(tree.problem, tree.records))
    terms = [study.terms[term] for term in tree.records.ranking[0].terms]
    assert study.candidates.with_parts([*terms, "h"]) == tuple(terms)
    for method in ("backward", "forward", "bidirectional"):
        assert study.fit(terms).fit.aic <= study.select(method, criterion="aic", keep=["h"]).model.fit.aic + 1e-9
