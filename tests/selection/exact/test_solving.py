import itertools

import numpy as np
import pytest

from mlr_core import progress
from mlr_core.analysis.selection.exact import solve
from mlr_core.analysis.selection.problem import Scorer, SubsetProblem

CRITERIA = ["aic", "bic", "adj-r2", "cp"]


def problem_of(blocks, target, needs=(), locked=(), intercept=True):
    columns = np.column_stack([*blocks, target])
    columns = columns - intercept * columns.mean(axis=0)
    edges = np.cumsum([0, *(np.column_stack([block]).shape[1] for block in blocks)])
    needed = np.zeros((len(blocks), len(blocks)), dtype=bool)
    for term, part in needs:
        needed[term, part] = True
    locks = np.isin(np.arange(len(blocks)), locked)
    return SubsetProblem(
        np.linalg.qr(columns / np.linalg.norm(columns, axis=0), mode="r"),
        tuple(np.arange(start, end) for start, end in itertools.pairwise(edges)),
        needed,
        locks | (locks @ needed),
        int(intercept),
    )


def brute_force(problem):
    """(terms, size, rss) of every allowed subset, each from its own singular value decomposition."""
    design = problem.factor[:, :-1]
    target, fits = problem.factor[:, -1], []
    for on in map(np.array, itertools.product([False, True], repeat=len(problem.groups))):
        if not ((problem.locked | (on @ problem.needs)) & ~on).any():
            terms = tuple(np.flatnonzero(on).tolist())
            basis, values, _ = np.linalg.svd(design[:, [column for term in terms for column in problem.groups[term]]])
            rank = int(np.sum(values > 1e-12))
            fits.append((terms, problem.intercept_size + rank, np.sum((basis[:, rank:].T @ target) ** 2)))
    return fits


def assert_matches_brute_force(problem, criterion, rows, rel=1e-8):
    fits = brute_force(problem)
    scorer = Scorer(criterion, rows, fits[-1][2] / (rows - fits[-1][1]))
    solution = solve(problem, scorer, 60)
    truth = {terms: (size, rss) for terms, size, rss in fits}
    for record in solution.ranking + solution.by_size:
        assert (record.size, record.rss) == pytest.approx(truth[record.terms], rel=rel)
    scores = np.sort([scorer.score(rss, size) for _, size, rss in fits])
    distinct = scores[np.diff(scores, prepend=-np.inf) > 1e-8][:10]
    assert [record.score for record in solution.ranking] == pytest.approx(distinct, abs=rows * rel)
    assert solution.proven_places == len(distinct)
    sizes = {size: min(rss for _, other, rss in fits if other == size) for size in {fit[1] for fit in fits}}
    assert {record.size: record.rss for record in solution.by_size} == pytest.approx(sizes, rel=rel)
    assert solution.proven_sizes >= set(sizes)
    assert solve(problem, scorer, 60, survey=False).ranking[0].terms == solution.ranking[0].terms


def correlated(rng, rows, terms, correlation):
    return np.sqrt(1 - correlation) * rng.normal(size=(rows, terms)) + np.sqrt(correlation) * rng.normal(size=(rows, 1))


def tangled(seed, rows=60):
    """Numbers, categories, interactions, locks and, in two seeds of three, exact dependencies."""
    rng = np.random.default_rng(seed)
    a, b, c, d = correlated(rng, rows, 4, rng.choice([0, 0.5, 0.95])).T
    first, second = (np.eye(levels)[rng.permutation(rows) % levels][:, 1:] for levels in (3, 4))
    blocks = [a, first, b * 1e6, second, c, a * b, first * c[:, None], d]
    if seed % 3:
        shared_level = np.column_stack([second[:, 0], (1 - second[:, 0]) * (rng.random(rows) < 0.5)])
        extras = [a + b, d.copy(), shared_level, second[:, :2].sum(axis=1), 1 - first.sum(axis=1)]
        blocks[7:] = [d, *(extras[index] for index in rng.choice(5, 2, replace=False))]
    design = np.column_stack(blocks)
    effects = rng.normal(size=design.shape[1]) * (rng.random(design.shape[1]) < 0.5) * 0.4
    target = design / design.std(axis=0) @ effects + rng.normal(size=rows)
    locked = rng.choice(len(blocks), rng.integers(3), replace=False)
    return problem_of(blocks, target, [(5, 0), (5, 2), (6, 1), (6, 4)], locked, intercept=seed % 5 > 0)


@pytest.mark.parametrize("seed", range(24))
def test_tangled_terms_match_brute_force(seed):
    assert_matches_brute_force(tangled(seed), CRITERIA[seed % 4], 60)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("rows", [13, 200])
def test_correlated_numbers_match_brute_force(criterion, rows):
    rng = np.random.default_rng(rows)
    design = correlated(rng, rows, 10, 0.8)
    target = design[:, :4] @ [1, -1, 0.3, 0.2] + rng.normal(size=rows)
    assert_matches_brute_force(problem_of(list(design.T), target), criterion, rows)


def test_ill_conditioned_powers_match_brute_force():
    rng = np.random.default_rng(0)
    x = rng.uniform(-9, -3, 80)
    problem = problem_of([x**power for power in range(1, 11)], np.sin(2 * x) + 0.01 * rng.normal(size=80))
    assert np.linalg.cond(problem.factor[:, :-1]) > 1e8
    assert_matches_brute_force(problem, "bic", 80, rel=1e-5)


def test_of_equal_models_the_earliest_terms_are_shown():
    a, b, noise = np.random.default_rng(1).normal(size=(3, 50))
    problem = problem_of([a, b, a + b, a, b], 3 * a - 2 * b + noise)
    assert solve(problem, Scorer("bic", 50), 60).ranking[0].terms == (0, 1)


def test_the_smallest_exact_fit_wins():
    design = np.random.default_rng(2).normal(size=(30, 8))
    problem = problem_of(list(design.T), design[:, 2] - design[:, 5])
    assert solve(problem, Scorer("aic", 30, floor=1e-22), 60).ranking[0].terms == (2, 5)


def wide(terms, effect=0.3):
    rng = np.random.default_rng(terms)
    design = correlated(rng, 1000, terms, 0.2)
    return problem_of(list(design.T), effect * design[:, ::5].sum(axis=1) + rng.normal(size=1000))


@pytest.mark.parametrize("criterion", ["aic", "bic"])
def test_a_hundred_terms_are_proven_in_few_nodes(criterion):
    solution = solve(wide(100), Scorer(criterion, 1000), 600, survey=False)
    assert solution.proven_places == 1
    assert solution.nodes < 10_000
    assert set(range(0, 100, 5)) <= set(solution.ranking[0].terms)


def test_a_spent_budget_returns_the_best_found_as_not_proven():
    reports = []
    with progress.watched(lambda share, _: reports.append(share)):
        solution = solve(wide(250, 0.08), Scorer("bic", 1000), 0.4)
    assert (solution.proven_places, solution.proven_sizes, solution.cancelled) == (0, set(), False)
    assert solution.ranking[0].terms
    assert all(0 <= share <= 1 for share in reports)


def test_cancelling_keeps_what_was_found():
    calls = itertools.count()
    with progress.watched(None, stop_early=lambda: next(calls) > 41):
        solution = solve(wide(40), Scorer("aic", 1000), 600)
    assert (solution.proven_places, solution.cancelled) == (0, True)
    assert len(solution.ranking[0].terms) < 40
