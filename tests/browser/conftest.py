import pytest

from tests.browser.harness import Tab, chromium, serve


@pytest.fixture(scope="session")
def url():
    with serve() as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    """Closed with its module: while one Playwright runs, no other test can start its own."""
    with chromium() as launched:
        yield launched


@pytest.fixture
def new_browser(browser, url):
    """Opens the app, or another URL of it, with fresh cookies. No tab may have reached outside by the end."""
    tabs = []

    def open_tab(address=url):
        tabs.append(Tab.in_new_browser(browser, address))
        return tabs[-1]

    yield open_tab
    outside = [request for tab in tabs for request in tab.outside_requests]
    for tab in tabs:
        tab.page.context.close()
    assert outside == []


@pytest.fixture
def tab(new_browser):
    return new_browser()
