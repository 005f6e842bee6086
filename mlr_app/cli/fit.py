"""`regress fit`: fit, select, check and save a model."""

import contextlib
import io
from pathlib import Path

from mlr_app.cli.fit_options import ModelOptions, SelectionOptions
from mlr_app.cli.output_options import DocumentOptions, OutputOptions
from mlr_app.cli.preparing_options import PreparingOptions
from mlr_app.cli.reading_options import ReadingOptions
from mlr_app.cli.source_options import SourceOptions
from mlr_core.base.errors import ChoiceError


def fit(
    file: Path,
    /,
    *,
    model: ModelOptions = ModelOptions(),
    preparing: PreparingOptions = PreparingOptions(),
    selection: SelectionOptions = SelectionOptions(),
    output: OutputOptions = OutputOptions(),
    document: DocumentOptions = DocumentOptions(),
    reading: ReadingOptions = ReadingOptions(),
    large: SourceOptions = SourceOptions(),
) -> None:
    """Fit a model: coefficients, tests and assumption checks.

    Parameters
    ----------
    file
        The data: a file, or a folder of CSV or Parquet files.
    """
    from mlr_app.cli.analysis import Analysis

    _check_choices(model, preparing, selection)
    inputs = [file, model.recipe] if model.recipe else [file]
    output.check(inputs, document)
    needs_all_rows = bool(
        model.test_size
        or model.se == "hac"
        or preparing.missing == "median"
        or preparing.outliers == "iqr"
        or selection.validate
        or selection.select == "lasso"
    )
    # Printed at the end, so that neither the progress bar nor a late refusal cuts into it.
    printed = io.StringIO()
    with large.reader(file, needs_all_rows) as read, contextlib.redirect_stdout(printed):
        if model.recipe:
            analysis = Analysis.from_saved(model.recipe, read, reading.reading())
        else:
            analysis = Analysis.from_options(read(reading.reading()), model, preparing, selection)
        if selection.validate:
            analysis = analysis.validated()
        written = output.write(analysis, inputs, document)
        analysis.with_notes(*written).print(as_json=output.json)
    print(printed.getvalue(), end="")


def _check_choices(model: ModelOptions, preparing: PreparingOptions, selection: SelectionOptions) -> None:
    """Refuse a fit that names no target, or that gives choices beside `--recipe`."""
    if model.recipe is None:
        if model.target is None and model.formula is None:
            raise ChoiceError("Say what to explain with --target COLUMN or --formula 'y ~ a + b'.")
        return
    for name, value in (vars(model) | vars(preparing) | vars(selection)).items():
        if name not in ("recipe", "validate") and value is not None and value is not False:
            raise ChoiceError(f"--recipe brings every choice with it; leave out --{name.replace('_', '-')}.")
