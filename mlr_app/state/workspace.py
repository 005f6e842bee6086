"""One browser tab's work: a Project with its history, and what was computed from it."""

import copy
import secrets
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any, Literal, NamedTuple, Self, TypeVar, cast

from mlr_app.state.activity import Activity
from mlr_app.state.search_job import SearchJob
from mlr_app.state.view import View
from mlr_core.analysis.selection import Selection
from mlr_core.analysis.study import Study
from mlr_core.base.errors import MlrError
from mlr_core.choices.recipe import Reading, Recipe
from mlr_core.data.preparing import Prepared
from mlr_core.exports.model_file import is_model_file
from mlr_core.project import File, History, OpenProject, Project, is_project_file
from mlr_core.reading import Table
from mlr_core.validation import holding_out

T = TypeVar("T")
Stage = Literal["reading", "preparing", "modelling"]
Next = Recipe | Project | OpenProject
"""An edited Recipe, or the whole of what comes next."""

CACHED_RESULTS = 64


class Pending(NamedTuple):
    """A way of reading a file that was refused, kept so that more overrides can repair it. It holds no other choice."""

    file: File
    reading: Reading
    problem: str


class Workspace:
    """One tab's project, history, view and cached results.

    Read the attributes freely. The Project changes only through `apply`, `undo` and `redo`.
    """

    def __init__(self) -> None:
        self.token = secrets.token_hex(16)
        """The secret that its page sends with each request to the `channel`."""
        self.activity = Activity()
        self.clear()

    def clear(self) -> None:
        """Drop all data, choices and results."""
        self.history = History()
        self.opened = OpenProject()
        self.study_before: Study | None = None
        """The study before the last change or undo, if that left the rows and the candidates alone."""
        self.view = View()
        self.pending: Pending | None = None
        self.offered_model: File | None = None
        """A model file whose analysis can be run on the data that is open, or is opened next."""
        self.job: SearchJob | None = None
        self.searches: dict[Hashable, Selection | None] = {}
        """The searches run on the present rows. They may have taken minutes, so no other result pushes them out."""
        self.refusal: str | None = None
        """Why the last change was not made. The page shows it once, as it does `notes`."""
        self.notes: tuple[str, ...] = ()
        self._refusal_on_screen = False
        self._looks: dict[str, str] = {}
        self._table_bytes = 0
        self._results: OrderedDict[tuple[Hashable, Hashable], object] = OrderedDict()

    @property
    def project(self) -> Project:
        return self.opened.project

    @property
    def file(self) -> File | None:
        return self.project.file

    @property
    def recipe(self) -> Recipe:
        return self.project.recipe

    @property
    def table(self) -> Table | None:
        return self.opened.table

    @property
    def prepared(self) -> Prepared:
        return self.opened.prepared

    @property
    def study(self) -> Study | None:
        return self.opened.study

    @property
    def is_empty(self) -> bool:
        return not (self.file or self.history.future or self.pending or self.offered_model or self.view.pasted)

    def load(self, name: str, data: bytes, recipe: Recipe | None = None) -> bool:
        """Start on a file of any kind. If it is refused the earlier work stays, and a data file is `pending`."""
        file = File(name=name, data=data)
        try:
            return self.apply(self.opened.with_file(file, recipe), f"Open {name}")
        except MlrError as error:
            if is_model_file(data) or is_project_file(data):
                self.refusal = error.sentence
            else:
                self.pending = Pending(file, (recipe or Recipe()).reading, error.sentence)
            return False

    def reread(self, file: File, reading: Reading, label: str) -> None:
        """Read a file again with other overrides.

        If that is refused the work stays, and the attempt is `pending`, since a repair can take several overrides.
        """
        try:
            undo_label = label if file is self.file else f"Open {file.name}"
            self.apply(self.opened.with_reading(file, reading), undo_label)
        except MlrError as error:
            self.pending = Pending(file, reading, error.sentence)

    def apply(self, change: Next, label: str) -> bool:
        """Make a change that Undo will call `label`. One that is refused changes nothing and sets `refusal`."""
        try:
            if isinstance(change, Recipe):
                change = self.opened.edited(change)
            elif isinstance(change, Project):
                change = self.opened.at(change)
        except MlrError as error:
            self.refusal = error.sentence
            return False
        self._move_to(change)
        self.history = self.history.then(self.project, label)
        return True

    @property
    def undo_label(self) -> str | None:
        """What Undo would take back. After a refused change it takes back that, and no good step."""
        if self.pending or self.refusal:
            return "The change that was refused"
        return self.history.past[-1].label if self.history.past else None

    def undo(self) -> None:
        refused = self.pending or self.refusal or self._refusal_on_screen
        self._set_history(self.history if refused else self.history.undone())

    def redo(self) -> None:
        self._set_history(self.history.redone())

    def record_look(self) -> None:
        """Record that the held-out p-values are about to be shown. That cannot be undone, so it is no step."""
        looked = self.project.but(recipe=holding_out.after_look(self.recipe))
        self._set_history(replace(self.history, present=looked))

    def take_messages(self) -> tuple[str | None, tuple[str, ...]]:
        """Return the refusal and the notes for the page that is being drawn, and clear them."""
        messages = self.refusal, self.notes
        self._refusal_on_screen = bool(self.refusal)
        self.refusal = None
        self.notes = ()
        return messages

    def fingerprint(self, upto: Stage = "modelling") -> Hashable:
        """Return a key that is equal for equal data and equal choices, up to this stage of the Recipe."""
        recipe = self.recipe
        parts = (recipe.reading, recipe.preparing, recipe.modelling)
        stages = ("reading", "preparing", "modelling").index(upto) + 1
        digest = self.file.digest if self.file else None
        return (digest, *parts[:stages])

    def cached(self, key: Hashable, compute: Callable[[], T], upto: Stage = "modelling") -> T:
        """Return `compute()`, remembered under `key` and the fingerprint. Only the latest few results are kept."""
        full_key = (key, self.fingerprint(upto))
        result = self._results.pop(full_key) if full_key in self._results else compute()
        self._results[full_key] = result
        while len(self._results) > CACHED_RESULTS:
            self._results.popitem(last=False)
        return cast(T, result)

    def peek(self, key: Hashable, upto: Stage = "modelling") -> Any:
        """Return what `cached` holds under `key`, or None, without computing anything."""
        return self._results.get((key, self.fingerprint(upto)))

    def fork(self) -> Self:
        """An independent workspace over the same, never altered, data."""
        twin = copy.copy(self)
        twin.token = secrets.token_hex(16)
        twin.activity = Activity()
        twin.view = View(**{name: copy.copy(value) for name, value in vars(self.view).items()})
        twin.job = None
        twin.searches = {**self.searches}
        twin._looks = {**self._looks}
        twin._results = OrderedDict()
        return twin

    def sizes(self) -> dict[int, int]:
        """Return the bytes of each file and table held, by object identity, since forks share them."""
        pending = self.pending.file if self.pending else None
        files = [*self.history.files, pending, self.offered_model, self.view.to_score]
        sizes = {id(file.data): len(file.data) for file in files if file}
        return sizes | {id(self.table): self._table_bytes}

    def _set_history(self, history: History) -> None:
        """Take this history, and open its present project."""
        self._move_to(self.opened.at(history.present))
        self.history = replace(history, present=self.project)

    def _move_to(self, new: OpenProject) -> None:
        """Make this the open project, and drop the results and drafts that do not hold for it."""
        self.notes = new.notes
        self.pending = None
        self.refusal = None
        self._refusal_on_screen = False
        old = self.opened
        new = self._with_first_look(new)
        same_file = new.project.file is old.project.file
        same_table = same_file and new.table is old.table
        same_rows = same_table and new.project.recipe.preparing == old.project.recipe.preparing
        if new.study is not old.study:
            self.study_before = old.study if same_rows else None
        if not same_rows:  # results hold on to the rows they came from, so they leave with them
            kept_fingerprint = self.fingerprint("reading") if same_table else None
            self._results = OrderedDict(
                (key, result) for key, result in self._results.items() if key[1] == kept_fingerprint
            )
            self.searches = {}
        if not same_table:
            self._table_bytes = int(new.table.frame.memory_usage().sum()) if new.table else 0
        if not same_file:
            is_pasted_text = new.project.file and new.project.file.data == self.view.pasted.encode(errors="replace")
            self.view = View(pasted="" if is_pasted_text else self.view.pasted)
            self.job = None
        self.opened = new

    def _with_first_look(self, new: OpenProject) -> OpenProject:
        """Return the project with any earlier look at its file's held-out p-values.

        A look belongs to the file: no Undo, seed or second upload forgets it.
        """
        file, recipe = new.project.file, new.project.recipe
        if file is None or new.table is None:
            return new
        look = recipe.modelling.confirmed
        if file.digest in self._looks:
            look = self._looks[file.digest]
        elif file is self.file:
            look = holding_out.first_look(self.recipe, recipe)
        if look:
            self._looks[file.digest] = look
        if look == recipe.modelling.confirmed:
            return new
        return new.at(new.project.but(recipe=recipe.with_modelling(confirmed=look)))
