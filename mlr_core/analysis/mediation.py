"""Mediation: how much of a cause's effect on the target runs through other columns.

Each mediator is regressed on the cause (path a), and the target on the cause (the direct effect) and all the mediators
(paths b). The model's other terms are in every equation. An indirect effect is a × b.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, DataError, LimitError, unknown_name
from mlr_core.base.notes import Note
from mlr_core.base.public import Plotted
from mlr_core.base.values import Floats
from mlr_core.choices.recipe import Recipe, editing
from mlr_core.data import capabilities
from mlr_core.data.preparing import DesignColumn
from mlr_core.model.fitting import FitResult, TermPool
from mlr_core.model.fitting.path_bootstrap import PathBootstrap, Paths
from mlr_core.model.fitting.result import OPTIMISM

RESAMPLES = 5000
MOST_MEDIATORS = 10
_FEWEST_RESAMPLES = 100
_MOST_RESAMPLES = 100_000
_MOST_COEFFICIENTS = 200
_FEWEST_UNITS = 5
_FEW_UNITS = 20


class PathEffect(NamedTuple):
    """An estimate with its bootstrap standard error and percentile interval."""

    estimate: float
    se: float
    low: float
    high: float

    @property
    def clear(self) -> bool:
        """Whether the interval excludes zero."""
        return self.low > 0 or self.high < 0


class Mediator(NamedTuple):
    """One mediator with its two paths, and the indirect effect through it."""

    column: DesignColumn
    a: PathEffect
    b: PathEffect
    indirect: PathEffect


@dataclass(frozen=True, eq=False, repr=False)
class Mediation(Plotted):
    """The effects of one unit of a cause, or of its second level, on the fitted scale, from `Study.mediation`.

    Attributes
    ----------
    total, direct, indirect : PathEffect
        Each has its estimate, se, low and high. The indirect effect is through all the mediators together.
    model : Model
        The model of the target, with the cause and all the mediators.
    method : str
        How the intervals were made, such as '5,000 resamples of rows'.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> study = mlr.Study(mlr.samples.startups(), "Profit")
    >>> list(study.mediation("R&D Spend", ["Marketing Spend"], resamples=1000).paths)
    ['estimate', 'se', 'low', 'high', 'a', 'b']
    """

    _public = "total direct indirect paths model method notes"

    model: Model
    cause_name: str
    cause: DesignColumn
    total: PathEffect
    direct: PathEffect
    indirect: PathEffect
    mediators: dict[str, Mediator]
    """By the names that were given."""
    resamples: int
    method: str
    notes: list[Note]

    @property
    def paths(self) -> pd.DataFrame:
        """By mediator, the indirect effect through it (estimate, se, low, high), and the estimates of a and b."""
        rows = {
            name: mediator.indirect._asdict() | {"a": mediator.a.estimate, "b": mediator.b.estimate}
            for name, mediator in self.mediators.items()
        }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("name")


def mediation(model: Model, cause: str, through: Sequence[str], resamples: int = RESAMPLES) -> Mediation:
    """Split the effect of a term of the model into what runs `through` others of its terms, and the rest."""
    _check_model(model, through, resamples)
    places = [_place_of(model, cause, is_cause=True), *(_place_of(model, name, is_cause=False) for name in through)]
    if len(set(places)) < len(places):
        raise ChoiceError("The cause and each mediator must be different columns; name each once.")
    bootstrap = PathBootstrap(model.rows, places[0], places[1:])
    rows = model.rows
    resampler = model.splitter.resampler(rows.block, np.arange(len(rows.block))[rows.at], bootstrap.most_units)
    units = resampler.units
    if units.count < _FEWEST_UNITS:
        raise DataError(f"The bootstrap needs at least {_FEWEST_UNITS} rows or clusters, and there are {units.count}.")
    drawn = bootstrap.resampled(resampler, resamples)
    usable = len(drawn.direct)
    if usable < resamples / 2:
        raise DataError(
            "In most resamples the cause or a mediator does not vary, so there is no interval; use more rows."
        )
    estimates, draws = _effects(bootstrap.estimates), _effects(drawn)
    total, direct, indirect, *by_path = _summaries(estimates[0], draws, model.options.confidence)
    mediators = {
        name: Mediator(model.columns[place], *by_path[number :: len(through)])
        for number, (name, place) in enumerate(zip(through, places[1:], strict=True))
    }
    method = f"{usable:,} resamples of {resampler.resample_label}"
    notes = _notes(model, resamples - usable, units.count if units.cluster else None)
    return Mediation(
        model, cause, model.columns[places[0]], total, direct, indirect, mediators, resamples, method, notes
    )


def _effects(paths: Paths) -> Floats:
    """A column each for the total, direct and indirect effect, then for every a, every b and every a × b."""
    products = paths.a * paths.b
    indirect = products.sum(axis=1)
    return np.column_stack([paths.direct + indirect, paths.direct, indirect, paths.a, paths.b, products])


def _summaries(estimates: Floats, draws: Floats, confidence: float) -> list[PathEffect]:
    low, high = np.quantile(draws, [(1 - confidence) / 2, (1 + confidence) / 2], axis=0)
    return [PathEffect(*row) for row in np.column_stack([estimates, draws.std(axis=0, ddof=1), low, high]).tolist()]


def _notes(model: Model, unusable: int, clusters: int | None) -> list[Note]:
    assumed = "The split assumes this causal order, and that nothing outside the model drives two of these columns."
    notes = [Note(assumed, "causal_order")]
    if unusable:
        left_out = f"{text.count(unusable, 'resample')} in which the cause or a mediator did not vary"
        notes.append(Note(f"Left out: {left_out}.", "unusable_resamples"))
    if clusters is not None and clusters < _FEW_UNITS:
        notes.append(Note(f"With only {clusters} clusters, the intervals are too narrow.", "few_clusters"))
    return [*notes, Note(OPTIMISM, "optimistic")] if model.selected else notes


def _check_model(model: Model, through: Sequence[str], resamples: int) -> None:
    """Refuse a model or a request that has no mediation, or would take too long."""
    capabilities.require("mediation", model)
    if not through:
        raise ChoiceError("Name at least one mediator for the effect to run through.")
    if len(through) > MOST_MEDIATORS:
        raise LimitError(f"Mediation takes up to {MOST_MEDIATORS} mediators; choose fewer.")
    if not _FEWEST_RESAMPLES <= resamples <= _MOST_RESAMPLES:
        raise ChoiceError(f"Take from {_FEWEST_RESAMPLES} to {_MOST_RESAMPLES:,} resamples, not {resamples:,}.")
    if len(model.columns) > _MOST_COEFFICIENTS:
        raise LimitError(f"Mediation takes models of up to {_MOST_COEFFICIENTS} coefficients; switch some terms off.")
    if not model.intercept:
        raise ChoiceError("Each equation of a mediation needs an intercept; switch it on.")
    if model.exact:
        raise DataError("The fit is exact, so the paths have no intervals; take out the term that repeats the target.")


def _own_terms(fit: FitResult | TermPool, name: str) -> list[str]:
    """The candidates that a name stands for: a term, or a column on its own under any transform."""
    alone = [each for each in fit.candidates.values() if len(each.term.parts) == 1 and each.term.parts[0].power == 1]
    return fit.candidates.called(name) or [each.name for each in alone if each.term.columns == (name,)]


def _place_of(model: Model, name: str, is_cause: bool) -> int:
    """The place of the one coefficient of a cause or mediator. Anything that has no single slope is refused."""
    shown = text.quoted(name)
    if name == model.target.column:
        raise ChoiceError(f"{shown} is the target; choose another column.")
    terms = [term for term in _own_terms(model, name) if term in model.asked]
    if not terms and name in model.column_names:
        raise ChoiceError(f"{shown} is not in the model; switch it on.")
    if not terms:
        raise unknown_name("term", name, model.asked, "the model")
    places = [place for term in terms for place in model.places.get(term, ())]
    if not places:
        raise DataError(f"{shown} repeats other terms, so it has no paths of its own; take those out.")
    parts = model.columns[places[0]].parts
    levels = model.design.coding_of[parts[0][0].base].levels
    if levels and not is_cause:
        raise ChoiceError(f"{shown} is a category, and a mediator must be a number; choose another.")
    if len(levels) > 2:
        raise ChoiceError(f"{shown} has {len(levels)} levels, and a cause can have two; keep the rows of two of them.")
    own = set(model.design.raw_columns(parts[0][0].column))
    for term in model.terms:
        reads = {raw for column in model.candidates[term].term.columns for raw in model.design.raw_columns(column)}
        if term not in terms and own & reads:
            raise ChoiceError(
                f"{shown} also enters {text.quoted(term)}, so it has no single slope; take that term out."
            )
    if len(places) > 1 or len(parts) > 1:
        raise ChoiceError(f"{shown} has no single slope; enter it as a straight line, or by its log.")
    return places[0]


def possible_roles(model: Model) -> tuple[list[str], list[str]]:
    """The columns of the model that can be a cause, and those that can be a mediator."""

    def can_be(name: str, is_cause: bool) -> bool:
        try:
            _place_of(model, name, is_cause)
        except (ChoiceError, DataError):
            return False
        return True

    causes = [name for name in model.own_design.modelled if can_be(name, is_cause=True)]
    return causes, [name for name in causes if can_be(name, is_cause=False)]


def recipe_with(pool: TermPool, names: Sequence[str], columns: Sequence[str]) -> Recipe:
    """The pool's recipe with these terms on. A name that is no term yet, but one of the `columns`, becomes one."""
    recipe = pool.recipe
    for name in names:
        terms = _own_terms(pool, name)
        if terms:
            recipe = recipe.with_modelling(off=tuple(off for off in recipe.modelling.off if off not in (name, *terms)))
        elif name in columns and name != pool.target.column:
            recipe = editing.with_role(recipe, name, True)
    return recipe
