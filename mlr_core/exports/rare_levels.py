"""What a shared model gives away about single rows: all of one or two that decide a term, and much of a rare level."""

from collections.abc import Iterable
from itertools import accumulate, compress

import numpy as np

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.errors import DisclosureError, WayOut
from mlr_core.base.values import Floats
from mlr_core.choices.recipe import Recipe
from mlr_core.data import capabilities
from mlr_core.data.preparing import Coding, Prepared
from mlr_core.data.preparing.learning import FEWEST_LEVEL_ROWS
from mlr_core.exports.row_pairs import PAIR_LEVERAGE, singled_out_pairs
from mlr_core.model.checks.outliers import named_rows
from mlr_core.model.fitting import storing
from mlr_core.model.fitting.column_space import ColumnSpace
from mlr_core.model.fitting.support import lone_rows
from mlr_core.reading import Table

FEWEST_ROWS = FEWEST_LEVEL_ROWS
RISK = f"Some levels have under {FEWEST_ROWS} rows, so the shared model can give away those rows' values"
WAY_OUT = "If the data is private, merge them or take their terms out first."
DISCLOSING_LEVERAGE = 0.999
"""From here up, a row can be recovered to within 3% of each column's scatter."""
_MOST_NAMED = 20
_MORE_THAN_A_PAIR = 3
_PAIR_IS_RECOVERABLE = "could be recovered from a shared model, each by whoever knows the other"


def disclosure(
    model: Model, all_candidates: bool = False, in_model_file: bool = False, in_equation: bool = False
) -> str | None:
    """A sentence on which rows could be recovered from the model's numbers, and why; None if none could.

    This reads the rows again. A model file can hold more of a fit than a report does; `in_model_file` counts that too.
    `in_equation` counts the offset of each level, which gives as much away as a coefficient would.
    """
    if in_model_file or in_equation:
        stored = storing.disclosure(model.design, FEWEST_ROWS if in_model_file else _MORE_THAN_A_PAIR)
        if stored:
            return stored
    if model.prepared is not None:
        return _disclosure_in_rows(model, model.prepared, all_candidates) or _disclosure_in_counts(
            model, all_candidates
        )
    if model.pool.saved is not None and model.pool.saved.holds_a_row:
        return "A row of the data can be recovered from this model, as one or two rows alone decide a term"
    return _disclosure_in_counts(model, all_candidates)


def _disclosure_in_rows(model: Model, prepared: Prepared, all_candidates: bool) -> str | None:
    """A sentence on the rows that decide a term alone, or else on a pair that decides one together; or None."""
    has_leverages = model.centred and not all_candidates and isinstance(prepared.source, Table)
    # A logistic fit's own leverages are weighted by each row's variance, which hides a row that it predicts exactly.
    if has_leverages and capabilities.supports("sums_of_squares", model) and model.rows.leverage.max() < PAIR_LEVERAGE:
        return None
    space, rows_of = model.pool.centred_rows(model.candidates if all_candidates else model.asked)
    lone = lone_rows(prepared.source, rows_of, DISCLOSING_LEVERAGE)
    if lone:
        rows = named_rows(list(lone)).capitalize()
        alone = "it alone decides" if len(lone) == 1 else "each alone decides"
        return f"{rows} could be recovered from a shared model, as {alone} {_terms_decided(space, lone.values())}"
    pairs = singled_out_pairs(prepared.source, rows_of)
    if pairs:
        pair, dummy = next(iter(pairs.items()))
        rows = named_rows(pair).capitalize()
        others = f" (and {text.count(len(pairs) - 1, 'more such pair')})" if len(pairs) > 1 else ""
        return f"{rows}{others} {_PAIR_IS_RECOVERABLE}, as the two alone decide {_terms_decided(space, [dummy])}"
    return None


def _terms_decided(space: ColumnSpace, directions: Iterable[Floats]) -> str:
    """A phrase for the terms that these directions in the column space involve."""
    terms = dict.fromkeys(term for direction in directions for term in space.terms_along(direction))
    return f"a part of {text.names(terms, 'or', most=3)}" if terms else "the fit"


def _disclosure_in_counts(model: Model, all_candidates: bool) -> str | None:
    """What the counts of the levels give away, for a model whose rows cannot be searched for such pairs."""
    if capabilities.supports("pair_search", model):
        return None
    shared = {part for column in (model.design.columns if all_candidates else model.columns) for part in column.parts}
    for coding in _rare_codings(model, all_candidates):
        dummies = {level for variable, level in shared if variable == coding.variable}
        singled_out = coding.levels if len(dummies) == len(coding.levels) - 1 else dummies
        for level, rows in zip(coding.levels, coding.counts, strict=True):
            if rows == 2 and level in singled_out:
                name = text.quoted(coding.variable.name)
                return f"The two rows where {name} is {text.quoted(level)} {_PAIR_IS_RECOVERABLE}"
    if capabilities.supports("counts_from_factor", model):
        flags = _rare_flags(model, all_candidates, fewer_than=3)
        if flags:
            return f"The rows that {text.quoted(flags[0])} singles out {_PAIR_IS_RECOVERABLE}"
    return None


