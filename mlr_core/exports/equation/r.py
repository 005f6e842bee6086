"""An equation as an R function of a data frame, which needs no package. A blank is NA."""

import textwrap

from mlr_core.choices.expressions.decimals import SMALLEST_ROUNDED, SUM_DIGITS
from mlr_core.exports.equation.building import Equation
from mlr_core.exports.equation.steps import Language
from mlr_core.exports.equation.tree import Node
from mlr_core.exports.source_code import literal, wrapped

_TEMPLATES = {
    "number": "number({data})",
    "date": "days({data})",
    "text": "text({data})",
    **{symbol: f"{{0}} {symbol} {{1}}" for symbol in "+-*"},
    "/": "finite({0} / ({1}))",
    "sum": "({0})",
    "plus": "plus({0}, {1})",
    "negative": "-{0}",
    **{name: f"{name}({{0}})" for name in ("abs", "floor", "sin", "cos", "finite", "folded")},
    "nearest": "round({0})",
    "ln": "finite(log({0}))",
    "exp": "finite(exp({0}))",
    "sqrt": "finite(sqrt({0}))",
    "power": "power({0}, {1})",
    "fill": "fill({0}, {1})",
    "if_less": "either({0} < {1}, {2}, {3})",
    "if_equal": "either({0} == {1}, {2}, {3})",
    "lookup": "lookup({0}, {data})",
    "match": "lookup({0}, {data})",
    "piece": "findInterval({0}, {data})",
    "digits": "number({0})",
    "has_digit": 'as.numeric(grepl("[0-9]", {0}))',
    "same": "as.numeric({0} == {1})",
}
_HELPERS = {
    "folded": 'folded <- function(x) sub("[.]$", "", tolower(gsub("[[:space:]]+", " ", x)))',
    "days": """\
days <- function(x) {  # since 1970, by the date's own clock
    x <- if (inherits(x, "POSIXt")) format(x, "%Y-%m-%d %H:%M:%OS6") else sub("T", " ", text(x))
    read <- function(format) as.numeric(as.POSIXct(x, "UTC", format = format))
    fill(read("%Y-%m-%d %H:%M:%OS"), fill(read("%Y-%m-%d %H:%M"), read("%Y-%m-%d"))) / 86400
}""",
    "number": "number <- function(x) finite(as.numeric(if (is.factor(x)) as.character(x) else x))",
    "text": 'text <- function(x) ifelse(trimws(x) == "", NA_character_, trimws(x))',
    "plus": f"""\
plus <- function(a, b) {{  # rounded at the {SUM_DIGITS}th digit, so that 0.7 - 0.4 is 0.3
    scale <- 10^pmax({SUM_DIGITS - 1} - floor(log10(pmax(abs(a), abs(b), {SMALLEST_ROUNDED}))), 0)
    round((a + b) * scale) / scale
}}""",
    "power": "power <- function(x, y) finite(x^y) + 0 * (x + y)",
    "lookup": "lookup <- function(key, table) table$entries[match(key, table$keys)]",
    "fill": "fill <- function(x, otherwise) either(is.na(x), otherwise, x)",
    "either": "either <- function(test, yes, no) ifelse(rep_len(test, nrow(data)), yes, no)",
    "finite": "finite <- function(x) suppressWarnings(ifelse(is.finite(x), x, NA_real_))",
    "cells": """\
cells <- function(...) {  # a column, also under the name that read.csv gives it
    place <- na.omit(match(c(..., make.names(c(...))), names(data)))
    if (length(place)) data[[place[1]]] else stop("The data lacks the column ", c(...)[1])
}""",
}


class _R(Language):
    templates = _TEMPLATES
    helpers = _HELPERS
    assignment = "{0} <- {1}"
    blank = "NA_real_"
    addition = " +\n    "

    def __init__(self, equation: Equation) -> None:
        self._equation = equation

    def column(self, name: str) -> str:
        return f"cells({', '.join(map(_literal, self._equation.names_of(name)))})"

    def table(self, name: str, node: Node) -> str:
        if node.operation == "piece":
            return wrapped(f"{name} <- c(", map(repr, node.data), ")")
        keys, entries = zip(*node.data, strict=True)
        opening = wrapped(f"{name} <- list(keys = c(", map(_literal if node.operation == "match" else repr, keys), "),")
        return f"{opening}\n" + wrapped("    entries = c(", map(repr, entries), "))")


def _literal(plain: str) -> str:
    """A string literal. R has no text with the character 0 in it."""
    return literal(plain.replace("\0", "\ufffd"))


def r_function(equation: Equation, name: str) -> str:
    """Source code that defines one function, which gives the prediction for each row of a data frame."""
    helpers, tables, steps, result = _R(equation).statements(equation.prediction)
    body = "\n".join([*helpers, *tables, *steps, f"rep_len({result}, nrow(data))"])
    return f"{name} <- function(data) {{\n{textwrap.indent(body, '    ')}\n}}"
