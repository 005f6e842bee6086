"""The words and table rows that depend on how a model was fitted.

Tables, reports and pages place these where they belong, and need not know what kind of model they show. For ordinary
least squares most of them are empty.
"""

from typing import NamedTuple

from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.data.preparing import DesignColumn
from mlr_core.data.preparing.absorbed import FixedEffect
from mlr_core.data.series import SerialErrors
from mlr_core.model.fitting.dependencies import Dependencies
from mlr_core.model.fitting.result import FitResult
from mlr_core.model.fitting.solution import Alias


class UnlistedTerm(NamedTuple):
    """A part of a model that has no coefficients to list, as each table and the equation show it."""

    label: str
    """Its row in a paper's table, which says Yes or No for each model."""
    heading: str
    meaning: str
    """Its row in the table of coefficients in words, and the sentence there."""
    in_equation: str


class LeftOut(NamedTuple):
    """Why a term that is switched on has no estimate: in a few words, and as a sentence."""

    note: str
    hint: str


def _effects(fit: FitResult) -> tuple[FixedEffect, ...]:
    return fit.design.absorbed.effects if fit.design.absorbed else ()


def _effect_names(fit: FitResult) -> str:
    return text.listing(fit.labels.name(effect.column) for effect in _effects(fit))


def _level_count(effect: FixedEffect) -> str:
    return text.count(len(effect.levels), "level")


def unlisted_terms(fit: FitResult) -> list[UnlistedTerm]:
    """The parts of the model that have no coefficients to list."""
    terms = []
    for effect in _effects(fit):
        name = fit.labels.name(effect.column)
        term = UnlistedTerm(
            label=f"{name} fixed effects",
            heading=f"{name} ({_level_count(effect)})",
            meaning=f"Fixed effects: rows are compared only with others of the same {name}.",
            in_equation=f"the effect of {name}",
        )
        terms.append(term)
    return terms


def caption_clauses(fit: FitResult) -> list[str]:
    """What a one-line caption says after the model's terms, such as 'with fixed effects for firm'."""
    columns = [effect.column for effect in _effects(fit)]
    clauses = [f"with fixed effects for {text.listing(columns)}"] if columns else []
    return [*clauses, f"with {fit.design.serial.in_words}"] if fit.design.serial else clauses


def how_fitted(fit: FitResult) -> str:
    """A sentence on the rows, the weights, what else was allowed for, and the standard errors."""
    rows = text.count(fit.n, "row")
    if weights := fit.design.weights:
        rows += f" weighted by {text.quoted(fit.labels.name(weights))}"
    if effects := _effects(fit):
        named = (f"{text.quoted(fit.labels.name(effect.column))} ({_level_count(effect)})" for effect in effects)
        rows += f", with fixed effects for {text.listing(named)}"
    if serial := fit.design.serial:
        rows += f", allowing for {_serial_name(serial)}"
    return f"Fitted on {rows}, with {fit.covariance.label}."


def _serial_name(serial: SerialErrors) -> str:
    if serial.kind == "ar1":
        return f"AR(1) errors (Prais–Winsten, ρ = {text.fixed(serial.rate, 2)})"
    return f"a moving level (exponential smoothing, α = {text.fixed(serial.rate, 2)})"


def method_sentences(fit: FitResult) -> list[str]:
    """What a paper's account of the method says after naming the target and the terms."""
    if serial := fit.design.serial:
        return [f"The fit allowed for {_serial_name(serial)}."]
    return [f"Fixed effects of {_effect_names(fit)} were absorbed."] if _effects(fit) else []


def other_r2(fit: FitResult) -> dict[str, float]:
    """The kinds of R² that this model has besides the plain and the adjusted one, by the word that goes before R²."""
    return {"within": fit.fit.within_r2} if _effects(fit) else {}


def shared_r2_name(fit: FitResult) -> str:
    """The name of the R² that the terms' shares add up to."""
    name = fit.family.words.explained
    return f"within {name}" if _effects(fit) else name


def explained_by_terms(fit: FitResult, variation: str) -> str:
    """Narrows a phrase such as 'variation in sales' to the part that the terms can explain."""
    return f"{variation} within {_effect_names(fit)}" if _effects(fit) else variation


def rows_predicted_alike(fit: FitResult) -> str:
    """Which rows get the same prediction from a model without terms."""
    return f"every row of the same {_effect_names(fit)}" if _effects(fit) else "every row"


def why_left_out(fit: FitResult, term: str) -> LeftOut:
    """Why a term that is switched on has no estimate."""
    if term in fit.solution.swallowed:
        return LeftOut("absorbed", "The fixed effects already account for it.")
    return LeftOut("repeats other terms", "The notes below say what it repeats.")


def whole_term_notes(dependencies: Dependencies) -> dict[str, Note]:
    """By term, a note for each one that is left out whole for a reason other than the model's other terms."""
    return {term: _swallowed_note(term, column, dependencies) for term, column in dependencies.swallowed.items()}


def _swallowed_note(term: str, column: DesignColumn, dependencies: Dependencies) -> Note:
    """The note for a term that absorbed effects explain in full.

    For a part of an interaction that is expected, as in a difference in differences, so it is no warning.
    """
    variables = {part for part, _ in column.parts}
    is_part = any(variables < {part for part, _ in kept.parts} for kept in dependencies.kept)
    why = "; its interaction is still estimated" if is_part else ": it does not vary beyond them"
    sentence = f"{text.quoted(term)} is left out because the fixed effects swallow it{why}."
    return Note(sentence, "dependent", column.parts[0][0].column, "info" if is_part else "warning")


def alias_sentence(alias: Alias, dependencies: Dependencies) -> str:
    """Why a column is left out, where no equation in the other columns can say it; otherwise ''."""
    if not dependencies.within_effects:
        return ""
    name = text.quoted(alias.column.name)
    if not alias.weights.any():
        return f"{name} is left out because the fixed effects swallow it: it does not vary beyond them."
    others = dependencies.terms_behind(alias)
    return f"{name} is left out because the fixed effects and {text.names(others)} together swallow it."
