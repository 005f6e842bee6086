"""What is in the file, and what should be predicted?"""

import streamlit as st

from mlr_app import ui, widgets
from mlr_core.samples import SAMPLES

workspace = ui.page("Upload", "What is in the file, and what should be predicted?")
widgets.uploader("Data file", workspace.load, key="data_file")
for sample in SAMPLES:
    st.button(sample.title, on_click=lambda each: workspace.load(each.title, each.csv(), each.recipe), args=(sample,))
if (table := workspace.table) is not None:
    target = workspace.recipe.preparing.target
    widgets.select("Target", list(table.kinds), target, lambda name: workspace.recipe.with_preparing(target=name))
    st.dataframe(table.frame.head(100))
