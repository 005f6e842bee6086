"""Visit every page and tab of the app, and gather all the words that a person could read there."""

import html
import json
import re
import time

from tests.app.harness import as_typed

TABS = {
    "upload": [],
    "preprocess": ["preprocess_tab"],
    "assumptions": ["assumption_tab"],
    "selection": ["selection_tab"],
    "predict": ["predict_tab", "misses_tab"],
    "report": ["explain_tab"],
}
_FOLDED = ("driver_figures", "term_charts", "table_options", "error_options")
_WIDGETS = ("button", "selectbox", "toggle", "checkbox", "number_input", "select_slider", "metric", "expander", "tab")
_TEXT_KEYS = ("text", "name", "hovertemplate", "ticktext")


def _chart_words(part, is_text=False):
    if isinstance(part, dict):
        return [word for key, value in part.items() for word in _chart_words(value, key in _TEXT_KEYS)]
    if isinstance(part, list):
        return [word for value in part for word in _chart_words(value, is_text)]
    return [html.unescape(part)] if is_text and isinstance(part, str) and part else []


def _strings(part):
    if isinstance(part, dict | list):
        return [word for value in (part.values() if isinstance(part, dict) else part) for word in _strings(value)]
    return [part] if isinstance(part, str) and part else []


def component(app, name):
    """What the component of this name was sent; None if the page has none."""
    sent = (each.proto for each in app.at.get("bidi_component") if each.proto.component_name == name)
    return next((json.loads(json.loads(each.json)) for each in sent), None)


def words_on(app):
    """The page's prose, tables, labels, hints, options, charts and components, as one text."""
    words = [as_typed(each.value) for kind in ("markdown", "caption", "code") for each in app.at.main.get(kind)]
    words += app.banners
    for each in app.at.main.get("html"):
        body = re.sub(r"<style.*?</style>", "", each.proto.body, flags=re.DOTALL)
        words.append(html.unescape(re.sub(r"<[^>]+>", " ", body.replace("</tr>", "\n"))))
    for widget in (each for kind in _WIDGETS for each in app.at.main.get(kind)):
        options = list(getattr(widget.proto, "options", ()))[:12]
        words.append(" | ".join([as_typed(widget.label), getattr(widget.proto, "help", ""), *options]))
    words += [" | ".join(map(str, each.value.columns)) for each in app.at.main.get("dataframe")]
    words += [" | ".join(_chart_words(chart)) for chart in app.charts]
    for name in ("switchboard", "profiler"):
        data = component(app, name) or {}
        words.append(" | ".join(_strings({key: value for key, value in data.items() if key != "traces"})))
    return "\n".join(filter(str.strip, words))


def settle(app):
    """Wait for the results that the Selection page works out in the background."""
    while (board := component(app, "switchboard")) and not board["complete"]:
        time.sleep(0.05)
        app.run()
    return app


def wander(app, pages=tuple(TABS)):
    """Yield the name and the words of each page, with each of its tabs open in turn."""
    app.held |= dict.fromkeys(_FOLDED, True)
    for page in pages:
        settle(app.visit(page))
        if TABS[page]:
            yield from _through_tabs(app, page, TABS[page], 0)
        else:
            yield page, words_on(app)


def _through_tabs(app, place, keys, skipped):
    key, *inner = keys
    containers = app.at.main.get("tab_container")
    for title in [tab.label for tab in containers[skipped].children.values()]:
        settle(app.hold(**{key: title}))
        if inner and len(app.at.main.get("tab_container")) > skipped + 1:
            yield from _through_tabs(app, f"{place} / {title}", inner, skipped + 1)
        else:
            yield f"{place} / {title}", words_on(app)
    del app.held[key]
