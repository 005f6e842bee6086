"""Long numbers are shown whole and on one line, on a laptop and on a phone."""

import numpy as np
import pandas as pd
import pytest

random = np.random.default_rng(0)
DATA = pd.DataFrame({"huge": random.uniform(1e12, 9e12, 60), "tiny": random.uniform(0.001, 0.002, 60)})
DATA["y"] = 9e7 - 9.534e-7 * DATA.huge - 5e9 * DATA.tiny + random.normal(0, 1e5, 60)

# The texts of the visible elements that are wider than their room, and each number that runs over two lines.
BROKEN = r"""elements => elements.flatMap(element => {
    const node = element.firstChild
    if (!node || !element.clientWidth || getComputedStyle(element).fontSize === "0px") return []
    if (element.scrollWidth > element.clientWidth) return [node.data]
    return [...node.data.matchAll(/[\d,.]*\d(\s×\s10[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+)?/g)].filter(found => {
        const range = new Range()
        range.setStart(node, found.index)
        range.setEnd(node, found.index + found[0].length)
        const lines = [...range.getClientRects()]
        return lines.at(-1).top >= lines[0].bottom - 4
    }).map(found => found[0])
})"""


@pytest.mark.parametrize(
    ("page", "numbers"),
    [
        ("Selection", "td.estimate, td.se, td.interval, .scores b, .equation"),
        ("Predict", ".figures b, figcaption .value, .ends > *"),
    ],
)
def test_no_number_is_cut_or_split(tab, page, numbers):
    cells = tab.upload(DATA, "y").visit(page).page.locator(numbers)
    assert any(len(each) > 9 for each in cells.all_text_contents())
    for width in (1280, 1000, 390):
        tab.page.set_viewport_size({"width": width, "height": 800})
        tab.settle(600)
        assert cells.evaluate_all(BROKEN) == []
