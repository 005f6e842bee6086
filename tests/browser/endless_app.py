"""The app's frame around work that ends only when it is cancelled: in a page, a callback and a download."""

import itertools
import time

import streamlit as st

from mlr_app import channel, frame, server, ui, widgets
from mlr_core import progress


def work():
    for _ in itertools.count():
        progress.report(0.25, "Counting <b>sheep</b>")
        time.sleep(0.02)


def page(title, question):
    workspace = start_page(title, question)
    widgets.button("In a callback", work)
    ui.download("In a download", work, "never.txt")
    st.button("Something else")
    if st.button("In the page"):
        work()
    return workspace


start_page, ui.page = ui.page, page


def main():
    frame.run()


app = st.App(main, routes=channel.ROUTES, middleware=server.MIDDLEWARE, lifespan=server.lifespan)
