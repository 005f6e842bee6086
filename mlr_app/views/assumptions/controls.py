"""The choice of standard errors, and of the columns that give weights, clusters and order."""

from functools import partial

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.views.assumptions import standard_errors
from mlr_core.analysis.study import Study
from mlr_core.choices.recipe import Recipe, editing
from mlr_core.choices.recipe.preparing import ORDER_KINDS
from mlr_core.data import capabilities
from mlr_core.model.fitting import describing
from mlr_core.model.printing import naming

_SERIAL_ERRORS = {None: "None", "ar1": "Fading (AR1)", "level": "A moving level"}


def toolbar(study: Study) -> None:
    """Draw a line of facts on the model, and the menu of errors and weights."""
    model, choices = study.model, study.recipe.preparing
    facts = [naming.in_a_line(model), *describing.caption_clauses(model), model.covariance.label]
    if choices.weights:
        facts.append(f"weighted by {choices.weights}")
    if choices.order:
        facts.append(f"in order of {choices.order}")
    with st.container(horizontal=True, vertical_alignment="center"):
        ui.caption(" · ".join(facts), width="stretch")
        menu = st.popover("Errors and weights", icon=":material/tune:", key="error_options", on_change="rerun")
    if menu.open:
        with menu, st.container(width=420):
            standard_errors.choose(study)
            _choose_weights(study)
            if study.design.series and capabilities.supports("serial_errors", study):
                _choose_serial_errors(study)


def _choose_serial_errors(study: Study) -> None:
    widgets.select(
        "Serial errors",
        _SERIAL_ERRORS,
        study.recipe.preparing.serial,
        lambda kind: study.recipe.with_preparing(serial=kind),
        help="A miss in one period lingers in the next. It either fades, or moves the level for good.",
    )


def _choose_weights(study: Study) -> None:
    explanation = f"{study.family.words.weights} The column stops being a term."
    columns = _column_options(study, "None", ("number",))
    widgets.select("Weights", columns, study.recipe.preparing.weights, partial(_with_weights, study), help=explanation)


def order(study: Study) -> None:
    """Draw the choice of the column that puts the rows in order."""
    explanation = "The order in time, for independence, Newey–West errors and test rows. A term stays a term."
    widgets.select(
        "Order of the rows",
        _column_options(study, "As in the file", ORDER_KINDS),
        study.recipe.preparing.order,
        widgets.edit(editing.with_order),
        help=explanation,
    )


def _column_options(study: Study, none_label: str, kinds: tuple[str, ...]) -> dict[str | None, str]:
    """Return a menu's options: None, then every column of these kinds but the target."""
    target = study.recipe.preparing.target
    return {None: none_label} | {
        name: name for name, kind in study.source.kinds.items() if kind in kinds and name != target
    }


def _with_weights(study: Study, column: str | None) -> Recipe:
    """Return the recipe with these weights. The column stops being a term, unless a formula or term names it."""
    recipe = study.recipe.with_preparing(weights=column)
    if column is not None and recipe.preparing.rule(column).role == "use":
        return recipe.with_rule(column, role="auto")
    return recipe
