"""MLR Workbench. Start it with `regress` or `streamlit run app.py`."""

import streamlit as st

from mlr_app import channel, server, warming


def main() -> None:
    with warming.drawing_a_page():
        from mlr_app import frame  # the server answers before the library is loaded

        frame.run()


app = st.App(main, routes=channel.ROUTES, middleware=server.MIDDLEWARE, lifespan=server.lifespan)
