"""Adjusted means: what each group would average if all were alike in the model's other inputs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.base.notes import Note
from mlr_core.base.public import Plotted
from mlr_core.base.values import Floats
from mlr_core.choices.transforms import Logarithm
from mlr_core.data import capabilities
from mlr_core.model.fitting import FitResult, offsets
from mlr_core.model.fitting.separation import happening
from mlr_core.model.printing import display
from mlr_core.questions import pairs
from mlr_core.questions.reference_grid import ReferenceGrid


@dataclass(frozen=True, eq=False, repr=False)
class Means(Plotted):
    """The adjusted means of a category's groups and the differences between all their pairs, from `Model.means`.

    Attributes
    ----------
    table : DataFrame
        By name, in the target's own units: estimate, se, low, high, level, by and letters.
    differences : DataFrame
        By name: estimate, se, p, low, high, first, second and by.
    ratios : bool
        Whether those are ratios, of a logged target or of odds. Otherwise they are on the fitted scale.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
    >>> model.means("State").differences.index.tolist()
    ['California - Florida', 'California - New York', 'Florida - New York']
    """

    _public = "of by table differences ratios notes"

    of: str
    by: str | None
    table: pd.DataFrame
    differences: pd.DataFrame
    ratios: bool
    notes: list[Note]
    fit: FitResult = field(compare=False)
    """The model that was asked."""


def means(fit: FitResult, of: str, by: str | None = None, at: Mapping[str, Any] | None = None) -> Means:
    """The adjusted mean of each group of `of`, within each group of `by`, with some inputs fixed `at` a value."""
    grid = ReferenceGrid(fit, [of, by], at)
    predictor = grid[of]
    other = grid[by] if by else None
    if not (groups := grid.groups(predictor)):
        raise ChoiceError(f"{text.quoted(of)} is a number, so it has no groups to compare; ask for its slope instead.")
    if of == by or of in grid.at:
        raise ChoiceError(f"The levels of {text.quoted(of)} are what is compared; split or fix another input.")
    marks = grid.marks(other) if other else {"": ""}
    families = _families(grid, of, groups, by, marks)
    grid.check_size(sum(len(levels) * len(within) for levels, within in families))
    function = fit.target.function
    has_odds = capabilities.supports("odds_ratios", fit)
    ratios = has_odds or isinstance(function, Logarithm)
    all_weights, tables, all_pairs = [], [], []
    for levels, within in families:
        cells: dict[str, Any] = {of: [groups[level] for level in levels] * len(within)}
        if by:
            cells[by] = np.repeat([marks[mark] for mark in within], len(levels))
        all_weights.append(grid.averaged(cells))
        all_pairs.append(pairs.differences(fit, all_weights[-1], levels, within, "/" if ratios else "-"))
        tables.append(pairs.named(pd.DataFrame({"level": levels * len(within)}), levels, within))
    weights = np.vstack(all_weights)
    found = fit.mean(weights)
    differences = pd.concat(all_pairs)
    names = pd.concat(tables)
    table = pairs.figures(found).drop(columns="p").set_axis(names.index).assign(level=names.level, by=names.by)
    table["letters"] = _letters(table, differences, 1 - fit.options.confidence)
    on_pairs = _notes_on_pairs(table[~found.withheld] if fit.separation else table, differences)
    if not function.linear:
        table = _transformed(table, function.invert)
    if isinstance(function, Logarithm):
        differences = _transformed(differences, function.ratio)
    if has_odds:
        table = _transformed(table, fit.family.inverse_link)
        differences = _transformed(differences, np.exp)
    notes = grid.notes([predictor, *filter(None, [other])]) + _notes_on_scale(fit, table) + on_pairs
    if other and other.name not in grid.at:
        notes += grid.beyond_the_data(other, list(marks.values()))
    notes = notes + pairs.notes_on(fit, weights, found, list(table.index))
    return Means(of, by, table, differences, ratios, notes, fit)


def _families(
    grid: ReferenceGrid, of: str, groups: Mapping[str, Any], by: str | None, marks: Mapping[str, Any]
) -> list[tuple[list[str], list[str]]]:
    """The levels to compare, with the marks of `by` within which they are. A nested level has only its own mark."""
    if of not in grid.nested.names:
        return [(list(groups), list(marks))]
    by_levels: dict[tuple[str, ...], list[str]] = {}
    for mark, value in marks.items():
        held = grid.at | ({by: value} if by else {})
        levels = tuple(level for level in groups if grid.nested.go_together({**held, of: groups[level]}))
        if levels:
            by_levels.setdefault(levels, []).append(mark)
    if not by_levels:
        raise ChoiceError(f"No level of {text.quoted(of)} occurs with the values that are fixed; fix others.")
    return [(list(levels), within) for levels, within in by_levels.items()]


def _letters(table: pd.DataFrame, differences: pd.DataFrame, alpha: float) -> list[str]:
    """The compact letter display of each row of the table. Groups that the model takes as one share their letters."""
    p = differences.p.mask(pairs.tied(differences), 1.0)
    letters = []
    for mark in table.by.unique():
        estimates = table.estimate[table.by == mark].to_numpy()
        letters += pairs.letters(estimates, p[differences.by == mark].to_numpy(), alpha)
    return letters


def _notes_on_pairs(table: pd.DataFrame, differences: pd.DataFrame) -> list[Note]:
    """Why some pairs have no test. `differences` is on the fitted scale."""
    if differences.empty and table.by.duplicated().any():
        return [Note(f"There are over {pairs.MOST_PAIRS:,} pairs, so they are not compared.", "too_many_pairs")]
    notes = []
    if len(tied := differences.index[pairs.tied(differences)]):
        why = "no term of the model tells the two groups apart"
        notes.append(Note(f"There is no test of {text.names(tied, most=4)}: {why}.", "tied"))
    known = table.dropna(subset="estimate")
    groups = set(zip(known.by, known.level, strict=True))
    # Where two means are known and their difference is not, it is confounded with the offset.
    confounded = [
        str(name)
        for name, pair in differences[differences.estimate.isna()].iterrows()
        if {(pair["by"], pair["first"]), (pair["by"], pair["second"])} <= groups
    ]
    return [*notes, offsets.confounded_note(confounded)] if confounded else notes


def _transformed(table: pd.DataFrame, function: Callable[[Floats], Floats]) -> pd.DataFrame:
    """The ends are transformed, and the standard error is by the delta method."""
    estimate = table.estimate.to_numpy()
    se = table.se.to_numpy()
    step = 1e-6 * np.maximum(np.abs(estimate), se)
    with np.errstate(all="ignore"):
        slope = (function(estimate + step) - function(estimate - step)) / (2 * step)
        ends = {name: function(table[name].to_numpy()) for name in ("estimate", "low", "high")}
    return table.assign(se=se * slope, **ends)


def _notes_on_scale(fit: FitResult, table: pd.DataFrame) -> list[Note]:
    target = fit.target
    notes = []
    if not target.function.linear:
        compared = f"the differences are in {target.name}"
        if isinstance(function := target.function, Logarithm):
            compared = "groups are compared by their ratio" + (", after adding 1" if function.offset else "")
        outcome = fit.labels.name(target.column)
        medians = f"The model is of {target.name}, so each mean comes back as a {display.centre(fit)} of {outcome}"
        notes.append(Note(f"{medians}, and {compared}.", "median", target.column))
    if capabilities.supports("odds_ratios", fit) and fit.event is not None:
        adjusted = f"Each mean is the probability that {happening(fit.event)}, adjusted on the logit scale"
        notes.append(Note(f"{adjusted}, and groups are compared by their odds ratio.", "probability", target.column))
    lacks_errors = not fit.exact and bool((table.estimate.notna() & table.se.isna()).any())
    return notes + offsets.notes_on_means(fit, lacks_errors)
