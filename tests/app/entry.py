"""AppTest draws nothing for a file that defines `st.App`, so it runs this one."""

import streamlit as st

from app import main
from mlr_app.views.selection import pending

st.set_option("client.showErrorDetails", "full")
pending.PATIENCE_SECONDS = 600  # no browser will ask again
main()
