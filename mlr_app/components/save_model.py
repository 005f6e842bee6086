"""Download the model file, and what stands before any download that could give rows away."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.state.workspace import Workspace
from mlr_core.analysis.model import Model
from mlr_core.exports.model_file import model_bytes
from mlr_core.exports.rare_levels import RISK, WAY_OUT, disclosure, merged, rare_names

_LONGEST_UNFOLDED = 250


def render(workspace: Workspace) -> None:
    model = ui.require_model(rows=False)
    can_cover_all = model.pool.saved is None or model.pool.saved.all_candidates
    everything = can_cover_all and workspace.view.all_candidates
    covered = "every candidate term" if everything else "the model's own terms"
    ui.caption(
        f"A small JSON file that predicts without the data, and resumes or reruns the analysis with it. "
        f"It holds summaries of {covered}, not the rows."
    )
    if can_cover_all:
        widgets.toggle(
            "Include all candidate terms",
            everything,
            workspace.view.setter("all_candidates"),
            help="Whoever opens the file can then toggle and select terms without the data. "
            "It also tells them the means and correlations of the terms that are off.",
        )
    cleared = clearance(workspace, model, everything, in_model_file=True)
    build = partial(model_bytes, model, all_candidates=everything, allow_rare_rows=cleared)
    name = f"{model.target.column}-model.json"
    ui.download("Download the model file", build, name, depends_on=everything, disabled=not cleared)


def clearance(
    workspace: Workspace,
    model: Model,
    all_candidates: bool = False,
    in_model_file: bool = False,
    others: Sequence[Model] = (),
) -> bool:
    """Name what sharing would give away, with the ways out. False while a whole row would go, unaccepted.

    `others` are the models that go out beside it.
    """
    found, rare = _risks(workspace, [model, *others], all_candidates, in_model_file)
    if not (found or rare):
        return True
    accepted = workspace.view.accepted_risks
    risk = (workspace.recipe, found)
    with st.container(border=True, gap="xsmall"):
        if found:
            ui.write(f"{found}. The downloads wait until you merge rare levels, take that term out, or accept it.")
        if rare and not found and len(listed := "; ".join(rare)) <= _LONGEST_UNFOLDED:
            ui.write(f"{RISK}: {listed}. {WAY_OUT}")
        elif rare:
            if not found:
                ui.write(f"{RISK}. {WAY_OUT}")
            ui.notes(rare, "with rare levels", "term")
        with st.container(horizontal=True, vertical_alignment="center"):
            if workspace.table and (recipe := merged(model, all_candidates)) != model.recipe:
                widgets.button(
                    "Merge rare levels", lambda: recipe, key=f"merge {all_candidates}", icon=":material/merge:"
                )
            if found:
                accept = partial(accepted.__setitem__, risk)
                label = "Share it although it gives rows away"
                widgets.bound(st.checkbox, label, accepted.get(risk, False), accept, key=f"accept {all_candidates}")
    return not found or accepted.get(risk, False)


def _risks(
    workspace: Workspace, models: Sequence[Model], all_candidates: bool, in_model_file: bool
) -> tuple[str | None, list[str]]:
    def find() -> tuple[str | None, list[str]]:
        found = dict.fromkeys(filter(None, (disclosure(model, all_candidates, in_model_file) for model in models)))
        return ". ".join(found) or None, rare_names(models[0], all_candidates)

    return workspace.cached(
        ("risks of sharing", all_candidates, in_model_file, *(model.recipe for model in models)), find
    )
