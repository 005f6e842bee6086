"""The values that fill blanks. A term sees a filled value wherever it reads the column, inside a calculation too."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.base.values import BLANK_LEVEL, in_order, numbers_of
from mlr_core.choices.recipe import Missing, Preparing
from mlr_core.data.capabilities import frame_for
from mlr_core.data.preparing import candidates, computing
from mlr_core.data.preparing.definition import Definition
from mlr_core.data.preparing.summary import RowPicker, Summary
from mlr_core.data.preparing.survey import survey
from mlr_core.reading import Source


def fill_value(source: Source, column: str, policy: Missing, summary: Summary, training: RowPicker) -> float | str:
    """The value that a policy puts into a column's blanks. `summary` is of the column in the training rows."""
    if policy == "level":
        return BLANK_LEVEL
    if policy == "mean":
        return summary.mean
    if policy == "mode" and summary.counts:
        return max(in_order(summary.counts), key=lambda level: summary.counts[level])
    frame = frame_for("median_fill", source)
    if policy == "median":
        return summary.typical
    values = numbers_of(frame[column])[training(frame)]
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    return float(distinct[counts.argmax()])


def with_filled_ingredients(source: Source, choices: Preparing, training: RowPicker) -> Source:
    """The source with its computed predictors worked out again, from filled values in place of blanks."""
    if choices.fill_apart or not computing.definitions_in(source):
        return source
    readers = _computed_predictors(source, choices)
    read = dict.fromkeys(name for definition in readers for name in definition.fillable)
    policies = {name: candidates.blank_policy(name, source.kinds, choices) for name in read}
    to_fill = [name for name, policy in policies.items() if policy != "drop"]
    if not to_fill:
        return source
    summaries = survey(source, to_fill, choices, training).columns
    fills = {
        name: fill_value(source, name, policies[name], summary, training)
        for name, summary in summaries.items()
        if summary.present
    }
    filled = {definition.name: definition.with_fills(fills, source.kinds) for definition in readers}
    return computing.redefined(source, [filled.get(each.name, each) for each in computing.definitions_in(source)])


def _computed_predictors(source: Source, choices: Preparing) -> list[Definition]:
    """The computed columns behind the candidates. Those behind the target, another role or the filter never fill."""
    definitions = computing.definitions_in(source)
    surveyed = candidates.columns_to_survey(choices, source.kinds)
    in_use = [name for name in surveyed if choices.rule(name).role != "aside"]
    needed = set(computing.ingredients(in_use, definitions))
    never_filled = set(computing.ingredients([*choices.roles, *computing.columns_read(choices)], definitions))
    return [each for each in definitions if each.name in needed - never_filled]


def ingredient_fills(source: Source, columns: Sequence[str]) -> Mapping[str, float | str]:
    """The fill of each column that went into computing these columns."""
    definitions = computing.definitions_in(source)
    behind = set(computing.ingredients(columns, definitions))
    return {name: fill for each in definitions if each.name in behind for name, fill in each.fills}


def apart_notes(source: Source, choices: Preparing, fills: Mapping[str, float | str]) -> Iterator[Note]:
    """Under `fill_apart`, a warning for each computed column that does not see the fill of a column that it reads."""
    for definition in _computed_predictors(source, choices) if choices.fill_apart else ():
        if unseen := [name for name in definition.fillable if name in fills]:
            yield Note(
                f"{text.quoted(definition.name)} is worked out before the blanks in {text.names(unseen)} are filled, "
                "as files from version 0.2.0 have it. Choose how blanks are filled again to fill them first.",
                "filled",
                definition.name,
                "warning",
            )
