"""Between a Recipe and advice: the plain model's, a model's terms as products of features, and changed terms again."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from mlr_core.analysis.advice.features import Feature, Kind, Product, kind_of_inline, product_of, term_of
from mlr_core.analysis.advice.sample import Sample
from mlr_core.analysis.advice.sources import InputForms, plain_variables
from mlr_core.base.values import labels_of
from mlr_core.choices.recipe import Recipe, Term, Variable, editing
from mlr_core.choices.recipe.terms import is_inline
from mlr_core.choices.transforms import Logarithm
from mlr_core.data.preparing import prepare
from mlr_core.data.preparing.candidates import candidate_terms, parts_of
from mlr_core.data.preparing.computing import definitions_in
from mlr_core.data.preparing.learning import FEWEST_LEVEL_ROWS
from mlr_core.model.fitting import TermPool
from mlr_core.reading import Source

Key = frozenset[Variable]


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
            yield from map(Term.over, part.inputs)
        else:
            yield Term.over(part.source)


def pool_for(source: Source, recipe: Recipe) -> TermPool:
    prepared = prepare(source, recipe.preparing)
    return TermPool.of_prepared(prepared, recipe)


def products_of(sample: Sample, sources: Mapping[str, InputForms], names: Collection[str]) -> list[Product]:
    """These candidates, exactly as the study codes them. Call it before any source has made a form."""
    candidates, products = sample.pool.candidates, []
    for whole in dict.fromkeys(candidates[name].whole for name in names):
        term, dummies = sample.design.term_named[whole], candidates.called(whole)
        if all(name in names for name in dummies):
            products.append(product_of(*(_feature(sample, sources, part) for part in term.parts)))
        else:  # only some of its dummies are on
            places = (place for name in dummies if name in names for place in candidates[name].places)
            values = sample.encoded([sample.design.columns[place] for place in places])
            products.append((Feature(Variable(column=whole), "other", _behind(sample, term.parts), values),))
    return products


def _behind(sample: Sample, variables: Iterable[Variable]) -> tuple[str, ...]:
    return tuple(each.name for variable in variables for each in plain_variables(variable, sample.design))


def _feature(sample: Sample, sources: Mapping[str, InputForms], variable: Variable) -> Feature:
    design, names = sample.design, _behind(sample, [variable])
    coding = design.coding_of[variable.base]
    kind: Kind = "log" if isinstance(variable.function, Logarithm) else "line"
    if variable.source.name not in names:
        kind = kind_of_inline(variable.column) or "other"
    elif variable.power > 1:
        kind = "other"
    elif coding.levels or coding.knots:
        kind = "category" if coding.levels else "curve"
    made, key = sources[names[0]].made, (variable, kind == "category")
    if key not in made:
        made[key] = Feature(
            variable, kind, names, sample.encoded([design.column(p) for p in design.parts_of(variable)])
        )
    return made[key]


def changed_recipe(
    sample: Sample, on: Collection[str], add: Sequence[Product], drop: Sequence[Product], scale: str | None
) -> Recipe:
    """The study's recipe with the candidates in `on`, but for what is dropped and added, and the target on a scale."""
    pool = sample.pool
    recipe, recoded = _with_categories(sample, (part for term in add for part in term if part.kind == "category"))
    added, dropped = ({_key(term_of(each)): term_of(each) for each in terms} for terms in (add, drop))

    def stays(term: Term) -> bool:
        needs_numbers = any(part.column in recoded and part != Variable(column=part.column) for part in term.parts)
        key = _key(editing.as_fitted(recipe.preparing, term))
        return not needs_numbers and (key in added or key not in dropped)

    terms, extra = recipe.preparing.terms, recipe.preparing.extra_terms
    recipe = recipe.with_preparing(
        terms=terms and tuple(filter(stays, terms)), extra_terms=tuple(filter(stays, extra)), target_transform=scale
    )
    present = _candidates(sample, recipe)
    for key, term in added.items():
        if key not in present:
            recipe = editing.with_term(recipe, editing.as_asked(recipe.preparing, term))
    off = (
        name
        for name, each in pool.candidates.items()
        if (key := _key(each.term)) in present and key not in added and (key in dropped or name not in on)
    )
    return recipe.with_modelling(off=tuple(off))


def _key(term: Term) -> Key:
    return frozenset(term.parts)


def _candidates(sample: Sample, recipe: Recipe) -> set[Key]:
    """What preparing would make of a recipe that has no new calculations, without a pass over the rows."""
    choices, source = recipe.preparing, sample.prepared.source
    inline = [each.name for each in definitions_in(source)[len(choices.compute) :]]
    return set(map(_key, candidate_terms(choices, source.kinds, sample.prepared.set_aside, inline)[0]))


def _with_categories(sample: Sample, features: Iterable[Feature]) -> tuple[Recipe, set[str]]:
    """With these as categories whose rare levels are pooled; and the columns that were numbers until now."""
    recipe, recoded = sample.pool.recipe, set()
    for variable in dict.fromkeys(each.variable for each in features if not each.variable.transform):
        column, coding = variable.column, sample.design.coding_of.get(variable)
        if coding and coding.levels:
            counts = list(coding.counts)
        else:
            counts = list(labels_of(sample.frame[column]).counts(sample.prepared.rules.used(sample.frame)).values())
            if sample.prepared.source.kinds[column] == "number":
                recipe = recipe.with_rule(column, categorical=True)
                recoded.add(column)
        if min(counts) < FEWEST_LEVEL_ROWS:
            below = max(FEWEST_LEVEL_ROWS, recipe.preparing.rule(column).merge_below)
            recipe = recipe.with_rule(column, merge_below=below, no_rare_pool=True)
    return recipe, recoded
