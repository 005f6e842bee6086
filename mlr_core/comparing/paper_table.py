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
from mlr_core.data import capabilities
from mlr_core.explaining.coefficient_rows import beta_notes, spelt_out
from mlr_core.model.fitting import describing
from mlr_core.model.fitting.family import FAMILIES, Family
from mlr_core.model.fitting.prediction_error import PredictionError
from mlr_core.model.fitting.result import OPTIMISM
from mlr_core.model.printing import apa, display, naming, prose, wording
from mlr_core.model.printing import apa_statistics as statistics
from mlr_core.model.printing.apa import STAR_LEVELS
from mlr_core.model.printing.document import Table, columns_of
from mlr_core.model.printing.styled import joined, styled

Row = list[str]
Errors = Mapping[str, PredictionError] | None
"""The models' prediction errors by name, or None while they are being measured."""
MOST_DECIMALS = 10
_MOST_STARS = 4
_ERROR_LABELS = {"classical": "Classical", "cluster": "Clustered", "hac": "Newey–West"}


@dataclass(frozen=True)
class ModelsTableLayout:
    """The options of a table of models."""

    below: Literal["se", "interval"] = "se"
    """What stands under each estimate."""
    standardised: bool = False
    apa: bool = False
    title: str = ""
    stars: tuple[float, ...] = STAR_LEVELS
    """The significance level of one star, of two, and so on."""
    decimals: int | None = None
    """The decimals of every estimate and error. None gives three, or APA's two, and more in a row that needs them."""

    def __post_init__(self) -> None:
        in_order = all(higher > lower for higher, lower in pairwise((1, *self.stars, 0)))
        if not in_order or len(self.stars) > _MOST_STARS:
            raise ChoiceError(
                f"Give up to {_MOST_STARS} different levels between 0 and 1 for the stars, such as 0.1, 0.05 and 0.01."
            )
        if self.decimals not in (None, *range(MOST_DECIMALS + 1)):
            raise ChoiceError(f"A table has from 0 to {MOST_DECIMALS} decimals, not {self.decimals}.")
        if self.below not in ("se", "interval"):
            raise ChoiceError(f"Under an estimate stands “se” or “interval”, not {text.quoted(str(self.below))}.")


def models_table(compared: SideBySide, layout: ModelsTableLayout, errors: Errors) -> Table:
    """Return the regression table: the coefficients, then the terms without rows, then the figures of fit."""
    models = list(compared.models.values())
    above = [*_coefficient_rows(models, layout), *_yes_no_rows(models)]
    rows = [*above, *_fit_rows(compared, layout, errors)]
    columns = columns_of(["Term", *compared.models], rows, "centred")
    targets = dict.fromkeys(naming.event(model) for model in models)
    notes = list(dict.fromkeys(filter(None, _notes(compared, layout, errors))))
    caption = layout.title or f"Regression models of {text.listing(targets, most=3)}"
    return Table(columns, caption, apa.note(*notes) if layout.apa else [joined(notes)], summary_from=len(above))


def _coefficient_rows(models: list[Model], layout: ModelsTableLayout) -> Iterator[Row]:
    """Yield the rows of coefficients. Each is known by its parts in any order, so `x:m` and `m:x` share one."""
    found: dict[frozenset[Any], dict[int, Any]] = defaultdict(dict)
    labels: dict[frozenset[Any], list[str]] = defaultdict(list)
    for position, model in enumerate(models):
        column_named = {column.name: column for column in model.columns}
        for coefficient in spelt_out(model).itertuples():
            column = column_named[str(coefficient.Index)]
            found[frozenset(column.parts)][position] = coefficient
            labels[frozenset(column.parts)].append(prose.coefficient(model, column, reference=True))
    for parts, by_model in found.items():
        decimals = _decimals(list(by_model.values()), layout)
        columns: list[list[str]] = [[_shared_label(labels[parts], len(parts))], *([] for _ in models)]
        for position, coefficient in by_model.items():
            columns[position + 1] = _coefficient_cells(models[position], coefficient, decimals, layout)
        yield from map(list, zip_longest(*columns, fillvalue=""))


def _shared_label(labels: list[str], parts: int) -> str:
    """The label of a row, from each model's. A dummy's names every reference level that it is set against."""
    return labels[0] if parts > 1 else " or ".join(dict.fromkeys(labels))


