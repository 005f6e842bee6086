"""AppTest draws nothing for a file that defines `st.App`, so it runs this one."""

import streamlit as st

from app import main

st.set_option("client.showErrorDetails", "full")
main()