def check_shareable(
    model: Model,
    *,
    all_candidates: bool = False,
    allow_rare_rows: bool = False,
    in_model_file: bool = False,
    in_equation: bool = False,
) -> None:
    """Refuse a model from which a row could be recovered.

    Call this before handing over a model's numbers in a file that is not meant to hold rows.
    """
    if allow_rare_rows:
        return
    sentence = disclosure(model, all_candidates, in_model_file, in_equation)
    if sentence:
        ways_out = [WayOut.of(merge_below=FEWEST_ROWS)] if can_merge(model, all_candidates) else []
        ways_out.append(WayOut.of(allow_rare_rows=True))
        raise DisclosureError(f"{sentence}; {remedies(model, all_candidates)}.", *ways_out)


def can_merge(model: Model, all_candidates: bool = False) -> bool:
    """Whether the model has rare levels that can be pooled. A row that stands out by its numbers has none."""
    return merged(model, all_candidates) != model.recipe


def remedies(model: Model, all_candidates: bool = False) -> str:
    """What the user can do about a model that gives rows away, as a clause."""
    first = "merge rare levels" if can_merge(model, all_candidates) else "leave such rows out"
    return f"{first}, take the term out, or accept it"


def _rare_codings(model: Model, all_candidates: bool) -> list[Coding]:
    codings = (model.design if all_candidates else model.own_design).codings
    return [coding for coding in codings if min(coding.counts, default=FEWEST_ROWS) < FEWEST_ROWS]


def rare_levels(model: Model, all_candidates: bool = False) -> dict[str, dict[str, int]]:
    """The row count of each level that has under five rows, by variable and level."""
    return {
        coding.variable.name: {
            level: rows for level, rows in zip(coding.levels, coding.counts, strict=True) if rows < FEWEST_ROWS
        }
        for coding in _rare_codings(model, all_candidates)
    }


def _rare_flags(model: Model, all_candidates: bool, fewer_than: int = FEWEST_ROWS) -> list[str]:
    """The names of the columns of zeros and ones, pairs of levels included, that single out a few rows.

    Under weights or serial errors there are none, since the factor then does not show the counts.
    """
    design = model.design
    factor = model.factor
    if design.weights is not None or design.serial:
        return []
    # R'R is X'X, and X starts with the ones. A column of zeros and ones has a sum equal to its sum of squares.
    r = factor.shifted(np.zeros_like(factor.shift)).r
    sums = r[:, 0] @ r
    squares = np.einsum("ij,ij->j", r, r)
    rarer = np.minimum(sums, factor.rows - sums).round()
    singles_out_few = np.isclose(sums, squares) & (rarer > 0) & (rarer < fewer_than)
    shared = design.columns[1:-1] if all_candidates else model.columns
    return [
        column.name
        for column in compress(design.columns, singles_out_few)
        if column in shared and (len(column.parts) > 1 or column.parts[0][1] is None)
    ]


def rare_names(model: Model, all_candidates: bool = False) -> list[str]:
    """A phrase for each variable: '“Ely” and “Rye” of “town”'."""
    rare = rare_levels(model, all_candidates)
    flags = _rare_flags(model, all_candidates)
    phrases = [f"{text.names(levels, most=_MOST_NAMED)} of {text.quoted(name)}" for name, levels in rare.items()]
    return [*phrases, text.names(flags, most=_MOST_NAMED)] if flags else phrases


def rare_levels_note(model: Model, all_candidates: bool = False) -> str | None:
    """Warn of what sharing a model could give away.

    Parameters
    ----------
    model : Model
        The model that is to be shared.
    all_candidates : bool
        Whether the terms that are off are shared too.

    Returns
    -------
    str or None
        None if there is nothing to warn of.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
    >>> rare_levels_note(model) is None
    True
    """
    phrases = rare_names(model, all_candidates)
    if phrases:
        return f"{RISK}: {'; '.join(phrases)}. {WAY_OUT}"
    sentence = disclosure(model, all_candidates)
    return f"{sentence}. If the data is private, take that term out first." if sentence else None


def merged(model: Model, all_candidates: bool = False) -> Recipe:
    """The model's recipe, with rare levels pooled into one that is not rare itself.

    Where that takes every level, the column drops out. Months and weekdays cannot be pooled.
    """
    recipe = model.recipe
    for coding in _rare_codings(model, all_candidates):
        if not coding.variable.function.levels:
            rule = recipe.preparing.rule(coding.variable.column)
            recipe = recipe.with_rule(rule.column, merge_below=max(_pooling_threshold(coding), rule.merge_below))
    return recipe


def _pooling_threshold(coding: Coding) -> int:
    """The `merge_below` at which the rarest levels pool into one that has enough rows."""
    counts = sorted(coding.counts)
    enough = (rows for rows, pooled in zip(counts, accumulate(counts), strict=True) if pooled >= FEWEST_ROWS)
    return max(FEWEST_ROWS, next(enough, counts[-1]) + 1)
