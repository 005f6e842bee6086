"""Tests that the harness must fail, but for the last. Only `test_faults.py` runs them."""

from pathlib import Path

import pytest

from tests.browser.harness import serve


@pytest.fixture(scope="module")
def url():
    with serve(Path(__file__).with_name("faulty_app.py")) as address:
        yield address


def test_an_error_in_a_script(tab):
    tab.page.add_script_tag(content="throw new Error('broken script')")


def test_a_rejected_promise_in_a_page_of_its_own(browser):
    page = browser.new_page()
    page.add_script_tag(content="Promise.reject(new Error('broken promise'))")
    page.evaluate("new Promise(done => setTimeout(done, 100))")


def test_an_error_in_a_component(tab):
    tab.page.get_by_role("button", name="Component").click()
    tab.page.get_by_text("broken component").first.wait_for()


def test_a_traceback_in_the_server(tab):
    tab.page.get_by_role("button", name="Download").click()
    tab.page.get_by_text("Failed to generate").wait_for()


def test_no_fault(tab):
    tab.refresh()
