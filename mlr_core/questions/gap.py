"""A raw difference between two groups, split into what each input explains and the rest (Oaxaca–Blinder, pooled).

On the fitted scale, a group's mean target is its means of the model's columns times their coefficients. So an input's
part is the groups' difference in its columns' means times their coefficients, and the `adjusted` gap is the same sum
over the terms that hold the group itself. Intervals take the groups' means as given.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, permutations

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.base.notes import Note
from mlr_core.base.public import Plotted
from mlr_core.base.values import Floats
from mlr_core.choices.recipe import Variable
from mlr_core.data import capabilities
from mlr_core.data.preparing import DesignColumn, Input
from mlr_core.model.fitting import FitResult, TermPool, group_means, offsets
from mlr_core.model.fitting.coverage import Value
from mlr_core.questions import pairs
from mlr_core.questions.given_values import level_for, number_for
from mlr_core.questions.inputs import Inputs

Parts = tuple[tuple[Variable, str | None], ...]


@dataclass(frozen=True, eq=False, repr=False)
class Gap(Plotted):
    """The first group less the second, on the fitted scale, from `Model.gap`.

    Attributes
    ----------
    raw : float
        The difference between the groups' means of the target. It is `adjusted` plus the estimates of the `parts`.
    adjusted, low, high, p : float
        What the group's own terms leave, with its interval and p-value.
    parts : DataFrame
        By input, the largest first: its label, estimate, se, low, high and p.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
    >>> model.gap("State").parts.index.tolist()
    ['R&D Spend']
    """

    _public = "first second raw adjusted explained low high p parts notes"

    of: Input
    first: Value
    second: Value
    raw: float
    adjusted: float
    low: float
    high: float
    p: float
    parts: pd.DataFrame
    notes: list[Note]
    fit: FitResult = field(compare=False)
    """The model that was asked."""

    @property
    def explained(self) -> float:
        """The sum of the parts."""
        return self.raw - self.adjusted


def groupings(fit: FitResult) -> dict[str, list[Value]]:
    """The inputs that a gap can be asked about, each with its groups: categories, and numbers with two values."""
    design = fit.design
    found: dict[str, list[Value]] = {}
    for name, source in Inputs.to_explain(fit).items():
        has_own_term = any(len(term.parts) == 1 and term.parts[0] == source.variable for term in fit.own_design.terms)
        if has_own_term and source.levels and design.coding_of[source.variable].levels:
            found[name] = list(source.levels)
        elif has_own_term and source.two_valued:
            found[name] = [source.low, source.high]
    return found


def gap(fit: FitResult, pool: TermPool, of: str, between: Sequence[object] = ()) -> Gap:
    """The gap between the first two groups of an input, or the two that `between` names."""
    capabilities.require("gap", fit)
    offsets.check_not_averaged(fit, of)
    inputs = Inputs.to_explain(fit)
    groups = groupings(fit)
    if of not in groups:
        raise _not_a_grouping(inputs, of)
    source = inputs[of]
    first, second = _two_groups(source, groups[of], between)
    differences, means = _mean_differences(fit, pool, source, first, second)
    weights = _weights_by_input(inputs, source, differences, means)
    figures = pairs.figures(fit.estimate(np.array(list(weights.values())))).set_axis(pd.Index(weights, name="name"))
    figures.insert(0, "label", [inputs[name].shown for name in weights])
    raw = float(differences[-1])
    parts = figures.drop(index=of)
    adjusted, low, high, p = (float(figures[name][of]) for name in ("estimate", "low", "high", "p"))
    remainder = raw - float(figures.estimate.sum())
    notes = []
    if names := group_means.offset_names(fit.design):
        index = pd.Index([text.listing(names)], name="name")
        row = {"label": text.listing(map(fit.labels.name, names)), "estimate": remainder}
        parts = pd.concat([parts, pd.DataFrame(row, index=index)])
    elif abs(remainder) > 1e-7 * fit.moments(fit.target)[1]:
        # Without a dummy of its own a group's residuals do not average zero, and no input explains them.
        adjusted += remainder
        low = high = p = math.nan
        sentence = "The model does not give each group a term of its own, so what is left has no interval."
        notes.append(Note(sentence, "no_own_term", source.column))
    if len(groups[of]) > 2 and not between:
        sentence = f"{text.quoted(of)} has {len(groups[of]):,} levels, and these are its first two."
        notes.append(Note(sentence, "first_two", source.column))
    if partners := inputs.partners(source):
        names_of_partners = text.names(partner.name for partner in partners)
        sentence = f"What is left includes the terms that let {names_of_partners} count differently in each group."
        notes.append(Note(sentence, "interacts", source.column))
    largest_first = parts.iloc[np.argsort(-parts.estimate.abs().to_numpy(), kind="stable")]
    return Gap(source, first, second, raw, adjusted, low, high, p, largest_first, notes, fit)


def _not_a_grouping(inputs: Inputs, name: str) -> ChoiceError:
    """The refusal for a name that has no groups in the model."""
    if name not in inputs and name in inputs.fit.design.input_of:
        return ChoiceError(f"{text.quoted(name)} has no term of its own in the model; give it one to see its gap.")
    if inputs[name].levels or inputs[name].two_valued:
        return ChoiceError(f"{text.quoted(name)} enters only through other terms; give it its own to see its gap.")
    return ChoiceError(f"A gap is between groups, and the model takes {text.quoted(name)} as a number; use a category.")


def _two_groups(source: Input, groups: list[Value], between: Sequence[object]) -> tuple[Value, Value]:
    """The two groups to compare, checked."""
    if not between:
        return groups[0], groups[1]
    if isinstance(between, str) or len(between) != 2:
        raise ChoiceError(f"A gap is between two groups; name two levels of {text.quoted(source.name)}.")
    name = source.name
    first, second = (
        level_for(name, each, source.levels) if source.levels else number_for(name, each) for each in between
    )
    if first == second or first not in groups or second not in groups:
        options = text.listing(map(source.words, groups))
        raise ChoiceError(f"A gap is between two different groups of {text.quoted(name)}; it has {options}.")
    return first, second


def _mean_differences(
    fit: FitResult, pool: TermPool, source: Input, first: Value, second: Value
) -> tuple[Floats, Floats]:
    """For each column of the design, the first group's mean less the second's, and its mean over all the rows."""
    design = fit.design
    own_parts = design.parts_of(source.variable)
    places = [design.place_of[(part,)] for part in own_parts]
    (totals, *by_own_column), shift = group_means.cross_products(fit, pool, [0, *places])
    unshifted = [products + shift[place] * totals for products, place in zip(by_own_column, places, strict=True)]
    sums: dict[Value | None, Floats]
    if source.levels:
        sums = {level: products for (_, level), products in zip(own_parts, unshifted, strict=True)}
        lacks_a_dummy = any(products[0] <= 1e-9 * totals[0] for products in unshifted)
        if not lacks_a_dummy:
            sums[source.reference] = totals - sum(unshifted)
    else:
        at_high = (unshifted[0] - source.low * totals) / (source.high - source.low)
        sums = {source.low: totals - at_high, source.high: at_high}
    for group in (first, second):
        if group not in sums or sums[group][0] <= 1e-9 * totals[0]:
            where = source.at(group)
            raise ChoiceError(f"The model file cannot single out the rows where {where}; switch all its dummies on.")
    return sums[first] / sums[first][0] - sums[second] / sums[second][0], totals / totals[0] + shift


def _weights_by_input(inputs: Inputs, group: Input, differences: Floats, means: Floats) -> dict[str, Floats]:
    """For each input, the weights on the coefficients that give its part."""
    fit = inputs.fit
    weights = {name: np.zeros(len(fit.columns)) for name in inputs}
    for place, column in enumerate(fit.columns):
        names = inputs.names_by_column[place]
        if not names:
            continue
        difference = differences[fit.design.place_of[column.parts]]
        if group.name in names:
            weights[group.name][place] = difference
        elif len(names) == 1:
            weights[names[0]][place] = difference
        else:
            for name, part in _shared_out(inputs, column, differences, means).items():
                weights[name][place] = part
    return weights


def _shared_out(inputs: Inputs, column: DesignColumn, differences: Floats, means: Floats) -> dict[str, float]:
    """The difference in the mean of a column that is made of several inputs, shared out among them.

    A product is expanded about its factors' means, so that no part depends on where a scale has its zero. Each piece
    of that is shared evenly among the inputs in it.
    """
    place_of = inputs.fit.design.place_of
    place_of_subset = {subset: _place_in_any_order(place_of, subset) for subset in _subsets(column.parts)}
    pieces = {column.parts: float(differences[place_of[column.parts]])}
    if None not in place_of_subset.values():
        mean_of = {part: means[place_of[(part,)]] for part in column.parts}
        for subset in place_of_subset:
            centred = 0.0
            for inner in _subsets(subset):
                others = (-mean_of[part] for part in subset if part not in inner)
                centred += float(differences[place_of_subset[inner]]) * math.prod(others)
            pieces[subset] = centred * math.prod(mean_of[part] for part in column.parts if part not in subset)
    shares = defaultdict[str, float](float)
    for subset, piece in pieces.items():
        names = {source.name for variable, _ in subset for source in inputs.behind(variable)}
        for name in names:
            shares[name] += piece / len(names)
    return shares


def _place_in_any_order(place_of: Mapping[Parts, int], parts: Parts) -> int | None:
    """The place of the design's column that is the product of these parts; None if it has none."""
    return next((place_of[order] for order in permutations(parts) if order in place_of), None)


def _subsets(parts: Parts) -> Iterator[Parts]:
    """Yield every subset but the empty one."""
    return (subset for size in range(1, len(parts) + 1) for subset in combinations(parts, size))
