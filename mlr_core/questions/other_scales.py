"""New numbers that seem to be on another scale than the model's: another unit, fractions, thousands."""

from collections.abc import Iterator

import numpy as np

from mlr_core.base import text
from mlr_core.base.strings import sample
from mlr_core.choices.recipe.reading import ColumnReading
from mlr_core.data.preparing import Input
from mlr_core.reading import Answer, OpenQuestion, Table
from mlr_core.reading.numerals import EITHER_WAY
from mlr_core.reading.rules.numbers import FRACTION_ANSWERS, MARK_ANSWERS
from mlr_core.reading.units import unit_key

SCALE_SLIP_FACTOR = 50
"""Values this many times off the training data suggest a slip of scale. Extrapolation is seldom tenfold."""


def doubts_about(
    table: Table, column: str, unit: str | None, known: Input, trained: ColumnReading
) -> Iterator[OpenQuestion]:
    """Questions to ask where a new column seems to be on another scale than the model's input.

    `unit` is the one that the new column shows. `known` and `trained` describe the model's input and how it was read.
    """
    values = table.frame[column].to_numpy(float)
    name = text.quoted(column)
    largest = np.abs(values[np.isfinite(values)]).max(initial=0)
    reach = max(abs(known.low), abs(known.high))
    if not largest or table.reading.column(column).scale is not None:
        return
    if (
        trained.unit == "%"
        and unit is None
        and (largest < reach / SCALE_SLIP_FACTOR or largest <= 1 < abs(float(known.typical)))
    ):
        sentence = f"The model knows {name} in %, and here it is {text.number(largest)} at most. Are those fractions?"
        way_out = " In a DataFrame, write them with a % or multiply them by 100." if table.is_frame else ""
        yield OpenQuestion.of(column, sentence + way_out, *FRACTION_ANSWERS)
    elif unit == "%" and trained.unit is None and reach <= 1.5 < largest:
        yield OpenQuestion.of(
            column,
            f"{name} is in % here, and the model knows it only up to {text.number(reach)}. Was it fitted on fractions?",
            Answer.of("fractions: 30% is 0.3", scale=0.01),
            Answer.of("percentages: 30% is 30", scale=1),
        )
    elif unit and (unit_key(unit) != unit_key(trained.unit) if trained.unit else unit in ("K", "M")):
        theirs = f"in {text.quoted(trained.unit)}" if trained.unit else "without a unit"
        yield OpenQuestion.of(
            column,
            f"{name} is in {text.quoted(unit)} here, and the model knows it {theirs}; unless it is converted in the "
            "file or by a factor, its numbers can only be taken as they are. Should they be?",
            Answer.of("as they are", scale=1),
        )
    elif _may_be_thousands(table, column, largest, reach, known):
        cells = sample(table.cells()[list(table.kinds).index(column)].text())
        marked = [cell for cell in cells if "." in cell or "," in cell]
        if marked and all(map(EITHER_WAY.search, marked)):
            sentence = f"Read by the usual mark, {text.excerpt(marked[0])} in {name} is far from the model's data."
            yield OpenQuestion.of(column, f"{sentence} Which does this file have?", *MARK_ANSWERS)


def _may_be_thousands(table: Table, column: str, largest: float, reach: float, known: Input) -> bool:
    """Whether a misread thousands separator could explain the values, as 160.000 for a model of 100,000 to 200,000."""
    is_chosen = table.reading.borrowed_delimiter is None or table.is_frame
    is_small = largest < min(abs(known.low), reach) / 2 or largest < reach / 10 / SCALE_SLIP_FACTOR
    return not is_chosen and (is_small or largest > 2 * SCALE_SLIP_FACTOR * reach)
