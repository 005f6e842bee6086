"""Formulas that hold only some of a category's dummies, such as `y ~ x + region[north]`.

The whole category is among the candidates. Each dummy is then a term of its own, and those not named are switched off.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, unknown_name
from mlr_core.base.notes import Note
from mlr_core.choices.recipe import Recipe, Term, Variable, editing
from mlr_core.data.preparing import Design
from mlr_core.data.preparing.formula import Dummy, formula_of
from mlr_core.data.preparing.term_algebra import Product, Token, expand
from mlr_core.model.fitting.terms import Candidate, Candidates


def formula_for(design: Design, candidates: Candidates, recipe: Recipe, on: Collection[str]) -> str:
    """The formula of the model with the candidates in `on`. A term that is partly on is written dummy by dummy."""
    included = set(on)
    incomplete = {candidate.whole for name, candidate in candidates.items() if name not in included}
    terms = (
        _as_dummies(design, candidate) if candidate.whole in incomplete else candidate.term
        for name, candidate in candidates.items()
        if name in included
    )
    choices = recipe.preparing
    categorical = [rule.column for rule in choices.rules if rule.categorical]
    has_constant = recipe.modelling.intercept or bool(choices.absorb)
    assert design.target is not None
    return formula_of(design.target, dict.fromkeys(terms), has_constant, categorical, choices.absorb)


def with_named_dummies(
    recipe: Recipe, tokens: Sequence[Token], design_for: Callable[[Recipe], Design]
) -> tuple[Recipe, list[Note]]:
    """The recipe with exactly the formula's terms switched on, and notes on what that took.

    `tokens` are the formula's right side, and `recipe` already has its whole terms among the candidates.
    """
    design = design_for(recipe)
    tokens = [_with_known_level(token, design) if isinstance(token, Dummy) else token for token in tokens]
    recipe, notes = _with_unnamed_references(recipe, design, expand(tokens)[0])
    if notes:
        design = design_for(recipe)

    spelt_out = [piece for token in tokens for piece in _spelt_out(token, design, recipe)]
    products = expand(spelt_out)[0]
    wanted = set(products)
    candidates = Candidates.of(design, each_dummy=True)
    named = [
        name for name, candidate in candidates.items() if frozenset(_as_dummies(design, candidate).parts) in wanted
    ]
    on = candidates.with_parts(named)
    added = [name for name in on if name not in named]
    if added:
        sentence = f"Added {text.names(added)}, since an interaction or a power needs its parts in the model."
        notes.append(Note(sentence, "parts_added"))
        # The parts join the list of terms, or preparing would report their whole categories as added.
        terms = tuple(editing.as_asked(recipe.preparing, term) for term in design.terms)
        recipe = recipe.with_preparing(terms=terms, extra_terms=())

    if not recipe.modelling.each_dummy:
        recipe = editing.with_each_dummy(recipe, True)
    return recipe.with_modelling(off=tuple(name for name in candidates if name not in on)), notes


def _as_dummies(design: Design, candidate: Candidate) -> Term:
    """The candidate's term, with each category replaced by the dummy that the candidate has of it."""
    levels = {part.base: level for part, level in design.columns[candidate.places[0]].parts}
    parts = ((part, levels[part.base]) for part in candidate.term.parts)
    return Term.over(*(part if level is None else Dummy.of_level(part, level) for part, level in parts))


def _with_known_level(dummy: Dummy, design: Design) -> Dummy:
    """The dummy with its level spelt as in the data. A level that the rows in use lack is refused."""
    coding = design.coding_of.get(dummy.category)
    if coding is None or not coding.levels:
        raise ChoiceError(
            f"{text.quoted(dummy.category.name)} is not a category with two levels or more in this model, "
            f"so it has no dummy for {text.quoted(dummy.level)}; leave out the square brackets."
        )
    if dummy.level in coding.levels:
        return dummy
    alike = [level for level in coding.levels if text.folded(level) == text.folded(dummy.level)]
    if len(alike) != 1:
        raise unknown_name("level", dummy.level, coding.levels)
    return dummy.but(level=alike[0])


def _with_unnamed_references(recipe: Recipe, design: Design, products: Iterable[Product]) -> tuple[Recipe, list[Note]]:
    """Move each reference level that the formula asks a dummy for to a level that it does not name, with a note."""
    named: dict[Variable, set[str]] = defaultdict(set)
    for dummy in (part for product in products for part in product if isinstance(part, Dummy)):
        named[dummy.category].add(dummy.level)
    notes = []
    for category, levels in named.items():
        coding = design.coding_of[category]
        if coding.reference not in levels:
            continue
        reference = next((level for level in coding.levels if level not in levels), None)
        if reference is None:
            raise ChoiceError(
                f"The formula has a dummy for every level of {text.quoted(category.name)}; "
                "leave one out as the reference level, or name the category alone."
            )
        recipe = recipe.with_rule(category.column, reference=reference)
        sentence = (
            f"The reference level of {text.quoted(category.name)} is {text.quoted(reference)}, "
            f"since the formula has a dummy for {text.quoted(str(coding.reference))}."
        )
        notes.append(Note(sentence, "reference_moved"))
    return recipe, notes


def _spelt_out(token: Token, design: Design, recipe: Recipe) -> list[Token]:
    """The tokens that stand for one: a category's sum of dummies, or a number in the form in which it is fitted."""
    if isinstance(token, str | Dummy):
        return [token]
    if token.transform is None and token.column in design.input_of:
        is_date = design.input_of[token.column].kind == "date"
        token = token.but(transform="days" if is_date else recipe.preparing.rule(token.column).transform)
    coding = design.coding_of.get(token.base)
    if coding is None or not coding.levels:
        return [token]
    dummies = (Dummy.of_level(token, level) for level in coding.levels if level != coding.reference)
    summands: list[Token] = []
    for dummy in dummies:
        summands += [dummy, "+"]
    return ["(", *summands, "", ")"]
