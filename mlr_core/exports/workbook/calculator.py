"""The Calculator sheet: inputs, and from them the prediction and both intervals in the target's own units."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.base.values import BLANK_LEVEL
from mlr_core.choices import transforms
from mlr_core.data import capabilities
from mlr_core.data.preparing import Input
from mlr_core.exports.equation import Equation
from mlr_core.exports.equation.formulas import formula as node_of
from mlr_core.exports.formats.xlsx import GREY, TITLE, number_pattern, write_paragraph
from mlr_core.exports.tables import write_cell
from mlr_core.exports.workbook.formulas import ModelFormulas
from mlr_core.exports.workbook.remarks import remark_formula
from mlr_core.model.fitting.calibration import Calibration
from mlr_core.model.fitting.distributions import t_quantile
from mlr_core.model.fitting.inference import UNSUPPORTED_SHARE
from mlr_core.model.printing import display, naming
from mlr_core.model.printing.quantity import quantity_of
from mlr_core.questions import prediction
from mlr_core.questions.cases import Cases
from mlr_core.questions.new_rows import Rows
from mlr_core.questions.status import extrapolated, range_of

NO_PREDICTION = "No prediction: see the input that is marked below."
BEYOND = "Extrapolation: outside the data"
FILLED = "No value, so the model fills it in"
UNLIKE = "Extrapolation: the data has no row like this, so the prediction may be far off."
_PROMPTS = {
    "number": "Enter a number that the model can use",
    "category": "Choose from the list",
    "date": "Enter a date",
}
_COLUMN_WIDTHS = (38, 20, 26, 38)
# Rows count from 0.
_PREDICTION_ROW = 3
_STATUS_ROW = 6
_CONFIDENCE_ROW = 7
_FIRST_NOTE_ROW = 9
_RESULT_CELLS = {"predicted": "$B$4", "low": "$B$5", "high": "$C$5", "mean_low": "$B$6"}
_EXTRAPOLATION_TOLERANCE = 1e-6
_MOST_COLUMNS_FOR_LEVERAGE = 400
"""A wider model is not tested for extrapolation by leverage, which takes a square of cells as wide as the model."""
_RED = "#b3261e"
_WARNING = {"font_color": _RED, "bold": True}
_ENTRY = {"bg_color": "#fff6d9", "border": 1, "border_color": "#d9c68a", "align": "right"}
_STRONG = {"bold": True, "font_size": 13}


class _FittedScaleFormulas(NamedTuple):
    """Formulas on the scale that the model was fitted on, in the order of a prediction's columns."""

    centre: str
    mean_low: str
    mean_high: str
    low: str
    high: str


