"""The report card, and a diagnostic chart with its line on how to read it. Neither needs a workspace."""

import html
from collections.abc import Iterable
from typing import Any

import streamlit as st

from mlr_app import browser_code, ui
from mlr_core.model.checks import Check
from mlr_core.model.printing.document import Figure

STYLE = browser_code.style("report_card.css")


def show(checks: Iterable[Check], sentences: bool = True) -> None:
    """Draw a line for each check. Without the sentences, it is a wrapping row of verdicts."""
    lines = []
    for check in checks:
        sentence = f"<span>{html.escape(check.message)}</span>" if sentences else ""
        lines.append(
            f'<div class="mlr-check" data-check="{check.name}">{badge(check)}<b>{check.title}</b>{sentence}</div>'
        )
    layout = "mlr-card" if sentences else "mlr-verdicts"
    st.html(f'{STYLE}<div class="{layout}">{"".join(lines)}</div>')


def badge(check: Check) -> str:
    """Return a check's verdict as a coloured badge, in HTML."""
    tone = "allowed" if check.allowed_for else check.verdict
    return f'<span class="mlr-verdict mlr-verdict-{tone}">{check.standing}</span>'


def show_figure(figure: Figure, key: str, **options: Any) -> Any:
    """Draw a chart above its caption. The options and the result are those of `ui.show_chart`."""
    state = ui.show_chart(figure.chart, key, **options)
    ui.caption(figure.caption)
    return state
