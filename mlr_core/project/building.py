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
from mlr_core.project.parts import NamedModel
from mlr_core.project.value import Project

TermKey = frozenset[Variable]
"""A term's identity, which is the same whatever the order of its parts."""


def study_of(opened: OpenProject) -> Study:
    """Return the project's study. It is refused while there is no target, or a question on the reading is open."""
    if opened.question:
        raise opened.question.refusal()
    if opened.study is None:
        raise ChoiceError(NO_TARGET)
    return opened.study


def switches_of(study: Study) -> dict[Term, bool]:
    """Return each whole term, and whether any of it is on."""
    candidates = study.candidates
    on = {candidates[name].term for name in study.current_terms}
    return {candidate.term: candidate.term in on for candidate in candidates.values()}


def formula_in(study: Study) -> str:
    """Return the study's formula as `Model.formula` gives it, even while there are too few rows for a model."""
    return formula_for(study.design, study.candidates, study.recipe, study.current_terms)


def with_typed(opened: OpenProject, formula: str) -> OpenProject:
    """Return the project with exactly the model of a typed formula.

    Terms that the formula leaves out stay as switches that are off. The first formula for a target counts as planned;
    any later one was written after a look at the results.
    """
    before = study_of(opened)
    typed = Study(opened.rows, recipe=_without_formula_choices(before.recipe), formula=formula)
    assert typed.parsed_formula is not None
    target = typed.recipe.preparing.target
    same_target = target == before.recipe.preparing.target
    on_target = opened if same_target else opened.with_target(target)
    result = _with_typed_terms(on_target, typed.parsed_formula.recipe)
    if typed.parsed_formula.names_dummies:
        result = _with_dummies(result, typed.parsed_formula)
        notes = result.notes
    else:
        _, parts_added = candidate_terms(typed.recipe.preparing, typed.source, aside={})
        notes = tuple(parts_added)

    if formula_in(study_of(result)) == formula_in(before):
        result = opened
    elif same_target and _terms_were_chosen(before.recipe):
        result = as_chosen(result)
    return result if result.notes == notes else replace(result, notes=notes)


def _with_typed_terms(opened: OpenProject, typed: Recipe) -> OpenProject:
    """Return the project with a parsed formula's terms, kinds, target transform, absorbed columns and intercept."""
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
            reading = recipe.reading.with_kind(column, "category")
            recipe = recipe.with_rule(column, categorical=False).but(reading=reading)
        if rule.categorical and not categorical:
            recipe = recipe.with_rule(column, reference=None, merge_below=0)
    switches = _switches_left_off(study, wanted, recipe) | wanted
    changed = with_terms(opened, recipe, _in_old_order(study, switches))
    # A category that is named alone is whole, whichever of its dummies were off before.
    keys = set(map(_key, wanted))
    candidates = study_of(changed).candidates
    return with_only(changed, (name for name, candidate in candidates.items() if _is_among(candidate.term, keys)))


def _with_typed_kinds(opened: OpenProject, typed: Recipe) -> OpenProject:
    """Return the project with a column's kind changed wherever the formula writes C(x) for x, or x for C(x)."""
    kinds = opened.kinds
    for column in named_columns(typed.preparing):
        categorical = typed.preparing.rule(column).categorical
        if kinds.get(column) == "number" and categorical != opened.project.recipe.preparing.rule(column).categorical:
            opened = opened.with_kind(column, "category" if categorical else "number")
    return opened


def _with_dummies(opened: OpenProject, formula: Formula) -> OpenProject:
    """Return the project with only the dummies on that the formula names, and notes on any parts they need."""

    def design_for(recipe: Recipe) -> Design:
        return study_of(opened.edited(recipe)).design

    recipe, notes = with_named_dummies(opened.project.recipe, formula.tokens, design_for)
    changed = opened.edited(recipe)
    with_dummies_off = changed.project.recipe.with_modelling(off=recipe.modelling.off)
    changed = changed.at(changed.project.but(recipe=with_dummies_off))
    return replace(changed, notes=tuple(notes))