def _decimals(coefficients: list[Any], layout: ModelsTableLayout) -> int:
    """The decimals of one row: those of the whole table, or more where an error would print as zero."""
    if layout.decimals is not None:
        return layout.decimals
    usual = 2 if layout.apa else 3
    return max(apa.decimals_for(each.estimate, each.se, usual) for each in coefficients)


def _coefficient_cells(model: Model, coefficient: Any, decimals: int, layout: ModelsTableLayout) -> list[str]:
    """Return one coefficient's cells, top to bottom: its estimate, its error or interval, and any β."""
    estimate, se, interval = apa.with_spread(coefficient, decimals)
    spread = f"({se})" if layout.below == "se" else interval
    cells = [
        estimate + apa.stars(coefficient.p, layout.stars),
        "(withheld)" if coefficient.Index in model.withheld else spread,
    ]
    if layout.standardised and coefficient.Index != "Intercept" and capabilities.supports("standardised_target", model):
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
        labels[frozenset(model.design.term_named[name].parts)] = prose.term(model, name)
    return labels | {term.label: term.label for term in describing.unlisted_terms(model)}


def _fit_rows(compared: SideBySide, layout: ModelsTableLayout, errors: Errors) -> Iterator[Row]:
    """Yield the rows for N, R², AIC, the prediction error, the kind of errors, and the change in R² with its test."""
    models = list(compared.models.values())
    changes = compared.changes
    fraction: Callable[[float], str] = apa.fraction if layout.apa else text.fixed
    if len({model.target for model in models}) > 1:
        yield ["Target", *map(naming.target, models)]
    yield [styled("_N_"), *(f"{model.n:,}" for model in models)]
    yield from _cluster_rows(models)
    for family in _families_of(models):
        for label, figure in family.words.fit_rows:
            yield [styled(label), *(fraction(getattr(model.fit, figure)) for model in models)]
    other_r2 = [describing.other_r2(model) for model in models]
    for kind in dict.fromkeys(chain(*other_r2)):
        yield [
            styled("{} _R_²", kind.capitalize()),
            *(fraction(r2_by_kind.get(kind, math.nan)) for r2_by_kind in other_r2),
        ]
    yield ["AIC", *(text.fixed(value, 1) for value in compared.table.aic)]
    yield from _error_rows(compared.models, errors)
    if any(model.design.weights for model in models):
        yield ["Weights", *(model.labels.name(model.design.weights or "None") for model in models)]
    yield ["Standard errors", *map(_errors_label, models)]
    if changes.r2_change.notna().any():
        yield [styled("Δ_R_²"), "", *map(fraction, changes.r2_change)]
    if changes.f.notna().any():
        larger_models = [min(pair, key=lambda model: model.df_residual) for pair in pairwise(models)]
        steps = list(zip(larger_models, changes.df, changes.f, changes.p, strict=True))
        tests = (statistics.joint_value(model, df, f) + apa.stars(p, layout.stars) for model, df, f, p in steps)
        names = (styled(model.family.words.change_test) for model, _, f, _ in steps if not math.isnan(f))
        yield [joined(dict.fromkeys(names), " or "), "", *tests]
        degrees = (text.NO_NUMBER if math.isnan(df) else statistics.joint_df(model, df) for model, df, _, _ in steps)
        yield [styled("_df_"), "", *degrees]
        yield [styled("_p_"), "", *map(apa.p_value if layout.apa else text.p_value, changes.p)]


def _families_of(models: list[Model]) -> list[Family]:
    """Return the families that are among these models, the linear one first."""
    return [family for family in FAMILIES.values() if any(model.family is family for model in models)]


def _error_rows(models: Mapping[str, Model], errors: Errors) -> Iterator[Row]:
    """Yield the rows of the errors on new rows: the RMSE, or for a yes/no target the log loss and the AUC."""
    rows = [
        (label, figure, [name for name, model in models.items() if model.family is family])
        for family in _families_of(list(models.values()))
        for label, figure in family.words.error_rows
    ]
    for label, figure, names in rows:
        if errors is None:
            yield [label, *(PENDING for _ in models)]
        elif errors:
            decimals = _rmse_decimals(errors) if figure == "rmse" else 3
            values = (getattr(errors[name], figure) if name in names else math.nan for name in models)
            yield [label, *(apa.number(value, decimals) for value in values)]


