"""A fit in words: its equation, its dependencies and its notes."""

import math
from collections.abc import Sequence
from dataclasses import replace

from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.base.values import Floats
from mlr_core.data import capabilities
from mlr_core.data.preparing import ONES, Design, DesignColumn
from mlr_core.model.fitting import FitResult, describing
from mlr_core.model.fitting.dependencies import Dependencies, Identity
from mlr_core.model.fitting.inference import FLAT_REASON
from mlr_core.model.fitting.other_solvers import solver_notes
from mlr_core.model.fitting.result import OPTIMISM
from mlr_core.model.fitting.solution import Alias
from mlr_core.model.printing import naming, time_words
from mlr_core.model.printing.conditions import cell_words

_MIN_DIGITS = 4
# About how far rounding may move a prediction, in residual standard deviations.
_READING_TOLERANCE = 1e-2
_COPYING_TOLERANCE = 1e-4
# A column is taken to reach this many standard deviations from its mean.
_EXTENT_DEVIATIONS = 5
_MAX_DIGITS = 15
_MOST_ADDENDS = 12
_MOST_ALIAS_NOTES = 30
_MOST_GROUPS_NAMED = 3


def equation(fit: FitResult, most: int | None = None) -> str:
    """The model's equation, with the digits that it takes to reproduce the predictions.

    With `most` addends it is for reading: a curve, or a category of many levels, is one piece, and a coefficient has
    more digits than in the table only where large terms cancel.
    """
    folded = {} if most is None else naming.folded(fit)
    hidden = {place for places in folded.values() for place in places}
    shown = [place for place in range(len(fit.columns)) if place not in hidden]
    pieces = [_folded_addend(fit, name) for name in folded]
    pieces += [term.in_equation for term in describing.unlisted_terms(fit)]
    if shown or not pieces:
        tolerance = _COPYING_TOLERANCE if most is None else _READING_TOLERANCE
        share = tolerance / math.sqrt(max(len(shown[:most]), 1))  # the addends' errors partly cancel
        _, target_deviation = fit.moments(fit.target)
        scatter = 1.0 if math.isnan(fit.sigma) else fit.sigma  # log-odds have their own unit
        allowed = share * max(scatter, _COPYING_TOLERANCE * target_deviation)
        columns = [fit.columns[place] for place in shown]
        estimates = fit.estimates[shown]
        extents = [_extent(fit, column) for column in columns]
        digits = [_digits(estimate, extent, allowed) for estimate, extent in zip(estimates, extents, strict=True)]
        labelled = [replace(column, name=fit.labels.parts(column.name, column.parts)) for column in columns]
        pieces.insert(0, weighted_sum(labelled, estimates, most, digits))
    return f"{naming.left_side(fit)} = {' + '.join(pieces)}"


def _digits(estimate: float, extent: float, allowed: float) -> int:
    """The fewest digits at which rounding an estimate moves its product with `extent` by no more than is allowed."""
    for digits in range(_MIN_DIGITS, _MAX_DIGITS):
        rounded = float(f"{estimate:.{digits}g}")
        if abs(rounded - estimate) * extent <= allowed:
            return digits
    return _MAX_DIGITS


def _folded_addend(fit: FitResult, name: str) -> str:
    first, *others = fit.design.term_named[name].parts
    if first.spline and not others and not first.function.time_term:
        return f"a curve in {fit.labels.variable(first.straight)}"
    return f"the effect of {naming.folded_name(fit, name)}"


def _extent(fit: FitResult, column: DesignColumn) -> float:
    """About the largest size that the column reaches."""
    moments = (fit.moments(variable) for variable, level in column.parts if level is None)
    return math.prod(abs(mean) + _EXTENT_DEVIATIONS * deviation for mean, deviation in moments)


def weighted_sum(
    columns: Sequence[DesignColumn], weights: Floats, most: int | None = None, digits: Sequence[int] | None = None
) -> str:
    """Write the columns with their weights as a sum, such as '50,125 + 0.806 × R&D Spend − Marketing'."""
    addends = []
    if digits is None:
        digits = [_MIN_DIGITS] * len(columns)
    for column, weight, weight_digits in zip(columns, weights.tolist(), digits, strict=True):
        size = text.number(abs(weight), weight_digits)
        if column == ONES:
            product = size
        elif size == "1":
            product = column.name
        else:
            product = f"{size} × {column.name}"
        addends.append(f"{'−' if weight < 0 else '+'} {product}")
    if most is not None and len(addends) > most:
        addends = [*addends[:most], f"+ {len(addends) - most:,} more"]
    whole = " ".join(addends) or "+ 0"
    return whole[2:] if whole[0] == "+" else "−" + whole[2:]


def identity(combination: Identity) -> str:
    """An exact combination of columns written as a sum; '' if it is a constant."""
    return weighted_sum(combination.columns, combination.weights, _MOST_ADDENDS) if combination.columns else ""


def fit_alias_notes(fit: FitResult, dependencies: Dependencies | None = None) -> list[Note]:
    """Notes on the columns left out of a fit, or on these dependencies among its candidates."""
    if dependencies is None:
        dependencies = fit.dependencies
    if not dependencies.aliases:
        return []
    empty = dependencies.empty_cells
    notes = []
    for term, cells in empty.items():
        left_out = [alias.column.name for alias in dependencies.aliases if alias.term == term]
        sentence = (
            f"In the rows in use, no row has {text.listing(map(cell_words, cells), 'or', most=5)}, so that part of "
            f"{text.quoted(term)} cannot be estimated and {text.names(left_out, most=3)} "
            f"{'is' if len(left_out) == 1 else 'are'} left out; merging levels may help."
        )
        notes.append(Note(sentence, "empty_cell", fit.candidates[term].term.columns[0], "warning"))
    others = [alias for alias in dependencies.aliases if alias.term not in empty]
    if dependencies is not fit.dependencies:
        others = [alias for alias in others if not _is_another_form(alias, dependencies, fit.design)]
    return notes + alias_notes(dependencies.among(others))


