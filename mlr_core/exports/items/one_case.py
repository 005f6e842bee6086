"""Items about one case: its prediction, what each input contributes to that, and the contours around it."""

import math
from typing import ClassVar, Literal

import numpy as np

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.errors import DataError
from mlr_core.explaining import case_words, outcomes
from mlr_core.explaining.contributions import contributions
from mlr_core.exports.items.base import Answer, Context, Item, register
from mlr_core.exports.items.kept_cases import KeptCase, completed
from mlr_core.questions.landmarks import values_along

_MOST_NAMED = 3


class OfOneCase(Item):
    """An item that holds the values of a case. An input that it does not name is typical."""

    case: KeptCase = ()

    COLUMN_FIELDS: ClassVar[tuple[str, ...]] = ("case",)

    def _named(self, *skipped: str) -> str:
        """The first few of the case's values, to tell it from another in a list."""
        values = [f"{name} {outcomes.in_words(value, 6)}" for name, value in self.case if name not in skipped]
        return f" at {text.listing(values, most=_MOST_NAMED)}" if values else ""


@register
class Prediction(OfOneCase):
    """The prediction for a case with its intervals, and the chance of passing a mark if there is one."""

    kind: Literal["prediction"] = "prediction"
    above: float | None = None

    def answer(self, context: Context) -> Answer:
        from mlr_core.charts.prediction import profile_chart

        model = context.model
        case = completed(model, dict(self.case))
        row = model.predict(case).iloc[0]
        if math.isnan(row.predicted):
            raise DataError(f"This case has no prediction: {row.status}.")
        sentences = [f"For {case_words.described(model, case)}, {case_words.prediction_clause(model, row)}."]
        if self.above is not None:
            chance = outcomes.chance_sentence(model, model.chance(case, above=self.above), self.above)
            sentences.append(case_words.relabelled_target(model, chance))
        sentences.append(case_words.caution(model, row.status))
        chart = None
        notes = []
        if model.inputs:
            chart = profile_chart(model, model.profiler.traces(model.inputs.case(case)), row.predicted)
            notes.append("Each bar spans the predictions as that input moves over the data and the others stay put.")
        title = f"Predicted {case_words.predicted(model)} {'of one case' if model.event is None else 'for a case'}"
        return Answer(title, " ".join(sentences).strip(), chart, (), notes)

    def __str__(self) -> str:
        asked = "Prediction" if self.above is None else f"Chance of more than {outcomes.in_words(self.above)}"
        return asked + self._named()


@register
class Waterfall(OfOneCase):
    """What each input adds to a case's prediction, against the typical case."""

    kind: Literal["waterfall"] = "waterfall"

    def answer(self, context: Context) -> Answer:
        from mlr_core.charts.prediction import waterfall

        model = context.model
        case = completed(model, dict(self.case))
        breakdown = contributions(model, case)
        if breakdown is None or not breakdown.amounts:
            raise DataError("This case has no prediction, or is the typical one, so there is nothing to take apart.")
        steps = [
            f"{case_words.setting(model, name, case[name])} {'adds' if amount >= 0 else 'takes off'} "
            + case_words.gap(model, abs(amount))
            for name, amount in list(breakdown.amounts.items())[:_MOST_NAMED]
        ]
        predicted, typical = (case_words.of_target(model, each) for each in (breakdown.predicted, breakdown.typical))
        sentence = (
            f"For this case the predicted {case_words.predicted(model)} is {predicted}, "
            f"where a typical case has {typical}: {text.listing(steps)}. "
            f"{case_words.caution(model, model.predict(case).status.iloc[0], 'The case')}"
        )
        chart = waterfall(model, breakdown, {name: outcomes.in_words(value) for name, value in case.items()})
        note = "A typical case has each number at its median, and each category at its most frequent level."
        return Answer("What each input contributes", sentence.strip(), chart, notes=[note])

    def __str__(self) -> str:
        return f"Contributions{self._named()}"


@register
class Contour(OfOneCase):
    """The prediction over two numbers, with the other inputs as in a case."""

    kind: Literal["contour"] = "contour"
    across: str
    up: str

    COLUMN_FIELDS = ("case", "across", "up")

    def answer(self, context: Context) -> Answer:
        from mlr_core.charts.answers import contour_chart

        model = context.model
        names = (self.across, self.up)
        case = completed(model, dict(self.case))
        surface = model.profiler.surface(model.inputs.case(case), *names, ends=_rounded_ends(model, names))
        inside = np.where(surface.outside, np.nan, surface.predicted)
        is_inside = bool(np.isfinite(inside).any())
        heights = inside if is_inside else surface.predicted
        if not np.isfinite(heights).any():
            raise DataError("The model has no prediction for any such case.")

        def at(place: np.intp) -> str:
            row, column = np.unravel_index(place, heights.shape)
            x = case_words.setting(model, self.across, float(surface.x[column]), 3)
            y = case_words.setting(model, self.up, float(surface.y[row]), 3)
            return f"{case_words.of_target(model, heights[row, column])} near {x} and {y}"

        scope = "Within the data" if is_inside else "All of this lies beyond the data. There"
        predicted = f"predicted {case_words.predicted(model)}"
        sentence = f"{scope}, the {predicted} runs from {at(np.nanargmin(heights))}, to {at(np.nanargmax(heights))}."
        chart = contour_chart(model, surface, names, (case[self.across], case[self.up]), None)
        title = f"Predicted {case_words.predicted(model)}"
        title += f" over {text.listing(map(model.labels.name, names))}"
        return Answer(title, sentence, chart, notes=[case_words.held(model, case, names)])

    def __str__(self) -> str:
        return f"Contour over {self.across} and {self.up}{self._named(self.across, self.up)}"


def _rounded_ends(model: Model, names: tuple[str, str]) -> dict[str, tuple[float, float]]:
    """The ranges of these inputs, rounded inwards since each end is some row's own value."""
    along = {name: values_along(model.inputs[name]) for name in names if model.inputs[name].kind == "number"}
    return {name: (values[0], values[-1]) for name, values in along.items()}
