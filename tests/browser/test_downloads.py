"""A download that is clicked straight after an edit has that edit."""

import io
import time
import zipfile

import pandas as pd
import pytest

from mlr_core.project import load_project
from tests.exports.kinds_of_model import frame

DATA = frame()[["y", "x", "h"]]


def pressed(tab, name, seconds=0):
    """The download from a press of the mouse where the button is now, as a person makes it: without waiting."""
    box = tab.page.get_by_role("button", name=name).first.bounding_box()
    with tab.page.expect_download(timeout=60_000) as started:
        tab.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        tab.page.mouse.down()
        time.sleep(seconds)
        tab.page.mouse.up()
    return started.value


def typed(tab, label, words):
    tab.page.get_by_role("textbox", name=label, exact=True).fill(words)


@pytest.mark.parametrize("seconds", [0, 0.15, 1.5])
def test_word_has_the_title_that_was_just_typed(tab, seconds):
    tab.upload(DATA, "y").visit("Report").click("Title, labels and sections")
    downloads = []
    tab.page.on("download", lambda download: downloads.append(download))
    typed(tab, "Title", "Fresh title")
    download = pressed(tab, "Word", seconds)
    assert download.suggested_filename.startswith("Fresh-title")
    assert b"Fresh title" in zipfile.ZipFile(download.path()).read("word/document.xml")
    tab.settle(1000)
    assert len(downloads) == 1


def test_the_project_has_the_label_that_was_just_typed_and_entered(tab):
    tab.upload(DATA, "y").visit("Report").click("Title, labels and sections")
    # This comes first, while Undo's label has one line, or Save could move before the mouse reaches it.
    typed(tab, "Title", "Entered")
    tab.page.keyboard.press("Enter")
    assert load_project(pressed(tab, "Save project").path().read_bytes()).title == "Entered"
    tab.settle().click("Title, labels and sections")
    typed(tab, "Label of x", "A label so long that Undo needs several lines to name it, and Save moves")
    assert load_project(pressed(tab, "Save project", 1).path().read_bytes()).label_of("x").label.endswith("Save moves")


def test_the_ledger_has_the_rows_that_were_just_typed_also_by_keyboard(tab):
    tab.upload(DATA, "y").visit("Preprocess").click("Rows", role="tab")
    typed(tab, "Rows to exclude by hand", "3-5")
    with tab.page.expect_download(timeout=60_000) as started:
        tab.page.get_by_role("button", name="Ledger (CSV)").press("Enter")
    ledger = pd.read_csv(io.BytesIO(started.value.path().read_bytes()))
    assert ledger.status[:6].tolist() == ["used", "used", "dropped", "dropped", "dropped", "used"]
