"""The Calculator sheet: inputs, and from them the prediction and both intervals in the target's own units."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from mlr_core import text
from mlr_core.exports.tables import write_cell
from mlr_core.exports.workbook.sheets import moved_date
from mlr_core.exports.workbook.styles import Styles
from mlr_core.exports.workbook.workings import Workings
from mlr_core.fitting.calibration import Calibration
from mlr_core.fitting.distributions import t_quantile
from mlr_core.fitting.inference import UNSUPPORTED_SHARE
from mlr_core.model import Model
from mlr_core.notes import Note
from mlr_core.preparing import Encoder, Input
from mlr_core.printing import display
from mlr_core.questions import prediction
from mlr_core.questions.cases import Cases
from mlr_core.questions.status import extrapolated, range_of
from mlr_core.transforms.dates import EXCEL_1970
from mlr_core.values import date_of

NO_PREDICTION = "No prediction: see the input that is marked below."
BEYOND = "Extrapolation: outside the data"
UNLIKE = "Extrapolation: the data has no row like this, so the prediction may be far off."
_ASK = {"number": "Enter a number that the model can use", "category": "Choose from the list", "date": "Enter a date"}
_WIDTHS = (38, 20, 26, 38)
_PREDICTION, _STATUS, _CONFIDENCE, _FIRST_NOTE = 3, 6, 7, 9
_TOLERANCE = 1e-6
# Each test of leverage takes a square of cells as wide as the model.
_MOST_FOR_LEVERAGE = 400


class _Scale(NamedTuple):
    """Formulas on the scale that the model was fitted on, in the order of a prediction's columns."""

    centre: str
    mean_low: str
    mean_high: str
    low: str
    high: str


