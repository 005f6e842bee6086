"""From what was typed to a tree, by precedence climbing. `^` binds as in R: tighter than a minus, and to the right."""

import math
import re
from functools import lru_cache
from typing import NamedTuple, NoReturn

from mlr_core.base import limits, text
from mlr_core.base.errors import ChoiceError, LimitError
from mlr_core.choices.expressions.tree import (
    BARE_NAME,
    COMPARISONS,
    KEYWORDS,
    PRECEDENCE,
    Call,
    Name,
    Node,
    Number,
    Text,
)

_TOKEN = re.compile(
    rf"""\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)|(?P<word>{BARE_NAME})|`(?P<name>(?:[^`]|``)*)`
    |(?P<text>"(?:[^"]|"")*"|'(?:[^']|'')*'|“[^”]*”)|(?P<mark>\*\*|[=!<>]=|<>|&&|\|\||%in%|\S))""",
    re.VERBOSE,
)
# As people who come from R, Python or a spreadsheet write them.
_SPELLINGS = {"=": "==", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">=", "**": "^", "−": "-", "×": "*", "%in%": "in"}
_SPELLINGS |= {"&": "and", "&&": "and", "|": "or", "||": "or", "!": "not"}
_SHOWN_BEFORE = 24


class ExpressionError(ChoiceError):
    """A refusal of an expression. `at` is the fault's place in `typed`, and `fault` the message without it."""

    def __init__(self, message: str, typed: str = "", at: int = 0, fault: str = "") -> None:
        super().__init__(message)
        self.typed = typed
        self.at = at
        self.fault = fault

    @classmethod
    def where(cls, typed: str, at: int, fault: str) -> "ExpressionError":
        """The refusal of a fault at one place, quoting the text around it."""
        start = max(0, at - _SHOWN_BEFORE)
        shown = f"{'…' if start else ''}{typed[start:at]}▸{typed[at : at + _SHOWN_BEFORE]}"
        more = "…" if at + _SHOWN_BEFORE < len(typed) else ""
        fault = fault if fault[-1] in ".?" else f"{fault}."
        message = f"At {text.quoted(shown + more)}: {fault[0].lower()}{fault[1:]}"
        return cls(message, typed, at, fault[0].upper() + fault[1:])


class _Token(NamedTuple):
    kind: str
    value: str
    at: int


@lru_cache(maxsize=256)
def parse(typed: str) -> Node:
    """The tree of an expression as it was typed. Its names and types are not yet checked."""
    if len(typed) > limits.MAX_EXPRESSION_CHARACTERS:
        raise LimitError(
            f"The expression is over {limits.MAX_EXPRESSION_CHARACTERS:,} characters; build it from several columns."
        )
    parser = _Parser(typed)
    node, _ = parser.expression(0, 0)
    if parser.next.kind != "end":
        parser.refuse(f"{text.quoted(parser.next.value)} cannot follow here; put a name with spaces in backticks")
    return node


def parse_definition(typed: str) -> tuple[str, str]:
    """The name and the expression in a definition such as 'age = 2015 - built'."""
    found = re.fullmatch(r"\s*(?:`((?:[^`]|``)+)`\s*|([^=<>!`]+))=(?!=)(.*)", typed, re.DOTALL)
    if found is None or not (name := (found[1] or found[2]).replace("``", "`").strip()):
        raise ChoiceError(f"{text.quoted(typed[:60])} needs a name and an expression, as in 'age = 2015 - built'.")
    return name, found[3].strip()


def _tokens(typed: str) -> list[_Token]:
    tokens = []
    for found in _TOKEN.finditer(typed.rstrip()):
        kind = str(found.lastgroup)
        value = found[kind]
        at = found.end() - len(found[0].lstrip())
        if kind == "word" and value.lower() in KEYWORDS:
            kind = "mark"
            value = value.lower()
        tokens.append(_Token(kind, _SPELLINGS.get(value, value) if kind == "mark" else value, at))
    return [*tokens, _Token("end", "", len(typed))]


