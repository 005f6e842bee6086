"""Translates between a Recipe and the terms that advice works with, in both directions."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from mlr_core.analysis.advice.features import Feature, FeatureKind, SearchTerm, kind_of_inline, product_of, recipe_term
from mlr_core.analysis.advice.input_forms import InputForms, plain_variables
from mlr_core.analysis.advice.sample import SearchSample
from mlr_core.base.values import labels_of
from mlr_core.choices.expressions.history import is_history
from mlr_core.choices.recipe import Recipe, Term, Variable, editing
from mlr_core.choices.recipe.terms import is_inline
from mlr_core.choices.transforms import Logarithm
from mlr_core.data.preparing import Coding, prepare
from mlr_core.data.preparing.candidates import candidate_terms, parts_of
from mlr_core.data.preparing.learning import FEWEST_LEVEL_ROWS
from mlr_core.model.fitting import TermPool
from mlr_core.reading import Source

_TermKey = frozenset[Variable]
"""Identifies a term whatever the order of its parts."""


def plain_recipe(recipe: Recipe, keep: Collection[str] = ()) -> Recipe:
    """Return the recipe of the plain model: every column as it stands, and the terms named in `keep`.

    Curves, thresholds, interactions and all else that an earlier search added are removed. No rows are needed, so a
    search on other rows learns nothing from the first.
    """
    choices = recipe.preparing
    search = recipe.modelling.search
    if search:
        for rule in search.recoded:
            settings = rule.model_dump(include={"categorical", "merge_below", "no_rare_pool"})
            choices = choices.with_rule(rule.column, **settings)

    # A locked name has backticks if it could otherwise be read as something else.
    locked = {*keep, *(name.replace("`", "") for name in keep)}

    def plain_terms(terms: Iterable[Term]) -> tuple[Term, ...]:
        plain: list[Term] = []
        for term in terms:
            if choices.target in term.columns:
                continue
            plain += (each for each in _columns_behind(term) if choices.target not in each.columns)
            for part in (*parts_of(term), term):
                if part.name in locked or editing.as_fitted(choices, part).name in locked:
                    plain.append(part)
        return tuple(dict.fromkeys(plain))

    if choices.terms is not None:
        choices = choices.but(terms=plain_terms((*choices.terms, *choices.extra_terms)), extra_terms=())
    else:
        extra_terms = plain_terms(choices.extra_terms)
        if search and search.method == "auto":  # the columns behind its terms were candidates already
            extra_terms = tuple(term for term in extra_terms if term in choices.extra_terms or not _is_column(term))
        choices = choices.but(extra_terms=extra_terms)
    recipe = recipe.but(preparing=choices.but(target_transform=None, bounded=False, serial=None, trend_pace=1.0))
    return recipe.with_modelling(off=(), blocks=(), search=None, by_hand=False, each_dummy=False, intercept=True)


def _is_column(term: Term) -> bool:
    return term == Term.over(term.columns[0]) and not is_inline(term.columns[0])


def _columns_behind(term: Term) -> Iterator[Term]:
    """Yield a plain term for each column that a term is made from."""
    for part in term.parts:
        if part.function.time_term:
            continue
        if kind_of_inline(part.column) or (part.calculation and is_history(part.calculation)):
            yield from map(Term.over, part.inputs)
        else:
            yield Term.over(part.source)


def pool_for(source: Source, recipe: Recipe) -> TermPool:
    """Prepare the rows by a recipe, and return the pool of its candidate terms."""
    prepared = prepare(source, recipe.preparing)
    return TermPool.of_prepared(prepared, recipe)


def search_terms_of(sample: SearchSample, inputs: Mapping[str, InputForms], names: Collection[str]) -> list[SearchTerm]:
    """Return the candidates with these names as search terms, coded exactly as the study codes them.

    Call this before any input has made a feature, so that the inputs reuse the study's features.
    """
    candidates = sample.pool.candidates
    terms = []
    for whole in dict.fromkeys(candidates[name].whole for name in names):
        parts = sample.design.term_named[whole].parts
        dummies = candidates.called(whole)
        if all(name in names for name in dummies):
            terms.append(product_of(*(_feature_of(sample, inputs, part) for part in parts)))
        else:  # only some of its dummies are on
            places = (place for name in dummies if name in names for place in candidates[name].places)
            values = sample.encoded([sample.design.columns[place] for place in places])
            terms.append((Feature(Variable(column=whole), "other", _input_names(sample, parts), values),))
    return terms


def _input_names(sample: SearchSample, variables: Iterable[Variable]) -> tuple[str, ...]:
    return tuple(plain.name for variable in variables for plain in plain_variables(variable, sample.design))


def _feature_of(sample: SearchSample, inputs: Mapping[str, InputForms], variable: Variable) -> Feature:
    """Return one of the study's variables as a feature, and register it with its input."""
    design = sample.design
    names = _input_names(sample, [variable])
    kind = _kind_of(variable, design.coding_of[variable.base], names)
    features = inputs[names[0]].features
    key = (variable, kind == "category")
    if key not in features:
        values = sample.encoded([design.column(part) for part in design.parts_of(variable)])
        features[key] = Feature(variable, kind, names, values)
    return features[key]


