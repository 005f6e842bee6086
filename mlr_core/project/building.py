"""The model as a formula and as switches: two views of one thing. Each function gives the next OpenProject."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from mlr_core.analysis.study import Study
from mlr_core.base.errors import ChoiceError
from mlr_core.choices.recipe import Recipe, Term, Variable, editing
from mlr_core.data.preparing import Design
from mlr_core.data.preparing.candidates import candidate_terms, named_columns
from mlr_core.data.preparing.formula import Formula
from mlr_core.model.fitting.named_dummies import formula_for, with_named_dummies
from mlr_core.model.fitting.solver import NO_TARGET
from mlr_core.project.opened import OpenProject
from mlr_core.project.value import NamedModel, Project

Key = frozenset[Variable]
"""A term, whatever the order of its parts."""


def study_of(opened: OpenProject) -> Study:
    if opened.question:
        raise opened.question.refusal()
    if opened.study is None:
        raise ChoiceError(NO_TARGET)
    return opened.study


def switches_of(study: Study) -> dict[Term, bool]:
    """Each whole term, and whether any of it is on."""
    candidates = study.candidates
    on = {candidates[name].term for name in study.current_terms}
    return {each.term: each.term in on for each in candidates.values()}


def formula_in(study: Study) -> str:
    """As `Model.formula`, but also while there are too few rows for a model."""
    return formula_for(study.design, study.candidates, study.recipe, study.current_terms)


def with_typed(opened: OpenProject, formula: str) -> OpenProject:
    """The model that the formula gives on its own. Terms that it leaves out stay as switches that are off.

    The first formula for a target counts as planned. Any later one was written after a look at the results.
    """
    before = study_of(opened)
    typed = Study(opened.rows, recipe=_undecorated(before.recipe), formula=formula)
    assert typed.parsed_formula is not None
    target = typed.recipe.preparing.target
    same_target = target == before.recipe.preparing.target
    result = _as_typed(opened if same_target else opened.with_target(target), typed.parsed_formula.recipe)
    if typed.parsed_formula.names_dummies:
        result = _with_dummies(result, typed.parsed_formula)
        notes = result.notes
    else:
        _, parts_added = candidate_terms(typed.recipe.preparing, typed.source.kinds, aside={})
        notes = tuple(parts_added)

    if formula_in(study_of(result)) == formula_in(before):
        result = opened
    elif same_target and _was_shaped(before.recipe):
        result = as_chosen(result)
    return result if result.notes == notes else replace(result, notes=notes)


def _as_typed(opened: OpenProject, typed: Recipe) -> OpenProject:
    opened = _with_typed_kinds(opened, typed)
    study = study_of(opened)
    known = {_key(term): term for term in switches_of(study)}
    wanted = {known.get(_key(term), term): True for term in typed.preparing.terms or ()}
    named = {column for term in wanted for column in term.columns}
    recipe = study.recipe.with_preparing(
        target_transform=typed.preparing.target_transform, absorb=typed.preparing.absorb
    ).with_modelling(intercept=typed.modelling.intercept)
    for column in named:
        rule = recipe.preparing.rule(column)
        role = "auto" if rule.role == "aside" else rule.role
        categorical = typed.preparing.rule(column).categorical
        recipe = recipe.with_rule(column, role=role, categorical=categorical)
        if categorical and opened.kinds.get(column) == "date":
            recipe = recipe.with_rule(column, categorical=False).but(
                reading=recipe.reading.with_kind(column, "category")
            )
        if rule.categorical and not categorical:
            recipe = recipe.with_rule(column, reference=None, merge_below=0)
    changed = with_terms(opened, recipe, _in_old_order(study, _left_out(study, wanted, recipe) | wanted))
    # A category that is named alone is whole, whichever of its dummies were off before.
    keys = set(map(_key, wanted))
    candidates = study_of(changed).candidates
    return with_only(changed, (name for name, each in candidates.items() if _is_among(each.term, keys)))


def _with_typed_kinds(opened: OpenProject, typed: Recipe) -> OpenProject:
    """Writing C(x) for x, or x for C(x), changes the column's kind as its card does."""
    kinds = opened.kinds
    for column in named_columns(typed.preparing):
        categorical = typed.preparing.rule(column).categorical
        if kinds.get(column) == "number" and categorical != opened.project.recipe.preparing.rule(column).categorical:
            opened = opened.with_kind(column, "category" if categorical else "number")
    return opened


def _with_dummies(opened: OpenProject, formula: Formula) -> OpenProject:
    """With only those dummies on that the formula names, and notes on any parts that they need."""

    def design_for(recipe: Recipe) -> Design:
        return study_of(opened.edited(recipe)).design

    recipe, notes = with_named_dummies(opened.project.recipe, formula.tokens, design_for)
    changed = opened.edited(recipe)
    changed = changed.at(changed.project.but(recipe=changed.project.recipe.with_modelling(off=recipe.modelling.off)))
    return replace(changed, notes=tuple(notes))


def _undecorated(recipe: Recipe) -> Recipe:
    """Without what a formula says for itself."""
    rules = tuple(rule.but(categorical=False, transform=None) for rule in recipe.preparing.rules)
    return recipe.with_preparing(rules=rules, absorb=(), extra_terms=())


