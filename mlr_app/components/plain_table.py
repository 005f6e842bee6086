"""A small table of strings that is read, not sorted or searched."""

import pandas as pd
import streamlit as st

from mlr_app import browser_code, ui
from mlr_core.model.printing.document import Table
from mlr_core.model.printing.markup import table_html

_STYLE = browser_code.style("plain_table.css")


def show(table: Table | pd.DataFrame, lead: bool = False) -> None:
    """Draw a table and its notes. Cells that start with ≠ stand out, and with `lead` so does the first row."""
    table = table if isinstance(table, Table) else Table.of_texts(table)
    if len(table):
        body = table_html(table).replace('<td class="words">≠', '<td class="differs">≠')
        st.html(f'{_STYLE}<div class="mlr-plain{" lead" if lead else ""}" tabindex="0">{body}</div>')
    if table.notes:
        ui.caption(" ".join(table.notes))
