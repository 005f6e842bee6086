"""The Calculator sheet: inputs, and from them the prediction and both intervals in the target's own units."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from scipy import special

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.base.values import date_of
from mlr_core.choices.transforms.dates import EXCEL_1970
from mlr_core.data.preparing import Input
from mlr_core.exports.formats.xlsx import GREY, TITLE, number_pattern, write_paragraph
from mlr_core.exports.tables import write_cell
from mlr_core.exports.workbook.formulas import ModelFormulas
from mlr_core.exports.workbook.sheets import moved_date
from mlr_core.model.fitting.calibration import Calibration
from mlr_core.model.fitting.distributions import t_quantile
from mlr_core.model.fitting.inference import UNSUPPORTED_SHARE
from mlr_core.model.printing import display, naming
from mlr_core.questions import prediction
from mlr_core.questions.cases import Cases
from mlr_core.questions.status import extrapolated, range_of

NO_PREDICTION = "No prediction: see the input that is marked below."
BEYOND = "Extrapolation: outside the data"
UNLIKE = "Extrapolation: the data has no row like this, so the prediction may be far off."
_ASK = {"number": "Enter a number that the model can use", "category": "Choose from the list", "date": "Enter a date"}
_WIDTHS = (38, 20, 26, 38)
_PREDICTION, _STATUS, _CONFIDENCE, _FIRST_NOTE = 3, 6, 7, 9
_TOLERANCE = 1e-6
# Each test of leverage takes a square of cells as wide as the model.
_MOST_FOR_LEVERAGE = 400
_RED = "#b3261e"
_WARNING = {"font_color": _RED, "bold": True}
_ENTRY = {"bg_color": "#fff6d9", "border": 1, "border_color": "#d9c68a", "align": "right"}
_STRONG = {"bold": True, "font_size": 13}


class _Scale(NamedTuple):
    """Formulas on the scale that the model was fitted on, in the order of a prediction's columns."""

    centre: str
    mean_low: str
    mean_high: str
    low: str
    high: str


