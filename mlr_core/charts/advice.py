"""A small picture of what the automatic search found in one step."""

import plotly.graph_objects as go

from mlr_core import text
from mlr_core.advice.story import TermEffect
from mlr_core.charts import theme

_LONGEST_LEVEL = 12
_MOST_NAMED_LEVELS = 12


def finding_chart(picture: TermEffect) -> go.Figure:
    lines, by_level = picture.lines, picture.lines.index.dtype.kind != "f"
    chart = theme.figure("", picture.along, picture.target, height=210)
    for name, heights in lines.items():
        chart.add_scatter(
            x=list(range(len(lines))) if by_level else lines.index.tolist(),
            y=heights.tolist(),
            mode="markers" if by_level else "lines",
            name=theme.label(str(name), _LONGEST_LEVEL),
            text=[text.for_plotly(each if by_level else text.number(each)) for each in lines.index],
            hovertemplate="%{text}: %{y:,.4~r}<extra></extra>",
        )
    if by_level and len(lines) <= _MOST_NAMED_LEVELS:
        chart.update_xaxes(theme.named_ticks(lines.index, _LONGEST_LEVEL), zeroline=False)
    elif by_level:
        chart.update_xaxes(showticklabels=False, zeroline=False)
    legend = {"title": {"text": theme.label(picture.by or "", 2 * _LONGEST_LEVEL)}, "orientation": "h"}
    return chart.update_layout(
        showlegend=picture.by is not None,
        legend=legend | {"x": 0, "y": 1, "xanchor": "left", "yanchor": "bottom", "yref": "paper"},
        margin={"t": 10, "r": 10, "b": 10, "l": 10},
    )
