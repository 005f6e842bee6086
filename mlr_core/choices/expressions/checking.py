"""Hold an expression against the columns: every name is known, and numbers, dates and texts are not mixed up."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Literal

from mlr_core.base import text
from mlr_core.base.errors import unknown_name
from mlr_core.base.values import label_of, level_key
from mlr_core.choices.expressions.conditions import why_no_condition
from mlr_core.choices.expressions.functions import ALL, FUNCTIONS
from mlr_core.choices.expressions.parser import ExpressionError, parse
from mlr_core.choices.expressions.tree import COMPARISONS, Call, Name, Node, Number, Rule, Text, quoted_name, written
from mlr_core.choices.transforms import DATE_PARTS

Type = Literal["number", "date", "text"]
Levels = Callable[[str], Sequence[str] | None]
"""A column's distinct values as labels, where they are known."""
_HOLDS = {"number": "numbers", "date": "dates", "text": "text"}


def checked(
    typed: str, kinds: Mapping[str, str], levels: Levels | None = None, what: str = "column"
) -> tuple[Node, Type]:
    """The tree as it is to be evaluated, and the type of its result. `kinds` are those of a table's columns.

    A date in quotes becomes its number of days, and a level takes the spelling that the data has.
    """
    return _Checker(typed, kinds, levels or (lambda column: None), what).check(parse(typed))


def checked_loosely(typed: str, kinds: Mapping[str, str], levels: Levels | None, what: str) -> tuple[Node, Type]:
    """Check an expression in which names with spaces may lack their backticks: a second attempt adds them."""
    for attempt in (typed, _with_backticks(typed, kinds)):
        try:
            return checked(attempt, kinds, levels, what)
        except ExpressionError as error:
            fault = error
    if re.fullmatch(r"\d,\d", fault.typed[fault.at - 1 : fault.at + 2]):
        raise ExpressionError.where(fault.typed, fault.at, "write a number without commas, as in 300000.5")
    raise fault


def _with_backticks(typed: str, names: Iterable[str]) -> str:
    awkward = [name for name in names if quoted_name(name) != name and not re.fullmatch(r"[\d\W]*", name)]
    longest_first = "|".join(map(re.escape, sorted(awkward, key=len, reverse=True))) or "(?!)"
    pattern = rf"""(?<![\w.])({longest_first})(?![\w.])|`[^`]*`|"[^"]*"|'[^']*'"""
    return re.sub(pattern, lambda found: quoted_name(found[1]) if found[1] else found[0], typed)


def is_bare_date(typed: str) -> bool:
    """Whether a text is a date without a time of day."""
    try:
        date.fromisoformat(typed)
    except ValueError:
        return False
    return True


def _is_day(node: Node) -> bool:
    return isinstance(node, Number) and node.date is not None and is_bare_date(node.date)


def _days_apart_from_moments(call: Call) -> Call:
    """A list that holds both whole days and moments becomes two lists, since each has its own rule."""
    if call.function != "in" or call.rule != "day":
        return call
    subject, *options = call.arguments
    days = [each for each in options if _is_day(each)]
    moments = [each for each in options if not _is_day(each)]
    if not (days and moments):
        return call
    on_a_day = replace(call, arguments=(subject, *days))
    at_a_moment = replace(call, arguments=(subject, *moments), rule="decimal")
    return Call("or", (on_a_day, at_a_moment), call.at)


