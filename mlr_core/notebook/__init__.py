"""How results show in a notebook or at Python's prompt: as text, as HTML and as charts."""

from typing import TYPE_CHECKING

from mlr_core.analysis.model import Model
from mlr_core.base.public import Plotted, Shown
from mlr_core.notebook import writers
from mlr_core.notebook.cells import blocks_of
from mlr_core.notebook.models import Summary

if TYPE_CHECKING:
    import plotly.graph_objects as go

__all__ = ["Summary", "as_html", "as_text", "plot_model", "plot_of"]


def as_text(result: Shown) -> str:
    """The result as plain text."""
    return writers.as_text(blocks_of(result))


def as_html(result: Shown) -> str:
    """The result as HTML for a cell."""
    return writers.as_html(blocks_of(result))


def plot_of(result: Plotted) -> "go.Figure":
    """The chart of an answer."""
    from mlr_core.notebook import plots  # text does not wait for Plotly

    return plots.of_result(result)


def plot_model(model: Model, kind: str, of: str | None, by: str | None, periods: int | None) -> "go.Figure":
    """One of a model's charts, as `Model.plot` describes them."""
    from mlr_core.notebook import plots

    return plots.of_model(model, kind, of=of, by=by, periods=periods)
