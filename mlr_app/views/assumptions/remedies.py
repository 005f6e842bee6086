"""The remedies on offer, each with what it would do, and the before and after of the one just taken."""

import html
from collections.abc import Container
from functools import partial

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import plain_table, report_card
from mlr_app.state.view import TakenRemedy
from mlr_app.state.workspace import Workspace
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.errors import MlrError
from mlr_core.base.parallel import in_parallel
from mlr_core.comparing.change import coefficient_changes
from mlr_core.comparing.tables import changes_table
from mlr_core.model.checks import Check, CheckName
from mlr_core.project import OpenProject
from mlr_core.validation.remedies import Remedies, Remedy
from mlr_core.validation.review import Review

_CELLS_PREVIEWED_UNASKED = 3_000_000
_ADVICE = {
    "linearity": "Try a curve, a log or an interaction under Selection, or look for a missing column.",
    "collinearity": "Dropping a term would cost accuracy, and the overlap does no harm to predictions.",
    "normality": "Box–Cox points to no transform: look for a missing group or term, and treat intervals as rough.",
}


def on_offer(workspace: Workspace, study: Study, name: CheckName) -> list[Remedy]:
    """Return the remedies for one check of the current model."""
    remedies = workspace.cached("remedies", lambda: Remedies(study))  # the checks share its Box–Cox pass
    return workspace.cached(("remedies", name), lambda: remedies[name])


def show_offers(workspace: Workspace, study: Study, check: Check) -> None:
    """Draw a card for each remedy. The buttons come first, since each preview takes a fit of its own."""
    offers = on_offer(workspace, study, check.name)
    cards = []
    if not offers:
        ui.caption(f"No one-click remedy fits this data. {_ADVICE.get(check.name, 'More rows would help most.')}")
    for place, remedy in enumerate(offers):
        cards.append(st.container(border=True, gap="xsmall"))
        with cards[-1]:
            button(workspace, study, remedy, check.name, key=f"remedy {remedy.label}", primary=place == 0)
            ui.caption(remedy.why)
    if study.model.n * len(study.design.columns) <= _CELLS_PREVIEWED_UNASKED:
        trial = partial(_review_after, workspace.opened)
        afters = workspace.cached(("after", check.name), lambda: list(in_parallel(trial, offers)))
        for card, after in zip(cards, afters, strict=True):
            with card:
                if isinstance(after, str):
                    ui.caption(after)
                else:
                    _show_moves(_review(workspace, study), after, only=[after.measure])


def button(workspace: Workspace, study: Study, remedy: Remedy, name: CheckName, key: str, primary: bool) -> None:
    """Draw the button that takes a remedy, and remembers the model before it for `show_outcome`."""

    def take() -> None:
        before = _review(workspace, study)
        if workspace.apply(remedy.recipe, remedy.label):
            workspace.view.remedy = TakenRemedy(remedy.label, name, before, workspace.recipe)

    widgets.button(remedy.label, take, key=key, type="primary" if primary else "secondary", width="stretch", wrap=True)


def _review(workspace: Workspace, study: Study) -> Review:
    return workspace.cached("review", partial(Review.of, study.model, False))


def _review_after(opened: OpenProject, remedy: Remedy) -> Review | str:
    """Return the verdicts and figures that a remedy would lead to, or the reason why it would be refused."""
    try:
        return Review.of(opened.trial(remedy.recipe), False)
    except MlrError as error:
        return error.sentence


def _show_moves(before: Review, after: Review, only: Container[str] | None = None) -> None:
    """Draw the verdicts and figures that differ between two reviews. `only` limits the figures."""
    moves = {old.title: (report_card.badge(old), report_card.badge(new)) for old, new in before.changed_checks(after)}
    lines = [] if moves else ["<div><span>No verdict changes</span></div>"]
    for name, (old, new) in before.changed_figures(after).items():
        if only is None or name in only:
            moves[name] = html.escape(old), html.escape(new)
    lines += [f"<div><span>{name}</span> <span>{old} → {new}</span></div>" for name, (old, new) in moves.items()]
    st.html(f'<div class="mlr-moves">{"".join(lines)}</div>')


def show_outcome(workspace: Workspace, study: Study) -> None:
    """Draw the model before and after the last remedy, for as long as the model is the one that it gave."""
    taken = workspace.view.remedy
    if taken is None or taken.after != workspace.recipe:
        return
    with st.container(border=True, gap="xsmall", key="remedy_outcome"):
        st.markdown(f"**Before and after:** {text.for_markdown(taken.label)}")
        _show_moves(taken.before, _review(workspace, study))
        check_before = next(check for check in taken.before.checks if check.name == taken.check)
        ui.caption(f"Before: {check_before.message}")
        with st.expander("Coefficients before and after", type="compact"):
            plain_table.show(changes_table(coefficient_changes(taken.before.fit, study.model), study.model))
