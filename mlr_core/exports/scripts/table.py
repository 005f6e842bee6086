"""The cleaned table that both scripts start from, and what both need to know about the model."""

import hashlib
import textwrap
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.base.values import Labels, blanks_of, labels_of, numbers_of
from mlr_core.choices.expressions import Node, names_in, renamed
from mlr_core.choices.recipe import Variable
from mlr_core.data import capabilities
from mlr_core.data.preparing import Coding
from mlr_core.data.preparing.computing import in_order_of_computing, ingredients, values_of
from mlr_core.data.preparing.encoding import labels_for, level_codes, numbers_for
from mlr_core.data.splitting.order import time_order
from mlr_core.exports.tables import csv_bytes
from mlr_core.model.fitting.covariance import LEVERAGE_POWERS
from mlr_core.model.printing import display

LINE = 110
# Past these condition numbers, of the columns as they are and at equal length, R and statsmodels lose digits.
_RAW_CONDITION, _SCALED_CONDITION = 1e9, 3e4


def why_no_script(model: Model) -> str:
    """'' if there can be one."""
    if not model.columns:
        return "A model with neither an intercept nor a term leaves a script nothing to fit; switch a term on."
    return capabilities.why_not("script", model)


class LevelMatch(NamedTuple):
    levels: dict[str, str]
    """From a level as it is given to the table's."""
    otherwise: str


BOUNDED = (
    "# The model is bounded. For new rows with the table's columns: numbers are held to their range in the data,\n"
    "# a new level counts as the commonest, and the prediction stays within the range of the target."
)


