from playwright.sync_api import expect

from tests.shops import shops


def test_a_drag_and_the_keys_move_the_answer_and_then_the_form(tab):
    data = shops()[["area", "town", "sales"]].rename(columns={"town": "<b>town</b>"})
    main, mouse = tab.upload(data, "sales").visit("Predict").main, tab.page.mouse
    area, town = (main.get_by_role("slider", name=name) for name in ("area", "<b>town</b>"))
    field, box, before = main.get_by_role("spinbutton"), area.bounding_box(), town.get_attribute("aria-valuetext")
    typical = field.input_value()

    mouse.move(box["x"] + box["width"] / 3, box["y"] + 20)
    mouse.down()
    mouse.move(box["x"] + box["width"] + 30, box["y"] + 20, steps=8)
    expect(town).not_to_have_attribute("aria-valuetext", before)
    mouse.up()
    expect(field).to_have_value(f"{data.area.max():g}")
    expect(main.locator(".figures b").first).to_have_text(area.get_attribute("aria-valuetext").split()[-1])

    town.press("End")
    town.press("ArrowLeft")
    expect(tab.sidebar).to_contain_text("Leeds")
    expect(town).to_be_focused()
    while field.input_value() != typical:
        tab.click("Undo")
    expect(town).to_have_attribute("aria-valuetext", before)

    area.press("End")
    tab.click("Keep as a scenario")
    area.press("Home")
    tab.click("What would it take?", "tab")
    expect(tab.sidebar).to_contain_text(f"area: {data.area.min():g}")
    kept = tab.click("One case", "tab").download("Download the scenarios").decode()
    assert f'"Scenario 1",{data.area.max():g},' in kept


def test_a_tap_straight_after_a_drag_comes_after_it(tab):
    data = shops()[["area", "town", "sales"]]
    main = tab.upload(data, "sales").visit("Predict").main
    area, field = main.get_by_role("slider", name="area"), main.get_by_role("spinbutton")
    typical = field.input_value()
    area.click(position={"x": 0, "y": 20})
    tab.click("Typical values")
    expect(tab.sidebar).to_contain_text("Undo: Typical values")
    expect(field).to_have_value(typical)
