"""Remake the README's picture: `make screenshot`."""

from pathlib import Path

from tests.browser.harness import SCREEN, Tab, chromium, serve

with serve() as url, chromium() as browser:
    tab = Tab.in_new_browser(browser, url).click("Startups (simulated)").visit("Selection")
    tab.click("R&D Spend", role="switch").page.mouse.move(900, 700)
    clip = {"x": 0, "y": 0, "width": SCREEN["width"], "height": 579}
    tab.settle(1000).page.screenshot(path=Path(__file__).with_suffix(".png"), clip=clip)
