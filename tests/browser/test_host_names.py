from playwright.sync_api import expect

from tests.browser.harness import serve


def test_another_host_name_gets_the_setting_and_a_listed_one_the_app(browser, monkeypatch):
    monkeypatch.setenv("STREAMLIT_SERVER_ALLOWED_HOSTS", "localhost")
    with serve() as url, browser.new_page() as page:
        page.goto(url)
        expect(page.get_by_text("server.allowedHosts")).to_be_visible()
        page.goto(url.replace("127.0.0.1", "localhost"))
        expect(page.get_by_text("What is in the file")).to_be_visible()
