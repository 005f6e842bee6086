"""The table that a paper has: a column for each model."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, pairwise, zip_longest
from typing import Any, Literal

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.comparing.side_by_side import SideBySide
from mlr_core.comparing.validated_errors import PENDING, methods_of
from mlr_core.explaining.coefficient_rows import BETA_OF_PARTS, references, spelt_out
from mlr_core.model.fitting import describing
from mlr_core.model.fitting.prediction_error import PredictionError
from mlr_core.model.fitting.result import OPTIMISM
from mlr_core.model.printing import apa, display, naming, wording
from mlr_core.model.printing.document import Table, columns_of
from mlr_core.model.printing.styled import styled

Row = list[str]
Errors = Mapping[str, PredictionError] | None
"""The models' prediction errors by name, or None while they are being measured."""
_ERROR_LABELS = {"classical": "Classical", "cluster": "Clustered", "hac": "Newey–West"}


@dataclass(frozen=True)
class ModelsTableLayout:
    """The options of a table of models."""

    below: Literal["se", "interval"] = "se"
    """What stands under each estimate."""
    standardised: bool = False
    apa: bool = False
    title: str = ""

    def __post_init__(self) -> None:
        if self.below not in ("se", "interval"):
            raise ChoiceError(f"Under an estimate stands “se” or “interval”, not {text.quoted(str(self.below))}.")


def models_table(compared: SideBySide, layout: ModelsTableLayout, errors: Errors) -> Table:
    """Return the regression table: the coefficients, then the terms without rows, then the figures of fit."""
    models = list(compared.models.values())
    above = [*_coefficient_rows(models, layout), *_yes_no_rows(models)]
    rows = [*above, *_fit_rows(compared, layout, errors)]
    columns = columns_of(["Term", *compared.models], rows, "centred")
    targets = dict.fromkeys(naming.target(model, unit=True) for model in models)
    notes = list(dict.fromkeys(_notes(compared, layout, errors)))
    caption = layout.title or f"Regression models of {text.listing(targets, most=3)}"
    return Table(columns, caption, apa.note(*notes) if layout.apa else notes, summary_from=len(above))


def _coefficient_rows(models: list[Model], layout: ModelsTableLayout) -> Iterator[Row]:
    """Yield the rows of coefficients. Each is known by its parts in any order, so `x:m` and `m:x` share one."""
    cells: dict[Hashable, dict[int, list[str]]] = defaultdict(dict)
    labels: dict[Hashable, str] = {}
    for position, model in enumerate(models):
        parts_of = {column.name: frozenset(column.parts) for column in model.columns}
        for coefficient in spelt_out(model).itertuples():
            name = str(coefficient.Index)
            cells[parts_of[name]][position] = _coefficient_cells(coefficient, name in model.withheld, layout)
            labels.setdefault(parts_of[name], str(coefficient.label))
    for parts, by_model in cells.items():
        columns = [[labels[parts]], *(by_model.get(position, []) for position in range(len(models)))]
        yield from map(list, zip_longest(*columns, fillvalue=""))


def _coefficient_cells(coefficient: Any, withheld: bool, layout: ModelsTableLayout) -> list[str]:
    """Return one coefficient's cells, top to bottom: its estimate, its error or interval, and any β."""
    if layout.apa:
        estimate, se, interval = apa.with_spread(coefficient)
    else:
        estimate = text.number(coefficient.estimate)
        se = text.number(coefficient.se)
        interval = f"[{text.number(coefficient.low)}, {text.number(coefficient.high)}]"
    spread = f"({se})" if layout.below == "se" else interval
    cells = [estimate + apa.stars(coefficient.p), "(withheld)" if withheld else spread]
    if layout.standardised and coefficient.Index != "Intercept":
        cells.append(f"β = {text.fixed(coefficient.beta, 2)}")
    return cells


def _yes_no_rows(models: list[Model]) -> Iterator[Row]:
    """Yield a row of Yes and No for each term whose coefficients are not listed."""
    labels_by_model = list(map(_unlisted_labels, models))
    for key in dict.fromkeys(chain(*labels_by_model)):
        label = next(labels[key] for labels in labels_by_model if key in labels)
        yield [label, *("Yes" if key in labels else "No" for labels in labels_by_model)]


def _unlisted_labels(model: Model) -> dict[Hashable, str]:
    """Return the labels of the folded terms, by their parts in any order, and of terms without coefficients."""
    labels: dict[Hashable, str] = {}
    for name in naming.folded(model):
        labels[frozenset(model.design.term_named[name].parts)] = naming.in_prose(model, name)
    return labels | {term.label: term.label for term in describing.unlisted_terms(model)}


def _fit_rows(compared: SideBySide, layout: ModelsTableLayout, errors: Errors) -> Iterator[Row]:
    """Yield the rows for N, R², AIC, the prediction error, the kind of errors, and the change in R² with its test."""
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
        yield [
            styled("{} _R_²", kind.capitalize()),
            *(fraction(r2_by_kind.get(kind, math.nan)) for r2_by_kind in other_r2),
        ]
    yield ["AIC", *(text.fixed(value, 1) for value in compared.table.aic)]
    rmse = [PENDING if errors is None else text.number(errors[name].rmse) for name in compared.models]
    yield ["Prediction error (RMSE)", *rmse]
    yield ["Standard errors", *map(_errors_label, models)]
    if changes.r2_change.notna().any():
        yield [styled("Δ_R_²"), "", *map(fraction, changes.r2_change)]
    if changes.f.notna().any():
        tests = (text.fixed(f, 2) + apa.stars(p) for f, p in zip(changes.f, changes.p, strict=True))
        yield [styled("_F_ for Δ_R_²"), "", *tests]
        larger_models = [min(pair, key=lambda model: model.df_residual) for pair in pairwise(models)]
        degrees = [
            text.NO_NUMBER if math.isnan(df) else f"{df:.0f}, {larger.covariance.df}"
            for df, larger in zip(changes.df, larger_models, strict=True)
        ]
        yield [styled("_df_"), "", *degrees]
        yield [styled("_p_"), "", *map(apa.p_value if layout.apa else text.p_value, changes.p)]


def _errors_label(model: Model) -> str:
    kind = model.covariance.kind
    if kind == "cluster":
        return f"Clustered by {text.listing(map(model.labels.name, model.choices.preparing.clusters))}"
    return _ERROR_LABELS.get(kind, f"Robust ({kind.upper()})")


def _notes(compared: SideBySide, layout: ModelsTableLayout, errors: Errors) -> Iterator[str]:
    """Yield the notes under the table."""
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
    if errors:
        yield f"Prediction error: {methods_of(errors)}."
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
