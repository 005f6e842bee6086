"""The plain model's Recipe: every column as it stands. The automatic search always starts there."""

from collections.abc import Collection, Iterable, Iterator

from mlr_core.advice.features import kind_of_inline
from mlr_core.expressions import names_in, parse
from mlr_core.fitting import Fitter, factor_of
from mlr_core.preparing import prepare
from mlr_core.preparing.candidates import parts_of
from mlr_core.reading import Source
from mlr_core.recipe import Recipe, Term, editing


def plain_recipe(recipe: Recipe, keep: Collection[str] = ()) -> Recipe:
    """Without curves, thresholds, interactions and all else that an earlier search added, but for the terms in `keep`.

    It needs no rows, so a search on other rows learns nothing from the first.
    """
    choices, search = recipe.preparing, recipe.modelling.search
    for rule in search.recoded if search else ():
        choices = choices.with_rule(
            rule.column, **rule.model_dump(include={"categorical", "merge_below", "no_rare_pool"})
        )

    def reduced(terms: Iterable[Term]) -> Iterator[Term]:
        for term in terms:
            yield from _columns_behind(term)
            for each in (*parts_of(term), term):
                if each.name in keep or editing.as_fitted(choices, each).name in keep:
                    yield each

    if choices.terms is None:  # then every usable column is a candidate already
        extra = (
            term
            for term in reduced(choices.extra_terms)
            if term in choices.extra_terms or term != Term.over(term.columns[0]) or term.name.startswith("I(")
        )
        choices = choices.but(extra_terms=tuple(dict.fromkeys(extra)))
    else:
        choices = choices.but(
            terms=tuple(dict.fromkeys(reduced((*choices.terms, *choices.extra_terms)))), extra_terms=()
        )
    recipe = recipe.but(preparing=choices.but(target_transform=None, bounded=False))
    return recipe.with_modelling(off=(), search=None, by_hand=False, each_dummy=False, intercept=True)


def _columns_behind(term: Term) -> Iterator[Term]:
    for part in term.parts:
        if kind_of_inline(part.column):
            yield from map(Term.over, names_in(parse(part.column[2:-1])))
        else:
            yield Term.over(part.source)


def fitter_for(source: Source, recipe: Recipe) -> Fitter:
    prepared = prepare(source, recipe.preparing)
    return Fitter(prepared.design, factor_of(prepared), recipe, prepared)
