"""The app without a browser."""

import html
import json
import re
from pathlib import Path
from unittest import mock

from streamlit.testing.v1 import AppTest

from mlr_app.state.session import ADDRESS
from mlr_app.state.store import STORE
from mlr_core.choices.recipe import Recipe

ROOT = Path(__file__).resolve().parents[2]


def as_typed(markdown):
    return re.sub(r"\\(.)", r"\1", markdown.replace("\u2060", ""))


class App:
    """One tab. `at` is its AppTest, and `workspace` its Workspace."""

    def __init__(self):
        self.held = {}
        self.at = AppTest.from_file(str(Path(__file__).with_name("entry.py")), default_timeout=600)
        # The app has no packaged components, and looking for some takes ten times as long as a page.
        with mock.patch("streamlit.components.v2.manifest_scanner.scan_component_manifests", return_value=[]):
            self.run()

    @property
    def workspace(self):
        return STORE.get(self.at.session_state[ADDRESS])

    def run(self):
        """Draw the page again, with any widget values set since. An exception in the page fails the test."""
        for key, value in self.held.items():
            self.at.session_state[key] = value
        self.at.run()
        assert not self.at.exception, "\n".join([self.at.exception[0].message, *self.at.exception[0].stack_trace])
        return self

    def load(self, data, target=None, recipe=None, name="data.csv"):
        """Open a DataFrame or a file's bytes."""
        recipe = recipe or Recipe()
        data = data if isinstance(data, bytes) else data.to_csv(index=False).encode()
        loaded = self.workspace.load(name, data, recipe.with_preparing(target=target) if target else recipe)
        assert loaded, self.workspace.refusal
        return self.run()

    def visit(self, page):
        self.at.switch_page(str(ROOT / "pages" / f"{page}.py"))
        return self.run()

    def widget(self, kind, label):
        """The `kind` ("button", "selectbox"…) with that label or key."""
        found = [each for each in self.at.get(kind) if label in (as_typed(each.label), each.key)]
        assert found, f"no {kind} {label!r} among {[as_typed(each.label) for each in self.at.get(kind)]}"
        return found[0]

    def set(self, kind, label, value):
        self.widget(kind, label).set_value(value)
        return self.run()

    def click(self, label):
        self.widget("button", label).click()
        return self.run()

    def open(self, key, value=True):
        """Open a lazy expander by its key, or with `value` a lazy tab."""
        self.at.session_state[key] = value
        return self.run()

    def hold(self, **state):
        """Keep tabs and popovers open, as a browser does: AppTest forgets them with each run."""
        self.held |= state
        return self.run()

    @property
    def banners(self):
        return [as_typed(each.value) for kind in ("error", "warning", "info", "success") for each in self.at.get(kind)]

    @property
    def text(self):
        """All the prose on the page and in the sidebar."""
        kinds = ("title", "header", "subheader", "markdown", "caption", "text")
        prose = [as_typed(each.value) for kind in kinds for each in self.at.get(kind)]
        markup = [html.unescape(re.sub(r"<[^>]+>", " ", each.proto.body)) for each in self.at.main.get("html")]
        markup += [html.unescape(re.sub(r"<[^>]+>", " ", each.proto.body)) for each in self.at.sidebar.get("html")]
        return "\n".join([*prose, *self.banners, *markup])

    @property
    def charts(self):
        """Each chart's figure, as a dict."""
        return [json.loads(each.proto.spec) for each in self.at.get("plotly_chart")]

    @property
    def profiler(self):
        """What the Predict page's component was sent; None where there is none."""
        sent = (each.proto for each in self.at.get("bidi_component") if each.proto.component_name == "profiler")
        return next((json.loads(json.loads(each.json)) for each in sent), None)