def _is_another_form(alias: Alias, dependencies: Dependencies, design: Design) -> bool:
    """Whether an alias only repeats another form of its own input, as a spline holds the straight line."""
    repeated = dependencies.main_columns_behind(alias)
    variables = {variable.base for column in (alias.column, *repeated) for variable, _ in column.parts}
    sources = {raw for variable in variables for raw in design.raw_columns(variable.column)}
    return len(variables) > 1 and len(sources) == 1


def alias_notes(dependencies: Dependencies) -> list[Note]:
    """A note for each column that is left out, saying what it equals."""
    of_whole_terms = describing.whole_term_notes(dependencies)
    notes = list(of_whole_terms.values())
    aliases = [alias for alias in dependencies.aliases if alias.term not in of_whole_terms]
    notes += [
        Note(_alias_note(alias, dependencies), "dependent", alias.column.parts[0][0].column, "warning")
        for alias in aliases[:_MOST_ALIAS_NOTES]
    ]
    rest = aliases[_MOST_ALIAS_NOTES:]
    if rest:
        names = text.names(alias.column.name for alias in rest)
        notes.append(Note(f"{names} are left out too, for such reasons.", "dependent", severity="warning"))
    return notes


def _alias_note(alias: Alias, dependencies: Dependencies) -> str:
    name = text.quoted(alias.column.name)
    if sentence := describing.alias_sentence(alias, dependencies):
        return sentence
    if combination := identity(dependencies.identity_of(alias)):
        return f"{name} is left out because it is exactly {combination}; to use it, take one of those out."
    if any(level is not None for _, level in alias.column.parts):
        return f"{name} is left out because it does not vary in the rows in use; merging levels may help."
    return f"{name} is left out because it is constant in the rows in use, so it can explain nothing."


def exact_note(fit: FitResult) -> Note:
    """The warning for a fit that leaves no residuals, with the sum that the target equals."""
    target = fit.target.name
    combination = identity(fit.dependencies.identity_of_target())
    return Note(
        f"The fit is exact ({target} = {combination}), so there are no standard errors or p-values; "
        "if a term is made from the target, take it out.",
        "exact",
        severity="warning",
    )


def notes_on(fit: FitResult) -> list[Note]:
    """What a reader of the model's table must know."""
    notes = fit_alias_notes(fit) + solver_notes(fit) + time_words.notes_on(fit)
    if fit.exact:
        notes.append(exact_note(fit))
    if fit.covariance.repaired:
        repaired = "The two-way clusters gave some negative variances, which were set to zero on standardised columns."
        notes.append(Note(repaired, "repaired", severity="warning"))
    if not fit.centred and capabilities.supports("sums_of_squares", fit):
        uncentred = "Without an intercept R² is uncentred: it cannot be compared with that of a model with one."
        notes.append(Note(uncentred, "no_intercept"))
    notes += separation_notes(fit)
    if fit.covariance.robust:
        notes += _withheld_notes(fit)
    if fit.selected:
        notes.append(Note(OPTIMISM, "optimistic", severity="warning"))
    return notes


def separation_notes(fit: FitResult) -> list[Note]:
    """The warnings for a logistic fit in which some rows have one outcome only, or nearly so."""
    notes = []
    if flat := fit.all_but_separated:
        sentence = f"For {'each of ' if len(flat) > 1 else ''}{text.names(flat, most=4)}, the error and p are withheld"
        notes.append(Note(f"{sentence}: {FLAT_REASON}.", "withheld", severity="warning"))
    separation = fit.separation
    if separation is None:
        return notes
    findings = text.listing(separation.clauses(fit.design), most=_MOST_GROUPS_NAMED)
    infinite = [name for name in fit.withheld if name not in flat]
    withheld = f"{text.names(infinite, most=4)} {'has' if len(infinite) == 1 else 'have'}"
    sentence = (
        f"{findings}. So {withheld} no finite estimate and no test, and the rest is estimated without "
        f"{'that row' if separation.rows == 1 else f'those {separation.rows:,} rows'}. "
        "In the equation a large number stands in for infinity."
    )
    return [Note(sentence, "separation", fit.candidates[separation.terms[0]].term.columns[0], "warning"), *notes]


def _withheld_notes(fit: FitResult) -> list[Note]:
    """A note for the coefficients, and for each term's test, that robust errors withhold."""
    unsupported = fit.covariance.why_unsupported
    reasons = fit.term_tests.withheld
    sentences = [
        f"The robust test of {text.quoted(str(name))} is withheld, as it would reject too often: {reason}."
        for name, reason in reasons[~reasons.isin(["", unsupported, FLAT_REASON])].items()
    ]
    if fit.withheld and fit.separation is None and not fit.all_but_separated:
        opening = "For each of" if len(fit.withheld) > 1 else "For"
        sentences.insert(
            0, f"{opening} {text.names(fit.withheld)}, the error, interval and p are withheld: {unsupported}."
        )
    return [Note(sentence, "withheld", severity="warning") for sentence in sentences]
