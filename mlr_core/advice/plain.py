"""The plain model's Recipe: every column as it stands. The automatic search always starts there."""

from collections.abc import Collection, Iterable, Iterator

from mlr_core.advice.features import kind_of_inline
from mlr_core.expressions import names_in, parse
from mlr_core.fitting import Fitter, factor_of
from mlr_core.preparing import prepare
from mlr_core.preparing.candidates import parts_of
from mlr_core.reading import Source
from mlr_core.recipe import Recipe, Term, editing
from mlr_core.recipe.preparing import is_inline


def plain_recipe(recipe: Recipe, keep: Collection[str] = ()) -> Recipe:
    """Without curves, thresholds, interactions and all else that an earlier search added, but for the terms in `keep`.

    It needs no rows, so a search on other rows learns nothing from the first.
    """
    choices, search = recipe.preparing, recipe.modelling.search
    for rule in search.recoded if search else ():
        choices = choices.with_rule(
            rule.column, **rule.model_dump(include={"categorical", "merge_below", "no_rare_pool"})
        )

    # A name that is also something else's is locked in backticks.
    locked = {*keep, *(name.replace("`", "") for name in keep)}

    def reduced(terms: Iterable[Term]) -> tuple[Term, ...]:
        found: list[Term] = []
        for term in (each for each in terms if choices.target not in each.columns):
            parts = (*parts_of(term), term)
            found += _columns_behind(term)
            found += (each for each in parts if locked & {each.name, editing.as_fitted(choices, each).name})
        return tuple(dict.fromkeys(found))

    if choices.terms is not None:
        choices = choices.but(terms=reduced((*choices.terms, *choices.extra_terms)), extra_terms=())
    elif search and search.method == "auto":  # the columns behind its terms were candidates already
        given, extra = choices.extra_terms, reduced(choices.extra_terms)
        choices = choices.but(extra_terms=tuple(each for each in extra if each in given or not _is_column(each)))
    else:
        choices = choices.but(extra_terms=reduced(choices.extra_terms))
    recipe = recipe.but(preparing=choices.but(target_transform=None, bounded=False))
    return recipe.with_modelling(off=(), search=None, by_hand=False, each_dummy=False, intercept=True)


def _is_column(term: Term) -> bool:
    return term == Term.over(term.columns[0]) and not is_inline(term.columns[0])


def _columns_behind(term: Term) -> Iterator[Term]:
    for part in term.parts:
        if kind_of_inline(part.column):
            yield from map(Term.over, names_in(parse(part.column[2:-1])))
        else:
            yield Term.over(part.source)


def fitter_for(source: Source, recipe: Recipe) -> Fitter:
    prepared = prepare(source, recipe.preparing)
    return Fitter(prepared.design, factor_of(prepared), recipe, prepared)
