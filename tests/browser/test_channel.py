import pytest
from playwright.sync_api import expect

from tests.browser import faults


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (lambda route: route.fulfill(status=500), "status 500"),
        (lambda route: route.fulfill(status=200, body="A sign-in page"), "JSON"),
        (lambda route: route.abort(), "fetch"),
    ],
    ids=["fault", "no answer", "no connection"],
)
def test_a_failed_request_shows_to_the_user_and_to_the_tests(tab, reply, cause):
    tab.page.route("**/mlr-ask/cancel", reply)
    assert tab.page.evaluate("mlrAsk('cancel')") is None
    expect(tab.page.locator(".mlr-failure")).to_contain_text(cause)
    (fault,) = faults.take()
    assert 'The request "cancel" failed' in fault


def test_a_refusal_is_no_failure(tab):
    tab.page.route("**/mlr-ask/cancel", lambda route: route.fulfill(status=422))
    assert tab.page.evaluate("mlrAsk('cancel')") is None
    assert not tab.settle(600).page.locator(".mlr-failure").count()


def test_a_request_that_a_refresh_breaks_off_is_no_failure(tab):
    tab.page.route("**/mlr-ask/cancel", lambda route: None)
    tab.page.evaluate("void mlrAsk('cancel')")
    tab.refresh()
    assert faults.take() == []


def test_the_frames_script_keeps_its_names_to_itself(tab):
    """Otherwise it would fail when Streamlit runs it a second time."""
    assert tab.page.evaluate("[typeof mlrAsk, typeof STREAMLIT]") == ["function", "undefined"]
