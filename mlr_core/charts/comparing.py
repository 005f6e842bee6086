"""The coefficients of several models on one axis."""

import plotly.graph_objects as go

from mlr_core import text
from mlr_core.charts import theme
from mlr_core.charts.explaining import MOST_BARS, error_bars, hover
from mlr_core.comparing import SideBySide
from mlr_core.comparing.table import spelt_out
from mlr_core.printing import display


def models_chart(compared: SideBySide, standardised: bool = False) -> go.Figure:
    """The rows of `models_table`, without the intercept."""
    models = compared.models
    tables = {name: spelt_out(model).iloc[int(model.intercept) :] for name, model in models.items()}
    labels = {name: label for table in tables.values() for name, label in table.label.items()}
    rows = {name: place for place, name in enumerate(list(labels)[:MOST_BARS])}
    levels = text.listing(dict.fromkeys(map(display.confidence_label, models.values())), "or")
    title = f"{'Standardised coefficients' if standardised else 'Coefficients'} ({levels} intervals)"
    axis = "Standard deviations of the target" if standardised else "Change in the target per unit of the term"
    height = 170 + max(len(rows), 4) * (14 + 7 * len(models))
    chart = theme.by_name(title, axis, [labels[name] for name in rows], height)
    for place, (name, table) in enumerate(tables.items()):
        drawn, colour = table[table.index.isin(rows)], theme.PALETTE[place % len(theme.PALETTE)]
        if standardised:
            drawn = drawn.assign(estimate=drawn.beta, low=drawn.beta_low, high=drawn.beta_high)
        aside = (place - (len(models) - 1) / 2) * min(0.22, 0.8 / len(models))
        chart.add_scatter(
            x=drawn.estimate.tolist(),
            y=[rows[each] + aside for each in drawn.index],
            error_x=error_bars(drawn.estimate, drawn, colour),
            name=text.for_plotly(name),
            mode="markers",
            marker={"color": colour, "size": 8},
            hovertext=[
                hover(f"{name}: {label}", *rest)
                for label, *rest in drawn[["label", "estimate", "low", "high"]].to_numpy()
            ],
            hoverinfo="text",
        )
    if len(rows) < len(labels):
        theme.subtitle(chart, f"The first {len(rows)} of {len(labels):,}.")
    return chart.add_vline(0, line={"dash": "dot"}).update_layout(showlegend=True, margin_t=70)
