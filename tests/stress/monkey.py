"""A visitor who operates, at random, whatever the page shows."""

import datetime
import json
from contextlib import suppress
from functools import partial
from random import Random
from unittest import mock

import pandas as pd
from streamlit.components.v2.bidi_component.main import _make_trigger_id
from streamlit.proto.WidgetStates_pb2 import WidgetState, WidgetStates
from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.runtime.media_file_storage import MediaFileKind
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage

from mlr_app.ui import PAGE_ICONS
from mlr_core.analysis.study import Study
from mlr_core.base.errors import MlrError, TooFewRowsError
from mlr_core.exports.model_file import model_bytes
from mlr_core.project import term_edits
from mlr_core.reading import read
from tests.app.harness import App, as_typed

TYPED = ["", " ", "x", "y", "1", "2, 3-5", "0-99999999999", "a,b\n1,2\n3,5\n4,4\n7,9", "<b>$a$", "log(x)", "Intercept"]
RARELY = {"forget": 0.15, "undo": 0.7}


class Visitor(App):
    """Also sends what AppTest cannot: open tabs and popovers, picks in tables and charts, switches, downloads."""

    def __init__(self):
        self.unfolded, self.builders, self.media = {}, {}, MemoryMediaFileStorage("/media")
        super().__init__()

    def run(self, *sent):
        if self.at._finished_page_script_hash:
            self._send(sent)
        else:
            self.at.run()
        assert not self.at.exception, "\n".join([self.at.exception[0].message, *self.at.exception[0].stack_trace])
        return self

    def _send(self, sent):
        add, states = MediaFileManager.add_deferred, self.at._tree.get_widget_states()

        def note(manager, build, mimetype, coordinates, file_name=None, **options):
            file_id = add(manager, build, mimetype, coordinates, file_name, **options)
            self.builders[file_id] = partial(self._served, build, file_name)
            return file_id

        self.builders = {}
        by_id = {state.id: state for state in (*states.widgets, *self.unfolded.values(), *sent)}
        with mock.patch.object(MediaFileManager, "add_deferred", note):
            self.at._run(WidgetStates(widgets=by_id.values()))

    def _served(self, build, file_name):
        """By way of Streamlit's store, which takes a large file for an earlier one if samples and name agree."""
        content = build()
        content = content.encode() if isinstance(content, str) else content
        file_id = self.media.load_and_get_id(content, "text/plain", MediaFileKind.DOWNLOADABLE, file_name)
        return self.media.get_file(file_id).content

    def visit(self, page):
        self.unfolded = {}
        return super().visit(page)

    def folds(self):
        """Each lazy tab, popover and expander, by its label: the state that opens it."""
        found = {}
        for block in self.at._tree:
            if block.type == "tab_container" and (tabs := block.proto.tab_container.id):
                found |= {tab.label: WidgetState(id=tabs, string_value=tab.label) for tab in block.children.values()}
            elif block.type in ("popover", "expander"):
                proto = block.proto.popover if block.type == "popover" else block.proto
                found |= {proto.label: WidgetState(id=proto.id, bool_value=True)} if proto.id else {}
        return found

    def unfold(self, state):
        self.unfolded[state.id] = state
        return self.run()

    def flip(self, term, on):
        return self.act(term=term, on=on, opened=[])

    def act(self, **action):
        """What the Selection page's component sends."""
        board = self.at.get("bidi_component")[0].proto
        flips = [{"id": json.loads(json.loads(board.json))["seen"] + 1, **action}]
        event = json.dumps([{"event": "actions", "value": flips}])
        return self.run(WidgetState(id=_make_trigger_id(board.id, "events"), json_trigger_value=event))

    def downloads(self):
        """By label, what fetches each download that can be clicked."""
        buttons = [each.proto for each in self.at.get("download_button") if not each.disabled]
        return {each.label: self.builders[each.deferred_file_id] for each in buttons}


