"""`regress fit`: fit, select, check and save a model."""

import contextlib
import io
from pathlib import Path

from mlr_app.cli.fit_options import ModelOptions, OutputOptions, SelectionOptions
from mlr_app.cli.preparing_options import PreparingOptions
from mlr_app.cli.reading_options import ReadingOptions
from mlr_app.cli.source_options import SourceOptions
from mlr_core.errors import ChoiceError


def fit(
    file: Path,
    /,
    *,
    model: ModelOptions = ModelOptions(),
    preparing: PreparingOptions = PreparingOptions(),
    selection: SelectionOptions = SelectionOptions(),
    output: OutputOptions = OutputOptions(),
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

    if model.target is None and model.formula is None:
        raise ChoiceError("Say what to explain with --target COLUMN or --formula 'y ~ a + b'.")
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
    with large.opened(file, reading.reading(), needs_all_rows) as source, contextlib.redirect_stdout(printed):
        analysis = Analysis.run(source, model, preparing, selection)
        analysis.print(as_json=output.json)
    print(printed.getvalue(), end="")
