"""What `regress fit` works out from its options, and the order in which it is printed.

What an option needs is imported only when it is given, to keep a plain fit's start short.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mlr_app.cli import output
from mlr_app.cli.fit_options import ModelOptions, SelectionOptions
from mlr_app.cli.options import by_column, given
from mlr_app.cli.preparing_options import PreparingOptions
from mlr_app.cli.sections import checks as checks_section
from mlr_app.cli.sections import model as model_section
from mlr_app.cli.source_options import Reader
from mlr_core.analysis.study import Study
from mlr_core.choices.recipe import Reading, Recipe
from mlr_core.questions.blocks import has_blocks
from mlr_core.reading import Source

if TYPE_CHECKING:
    from mlr_core.analysis.selection import Selection
    from mlr_core.validation import Validation


@dataclass(frozen=True)
class Analysis:
    """The result of `regress fit`: a model, with the search that chose it and its validation if they were asked for."""

    study: Study
    """The study whose current model is the result."""
    selection: "Selection | None" = None
    notes: tuple[str, ...] = ()
    validation: "Validation | None" = None

    @classmethod
    def from_options(
        cls, source: Source, model: ModelOptions, preparing: PreparingOptions, selection_options: SelectionOptions
    ) -> "Analysis":
        """Build the study that the options describe, and run the search if one was asked for."""
        search = selection_options.for_search()
        recipe = Recipe()
        if model.merge_below:
            for column, kind in source.kinds.items():
                if kind == "category" or column in (preparing.categorical or ()):
                    recipe = recipe.with_rule(column, merge_below=model.merge_below)
        study = Study(
            source,
            recipe=recipe,
            reference=by_column("reference", model.reference, source.kinds, "level"),
            **model.for_study(),
            **preparing.for_study(),
            **given(alpha=selection_options.alpha, each_dummy=selection_options.each_dummy or None),
        )
        if selection_options.select is None:
            return cls(study)
        selection = study.select(selection_options.select, **search)
        return cls(study.with_recipe(selection.recipe), selection)

    @classmethod
    def from_saved(cls, model_file: Path, read: Reader, overrides: Reading) -> "Analysis":
        """Run a saved model's analysis again, on the data that `read` gives."""
        from mlr_core.exports.model_file import load_model
        from mlr_core.exports.resuming import rerun

        result = rerun(load_model(model_file), read, overrides)
        return cls(result.study, result.selection, result.notes)

    def validated(self) -> "Analysis":
        """Return this analysis with its validation, which counts as a look at any held-out rows."""
        from mlr_core.validation import after_look, validate

        study = self.study
        if study.recipe.preparing.test_size:
            study = study.with_recipe(after_look(study.recipe))
        return replace(self, study=study, validation=validate(study))

    def with_notes(self, *notes: str | None) -> "Analysis":
        """Return this analysis with more notes. A None among them is skipped."""
        return replace(self, notes=(*self.notes, *filter(None, notes)))

    @property
    def all_notes(self) -> list[str]:
        """The notes on the data, the search, the checks and the files written, each once."""
        search_notes = self.selection.notes if self.selection else ()
        card = self.study.model.report_card
        on_data = (f"{note} --copies drop does that." if note.code == "copies" else note for note in self.study.notes())
        return list(dict.fromkeys([*on_data, *search_notes, *card.notes, *self.notes]))

    def as_json(self) -> dict[str, Any]:
        """Return the whole analysis as the object that `--json` prints."""
        study, model = self.study, self.study.model
        result = model_section.as_json(study, model) | checks_section.as_json(model.report_card)
        if has_blocks(model):
            result["blocks"] = output.records(model.blocks.table)
        result["steps"] = []
        if self.selection:
            from mlr_app.cli.sections import selection

            result |= selection.as_json(self.selection)
        result["validation"] = None
        if self.validation:
            from mlr_app.cli.sections import validation

            result |= validation.as_json(self.validation)
        return result | {"notes": self.all_notes}

    def print(self, as_json: bool) -> None:
        """Print the analysis as one JSON object, or as sections for people to read."""
        card = self.study.model.report_card  # first, as predicted R² can then use its leverages
        if as_json:
            output.print_json(self.as_json())
            return
        if self.selection:
            from mlr_app.cli.sections import selection

            selection.show(self.selection)
        if has_blocks(self.study.model):
            from mlr_core.explaining.blocks import steps_table

            steps = steps_table(self.study.model.blocks)
            output.print_table(steps.caption, steps)
            output.print_sentence(" ".join(steps.notes))
        model_section.show(self.study, self.study.model)
        checks_section.show(card)
        if self.validation:
            from mlr_app.cli.sections import validation

            validation.show(self.validation)
        output.print_notes(self.all_notes)
