from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.harness import serve


@pytest.fixture(scope="module")
def url():
    with serve(Path(__file__).with_name("endless_app.py")) as address:
        yield address


def started(tab, where):
    tab.page.get_by_role("button", name=where).click()
    bar = tab.page.locator(".mlr-task")
    expect(bar).to_be_visible()
    expect(bar).to_contain_text("Counting <b>sheep</b>")
    expect(bar.locator("progress")).to_have_attribute("value", "0.25")
    return bar


@pytest.mark.parametrize(
    ("where", "said"),
    [
        ("In the page", "Cancelled."),
        ("In a callback", "Cancelled; nothing was changed."),
        ("In a download", "The download was cancelled."),
        ("In the background", "The job has ended."),
    ],
)
def test_long_work_shows_a_bar_and_can_be_cancelled(tab, where, said):
    bar = started(tab, where)
    bar.get_by_role("button", name="Cancel").click()
    expect(tab.main).to_contain_text(said)
    assert not tab.settle().page.get_by_text("Failed to generate").is_visible()
    expect(bar).to_be_hidden()


def test_another_click_ends_the_pages_long_work(tab):
    bar = started(tab, "In the page")
    tab.click("Something else")
    expect(bar).to_be_hidden()


def test_another_browser_neither_sees_nor_cancels_it(new_browser):
    mine, theirs = new_browser(), new_browser()
    bar = started(mine, "In the page")
    assert theirs.page.evaluate("mlrAsk('cancel').then(() => mlrAsk('task'))") is None
    assert mine.page.evaluate("mlrAsk('task')")["cancelled"] is False
    assert (
        mine.page.evaluate("fetch('mlr-ask/task', {method: 'POST', body: 'null'}).then(reply => reply.status)") == 404
    )
    bar.get_by_role("button", name="Cancel").click()
    expect(bar).to_be_hidden()
