"""The middle of an equation: computed columns. Texts are numbered there, so that every function works on numbers."""

import math
from collections.abc import Sequence
from functools import cached_property, partial, reduce

import numpy as np

from mlr_core.analysis.model import Model
from mlr_core.choices import expressions, transforms
from mlr_core.choices.expressions import Call, Name, Number, Text, evaluate, names_in
from mlr_core.choices.expressions.decimals import MAX_TOLERANCE, RELATIVE_TOLERANCE
from mlr_core.choices.expressions.tree import Rule, walk
from mlr_core.data.preparing.computing import in_order_of_computing
from mlr_core.exports.equation.formulas import call, formula, near
from mlr_core.exports.equation.reading import Levels, RawColumn, levels_of_numbers
from mlr_core.exports.equation.tree import Node, Tree, labelled
from mlr_core.questions.cases import numbers_in

_AS_STORED = {
    "==": "if_equal(x, y, 1, 0)",
    "!=": "if_equal(x, y, 0, 1)",
    "<": "if_less(x, y, 1, 0)",
    "<=": "if_less(y, x, 0, 1)",
    ">": "if_less(y, x, 1, 0)",
    ">=": "if_less(x, y, 0, 1)",
}
_AS_DECIMALS = {
    "==": "if_less(tolerance(y), abs(x - y), 0, 1)",
    "!=": "if_less(tolerance(y), abs(x - y), 1, 0)",
    "<": "if_less(x - y, -tolerance(y), 1, 0)",
    "<=": "if_less(tolerance(y), x - y, 0, 1)",
    ">": "if_less(tolerance(y), x - y, 1, 0)",
    ">=": "if_less(x - y, -tolerance(y), 0, 1)",
}
_BY_RULE: dict[Rule, dict[str, str]] = {
    "decimal": {"+": "plus(x, y)", "-": "plus(x, -y)", **_AS_DECIMALS},
    "exact": _AS_STORED,
    "time": {"+": "to_millisecond(x + y)", "-": "to_millisecond(x - y)"},
    "day": {symbol: test.replace("x", "floor(x)").replace("y", "floor(y)") for symbol, test in _AS_STORED.items()},
}
_OTHERS = {"^": "power(x, y)", "number": "x", "exact": "x"}


