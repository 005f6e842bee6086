"""Loads the app's scripts and style sheets, and holds every selector by which they find Streamlit's elements.

Streamlit may rename its elements in any release, so no file in `assets/` spells such a selector. A script writes
`STREAMLIT.downloadButton`, and a style sheet writes `:--downloadButton`. A browser test checks that each still matches.
"""

import json
import re

from mlr_app import ASSETS

KEY_CLASS_PREFIX = "st-key-"
"""Streamlit gives an element with `key="name"` the CSS class of this prefix and that name."""


def _test_id(name: str) -> str:
    return f'[data-testid="{name}"]'


def keyed(key: str) -> str:
    """The selector of the element that was drawn with this `key`."""
    return f".{KEY_CLASS_PREFIX}{key}"


SELECTORS = {
    # The state of the page's run.
    "app": ".stApp",
    "runningApp": '.stApp[data-test-script-state="running"]',
    "idleApp": '.stApp[data-test-script-state="notRunning"]',
    "staleElement": '[data-stale="true"]',
    # Streamlit's own elements.
    "header": _test_id("stHeader"),
    "mainBlock": _test_id("stMainBlockContainer"),
    "sidebarHeader": _test_id("stSidebarHeader"),
    "sidebarContent": _test_id("stSidebarUserContent"),
    "expandSidebarButton": _test_id("stExpandSidebarButton"),
    "collapseSidebarButton": _test_id("stSidebarCollapseButton"),
    "columns": _test_id("stHorizontalBlock"),
    "element": _test_id("stElementContainer"),
    "button": _test_id("stButton"),
    "downloadButton": _test_id("stDownloadButton"),
    "downloadError": _test_id("stDownloadButtonError"),
    "clearNumberButton": _test_id("stNumberInputClearButton"),
    "uploader": _test_id("stFileUploaderDropzone"),
    "uploaderInstructions": _test_id("stFileUploaderDropzoneInstructions"),
    "plotlyChart": ".js-plotly-plot",
    # The elements that the app draws with a key.
    "navigation": keyed("navigation"),
    "forgetButton": keyed("forget"),
    "dataAndTarget": keyed("data_and_target"),
    "handOverButtons": keyed("hand_over_buttons"),
    "refusal": keyed("refusal"),
    "wayOut": keyed("way_out"),
    "dropZone": keyed("drop_zone"),
    "sourceBar": keyed("source_bar"),
    "stepButtons": keyed("stepping"),
    "waitingForJob": keyed("waiting_for_job"),
    "inWords": keyed("in_words"),
    "sideBySide": keyed("side_by_side"),
}


def read(name: str) -> str:
    """The text of a file in `assets/`."""
    return (ASSETS / name).read_text(encoding="utf-8")


def script(*names: str) -> str:
    """Return these scripts as one, after the constants `STREAMLIT` and `KEY_CLASS_PREFIX` that they may use."""
    constants = [
        f"const STREAMLIT = {json.dumps(SELECTORS)};",
        f"const KEY_CLASS_PREFIX = {json.dumps(KEY_CLASS_PREFIX)};",
    ]
    return "\n".join([*constants, *map(read, names)])


def style(name: str) -> str:
    """A style sheet as a `<style>` element, with each `:--name` replaced by its selector."""
    rules = re.sub(r":--(\w+)", lambda match: SELECTORS[match[1]], read(name))
    return f"<style>{rules}</style>"
