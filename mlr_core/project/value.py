"""The Project, and the actions on it that need no table.

To keep something new, give `Project` a field with a default and a method that returns the next Project. Undo, Redo and
the project file then cover it.
"""

from collections.abc import Collection, Mapping
from itertools import count
from string import ascii_uppercase
from typing import Any, Literal, Self

from pydantic import Field

from mlr_core.base import text
from mlr_core.base.errors import LimitError
from mlr_core.choices.labels import ColumnLabels
from mlr_core.choices.recipe import Frozen, Recipe, Search
from mlr_core.data.event import Event
from mlr_core.exports.items import AnyItem, Item
from mlr_core.exports.items.forecasts import MOST_PLANS, Forecast, KeptPlan
from mlr_core.exports.items.kept_cases import KeptCase, Value
from mlr_core.exports.items.scenarios import Scenarios
from mlr_core.project.parts import (
    ChosenCutOff,
    ColumnLabel,
    File,
    GoalSeek,
    InputRange,
    KindChoices,
    NamedModel,
    ReportSettings,
    Scenario,
    Shelved,
    find_named,
    free_name,
    with_new_name,
)

MOST_MODELS = 12
MOST_SCENARIOS = 12
MOST_QUESTIONS = 24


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
    case: KeptCase = ()
    """What is typed in the prediction form."""
    scenarios: tuple[Scenario, ...] = Field((), max_length=MOST_SCENARIOS)
    goal_seek: GoalSeek = GoalSeek()
    """The settings of goal seek, by the columns' names in the file. Read them through `goal_seek_settings`."""
    forecast: Forecast = Forecast()
    """The settings and plans of the Forecast tab, by the columns' names in the file. Read `forecast_question`."""
    chance_mark: float | None = None
    """The value of the target that the Predict page gives the chance of passing."""
    cut_offs: tuple[ChosenCutOff, ...] = ()
    """The cut-off for each event that has one, by the columns' names in the file. Read them through `cut_off_for`."""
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
        by_name = {self.present_name(entry.column): entry for entry in self.labels}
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
        name = free_name(self.models, MOST_MODELS, "model", (f"Model {letter}" for letter in ascii_uppercase))
        return self.but(models=(*self.models, NamedModel(name=name, recipe=self.model_recipe)))

    def keep_as(self, name: str, recipe: Recipe) -> Self:
        """Keep another model than the current one, unless it is kept already. A name that is taken gets a number."""
        recipe = recipe.with_modelling(confirmed=None)
        if any(model.recipe == recipe for model in self.models):
            return self
        names = (f"{name} {number}".removesuffix(" 1") for number in count(1))
        name = free_name(self.models, MOST_MODELS, "model", names)
        return self.but(models=(*self.models, NamedModel(name=name, recipe=recipe)))

    def use_model(self, name: str) -> Self:
        """Make a kept model the current one. Any look at the held-out rows stays on record."""
        recipe = find_named(self.models, name, "model").recipe
        return self.but(recipe=recipe.with_modelling(confirmed=self.recipe.modelling.confirmed))

    def rename_model(self, name: str, new: str) -> Self:
        return self.but(models=with_new_name(self.models, name, new, "model"))

    def move_model_left(self, name: str) -> Self:
        models = list(self.models)
        place = models.index(find_named(self.models, name, "model"))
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

    @property
    def models_of_other_targets(self) -> dict[str, NamedModel]:
        """For each target but the current one, the last of the kept models that predict it."""
        by_target = {model.recipe.preparing.target: model for model in self.models}
        return {
            target: model for target, model in by_target.items() if target and target != self.recipe.preparing.target
        }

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

    def cut_off_for(self, event: Event) -> float | None:
        """The cut-off that was chosen for this event, if any."""
        key = self.in_file(event.column), event.level
        return next((chosen.at for chosen in self.cut_offs if (chosen.column, chosen.level) == key), None)

    def with_cut_off(self, event: Event, at: float) -> Self:
        new = ChosenCutOff.of(column=self.in_file(event.column), level=event.level, at=at)
        others = (chosen for chosen in self.cut_offs if (chosen.column, chosen.level) != (new.column, new.level))
        return self.but(cut_offs=(*others, new))

    @property
    def goal_seek_settings(self) -> GoalSeek:
        """The settings of goal seek, by the columns' present names."""
        return self.goal_seek.renamed(self.present_name)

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
        name = free_name(self.scenarios, MOST_SCENARIOS, "scenario", names)
        return self.but(scenarios=(*self.scenarios, Scenario(name=name, inputs=self._by_name_in_file(inputs))))

    def use_scenario(self, name: str) -> Self:
        return self.but(case=find_named(self.scenarios, name, "scenario").inputs)

    def rename_scenario(self, name: str, new: str) -> Self:
        scenarios = with_new_name(self.scenarios, name, new, "scenario")
        place = self.scenarios.index(find_named(self.scenarios, name, "scenario"))
        old_item, new_item = Scenarios(baseline=name), Scenarios(baseline=scenarios[place].name)
        questions = dict.fromkeys(new_item if item == old_item else item for item in self.questions)
        return self.but(scenarios=scenarios, questions=tuple(questions))

    def remove_scenario(self, name: str) -> Self:
        return self.but(scenarios=tuple(scenario for scenario in self.scenarios if scenario.name != name))

    @property
    def forecast_question(self) -> Forecast:
        """The settings of the Forecast tab, by the columns' present names."""
        return self.forecast.renamed(self.present_name)

    def with_forecast(self, **changes: Any) -> Self:
        return self.but(forecast=self.forecast_question.but(**changes).renamed(self.in_file))

    def keep_plan(self) -> Self:
        """Keep the forecast's plan under the next free name, unless it is kept already."""
        plan, kept = self.forecast.plan, self.forecast.kept
        if any(other.entries == plan for other in kept):
            return self
        name = free_name(kept, MOST_PLANS, "plan", (f"Plan {number}" for number in count(len(kept) + 1)))
        return self._with_plans((*kept, KeptPlan(name=name, entries=plan)))

    def use_plan(self, name: str) -> Self:
        return self.but(forecast=self.forecast.but(plan=find_named(self.forecast.kept, name, "plan").entries))

    def rename_plan(self, name: str, new: str) -> Self:
        return self._with_plans(with_new_name(self.forecast.kept, name, new, "plan"))

    def remove_plan(self, name: str) -> Self:
        return self._with_plans(tuple(plan for plan in self.forecast.kept if plan.name != name))

    def _with_plans(self, kept: tuple[KeptPlan, ...]) -> Self:
        return self.but(forecast=self.forecast.but(kept=kept))

    @property
    def report_questions(self) -> list[Item]:
        return [question.renamed(self.present_name) for question in self.questions]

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

        def belongs(inputs: KeptCase) -> bool:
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

    def present_name(self, column: str) -> str:
        """The name that a column of the file has after any renaming."""
        return next((new for old, new in self.recipe.reading.renames if old == column), column)

    def _by_name_in_file(self, inputs: Mapping[str, Value]) -> KeptCase:
        return tuple((self.in_file(column), value) for column, value in inputs.items())

    def _by_present_name(self, inputs: KeptCase) -> dict[str, Value]:
        return {self.present_name(column): value for column, value in inputs}
