"""`regress compare`: several formulas side by side."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from mlr_app.cli import output
from mlr_app.cli.fit_options import FittingOptions, ModelOptions, SelectionOptions
from mlr_app.cli.options import REPEATED, Flag, Repeated, Several, given
from mlr_app.cli.output_options import DocumentOptions
from mlr_app.cli.preparing_options import PreparingOptions
from mlr_app.cli.reading_options import ReadingOptions
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, MlrError

if TYPE_CHECKING:
    from mlr_app.cli.analysis import Analysis
    from mlr_core.analysis.model import Model


@Parameter(name="*", group="Output")
@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """The options for the layout and the file of the table of models."""

    json: Flag = False
    """Print one JSON object."""
    out: Path | None = None
    """Write the table as .docx, .html, .tex, .md, .xlsx or .csv; or one script for all the models, as .R or .py."""
    below: Literal["se", "interval"] = "se"
    """What stands under each estimate."""
    standardised: Flag = False
    """Also give standardised coefficients."""
    style: Literal["apa"] | None = None
    """Follow APA 7."""
    stars: Several = None
    """The significance levels that earn a star, such as `0.1 0.05 0.01`, or `none`; by default APA's three."""
    decimals: int | None = None
    """Those of every estimate and error; three unless given, and more in a row that needs them."""
    plot: Flag = False
    """Put the coefficient plot under the table, in Word and HTML."""
    allow_rare_rows: Flag = False
    """Write the table even though a row of the data could be recovered from it."""

    def star_levels(self) -> list[float] | None:
        """Return the levels that `--stars` gives, or None if it is not given."""
        if self.stars is None:
            return None
        words = " ".join(self.stars).replace(",", " ").split()
        try:
            return [] if words == ["none"] else list(map(float, words))
        except ValueError:
            raise ChoiceError("--stars takes significance levels, such as 0.1 0.05 0.01, or none.") from None


def compare(
    file: Path,
    /,
    *,
    formula: Annotated[list[str], REPEATED],
    name: Repeated = None,
    own_rows: Flag = False,
    fitting: FittingOptions = FittingOptions(),
    preparing: PreparingOptions = PreparingOptions(),
    selection: SelectionOptions = SelectionOptions(),
    table: TableOptions = TableOptions(),
    document: DocumentOptions = DocumentOptions(),
    reading: ReadingOptions = ReadingOptions(),
) -> None:
    """Put models side by side, with the change in R² from each to the next.

    Parameters
    ----------
    file
        The data.
    formula
        One for each column of the table, in order.
    name
        One for each formula; by default Model 1, Model 2 and so on.
    own_rows
        Fit each model on all the rows that it can use, not on those that all of them have.
    """
    from mlr_app.cli.analysis import Analysis
    from mlr_core.comparing.compared import compare as compare_models
    from mlr_core.exports import files, formats, scripts
    from mlr_core.reading import read

    names = name or [f"Model {number}" for number in range(1, len(formula) + 1)]
    if len(names) != len(formula) or len(set(names)) < len(names):
        raise ChoiceError("Give each --formula a --name of its own, or leave all names out.")
    if table.out:
        ending = formats.ending_of(table.out.name, scripts.SCRIPT_ENDINGS)
        files.check_outputs([table.out], [file])
    source = read(file, reading.reading())
    analyses = {}
    for model_name, model_formula in zip(names, formula, strict=True):
        try:
            options = ModelOptions(formula=model_formula, **vars(fitting))
            analyses[model_name] = Analysis.from_options(source, options, preparing, selection)
            analyses[model_name].study.fit()
        except MlrError as error:
            raise ChoiceError(f"{model_name}: {error.sentence}", *error.ways_out) from error
    models = {model_name: analysis.study.model for model_name, analysis in analyses.items()}
    compared = compare_models(
        models,
        same_rows=not own_rows,
        below=table.below,
        standardised=table.standardised,
        style=table.style,
        **given(stars=table.star_levels(), decimals=table.decimals),
        **document.for_document([column for model in models.values() for column in model.column_names]),
    )
    notes = [*map(str, source.notes)]
    if table.out:
        compared.save(table.out, plot=table.plot, allow_rare_rows=table.allow_rare_rows)
        beside = ", and beside it the rows in use for it to read" if ending in scripts.SCRIPT_ENDINGS else ""
        notes.append(f"Wrote {table.out}{beside}.")
    if selection.validate:
        analyses = {model_name: analysis.validated() for model_name, analysis in analyses.items()}
    if table.json:
        from mlr_app.cli.sections.model import error_as_json

        fits: list[dict[str, Any]] = [
            {"name": model_name, **_as_json(analyses[model_name], model)}
            for model_name, model in compared.models.items()
        ]
        for fit, measured in zip(fits, compared.prediction_errors.values(), strict=True):
            fit["fit"]["prediction_error"] = error_as_json(measured)
        changes = output.records(compared.changes)
        output.print_json({"models": fits, "changes": changes, "notes": [*compared.notes, *notes]})
        return
    shown = compared.shown
    output.print_table(shown.caption, shown)
    output.print_sentence(" ".join(shown.notes))
    for model_name, analysis in analyses.items():
        if analysis.validation and analysis.validation.cross_validation:
            sentence = analysis.validation.cross_validation.sentence
            notes.append(f"{text.quoted(model_name)}, on its own rows: {sentence}")
    output.print_notes([*compared.explanations, *notes])


def _as_json(analysis: "Analysis", model: "Model") -> dict[str, Any]:
    """What `regress fit` gives, for the model as it stands in the table."""
    from mlr_core.analysis.study import Study

    prepared = analysis.study.prepared
    if model.prepared is None or model.prepared is prepared:
        return analysis.as_json()
    result = replace(analysis, study=Study(prepared.source, recipe=model.recipe)).as_json()
    # The refit on the shared rows names its rows outright, so the reasons for dropping come from the first fit.
    reasons = prepared.dropped_rows().to_dict()
    elsewhere = "not in every model"
    dropped = [entry | {"reason": reasons.get(entry["row"], elsewhere)} for entry in result["rows"]["dropped"]]
    by_reason = {**prepared.counts.dropped, elsewhere: len(dropped) - len(reasons)}
    result["rows"] |= {"dropped": dropped, "dropped_by_reason": by_reason}
    return result | {"notes": analysis.study.notes()}