class Monkey(Visitor):
    """`files` maps names to bytes. `trail` says what was done, for the message of a failure."""

    def __init__(self, seed, files):
        super().__init__()
        self.random, self.files, self.trail, self.models = Random(seed), files, [], []

    def step(self):
        workspace, chance = self.workspace, self.random.random()
        if workspace.file is None or chance < 0.03:
            self._start_on_a_file()
        elif chance < (0.13 if workspace.study else 0.3):
            page = self.random.choices(list(PAGE_ICONS), [3 if workspace.study else 15, 7, 4, 5, 4, 2, 0.5])[0]
            self._do(f"go to {page}", lambda: self.visit(page))
        else:
            weights, words, acts = zip(*self._actions(), strict=True)
            place = self.random.choices(range(len(acts)), weights)[0]
            self._do(words[place], acts[place])
        self._check_the_model()

    def _do(self, words, act):
        self.trail.append(words)
        act()

    def _start_on_a_file(self):
        self._do("go to upload", lambda: self.visit("upload"))
        self._drop(self.at.get("file_uploader")[0], *self.random.choice(list(self.files.items())))
        if (targets := [each for each in self.at.selectbox if each.label == "Target"]) and targets[0].options:
            self._set(targets[0], targets[0].options[-1])

    def _actions(self):
        """The weight, the words and the doing of each thing that can be done now."""
        for label, state in self.folds().items():
            yield 1, f"open {label}", lambda state=state: self.unfold(state)
        for label, build in self.downloads().items():
            yield 0.3, f"download {label}", build
        for node in self.at._tree:
            if (operate := getattr(self, f"_{node.type}", None)) and not getattr(node.proto, "disabled", False):
                weight = 6 if node.type == "bidi_component" else RARELY.get(getattr(node, "key", None), 1)
                yield (
                    weight,
                    f"{node.type} {as_typed(getattr(node.proto, 'label', ''))}",
                    lambda n=node, o=operate: o(n),
                )

    def _set(self, widget, value):
        self.trail.append(f"  to {value!r}")
        widget.set_value(value)
        for button in self.at.button:
            if widget.form_id and button.form_id == widget.form_id:
                button.click()
        self.run()

    def _button(self, button):
        button.click()
        self.run()
        if button.key == "forget":
            self.widget("button", "forget_confirmed").click()
            App.run(self)  # which, as a browser does, runs only the dialog
            assert self.workspace.is_empty

    def _selectbox(self, widget):
        if widget.options:
            self.trail.append(f"  to {(option := self.random.choice(widget.options))!r}")
            self.run(WidgetState(id=widget.id, string_value=option))

    _radio = _selectbox

    def _button_group(self, widget):
        self._set(widget, self.random.choice(widget.options))

    _select_slider = _button_group

    def _multiselect(self, widget):
        most = min(len(widget.options), widget.proto.max_selections or 5)
        self._set(widget, self.random.sample(widget.options, self.random.randint(0, most)))

    def _toggle(self, widget):
        self._set(widget, not widget.value)

    _checkbox = _toggle

    def _number_input(self, widget):
        proto, now = widget.proto, widget.value or 0
        value = self.random.choice([0, -1, 1, 2, 5, 0.5, 0.01, 1e-12, 1e15, now + proto.step, now * 2, now / 2])
        value = min(max(value, proto.min if proto.has_min else value), proto.max if proto.has_max else value)
        self._set(widget, int(value) if proto.data_type == proto.INT else float(value))

    def _slider(self, widget):
        value = widget.min + widget.step * self.random.randint(0, int((widget.max - widget.min) / widget.step))
        self._set(widget, type(widget.value)(value))

    def _text_input(self, widget):
        columns = list(self.workspace.table.kinds) if self.workspace.table else []
        self._set(widget, self.random.choice([*TYPED, *columns[:3], f"{widget.value} 2"]))

    _text_area = _text_input

    def _date_input(self, widget):
        self._set(widget, self.random.choice([widget.min, widget.max, widget.value + datetime.timedelta(1)]))

    def _file_uploader(self, uploader):
        if study := self.workspace.study:
            with suppress(MlrError):
                self.models.append(
                    model_bytes(study.model, all_candidates=self.random.random() < 0.6, allow_rare_rows=True)
                )
        wants_model = 0.9 if "model file" in uploader.label.lower() else 0.1
        file = self.workspace.file
        if self.models and self.random.random() < wants_model:
            self._drop(uploader, "model.json", self.random.choice(self.models[-3:]))
        elif self.random.random() < 0.4:
            self._drop(uploader, file.name, file.data[: self.random.choice([None, len(file.data) * 3 // 4, 9])])
        else:
            self._drop(uploader, *self.random.choice(list(self.files.items())))

    def _drop(self, uploader, name, data):
        self.trail.append(f"  drop {name}, {len(data)} bytes")
        uploader.set_value((name, data, "application/octet-stream"))
        self.run()

    def _dataframe(self, table):
        if table.proto.id and table.proto.selection_mode and len(table.value):
            rows = self.random.sample(range(len(table.value)), min(len(table.value), 3))
            selection = {"rows": rows, "columns": [], "cells": [[rows[0], str(table.value.columns[0])]]}
            self.trail.append(f"  rows {rows}")
            self.run(WidgetState(id=table.proto.id, string_value=json.dumps({"selection": selection})))

    def _plotly_chart(self, chart):
        if chart.proto.selection_mode and self.workspace.study:
            rows = self.workspace.study.model.rows.numbers.tolist()
            points = [{"customdata": row} for row in self.random.sample(rows, self.random.choice([1, 2, len(rows)]))]
            selection = {"points": points, "point_indices": [], "box": [], "lasso": []}
            self.unfold(WidgetState(id=chart.proto.id, string_value=json.dumps({"selection": selection})))

    def _bidi_component(self, component):
        if component.proto.component_name.endswith("switchboard") and (terms := self.workspace.study.terms):
            term = self.random.choice(terms)
            on = term not in self.workspace.study.current_terms
            if self.workspace.table is None or self.random.random() < 0.5:
                self._do(f"  {term}: {on}", lambda: self.flip(term, on))
                return
            edit = self.random.choice(term_edits.for_term(self.workspace.opened, term))
            answer = self.random.choice(edit.choices) if edit.choices else edit.start
            action = {"kind": "edit", "term": term, "label": edit.label, "answer": answer}
            self._do(f"  {term}: {edit.label} {answer}", lambda: self.act(**action))

    def _check_the_model(self):
        workspace = self.workspace
        if workspace.study is None or workspace.table is None:
            return
        table = read(workspace.file.data, workspace.recipe.reading, name=workspace.file.name)
        fresh = Study(table, recipe=workspace.recipe)
        assert fresh.terms == workspace.study.terms
        with suppress(TooFewRowsError):
            pd.testing.assert_frame_equal(fresh.model.coefficients, workspace.study.model.coefficients)
