"""The start of an equation: each raw column as the model reads it, with its missing codes, levels and bounds."""

import math
import re
import string
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mlr_core.analysis.model import Model
from mlr_core.base.text import spelling_key
from mlr_core.base.values import BLANK_LEVEL, LEVEL_DIGITS, MIN_LEVEL_DECIMALS, Labels, level_key
from mlr_core.data.preparing.computing import made_from
from mlr_core.exports.equation.formulas import formula, near
from mlr_core.exports.equation.tree import Node, Tree, labelled
from mlr_core.questions.cases import numbers_in
from mlr_core.reading.numerals import NA_WORDS, SHEET_ERRORS

_BLANK, _UNSEEN = -1.0, 0.0
"""The positions of a blank and of a level that the data lacks. Known levels count from 1."""
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_TRUTHS = {"false": 0.0, "true": 1.0}


@dataclass(frozen=True)
class Levels:
    """A column of levels, as each row's position among some names."""

    tree: Tree
    names: Sequence[str]
    known: Node
    """The position from 1; blank for a blank and for any other level."""
    present: Node
    """1 unless the cell is blank, and then blank."""

    def mapped(self, entries: Sequence[float], unseen: float = math.nan, blank: float = math.nan) -> Node:
        """Each row's entry: that of its name, or the one for another level, or the one for a blank."""
        tree = self.tree
        table = {float(position): entry for position, entry in enumerate(entries, 1)}
        if math.isnan(unseen) and math.isnan(blank):
            is_position = all(position == entry for position, entry in table.items())
            return self.known if is_position else tree.lookup(self.known, table)
        position = formula(tree, f"fill(x, fill({_UNSEEN} * y, {_BLANK}))", self.known, self.present)
        return tree.lookup(position, table | {_UNSEEN: unseen, _BLANK: blank})

    def looked_up(self, table: Mapping[str, int], fill: str | None = None) -> Node:
        """Each row's entry in a table of levels, matched as the encoder does. `fill` stands in for a blank."""
        names = [*self.names, *([] if fill is None else [fill])]
        found = Labels(np.arange(len(names)), names).looked_up(dict(table))
        entries = np.where(found < 0, np.nan, found).tolist()
        return self.mapped(entries[: len(self.names)], blank=math.nan if fill is None else entries[-1])


def levels_of_numbers(tree: Tree, values: Node, names: Sequence[str], are_dates: bool = False) -> Levels:
    """A column of numbers or dates, taken as levels. Numbers that differ only by rounding are one level."""
    positions = {name: float(position) for position, name in enumerate(names, 1)}
    return Levels(tree, names, _by_number(tree, values, positions, are_dates), formula(tree, "0 * x + 1", values))


def _by_number(tree: Tree, values: Node, positions: Mapping[str, float], are_dates: bool = False) -> Node:
    """The position of the level that spells each row's number."""
    numbers = numbers_in(list(positions), is_date=True).tolist() if are_dates else map(_number_in, positions)
    pairs = zip(numbers, positions.values(), strict=True)
    return near(tree, values, [(x, _half_a_digit(x), position) for x, position in pairs if math.isfinite(x)])


def _number_in(level: str) -> float:
    """The number that a level spells, with all its digits; NaN if it spells none."""
    return float(spelling_key(level)) if isinstance(level_key(level), float) else math.nan


def _half_a_digit(number: float) -> float:
    """How far a number can lie from this one and still be rounded to its level."""
    if number == 0:
        return 0.0
    decimals = max(LEVEL_DIGITS - 1 - math.floor(math.log10(abs(number))), MIN_LEVEL_DECIMALS)
    return max(0.5 * 10.0**-decimals, math.ulp(number))


def _loose_keys(level: str) -> Iterator[str]:
    """A level without regard to case and spacing, also as languages give it that know only some letters and spaces."""
    key = spelling_key(level)
    yield key
    spaced = re.sub(r"[ \t]+", " ", level).removesuffix(".")
    for form in (spaced, spaced.upper(), spaced.lower(), spaced.title()):
        yield from (lowered for lowered in (form.lower(), form.translate(_ASCII_LOWER)) if spelling_key(lowered) == key)


def _unambiguous(pairs: Iterator[tuple[str, float]]) -> dict[str, float]:
    """The pairs as a table, without the keys that have two entries: 'aa' is neither 'AA' nor 'Aa'."""
    table: dict[str, float] = {}
    for key, entry in pairs:
        table[key] = entry if table.get(key, entry) == entry else math.nan
    return {key: entry for key, entry in table.items() if not math.isnan(entry)}