class Columns:
    """Every column that a model reads, raw or computed, as nodes of a tree."""

    def __init__(self, tree: Tree, model: Model, in_file_units: bool) -> None:
        self._in_file_units = in_file_units
        self._tree = tree
        self._model = model
        self._design = model.own_design
        self._raw: dict[str, RawColumn] = {}
        self._computed: dict[str, Node] = {}
        self._expressions = [each.filled_tree for each in self._design.definitions]
        self._expressions += filter(None, [self._design.condition])

    def raw(self, name: str) -> RawColumn:
        if name not in self._raw:
            self._raw[name] = RawColumn(self._tree, self._model, name, self._in_file_units)
        return self._raw[name]

    def numbers(self, name: str) -> Node:
        """A column as numbers, and a date as its days since 1970."""
        if name not in self._design.definition_of:
            return self.raw(name).numbers
        if self._holds_text(name):
            return self.levels(name).mapped(numbers_in(self._texts).tolist())
        return self._value(name)

    def levels(self, name: str) -> Levels:
        """A column as levels."""
        definition = self._design.definition_of.get(name)
        if definition is None:
            return self.raw(name).levels
        values = self._value(name)
        if not self._holds_text(name):
            return levels_of_numbers(self._tree, values, self._design.known_levels(name), definition.kind == "date")
        known = formula(self._tree, "if_less(x, 0, blank, x)", values)
        return Levels(self._tree, self._texts, known, formula(self._tree, "0 * x + 1", values))

    def expression(self, part: expressions.Node) -> Node:
        """A checked expression. A text is its number among the `_texts`."""
        tree = self._tree
        match part:
            case Number(value):
                return tree.of(value)
            case Text(value):
                return tree.of(self._code_of[value])
            case Name(name):
                return self._value(name)
            case Call("number", (Name(name),)):
                return self.numbers(name)
            case Call("in", (subject, *options)):
                return self._among(self.expression(subject), options, part.rule)
            case _:
                return self._call(part, [self.expression(argument) for argument in part.arguments])

    def _call(self, part: Call, arguments: list[Node]) -> Node:
        tree = self._tree
        name = part.function
        if written := _BY_RULE[part.rule].get(name) or _OTHERS.get(name):
            return formula(tree, written, *arguments)
        if name in transforms.TRANSFORMS:
            function = transforms.named(name)
            return tree.call("+", formula(tree, function.equation, *arguments), 1.0 if function.levels else 0.0)
        if name in ("min", "max"):
            return reduce(partial(call, tree, name), arguments)
        if name == "round" and len(arguments) == 1:
            return call(tree, name, *arguments, 0.0)
        return call(tree, name, *arguments)

    def _among(self, subject: Node, options: Sequence[expressions.Node], rule: Rule) -> Node:
        """Whether a value is in a list of constants, as 1 or 0."""
        tree = self._tree
        values = [self._constant(option) for option in options]
        values = [value for value in values if math.isfinite(value)]
        if rule == "decimal":
            found = near(tree, subject, [(x, min(RELATIVE_TOLERANCE * abs(x), MAX_TOLERANCE), 1.0) for x in values])
        else:
            found = tree.lookup(tree.call("floor", subject) if rule == "day" else subject, dict.fromkeys(values, 1.0))
        return formula(tree, "fill(x, 0 * y)", found, subject)

    def _constant(self, option: expressions.Node) -> float:
        if isinstance(option, Text):
            return self._code_of[option.value]
        return float(np.asarray(evaluate(option, lambda _: np.full(1, np.nan), 1))[0])

    def _value(self, name: str) -> Node:
        """A column as an expression reads it."""
        definition_of = self._design.definition_of
        if name not in definition_of:
            return self._coded_text(name) if self._holds_text(name) else self.raw(name).numbers
        # Its ingredients come first, in order, so that a long chain of columns needs no deep recursion.
        for definition in in_order_of_computing(name, definition_of, self._computed):
            values = self.expression(definition.filled_tree)
            if definition.kind == "date":
                values = call(self._tree, "to_moment", values)
            self._computed[definition.name] = labelled(values, definition.name)
        return self._computed[name]

    def _holds_text(self, name: str) -> bool:
        definition = self._design.definition_of.get(name)
        return (definition.kind if definition else self._kinds.get(name)) in ("category", "text")

    @cached_property
    def _kinds(self) -> dict[str, str]:
        return dict(self._design.kinds)

    @cached_property
    def _text_columns(self) -> list[str]:
        """The raw columns of text that expressions read."""
        read = dict.fromkeys(name for part in self._expressions for name in names_in(part))
        return [name for name in read if name in self._kinds and self._holds_text(name)]

    @cached_property
    def _texts(self) -> list[str]:
        """Every text that an expression can tell apart. Any other has a negative number."""
        typed = (node.value for part in self._expressions for node in walk(part) if isinstance(node, Text))
        levels = (level for name in self._text_columns for level in self.raw(name).levels.names)
        return list(dict.fromkeys([*levels, *typed]))

    @cached_property
    def _code_of(self) -> dict[str, float]:
        return {name: float(code) for code, name in enumerate(self._texts, 1)}

    @cached_property
    def _mixes_texts(self) -> bool:
        """Whether an expression passes a column's text on, or compares it with another column's."""

        def is_text(part: expressions.Node) -> bool:
            if isinstance(part, Call):
                return part.function in ("ifelse", "exact") and any(map(is_text, part.arguments[-2:]))
            return isinstance(part, Name) and self._holds_text(part.name)

        parts = [node for part in self._expressions for node in walk(part) if isinstance(node, Call)]
        compared = any(part.function in ("==", "!=") and all(map(is_text, part.arguments)) for part in parts)
        return compared or any(map(is_text, [*parts, *self._expressions]))

    def _coded_text(self, name: str) -> Node:
        """A raw column's text as its number. Two columns with the same unknown text get the same negative one."""
        tree = self._tree
        levels = self.raw(name).levels
        place = self._text_columns.index(name)
        codes = [self._code_of[level] for level in levels.names]
        unknown = tree.call("*", levels.present, -1.0 - place)
        if self._mixes_texts:
            text = self.raw(name).text
            for before, other in reversed(list(enumerate(self._text_columns[:place]))):
                is_same = tree.call("*", tree.call("same", text, self.raw(other).text), levels.present)
                unknown = formula(tree, "if_equal(fill(x, 0), 0, y, z)", is_same, unknown, -1.0 - before)
            others = {word: code for word, code in self._code_of.items() if word not in levels.names}
            unknown = tree.call("fill", tree.match(text, others), unknown)
        return labelled(tree.call("fill", levels.mapped(codes), unknown), f"{name}, numbered")