def _left_out(study: Study, wanted: Iterable[Term], recipe: Recipe) -> dict[Term, bool]:
    """Not those that the formula has in another form, nor those whose blanks would cost it rows."""
    parts = {part.base for term in wanted for part in term.parts}
    survey = study.prepared.survey.columns
    named = {part.column for part in parts}

    def stays(part: Variable) -> bool:
        if part.column in named:
            return part.base in parts and (part == part.base or not recipe.preparing.rule(part.column).categorical)
        return part.column not in recipe.preparing.absorb and not survey[part.column].blanks

    keys = {_key(term) for term in wanted}
    return {term: False for term in switches_of(study) if _key(term) not in keys and all(map(stays, term.parts))}


def _in_old_order(study: Study, switches: Mapping[Term, bool]) -> dict[Term, bool]:
    """A row keeps its place, also when its term changes form. New terms come last."""
    old = list(switches_of(study))
    by_term = {term: at for at, term in enumerate(old)}
    by_columns = {frozenset(term.columns): by_term[term] for term in reversed(old)}

    def place(term: Term) -> int:
        return by_term.get(term, by_columns.get(frozenset(term.columns), len(old)))

    return {term: switches[term] for term in sorted(switches, key=place)}


def _was_shaped(recipe: Recipe) -> bool:
    return recipe.modelling.selected or bool(recipe.modelling.off) or recipe.preparing.names_terms


def with_terms(opened: OpenProject, recipe: Recipe, switches: Mapping[Term, bool]) -> OpenProject:
    """`recipe` with exactly these candidates, as they are to be fitted, and their parts."""
    study = study_of(opened)
    if recipe.preparing != study.recipe.preparing or set(map(_key, switches)) != set(map(_key, switches_of(study))):
        for part in {part for term in switches for part in term.parts if part.transform is None}:
            recipe = recipe.with_rule(part.column, transform=None)
        asked = (editing.as_asked(recipe.preparing, term) for term in switches)
        recipe = recipe.with_preparing(terms=tuple(asked), extra_terms=())
    changed = opened.edited(recipe)
    return switched_on(changed, (term for term, on in switches.items() if on), only=True)


def switched_on(opened: OpenProject, terms: Iterable[Term], only: bool = False) -> OpenProject:
    """With these terms and their parts on; with `only`, no others. A category that is partly on stays so."""
    study = study_of(opened)
    candidates = study.candidates
    current = set(study.current_terms)
    on = switches_of(study)
    keys = {_key(term) for term in terms}
    meant = {name for name, each in candidates.items() if _is_among(each.term, keys)}
    dummies_off = {name for name, each in candidates.items() if on[each.term] and name not in current}
    wanted = {name for name in meant if dummies_off.isdisjoint({name, *candidates[name].needs})}
    return with_only(opened, wanted if only else wanted | current)


def with_only(opened: OpenProject, names: Iterable[str]) -> OpenProject:
    """With these candidates and their parts on, and all the others off."""
    study = study_of(opened)
    kept = study.candidates.with_parts(names)
    off = tuple(name for name in study.terms if name not in kept)
    return opened.at(opened.project.but(recipe=study.recipe.with_modelling(off=off)))


def as_chosen(opened: OpenProject) -> OpenProject:
    """The terms were changed after a look at the results."""
    return opened.at(opened.project.but(recipe=opened.project.recipe.with_modelling(by_hand=True)))


def as_planned(recipe: Recipe) -> Recipe:
    """The user's word that these terms were settled before the data was seen."""
    return recipe.with_modelling(by_hand=False, search=None)


def declared_planned(project: Project) -> Project:
    """The current model counts as planned, and so does each kept model that has the same terms.

    A kept model that another search arrived at stays that search's result.
    """
    current = project.recipe

    def declared(model: NamedModel) -> NamedModel:
        same_origin = model.recipe.modelling.search in (None, current.modelling.search)
        same_terms = _term_choices(model.recipe) == _term_choices(current)
        return model.but(recipe=as_planned(model.recipe)) if same_origin and same_terms else model

    return project.but(recipe=as_planned(current), models=tuple(map(declared, project.models)))


def _term_choices(recipe: Recipe) -> tuple[object, ...]:
    """The choices that decide a model's formula, without those about its rows and its errors."""
    choices, modelling = recipe.preparing, recipe.modelling
    forms = ((rule.column, rule.role == "aside", rule.categorical, rule.transform) for rule in choices.rules)
    return (
        (choices.target, choices.target_transform, choices.terms, choices.extra_terms, choices.absorb),
        {(column, *form) for column, *form in forms if any(form)},
        (set(modelling.off), modelling.intercept),
    )


def _key(term: Term) -> Key:
    return frozenset(term.parts)


def _is_among(term: Term, keys: set[Key]) -> bool:
    return _key(term) in keys or _key(_undated(term)) in keys


def _undated(term: Term) -> Term:
    """A date that is named as it is stands for its elapsed days."""
    return Term.over(*(part.but(transform=None) if part.transform == "days" else part for part in term.parts))
