"""Distance from the mean, so that the parts of an interaction are read at the mean and not at zero."""

from mlr_core.choices.transforms.base import Transform, register


@register
class Center(Transform):
    name = "center"
    title = "Centre"
    rank = 25
    formula, learns = "center({x})", True

    def learn(self, low: float, mean: float, deviation: float) -> tuple[float, float]:
        return mean, 1.0
