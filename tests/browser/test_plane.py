import pytest
from playwright.sync_api import expect

EYE = "document.querySelector('.js-plotly-plot')._fullLayout.scene._scene.getCamera().eye"


def test_the_plane_stays_turned_while_the_prediction_moves(tab):
    page = tab.visit("Learn").click("The regression plane", "tab").page
    page.wait_for_function("document.querySelector('.js-plotly-plot .gl-container canvas')")
    start = page.evaluate(EYE)
    page.mouse.move(950, 450)
    page.mouse.down()
    for x in (920, 880, 840):
        page.mouse.move(x, 455)
        page.wait_for_timeout(300)
    page.mouse.up()
    turned = tab.settle(600).page.evaluate(EYE)
    assert turned != pytest.approx(start)

    tab.main.get_by_role("slider").first.press("End")
    expect(tab.main).to_contain_text("Where R&D Spend is 160,000")
    assert tab.settle(600).page.evaluate(EYE) == pytest.approx(turned)
