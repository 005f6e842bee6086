"""Terms and coefficients in words, without the syntax of a formula: '(bmi at least 30) × (smoker: yes)'."""

import re
from collections.abc import Callable, Sequence

from mlr_core.base import text
from mlr_core.choices.expressions.tree import PRECEDENCE, Call, Name, Node, Number, Text
from mlr_core.choices.labels import ColumnLabels
from mlr_core.choices.recipe import Variable
from mlr_core.model.fitting import FitResult

Part = tuple[Variable, str | None]
"""A variable, with a level if it is a dummy."""

_OPERATORS = {
    ">=": "at least",
    ">": "over",
    "<=": "at most",
    "<": "under",
    "==": "is",
    "!=": "is not",
    "-": "−",
    "*": "×",
    "/": "÷",
}
_FUNCTIONS = {
    "sqrt": "square root",
    "log10": "base-10 log",
    "log2": "base-2 log",
    "exp": "exponential",
    "abs": "size",
    "min": "the lesser",
    "max": "the greater",
}
_AFTER_ARGUMENT = {
    "center": "less its mean",
    "scale": "in standard deviations",
    "is_blank": "is blank",
    "days": "in days",
}
_POWERS = {2.0: "squared", 3.0: "cubed"}


def of_expression(node: Node, labels: ColumnLabels) -> str:
    """An expression in words, with the reader's labels for its columns.

    >>> of_expression(Call("log", (Call("+", (Name("children"), Number(1.0))),)), ColumnLabels())
    'log of (children + 1)'
    """

    def words(part: Node, least: int = 0) -> str:
        """A part in words, in brackets if it binds less tightly than `least`."""
        said = of_expression(part, labels)
        binds = PRECEDENCE.get(part.function) if isinstance(part, Call) else None
        return f"({said})" if binds is not None and binds < least else said

    tightest = PRECEDENCE["^"]
    match node:
        case Number(date=str(date)):
            return date
        case Number(value):
            return text.number(text.Ungrouped(value) if abs(value) < 10_000 else value, 10)
        case Text(value):
            return value
        case Name(name):
            return labels.name(name)
        case Call("exact", (inner,)):
            return words(inner)
        case Call("ns", (inner, _)):
            return f"curve in {words(inner, tightest)}"
        case Call("lag", (inner, Number(periods))):
            return f"{words(inner, tightest)} {text.count(int(periods), 'period')} earlier"
        case Call("diff", (inner, *periods)):
            over = "".join(f" over {words(count)} periods" for count in periods)
            return f"change in {words(inner, tightest)}{over}"
        case Call("adstock", (inner, *rate)):
            return f"{words(inner, tightest)} with carry-over" + "".join(f" of {words(share)}" for share in rate)
        case Call("fourier", (inner, Number(waves))):
            return f"{'waves over the' if waves else 'time of'} year of {words(inner)}"
        case Call("trend" | "season" as function, (inner,)):
            return f"{function} in {words(inner)}"
        case Call("in", (subject, *options)):
            return f"{words(subject)} is {text.listing(map(words, options), 'or', most=20)}"
        case Call("not" | "negative" as operator, (operand,)):
            return f"{'not ' if operator == 'not' else '−'}{words(operand, PRECEDENCE['+'] + 1)}"
        case Call("^", (base, Number(power))) if power in _POWERS:
            return f"{words(base, tightest)} {_POWERS[power]}"
        case Call("^", (base, exponent)):
            return f"{words(base, tightest)} to the power {words(exponent, tightest)}"
        case Call("min" | "max" as function, (inner, Number() as limit)):
            return (
                f"{words(inner, tightest)} {'capped at' if function == 'min' else 'raised to at least'} {words(limit)}"
            )
        case Call("ifelse", (test, then, otherwise)):
            return f"{words(then)} if {words(test)}, else {words(otherwise)}"
        case Call(operator, (left, right)) if operator in PRECEDENCE:
            own = PRECEDENCE[operator]
            return f"{words(left, own)} {_OPERATORS.get(operator, operator)} {words(right, own + 1)}"
        case Call(function, (inner,)) if function in _AFTER_ARGUMENT:
            return f"{words(inner, tightest)} {_AFTER_ARGUMENT[function]}"
        case _:
            arguments = text.listing(words(argument, tightest) for argument in node.arguments)
            return f"{_FUNCTIONS.get(node.function, node.function)} of {arguments}"


