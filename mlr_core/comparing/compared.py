"""`mlr.compare`: models side by side, to show in a notebook, draw or save."""

import copy
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.base.public import Plotted
from mlr_core.choices.labels import ColumnLabels
from mlr_core.comparing.paper_table import Errors, ModelsTableLayout, explanations, models_table
from mlr_core.comparing.side_by_side import SideBySide
from mlr_core.exports import formats, scripts
from mlr_core.exports.files import FilePath, namesake, save
from mlr_core.exports.rare_levels import check_shareable
from mlr_core.exports.report import write_report
from mlr_core.model.printing.apa import STAR_LEVELS
from mlr_core.model.printing.document import Block, Document, Figure, Table

if TYPE_CHECKING:
    import plotly.graph_objects as go


class ComparedModels(SideBySide, Plotted):
    """Models side by side, from `compare`, as a table that can be shown, drawn and saved.

    Attributes
    ----------
    models : dict of Model
        The models by name, on the rows that they share.
    table : DataFrame
        Each model's criteria, such as AIC and BIC.
    tests : DataFrame
        The test of every nested pair.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> study = mlr.Study(mlr.samples.startups(), "Profit")
    >>> compared = mlr.compare({"Base": study.fit(["State"]), "Full": study.fit()})
    >>> compared.changes.r2_change.round(2).to_dict()
    {'Full': 0.9}
    """

    _public = "table changes tests models notes explanations chart save"

    layout = ModelsTableLayout()

    def labelled(self, labels: ColumnLabels) -> Self:
        """Return a copy whose table and chart use these labels and units."""
        twin = copy.copy(self)
        twin.models = {name: model.labelled(labels).with_file_labels() for name, model in self.models.items()}
        return twin

    @property
    def shown(self) -> Table:
        """The table of models, as every format has it."""
        return self.shown_with(self.prediction_errors)

    def shown_with(self, errors: Errors) -> Table:
        """The table of models with these prediction errors, for a page that does not wait for them."""
        return replace(models_table(self, self.layout, errors), label="Table 1" if self.layout.apa else "")

    @property
    def explanations(self) -> list[str]:
        """What the table's author should know of it, where its note does not say so."""
        return self.explanations_with(self.prediction_errors)

    def explanations_with(self, errors: Errors) -> list[str]:
        """The same with these prediction errors, for a page that does not wait for them."""
        return [] if self.layout.apa else list(explanations(self, errors))

    @property
    def apa_table(self) -> Table:
        """The table of models in APA style, whatever the layout says."""
        return models_table(self, replace(self.layout, apa=True), self.prediction_errors)

    @property
    def chart(self) -> "go.Figure":
        """The plot of every model's coefficients, with their intervals."""
        from mlr_core.charts.explaining import models_chart  # a table alone does not wait for Plotly

        return models_chart(self.models, self.layout.standardised)

    def file(self, ending: str, *, plot: bool = False, allow_rare_rows: bool = False) -> bytes:
        """Return the table as the content of a file with this ending, such as ".docx"."""
        for model in self.models.values():
            check_shareable(model, allow_rare_rows=allow_rare_rows)
        blocks: list[Block] = [self.shown, Figure(self.chart)] if plot else [self.shown]
        return formats.written(Document(blocks, apa=self.layout.apa), ending)

    def files(self, name: str) -> dict[str, bytes]:
        """The one script, such as "models.R", that reproduces all the models, and the tables that it reads."""
        return scripts.script_files(self.models, name, formats.ending_of(name, scripts.SCRIPT_ENDINGS))

    def save(self, path: FilePath, *, plot: bool = False, allow_rare_rows: bool = False) -> Path:
        """Write the table in the format of the path's ending.

        Parameters
        ----------
        path : str or Path
            It ends in .docx, .html, .tex, .md, .xlsx or .csv. With .R or .py, one script for all the models is written,
            and beside it the rows that it reads.
        plot : bool
            Add the chart of the coefficients, in Word and HTML.
        allow_rare_rows : bool
            Accept that a row of the data could be recovered from the file. Without this such a file is refused.

        Returns
        -------
        Path

        Examples
        --------
        >>> import mlr_core as mlr
        >>> study = mlr.Study(mlr.samples.startups(), "Profit")
        >>> compared = mlr.compare({"Base": study.fit(["State"]), "Full": study.fit()})
        >>> compared.save("table.md").name
        'table.md'
        """
        ending = formats.ending_of(Path(path).name, scripts.SCRIPT_ENDINGS)
        data_files = [model.origin.name for model in self.models.values()]
        if ending in scripts.SCRIPT_ENDINGS:
            return write_report(self, [path], [namesake(path, name) for name in data_files])[0]
        return save(self.file(ending, plot=plot, allow_rare_rows=allow_rare_rows), path, data_files)


def compare(
    models: Mapping[str, Model],
    *,
    same_rows: bool = True,
    below: Literal["se", "interval"] = "se",
    standardised: bool = False,
    style: Literal["apa"] | None = None,
    stars: Iterable[float] = STAR_LEVELS,
    decimals: int | None = None,
    title: str = "",
    labels: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
) -> ComparedModels:
    """Put models side by side, in the order and under the names given.

    Parameters
    ----------
    models : dict of Model
        The models, by name.
    same_rows : bool
        Refit models of one table on the rows that they share.
    below : {"se", "interval"}
        What stands under each estimate.
    standardised : bool
        Also give standardised coefficients.
    style : {"apa"}, optional
        Set the table for a paper.
    stars : list of float
        The significance levels that earn a star, such as (0.1, 0.05, 0.01); () for none.
    decimals : int, optional
        Those of every estimate and error. By default three, or APA's two, and more in a row that needs them.
    title : str
        The table's caption.
    labels, units : dict of str, optional
        By column, what a reader sees in place of its name, and the unit of its values.

    Returns
    -------
    ComparedModels

    Examples
    --------
    >>> import mlr_core as mlr
    >>> study = mlr.Study(mlr.samples.startups(), "Profit")
    >>> compared = mlr.compare({"Base": study.fit(["State"]), "Full": study.fit()})
    >>> compared.table.bic.idxmin()
    'Full'
    """
    if style not in (None, "apa"):
        raise ChoiceError(f"A table of models has the style “apa” or none, not {text.quoted(str(style))}.")
    layout = ModelsTableLayout(below, standardised, style == "apa", title, tuple(sorted(stars, reverse=True)), decimals)
    compared = ComparedModels(models, same_rows)
    compared.layout = layout
    if labels or units:
        known = dict.fromkeys(column for model in models.values() for column in model.column_names)
        return compared.labelled(ColumnLabels.of(labels, units, known))
    compared.models = {name: model.with_file_labels() for name, model in compared.models.items()}
    return compared