@dataclass(frozen=True)
class _Checker:
    """Walks a parsed tree, refusing unknown names and mixed types, and giving each call its rule for decimals."""

    typed: str
    kinds: Mapping[str, str]
    levels: Levels
    what: str
    exact: bool = False
    """Inside `exact()`, values are taken as they are stored, and any number but 0 counts as true."""

    def check(self, node: Node) -> tuple[Node, Type]:
        """A node as it is to be evaluated, and the type of its result."""
        match node:
            case Number():
                return node, "number"
            case Text():
                return node, "text"
            case Name(name):
                if name not in self.kinds:
                    raise self._error(node, self._unknown(name))
                types: dict[str, Type] = {"number": "number", "date": "date"}
                return node, types.get(self.kinds[name], "text")
            case _:
                return self._call(node)

    def _error(self, node: Node, fault: object) -> ExpressionError:
        return ExpressionError.where(self.typed, node.at, str(fault))

    def _unknown(self, name: str) -> str:
        if longer := next((each for each in self.kinds if each.startswith(f"{name} ")), None):
            return f"there is no {self.what} {text.quoted(name)}; write {quoted_name(longer)}"
        for column in (each for each, kind in self.kinds.items() if kind == "category"):
            if name in (self.levels(column) or ()):
                return (
                    f"there is no {self.what} {text.quoted(name)}; a level goes in quotes, as in {written(Text(name))}"
                )
        return str(unknown_name(self.what, name, self.kinds))

    def _call(self, node: Call) -> tuple[Node, Type]:
        """Check a function or an operator: its number of arguments, their types, and the rule for decimals that it
        follows.
        """
        if (function := ALL.get(node.function)) is None or (node.function == "negative" and len(node.arguments) > 1):
            raise self._error(node, unknown_name("function", node.function, FUNCTIONS))
        if not function.fewest <= len(node.arguments) <= function.most:
            wanted = f"{function.fewest} to {function.most}" if function.fewest < function.most else function.most
            raise self._error(node, f"{node.function}() takes {wanted} {'value' if wanted == 1 else 'values'}")
        if node.function == "exact":
            inner, its_type = replace(self, exact=True).check(node.arguments[0])
            return replace(node, arguments=(inner,)), its_type
        arguments = [self.check(each) for each in node.arguments]
        self._expect_conditions(node, [each for each, _ in arguments])
        if node.function not in ("==", "!=", "in", "is_blank", "ifelse", "number"):
            arguments = [self._as_number(*each) for each in arguments]
        if node.function in (*COMPARISONS, "in", "min", "max"):
            arguments = self._alike(node, arguments)
        elif node.function == "ifelse":
            self._expect(node, arguments[:1], "number")
            arguments[1:] = self._alike(node, arguments[1:])
        elif node.function == "-":
            arguments = self._with_dates(arguments)
        result = self._result(node, arguments)
        call = replace(node, arguments=tuple(each for each, _ in arguments), rule=self._rule(node, arguments))
        return _days_apart_from_moments(call), result

    def _expect_conditions(self, node: Call, arguments: list[Node]) -> None:
        if self.exact or node.function not in ("and", "or", "not", "ifelse"):
            return
        for argument in arguments[:1] if node.function == "ifelse" else arguments:
            if fault := why_no_condition(argument, self.kinds, self.levels, beside=arguments):
                raise self._error(argument, fault)

    def _rule(self, node: Call, arguments: list[tuple[Node, Type]]) -> Rule:
        """How a call treats its numbers: as stored, as decimals, as times or as whole days."""
        types = {its for _, its in arguments}
        if self.exact or "text" in types:
            return "exact"
        if node.function in ("+", "-"):
            counts_days = any(isinstance(each, Call) and each.function == "days" for each, _ in arguments)
            return "time" if "date" in types or counts_days else "decimal"
        if node.function in (*COMPARISONS, "in") and any(_is_day(each) for each, _ in arguments):
            return "day"
        return "decimal"

    def _result(self, node: Call, arguments: list[tuple[Node, Type]]) -> Type:
        """The type of a call's result. Arguments of the wrong type are refused."""
        match node.function, [its for _, its in arguments]:
            case ("==" | "!=" | "in" | "is_blank", _) | ("<" | "<=" | ">" | ">=" | "-", ["date", "date"]):
                return "number"
            case ("+" | "-", ["date", "number"]) | ("+", ["number", "date"]) | ("min" | "max", ["date", *_]):
                return "date"
            case "number", ["text"] if isinstance(node.arguments[0], Name):
                return "number"
            case "ifelse", [_, branches, _]:
                return branches
        self._expect(node, arguments, "date" if node.function in DATE_PARTS else "number")
        return "number"

    def _expect(self, node: Call, arguments: list[tuple[Node, Type]], wanted: Type) -> None:
        for argument, found in arguments:
            if found != wanted:
                name = "-" if node.function == "negative" else node.function
                fault = f"{text.quoted(name)} needs {_HOLDS[wanted]}, but {written(argument)} holds {_HOLDS[found]}"
                raise self._error(argument, fault)

    def _alike(self, node: Call, arguments: list[tuple[Node, Type]]) -> list[tuple[Node, Type]]:
        """The arguments converted to one type, so that they can be compared."""
        arguments = self._with_dates(arguments)
        if node.function in ("==", "!=", "in"):
            for column in [each.name for each, its in arguments if isinstance(each, Name) and its == "text"]:
                arguments = [self._as_level(each, column) or (each, its) for each, its in arguments]
        self._expect(node, arguments, arguments[0][1])
        return arguments

    def _as_number(self, node: Node, found: Type) -> tuple[Node, Type]:
        """A category whose levels are all numbers, such as a postal code, as those numbers. Any other node stays."""
        levels = self.levels(node.name) if isinstance(node, Name) and found == "text" else None
        if levels and all(isinstance(level_key(level), float) for level in levels):
            return Call("number", (node,), node.at), "number"
        return node, found

    def _with_dates(self, arguments: list[tuple[Node, Type]]) -> list[tuple[Node, Type]]:
        """The arguments with their texts read as dates, if any of them is a date."""
        if all(its != "date" for _, its in arguments):
            return arguments
        return [(self._as_date(each), "date") if isinstance(each, Text) else (each, its) for each, its in arguments]

    def _as_date(self, node: Text) -> Number:
        try:
            moment = datetime.fromisoformat(node.value).replace(tzinfo=None)
        except ValueError:
            raise self._error(node, 'write a date as "2024-12-31"') from None
        return Number((moment - datetime(1970, 1, 1)).total_seconds() / 86_400, node.at, node.value)

    def _as_level(self, node: Node, column: str) -> tuple[Node, Type] | None:
        """A literal as a level of this column, in the data's spelling; None if the node is no literal."""
        if not isinstance(node, Number | Text):
            return None
        level = label_of(node.value)
        known = self.levels(column)
        if known is not None and level not in known:
            if len(alike := [each for each in known if level_key(each) == level_key(level)]) != 1:
                raise self._error(node, unknown_name("level", level, known, text.quoted(column)))
            level = alike[0]
        return Text(level, node.at), "text"
