"""The table that a paper has: a column for each model."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise, zip_longest
from typing import Any, Literal

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.comparing.side_by_side import SideBySide
from mlr_core.explaining.coefficient_rows import BETA_OF_PARTS, references, spelt_out
from mlr_core.model.fitting import describing
from mlr_core.model.fitting.result import OPTIMISM
from mlr_core.model.printing import apa, display, naming, wording
from mlr_core.model.printing.document import Table, columns_of
from mlr_core.model.printing.styled import styled

Row = list[str]
_ERRORS = {"classical": "Classical", "cluster": "Clustered", "hac": "Newey–West"}


@dataclass(frozen=True)
class Layout:
    below: Literal["se", "interval"] = "se"
    """What stands under each estimate."""
    standardised: bool = False
    apa: bool = False
    title: str = ""

    def __post_init__(self) -> None:
        if self.below not in ("se", "interval"):
            raise ChoiceError(f"Under an estimate stands “se” or “interval”, not {text.quoted(str(self.below))}.")


def models_table(compared: SideBySide, layout: Layout) -> Table:
    models = list(compared.models.values())
    above = [*_coefficient_rows(models, layout), *_yes_rows(models)]
    rows = [*above, *_fit_rows(compared, layout)]
    columns = columns_of(["Term", *compared.models], rows, "centred")
    targets = dict.fromkeys(naming.target(model, unit=True) for model in models)
    notes = list(dict.fromkeys(_notes(compared, layout)))
    caption = layout.title or f"Regression models of {text.listing(targets, most=3)}"
    return Table(columns, caption, apa.note(*notes) if layout.apa else notes, summary_from=len(above))


def _coefficient_rows(models: list[Model], layout: Layout) -> Iterator[Row]:
    """A coefficient is known by its parts in any order, so that `x:m` and `m:x` share a row."""
    cells: dict[Hashable, dict[int, list[str]]] = defaultdict(dict)
    labels: dict[Hashable, str] = {}
    for at, model in enumerate(models):
        parts_of = {column.name: frozenset(column.parts) for column in model.columns}
        for found in spelt_out(model).itertuples():
            name = str(found.Index)
            cells[parts_of[name]][at] = _cells(found, name in model.withheld, layout)
            labels.setdefault(parts_of[name], str(found.label))
    for parts, by_model in cells.items():
        columns = [[labels[parts]], *(by_model.get(at, []) for at in range(len(models)))]
        yield from map(list, zip_longest(*columns, fillvalue=""))


def _cells(found: Any, withheld: bool, layout: Layout) -> list[str]:
    estimate, se, low, high = map(text.number, (found.estimate, found.se, found.low, found.high))
    estimate, se, interval = apa.with_spread(found) if layout.apa else (estimate, se, f"[{low}, {high}]")
    spread = f"({se})" if layout.below == "se" else interval
    cells = [estimate + apa.stars(found.p), "(withheld)" if withheld else spread]
    return [*cells, f"β = {text.fixed(found.beta, 2)}"] if layout.standardised and found.Index != "Intercept" else cells


def _yes_rows(models: list[Model]) -> Iterator[Row]:
    having = list(map(_without_rows, models))
    for key in dict.fromkeys(chain(*having)):
        label = next(its[key] for its in having if key in its)
        yield [label, *("Yes" if key in its else "No" for its in having)]


def _without_rows(model: Model) -> dict[Hashable, str]:
    """The labels of the folded terms, by their parts in any order, and of the terms without coefficients."""
    labels: dict[Hashable, str] = {}
    for name in naming.folded(model):
        labels[frozenset(model.design.term_named[name].parts)] = naming.in_prose(model, name)
    return labels | {term.label: term.label for term in describing.unlisted_terms(model)}


def _fit_rows(compared: SideBySide, layout: Layout) -> Iterator[Row]:
    models = list(compared.models.values())
    changes = compared.changes
    fraction: Callable[[float], str] = apa.fraction if layout.apa else text.fixed
    if len({model.target for model in models}) > 1:
        yield ["Target", *map(naming.target, models)]
    yield [styled("_N_"), *(f"{model.n:,}" for model in models)]
    yield [styled("_R_²"), *(fraction(model.fit.r2) for model in models)]
    yield [styled("Adjusted _R_²"), *(fraction(model.fit.adj_r2) for model in models)]
    other_r2 = [describing.other_r2(model) for model in models]
    for kind in dict.fromkeys(chain(*other_r2)):
        yield [styled("{} _R_²", kind.capitalize()), *(fraction(each.get(kind, math.nan)) for each in other_r2)]
    yield ["AIC", *(text.fixed(value, 1) for value in compared.table.aic)]
    yield ["Standard errors", *map(_errors, models)]
    if changes.r2_change.notna().any():
        yield [styled("Δ_R_²"), "", *map(fraction, changes.r2_change)]
    if changes.f.notna().any():
        tests = (text.fixed(f, 2) + apa.stars(p) for f, p in zip(changes.f, changes.p, strict=True))
        yield [styled("_F_ for Δ_R_²"), "", *tests]
        larger = (min(pair, key=lambda each: each.df_residual).covariance.df for pair in pairwise(models))
        pairs = zip(changes.df, larger, strict=True)
        yield [styled("_df_"), "", *(text.NO_NUMBER if math.isnan(df) else f"{df:.0f}, {rest}" for df, rest in pairs)]
        yield [styled("_p_"), "", *map(apa.p_value if layout.apa else text.p_value, changes.p)]


def _errors(model: Model) -> str:
    kind = model.covariance.kind
    if kind == "cluster":
        return f"Clustered by {text.listing(map(model.labels.name, model.choices.preparing.clusters))}"
    return _ERRORS.get(kind, f"Robust ({kind.upper()})")


def _notes(compared: SideBySide, layout: Layout) -> Iterator[str]:
    models = compared.models
    levels = text.listing(dict.fromkeys(map(display.confidence_label, models.values())), "or")
    yield "Standard errors in parentheses." if layout.below == "se" else f"{levels} confidence intervals in brackets."
    if layout.standardised:
        yield "β is the standardised coefficient; dummies stay 0 or 1."
        if any(model.conditions for model in models.values()):
            yield BETA_OF_PARTS
    if compared.changes.r2_change.notna().any():
        yield styled("Δ_R_² is against the model to the left, and has a test where one is nested in the other.")
    if any(model.conditions for model in models.values()):
        yield "A part of an interaction or a power holds where the other parts are zero, or at their reference level."
    yield from references(list(models.values()))
    for name, model in models.items():
        if weights := model.design.weights:
            yield f"{text.quoted(name)} is weighted by {text.quoted(model.labels.name(weights))}."
        for note in wording.notes_on(model):
            if note.code != "optimistic":
                yield f"{name}: {naming.relabelling(model)(note)}"
    if selected := [name for name, model in models.items() if model.selected]:
        yield f"{text.listing(selected)}: {OPTIMISM}"
    yield from compared.notes
    yield apa.STARS_NOTE
