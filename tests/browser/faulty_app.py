"""A page with a component and a download that both fail."""

import streamlit as st


def build():
    raise RuntimeError("broken download")


st.title("Faults")
st.download_button("Download", build, on_click="ignore")
if st.button("Component"):
    st.components.v2.component("faulty", js="export default () => { throw new Error('broken component') }")()
