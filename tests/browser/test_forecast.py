"""Editing a forecast's plan in the real grid."""

from playwright.sync_api import expect


def test_a_cell_of_the_plan_moves_the_forecast_and_undo_brings_it_back(tab):
    tab.click("Weekly sales").visit("Predict").click("Keep this plan")
    sentence = tab.main.get_by_text("Over the next 8 weeks")
    before = sentence.inner_text()
    box = tab.main.get_by_test_id("stDataFrame").bounding_box()
    tab.page.mouse.dblclick(box["x"] + 0.35 * box["width"], box["y"] + 50)  # the price in every week
    field = tab.page.locator("#portal input, #portal textarea")
    field.fill("9")
    field.press("Enter")
    expect(tab.main.get_by_text("This plan gives about")).to_be_visible()
    assert sentence.inner_text() != before
    tab.click("Undo")
    expect(sentence).to_have_text(before)
