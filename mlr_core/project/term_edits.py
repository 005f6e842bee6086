"""The changes on offer for one term, and for the model as a whole."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations

from mlr_core.analysis.study import Study
from mlr_core.base import limits, text
from mlr_core.base.errors import ChoiceError
from mlr_core.choices.expressions import Call, Name, Number
from mlr_core.choices.recipe import Kind, Term, Variable, editing, shaping
from mlr_core.choices.recipe.terms import inline_name, is_inline
from mlr_core.model.checks.groups import is_named_as_group
from mlr_core.project import time_edits
from mlr_core.project.building import as_chosen, study_of, switched_on, switches_of, with_only, with_terms
from mlr_core.project.edit import Edit, with_added_terms, with_changed_variable
from mlr_core.project.opened import OpenProject

CURVE_DF = 3
MOST_TERMS_CROSSED = 20
"""All pairs are offered for up to this many terms."""
FIXED_EFFECTS = "Allow for every level, such as each firm, without estimating or showing a dummy for each."
_PAIRS = "Add every pair of the terms that are on, so that the effect of each may depend on the other."
_QUADRATIC = "Add every two-way interaction, and the square of each number."
_FEWEST_ROWS_PER_LEVEL = 10
_FEW_LEVELS = 20
_DEGREES = tuple(map(str, range(2, 11)))


def for_term(opened: OpenProject, name: str) -> list[Edit]:
    """Return the edits in one term's menu."""
    study = study_of(opened)
    term = study.candidates[name].term
    part = term.parts[0]
    edits: list[Edit] = []
    if len(term.parts) == 1 and part.power == 1:
        is_category = bool(study.design.coding_of[part].levels)
        if part.function.time_term != "fourier":
            edits += _for_category(opened, part) if is_category else _for_number(opened, part)
        edits += time_edits.for_variable(opened, part)
    whole = study.candidates[name].whole
    is_dummy = name != whole and len(study.candidates.called(whole)) > 1
    partners = {main.name: main for main in _main_terms(switches_of(study)) if main.columns[0] not in term.columns}
    if partners:

        def interact(other: str) -> OpenProject:
            interaction = Term.over(*term.parts, *partners[other].parts)
            return (
                _with_dummy_interaction(opened, name, interaction)
                if is_dummy
                else with_added_terms(opened, [interaction])
            )

        edits.append(Edit("Interact with", interact, tuple(partners)))
    if not is_dummy:
        return [*edits, Edit("Remove", partial(_without_term, opened, name))]
    return [
        *edits,
        Edit("Remove", partial(_without_dummy, opened, name)),
        Edit(f"Remove all of {text.quoted(whole)}", partial(_without_term, opened, name)),
    ]


def _for_number(opened: OpenProject, part: Variable) -> Iterator[Edit]:
    """Yield the edits of a numeric term: its transform, a curve, its square, a threshold, or its kind."""
    column, choices = part.column, opened.project.recipe.preparing
    source = study_of(opened).design.input_of[column]
    change = partial(with_changed_variable, opened, part)
    if source.kind == "number" and part.transform:
        yield Edit(f"Back to plain {column}", partial(change, transform=None))
    if source.two_valued:
        return
    plain_number = source.kind == "number" and not part.transform
    if plain_number and source.has_range and source.low >= 0:
        label, transform = ("Take the log", "log") if source.low > 0 else ("Take the log of 1 more", "log1p")
        yield Edit(label, partial(change, transform=transform))
    if part.spline:
        yield Edit("Make it a straight line", partial(change, spline=None))
        yield Edit("Degrees of freedom", lambda df: change(spline=int(df)), _DEGREES, str(part.spline))
    else:
        yield Edit("Fit a curve", partial(change, spline=CURVE_DF))
        yield Edit("Add its square", partial(with_added_terms, opened, [Term.over(part.but(power=2))]))
    if plain_number and not part.spline:
        yield Edit("Centre", partial(change, transform="center"))
    if source.kind == "number" and not is_inline(column):
        yield Edit("Add a threshold at", partial(_with_threshold, opened, column), start=f"{float(source.typical):g}")
    if plain_number and source.whole and not part.spline and not choices.rule(column).ranks:
        yield Edit("Treat as a category", partial(_with_kind, opened, column, "category"))


