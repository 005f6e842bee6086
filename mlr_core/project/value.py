"""The Project, and the actions on it that need no table.

To keep something new, give `Project` a field with a default and a method that returns the next Project. Undo, Redo and
the project file then cover it.
"""

import hashlib
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from itertools import count
from string import ascii_uppercase
from typing import Any, Literal, Self, TypeVar

from pydantic import Field

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, LimitError, unknown_name
from mlr_core.choices.labels import ColumnLabels
from mlr_core.choices.recipe import Frozen, Kind, Recipe, Search
from mlr_core.exports.items import AnyItem, Item

MOST_MODELS = 12
MOST_SCENARIOS = 12
MOST_QUESTIONS = 24
LONGEST_NAME = 80

Value = float | str | None
"""A number, a level, a date as 2024-03-31, or None for a field that was cleared."""
Inputs = tuple[tuple[str, Value], ...]
"""The values of a case, by each column's name in the file, which no renaming changes."""


class File(Frozen):
    """A data file or a model file, as it was given."""

    name: str
    data: bytes = Field(repr=False)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()


class Named(Frozen):
    """Something that a project keeps under a name."""

    name: str = Field(min_length=1, max_length=LONGEST_NAME)


class NamedModel(Named):
    """A model that the user kept, as the recipe that makes it."""

    recipe: Recipe


class Scenario(Named):
    """A case that the user kept. Only its inputs are kept, so its prediction is always the current model's."""

    inputs: Inputs


class ColumnLabel(Frozen):
    """What a reader sees in place of a column's name, and its unit."""

    column: str
    """The column's name in the file."""
    label: str = ""
    unit: str = ""


class ReportSettings(Frozen):
    """The user's choices for the report."""

    left_out: tuple[str, ...] = ()
    """The sections that are not ticked."""
    intervals: bool = False
    """This field and the next three are options of the table of models side by side."""
    standardised: bool = False
    apa: bool = False
    same_rows: bool = True


class Shelved(Frozen):
    """The choices as they were when the user left a target, or a way of reading the file."""

    layout: str
    """A digest of the sheet, the columns and the number of rows."""
    recipe: Recipe
    remains: Recipe
    """What each target and reading since has left of it. Any other difference from the present is the user's own."""


class KindChoices(Frozen):
    """The choices as they were when a column last had this kind. They come back when it has that kind again."""

    column: str
    """The column's name in the file."""
    kind: Kind
    recipe: Recipe
    remains: Recipe
    """What the change of kind left of the recipe. Any other difference from the present is the user's own."""


class InputRange(Frozen):
    """How far goal seek may move one input. An end that is None is the data's."""

    column: str
    low: float | None = None
    high: float | None = None


class GoalSeek(Frozen):
    """What is set under "What would it take?"."""

    aim: Literal["goal", "highest", "lowest"] = "goal"
    goal: float | None = None
    vary: tuple[str, ...] = ()
    ranges: tuple[InputRange, ...] = ()
    budget: float | None = None
    """The most that the varied numbers may add up to."""
    conditions: str = ""
    """An expression as it was typed, so with the columns' present names."""

    def range_of(self, column: str) -> InputRange:
        return next((limits for limits in self.ranges if limits.column == column), InputRange(column=column))

    def renamed(self, name_of: Callable[[str], str]) -> Self:
        """Return the settings with other names for the columns in `vary` and `ranges`."""
        ranges = tuple(limits.but(column=name_of(limits.column)) for limits in self.ranges)
        return self.but(vary=tuple(map(name_of, self.vary)), ranges=ranges)


N = TypeVar("N", bound=Named)