def _without_formula_choices(recipe: Recipe) -> Recipe:
    """Return the recipe without the choices that a formula makes for itself, such as transforms and C(x)."""
    rules = tuple(rule.but(categorical=False, transform=None) for rule in recipe.preparing.rules)
    return recipe.with_preparing(rules=rules, absorb=(), extra_terms=())


def _switches_left_off(study: Study, wanted: Iterable[Term], recipe: Recipe) -> dict[Term, bool]:
    """Return the present terms that stay, as switches that are off, although the formula leaves them out.

    A term goes if the formula has its column in another form, or if its blanks would cost the model rows.
    """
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
    """Return the switches with each term in its old place, even if its form changed, and new terms last."""
    old = list(switches_of(study))
    by_term = {term: at for at, term in enumerate(old)}
    by_columns = {frozenset(term.columns): by_term[term] for term in reversed(old)}

    def place(term: Term) -> int:
        return by_term.get(term, by_columns.get(frozenset(term.columns), len(old)))

    return {term: switches[term] for term in sorted(switches, key=place)}


def _terms_were_chosen(recipe: Recipe) -> bool:
    """Return whether the user or a search has already chosen this recipe's terms."""
    return recipe.modelling.selected or bool(recipe.modelling.off) or recipe.preparing.names_terms


def with_terms(opened: OpenProject, recipe: Recipe, switches: Mapping[Term, bool]) -> OpenProject:
    """Return the project at `recipe`, with exactly these candidate terms and their parts, switched as given."""
    study = study_of(opened)
    same_candidates = set(map(_key, switches)) == set(map(_key, switches_of(study)))
    if recipe.preparing != study.recipe.preparing or not same_candidates:
        for part in {part for term in switches for part in term.parts if part.transform is None}:
            recipe = recipe.with_rule(part.column, transform=None)
        asked = (editing.as_asked(recipe.preparing, term) for term in switches)
        recipe = recipe.with_preparing(terms=tuple(asked), extra_terms=())
    changed = opened.edited(recipe)
    return switched_on(changed, (term for term, on in switches.items() if on), only=True)


def switched_on(opened: OpenProject, terms: Iterable[Term], only: bool = False) -> OpenProject:
    """Return the project with these terms and their parts on, and with `only`, no others.

    A category that is partly on stays so.
    """
    study = study_of(opened)
    candidates = study.candidates
    current = set(study.current_terms)
    on = switches_of(study)
    keys = {_key(term) for term in terms}
    meant = {name for name, candidate in candidates.items() if _is_among(candidate.term, keys)}
    dummies_off = {name for name, candidate in candidates.items() if on[candidate.term] and name not in current}
    wanted = {name for name in meant if dummies_off.isdisjoint({name, *candidates[name].needs})}
    return with_only(opened, wanted if only else wanted | current)


def with_only(opened: OpenProject, names: Iterable[str]) -> OpenProject:
    """Return the project with these candidates and their parts on, and all the others off."""
    study = study_of(opened)
    kept = study.candidates.with_parts(names)
    off = tuple(name for name in study.terms if name not in kept)
    return opened.at(opened.project.but(recipe=study.recipe.with_modelling(off=off)))


def as_chosen(opened: OpenProject) -> OpenProject:
    """Return the project marked as having had its terms changed after a look at the results."""
    return opened.at(opened.project.but(recipe=opened.project.recipe.with_modelling(by_hand=True)))


def as_planned(recipe: Recipe) -> Recipe:
    """Return the recipe marked, on the user's word, as having had its terms settled before the data was seen."""
    return recipe.with_modelling(by_hand=False, search=None)


def declared_planned(project: Project) -> Project:
    """Return the project with the current model, and each kept one with the same terms, marked as planned.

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


def _key(term: Term) -> TermKey:
    return frozenset(term.parts)


def _is_among(term: Term, keys: set[TermKey]) -> bool:
    return _key(term) in keys or _key(_with_plain_dates(term)) in keys


def _with_plain_dates(term: Term) -> Term:
    """Return the term with each date's elapsed days named as the plain date, which is how a formula writes them."""
    return Term.over(*(part.but(transform=None) if part.transform == "days" else part for part in term.parts))