def _for_category(opened: OpenProject, part: Variable) -> Iterator[Edit]:
    """Yield the edits of a categorical term: its reference level, its kind, and absorbing it."""
    recipe = opened.project.recipe
    coding = study_of(opened).design.coding_of[part]
    if part.transform:  # a part of a date
        return

    def with_reference(level: str) -> OpenProject:
        return opened.edited(recipe.with_rule(part.column, reference=level))

    yield Edit("Reference level", with_reference, coding.levels, coding.reference)
    if recipe.preparing.rule(part.column).categorical and opened.kinds[part.column] == "number":
        yield Edit("Treat as a number", partial(_with_kind, opened, part.column, "number"))
    yield Edit("Make it fixed effects", partial(_with_absorbed, opened, part.column), about=FIXED_EFFECTS)


def for_model(opened: OpenProject) -> Iterator[Edit]:
    """Yield the edits of the model as a whole. This reads no rows, since it runs after every flip."""
    study = study_of(opened)
    choices = study.recipe.preparing
    design = study.design
    kinds = study.source.kinds
    mains = _main_terms(term for term, on in switches_of(study).items() if on)
    if 1 <= len(mains) <= MOST_TERMS_CROSSED:
        if len(mains) > 1:
            yield Edit("Two-way interactions", lambda: with_added_terms(opened, _pairs(mains)), about=_PAIRS)
        if any(_can_be_squared(opened, term.parts[0]) for term in mains):
            yield Edit("Full quadratic", partial(_with_full_quadratic, opened, mains), about=_QUADRATIC)
    yield from time_edits.for_model(opened)
    taken = {choices.target, choices.weights, *choices.absorb}
    free = [name for name in kinds if name not in taken and not is_inline(name)]
    modelled = {coding.variable.column for coding in design.codings}
    if unused := tuple(name for name in free if name not in modelled):
        yield Edit("Add a column", partial(_with_column_in_use, opened), unused)
    categories = {coding.variable.column for coding in design.codings if coding.levels}
    groups = tuple(name for name in free if name in categories or name not in modelled or design.input_of[name].whole)
    if design.series and not choices.series:  # each period has one row
        groups = tuple(name for name in groups if name != choices.order)
    if any(kinds[name] != "number" or name in categories or is_named_as_group(name) for name in groups):
        yield Edit("Fixed effects for", partial(_with_absorbed, opened), groups, about=FIXED_EFFECTS)
    for column in (name for name in groups if _has_too_many_levels(study, name)):
        label = f"Fixed effects for {text.quoted(column)}"
        yield Edit(label, partial(_with_absorbed, opened, column), about=FIXED_EFFECTS)
    for column in choices.absorb:
        yield Edit(f"No fixed effects for {text.quoted(column)}", partial(_without_absorbing, opened, column))


def _has_too_many_levels(study: Study, column: str) -> bool:
    """Return whether a category has too many levels for them to be estimated one by one."""
    summary = study.prepared.survey.columns.get(column)
    levels = len(summary.counts) if summary and study.source.kinds[column] == "category" else 0
    levels_the_rows_allow = max(study.factor.rows / _FEWEST_ROWS_PER_LEVEL, _FEW_LEVELS)
    return levels > min(limits.MAX_UNASKED_LEVELS, levels_the_rows_allow)


def _main_terms(terms: Iterable[Term]) -> list[Term]:
    return [term for term in terms if len(term.parts) == 1 and term.parts[0].power == 1]


def _pairs(mains: list[Term]) -> list[Term]:
    pairs = combinations(mains, 2)
    return [Term.over(*one.parts, *other.parts) for one, other in pairs if one.columns != other.columns]


def _can_be_squared(opened: OpenProject, part: Variable) -> bool:
    design = study_of(opened).design
    return not (part.spline or design.coding_of[part].levels or design.input_of[part.column].two_valued)


def _with_full_quadratic(opened: OpenProject, mains: list[Term]) -> OpenProject:
    """Return the project with every square and pair of the main terms, and their numbers centred.

    Uncentred, a factor's own coefficient is its slope where all factors are zero, far from any run, and tests nothing.
    """
    parts = [term.parts[0] for term in mains]
    for place, part in enumerate(parts):
        if _needs_centring(opened, part):
            opened = with_changed_variable(opened, part, transform="center")
            parts[place] = part.but(transform="center")
    squares = [Term.over(part.but(power=2)) for part in parts if _can_be_squared(opened, part)]
    return with_added_terms(opened, [*squares, *_pairs([Term.over(part) for part in parts])])


