"""MLR Workbench. Start it with `regress` or `streamlit run app.py`."""

import streamlit as st

from mlr_app import channel, frame, server


def main() -> None:
    frame.run()


app = st.App(main, routes=channel.ROUTES, middleware=server.MIDDLEWARE, lifespan=server.lifespan)