class _Parser:
    """Reads the tokens from left to right. Each method gives a node with its depth, so that no tree gets too deep."""

    def __init__(self, typed: str) -> None:
        self.typed = typed
        self._tokens = _tokens(typed)[::-1]

    @property
    def next(self) -> _Token:
        return self._tokens[-1]

    def refuse(self, fault: str) -> NoReturn:
        raise ExpressionError.where(self.typed, self.next.at, fault)

    def _take(self, *marks: str) -> _Token | None:
        return self._tokens.pop() if self.next.kind == "mark" and self.next.value in marks else None

    def expression(self, least: int, nesting: int) -> tuple[Node, int]:
        """Read an operand, then every operator that binds at least as tightly as `least`, with its right side."""
        _check_depth(nesting)
        left, depth = self._operand(nesting)
        compared = False
        while self.next.kind == "mark" and PRECEDENCE.get(self.next.value, -1) >= least:
            operator = self.next
            own = PRECEDENCE[self.next.value]
            negated = operator.value == "not"
            if negated and (self._tokens[-2][:2] != ("mark", "in") or least > PRECEDENCE["in"]):
                break
            if compared and (negated or operator.value in (*COMPARISONS, "in")):
                self.refuse("join two comparisons with “and”, as in 1 < x and x < 5")
            del self._tokens[-2 if negated else -1 :]
            compared = negated or own == PRECEDENCE["in"]
            if negated or operator.value == "in":
                left = Call("in", (left, *self._options()), operator.at)
                if negated:
                    left = Call("not", (left,), operator.at)
                depth += 2
            else:
                right_precedence = PRECEDENCE["negative"] if operator.value == "^" else own + 1
                right, right_depth = self.expression(right_precedence, nesting + 1)
                left = Call(operator.value, (left, right), operator.at)
                depth = max(depth, right_depth) + 1
            _check_depth(depth)
        return left, depth

    def _operand(self, nesting: int) -> tuple[Node, int]:
        """Read a value, a function call, a signed operand or an expression in brackets."""
        if sign := self._take("-", "+", "not"):
            operand, depth = self.expression(PRECEDENCE["not" if sign.value == "not" else "negative"], nesting + 1)
            if sign.value == "-" and isinstance(operand, Number):
                return Number(-operand.value, sign.at), 0
            function = {"-": "negative", "not": "not"}.get(sign.value)
            return (Call(function, (operand,), sign.at), depth + 1) if function else (operand, depth)
        if self._take("("):
            inner = self.expression(0, nesting + 1)
            self._close(")")
            return inner
        token = self._value()
        if token.kind == "word" and self._take("("):
            arguments = [self.expression(0, nesting + 1)]
            while self._take(","):
                arguments.append(self.expression(0, nesting + 1))
            self._close(")")
            nodes, depths = zip(*arguments, strict=True)
            return Call(token.value, nodes, token.at), max(depths) + 1
        return _leaf(token), 0

    def _value(self) -> _Token:
        kind, value, _ = self.next
        if kind == "end":
            self.refuse("a number, a name or a text is missing")
        if kind == "mark":
            closes = value in "\"'`“"
            self.refuse("this quote is never closed" if closes else f"{text.quoted(value)} cannot stand here")
        if kind == "number" and not math.isfinite(float(value)):
            self.refuse("this number is too large")
        return self._tokens.pop()

    def _options(self) -> list[Node]:
        """Read the list after `in`, written with square brackets or as R's `c(…)`."""
        if self.next[:2] == ("word", "c"):
            self._tokens.pop()
        if (opening := self._take("[", "(")) is None:
            self.refuse('a list must follow “in”, such as ["north", "south"]')
        options = [self._option()]
        while self._take(","):
            options.append(self._option())
        self._close("]" if opening.value == "[" else ")")
        return options

    def _option(self) -> Node:
        sign = "-" if self._take("-") else ""
        if self.next.kind not in (("number",) if sign else ("number", "text")):
            self.refuse("a list holds numbers, or texts in quotes")
        token = self._value()
        return _leaf(token._replace(value=sign + token.value))

    def _close(self, bracket: str) -> None:
        if not self._take(bracket):
            self.refuse(f"{text.quoted(bracket)} is missing")


def _leaf(token: _Token) -> Node:
    if token.kind == "number":
        return Number(float(token.value), token.at)
    if token.kind == "text":
        return Text(token.value[1:-1].replace(token.value[0] * 2, token.value[0]), token.at)
    return Name(token.value.replace("``", "`"), token.at)


def _check_depth(depth: int) -> None:
    if depth > limits.MAX_EXPRESSION_DEPTH:
        raise LimitError(
            f"The expression has more than {limits.MAX_EXPRESSION_DEPTH} steps inside one another; "
            "build it from several columns."
        )
