"""Saving, opening and double clicks, which only a browser can show."""

from playwright.sync_api import expect

from mlr_core.samples import startups


def test_a_project_saved_in_one_browser_goes_on_in_another(new_browser):
    author = new_browser().upload(startups(), "Profit").visit("Selection").click("Keep this model")
    author.main.get_by_role("textbox", name="Name of this model").fill("Everything")
    author.click("Backward elimination").visit("Predict").main.get_by_role("spinbutton").fill("90000")
    answer = author.click("Keep as a scenario").main.locator(".figures b").first.inner_text()

    reader = new_browser().upload(author.download("Save project"), name="work.mlr").visit("Predict")
    expect(reader.main.locator(".figures b").first).to_have_text(answer)
    expect(reader.main.get_by_role("textbox", name="Name")).to_have_value("Scenario 1")
    expect(reader.visit("Selection").page.locator(".sentence")).to_contain_text("removed, in turn")
    expect(reader.click("Everything").page.locator(".facts")).to_contain_text("4 of 4")


def test_a_double_click_is_one_click(tab):
    tab.upload(startups(), "Profit").visit("Selection").click("All off").click("All on")
    undo = tab.sidebar.get_by_role("button", name="Undo")
    undo.click()
    tab.settle().page.mouse.down(click_count=2)  # a slow one, whose second half meets the redrawn page
    tab.page.mouse.up(click_count=2)
    expect(tab.settle().sidebar).to_contain_text("Undo: All terms off")
    expect(tab.click("Redo").page.locator(".facts")).to_contain_text("4 of 4")