def _errors_label(model: Model) -> str:
    kind = model.covariance.kind
    if kind == "cluster":
        return f"Clustered by {text.listing(map(model.labels.name, model.choices.preparing.clusters))}"
    return _ERROR_LABELS.get(kind, f"Robust ({kind.upper()})")


def _rmse_decimals(errors: Mapping[str, PredictionError]) -> int:
    """The decimals that give the smallest prediction error four digits."""
    smallest = min((error.rmse for error in errors.values() if error.rmse > 0), default=1.0)
    return max(3 - math.floor(math.log10(smallest)), 0)


def _cluster_rows(models: list[Model]) -> Iterator[Row]:
    """Yield a row with the number of clusters for each column that some model's errors are clustered by."""
    counts = list(map(_cluster_counts, models))
    columns = dict.fromkeys(chain(*counts))
    for column in columns:
        label = f"Clusters ({column})" if len(columns) > 1 else "Clusters"
        yield [label, *(by_column.get(column, "") for by_column in counts)]


def _cluster_counts(model: Model) -> dict[str, str]:
    """By the label of each cluster column, its number of clusters. Without the rows, only the smaller is known."""
    columns = model.choices.preparing.clusters if model.covariance.kind == "cluster" else ()
    fewest = f"{model.covariance.df + 1:,}"
    if len(columns) < 2:
        return {model.labels.name(column): fewest for column in columns}
    if not capabilities.supports("residuals", model):
        return {model.labels.name(column): f"≥ {fewest}" for column in columns}
    return {model.labels.name(column): f"{model.rows.column(column).nunique():,}" for column in columns}


def _notes(compared: SideBySide, layout: ModelsTableLayout, errors: Errors) -> Iterator[str]:
    """Yield the note under the table: how to read it, and any caveat without which it would mislead."""
    models = compared.models
    levels = text.listing(dict.fromkeys(map(display.confidence_label, models.values())), "or")
    yield "Standard errors in parentheses." if layout.below == "se" else f"{levels} confidence intervals in brackets."
    if errors:
        figures = (
            "RMSE" if all(model.family.measure_field == "rmse" for model in models.values()) else "Errors on new rows"
        )
        method = "on left-out rows" if _measured_variously(errors) and not layout.apa else methods_of(errors)
        yield f"{figures}: {method}."
    with_betas = [model for model in models.values() if capabilities.supports("standardised_target", model)]
    if layout.standardised and with_betas:
        yield from beta_notes(with_betas)
    if layout.apa:
        yield from explanations(compared)
    if selected := [name for name, model in models.items() if model.selected]:
        yield OPTIMISM if len(selected) == len(models) else f"{text.listing(selected)}: {OPTIMISM}"
    relabelled = naming.relabelling(next(iter(models.values())))
    yield from map(relabelled, compared.row_notes)
    yield apa.stars_note(layout.stars, leading_zero=not layout.apa)


def _measured_variously(errors: Mapping[str, PredictionError]) -> bool:
    """Whether the errors all come from left-out rows, in more ways than a line can tell."""
    return all(error.measured for error in errors.values()) and len({error.method for error in errors.values()}) > 1


def explanations(compared: SideBySide, errors: Errors = None) -> Iterator[str]:
    """Yield what the author of the table should know of it, and its one-line note leaves out."""
    models = compared.models
    if compared.changes.r2_change.notna().any():
        yield styled("Δ_R_² is against the model to the left, and has a test where one is nested in the other.")
    if any(model.conditions for model in models.values()):
        yield "A part of an interaction or a power holds where the other parts are zero, or at their reference level."
    names_by_note: dict[str, list[str]] = defaultdict(list)
    for name, model in models.items():
        for note in wording.notes_on(model):
            if note.code != "optimistic":
                names_by_note[naming.relabelling(model)(note)].append(name)
    yield from (f"{text.listing(names)}: {note}" for note, names in names_by_note.items())
    if errors and _measured_variously(errors):
        yield f"The prediction errors are measured {methods_of(errors)}."
    yield from (note for note in compared.notes if note not in compared.row_notes)
