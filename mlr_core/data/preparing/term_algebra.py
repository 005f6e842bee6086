"""Wilkinson's algebra of terms, as in R: + − : * / ^ and brackets, with 1 and 0 for the intercept."""

from collections.abc import Iterable, Sequence

from mlr_core.base import limits
from mlr_core.base.errors import ChoiceError, LimitError
from mlr_core.choices.recipe import Variable

Token = Variable | str
"""An operator, a bracket or a number; '' stands for no terms."""
Product = frozenset[Variable]
_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2, ":": 3, "^": 4}
_MOST_PRODUCTS = 5 * limits.MAX_CODED_COLUMNS


def expand(tokens: Sequence[Token]) -> tuple[list[Product], bool]:
    """The products in order, and whether there is an intercept.

    Tokens that make no formula are a SyntaxError, whose `offset` is the first token that was not read.
    """
    algebra = _Algebra(tokens)
    try:
        products = algebra.sum(0, adding=True, depth=0)
        if algebra.rest:
            raise SyntaxError
    except SyntaxError as error:
        error.offset = len(tokens) - len(algebra.rest)
        raise
    return products, algebra.intercept


class _Algebra:
    """Reads a formula's tokens from left to right, by precedence climbing, into lists of products."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self.rest = list(reversed(tokens))
        self.intercept = True

    def _take(self) -> Token:
        if not self.rest:
            raise SyntaxError
        return self.rest.pop()

    def sum(self, least: int, adding: bool, depth: int) -> list[Product]:
        """Read an operand, then every operator that binds at least as tightly as `least`.

        `adding` is False on the right of a minus. The last 1 or 0 that is added or taken away decides the intercept.
        """
        if depth > limits.MAX_EXPRESSION_DEPTH:
            raise LimitError("The formula has too many brackets inside one another; write it with fewer.")
        left = self._operand(adding, depth)
        while self.rest and isinstance(operator := self.rest[-1], str) and _PRECEDENCE.get(operator, -1) >= least:
            self._take()
            if operator == "^":
                left = _power(left, self._take())
            else:
                left = _combined(
                    operator, left, self.sum(_PRECEDENCE[operator] + 1, adding != (operator == "-"), depth + 1)
                )
        return left

    def _operand(self, adding: bool, depth: int) -> list[Product]:
        """Read a variable, a signed operand, a formula in brackets, or the 1 or 0 that sets the intercept."""
        match token := self._take():
            case Variable():
                return [frozenset([token])]
            case "(":
                inner = self.sum(0, adding, depth + 1)
                if self._take() != ")":
                    raise SyntaxError
                return inner
            case "+" | "-":
                return _combined(token, [], self.sum(_PRECEDENCE["*"], adding != (token == "-"), depth + 1))
            case "0" | "1":
                self.intercept = adding == (token == "1")
                return []
            case "":
                return []
        self.rest.append(token)
        raise SyntaxError


def _combined(operator: str, left: list[Product], right: list[Product]) -> list[Product]:
    """The products that an operator makes of its two sides."""
    match operator:
        case "+":
            return _distinct([*left, *right])
        case "-":
            gone = set(right)
            return [each for each in left if each not in gone]
        case ":":
            return _crossed(left, right)
        case "*":
            return _distinct([*left, *right, *_crossed(left, right)])
    return _distinct([*left, *_crossed([frozenset[Variable]().union(*left)], right)])


def _crossed(left: list[Product], right: list[Product]) -> list[Product]:
    if len(left) * len(right) > _MOST_PRODUCTS:
        raise LimitError(f"The formula expands to over {limits.MAX_CODED_COLUMNS:,} terms; cross fewer columns.")
    return _distinct(one | other for one in left for other in right)


def _power(terms: list[Product], exponent: Token) -> list[Product]:
    """The terms with all their interactions up to this order, as `(a + b + c)^2` gives."""
    if len(terms) == 1:  # in the algebra of terms, x^2 is just x
        raise ChoiceError("In a formula, ^ crosses terms and does not raise one to a power; write I(x^2).")
    if not (isinstance(exponent, str) and exponent.isascii() and exponent.isdigit() and exponent.strip("0")):
        raise SyntaxError
    result = terms
    for _ in range(min(int(exponent.lstrip("0")[:4]), len(terms)) - 1):
        result = _distinct([*result, *_crossed(result, terms)])
    return result


def _distinct(products: Iterable[Product]) -> list[Product]:
    return list(dict.fromkeys(products))
