"""Outliers: does a single row steer the fit, or lie further out than chance allows?

A row steers the fit if its Cook's distance is large or its leverage is 1. It lies far out if its studentised residual
passes a t test with Bonferroni's correction for the number of rows.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.base.values import Positions, label_of
from mlr_core.model.checks.influence import Influence
from mlr_core.model.checks.result import Check, Test, Verdict

WARN_COOK = 0.5
FAIL_COOK = 1.0
FAR_OUT_P = 0.01
MOST_LISTED = 100
_MOST_NOTES = 10


class LoneRow(NamedTuple):
    """A row with leverage 1."""

    row: int
    cause: str
    holds_a_slope: bool
    """Whether a number's slope rests on it. If only dummies do, the other coefficients are unharmed."""


@dataclass(frozen=True, eq=False)
class Outliers:
    """The verdict on outliers, with the rows behind it."""

    check: Check
    listed: pd.DataFrame
    """The `Influence.table` of the rows worth a look, the most influential first."""
    suspects: tuple[int, ...]
    """The source rows behind a warn or fail, the worst first."""
    notes: tuple[Note, ...]


def far_out_limit(influence: Influence) -> float:
    """The studentised residual that any of the rows would pass by chance in 1% of data sets."""
    rows = influence.rows
    return -float(special.stdtrit(rows.df_residual - 1, FAR_OUT_P / 2 / rows.n))


def examine(influence: Influence) -> Outliers:
    """Find the rows that steer the fit, lie far from it or have leverage 1, and judge them."""
    ranked = influence.most_influential(MOST_LISTED)
    full_leverage = np.flatnonzero(influence.leverage == 1)
    distances = np.abs(influence.studentized)
    far = np.flatnonzero(distances > far_out_limit(influence))
    far = far[np.argsort(-distances[far], kind="stable")]
    steering = ranked[influence.cooks_d[ranked] > WARN_COOK]
    listed = influence.table(np.unique(np.concatenate([ranked[:1], steering, far[:MOST_LISTED], full_leverage])))
    lone = _lone_rows(influence, full_leverage)
    verdict, message, suspects = _judge(influence, ranked, far, lone)
    notes = [
        Note(f"Row {row:,} has leverage 1, so the model fits it exactly: {cause}.", "leverage_one")
        for row, cause, _ in lone[:_MOST_NOTES]
    ]
    rest = lone[_MOST_NOTES:]
    if rest:
        notes.append(Note(f"Leverage is 1 in {text.count(len(rest), 'more row')} too.", "leverage_one"))
    if len(far) > MOST_LISTED:
        notes.append(Note(f"Of {len(far):,} rows that lie far from the fit, the {MOST_LISTED} furthest are listed."))
    check = Check("outliers", verdict, message, _tests(influence, ranked))
    return Outliers(check, listed.sort_values("cooks_d", ascending=False, kind="stable"), suspects, tuple(notes))


def _judge(
    influence: Influence, ranked: Positions, far: Positions, lone: list[LoneRow]
) -> tuple[Verdict, str, tuple[int, ...]]:
    """The verdict, its message and the source rows at fault. `ranked` and `far` are positions, the worst first."""
    numbers = influence.rows.numbers
    cooks = influence.cooks_d[ranked]
    for lone_row in lone:
        if lone_row.holds_a_slope:
            message = f"Row {lone_row.row:,} has leverage 1: {lone_row.cause}, and no other row can confirm it."
            return "fail", message, (lone_row.row,)
    if influence.rows.exact:
        return "unknown", "The fit is exact, so no row lies off it.", ()
    if len(ranked) and cooks[0] > WARN_COOK:
        verdict: Verdict = "fail" if cooks[0] > FAIL_COOK else "warn"
        limit = FAIL_COOK if verdict == "fail" else WARN_COOK
        rows = tuple(numbers[ranked[cooks > limit]].tolist())
        return verdict, steering_message(influence, ranked[:1], rows), rows
    if len(far):
        rows = tuple(numbers[far].tolist())
        furthest = abs(influence.studentized[far[0]])
        size = "over 100" if furthest > 100 else text.number(furthest, 2)
        lie = f"lies {size}" if len(far) == 1 else f"lie up to {size}"
        message = (
            f"{rows_as_subject(rows)} {lie} standard deviations from the fit of the other rows, "
            "more than chance explains; no single row steers the coefficients, but such misses widen every interval."
        )
        return "warn", message, rows
    if lone:
        others = f" (as for {text.count(len(lone) - 1, 'more row')})" if len(lone) > 1 else ""
        return "warn", f"Row {lone[0].row:,} has leverage 1{others}: {lone[0].cause}.", ()
    if not len(ranked):
        return "unknown", "The model has no coefficients for a row to move.", ()
    largest = f"the largest Cook's distance is {text.number(cooks[0], 2)}, in row {numbers[ranked[0]]:,}"
    return "ok", f"No single row steers the fit or lies far from it ({largest}).", ()


