"""The chart for rows that miss alike in groups."""

import numpy as np

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.charts import theme
from mlr_core.model.checks.groups import group_means
from mlr_core.model.printing.document import Figure

_MOST_GROUPS = 1_000


def residuals_by_group(model: Model, column: str, height: int) -> Figure:
    """Each group's mean residual from the lowest to the highest, with those that chance does not explain marked.

    The groups are not named, so that a document gives none of them away.
    """
    groups = group_means(model.rows, column).sort_values("mean")
    groups["place"] = np.arange(1, len(groups) + 1)
    share_beyond = text.percent(groups.beyond_chance.mean())
    drawn = groups.iloc[:: -(-len(groups) // _MOST_GROUPS)]
    chart = theme.figure(f"Mean residual by {column}", "Groups, from lowest to highest", "Mean residual", height=height)
    for is_beyond, colour in ((False, theme.BLUE), (True, theme.RED)):
        part = drawn[drawn.beyond_chance == is_beyond]
        chart.add_scatter(
            x=part.place.tolist(),
            y=part["mean"].tolist(),
            mode="markers",
            marker={"color": colour, "size": 6},
            hovertext=[text.count(rows, "row") for rows in part.rows.tolist()],
            hoverinfo="text+y",
            showlegend=False,
        )
    caption = f"Red groups lie further from zero than chance explains. About 5% should; here {share_beyond} do."
    return Figure(chart, caption)