def _needs_centring(opened: OpenProject, part: Variable) -> bool:
    """Return whether a variable is a plain number that is neither a 0/1 flag nor coded around zero already."""
    study = study_of(opened)
    source = study.design.input_of[part.column]
    # Without an intercept, as in a model of a mixture, centring would change the fit itself.
    if source.kind != "number" or part.transform or part.spline or not study.recipe.modelling.intercept:
        return False
    is_flag = source.two_valued and (source.low, source.high) == (0, 1)
    return not is_flag and source.low != -source.high


def _with_dummy_interaction(opened: OpenProject, dummy: str, interaction: Term) -> OpenProject:
    """Add an interaction, and switch on only those of its columns that are made from this dummy."""
    changed = with_added_terms(opened, [interaction])
    candidates = study_of(changed).candidates
    before = [name for name in study_of(opened).current_terms if name in candidates]
    users = candidates.needing(dummy, candidates)
    made = [name for name in users if set(candidates[name].term.parts) == set(interaction.parts)]
    return with_only(changed, [*before, *made])


def _without_dummy(opened: OpenProject, name: str) -> OpenProject:
    """Take one dummy out of the model, with the terms that need it. The rest of its category stays as it is."""
    study = study_of(opened)
    if name in study.current_terms:
        opened = opened.edited(study.switched(name, on=False))
    whole = text.quoted(study.candidates[name].whole)
    note = f"{text.quoted(name)} is out of the model. It keeps its switch for as long as {whole} is a candidate."
    return replace(opened, notes=(note,))


def _with_threshold(opened: OpenProject, column: str, typed: str) -> OpenProject:
    """Return the project with a term that is 1 where a column is at or above a typed threshold."""
    source = study_of(opened).design.input_of[column]
    try:
        threshold = float(typed)
    except ValueError:
        raise ChoiceError(f"A threshold is a number, and {text.quoted(typed)} is not.") from None
    if not source.low < threshold <= source.high:
        low = text.number(source.low)
        high = text.number(source.high)
        raise ChoiceError(f"{text.quoted(column)} runs from {low} to {high}; put the threshold between the two.")
    return with_added_terms(opened, [Term.over(inline_name(Call(">=", (Name(column), Number(threshold)))))])


def _with_kind(opened: OpenProject, column: str, kind: Kind) -> OpenProject:
    changed = opened.with_kind(column, kind)
    if column not in study_of(changed).design.input_of:
        raise ChoiceError(
            f"{text.quoted(column)} has over {limits.MAX_UNASKED_LEVELS} levels to estimate; use fixed effects."
        )
    return as_chosen(switched_on(changed, [Term.over(column)]))


def _without_term(opened: OpenProject, name: str) -> OpenProject:
    """Return the project without a term and those that need it. A column that no other term has is set aside."""
    study = study_of(opened)
    candidates = study.candidates
    switches = switches_of(study)
    term = candidates[name].term
    gone = {term}
    for member in candidates.called(candidates[name].whole):
        gone |= {candidates[other].term for other in candidates.needing(member, candidates)}
    rest = {other: on for other, on in switches.items() if other not in gone}
    column = term.columns[0]
    choices = study.recipe.preparing
    stands_for_column = len(term.parts) == 1 and not is_inline(column) and not term.parts[0].function.time_term
    if stands_for_column and all(column not in other.columns for other in rest):
        changed = opened.edited(editing.with_role(study.recipe, column, False))
    elif choices.terms is None and gone <= set(choices.extra_terms):
        extra = tuple(other for other in choices.extra_terms if other not in gone)
        changed = opened.edited(study.recipe.with_preparing(extra_terms=extra))
    else:
        changed = with_terms(opened, study.recipe, rest)
    return as_chosen(changed) if switches[term] else changed


def _with_column_in_use(opened: OpenProject, column: str) -> OpenProject:
    recipe = editing.with_role(opened.project.recipe, column, True)
    return as_chosen(opened.edited(recipe))


def _with_absorbed(opened: OpenProject, column: str) -> OpenProject:
    return opened.edited(shaping.with_absorbed(opened.project.recipe, column, True))


def _without_absorbing(opened: OpenProject, column: str) -> OpenProject:
    """Stop absorbing a column. It comes back as a category, unless it has too many levels to be one."""
    recipe = shaping.with_absorbed(opened.project.recipe, column, False)
    if study_of(opened).table.frame[column].nunique() > limits.MAX_UNASKED_LEVELS:
        return opened.edited(editing.with_role(recipe, column, False))
    recipe = recipe.with_rule(column, categorical=opened.kinds[column] == "number")
    return opened.edited(editing.with_role(recipe, column, True))
