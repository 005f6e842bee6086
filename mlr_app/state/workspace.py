"""One browser tab's work: a file, the Recipe with its history, and what was computed from the two."""

import copy
import hashlib
from collections import OrderedDict
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self, TypeVar, cast

from mlr_core import reading
from mlr_core.errors import MlrError, TooFewRowsError
from mlr_core.exports.model_file import is_model_file, load_model
from mlr_core.exports.resuming import SavedStudy
from mlr_core.model import Model
from mlr_core.reading import Table
from mlr_core.recipe import Recipe
from mlr_core.study import Study
from mlr_core.validation import peeking

T = TypeVar("T")
Stage = Literal["reading", "preparing", "modelling"]

UNDO_STEPS = 100
CACHED_RESULTS = 32


@dataclass(frozen=True, eq=False)
class File:
    name: str
    data: bytes = field(repr=False)
    model: Model | None = field(default=None, repr=False)
    """What a model file holds. Such a file gives a study but no table."""

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()


class Pending(NamedTuple):
    """An upload that could not be read, kept so that overrides can repair it."""

    file: File
    recipe: Recipe
    problem: str


class Step(NamedTuple):
    """A change, and the file and Recipe from before it."""

    label: str
    file: File
    recipe: Recipe


class Workspace:
    """Read the attributes freely; change them through `load`, `apply` and `undo`."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.file: File | None = None
        self.recipe = Recipe()
        self.table: Table | None = None
        self.study: Study | None = None
        """None until a target is chosen."""
        self.study_before: Study | None = None
        """From before the last change or undo, if that left the rows and the candidates alone."""
        self.history: tuple[Step, ...] = ()
        self.pending: Pending | None = None
        self.refusal: str | None = None
        """Why the last change was not made. The page shows it once."""
        self.extras: dict[str, Any] = {}
        """What a page must keep through a refresh. A new file leaves it alone; see `remember`."""
        self._looks: dict[str, str] = {}
        self._table_bytes = 0
        self._results: OrderedDict[tuple[Hashable, Hashable], object] = OrderedDict()

    @property
    def is_empty(self) -> bool:
        return self.file is None and self.pending is None and not self.extras

    def load(self, name: str, data: bytes, recipe: Recipe | None = None) -> bool:
        """Start on a file. If it is refused, the earlier work stays and the file is `pending`."""
        if is_model_file(data):
            return self.open_model(name, data)
        file, recipe = File(name, data), recipe or Recipe()
        if not (opened := self._open(file, recipe)):
            self.pending = Pending(file, recipe, self.refusal or "")
        return opened

    def open_model(self, name: str, data: bytes) -> bool:
        """Start on a saved model, without its data."""
        try:
            model = load_model(data, name=name)
        except MlrError as error:
            self.refusal = str(error)
            return False
        return self._open(File(name, data, model), model.recipe)

    def _open(self, file: File, recipe: Recipe) -> bool:
        earlier = self.file
        if not self._change(file, recipe, f"Open {file.name}"):
            return False
        # Undo reaches back to the previous file but no further, so that uploads do not pile up.
        self.history = tuple(step for step in self.history if step.file is earlier)
        self.pending = None
        return True

    def apply(self, recipe: Recipe, label: str, table: Table | None = None) -> bool:
        """Make a change that Undo will call `label`. One that is refused changes nothing and sets `refusal`.

        `table` saves reading the file again, if the caller has already read it with `recipe.reading`.
        """
        if self.file is None:
            self.refusal = "There is no data to change: open a file on the Upload page first."
            return False
        return recipe == self.recipe or self._change(self.file, recipe, label, table)

    def undo(self) -> None:
        if self.history:
            self._move_to(self.history[-1].file, self.history[-1].recipe)
            self.history = self.history[:-1]

    def record_look(self) -> None:
        """The held-out p-values are about to be shown. That cannot be undone, so it is no step."""
        if self.file is not None:
            self._move_to(self.file, peeking.after_look(self.recipe))

    def fingerprint(self, upto: Stage = "modelling") -> Hashable:
        """Equal for equal data and equal choices up to that part of the Recipe."""
        recipe = self.recipe
        parts = (recipe.reading, recipe.preparing, recipe.modelling)
        return (self.file and self.file.digest, *parts[: ("reading", "preparing", "modelling").index(upto) + 1])

    def cached(self, key: Hashable, compute: Callable[[], T], upto: Stage = "modelling") -> T:
        """`compute()`, remembered under `key` and the fingerprint. Only the latest few results are kept."""
        full_key = (key, self.fingerprint(upto))
        result = self._results.pop(full_key) if full_key in self._results else compute()
        self._results[full_key] = result
        while len(self._results) > CACHED_RESULTS:
            self._results.popitem(last=False)
        return cast(T, result)

    def peek(self, key: Hashable, upto: Stage = "modelling") -> Any:
        """What `cached` holds under `key`, or None: for work that runs only on request."""
        return self._results.get((key, self.fingerprint(upto)))

    def remember(self, name: str, value: object, basis: Hashable = None) -> None:
        """Keep a page's own state through a refresh. It lapses with the file, or when `basis` changes."""
        self.extras[name] = ((self.file and self.file.digest, basis), value)

    def recall(self, name: str, default: T, basis: Hashable = None) -> T:
        kept_for, value = self.extras.get(name, (None, default))
        return value if kept_for == (self.file and self.file.digest, basis) else default

    def fork(self) -> Self:
        """An independent workspace over the same, never altered, data."""
        twin = copy.copy(self)
        twin.extras = {name: copy.copy(value) for name, value in self.extras.items()}
        twin._looks, twin._results = self._looks.copy(), OrderedDict()
        return twin

    def sizes(self) -> dict[int, int]:
        """Bytes of each file and table held, by identity, as forks share them."""
        files = {self.file, self.pending and self.pending.file, self.history[0].file if self.history else None}
        files |= {value for value in list(self.extras.values()) if isinstance(value, File)}
        return {id(file): len(file.data) for file in files if file} | {id(self.table): self._table_bytes}

    def _change(self, file: File, recipe: Recipe, label: str, table: Table | None = None) -> bool:
        before = () if self.file is None else (Step(label, self.file, self.recipe),)
        try:
            self._move_to(file, recipe, table)
        except MlrError as error:
            self.refusal = str(error)
            return False
        self.history = (*self.history, *before)[-UNDO_STEPS:]
        self.refusal = None
        return True

    def _move_to(self, file: File, recipe: Recipe, table: Table | None = None) -> None:
        """Everything that can be refused happens before anything is changed."""
        if file is self.file and recipe.reading == self.recipe.reading:
            table = self.table
        if file.model:
            study: Study | None = _fitted(SavedStudy(file.model, recipe))
        else:
            table = table or reading.read(file.data, recipe.reading, name=file.name)
            recipe = self._with_first_look(file, recipe)
            study = self._study_for(table, recipe)
        same_table = file is self.file and table is self.table
        same_rows = same_table and recipe.preparing == self.recipe.preparing
        self.study_before = self.study if same_rows else None
        if not same_rows:
            self._drop_results(keep=self.fingerprint("reading") if same_table else None)
        if not same_table:
            self._table_bytes = int(table.frame.memory_usage().sum()) if table else len(file.data)
        self.file, self.recipe, self.table, self.study = file, recipe, table, study
        if recipe.modelling.confirmed:
            self._looks[file.digest] = recipe.modelling.confirmed

    def _with_first_look(self, file: File, recipe: Recipe) -> Recipe:
        """A look at held-out p-values belongs to the file: no Undo, seed or second upload forgets it."""
        look = recipe.modelling.confirmed
        if file.digest in self._looks:
            look = self._looks[file.digest]
        elif file is self.file:
            look = peeking.first_look(self.recipe, recipe)
        elif look in self._looks.values():
            look = None
        return recipe if look == recipe.modelling.confirmed else recipe.with_modelling(confirmed=look)

    def _study_for(self, table: Table, recipe: Recipe) -> Study | None:
        if recipe.preparing.target is None:
            return None
        same = self.study if table is self.table else None
        return _fitted(same.with_recipe(recipe) if same else Study(table, recipe=recipe))

    def _drop_results(self, keep: Hashable) -> None:
        """Results hold on to the rows they came from, so they leave with them."""
        self._results = OrderedDict((key, result) for key, result in self._results.items() if key[1] == keep)


def _fitted(study: Study) -> Study:
    # With more terms than rows the way out is to switch some off, so the choice has to stand.
    with suppress(TooFewRowsError):
        study.fit()
    return study