class Project(Frozen):
    """Everything a user did. Every action is a function from one Project to the next.

    >>> project = Project().with_case({"area": 80.0}).keep_scenario({"area": 80.0})
    >>> project.rename_scenario("Scenario 1", "Small").scenario_inputs
    {'Small': {'area': 80.0}}
    """

    file: File | None = Field(None, exclude=True)
    title: str = ""
    recipe: Recipe = Recipe()
    models: tuple[NamedModel, ...] = Field((), max_length=MOST_MODELS)
    search: Search | None = None
    """What the next search is set to. A lock on a term that is no candidate waits until it is one again."""
    case: Inputs = ()
    """What is typed in the prediction form."""
    scenarios: tuple[Scenario, ...] = Field((), max_length=MOST_SCENARIOS)
    goal_seek: GoalSeek = GoalSeek()
    """The settings of goal seek, by the columns' names in the file. Read them through `goal_seek_settings`."""
    chance_mark: float | None = None
    """The value of the target that the Predict page gives the chance of passing."""
    questions: tuple[AnyItem, ...] = Field((), max_length=MOST_QUESTIONS)
    """The items in the report, by the columns' names in the file. Read them through `report_questions`."""
    labels: tuple[ColumnLabel, ...] = ()
    report: ReportSettings = ReportSettings()
    shelved: tuple[Shelved, ...] = ()
    """The choices made for other targets and other readings of the file."""
    other_kinds: tuple[KindChoices, ...] = ()
    """The choices made while a column had another kind."""

    def with_title(self, title: str) -> Self:
        return self.but(title=" ".join(title.split()))

    def label_of(self, column: str) -> ColumnLabel:
        in_file = self.in_file(column)
        return next((entry for entry in self.labels if entry.column == in_file), ColumnLabel(column=in_file))

    def with_label(self, column: str, label: str = "", unit: str = "") -> Self:
        new = ColumnLabel(column=self.in_file(column), label=label.strip(), unit=unit.strip())
        others = tuple(entry for entry in self.labels if entry.column != new.column)
        return self.but(labels=(*others, new) if new.label or new.unit else others)

    @property
    def column_labels(self) -> ColumnLabels:
        """The labels and units, by the columns' present names."""
        renames = dict(self.recipe.reading.renames)
        by_name = {renames.get(entry.column, entry.column): entry for entry in self.labels}
        labels = {name: entry.label for name, entry in by_name.items()}
        units = {name: entry.unit for name, entry in by_name.items()}
        return ColumnLabels.of(labels, units)

    def with_copies(self, copies: Literal["keep", "drop"]) -> Self:
        """The project with the copies of earlier rows dropped, or kept."""
        return self.but(recipe=self.recipe.with_preparing(copies=copies))

    def with_section(self, name: str, ticked: bool) -> Self:
        others = tuple(section for section in self.report.left_out if section != name)
        return self.but(report=self.report.but(left_out=others if ticked else (*others, name)))

    @property
    def model_recipe(self) -> Recipe:
        """The recipe that identifies the current model, without the record of a look at the held-out rows."""
        return self.recipe.with_modelling(confirmed=None)

    @property
    def model_name(self) -> str | None:
        """The name that the current model is kept under, if it is."""
        current = self.model_recipe
        return next((model.name for model in self.models if model.recipe == current), None)

    def keep_model(self) -> Self:
        """Keep the current model under the next free name, unless it is kept already."""
        if self.model_name:
            return self
        name = _free_name(self.models, MOST_MODELS, "model", (f"Model {letter}" for letter in ascii_uppercase))
        return self.but(models=(*self.models, NamedModel(name=name, recipe=self.model_recipe)))

    def keep_as(self, name: str, recipe: Recipe) -> Self:
        """Keep another model than the current one, unless it is kept already. A name that is taken gets a number."""
        recipe = recipe.with_modelling(confirmed=None)
        if any(model.recipe == recipe for model in self.models):
            return self
        names = (f"{name} {number}".removesuffix(" 1") for number in count(1))
        name = _free_name(self.models, MOST_MODELS, "model", names)
        return self.but(models=(*self.models, NamedModel(name=name, recipe=recipe)))

    def use_model(self, name: str) -> Self:
        """Make a kept model the current one. Any look at the held-out rows stays on record."""
        recipe = _find(self.models, name, "model").recipe
        return self.but(recipe=recipe.with_modelling(confirmed=self.recipe.modelling.confirmed))

    def rename_model(self, name: str, new: str) -> Self:
        return self.but(models=_renamed(self.models, name, new, "model"))

    def move_model_left(self, name: str) -> Self:
        models = list(self.models)
        place = models.index(_find(self.models, name, "model"))
        models.insert(max(place - 1, 0), models.pop(place))
        return self.but(models=tuple(models))

    @property
    def compared_recipes(self) -> dict[str, Recipe]:
        """The kept models in order, then the current one unless it is among them."""
        kept = {model.name: model.recipe for model in self.models}
        current = "Current"
        while current in kept:
            current += " (not kept)"
        return kept if self.model_name else kept | {current: self.model_recipe}

    def remove_model(self, name: str) -> Self:
        return self.but(models=tuple(model for model in self.models if model.name != name))

    @property
    def case_inputs(self) -> dict[str, Value]:
        return self._by_present_name(self.case)

    @property
    def scenario_inputs(self) -> dict[str, dict[str, Value]]:
        return {scenario.name: self._by_present_name(scenario.inputs) for scenario in self.scenarios}

    def with_case(self, inputs: Mapping[str, Value]) -> Self:
        return self.but(case=self._by_name_in_file(inputs))

    def with_inputs(self, inputs: Mapping[str, Value]) -> Self:
        """Return the project with these fields of the form changed, and the others as they are."""
        return self.with_case({**self.case_inputs, **inputs})

    def with_chance_mark(self, mark: float | None) -> Self:
        return self.but(chance_mark=mark)

    @property
    def goal_seek_settings(self) -> GoalSeek:
        """The settings of goal seek, by the columns' present names."""
        renames = dict(self.recipe.reading.renames)
        return self.goal_seek.renamed(lambda column: renames.get(column, column))

    def with_goal_seek(self, **changes: Any) -> Self:
        return self.but(goal_seek=self.goal_seek_settings.but(**changes).renamed(self.in_file))

    def with_goal_seek_range(self, column: str, end: str, value: float | None) -> Self:
        """Set the "low" or the "high" end of an input's range."""
        settings = self.goal_seek_settings
        changed = settings.range_of(column).but(**{end: value})
        others = tuple(limits for limits in settings.ranges if limits.column != column)
        return self.with_goal_seek(ranges=others if changed == InputRange(column=column) else (*others, changed))

    def keep_scenario(self, inputs: Mapping[str, Value]) -> Self:
        names = (f"Scenario {number}" for number in count(len(self.scenarios) + 1))
        name = _free_name(self.scenarios, MOST_SCENARIOS, "scenario", names)
        return self.but(scenarios=(*self.scenarios, Scenario(name=name, inputs=self._by_name_in_file(inputs))))

    def use_scenario(self, name: str) -> Self:
        return self.but(case=_find(self.scenarios, name, "scenario").inputs)

    def rename_scenario(self, name: str, new: str) -> Self:
        return self.but(scenarios=_renamed(self.scenarios, name, new, "scenario"))

    def remove_scenario(self, name: str) -> Self:
        return self.but(scenarios=tuple(scenario for scenario in self.scenarios if scenario.name != name))

    @property
    def report_questions(self) -> list[Item]:
        renames = dict(self.recipe.reading.renames)
        return [question.renamed(lambda column: renames.get(column, column)) for question in self.questions]

    def add_question(self, question: Item) -> Self:
        if question in self.report_questions:
            return self
        if len(self.questions) >= MOST_QUESTIONS:
            raise LimitError(f"A report holds up to {text.count(MOST_QUESTIONS, 'answer')}; remove one first.")
        return self.but(questions=(*self.questions, question.renamed(self.in_file)))

    def remove_question(self, question: Item) -> Self:
        removed = question.renamed(self.in_file)
        return self.but(questions=tuple(kept for kept in self.questions if kept != removed))

    def move_question(self, question: Item, steps: int) -> Self:
        """Move an item so many places towards the report's end, or with a negative number towards its start."""
        moved = question.renamed(self.in_file)
        if moved not in self.questions:
            return self
        questions = [kept for kept in self.questions if kept != moved]
        questions.insert(max(self.questions.index(moved) + steps, 0), moved)
        return self.but(questions=tuple(questions))

    def with_cases_of(self, other: "Project", columns: Collection[str]) -> Self:
        """Return the project with another's form, scenarios and labels, as far as they speak of these `columns`."""
        known = set(map(self.in_file, columns))

        def belongs(inputs: Inputs) -> bool:
            named = {column for column, _ in inputs}
            return bool(named & known) and (named <= known or known <= named)

        return self.but(
            case=other.case if belongs(other.case) else (),
            scenarios=tuple(scenario for scenario in other.scenarios if belongs(scenario.inputs)),
            labels=tuple(entry for entry in other.labels if entry.column in known),
        )

    def in_file(self, column: str) -> str:
        """The name that a column had before any renaming."""
        return next((old for old, new in self.recipe.reading.renames if new == column), column)

    def _by_name_in_file(self, inputs: Mapping[str, Value]) -> Inputs:
        return tuple((self.in_file(column), value) for column, value in inputs.items())

    def _by_present_name(self, inputs: Inputs) -> dict[str, Value]:
        renames = dict(self.recipe.reading.renames)
        return {renames.get(column, column): value for column, value in inputs}


def _find(kept: tuple[N, ...], name: str, noun: str) -> N:
    for item in kept:
        if item.name == name:
            return item
    raise unknown_name(noun, name, (item.name for item in kept))


def _free_name(kept: tuple[Named, ...], most: int, noun: str, names: Iterable[str]) -> str:
    """Return the first of `names` that is not taken, or refuse if `most` are kept already."""
    if len(kept) >= most:
        raise LimitError(f"A project keeps up to {text.count(most, noun)}; remove one first.")
    taken = {item.name for item in kept}
    return next(name for name in names if name not in taken)


def _renamed(kept: tuple[N, ...], name: str, typed: str, noun: str) -> tuple[N, ...]:
    """Return the kept items with one renamed. An empty name changes nothing; a long or taken one is refused."""
    old = _find(kept, name, noun)
    new = " ".join(typed.split()) or name
    if len(new) > LONGEST_NAME:
        raise LimitError(f"A name has up to {LONGEST_NAME} characters; choose a shorter one.")
    if any(item.name == new for item in kept if item is not old):
        raise ChoiceError(f"There is already a {noun} {text.quoted(new)}; choose another name.")
    return tuple(item.but(name=new) if item is old else item for item in kept)