def of_variable(variable: Variable, labels: ColumnLabels) -> str:
    """A variable in words, such as 'log of price'. A calculation that the user labelled has that label."""
    if own_label := dict(labels.labels).get(variable.column):
        variable, labels = variable.but(column="x"), ColumnLabels((("x", own_label),))
    piece = f", piece {variable.basis}" if variable.basis else ""
    return of_expression(variable.tree, labels) + piece


def of_parts(parts: Sequence[Part], labels: ColumnLabels) -> str:
    """A product of variables in words, each with its level if it has one."""
    words = []
    for variable, level in parts:
        said = of_variable(variable, labels) + ("" if level is None else f": {level}")
        needs_brackets = len(parts) > 1 and (variable.calculation is not None or variable.basis or level is not None)
        words.append(f"({said})" if needs_brackets else said)
    return " × ".join(words)


def rewording(fits: Sequence[FitResult], keep_notation: bool = False) -> Callable[[str], str]:
    """A function that puts words in place of each term, coefficient or target that a text names as a formula does.

    The labels are those of the first fit. With `keep_notation`, names such as `log(x)` and `town[York]` stay.
    """
    labels = fits[0].labels
    plain: dict[str, str] = {}
    calculations = set[str]()
    for design in (fit.design for fit in fits):
        named = {column.name: column.parts for column in design.columns[1:]}
        named |= {name: tuple((part, None) for part in term.parts) for name, term in design.term_named.items()}
        variables = {variable for parts in named.values() for variable, _ in parts}
        named |= {form.name: ((form, None),) for variable in variables for form in (variable, variable.straight)}
        named |= {name: ((Variable(column=name), None),) for name in _inline_columns(fits[0])}
        for name, parts in named.items():
            if _is_column(parts) or (keep_notation and _is_notation(parts)):
                continue
            plain |= dict.fromkeys((name, labels.parts(name, parts)), of_parts(parts, labels))
            if len(parts) == 1 and parts[0][0].calculation is not None:
                calculations |= {name, labels.parts(name, parts)}
    target = fits[0].target
    if not plain:
        return str
    longest_first = sorted(plain, key=len, reverse=True)
    pattern = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, longest_first))})(?!\w)")

    def in_words(match: re.Match[str]) -> str:
        is_quoted = match.string[: match.start()].endswith("“")
        if match[0] in calculations and not is_quoted and match[0] != match.string:
            return f"({plain[match[0]]})"  # or “2 × I(a + b)” would change its meaning
        needs_article = not is_quoted and match[0] in (target.name, labels.variable(target))
        article = "The " if match.start() == 0 else "the "
        return (article if needs_article and target.transform and not keep_notation else "") + plain[match[0]]

    return lambda words: pattern.sub(in_words, words)


def _inline_columns(fit: FitResult) -> list[str]:
    """The calculations in any of the recipe's terms. One that the model lacks can still have cost it rows."""
    terms = fit.choices.preparing.named_terms
    return [part.column for term in terms for part in term.parts if part.calculation is not None]


def _is_column(parts: Sequence[Part]) -> bool:
    """Whether a product is one column of the data as it stands."""
    (variable, level), *others = parts
    return not others and level is None and variable.tree == Name(variable.column)


def _is_notation(parts: Sequence[Part]) -> bool:
    """Whether a product is one column, with at most a level or a function that any reader knows."""
    (variable, _), *others = parts
    is_shaped = variable.spline or variable.power > 1 or variable.function.time_term
    return not (others or is_shaped or variable.calculation is not None)