class Calculator:
    def __init__(self, book: Any, sheet: Any, model: Model) -> None:
        self.book, self.sheet, self.model, self.style = book, sheet, model, book.add_format
        self.inputs = list(model.own_design.inputs)
        weights = model.design.weights
        if weights is not None and weights not in model.own_design.input_of:
            self.inputs.append(Input(column=weights, kind="number", typical=_mean_weight(model)))
        self.notes = [Note(display.basis(model)[0]), *model.prediction_notes]
        self.first = _FIRST_NOTE + len(self.notes) + 2
        self.cells = {each.column: f"Calculator!$B${row + 1}" for row, each in enumerate(self.inputs, self.first)}
        typical = {each.column: each.start for each in self.inputs}
        self.case, self.predicted = Cases(model, model.inputs.case(typical)), model.predict(typical)
        self.formulas = ModelFormulas(book, self.case, self.cells)

    def write(self) -> None:
        sheet, style = self.sheet, self.style
        for place, width in enumerate(_WIDTHS):
            sheet.set_column(place, place, width)
        write_cell(sheet, 0, 0, f"Predict {naming.outcome(self.model)}", style(TITLE))
        sheet.write_string(1, 0, "Change the shaded cells. They start at typical values.", style({"font_color": GREY}))
        self._results(self._scale())
        for row, note in enumerate(self.notes, _FIRST_NOTE):
            write_paragraph(self.book, sheet, row, _WIDTHS, note, _RED if note.severity == "warning" else GREY)
        sheet.write_row(self.first - 1, 0, ["Input", "", "  In the data", ""], style({"bold": True, "bottom": 1}))
        for row, source in enumerate(self.inputs, self.first):
            self._input(row, source)
        sheet.freeze_panes(_CONFIDENCE, 0)
        sheet.set_selection(self.first, 1, self.first, 1)

    def _moments(self) -> tuple[str, str, str]:
        """Formulas for the sum of the terms, its variance, and the case's leverage."""
        covariance, predictor, work = self.model.covariance, self.model.linear_predictor, self.formulas
        if not self.model.columns:
            return "0", "0", "0"
        coded = self.model.columns, predictor.shift
        [total] = work.products("The prediction", *coded, predictor.slopes[:, None])
        leverage = work.leverage(self.model.column_space)
        if not covariance.robust:
            return total, f"{self.model.sigma**2!r}*{leverage}", leverage
        variance = work.length("Variance of the mean", *coded, covariance.root)
        if covariance.unsupported is not None:
            alone = work.length("What one row or cluster decides alone", *coded, covariance.unsupported)
            variance = f"IF({alone}>{UNSUPPORTED_SHARE**2!r}*{leverage},NA(),{variance})"
        return total, variance, leverage

    def _scale(self) -> _Scale:
        model, predictor, work = self.model, self.model.linear_predictor, self.formulas
        coded = self.case.encoder(model.columns).matrix(shift=predictor.shift)
        total, variance, leverage = self._moments()
        confidence = model.options.confidence
        mean = model.mean(coded)
        work.heading(f"On the scale of {model.target.name}")
        centre = f"{total}+{work.line('Shift of the target', None, predictor.offset)}"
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
        scale_value = prediction.case_scale(model, coded, self.case.own_weights)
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
        work, score = self.formulas, float(special.ndtri((1 - self.model.options.confidence) / 2))
        z = work.line("Normal score of the tail", f"NORMSINV({tail})", score)
        middle = work.interpolated("Centre of the leave-one-out errors", table.knots, table.centres, centre, predicted)
        spread = work.interpolated("Their spread", table.knots, table.spreads, centre, predicted)
        below = work.interpolated("Their lower quantile", table.scores, table.quantiles, z, score)
        above = work.interpolated("Their upper quantile", table.scores, table.quantiles, f"-{z}", -score)
        low, high = (f"{middle}+{spread}*{scale}*{quantile}" for quantile in (below, above))
        return f"{centre}+MIN(0,{low})", f"{centre}+MAX(0,{high})"

    def _results(self, scale: _Scale) -> None:
        model, sheet, style, middle = self.model, self.sheet, self.style, display.centre(self.model)
        predicted, *bounds = self.predicted[list(prediction.COLUMNS)].iloc[0].tolist()
        pattern = number_pattern(_decimals(bounds[1] - bounds[0], predicted))
        number = {"num_format": pattern, "align": "right"}
        upper = {"num_format": f'"to  "{pattern};"to  "-{pattern}', "align": "left", "indent": 1}
        label = f"Predicted {model.labels.axis(model.target.column)}{' (median)' if middle == 'median' else ''}"
        write_cell(sheet, _PREDICTION, 0, label, style(_STRONG))
        self._result(_PREDICTION, 1, scale.centre, predicted, style(number | _STRONG))
        intervals = (
            ("Interval for one new case", scale[3:], bounds[2:], f"Where one such case may fall ({model.interval})"),
            (f"Interval for the {middle}", scale[1:3], bounds[:2], f"Where the {middle} of all such cases lies"),
        )
        for row, (name, ends, (low, high), meaning) in enumerate(intervals, _PREDICTION + 1):
            sheet.write_string(row, 0, name)
            self._result(row, 1, ends[0], low, style(number))
            self._result(row, 2, ends[1], high, style(upper))
            sheet.write_string(row, 3, meaning, style({"font_color": GREY}))
        self._status(scale.centre)
        sheet.write_string(_CONFIDENCE, 0, "Confidence")
        sheet.write_number(_CONFIDENCE, 1, model.options.confidence, style(_ENTRY | {"num_format": "0.0%"}))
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
        self.sheet.write_formula(_STATUS, 0, formula, self.style(_WARNING), UNLIKE if is_unusual else " ")

    def _unusual(self) -> tuple[str, bool]:
        """The test for inputs that are each in range, yet together unlike any row, and its result now."""
        model, work, tests = self.model, self.formulas, []
        if model.terms and len(model.estimates) <= _MOST_FOR_LEVERAGE:
            for space, bound in model.region.limits.items():
                largest = work.line("The largest leverage in the data", None, bound * (1 + _TOLERANCE))
                tests.append(f"{work.leverage(space)}>{largest}")
        tests += self._broken_dependencies()
        if (condition := model.own_design.condition) is not None:
            tests.append(f"IFERROR({work.expressions.cell(condition)}=0,FALSE)")
        is_unusual = bool(extrapolated(self.predicted).iloc[0])
        return work.line("Unlike any row", f"--OR({','.join(tests) or 'FALSE'})", is_unusual) + "=1", is_unusual

    def _broken_dependencies(self) -> Sequence[str]:
        """A column that was left out equals a sum of the others in every row of the data, but may not in a new one."""
        if not self.model.dependencies.breakable:
            return []
        columns, shift = self.model.linear_predictor.encoded
        scaled = self.model.dependencies.mismatch_weights()
        return [f"{self.formulas.length('Mismatch of the columns left out', columns, shift, scaled)}>{_TOLERANCE}"]

    def _input(self, row: int, source: Input) -> None:
        sheet, style, cell = self.sheet, self.style, f"$B${row + 1}"
        name, is_weight = self.model.labels.axis(source.column), source.column == self.model.design.weights
        write_cell(sheet, row, 0, f"{name} (the weight)" if is_weight else name)
        pattern = {"category": "@", "date": "yyyy-mm-dd"}.get(source.kind, "General")
        write_cell(sheet, row, 1, source.start, style(_ENTRY | {"num_format": pattern}))
        extent = text.count(len(source.choices), "level") if source.choices else range_of(source)
        sheet.write_string(row, 2, extent, style({"font_color": GREY, "indent": 1}))
        if source.choices:
            rule = {"validate": "list", "source": f"={self.formulas.choices[source.column]}"}
            sheet.data_validation(row, 1, row, 1, rule | {"error_message": "Choose a level from the list."})
        if unusable := self.formulas.unusable(source.column):
            beyond = f'IF({self._beyond(source, cell)},"{BEYOND}"," ")'
            mark = f'IF({unusable},"{_ASK[source.kind]}",{beyond})'
        else:
            mark = f'IF(N({cell})>0," ","Needed for the interval for one case")'
        sheet.write_formula(row, 3, f"={mark}", style(_WARNING), " ")

    def _beyond(self, source: Input, cell: str) -> str:
        if source.column in self.formulas.unseen:
            return self.formulas.unseen[source.column]
        codings = [each for each in self.model.own_design.codings if each.variable.column == source.column]
        parts = {each.variable.transform for each in codings if not each.levels}
        if not source.has_range or (codings and not parts):
            return "FALSE"
        low, high = source.low, source.high
        if parts == {"year"}:
            cell, low, high = f"YEAR({moved_date(cell)})-2000", date_of(low).year, date_of(high).year
        elif source.kind == "date":
            cell, low = f"INT({moved_date(cell)})-{EXCEL_1970}", math.floor(low)
        return f"OR({cell}<{low!r},{cell}>{high!r})"


def _mean_weight(model: Model) -> float:
    return float(f"{model.factor.mean_weight:.2g}")


def _decimals(width: float, value: float) -> int:
    """Enough to show three digits of the narrower interval's width."""
    size = next((abs(each) for each in (width, value / 1000) if math.isfinite(each) and each), 1.0)
    return min(max(0, 2 - math.floor(math.log10(size))), 20)
