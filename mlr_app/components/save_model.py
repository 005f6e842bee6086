"""Download the model file, and what stands before any download that could give rows away."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.state.workspace import Workspace
from mlr_core.analysis.model import Model
from mlr_core.data import capabilities
from mlr_core.exports.model_file import model_bytes
from mlr_core.exports.rare_levels import RISK, WAY_OUT, disclosure, merged, rare_names, remedies

_LONGEST_UNFOLDED = 250


def render(workspace: Workspace) -> None:
    """Draw the download of the model file, with the choice of the terms that it covers."""
    model = ui.require_model(rows=False)
    can_cover_all = model.pool.saved is None or model.pool.saved.all_candidates
    can_cover_all = can_cover_all and capabilities.supports("all_candidates", model)
    all_candidates = can_cover_all and workspace.view.all_candidates
    covered = "every candidate term" if all_candidates else "the model's own terms"
    ui.caption(
        f"A small JSON file that predicts without the data, and resumes or reruns the analysis with it. "
        f"It holds summaries of {covered}, not the rows."
    )
    if can_cover_all:
        widgets.toggle(
            "Include all candidate terms",
            all_candidates,
            workspace.view.setter("all_candidates"),
            help="Whoever opens the file can then toggle and select terms without the data. "
            "It also tells them the means and correlations of the terms that are off.",
        )
    cleared = clearance(workspace, model, all_candidates, in_model_file=True)
    build = partial(model_bytes, model, all_candidates=all_candidates, allow_rare_rows=cleared)
    name = f"{model.target.column}-model.json"
    ui.download("Download the model file", build, name, depends_on=all_candidates, disabled=not cleared)


def clearance(
    workspace: Workspace,
    model: Model,
    all_candidates: bool = False,
    in_model_file: bool = False,
    others: Sequence[Model] = (),
    in_equation: bool = False,
) -> bool:
    """Show what sharing a model would give away, with the ways out, and return whether it may be shared.

    It may not while a whole row could be recovered and the user has not accepted that. `others` are the models that go
    out beside it.
    """
    disclosed, rare = _risks(workspace, [model, *others], all_candidates, in_model_file, in_equation)
    if not (disclosed or rare):
        return True
    accepted = workspace.view.accepted_risks
    risk = (workspace.recipe, disclosed)
    with st.container(border=True, gap="xsmall"):
        if disclosed:
            ui.write(f"{disclosed}. The downloads wait until you {remedies(model, all_candidates)}.")
        listed = "; ".join(rare)
        if rare and not disclosed and len(listed) <= _LONGEST_UNFOLDED:
            ui.write(f"{RISK}: {listed}. {WAY_OUT}")
        elif rare:
            if not disclosed:
                ui.write(f"{RISK}. {WAY_OUT}")
            ui.notes(rare, "with rare levels", "term")
        with st.container(horizontal=True, vertical_alignment="center"):
            recipe = merged(model, all_candidates) if workspace.table else model.recipe
            if recipe != model.recipe:
                widgets.button(
                    "Merge rare levels", lambda: recipe, key=f"merge {all_candidates}", icon=":material/merge:"
                )
            if disclosed:
                accept = partial(accepted.__setitem__, risk)
                label = "Share it although it gives rows away"
                widgets.bound(st.checkbox, label, accepted.get(risk, False), accept, key=f"accept {all_candidates}")
    return not disclosed or accepted.get(risk, False)


def _risks(
    workspace: Workspace, models: Sequence[Model], all_candidates: bool, in_model_file: bool, in_equation: bool
) -> tuple[str | None, list[str]]:
    """Return a sentence on the rows that these models give away, if any, and the first model's rare levels."""

    def find() -> tuple[str | None, list[str]]:
        disclosures = [disclosure(model, all_candidates, in_model_file, in_equation) for model in models]
        distinct = dict.fromkeys(filter(None, disclosures))
        return ". ".join(distinct) or None, rare_names(models[0], all_candidates)

    return workspace.cached(
        ("risks of sharing", all_candidates, in_model_file, in_equation, *(model.recipe for model in models)), find
    )
