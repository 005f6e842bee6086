"""The cleaned table that both scripts start from, and what both need to know about the model."""

import hashlib
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any

import pandas as pd

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.base.values import Labels, blanks_of, codes_of, numbers_of
from mlr_core.choices.expressions import Node, names_in, renamed
from mlr_core.choices.recipe import Variable
from mlr_core.data import capabilities
from mlr_core.data.preparing import Coding
from mlr_core.data.preparing.computing import in_order_of_computing, values_of
from mlr_core.data.preparing.encoding import labels_for, level_codes, numbers_for
from mlr_core.data.splitting.order import time_order
from mlr_core.exports.equation import Equation
from mlr_core.exports.source_code import comment, literal
from mlr_core.exports.tables import csv_bytes
from mlr_core.model.fitting.covariance import LEVERAGE_POWERS
from mlr_core.model.fitting.fixest_conventions import EffectsForFixest
from mlr_core.model.printing import display

# Past these condition numbers, of the columns as they are and at equal length, R and statsmodels lose digits.
_MAX_RAW_CONDITION = 1e9
_MAX_SCALED_CONDITION = 3e4


def why_no_script(model: Model) -> str:
    """Why the model cannot be written as a script; "" if it can."""
    if not model.columns:
        return "A model with neither an intercept nor a term leaves a script nothing to fit; switch a term on."
    return capabilities.why_not("script", model)


BOUNDED = (
    "# The model is bounded. This predicts new rows as MLR Workbench does, from the columns as they were before\n"
    "# cleaning, and with the model's own coefficients."
)