def _kind_of(variable: Variable, coding: Coding, input_names: Collection[str]) -> FeatureKind:
    if variable.source.name not in input_names:  # it is calculated from those inputs
        inline_kind = kind_of_inline(variable.column)
        return "other" if inline_kind is None else inline_kind
    if variable.power > 1:
        return "other"
    if coding.levels:
        return "category"
    if coding.knots:
        return "curve"
    return "log" if isinstance(variable.function, Logarithm) else "line"


def changed_recipe(
    sample: SearchSample, on: Collection[str], add: Sequence[SearchTerm], drop: Sequence[SearchTerm], scale: str | None
) -> Recipe:
    """Return the recipe of the model that has the candidates in `on`, after terms are added and dropped.

    `scale` becomes the transform of the target.
    """
    categories = (feature for term in add for feature in term if feature.kind == "category")
    recipe, recoded = _with_categories(sample, categories)
    added = {_key(term): term for term in map(recipe_term, add)}
    dropped = {_key(term) for term in map(recipe_term, drop)}

    def stays(term: Term) -> bool:
        needs_numbers = any(part.column in recoded and part != Variable(column=part.column) for part in term.parts)
        key = _key(editing.as_fitted(recipe.preparing, term))
        return not needs_numbers and (key in added or key not in dropped)

    terms = recipe.preparing.terms
    if terms is not None:
        terms = tuple(filter(stays, terms))
    extra_terms = tuple(filter(stays, recipe.preparing.extra_terms))
    recipe = recipe.with_preparing(terms=terms, extra_terms=extra_terms, target_transform=scale)

    present = _candidate_keys(sample, recipe)
    # The part of a dropped interaction may have been a candidate only for that interaction's sake.
    parts = (recipe_term((feature,)) for term in drop if len(term) > 1 for feature in term)
    were_on = {_key(sample.pool.candidates[name].term) for name in on}
    staying = {_key(part): part for part in parts if _key(part) in were_on and _key(part) not in dropped}
    crossed = {frozenset([part]) for key in added if len(key) > 1 for part in key}
    needed = {key: part for key, part in staying.items() if key not in crossed} | added
    for key, term in needed.items():
        if key not in present:
            recipe = editing.with_term(recipe, editing.as_asked(recipe.preparing, term))
    off = []
    for name, candidate in sample.pool.candidates.items():
        key = _key(candidate.term)
        is_on = key in added or (name in on and key not in dropped)
        if key in present and not is_on:
            off.append(name)
    return recipe.with_modelling(off=tuple(off))


def _key(term: Term) -> _TermKey:
    return frozenset(term.parts)


def _candidate_keys(sample: SearchSample, recipe: Recipe) -> set[_TermKey]:
    """Return the candidates of a recipe that has no new calculations, without a pass over the rows."""
    choices = recipe.preparing
    terms = candidate_terms(choices, sample.prepared.source, sample.prepared.set_aside)[0]
    return set(map(_key, terms))


def _with_categories(sample: SearchSample, features: Iterable[Feature]) -> tuple[Recipe, set[str]]:
    """Return the study's recipe with these features as categories, and the numeric columns that this recodes.

    Rare levels are pooled, as they were in the search.
    """
    recipe = sample.pool.recipe
    recoded = set()
    for variable in dict.fromkeys(feature.variable for feature in features if not feature.variable.transform):
        column = variable.column
        coding = sample.design.coding_of.get(variable)
        if coding and coding.levels:
            counts = list(coding.counts)
        else:
            rows_in_use = sample.prepared.rules.used(sample.frame)
            counts = list(labels_of(sample.frame[column]).counts(rows_in_use).values())
            if sample.prepared.source.kinds[column] == "number":
                recipe = recipe.with_rule(column, categorical=True)
                recoded.add(column)
        if min(counts) < FEWEST_LEVEL_ROWS:
            merge_below = max(FEWEST_LEVEL_ROWS, recipe.preparing.rule(column).merge_below)
            recipe = recipe.with_rule(column, merge_below=merge_below, no_rare_pool=True)
    return recipe, recoded