def shown(rows: pd.DataFrame) -> pd.DataFrame:
    """An `Influence.table` with headings and rounded figures, for people to read."""
    figures = {
        "Cook's distance": rows.cooks_d.map(partial(text.number, digits=3)),
        "Leverage": rows.leverage.map(partial(text.number, digits=3)),
        "Studentised residual": rows.studentized.map(partial(text.fixed, decimals=2)),
    }
    return pd.DataFrame(figures)


def named_rows(numbers: Sequence[int]) -> str:
    """Rows in words, such as 'row 1,301'. In a longer list thousands get no commas, which would read as more rows."""
    listed = text.listing(f"{number:,}" if len(numbers) < 3 else number for number in numbers)
    return f"{'row' if len(numbers) == 1 else 'rows'} {listed}"


def rows_as_subject(numbers: Sequence[int]) -> str:
    """Rows as the start of a sentence: by their numbers if they are few, else by their count and the first."""
    if len(numbers) > 3:
        return f"{len(numbers):,} rows, such as row {numbers[0]:,},"
    return named_rows(numbers).capitalize()


def steering_message(influence: Influence, worst: Positions, rows: tuple[int, ...]) -> str:
    """The message on the row that steers the fit most.

    Its move is in the standard errors of the model's own table, whereas DFBETAS uses those without the row.
    """
    moves = influence.moves(worst).iloc[0].abs().fillna(0)
    if influence.rows.column_space.intercept and len(moves) > 1:
        moves = moves.iloc[1:]
    also = ""
    if len(rows) == 2:
        also = ", as does 1 more row"
    elif len(rows) > 2:
        also = f", as do {len(rows) - 1} more rows"
    return (
        f"Row {rows[0]:,} steers the fit (Cook's distance {text.number(influence.cooks_d[worst[0]], 3)}){also}: "
        f"alone it moves the coefficient of {text.quoted(str(moves.idxmax()))} by {text.number(moves.max(), 2)} "
        "classical standard errors."
    )


def _tests(influence: Influence, ranked: Positions) -> tuple[Test, ...]:
    rows = influence.rows
    furthest = float(np.fmax.reduce(np.abs(influence.studentized)))
    p = float(np.minimum(2 * rows.n * special.stdtr(rows.df_residual - 1, -furthest), 1))
    cook = float(influence.cooks_d[ranked[0]]) if len(ranked) else math.nan
    return (
        Test("cooks_distance", "Largest Cook's distance", "D", cook),
        Test("bonferroni_outlier", "Bonferroni outlier test", "|t|", furthest, p),
    )


def _lone_rows(influence: Influence, positions: Positions) -> list[LoneRow]:
    """For each of these rows of leverage 1, what rests on it alone."""
    rows = influence.rows
    space = rows.column_space
    lone = []
    for position, slope_changes in zip(positions, influence.basis_along(positions, space.whitener), strict=True):
        places = space.resting_places(slope_changes)
        parts = [part for place in places for part in space.columns[place].parts]
        terms = list(dict.fromkeys(space.owners[place] for place in places))
        holds_a_slope = any(level is None for _, level in parts)
        cause = f"the {'slope' if holds_a_slope else 'effect'} of {text.names(terms, most=3)} rests on that row alone"
        if not terms:
            cause = "it carries nearly all the weight"
        elif not holds_a_slope and len({variable for variable, _ in parts}) == 1 and parts[0][0].transform is None:
            column = parts[0][0].column
            level = label_of(rows.column(column).iloc[[position]].tolist()[0])
            cause = f"it alone has the level {text.quoted(level)} of {text.quoted(column)}, whose effect rests on it"
        lone.append(LoneRow(int(rows.numbers[position]), cause, holds_a_slope))
    return lone