class Calculator:
    def __init__(self, book: Any, sheet: Any, model: Model, styles: Styles) -> None:
        self.sheet, self.model, self.styles = sheet, model, styles
        self.inputs = list(model.own_design.inputs)
        weights = model.design.weights
        if weights is not None and weights not in model.own_design.input_of:
            self.inputs.append(Input(column=weights, kind="number", typical=_mean_weight(model)))
        self.notes = [Note(display.basis(model)[0]), *model.prediction_notes]
        self.first = _FIRST_NOTE + len(self.notes) + 2
        self.cells = {each.column: f"Calculator!$B${row + 1}" for row, each in enumerate(self.inputs, self.first)}
        typical = pd.DataFrame({each.column: [each.start] for each in self.inputs}, index=[0])
        numbers = {name: float for name, kind in model.own_design.kinds if kind == "number" and name in typical}
        self.case = model.own_design.completed(typical.astype(numbers))
        self.workings = Workings(book, model, self.case, self.cells)

    def write(self) -> None:
        sheet, styles = self.sheet, self.styles
        for place, width in enumerate(_WIDTHS):
            sheet.set_column(place, place, width)
        write_cell(sheet, 0, 0, f"Predict {self.model.labels.name(self.model.target.column)}", styles.title)
        sheet.write_string(1, 0, "Change the shaded cells. They start at typical values.", styles.muted)
        self._results(self._scale())
        for row, note in enumerate(self.notes, _FIRST_NOTE):
            styles.paragraph(sheet, row, _WIDTHS, note, warn=note.severity == "warning")
        sheet.write_row(self.first - 1, 0, ["Input", "", "  In the data", ""], styles.heading)
        for row, source in enumerate(self.inputs, self.first):
            self._input(row, source)
        sheet.freeze_panes(_CONFIDENCE, 0)
        sheet.set_selection(self.first, 1, self.first, 1)

    def _scale(self) -> _Scale:
        model, solution, work = self.model, self.model.solution, self.workings
        coded = Encoder(model.design, self.case, solution.columns).matrix(shift=solution.shift)
        total = variance = "0"
        if solution.columns:
            (total,) = work.products("The prediction", solution.columns, solution.shift, solution.slopes[:, None])
            title = "Its variance, from a root of the covariance"
            variance = work.length(
                title, "Variance of the mean", solution.columns, solution.shift, model.covariance.root
            )
        leverage = f"{variance}/{model.sigma**2!r}"
        if model.covariance.robust and model.columns:
            leverage = work.length("Its leverage", "Leverage", model.columns, solution.shift, solution.r_inverse)
        if (unsupported := model.covariance.unsupported) is not None:
            title = "What one row or cluster decides alone"
            alone = work.length(title, "Its part of the leverage", model.columns, solution.shift, unsupported)
            variance = f"IF({alone}>{UNSUPPORTED_SHARE**2!r}*{leverage},NA(),{variance})"
        confidence = model.options.confidence
        mean = model.mean(coded)
        work.heading(f"On the scale of {model.target.name}")
        centre = f"{total}+{work.line('Shift of the target', None, solution.target_shift)}"
        if model.design.bounds:
            ends = zip(("Lowest", "Highest"), model.design.fitted_bounds, strict=True)
            lowest, highest = (work.line(f"{end} in the data", None, value) for end, value in ends)
            centre = f"MAX({lowest},MIN({highest},{centre}))"
        centre = work.line("Centre", centre, mean.estimate[0])
        level = f"Calculator!$B${_CONFIDENCE + 1}"
        tail = work.line("Share left in each tail", f"IF(N({level})>0,(1-{level})/2,NA())", (1 - confidence) / 2)
        margin = "NA()" if model.exact else f"TINV(2*{tail},{model.covariance.df})*SQRT({variance})"
        margin = work.line("Margin for the mean", margin, mean.high[0] - mean.estimate[0])
        weight = (
            "1" if (name := model.design.weights) is None else f"IF(N({self.cells[name]})>0,{self.cells[name]},NA())"
        )
        scale_value = prediction.case_scale(model, coded, Cases.of_frame(model, self.case).own_weights)
        scale = work.line(
            "Scale of one case", "NA()" if model.exact else f"SQRT(1/{weight}+{leverage})", scale_value[0]
        )
        if model.calibration is not None:
            low, high = self._calibrated(model.calibration, centre, mean.estimate[0], scale, tail)
        else:
            formula = f"TINV(2*{tail},{model.df_residual})*{model.sigma!r}*{scale}"
            value = t_quantile(confidence, model.df_residual) * model.sigma * scale_value[0]
            case = work.line("Margin for one case", formula, value)
            low, high = f"{centre}-{case}", f"{centre}+{case}"
        return _Scale(centre, f"{centre}-{margin}", f"{centre}+{margin}", low, high)

    def _calibrated(self, table: Calibration, centre: str, predicted: float, scale: str, tail: str) -> tuple[str, str]:
        work, score = self.workings, float(special.ndtri((1 - self.model.options.confidence) / 2))
        z = work.line("Normal score of the tail", f"NORMSINV({tail})", score)
        by_prediction = work.broken_lines(
            "Leave-one-out errors, by prediction", table.knots, Centre=table.centres, Spread=table.spreads
        )
        middle, spread = (line.at(f"{line.name} of the errors here", centre, predicted) for line in by_prediction)
        [quantiles] = work.broken_lines("Their quantiles, by normal score", table.scores, Quantile=table.quantiles)
        below, above = quantiles.at("Lower quantile", z, score), quantiles.at("Upper quantile", f"-{z}", -score)
        return (
            f"{centre}+MIN(0,{middle}+{spread}*{scale}*{below})",
            f"{centre}+MAX(0,{middle}+{spread}*{scale}*{above})",
        )

    def _results(self, scale: _Scale) -> None:
        model, sheet, styles = self.model, self.sheet, self.styles
        predicted, *bounds = model.intervals(self.case)[0].tolist()
        decimals = _decimals(bounds[1] - bounds[0], predicted)
        middle = "median" if model.target.transform else "mean"
        label = f"Predicted {model.labels.axis(model.target.column)}{' (median)' if model.target.transform else ''}"
        write_cell(sheet, _PREDICTION, 0, label, styles.strong)
        self._result(_PREDICTION, 1, scale.centre, predicted, styles.number(decimals, strong=True))
        intervals = (
            ("Interval for one new case", scale[3:], bounds[2:], f"Where one such case may fall ({model.interval})"),
            (f"Interval for the {middle}", scale[1:3], bounds[:2], f"Where the {middle} of all such cases lies"),
        )
        for row, (name, ends, (low, high), meaning) in enumerate(intervals, _PREDICTION + 1):
            sheet.write_string(row, 0, name)
            self._result(row, 1, ends[0], low, styles.number(decimals))
            self._result(row, 2, ends[1], high, styles.number(decimals, upper=True))
            sheet.write_string(row, 3, meaning, styles.muted)
        self._status(scale.centre)
        sheet.write_string(_CONFIDENCE, 0, "Confidence")
        sheet.write_number(_CONFIDENCE, 1, model.options.confidence, styles.entry("0.0%"))
        limits = {"validate": "decimal", "criteria": "between", "minimum": 0.01, "maximum": 0.9999}
        sheet.data_validation(_CONFIDENCE, 1, _CONFIDENCE, 1, limits | {"error_message": "Enter 1% to 99.99%."})

    def _result(self, row: int, place: int, formula: str, value: float, style: Any) -> None:
        back = self.model.target.function.excel_inverse.format(x=formula)
        shown = value if math.isfinite(value) else text.NO_NUMBER
        self.sheet.write_formula(row, place, f'=IFERROR({back},"{text.NO_NUMBER}")', style, shown)

    def _status(self, centre: str) -> None:
        marks = f"$D${self.first + 1}:$D${self.first + max(len(self.inputs), 1)}"
        unusual, is_unusual = self._unusual()
        formula = (
            f'=IF(ISERROR({centre}),"{NO_PREDICTION}",'
            f'IF(COUNTIF({marks},"{BEYOND}")>0,"{BEYOND}; see below.",IF({unusual},"{UNLIKE}"," ")))'
        )
        self.sheet.write_formula(_STATUS, 0, formula, self.styles.warning, UNLIKE if is_unusual else " ")

    def _unusual(self) -> tuple[str, bool]:
        """The test for inputs that are each in range, yet together unlike any row, and its result now."""
        model, work, tests = self.model, self.workings, []
        if model.terms and len(model.estimates) <= _MOST_FOR_LEVERAGE and model.reach is not None:
            for solution, bound in dict(zip(model.region.solutions, model.reach, strict=True)).items():
                title = "Distance from the data"
                leverage = work.length(title, "Leverage", solution.columns, solution.shift, solution.r_inverse)
                tests.append(f"{leverage}>{work.line('The largest in the data', None, bound * (1 + _TOLERANCE))}")
        tests += self._broken_dependencies()
        if (condition := model.own_design.condition) is not None:
            tests.append(f"IFERROR({work.expressions.cell(condition)}=0,FALSE)")
        is_unusual = bool(extrapolated(model.predict(model.inputs.typical())).iloc[0])
        return work.line("Unlike any row", f"--OR({','.join(tests) or 'FALSE'})", is_unusual) + "=1", is_unusual

    def _broken_dependencies(self) -> Sequence[str]:
        """A column that was left out equals a sum of the others in every row of the data, but may not in a new one."""
        solution = self.model.solution
        if not (aliases := solution.open_aliases):
            return []
        sizes = [np.abs(each.weights) @ solution.norms / solution.ones_norm for each in aliases]
        weights, (columns, shift) = solution.relations, solution.encoded
        scaled = weights / np.where(sizes, sizes, 1)
        return [f"{self.workings.length('Columns left out', 'Mismatch', columns, shift, scaled)}>{_TOLERANCE}"]

    def _input(self, row: int, source: Input) -> None:
        sheet, styles, cell = self.sheet, self.styles, f"$B${row + 1}"
        name, is_weight = self.model.labels.axis(source.column), source.column == self.model.design.weights
        write_cell(sheet, row, 0, f"{name} (the weight)" if is_weight else name)
        value = source.start
        style = styles.entry({"category": "@", "date": "yyyy-mm-dd"}.get(source.kind, "General"))
        write_cell(sheet, row, 1, value, style)
        extent = text.count(len(source.choices), "level") if source.choices else range_of(source)
        sheet.write_string(row, 2, extent, styles.indented)
        if source.choices:
            rule = {"validate": "list", "source": f"={self.workings.choices[source.column]}"}
            sheet.data_validation(row, 1, row, 1, rule | {"error_message": "Choose a level from the list."})
        if coded := self.workings.cells_of(source.column):
            mark = (
                f'IF(ISERROR({"+".join(coded)}),"{_ASK[source.kind]}",IF({self._beyond(source, cell)},"{BEYOND}"," "))'
            )
        else:
            mark = f'IF(N({cell})>0," ","Needed for the interval for one case")'
        sheet.write_formula(row, 3, f"={mark}", styles.warning, " ")

    def _beyond(self, source: Input, cell: str) -> str:
        if source.column in self.workings.unseen:
            return self.workings.unseen[source.column]
        codings = self.model.own_design.codings
        parts = {
            each.variable.transform for each in codings if each.variable.column == source.column and not each.levels
        }
        if (
            source.low is None
            or source.high is None
            or (not parts and any(each.variable.column == source.column for each in codings))
        ):
            return "FALSE"
        low, high = source.low, source.high
        if parts == {"year"}:
            cell, low, high = f"YEAR({moved_date(cell)})-2000", date_of(low).year, date_of(high).year
        elif source.kind == "date":
            cell, low = f"INT({moved_date(cell)})-{EXCEL_1970}", math.floor(low)
        return f"OR({cell}<{low!r},{cell}>{high!r})"


def _mean_weight(model: Model) -> float:
    factor = model.factor
    return float(f"{factor.r[0, 0] ** 2 / factor.rows:.2g}")


def _decimals(width: float, value: float) -> int:
    """Enough to show three digits of the narrower interval's width."""
    size = next((abs(each) for each in (width, value / 1000) if math.isfinite(each) and each), 1.0)
    return min(max(0, 2 - math.floor(math.log10(size))), 20)