class Calculator:
    """Writes the Calculator sheet. Every formula is stored with its result for the typical case."""

    def __init__(self, book: Any, sheet: Any, model: Model) -> None:
        self.book = book
        self.sheet = sheet
        self.model = model
        self.style = book.add_format
        self.inputs = list(model.own_design.inputs)
        weights = model.design.weights
        self.has_case_interval = capabilities.supports("case_interval", model)
        if self.has_case_interval and weights is not None and weights not in model.own_design.input_of:
            self.inputs.append(Input(column=weights, kind="number", typical=_mean_weight(model)))
        self.notes = [Note(display.basis(model)[0]), *model.prediction_notes]
        self.first_input_row = _FIRST_NOTE_ROW + len(self.notes) + 2
        rows = enumerate(self.inputs, self.first_input_row)
        self.cells = {source.column: f"Calculator!$B${row + 1}" for row, source in rows}
        """The address of each input's cell."""
        typical = {source.column: source.start for source in self.inputs}
        self.case = Cases(model, model.inputs.case(typical))
        self.predicted = model.predict_rows(Rows(self.case, pd.RangeIndex(1)))
        self.equation = Equation(model, in_file_units=False)
        held = {source.column: (self.cells[source.column], source) for source in self.inputs}
        self.formulas = ModelFormulas(book, self.equation, held)

    def write(self) -> None:
        """Write the title, the results, the notes and a row for each input."""
        sheet = self.sheet
        style = self.style
        for place, width in enumerate(_COLUMN_WIDTHS):
            sheet.set_column(place, place, width)
        write_cell(sheet, 0, 0, f"Predict {naming.outcome(self.model)}", style(TITLE))
        sheet.write_string(1, 0, "Change the shaded cells. They start at typical values.", style({"font_color": GREY}))
        self._write_results(self._write_workings())
        for row, note in enumerate(self.notes, _FIRST_NOTE_ROW):
            write_paragraph(self.book, sheet, row, _COLUMN_WIDTHS, note, _RED if note.severity == "warning" else GREY)
        top = self.first_input_row
        sheet.write_row(top - 1, 0, ["Input", "", "  In the data", ""], style({"bold": True, "bottom": 1}))
        self.formulas.heading("Checks of the inputs")
        for row, source in enumerate(self.inputs, top):
            self._write_input(row, source)
        sheet.freeze_panes(_CONFIDENCE_ROW, 0)
        sheet.set_selection(top, 1, top, 1)

    def _moments(self) -> tuple[str, str]:
        """Formulas for the variance of the sum of the terms, and for the case's leverage."""
        covariance = self.model.covariance
        workings = self.formulas
        if not self.model.columns:
            return "0", "0"
        coded = self.model.columns, self.model.linear_predictor.shift
        leverage = workings.leverage(self.model.column_space)
        if not covariance.robust and math.isfinite(self.model.sigma):
            return f"{self.model.sigma**2!r}*{leverage}", leverage
        variance = workings.length("Variance of the mean", *coded, covariance.root)
        if covariance.unsupported is not None:
            alone = workings.length("What one row or cluster decides alone", *coded, covariance.unsupported)
            variance = f"IF({alone}>{UNSUPPORTED_SHARE**2!r}*{leverage},NA(),{variance})"
        return variance, leverage

    def _write_workings(self) -> _FittedScaleFormulas:
        """Write the workings of the prediction and both intervals, and return their formulas on the fitted scale."""
        model = self.model
        workings = self.formulas
        workings.heading("The prediction", "Value")
        centre = workings.cells.cell(self.equation.fitted)
        variance, leverage = self._moments()
        coded = self.case.encoder(model.columns).matrix(shift=model.linear_predictor.shift)
        mean = model.mean(coded)
        workings.heading(f"On the scale of {naming.left_side(model)}")
        level = f"Calculator!$B${_CONFIDENCE_ROW + 1}"
        share = (1 - model.options.confidence) / 2
        tail = workings.line("Share left in each tail", f"IF(N({level})>0,(1-{level})/2,NA())", share)
        df = model.covariance.df
        quantile = f"TINV(2*{tail},{df})" if math.isfinite(df) else f"-NORMSINV({tail})"
        margin = "NA()" if model.exact else f"{quantile}*SQRT({variance})"
        margin = workings.line("Margin for the mean", margin, mean.high[0] - mean.estimate[0])
        mean_low = f"{centre}-{margin}"
        if math.isfinite(model.design.fitted_floor):
            mean_low = f"MAX({model.design.fitted_floor!r},{mean_low})"
        low = high = "NA()"
        if self.has_case_interval:
            scale_value = float(prediction.case_scale(model, coded, self.case.own_weights)[0])
            low, high = self._case_interval(centre, leverage, tail, scale_value)
        return _FittedScaleFormulas(centre, mean_low, f"{centre}+{margin}", low, high)

    def _case_interval(self, centre: str, leverage: str, tail: str, scale_value: float) -> tuple[str, str]:
        """Formulas for the ends of the interval for one case. `scale_value` is the typical case's error over σ."""
        model = self.model
        workings = self.formulas
        own_variance = repr(float(model.design.serial.case_variance)) if model.design.serial else "1"
        if model.design.weights is not None:
            cell = self.cells[model.design.weights]
            own_variance = f"1/IF(N({cell})>0,{cell},NA())"
        scale = "NA()" if model.exact else f"SQRT({own_variance}+{leverage})"
        scale = workings.line("Scale of one case", scale, scale_value)
        if model.calibration is not None:
            predicted = workings.cells.value(self.equation.fitted)
            return self._calibrated_interval(model.calibration, centre, predicted, scale, tail)
        formula = f"TINV(2*{tail},{model.df_residual})*{model.sigma!r}*{scale}"
        value = t_quantile(model.options.confidence, model.df_residual) * model.sigma * scale_value
        margin = workings.line("Margin for one case", formula, value)
        return f"{centre}-{margin}", f"{centre}+{margin}"

    def _calibrated_interval(
        self, table: Calibration, centre: str, predicted: float, scale: str, tail: str
    ) -> tuple[str, str]:
        """Formulas for the ends of the calibrated prediction interval, which interpolate in the calibration's table."""
        workings = self.formulas
        score = float(special.ndtri((1 - self.model.options.confidence) / 2))
        z = workings.line("Normal score of the tail", f"NORMSINV({tail})", score)
        middle = workings.interpolated(
            "Centre of the leave-one-out errors", table.knots, table.centres, centre, predicted
        )
        spread = workings.interpolated("Their spread", table.knots, table.spreads, centre, predicted)
        below = workings.interpolated("Their lower quantile", table.scores, table.quantiles, z, score)
        above = workings.interpolated("Their upper quantile", table.scores, table.quantiles, f"-{z}", -score)
        widening = "*".join(self._widening(table))
        low, high = (f"{middle}+{spread}*{scale}*{widening}*{quantile}" for quantile in (below, above))
        low = f"{centre}+MIN(0,{low})"
        zero = float(prediction.on_fitted_scale(self.model, np.zeros(1))[0]) if self._can_be_negative else None
        if table.stops_at_zero and zero is not None:
            low = f"IF({centre}<{zero!r},{low},MAX({zero!r},{low}))"
        return low, f"{centre}+MAX(0,{high})"

    @property
    def _can_be_negative(self) -> bool:
        """Whether the target's transform lets a prediction fall below zero."""
        return bool(self.model.target.function.exists_at(-0.5))

    def _widening(self, table: Calibration) -> Iterator[str]:
        """Write the factors that widen the calibrated interval for this case, and yield their addresses."""
        workings = self.formulas
        design = self.model.own_design
        yield workings.line("Allowance for the search", None, table.search_allowance)
        for factor in table.factors:
            coding = factor.coding_in(design)
            value = workings.cells.value(self.equation.variable(coding))
            first = 1 if coding.levels else 0  # the sheet counts levels from 1
            cell = workings.variables[coding.variable]
            name = f"Spread by {factor.variable}"
            yield workings.interpolated(name, factor.knots + first, factor.factors, cell, value)

    def _write_results(self, scale: _FittedScaleFormulas) -> None:
        """Write the prediction, both intervals, the status line and the cell for the confidence level."""
        model = self.model
        sheet = self.sheet
        style = self.style
        centre_word = display.centre(self.model)
        predicted, mean_low, mean_high, case_low, case_high = self.predicted[list(prediction.COLUMNS)].iloc[0].tolist()
        pattern = quantity_of(model).cell_format or number_pattern(_decimals(mean_high - mean_low, predicted))
        number = {"num_format": pattern, "align": "right"}
        upper_end = {"num_format": f'"to  "{pattern};"to  "-{pattern}', "align": "left", "indent": 1}
        label = f"Predicted {model.labels.axis(model.target.column)}"
        if model.event:
            label = f"Probability of {naming.event(model)}"
        elif centre_word != "mean":
            label += f" ({centre_word})"
        write_cell(sheet, _PREDICTION_ROW, 0, label, style(_STRONG))
        self._write_result(_PREDICTION_ROW, 1, scale.centre, predicted, style(number | _STRONG))
        row = _PREDICTION_ROW + 1
        sheet.write_string(row, 0, "Interval for one new case")
        self._write_result(row, 1, scale.low, case_low, style(number))
        self._write_result(row, 2, scale.high, case_high, style(upper_end))
        sheet.write_string(row, 3, f"Where one such case may fall ({model.interval})", style({"font_color": GREY}))
        sheet.set_row(row, options={"hidden": not self.has_case_interval})
        row += 1
        sheet.write_string(row, 0, f"Interval for the {centre_word}")
        self._write_result(row, 1, scale.mean_low, mean_low, style(number))
        self._write_result(row, 2, scale.mean_high, mean_high, style(upper_end))
        sheet.write_string(row, 3, f"Where the {centre_word} of all such cases lies", style({"font_color": GREY}))
        self._write_status(scale.centre)
        sheet.write_string(_CONFIDENCE_ROW, 0, "Confidence")
        sheet.write_number(_CONFIDENCE_ROW, 1, model.options.confidence, style(_ENTRY | {"num_format": "0.0%"}))
        limits = {"validate": "decimal", "criteria": "between", "minimum": 0.01, "maximum": 0.9999}
        sheet.data_validation(_CONFIDENCE_ROW, 1, _CONFIDENCE_ROW, 1, limits | {"error_message": "Enter 1% to 99.99%."})

    def _write_result(self, row: int, place: int, formula: str, value: float, style: Any) -> None:
        """Write one formula, transformed back to the target's units, with a dash in place of an error."""
        back = self.formulas.in_own_units(formula)
        shown = value if math.isfinite(value) else text.NO_NUMBER
        self.sheet.write_formula(row, place, f'=IFERROR({back},"{text.NO_NUMBER}")', style, shown)

    def _write_status(self, centre: str) -> None:
        """Write the line that says whether there is a prediction, whether it extrapolates, or else any remark."""
        marks = f"$D${self.first_input_row + 1}:$D${self.first_input_row + max(len(self.inputs), 1)}"
        unusual, is_unusual = self._extrapolation_test()
        remark, typical_remark = remark_formula(self.formulas, self.model, self.predicted, _RESULT_CELLS)
        formula = (
            f'=IF(ISERROR({centre}),"{NO_PREDICTION}",'
            f'IF(COUNTIF({marks},"{BEYOND}")>0,"{BEYOND}; see below.",IF({unusual},"{UNLIKE}",{remark})))'
        )
        shown = UNLIKE if is_unusual else typical_remark
        self.sheet.write_formula(_STATUS_ROW, 0, formula, self.style(_WARNING), shown)

    def _extrapolation_test(self) -> tuple[str, bool]:
        """A formula that tests whether the inputs together are unlike any row, and its result for the typical case."""
        model = self.model
        workings = self.formulas
        tests = []
        if model.terms and len(model.estimates) <= _MOST_COLUMNS_FOR_LEVERAGE:
            for space, bound in model.region.limits.items():
                largest = workings.line(
                    "The largest leverage in the data", None, bound * (1 + _EXTRAPOLATION_TOLERANCE)
                )
                tests.append(f"{workings.leverage(space)}>{largest}")
        tests += self._broken_dependencies()
        condition = model.own_design.condition
        if condition is not None:
            passes = workings.cells.cell(self.equation.columns.expression(condition), "Passes the filter")
            tests.append(f"IFERROR({passes}=0,FALSE)")
        is_unusual = bool(extrapolated(self.predicted).iloc[0])
        return workings.line("Unlike any row", f"--OR({','.join(tests) or 'FALSE'})", is_unusual) + "=1", is_unusual

    def _broken_dependencies(self) -> Sequence[str]:
        """Formulas that test whether the case breaks an exact dependency among the columns.

        A column that was left out is a combination of the others in every row of the data, but need not be in a new
        one.
        """
        if not self.model.dependencies.breakable:
            return []
        columns, shift = self.model.linear_predictor.encoded
        scaled = self.model.dependencies.mismatch_weights()
        mismatch = self.formulas.length("Mismatch of the columns left out", columns, shift, scaled)
        return [f"{mismatch}>{_EXTRAPOLATION_TOLERANCE}"]

    def _write_input(self, row: int, source: Input) -> None:
        """Write an input's row: its name, its cell, its range in the data, and a formula for any warning."""
        sheet = self.sheet
        style = self.style
        cell = f"$B${row + 1}"
        name = self.model.labels.axis(source.column)
        is_weight = source.column == self.model.design.weights
        write_cell(sheet, row, 0, f"{name} (the weight)" if is_weight else name)
        pattern = {"category": "@", "date": "yyyy-mm-dd"}.get(source.kind, "General")
        write_cell(sheet, row, 1, source.start, style(_ENTRY | {"num_format": pattern}))
        extent = text.count(len(source.choices), "level") if source.choices else range_of(source)
        sheet.write_string(row, 2, extent, style({"font_color": GREY, "indent": 1}))
        if source.choices:
            choices, _ = self.formulas.listed(
                source.column, [(level, at) for at, level in enumerate(source.choices, 1)]
            )
            rule = {"validate": "list", "source": f"={choices}"}
            sheet.data_validation(row, 1, row, 1, rule | {"error_message": "Choose a level from the list."})
        unusable = self.formulas.unusable(source.column)
        if unusable:
            mark = f'IF({self._out_of_range_test(source)},"{BEYOND}"," ")'
            if source.fill not in (None, BLANK_LEVEL):
                mark = f'IF({self.formulas.is_blank(source.column)},"{FILLED}",{mark})'
            legible = self.equation.columns.raw(source.column).legible
            if not legible.is_constant:
                unusable = f"OR({unusable},ISERROR({self.formulas.cells.cell(legible)}))"
            mark = f'IF({unusable},"{_PROMPTS[source.kind]}",{mark})'
        else:
            mark = f'IF(N({cell})>0," ","Needed for the prediction interval")'
        sheet.write_formula(row, 3, f"={mark}", style(_WARNING), " ")

    def _out_of_range_test(self, source: Input) -> str:
        """A formula that tests whether an input's cell lies outside the data."""
        design = self.model.own_design
        cells = self.formulas.cells
        raw = self.equation.columns.raw(source.column)
        if design.bounds and source.choices:
            return f"AND(ISERROR({cells.cell(raw.levels_given.known)}),NOT({self.formulas.is_blank(source.column)}))"
        codings = [coding for coding in design.codings if coding.variable.column == source.column]
        functions = {coding.variable.function for coding in codings if not coding.levels}
        functions = {function for function in functions if function.time_term != "fourier"}  # waves repeat every year
        if not source.has_range or (codings and not functions):
            return "FALSE"
        part = "x"
        if source.kind == "date":
            year = transforms.named("year")
            part = year.equation if functions == {year} else "floor(x)"
        tree = self.equation.tree
        value, low, high = (node_of(tree, part, each) for each in (raw.given, source.low, source.high))
        outside = node_of(tree, "fill(if_less(x, y, 1, if_less(z, x, 1, 0)), 0)", value, low, high)
        return f"{cells.cell(outside, f'{source.column}: outside the data')}=1"


def _mean_weight(model: Model) -> float:
    return float(f"{model.factor.mean_weight:.2g}")


def _decimals(width: float, value: float) -> int:
    """How many decimals show three digits of an interval of this width, or else about six of the value."""
    size = next((abs(candidate) for candidate in (width, value / 1000) if math.isfinite(candidate) and candidate), 1.0)
    return min(max(0, 2 - math.floor(math.log10(size))), 20)
