"""Standard deviations from the mean."""

from mlr_core.choices.transforms.base import Transform, register


@register
class Scale(Transform):
    name = "scale"
    title = "Standardise"
    rank = 30
    formula, learns = "scale({x})", True

    def learn(self, low: float, mean: float, deviation: float) -> tuple[float, float]:
        return mean, deviation or 1.0
