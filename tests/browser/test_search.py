from playwright.sync_api import expect

import mlr_core as mlr
from tests.selection.tables import numbers


def test_step_through_a_backward_run_and_adopt_a_step(tab):
    frame = numbers()
    steps = mlr.Study(frame, "y").select("backward").steps
    tab.upload(frame, "y").visit("Selection").click("Search", role="tab").click("Run search")
    result = tab.page.locator(".st-key-search_result")
    for at in range(len(steps) - 1, 0, -1):
        tab.click("Previous")
        expect(result).to_contain_text(f"After step {at} of {len(steps)}. Removed “{steps[at - 1].term}”")
        expect(result.locator("tbody tr")).to_have_count(8 - at)
        expect(result).to_contain_text(f"{steps[at].term} (leaves next)")
    tab.click("Next").click("Use this step")
    for term in frame.columns[:-1]:
        expect(tab.main.get_by_role("switch", name=term)).to_be_checked(checked=term in steps[1].terms)


def test_cancelling_all_possible_models_keeps_the_best_found(tab):
    tab.upload(numbers(260, 200, effects=[0.15] * 100), "y").visit("Selection").click("Search", role="tab")
    tab.choose("Method", "All possible models").page.get_by_role("button", name="Run search").click()
    expect(tab.page.locator(".mlr-task")).to_be_visible()
    expect(tab.page.get_by_role("progressbar")).to_have_count(1)
    tab.page.get_by_role("button", name="Cancel").click()
    tab.page.get_by_text("the search was cancelled").first.wait_for()
    expect(tab.page.locator(".facts")).to_contain_text("200 of 200")
    tab.click("Use this model")
    expect(tab.page.locator(".facts")).not_to_contain_text("200 of 200")
    expect(tab.page.locator(".st-key-search_result")).to_contain_text("not proven")
