"""Many scored rows: the errors where the target is known, the table, and the downloads."""

import io
from collections.abc import Callable, Hashable
from functools import partial

import pandas as pd
import streamlit as st

from mlr_app import ui
from mlr_app.components import data_grid
from mlr_app.state.workspace import Workspace
from mlr_app.views.predict.scored_amounts import ScoredAmounts
from mlr_app.views.predict.scored_probabilities import ScoredProbabilities
from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.exports.scoring import Scored, Scoring, write_scored
from mlr_core.questions.interval_remarks import LABELS, has_label
from mlr_core.questions.status import EXTRAPOLATION, OK, extrapolated

MOST_ROWS = 2_000
_MOST_COLUMNS = 100
_MOST_REMARKS = 20
_ROWS_NAMED = 3
_ROWS_IN_VIEW = 10
_HEIGHT = 335
_SCROLLBAR = 15


def latest(
    workspace: Workspace, panel: str, key: Hashable, score: Callable[[], tuple[Scoring, Scored]]
) -> tuple[Scoring, Scored]:
    """Return a panel's scored rows, computing them if need be. They are large, so each panel keeps only its last."""
    slot: dict[Hashable, tuple[Scoring, Scored]] = workspace.cached(panel, dict, "reading")
    full_key = (key, workspace.fingerprint())
    if (result := slot.get(full_key)) is None:
        slot.clear()
        with st.spinner("Predicting…"):
            result = slot[full_key] = score()
    return result


def show(scoring: Scoring, scored: Scored, file_stem: str, key: Hashable) -> None:
    """Draw scored rows: their errors if the target is known, the table, the downloads and the remarks."""
    layout = ScoredProbabilities() if scoring.model.family.gives_probabilities else ScoredAmounts()
    caution(scoring.model)
    if scoring.tally.scored:
        _show_accuracy(scoring, layout)
        table, chart = st.columns([7, 5], gap="medium")
        with chart:
            ui.show_chart(layout.chart(scoring.model, scored.compared()), "actual")
    else:
        table = st.container()
    with table:
        _show_table(scoring, scored, layout)
        with st.container(horizontal=True, gap="xsmall"):
            ui.download("Download CSV", partial(_file_bytes, scored, ".csv"), f"{file_stem}.csv", key)
            excel = partial(_file_bytes, scored, ".xlsx")
            cells = scored.table.frame.size + scored.predictions.size
            ui.download_workbook("Download Excel", excel, f"{file_stem}.xlsx", cells, depends_on=key)
    _show_remarks(scored.predictions.status)
    ui.notes([*scoring.model.prediction_notes, *scoring.file_notes], "on these predictions")


def caution(model: Model) -> None:
    """Warn that the classical prediction interval is unreliable, if the equal-variance check failed."""
    if any(note.code == "unequal_variance" for note in model.prediction_notes):
        ui.banner("The equal-variance check failed, so this classical prediction interval is unreliable.", "warning")


def _file_bytes(scored: Scored, ending: str) -> bytes:
    stream = io.BytesIO()
    write_scored([scored], stream, f"scored{ending}")
    return stream.getvalue()


def _show_accuracy(scoring: Scoring, layout: ScoredAmounts) -> None:
    """Draw the figures of accuracy for the rows whose target is known."""
    tally = scoring.tally
    compared = ("Rows compared", f"{tally.scored:,}", "Those with both an actual value and a prediction.")
    with st.container(horizontal=True, gap="medium"):
        for label, value, hint in (compared, *layout.figures(scoring)):
            st.metric(label, value, help=hint, width="content")


def _show_table(scoring: Scoring, scored: Scored, layout: ScoredAmounts) -> None:
    """Draw the first rows' predictions, beside the file's own columns."""
    rows = scored.compared()
    has_remark = rows.status != OK
    with st.container(horizontal=True, vertical_alignment="center"):
        ui.caption(
            f"{scoring.summary} The first {MOST_ROWS:,} are shown." if len(rows) > MOST_ROWS else scoring.summary
        )
        if len(rows) > _ROWS_IN_VIEW and 0 < has_remark.sum() < len(rows) and st.toggle("Only rows with a remark"):
            rows = rows[has_remark]
    rows = rows.head(MOST_ROWS)
    shown, config = layout.columns(scoring, rows)
    # A column of the file may have one of the names above, so an invisible character keeps them distinct.
    file_columns = scored.table.frame.iloc[:, :_MOST_COLUMNS].loc[rows.index].add_suffix("\u2060")
    frame = pd.DataFrame(shown).assign(Status=_short_status(rows)).join(file_columns)
    config["Status"] = st.column_config.TextColumn(width=105 if has_remark.any() else None)
    options = data_grid.grid_options(len(frame), _HEIGHT)
    options["height"] += _SCROLLBAR
    frame = frame.rename_axis("Row")
    st.dataframe(frame, column_config=data_grid.with_widths(frame, config), **options)


def _short_status(rows: pd.DataFrame) -> pd.Series:
    """Return each row's status in a word or two."""
    words = pd.Series("see remark", rows.index).mask(rows.status == OK, OK)
    for label in LABELS:
        words = words.mask(has_label(rows.status, label), label)
    return words.mask(extrapolated(rows), EXTRAPOLATION).mask(rows.predicted.isna(), "no prediction")


def _show_remarks(status: pd.Series) -> None:
    """List the first few statuses that are not ok, each once, with the rows that have it."""
    remarks = status[status != OK]
    if len(remarks):
        with st.expander(f"Remarks on {text.count(len(remarks), 'row')}", expanded=len(remarks) <= 5, type="compact"):
            shared = remarks.drop_duplicates().head(_MOST_REMARKS)
            lines = [f"{_rows_named(remarks.index[remarks == words])}: {words}." for words in shared]
            if len(remarks) > _MOST_REMARKS:
                lines.append("The download has every row's in its status column.")
            st.markdown("\n".join(f"- {text.for_markdown(line)}" for line in lines))


def _rows_named(numbers: pd.Index) -> str:
    """Return 'Row 4', or 'Rows 4, 9, 12 and 30 more'."""
    named = [f"{number:,}" for number in numbers[:_ROWS_NAMED]]
    if len(numbers) > _ROWS_NAMED:
        named.append(f"{len(numbers) - _ROWS_NAMED:,} more")
    return f"{'Row' if len(numbers) == 1 else 'Rows'} {text.listing(named)}"
