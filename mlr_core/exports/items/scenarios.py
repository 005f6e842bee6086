"""The kept scenarios and their differences, as an item of a report."""

from contextlib import suppress
from typing import Literal

import pandas as pd

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.explaining import case_words
from mlr_core.exports.items.base import Answer, Context, Item, register
from mlr_core.model.printing import display
from mlr_core.model.printing.document import Table, columns_of
from mlr_core.questions.chance import Difference
from mlr_core.questions.phrasing import phrases_for

_MOST_IN_WORDS = 3


def differences(model: Model, cases: pd.DataFrame, baseline: str) -> dict[str, Difference]:
    """Return each other scenario's difference from the baseline, except those with a level that the model lost."""
    rows = {str(name): case for name, case in cases.to_dict("index").items()}
    by_scenario = {}
    for name in rows:
        if name == baseline:
            continue
        with suppress(ChoiceError):
            by_scenario[name] = model.difference(rows[baseline], rows[name])  # type: ignore[arg-type]
    return by_scenario


@register
class Scenarios(Item):
    """All the scenarios side by side, each with its difference from one of them."""

    kind: Literal["scenarios"] = "scenarios"
    baseline: str | None = None
    """The scenario that the others are set against. If there is none of this name, it is the first."""

    def answer(self, context: Context) -> Answer:
        from mlr_core.charts.prediction import scenarios_chart

        model = context.model
        if not context.scenarios:
            raise ChoiceError("There are no scenarios; keep one on the Predict page.")
        names = list(context.scenarios)
        cases = pd.DataFrame([model.inputs.typical() | dict(case) for case in context.scenarios.values()], index=names)
        predictions = model.predict_cases(cases).set_axis(names)
        baseline = next((name for name in names if name == self.baseline), names[0])
        gaps = differences(model, cases, baseline)
        sentences = [f"For {baseline}, {case_words.prediction_clause(model, predictions.loc[baseline])}."]  # type: ignore[arg-type]
        largest = sorted(gaps, key=lambda name: -abs(gaps[name].estimate))[:_MOST_IN_WORDS]
        sentences += [
            f"{name} gives {case_words.gain(model, gap, baseline) or 'a difference that the model cannot tell'}."
            for name, gap in gaps.items()
            if name in largest
        ]
        cautions = (case_words.caution(model, status, str(name)) for name, status in predictions.status.items())
        sentences += filter(None, cautions)
        chart = scenarios_chart(model, names, predictions)
        table = _table(model, cases, predictions, baseline, gaps)
        return Answer("Scenarios and their differences", " ".join(sentences), chart, [table])

    def __str__(self) -> str:
        return f"Scenarios against {self.baseline}" if self.baseline else "Scenarios"


def _table(
    model: Model, cases: pd.DataFrame, predictions: pd.DataFrame, baseline: str, gaps: dict[str, Difference]
) -> Table:
    """A row for each scenario: the inputs in which they differ, its prediction, and its gap from the baseline."""
    differing = [name for name in cases.columns if cases[name].nunique(dropna=False) > 1] or list(cases.columns)
    phrases = phrases_for(model)
    rows = []
    for (name, case), predicted in zip(cases.to_dict("index").items(), predictions.predicted, strict=True):
        inputs = text.listing((case_words.setting(model, column, case[column]) for column in differing), most=4)
        gap = gaps.get(str(name))
        figures = phrases.difference_cells(gap) if gap else ("", "")
        rows.append((str(name), inputs, phrases.prediction_cell(predicted), *figures))
    interval = f"{display.confidence_label(model)} interval"
    headings = ("Scenario", "Inputs", f"Predicted {case_words.predicted(model)}", f"Against {baseline}", interval)
    return Table(columns_of(headings, rows, "number", 2)[: 5 if gaps else 3])
