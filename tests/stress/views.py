"""All that a tab shows, page by page."""

import hashlib
import io
import re
import zipfile

PAGES = ("upload", "preprocess", "assumptions", "selection", "predict", "report")


def content_of(data):
    """Without the time of making."""
    if data.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        data = b"".join(archive.read(name) for name in archive.namelist() if name != "docProps/core.xml")
    return hashlib.sha256(re.sub(rb"[0-9a-f]{8}-[0-9a-f-]{27}", b"", data)).hexdigest()


def on_screen(tab, downloads):
    shown = {
        "text": [each.value for each in (*tab.at.markdown, *tab.at.caption)],
        "banners": tab.banners,
        "markup": [each.proto.body for each in tab.at.main.get("html")],
        "figures": [each.value for each in tab.at.metric],
        "charts": tab.charts,
        "tables": [each.value.to_csv() for each in tab.at.dataframe],
        "switches": [each.proto.json for each in tab.at.get("bidi_component")],
    }
    return shown | {label: content_of(build()) for label, build in tab.downloads().items() if downloads(label)}


def every_view(tab, skipped=(), downloads=lambda label: True):
    views = {}
    for page in PAGES:
        for label, state in [(None, None), *tab.visit(page).folds().items()]:
            if label not in skipped:
                views[page, label] = on_screen(tab.unfold(state) if state else tab, downloads)
    return views
