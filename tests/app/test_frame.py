import socket

import pytest

from mlr_app.cli.app import _offer
from mlr_app.cli.app import app as start
from mlr_app.state.session import ADDRESS
from mlr_app.state.store import STORE, Address
from mlr_core.base.errors import ChoiceError, ReadError
from mlr_core.samples import startups
from tests.app.harness import App
from tests.browser.harness import free_port
from tests.project.shop_file import PINNED


@pytest.mark.parametrize("page", ["preprocess", "assumptions", "selection", "predict", "report"])
def test_a_page_without_data_says_what_to_do(app, page):
    assert "upload" in " ".join(app.visit(page).banners).lower()


def test_a_page_without_a_target_asks_for_one(app):
    assert app.load(startups()).visit("selection").banners[0].startswith("Choose the target")


def test_an_input_never_shows_a_value_that_was_undone_or_refused(startups_app):
    app = startups_app.visit("selection").open("table_options")
    app.at.session_state["table_options"] = True
    app.set("number_input", "Significance level", 0.1)
    assert "Significance level: 0.1" in app.text

    app.at.session_state["table_options"] = True
    app.set("number_input", "Significance level", 3.0)
    assert "cannot be 3" in app.banners[0]
    assert app.widget("number_input", "Significance level").value == 0.1

    assert app.click("Undo").workspace.recipe.modelling.alpha == 0.1  # that took back only the refusal
    app.click("Undo").open("table_options")
    assert (app.widget("number_input", "Significance level").value, app.banners) == (0.05, [])


def test_the_sidebar_counts_the_rows_in_use(app):
    frame = startups()
    frame.loc[:1, "Administration"] = None
    assert "48 of 50" in app.load(frame, "Profit", name="<b>a</b>.csv").text
    assert "<b>a</b>.csv" in app.text


def test_connections_without_a_cookie_share_nothing(startups_app):
    assert App().at.session_state[ADDRESS].browser != startups_app.at.session_state[ADDRESS].browser


def test_a_tab_is_told_when_its_data_has_expired(startups_app, monkeypatch):
    monkeypatch.setattr(STORE, "idle_seconds", -1)
    STORE.sweep()
    assert "dropped from the server's memory" in startups_app.run().banners[0]


def test_the_command_opens_a_project_and_refuses_a_damaged_one(tmp_path):
    token = _offer(PINNED).partition("=")[2]
    _, workspace = STORE.open(Address("someone", ""), "session", lambda _: False, token)
    assert workspace.project.model_name == "Lean"
    (cut := tmp_path / "cut.mlr").write_bytes(PINNED.read_bytes()[:-30])
    with pytest.raises(ReadError, match="damaged project file"):
        start(cut, port=free_port())


def test_the_command_refuses_a_missing_file_and_a_busy_port(tmp_path):
    with pytest.raises(ReadError, match=r"absent\.csv"):
        start(tmp_path / "absent.csv", port=free_port())
    with socket.create_server(("127.0.0.1", 0)) as busy, pytest.raises(ChoiceError, match="--port"):
        start(port=busy.getsockname()[1])
