"""What a report needs of the result of `mlr.compare`."""

from typing import TYPE_CHECKING, Protocol, Self

import pandas as pd

from mlr_core.analysis.model import Model
from mlr_core.choices.labels import ColumnLabels
from mlr_core.model.printing.document import Table

if TYPE_CHECKING:
    import plotly.graph_objects as go


class ModelComparison(Protocol):
    """Several models with their table and chart. It is a protocol because `comparing` builds on `exports`."""

    models: dict[str, Model]

    @property
    def changes(self) -> pd.DataFrame: ...

    @property
    def shown(self) -> Table: ...

    @property
    def apa_table(self) -> Table: ...

    @property
    def chart(self) -> "go.Figure": ...

    def labelled(self, labels: ColumnLabels) -> Self: ...