class RawColumn:
    """One column of the new rows."""

    def __init__(self, tree: Tree, model: Model, name: str, in_file_units: bool) -> None:
        design = model.own_design
        reading = model.reader.reading
        self._tree = tree
        self._name = name
        self._design = design
        self._source = design.input_of.get(name)
        self._rules = reading.column(name)
        self._scale = self._rules.scale if in_file_units and self._rules.scale is not None else 1.0
        self._missing_codes = sorted({*reading.missing_codes, *self._rules.missing_codes})
        self._na_is_level = reading.na_is_level if self._rules.na_is_level is None else self._rules.na_is_level
        as_modelled = self._source.kind if self._source else dict(design.kinds).get(name)
        self.kind = dict(reading.kinds).get(name, as_modelled)
        """What its cells hold. A column of numbers may still be a category of the model."""
        self._is_bounded = bool(design.bounds and self._source)

    @cached_property
    def given(self) -> Node:
        """The number or the date in its cell, before any bound."""
        tree = self._tree
        if self.kind == "date":
            return tree.read("date", self._name)
        if self.kind != "number":
            return tree.call("digits", self.text)
        values = tree.read("number", self._name)
        for code in self._missing_codes:
            values = formula(tree, "if_equal(x, y, blank, x)", values, code)
        return tree.call("*", values, self._scale)

    @cached_property
    def legible(self) -> Node:
        """0, or a blank where a cell such as $1,200 may hold a value that only the library's reader can make out.

        Such a cell must not pass for a blank where the model predicts in spite of one.
        """
        tree = self._tree
        design = self._design
        made = made_from(self._name, design.definitions)
        readers = [design.definition_of[name] for name in made]
        is_filled = any(
            design.input_of[name].fill is not None for name in (self._name, *made) if name in design.input_of
        )
        allows_blanks = is_filled or any(each.fills or each.tolerates_blanks for each in readers)
        if self.kind not in ("number", "date") or not allows_blanks:
            return tree.of(0.0)
        value = tree.read(self.kind, self._name)
        legible = formula(tree, "fill(0 * x, if_equal(has_digit(y), 0, 0, blank))", value, self.text)
        return labelled(legible, f"{self._name}: can be read")

    @property
    def text(self) -> Node:
        return self._tree.read("text", self._name)

    @cached_property
    def numbers(self) -> Node:
        """The column as numbers, held to the data if the model is bounded."""
        tree = self._tree
        if self._is_bounded and self._source and self._source.kind == "category":
            return self.levels.mapped(numbers_in(self.levels.names, self.kind == "date").tolist())
        if (hold := self._design.holds.get(self._name)) is None:
            return self.given
        if hold.log_edge is None:
            held = formula(tree, "if_less(x, y, y, min(x, z))", self.given, hold.low, hold.high)
        else:
            held = formula(tree, "if_less(y, x, x, z)", self.given, hold.log_edge, hold.low)
        return labelled(held, f"{self._name}, held to the data")

    @cached_property
    def levels_given(self) -> Levels:
        """The column as levels, before a bounded model replaces those that the data lacks."""
        if self.kind in ("number", "date"):
            return levels_of_numbers(self._tree, self.given, self._names, self.kind == "date")
        return Levels(self._tree, self._names, self._known_words(), self._present())

    @cached_property
    def levels(self) -> Levels:
        """The column as levels. In a bounded model, one that the data lacks counts as the commonest."""
        given = self.levels_given
        labelled(given.known, f"{self._name}: its level")
        if not (self._is_bounded and self._source and self._source.choices):
            return given
        typical = given.names.index(str(self._source.typical)) + 1
        known = formula(self._tree, "fill(x, y * z)", given.known, given.present, typical)
        return Levels(self._tree, given.names, labelled(known, f"{self._name}, held to the data"), given.present)

    @cached_property
    def _names(self) -> list[str]:
        """The levels that a cell may name, first those of its coding, so that their positions need no second table."""
        codings = [coding for coding in self._design.codings if coding.variable.column == self._name]
        coded = [
            level for coding in codings if not coding.variable.transform for level in coding.levels or coding.ranks
        ]
        known = self._source.choices if self._source and self._is_bounded else ()
        names = dict.fromkeys([*coded, *self._design.known_levels(self._name)])
        return [name for name in names if name in known] if known else list(names)

    def _known_words(self) -> Node:
        """The position of a cell's text: by its exact spelling, or else regardless of case, or else by its number."""
        tree = self._tree
        exact = {name: float(position) for position, name in enumerate(self._names, 1)}
        codes = {code: exact[label] for code, label in self._rules.labels if label in exact}
        loose = _unambiguous((key, position) for name, position in exact.items() for key in _loose_keys(name))
        if loose.keys() - {BLANK_LEVEL} == _TRUTHS.keys():  # some databases hold true and false as 1 and 0
            codes |= {f"{number:.0f}": loose[truth] for truth, number in _TRUTHS.items()}
        by_number = _unambiguous((repr(_number_in(name)), position) for name, position in (codes | exact).items())
        loosely = tree.match(tree.call("folded", self.text), loose)
        loosely = tree.call("fill", loosely, _by_number(tree, self.given, by_number))
        return tree.call("fill", tree.match(self.text, codes | exact), loosely)

    def _present(self) -> Node:
        """1 where a cell has text that does not stand for a blank, as NA does."""
        words = {"", *SHEET_ERRORS, *(() if self._na_is_level else NA_WORDS)}
        words |= {f"{code:.12g}" for code in self._missing_codes}
        tree = self._tree
        is_word = tree.match(self.text, dict.fromkeys(sorted(words - set(self._names)), 1.0))
        is_space = tree.match(tree.call("folded", self.text), {"": 1.0})
        is_filled = tree.call("same", self.text, self.text)
        present = formula(tree, "if_equal(fill(x, fill(y, 0)), 0, z, blank)", is_word, is_space, is_filled)
        return labelled(present, f"{self._name}: filled in")
