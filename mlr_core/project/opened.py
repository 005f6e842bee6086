"""A Project with what follows from it, and the actions that need its table. A refused action changes nothing."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from mlr_core.analysis.exploring import targets
from mlr_core.analysis.model import Model
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, MlrError, TooManyTermsError
from mlr_core.choices.recipe import Kind, Reading, Recipe, editing, shaping
from mlr_core.choices.recipe.reading import Kinds
from mlr_core.data.preparing import Prepared
from mlr_core.exports.model_file import is_model_file, load_model
from mlr_core.exports.resuming import NO_ROWS, SavedStudy, rerun
from mlr_core.model.fitting.solver import NO_TARGET
from mlr_core.project import earlier_choices, outliers, switches
from mlr_core.project.file import is_project_file, load_project
from mlr_core.project.parts import File, KindChoices, Shelved
from mlr_core.project.value import Project
from mlr_core.reading import OpenQuestion, OverridableError, Table, read

NO_DATA = "There is no data to change: open a file on the Upload page first."
CHOICES_LEFT = "Some choices do not fit the table as it is now read. Undo, or the earlier reading, brings them back."


@dataclass(frozen=True, eq=False)
class OpenProject:
    """A Project with its table read and its study prepared. Each action returns the next OpenProject."""

    project: Project = field(default_factory=Project)
    table: Table | None = None
    """The data as read. It is None while there is no file, or the file is a model file."""
    study: Study | None = None
    """The study of the data. It is None until a target is chosen, and while a `question` stands in the way."""
    question: OpenQuestion | None = None
    """An open question on reading the rows, or a column that the model would use. The choices stand while it waits."""
    notes: tuple[str, ...] = ()
    """What the action that led here did beyond what was asked."""

    @property
    def saved_model(self) -> Model | None:
        """The model that the file holds if it is a model file, else None."""
        return self.study.opened if isinstance(self.study, SavedStudy) else None

    @property
    def rows(self) -> Table:
        """The table, for what cannot do without it. It is refused if there is none."""
        if self.table is None:
            raise ChoiceError(NO_ROWS if self.study else NO_DATA)
        return self.table

    @property
    def kinds(self) -> Kinds:
        """The kind of each column, the computed ones included."""
        return earlier_choices.kinds_for(self.rows, self.project.recipe)

    @property
    def model(self) -> Model | None:
        """The current model, or None without a target or while the terms that are on cannot be fitted."""
        try:
            return self.study.model if self.study else None
        except TooManyTermsError:
            return None

    @cached_property
    def prepared(self) -> Prepared:
        """The rows and columns in use, with or without a target."""
        study = self.study or Study(self.rows, recipe=self.project.recipe)
        return study.prepared

    def at(self, project: Project, table: Table | None = None) -> "OpenProject":
        """Open exactly this project, and fit its model. Nothing that it shares with this one is computed again."""
        opened = self.unfitted(project, table)
        opened.model  # noqa: B018 - refuses what cannot be fitted, except too many terms, whose way out is a switch
        return opened

    def edited(self, recipe: Recipe, table: Table | None = None) -> "OpenProject":
        """Return the project after an edit of its recipe.

        Switches and locks follow their terms, and removed outliers stay out.
        """
        if self.project.file is None:
            raise ChoiceError(NO_DATA)
        if recipe.modelling.first_edition_interval and recipe != self.project.recipe:
            recipe = recipe.with_modelling(first_edition_interval=False)  # it is no longer the model that was saved
        if _candidate_choices(recipe) == _candidate_choices(self.project.recipe):
            return self.at(self.project.but(recipe=recipe))
        # Its switches may name terms that are gone, so the new candidates are found without them.
        bare = self.unfitted(self.project.but(recipe=recipe.with_modelling(off=())), table)
        study = bare.study
        notes: list[str] = []
        if study is None:
            if bare.table is self.table:
                _question_in(lambda: bare.prepared)  # refuses a choice that the columns cannot bear
            return replace(bare, project=self.project.but(recipe=recipe))
        if self.study and self.table and bare.table is self.table:
            study, notes = outliers.keep_outliers_steady(self.study, study)
        project = self.project.but(recipe=recipe.but(preparing=study.recipe.preparing))
        if self.study:
            project = switches.follow_terms(project, self.study, study)
        off = tuple(name for name in project.recipe.modelling.off if study.candidates.called(name))
        project = project.but(recipe=project.recipe.with_modelling(off=off))
        bare = OpenProject(project.but(recipe=study.recipe), bare.table, study)
        return replace(bare.at(project), notes=tuple(notes))

    def trial(self, recipe: Recipe) -> Model:
        """The model that an edit would lead to, for a preview."""
        study = self.edited(recipe).study
        if study is None:
            raise ChoiceError(NO_TARGET)
        return study.model

    def with_file(self, file: File, recipe: Recipe | None = None) -> "OpenProject":
        """Start on a data file, a model file or a project file. Scenarios go along to a file with their columns."""
        if is_project_file(file.data):
            return self.at(load_project(file.data, file.name))
        if is_model_file(file.data):
            model = load_model(file.data, name=file.name)
            opened = OpenProject(Project(file=file, recipe=model.recipe), None, SavedStudy(model))
            return opened.at(opened.project.with_cases_of(self.project, model.design.input_of))
        opened = self.at(Project(file=file, recipe=recipe or Recipe()))
        return opened.at(opened.project.with_cases_of(self.project, opened.rows.kinds))

    def with_target(self, target: str | None) -> "OpenProject":
        """Return the project with another target, and with the choices that were made for that target before.

        Of a target with many levels, the commonest starts as the event.
        """
        if target == self.project.recipe.preparing.target:
            return self.at(self.project)
        project, (*attempts, plain) = earlier_choices.for_target(self.project, self.rows, target)
        leaving = replace(self, project=project)
        for recipe in attempts:
            with suppress(MlrError):
                return leaving.edited(recipe)
        levels = targets.levels_of(self.rows, plain.preparing)
        if not 2 < len(levels) <= targets.MOST_LEVELS:
            return leaving.edited(plain)
        event = max(levels, key=levels.__getitem__)
        note = (
            f"{text.quoted(str(target))} has {len(levels):,} levels, so the model predicts one against the rest. "
            f"It starts with the commonest, {text.quoted(event)}."
        )
        return replace(leaving.edited(plain.with_preparing(event=event)), notes=(note,))

    def with_kind(self, column: str, kind: Kind) -> "OpenProject":
        """Change a column's kind. The choices that were made while it had this kind before come back with it."""
        recipe = editing.with_kind(self.project.recipe, column, kind, self.kinds)
        return self._with_choices_for_kinds(self.edited(recipe))

    @property
    def _kinds_in_use(self) -> dict[str, Kind]:
        """Each column's kind, where numbers that are coded as a category count as one."""
        as_categories = {rule.column for rule in self.project.recipe.preparing.rules if rule.categorical}
        return {name: "category" if name in as_categories else kind for name, kind in self.kinds.items()}

    def _with_choices_for_kinds(self, changed: "OpenProject") -> "OpenProject":
        """For each column that has another kind in `changed`, shelve its choices and bring back any earlier ones."""
        old_kinds, notes = self._kinds_in_use, changed.notes
        for column, kind in changed._kinds_in_use.items():
            old = old_kinds.get(column, kind)
            if old == kind:
                continue
            project, recipe = earlier_choices.for_kind(self.project, changed.project, column, old, kind)
            changed = changed.at(project)
            if recipe != project.recipe:
                try:
                    changed = changed.edited(earlier_choices.fitted_to(changed.rows, recipe))
                except MlrError as error:
                    notes += (f"The earlier choices for {text.quoted(column)} did not come back. {error.sentence}",)
        return replace(changed, notes=notes)

    def with_reading(self, file: File, reading: Reading) -> "OpenProject":
        """Read the project's file another way, keeping each choice that fits; or start on one that was refused."""
        table = _read(file, reading)
        if file is not self.project.file:
            return self.with_file(file, Recipe(reading=table.reading))
        project, (*attempts, afresh) = earlier_choices.for_table(self.project, self.rows, table)
        leaving = replace(self, project=project)
        for recipe in attempts:
            with suppress(MlrError):
                recipe_table = (
                    table if recipe.reading == table.reading else read(file.data, recipe.reading, name=file.name)
                )
                opened = leaving.edited(earlier_choices.fitted_to(recipe_table, recipe), recipe_table)
                break
        else:
            opened = leaving.edited(afresh, table)
        if earlier_choices.same_layout(self.rows, opened.rows):
            opened = self._with_choices_for_kinds(opened)
        dropped = earlier_choices.lacks_some(opened.project.recipe.preparing, project.recipe.preparing)
        return replace(opened, notes=(CHOICES_LEFT,)) if dropped else opened

    def renamed(self, names: Mapping[str, str]) -> "OpenProject":
        """Return the project with columns renamed from old to new, in its named models and shelved choices too."""
        kinds, project = self.kinds, self.project
        opened = self.edited(editing.renamed(project.recipe, names, kinds))

        def renamed_with_switches(recipe: Recipe) -> Recipe:
            if recipe.reading != project.recipe.reading:
                return recipe
            at_recipe = self.unfitted(project.but(recipe=recipe))
            return at_recipe.edited(editing.renamed(recipe, names, kinds), opened.table).project.recipe

        def renamed_shelved(shelved: Shelved) -> Shelved:
            if shelved.recipe.reading != project.recipe.reading:
                return shelved
            return shelved.but(
                recipe=renamed_with_switches(shelved.recipe), remains=editing.renamed(shelved.remains, names, kinds)
            )

        def renamed_kind_choices(choices: KindChoices) -> KindChoices:
            def renamed(recipe: Recipe) -> Recipe:
                # Following the switches takes a pass over the rows, so it is done only where some are off.
                if recipe.modelling.off and recipe.reading == project.recipe.reading:
                    return renamed_with_switches(recipe)
                return editing.renamed(recipe, names, kinds)

            return choices.but(recipe=renamed(choices.recipe), remains=renamed(choices.remains))

        def computed_name(column: str) -> str:
            """An item knows a column of the file by its first name, and a computed one by its present name."""
            is_computed = any(computed.name == column for computed in project.recipe.preparing.compute)
            return names.get(column, column) if is_computed else column

        models = tuple(each.but(recipe=renamed_with_switches(each.recipe)) for each in project.models)
        changed = opened.project.but(
            models=models,
            questions=tuple(item.renamed(computed_name) for item in project.questions),
            shelved=tuple(map(renamed_shelved, project.shelved)),
            other_kinds=tuple(map(renamed_kind_choices, project.other_kinds)),
        )
        with suppress(MlrError):  # conditions that cannot be read stay as they were typed
            changed = changed.with_goal_seek(conditions=shaping.renamed_in(project.goal_seek.conditions, names))
        return opened.at(changed)

    def with_analysis(self, model: Model, data: File) -> "OpenProject":
        """Resume or rerun a saved model's analysis: on the project's own data, or on data added to that model."""
        project = self.project
        reading_in_use = project.recipe.reading
        overrides = reading_in_use if data is project.file and not reading_in_use.borrowed else None
        result = rerun(model, lambda reading: read(data.data, reading, name=data.name), overrides)
        models = []
        notes = list(result.notes)
        for named in project.models:
            try:
                saved = self.at(project.use_model(named.name)).model if self.saved_model else None
                recipe = rerun(saved, result.study.table).study.recipe if saved else named.recipe
                models.append(named.but(recipe=recipe.with_modelling(confirmed=None)))
            except MlrError as error:
                notes.append(f"{text.quoted(named.name)} does not fit this data. {error.sentence}")
        opened = self.at(project.but(file=data, recipe=result.study.recipe, models=tuple(models)), result.study.table)
        return replace(opened, notes=tuple(notes))

    def unfitted(self, project: Project, table: Table | None = None) -> "OpenProject":
        """Open a project as `at` does, but leave its model to be fitted when it is asked for."""
        file, recipe = project.file, project.recipe
        same_file = file is self.project.file
        if file is None:
            return OpenProject(project)
        if same_file and recipe == self.project.recipe:
            return OpenProject(project, self.table, self.study, self.question)
        if is_model_file(file.data):
            model = self.saved_model if same_file else None
            return OpenProject(project, None, SavedStudy(model or load_model(file.data, name=file.name), recipe))
        if same_file and recipe.reading == self.project.recipe.reading:
            table = self.table
        if table is None:
            table = read(file.data, recipe.reading, name=file.name)
        if recipe.preparing.target is None:
            return OpenProject(project, table)
        reusable = self.study if table is self.table else None
        study = reusable.with_recipe(recipe) if reusable else Study(table, recipe=recipe)
        question = _question_in(lambda: study.prepared)
        if study.recipe.preparing.order != recipe.preparing.order:  # the rows turned out to be a series
            project = project.but(recipe=recipe.with_preparing(order=study.recipe.preparing.order))
        return OpenProject(project, table, None if question else study, question)


def _question_in(preparing: Callable[[], Prepared]) -> OpenQuestion | None:
    """Run `preparing`, and return the open question that stops it, if any. Any other refusal is raised."""
    try:
        preparing()
    except OverridableError as error:
        if error.question is None:
            raise
        return error.question
    return None


def _candidate_choices(recipe: Recipe) -> tuple[object, ...]:
    """Return the choices that decide which candidate terms there are."""
    return recipe.reading, recipe.preparing, recipe.modelling.each_dummy


def _read(file: File, reading: Reading) -> Table:
    """Read a file, dropping any override that speaks of a column that is gone."""
    try:
        return read(file.data, reading, name=file.name)
    except ChoiceError:  # an override speaks of a column that is gone
        bare = read(file.data, editing.reading_for(reading, ()), name=file.name)
        return read(file.data, editing.reading_for(reading, bare.kinds), name=file.name)
