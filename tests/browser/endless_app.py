"""The app's frame around work that ends only when it is cancelled: in a page, a callback, a download and a job."""

import itertools
import time

import streamlit as st

from mlr_app import channel, frame, server, ui, widgets
from mlr_app.state.search_job import Job
from mlr_app.views.selection import pending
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
    if st.button("In the background"):
        workspace.job = Job(work, basis=None)
    if workspace.job and workspace.job.result.done():
        ui.write("The job has ended.")
    elif workspace.job:
        pending.wait_for(workspace, workspace.job, "Counting…")
    if st.button("In the page"):
        work()
    return workspace


start_page, ui.page = ui.page, page


def main():
    frame.run()


app = st.App(main, routes=channel.ROUTES, middleware=server.MIDDLEWARE, lifespan=server.lifespan)
