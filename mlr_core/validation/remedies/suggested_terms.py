"""The power and the interaction that would straighten a model most, found from one wider factor."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from mlr_core import text
from mlr_core.checks.linearity import SHARES
from mlr_core.checks.sweep import bends_of
from mlr_core.errors import MlrError
from mlr_core.fitting.distributions import f_log_p
from mlr_core.model import Model
from mlr_core.recipe import Recipe, Term, editing
from mlr_core.study import Study

_STRONGEST_TERMS = 6
_WIDEST_INTERACTION = 12
_FEWEST_IN_LEVEL = 8
_POWER_NAMES = {2: "square", 3: "cube", 4: "fourth power"}


class Option(NamedTuple):
    description: str
    terms: tuple[Term, ...]


class Addition(NamedTuple):
    description: str
    recipe: Recipe
    share: float
    """Of the residual sum of squares, which it explains."""
    log_p: float


def helpful_terms(study: Study, blamed: Sequence[str]) -> list[Addition]:
    """The best power and the best interaction of the blamed and the strongest terms, where they clearly help."""
    model = study.model
    simple = [name for name in model.terms if not model.candidates[name].needs]
    strongest = model.term_tests.log_p[simple].sort_values().index[:_STRONGEST_TERMS]
    names = list(dict.fromkeys([*blamed, *strongest]))
    kinds = [list(_powers(model, names)), list(_interactions(model, names))]
    try:
        wide = study.with_recipe(_with_terms(study, [term for kind in kinds for each in kind for term in each.terms]))
        tried = [[_tried(study, wide, option) for option in kind] for kind in kinds if kind]
    except MlrError:  # the wider model passes a limit on size
        return []
    best = [(min(kind, key=lambda each: each.log_p), len(kind)) for kind in tried]
    helpful = [each for each, among in best if SHARES.grade(each.share, math.exp(each.log_p) * among / 2) != "ok"]
    return sorted(helpful, key=lambda each: each.log_p)


def _powers(model: Model, names: list[str]) -> Iterator[Option]:
    for bend in bends_of(model.solution):
        if bend.term in names:
            variable, name = model.candidates[bend.term].term.parts[0], text.quoted(bend.term)
            yield Option(f"the {_POWER_NAMES[bend.power]} of {name}", (Term.over(variable.but(power=bend.power)),))
            if bend.power == 2:
                both = tuple(Term.over(variable.but(power=power)) for power in (2, 3))
                yield Option(f"the square and cube of {name}", both)


def _interactions(model: Model, names: list[str]) -> Iterator[Option]:
    codings = [model.design.coding_of[model.candidates[name].term.parts[0].base] for name in names]
    # A level of a few rows would get a slope of its own just to fit those.
    variables = dict.fromkeys(each.variable for each in codings if all(n >= _FEWEST_IN_LEVEL for n in each.counts))
    present = {frozenset(model.candidates[name].term.parts) for name in model.asked}
    for pair in combinations(variables, 2):
        width = math.prod(max(len(model.design.coding_of[each.base].levels) - 1, 1) for each in pair)
        if pair[0].column != pair[1].column and width <= _WIDEST_INTERACTION and frozenset(pair) not in present:
            yield Option(f"the interaction of {text.names(each.name for each in pair)}", (Term.over(*pair),))


def _with_terms(study: Study, terms: Sequence[Term]) -> Recipe:
    """The recipe with these terms among the candidates and switched on."""
    candidates, recipe = study.fitter.candidates, study.recipe
    known = {frozenset(each.term.parts) for each in candidates.values()}
    for term in terms:
        if frozenset(term.parts) not in known:
            recipe = editing.with_term(recipe, Term.over(*(editing.as_asked(recipe.preparing, p) for p in term.parts)))
    on = candidates.with_parts(_names_in(study, terms))
    off = tuple(name for name in recipe.modelling.off if name not in on)
    return recipe.with_modelling(off=off)


def _names_in(study: Study, terms: Sequence[Term]) -> list[str]:
    wanted = {frozenset(term.parts) for term in terms}
    return [name for name, each in study.fitter.candidates.items() if frozenset(each.term.parts) in wanted]


def _tried(study: Study, wide: Study, option: Option) -> Addition:
    before = study.model
    after = wide.fitter.solve([*before.asked, *_names_in(wide, option.terms)])
    df, share = before.df_residual - after.df_residual, min(max(1 - after.rss / before.rss, 0), 1 - 1e-15)
    log_p = 0.0
    if df > 0 and after.df_residual > 0:
        log_p = float(f_log_p(share / df / (1 - share) * after.df_residual, df, after.df_residual))
    # Two terms must do twice as well as one, or a cube would come along with every other square.
    return Addition(option.description, _with_terms(study, option.terms), share, log_p / len(option.terms))