class ScriptTable:
    """The rows in use, with blanks filled, rare levels merged, ranks as numbers and dates split into their parts.

    A computed column is left to the script, unless it or one of its inputs has blanks or is cleaned in such a way.
    """

    def __init__(self, model: Model) -> None:
        if refusal := why_no_script(model):
            raise ChoiceError(refusal)
        self.model = model
        self._columns: dict[str, Any] = {}
        self.headers: dict[Variable, str] = {}
        """The header of the column from which each variable is made."""
        self.levels: dict[str, dict[str, str]] = {}
        """By header, the table's spelling of each level."""
        self.computed: dict[str, Node] = {}
        """By header, the expression of each column that the script computes itself."""
        self.texts: set[str] = set()
        """The headers of the computed columns that hold text."""
        self._as_read: dict[str, str | None] = {}
        self.design = model.design.only({model.candidates[name].term for name in model.asked})

        rows = model.rows
        target = model.target.column
        if model.event:
            header = self._add(f"{target} is {model.event.level}", model.event.indicator(rows.column(target)))
        else:
            header = self._header_as_read(target) or self._add(target, numbers_of(rows.column(target)))
        self.headers[model.target.source] = header
        for coding in self.design.codings:
            if coding.variable.source not in self.headers:
                self.headers[coding.variable.source] = self._add_input(coding)
        self.condition = self._on_headers(self.design.condition) if self.design.condition else None
        splines = (coding for coding in self.design.codings if coding.knots)
        self.knots = {coding.variable: (f"knots{at}", coding.knots) for at, coding in enumerate(splines, 1)}
        """For each spline, the name of its knots in the script, and the knots."""

        choices = model.recipe.preparing
        errors = model.covariance.kind
        self.weights = None
        if choices.weights:
            self.weights = self._add(choices.weights, numbers_of(rows.column(choices.weights)))
        self._absorbed = EffectsForFixest.of(model, rows)
        groups = dict(self._absorbed.levels) if self._absorbed else {}
        absorbed_columns = list(groups)
        cluster_columns = choices.clusters if errors == "cluster" else ()
        for column in cluster_columns:
            groups.setdefault(column, codes_of(rows.column(column))[0])
        numbered = {column: self._add(column, pd.factorize(codes)[0] + 1) for column, codes in groups.items()}
        self.effects = [numbered[column] for column in absorbed_columns]
        """The headers of the absorbed columns, whose levels are numbered from 1."""
        self.clusters = [numbered[column] for column in cluster_columns]
        self._add("source row", rows.numbers.to_numpy())
        self.frame = pd.DataFrame(self._columns)
        if choices.order and errors == "hac":
            self.frame = self.frame.take(time_order(rows.column(choices.order)))

    def _add(self, name: str, values: Any) -> str:
        """Add a column to the table, and return its header."""
        header = _safe_spelling(name, [*self._columns, *self.computed])
        self._columns[header] = values
        return header

    def _add_input(self, coding: Coding) -> str:
        """Add the column that a coding reads, cleaned unless the script can take it as it is; return its header."""
        source = coding.variable.source
        at = self.model.rows.at
        fill = self.model.design.input_of[source.column].fill
        is_text = self.model.rows.block[source.column].dtype.kind not in "fiubM"
        untouched = not (source.transform or coding.merged or coding.ranks) and is_text == bool(coding.levels)
        header = self._header_as_read(source.column) if untouched else None
        if header:
            if coding.levels:
                self.levels[header] = _spellings(coding.levels)
            return header
        if not coding.levels:
            plain = coding if source.transform else Coding(variable=source, ranks=coding.ranks)
            return self._add(source.name, numbers_for(plain, self.model.rows.block, fill)(at))
        spellings = _spellings(coding.levels)
        codes = level_codes(coding, labels_for(source, self.model.rows.block, fill))[at]
        header = self._add(source.name, pd.Categorical.from_codes(codes, pd.Index(spellings.values())))
        self.levels[header] = spellings
        return header

    def _header_as_read(self, column: str) -> str | None:
        """The header of a column just as it was read or computed; None if the table cannot hold it so."""
        if column not in self._as_read:
            # Its ingredients come first, in order, so that a long chain of columns needs no deep recursion.
            chain = in_order_of_computing(column, self.design.definition_of, self._as_read)
            for name in [definition.name for definition in chain] or [column]:
                self._as_read[name] = self._add_as_read(name)
        return self._as_read[column]

    def _add_as_read(self, column: str) -> str | None:
        """Add a column unchanged, or as an expression for the script. Return its header; None if it needs cleaning."""
        cells = self.model.rows.column(column)
        values = values_of(cells)
        levels = list(values.counts()) if isinstance(values, Labels) else []
        if blanks_of(cells).any() or list(_spellings(levels).values()) != levels:
            return None
        definition = self.design.definition_of.get(column)
        in_time = self.design.series.definition_of.get(column) if self.design.series else None
        # A lag reads rows that are not in use, so the table holds its values.
        tree = definition.tree if definition and not (in_time and in_time.history) else None
        on_headers = self._on_headers(tree) if tree else None
        if on_headers:
            header = _safe_spelling(column, [*self._columns, *self.computed])
            self.computed[header] = on_headers
            if levels:
                self.texts.add(header)
            return header
        header = self._add(column, cells.to_numpy() if levels else values)
        if levels:
            self.levels[header] = _spellings(levels)
        return header

    def _on_headers(self, tree: Node) -> Node | None:
        """The expression in terms of the table's headers; None if the table cannot hold a column that it reads."""
        headers = {name: self._header_as_read(name) for name in names_in(tree)}
        known = {name: header for name, header in headers.items() if header is not None}
        return renamed(tree, known) if len(known) == len(headers) else None

    @property
    def bounded_equation(self) -> Equation | None:
        """The equation behind `predict_bounded`; None unless the model is bounded and has one."""
        is_bounded = self.model.design.bounds is not None
        return Equation(self.model) if is_bounded and capabilities.supports("equation", self.model) else None

    def header(self, variable: Variable) -> str:
        return self.headers[variable.source]

    def level(self, variable: Variable, level: str) -> str:
        """A variable's level as a string literal, in the table's spelling."""
        return literal(self.levels[self.header(variable)][level])

    def wave(self, variable: Variable, time_of_year: str, library: str = "") -> str | None:
        """Code for one of the yearly waves, from that for the time of year; None for any other variable."""
        if variable.function.time_term != "fourier" or not variable.basis:
            return None
        speed, is_cosine = divmod(variable.basis - 1, 2)
        return f"{library}{'cos' if is_cosine else 'sin'}({speed + 1} * ({time_of_year} - 1) * {library}pi / 6)"

    @property
    def is_logistic(self) -> bool:
        return self.model.family.name == "logistic"

    @property
    def has_waves(self) -> bool:
        return any(coding.variable.function.time_term == "fourier" for coding in self.design.codings)

    def scaling(self, variable: Variable) -> tuple[float, float] | None:
        """The centre and scale that a script must apply; the parts of a date have theirs in the table."""
        if not variable.function.learns or variable.function.takes == "date":
            return None
        coding = self.model.design.coding_of[variable.base]
        return coding.centre, coding.scale

    @cached_property
    def csv(self) -> bytes:
        return csv_bytes(self.frame)

    @cached_property
    def file_name(self) -> str:
        return table_name(self.csv)

    @property
    def fits_by_feols(self) -> bool:
        """Whether the model has absorbed effects, and `feols` gives its table with all its digits.

        fixest's formulas cannot call the script's own spline.
        """
        errors_agree = self._absorbed is not None and self._absorbed.errors_agree
        return errors_agree and not self.ill_conditioned and not self.knots

    @property
    def cluster_scale(self) -> str:
        """Code that multiplies a clustered covariance by its small-sample factor, G/(G − 1) × (N − 1)/(N − K).

        A logistic model has only the first of the two.
        """
        model = self.model
        if self.is_logistic and (clusters := model.covariance.clusters):
            return f" * {clusters} / {clusters - 1}"
        df = self._absorbed.df if self._absorbed else model.df_residual
        return f" * {model.covariance.df + 1} / {model.covariance.df} * {model.n - 1} / {df}"

    @cached_property
    def ill_conditioned(self) -> bool:
        """Whether R and statsmodels would lose digits on the columns as they are."""
        condition = self.model.column_space.uncentred_condition_number
        return condition() > _MAX_RAW_CONDITION or condition(scaled=True) > _MAX_SCALED_CONDITION

    @cached_property
    def leverage_power(self) -> int:
        """The power of 1 − leverage in HC2 or HC3, if a row has leverage 1 and libraries would fail; else 0."""
        power = LEVERAGE_POWERS.get(self.model.covariance.kind, 0)
        return power if power and (self.model.rows.leverage == 1).any() else 0

    def heading(self, needs: str) -> list[str]:
        """A script's opening comments. The first two lines, where Python looks for an encoding, hold no user's text."""
        opening = [f"# Reproduces a model from MLR Workbench. Needs {needs}.", f"# Keep {self.file_name} beside it."]
        return [*opening, *comment(self.facts)]

    @property
    def facts(self) -> list[str]:
        """Sentences on the model, for whoever compares the script's output with it."""
        model = self.model
        sentences = [*display.basis(model), f"{display.fit_sentences(model)[0]}."]
        left_out = [alias.column.name for alias in model.aliases]
        if left_out:
            sentences.append(f"Left out because they repeat other columns: {text.names(left_out)}.")
        if self.design.where:
            sentences.append(f"The table holds the rows where {self.design.where}.")
        if model.withheld:
            names = text.names(model.withheld)
            reason = model.covariance.why_unsupported
            sentences.append(f"Ignore the errors and p-values of {names}: {reason}.")
        if model.covariance.repaired:
            sentences.append(
                "The errors here will differ: the model set the negative variances of two-way clusters to zero."
            )
        return sentences


def table_name(content: bytes) -> str:
    """A table's file name, which is made from its content, so that it never replaces another table."""
    return f"cleaned-{hashlib.sha256(content).hexdigest()[:8]}.csv"


def _safe_spelling(name: str, taken: Collection[str]) -> str:
    """A spelling of the name that is not taken, and that spreadsheets, R and Python all read back unchanged."""
    lines = name.replace("\r\n", "\n")
    printable = "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in lines)
    first = text.for_spreadsheet(printable if printable.strip() else "(empty)")
    spelling = first
    copy = 1
    while spelling in taken:
        copy += 1
        spelling = f"{first} ({copy})"
    return spelling


def _spellings(levels: Iterable[str]) -> dict[str, str]:
    """A distinct, safe spelling for each level."""
    by_spelling: dict[str, str] = {}
    for level in levels:
        by_spelling[_safe_spelling(level, by_spelling)] = level
    return {level: spelling for spelling, level in by_spelling.items()}
