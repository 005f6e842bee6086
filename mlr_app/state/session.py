"""Ties a Streamlit session to its workspace. The session holds the address only, so expiry frees the data."""

import secrets

import streamlit as st

from mlr_app.state.store import COOKIE, STORE, Address, OtherTab, is_browser_id
from mlr_app.state.workspace import Workspace
from mlr_app.streamlit_internals import is_connected, session_id
from mlr_app.streamlit_internals import release_uploads as release_uploads

TAB_PARAMETER = "tab"
OFFER_PARAMETER = "open"
ADDRESS = "workspace_address"


def address() -> Address:
    """Return this session's address in the store, made from the cookie and the URL on its first run."""
    if ADDRESS not in st.session_state:
        cookie = st.context.cookies.get(COOKIE)
        # Without a cookie the work is this connection's alone, and ends with it.
        browser = str(cookie) if is_browser_id(cookie) else secrets.token_hex(32)
        st.session_state[ADDRESS] = Address(browser, st.query_params.get(TAB_PARAMETER, ""))
    known: Address = st.session_state[ADDRESS]
    return known


def current() -> Workspace:
    """Return this tab's workspace, which is a new one on a first visit or after the old one expired."""
    offer = st.query_params.get(OFFER_PARAMETER)
    returning = ADDRESS in st.session_state
    requested = address()
    assigned, workspace = STORE.open(requested, session_id(), is_connected, offer)
    if assigned != requested:
        st.session_state[ADDRESS] = assigned
        if workspace.is_empty and offer:
            workspace.refusal = "That link opens its file once only. Drop the file here to open it again."
        elif workspace.is_empty and returning:
            workspace.refusal = (
                "This tab's data was dropped from the server's memory after a time unused; open it again."
            )
    return workspace


def other_tabs() -> list[OtherTab]:
    """Return this browser's other tabs, open or closed, whose data the server holds."""
    return STORE.other_tabs(address(), is_connected)


def url_parameters() -> dict[str, str]:
    """Return the query that a link needs to stay in this tab's workspace."""
    return {TAB_PARAMETER: address().tab}


def keep_tab_in_url() -> None:
    """Put the tab's id in the URL, so that a refresh finds its workspace, and take any one-time token out."""
    if st.query_params.get(TAB_PARAMETER) != address().tab or OFFER_PARAMETER in st.query_params:
        st.query_params.from_dict(url_parameters())


def forget() -> None:
    """Drop all that the server holds for this browser."""
    kept = address()
    release_uploads()
    st.session_state.clear()
    st.session_state[ADDRESS] = kept
    STORE.forget(kept.browser)
