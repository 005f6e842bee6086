"""Carries the changes that a user made to the automatic model over to the model that the search finds in a fold.

A fold's curves and thresholds are never quite the study's, so terms are matched by the inputs that they are made from.
"""

from collections.abc import Iterable

from mlr_core.analysis.model import Model
from mlr_core.choices.recipe import Recipe, Term
from mlr_core.validation.repeated_search import Chosen


def with_edits(in_fold: Chosen, found: Chosen, model: Model) -> Recipe:
    """Return a fold's recipe after the changes that lead from what the search `found` on all the rows to `model`.

    Where the user changed the terms of some inputs, the fold takes the user's terms for them. The rest stay its own.
    """
    current = list(dict.fromkeys(model.candidates[name].term for name in model.asked))
    edited = {frozenset(term.inputs) for term in set(current) ^ set(found.terms)}
    given = [term for term in current if frozenset(term.inputs) in edited]
    unwanted = _inputs_of(found.terms) - _inputs_of(current)

    wanted = model.choices.preparing
    preparing = in_fold.recipe.preparing
    for column in _inputs_of(given):
        rule = wanted.rule(column).but(reference=None)
        if rule.categorical != preparing.rule(column).categorical:
            unwanted.add(column)  # the fold's terms take it for the other kind of column
        preparing = preparing.with_rule(column, **rule.model_dump(exclude={"column"}))
    kept = [term for term in in_fold.terms if frozenset(term.inputs) not in edited and unwanted.isdisjoint(term.inputs)]
    if len(current) < len(found.terms):
        kept = _without_newcomers(kept, _inputs_of(current), surplus=len(kept) + len(given) - len(current))

    if wanted.target_transform != found.recipe.preparing.target_transform:
        preparing = preparing.but(target_transform=wanted.target_transform)
    preparing = preparing.but(terms=(*kept, *given), extra_terms=(), bounded=wanted.bounded)
    return in_fold.recipe.but(preparing=preparing).with_modelling(off=(), intercept=model.options.intercept)


def _inputs_of(terms: Iterable[Term]) -> set[str]:
    return {name for term in terms for name in term.inputs}


def _without_newcomers(terms: list[Term], inputs: set[str], surplus: int) -> list[Term]:
    """Drop up to `surplus` terms that use other inputs, the last first, as a user who cut the model down would."""
    newcomers = [term for term in reversed(terms) if not inputs.issuperset(term.inputs)]
    dropped = newcomers[: max(surplus, 0)]
    return [term for term in terms if term not in dropped]
