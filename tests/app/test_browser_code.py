import re

from mlr_app import ASSETS, browser_code

CODE = {path.name: browser_code.read(path.name) for path in ASSETS.iterdir() if path.suffix in (".js", ".css")}


def test_no_script_or_style_sheet_spells_a_selector_of_streamlit():
    spelled = re.compile(r"data-test|data-stale|data-baseweb|st-key-|\.st[A-Z]")
    assert [name for name, code in CODE.items() if spelled.search(code)] == []


def test_the_selectors_in_use_are_those_of_the_table():
    used = {name for code in CODE.values() for name in re.findall(r"(?:STREAMLIT\.|:--)(\w+)", code)}
    assert used == set(browser_code.SELECTORS)