class ScriptTable:
    """The rows in use, with blanks filled, rare levels merged, ranks as numbers and dates split into their parts.

    A computed column is left to the script, unless it or one of its inputs has blanks or is cleaned in such a way.
    """

    def __init__(self, model: Model) -> None:
        if refusal := why_no_script(model):
            raise ChoiceError(refusal)
        self.model, rows = model, model.rows
        self._columns: dict[str, Any] = {}
        self.headers: dict[Variable, str] = {}
        self.levels: dict[str, dict[str, str]] = {}
        """By header: each level as the table spells it."""
        self.computed: dict[str, Node] = {}
        """By header, the columns that the script works out itself. Their names are headers too."""
        self.texts: set[str] = set()
        """Those of them that hold text."""
        self._as_read: dict[str, str | None] = {}
        self.design = model.design.only({model.candidates[name].term for name in model.asked})
        codings, target = self.design.codings, model.target.column
        self.headers[model.target.source] = self._replayed(target) or self._add(target, numbers_of(rows.column(target)))
        for coding in codings:
            if coding.variable.source not in self.headers:
                self.headers[coding.variable.source] = self._add_input(coding)
        self.condition = self.design.condition and self._on_headers(self.design.condition)
        curves = (coding for coding in codings if coding.knots)
        self.knots = {each.variable: (f"knots{at}", each.knots) for at, each in enumerate(curves, 1)}
        choices, errors = model.recipe.preparing, model.covariance.kind
        self.weights = choices.weights and self._add(choices.weights, numbers_of(rows.column(choices.weights)))
        self.cluster = None
        if choices.cluster and errors == "cluster":
            numbered = pd.factorize(labels_of(rows.column(choices.cluster)).codes)[0] + 1
            self.cluster = self._add(choices.cluster, numbered)
        self._add("source row", rows.numbers.to_numpy())
        self.frame = pd.DataFrame(self._columns)
        if choices.order and errors == "hac":
            self.frame = self.frame.take(time_order(rows.column(choices.order)))

    def _add(self, name: str, values: Any) -> str:
        header = _spelled(name, [*self._columns, *self.computed])
        self._columns[header] = values
        return header

    def _add_input(self, coding: Coding) -> str:
        source, at = coding.variable.source, self.model.rows.at
        fill = self.model.design.input_of[source.column].fill
        is_text = self.model.rows.block[source.column].dtype.kind not in "fiubM"
        untouched = not (source.transform or coding.merged or coding.ranks) and is_text == bool(coding.levels)
        if untouched and (header := self._replayed(source.column)):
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

    def _replayed(self, column: str) -> str | None:
        """The header of a column just as it was read or computed; None if the table cannot hold it so."""
        if column not in self._as_read:
            # Its ingredients come first, in order, so that a long chain of columns needs no deep recursion.
            chain = in_order_of_computing(column, self.design.definition_of, self._as_read)
            for name in [each.name for each in chain] or [column]:
                self._as_read[name] = self._add_as_read(name)
        return self._as_read[column]

    def _add_as_read(self, column: str) -> str | None:
        cells = self.model.rows.column(column)
        values = values_of(cells)
        levels = list(values.counts()) if isinstance(values, Labels) else []
        if blanks_of(cells).any() or list(_spellings(levels).values()) != levels:
            return None
        tree = next((each.tree for each in self.design.definitions if each.name == column), None)
        if tree and (on_headers := self._on_headers(tree)):
            self.computed[header := _spelled(column, [*self._columns, *self.computed])] = on_headers
            self.texts |= {header} if levels else set()
            return header
        header = self._add(column, cells.to_numpy() if levels else values)
        if levels:
            self.levels[header] = _spellings(levels)
        return header

    def _on_headers(self, tree: Node) -> Node | None:
        headers = {name: self._replayed(name) for name in names_in(tree)}
        known = {name: header for name, header in headers.items() if header is not None}
        return renamed(tree, known) if len(known) == len(headers) else None

    @cached_property
    def bounds(self) -> dict[str, tuple[float, float] | LevelMatch]:
        """For a bounded model, by header: a number's range, or how a category's levels are matched."""
        found: dict[str, tuple[float, float] | LevelMatch] = {}
        for given in self.design.inputs:
            source = Variable(column=given.column)
            coding = self.design.coding_of.get(source)
            for header in dict.fromkeys(filter(None, [self.headers.get(source), self._as_read.get(given.column)])):
                if (spellings := self.levels.get(header)) is not None:
                    pooled = dict.fromkeys(coding.merged, spellings[coding.levels[-1]]) if coding else {}
                    known = {level: spellings.get(level) or pooled[level] for level in given.choices}
                    as_spelt = {each: each for each in spellings.values()}
                    found[header] = LevelMatch(as_spelt | known, known[str(given.typical)])
                elif given.kind == "number":
                    found[header] = given.low, given.high
        return found

    @property
    def computed_inputs(self) -> dict[str, Node]:
        """Those of `computed` that the terms need."""
        needed = {self._as_read.get(name) for name in ingredients(self.design.modelled, self.design.definitions)}
        return {header: tree for header, tree in self.computed.items() if header in needed}

    def header(self, variable: Variable) -> str:
        return self.headers[variable.source]

    def level(self, variable: Variable, level: str) -> str:
        """As a literal, in the table's spelling."""
        return literal(self.levels[self.header(variable)][level])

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
        """Named by its content, so that it never replaces another table."""
        return f"cleaned-{hashlib.sha256(self.csv).hexdigest()[:8]}.csv"

    @cached_property
    def ill_conditioned(self) -> bool:
        condition = self.model.column_space.uncentred_condition_number
        return condition() > _RAW_CONDITION or condition(scaled=True) > _SCALED_CONDITION

    @cached_property
    def leverage_power(self) -> int:
        """Of 1 − leverage, in HC2 or HC3 where some row has leverage 1 and libraries divide by zero; else 0."""
        power = LEVERAGE_POWERS.get(self.model.covariance.kind, 0)
        return power if power and (self.model.rows.leverage == 1).any() else 0

    def heading(self, needs: str) -> list[str]:
        """Comments. The first two lines, where Python looks for an encoding, hold none of the user's text."""
        model = self.model
        said = [*display.basis(model), f"{display.fit_sentences(model)[0]}."]
        if left_out := [alias.column.name for alias in model.aliases]:
            said.append(f"Left out because they repeat other columns: {text.names(left_out)}.")
        if self.design.where:
            said.append(f"The table holds the rows where {self.design.where}.")
        if model.withheld:
            names, reason = text.names(model.withheld), model.covariance.why_unsupported
            said.append(f"Ignore the errors and p-values of {names}: {reason}.")
        lines = [line for sentence in said for line in textwrap.wrap(text.for_terminal(sentence), LINE)]
        opening = [f"Reproduces a model from MLR Workbench. Needs {needs}.", f"Keep {self.file_name} beside it."]
        return [f"# {line}" for line in (*opening, *lines)]


def _spelled(name: str, taken: Collection[str]) -> str:
    """As it is, if spreadsheets and both languages read that back unchanged and it is not taken."""
    printable = "".join(each if each.isprintable() or each == "\n" else " " for each in name.replace("\r\n", "\n"))
    spelling = first = text.for_spreadsheet(printable if printable.strip() else "(empty)")
    copy = 1
    while spelling in taken:
        spelling = f"{first} ({(copy := copy + 1)})"
    return spelling


def _spellings(levels: Iterable[str]) -> dict[str, str]:
    by_spelling: dict[str, str] = {}
    for level in levels:
        by_spelling[_spelled(level, by_spelling)] = level
    return {level: spelling for spelling, level in by_spelling.items()}


def literal(plain: str) -> str:
    """A string as both Python and R read it."""
    escaped = plain.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return '"' + "".join(each if each.isprintable() else f"\\U{ord(each):08x}" for each in escaped) + '"'


def wrapped(opening: str, items: Iterable[str], closing: str, joint: str = ",") -> str:
    """The items between two brackets, on as many lines as they need."""
    lines = [opening]
    for place, item in enumerate(items):
        if not place:
            lines[-1] += item
        elif len(lines[-1] + joint + item) < LINE:
            lines[-1] += f"{joint} {item}"
        else:
            lines[-1] += joint
            lines.append(f"    {item}")
    return "\n".join(lines) + closing
