"""What `regress fit` works out from its options, and the order in which it is printed."""

from dataclasses import dataclass

from mlr_app.cli import output
from mlr_app.cli.fit_options import ModelOptions, SelectionOptions
from mlr_app.cli.preparing_options import PreparingOptions, given, references
from mlr_app.cli.sections import model as model_section
from mlr_app.cli.sections import selection as selection_section
from mlr_core.reading import Source
from mlr_core.selection import Selection
from mlr_core.study import Study


@dataclass(frozen=True)
class Analysis:
    study: Study
    """Its current model is the result."""
    selection: Selection | None

    @classmethod
    def run(
        cls, source: Source, model: ModelOptions, preparing: PreparingOptions, choosing: SelectionOptions
    ) -> "Analysis":
        search = choosing.for_search()
        study = Study(
            source,
            reference=references(model.reference or [], list(source.kinds)),
            **model.for_study(),
            **preparing.for_study(),
            **given(alpha=choosing.alpha, each_dummy=choosing.each_dummy or None),
        )
        selection = study.select(choosing.select, **search) if choosing.select else None
        return cls(study.with_recipe(selection.recipe) if selection else study, selection)

    def print(self, as_json: bool) -> None:
        study, model, selection = self.study, self.study.model, self.selection
        notes = list(dict.fromkeys([*study.notes(), *(selection.notes if selection else ())]))
        if as_json:
            result = model_section.as_json(study, model)
            result |= selection_section.as_json(selection) if selection else {}
            output.print_json(result | {"notes": notes})
            return
        if selection:
            selection_section.show(selection)
        model_section.show(study, model)
        output.print_notes(notes)
