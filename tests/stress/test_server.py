"""The real server and Chromium: visitors are kept apart, and what is forgotten or expired leaves the process."""

import json
import re
import time
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.harness import Tab, chromium, serve

BROWSERS = 10
PATIENCE_SECONDS = 300
"""Only against a hang: ten browsers share two cores with the server."""
LOSE_THE_NEXT_MESSAGE = """() => {
    const send = WebSocket.prototype.send
    WebSocket.prototype.send = () => { WebSocket.prototype.send = send }
}"""


@pytest.fixture(scope="module")
def url():
    with serve(Path(__file__).with_name("observed_app.py")) as address:
        yield address


@pytest.fixture
def browser():
    with chromium() as launched:
        expect.set_options(timeout=PATIENCE_SECONDS * 1000)
        yield launched


def ask(url):
    with build_opener(ProxyHandler({})).open(url) as answer:
        return json.load(answer)


def held(url, word):
    return ask(f"{url}/census?backwards={word[::-1]}")


def assert_nothing_is_held(url, word):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while (found := held(url, word)) and time.monotonic() < deadline:
        time.sleep(0.5)
    assert found == {}


def private_table(word, slope=2):
    x = np.arange(40)
    return pd.DataFrame(
        {"x": x, f"{word} kind": np.resize([f"{word} a", f"{word} b"], 40), "y": slope * x + x % 3 / 99}
    )


def work_with(tab, word):
    """Leaves a download in Streamlit's media store, and the connection from before a refresh in its session store."""
    tab.upload(private_table(word), "y", name=f"{word}.csv").visit("Selection").click("Backward elimination")
    tab.click("All on").visit("Report").refresh()
    assert word.encode() in tab.download("HTML")
    return tab


def test_forgetting_leaves_nothing_in_the_process(browser, url):
    tab = work_with(Tab.in_new_browser(browser, url), "hush_hush")
    twin, closed = tab.duplicate(), tab.duplicate()
    closed.page.close()
    assert held(url, "hush_hush")["mlr_core.reading.table.Table"] == 1
    tab.click("Forget my data").click("Forget everything")
    expect(twin.sidebar).to_contain_text("None yet")
    assert_nothing_is_held(url, "hush_hush")


def test_nor_do_the_widgets_of_pages_seen_earlier(browser, url):
    tab = Tab.in_new_browser(browser, url).upload(private_table("mum_word"), "y", name="mum_word.csv")
    tab.visit("Selection").click("Forget my data").click("Forget everything")
    assert_nothing_is_held(url, "mum_word")


def test_expiry_leaves_nothing_in_the_process(browser, url):
    tab = work_with(Tab.in_new_browser(browser, url), "top_secret")
    tab.duplicate().page.close()
    assert held(url, "top_secret")["mlr_core.reading.table.Table"] == 1
    ask(f"{url}/expire")
    expect(tab.main).to_contain_text("dropped from the server's memory")
    assert_nothing_is_held(url, "top_secret")


def test_a_flip_whose_message_is_lost_still_counts(browser, url):
    tab = Tab.in_new_browser(browser, url).upload(private_table("some"), "y").visit("Selection")
    tab.page.evaluate(LOSE_THE_NEXT_MESSAGE)
    tab.page.get_by_role("switch", name="some kind").click()
    expect(tab.page.locator(".facts")).to_contain_text("1 of 2")


def test_ten_browsers_at_once_see_only_their_own(browser, url):
    """Each step is started in all ten before any is waited for. The files share their name and their shape."""
    tabs = {f"owner{number}": Tab.in_new_browser(browser, url) for number in range(BROWSERS)}
    for tab in tabs.values():
        tab.page.set_default_timeout(PATIENCE_SECONDS * 1000)
    slopes = {word: 101 + number for number, word in enumerate(tabs)}
    for word, tab in tabs.items():
        content = private_table(word, slopes[word]).to_csv(index=False).encode()
        field = tab.page.locator('input[type="file"]').first
        field.set_input_files({"name": "data.csv", "mimeType": "text/csv", "buffer": content})
    for tab in tabs.values():
        box = tab.page.get_by_role("combobox", name="Target")
        box.click()
        tab.page.get_by_role("option", name="y", exact=True).click()
    for tab in tabs.values():
        expect(tab.sidebar).to_contain_text("Rows in use")
        tab.page.locator(".st-key-navigation").get_by_role("link", name="Selection").click()
    for word, tab in tabs.items():
        tab.page.get_by_role("switch", name=f"{word} kind").click()
    leaver = tabs.pop("owner0")
    leaver.settle().click("Forget my data").click("Forget everything")
    expect(leaver.sidebar).to_contain_text("None yet")
    for word, tab in tabs.items():
        expect(tab.page.locator(".sentence")).to_contain_text(f"{word} kind")
        expect(tab.page.locator(".equation")).to_contain_text(str(slopes[word]))
        assert set(re.findall(r"owner\d", " ".join(tab.page.locator(".name").all_text_contents()))) == {word}
