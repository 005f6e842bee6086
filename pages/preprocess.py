"""Which rows and columns go into the model?"""

import streamlit as st

from mlr_app import ui
from mlr_app.views.preprocess import blanks, columns, correlation, descriptives, facts, outliers, rows, summary
from mlr_core.base.errors import MlrError
from mlr_core.reading import OverridableError

TABS = {
    "Columns": columns,
    "Summary": descriptives,
    "Blanks": blanks,
    "Outliers": outliers,
    "Correlation": correlation,
    "Rows": rows,
}

workspace = ui.page("Preprocess", "Which rows and columns go into the model?")
table = ui.require_table()
try:
    prepared = workspace.prepared
except OverridableError:
    raise  # the frame asks its question
except MlrError as error:
    ui.banner(error.sentence, "warning")
    summary.choose_fewer_columns(workspace, table)
    st.stop()

summary.render(workspace, prepared)
titles = [title for title in TABS if title != "Blanks" or facts.has_blanks(workspace)]
with ui.open_tab(titles, "preprocess_tab") as title:
    TABS[title].render(workspace)
