"""The remedies on offer, each with what it would do, and the before and after of the one just taken."""

import html
from functools import partial

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import plain_table, report_card
from mlr_app.state.view import TakenRemedy
from mlr_app.state.workspace import Workspace
from mlr_core import text
from mlr_core.checks import CheckName
from mlr_core.errors import MlrError
from mlr_core.selection.tables import changes_table
from mlr_core.study import Study
from mlr_core.validation.remedies import Remedies, Remedy, RemedyEffect, Snapshot

_CELLS_PREVIEWED_UNASKED = 3_000_000


def on_offer(workspace: Workspace, study: Study, name: CheckName) -> list[Remedy]:
    remedies = workspace.cached("remedies", lambda: Remedies(study))  # the checks share its Box–Cox pass
    return workspace.cached(("remedies", name), lambda: remedies[name])


def show_offers(workspace: Workspace, study: Study, name: CheckName) -> None:
    """The buttons are drawn first, since each preview is a fit of its own."""
    offers, cards = on_offer(workspace, study, name), []
    for place, remedy in enumerate(offers):
        cards.append(st.container(border=True, gap="xsmall"))
        with cards[-1]:
            button(workspace, study, remedy, name, key=f"remedy {remedy.label}", primary=not place)
            ui.caption(remedy.why)
    if study.model.n * len(study.fitter.design.columns) <= _CELLS_PREVIEWED_UNASKED:
        for card, remedy in zip(cards, offers, strict=True):
            with card:
                _preview(workspace, study, remedy)


def button(workspace: Workspace, study: Study, remedy: Remedy, name: CheckName, key: str, primary: bool) -> None:
    take = partial(_take, workspace, study, remedy, name)
    widgets.button(remedy.label, take, key=key, type="primary" if primary else "secondary", width="stretch", wrap=True)


def _take(workspace: Workspace, study: Study, remedy: Remedy, name: CheckName) -> None:
    before = _snapshot(workspace, study)
    if workspace.apply(remedy.recipe, remedy.label):
        workspace.view.remedy = TakenRemedy(remedy.label, name, before, workspace.recipe)


def _snapshot(workspace: Workspace, study: Study) -> Snapshot:
    return workspace.cached("snapshot", lambda: Snapshot.of(study.model))


def _preview(workspace: Workspace, study: Study, remedy: Remedy) -> None:
    try:
        after = workspace.cached(("after", remedy.recipe), lambda: Snapshot.of(workspace.opened.trial(remedy.recipe)))
    except MlrError as error:
        ui.caption(str(error))
    else:
        outcome = RemedyEffect(_snapshot(workspace, study), after)
        _show_moves(outcome, {name: pair for name, pair in outcome.figures.items() if name == RemedyEffect.MISS})


def _show_moves(outcome: RemedyEffect, figures: dict[str, tuple[str, str]]) -> None:
    moves = {old.title: (report_card.badge(old), report_card.badge(new)) for old, new in outcome.changed_checks}
    lines = [] if moves else ["<div><span>No verdict changes</span></div>"]
    moves |= {name: (html.escape(old), html.escape(new)) for name, (old, new) in figures.items()}
    lines += [f"<div><span>{name}</span> <span>{old} → {new}</span></div>" for name, (old, new) in moves.items()]
    st.html(f'<div class="mlr-moves">{"".join(lines)}</div>')


def show_outcome(workspace: Workspace, study: Study) -> None:
    """For as long as the model is the one that the remedy gave."""
    if (taken := workspace.view.remedy) is None or taken.after != workspace.recipe:
        return
    outcome = RemedyEffect(taken.before, _snapshot(workspace, study))
    with st.container(border=True, gap="xsmall", key="remedy_outcome"):
        st.markdown(f"**Before and after:** {text.for_markdown(taken.label)}")
        _show_moves(outcome, outcome.figures)
        ui.caption(f"Before: {next(check.message for check in taken.before.checks if check.name == taken.check)}")
        with st.expander("Coefficients before and after", type="compact"):
            plain_table.show(changes_table(outcome.coefficients, study.model))
