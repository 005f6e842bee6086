"""An equation as one SELECT. Names and levels go into sqlglot's tree as names and texts, never as code."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache, reduce

import sqlglot
from sqlglot import exp

from mlr_core import progress
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.exports.equation.building import Equation
from mlr_core.exports.equation.dialects import TEMPLATES, Dialect
from mlr_core.exports.equation.steps import needs_brackets, steps_of
from mlr_core.exports.equation.tree import READINGS, Node, needed_by

_ROWS = "new_row"
_PREFIX = "mlr_"
"""Keeps the names of the steps apart from the table's own."""
_PLACEHOLDERS = "abcd"
_MOST_NAMED_READINGS = 300
"""A wider model reads each column where it is used, since a SELECT can have only so many columns."""
_LAYERS_PLANNED_AT_ONCE = 20
"""PostgreSQL's time to plan a chain grows with the cube of its length, so a long one is cut by materialising layers."""

Layer = dict[str, exp.Expr]
"""The steps that need only earlier layers, by name."""


def select(equation: Equation, table: Sequence[str], dialect: Dialect) -> str:
    """The query that gives the columns of a table, whose name has these parts, and then `predicted`."""
    _check_names(equation.inputs, dialect)
    result = "predicted"
    while result in map(str.lower, equation.inputs):
        result = f"model_{result}"
    return _Query(equation.prediction, dialect).over(table, result).sql(dialect.sqlglot, pretty=True, copy=False)


def _check_names(columns: Sequence[str], dialect: Dialect) -> None:
    """Refuse two inputs that the database would take for one column."""
    seen: dict[bytes, str] = {}
    for column in columns:
        encoded = column.encode(errors="replace")
        other = seen.setdefault((encoded.lower() if dialect.ignores_case else encoded)[: dialect.name_bytes], column)
        if other != column:
            raise ChoiceError(f"{dialect.title} cannot tell {text.names([other, column])} apart; rename one of them.")


@lru_cache(maxsize=512)
def _parsed(template: str, dialect: str) -> exp.Expr:
    """A template's tree, with a column in the place of each argument, since every dialect can parse that."""
    return sqlglot.parse_one(re.sub(r":([a-d])\b", r"argument_\1", template), dialect)


def _number(value: float) -> exp.Expr:
    """A constant with an exponent, which makes it a floating-point number and no decimal."""
    digits = repr(abs(value)).removesuffix(".0")
    literal = exp.Literal(this=digits if "e" in digits else f"{digits}e0", is_string=False)
    return exp.Neg(this=literal) if value < 0 else literal


def _quoted(name: str) -> exp.Identifier:
    return exp.Identifier(this=name, quoted=True)


def _aliased(layer: Layer) -> list[exp.Expr]:
    return [exp.Alias(this=value, alias=exp.to_identifier(name)) for name, value in layer.items()]


def _select(columns: Sequence[exp.Expr], source: exp.Expr | None = None, steps: Sequence[exp.CTE] = ()) -> exp.Select:
    return exp.Select(
        expressions=list(columns),
        from_=None if source is None else exp.From(this=source),
        with_=exp.With(expressions=list(steps)) if steps else None,
    )


def _alias(name: str) -> exp.TableAlias:
    return exp.TableAlias(this=exp.to_identifier(name))


class _Query:
    """Spells the steps in layers, and puts them around a table."""

    def __init__(self, root: Node, dialect: Dialect) -> None:
        self._dialect = dialect
        self._templates = TEMPLATES | dict(dialect.templates)
        nodes = needed_by([root])
        are_few = sum(node.operation in READINGS for node in nodes) <= _MOST_NAMED_READINGS
        self._inlined = {node for node in nodes if node.operation in READINGS and not are_few}
        steps = steps_of(root, self._uses, lambda node: node.operation == "sum" or (are_few and bool(node.label)))
        self._names = {node: _PREFIX + name for node, name in steps.items() if node not in self._inlined}
        self._last_use: dict[str, int] = {}
        """The last layer that reads each step."""
        layers: dict[int, Layer] = defaultdict(dict)
        # A node belongs to the layer after the last of the steps that it reads.
        first_layer: dict[Node, int] = {}
        for node in progress.each(nodes, "Writing the query"):
            first_layer[node] = max((first_layer[each] + (each in self._names) for each in node.arguments), default=0)
            if node in self._names:
                layers[first_layer[node]][self._names[node]] = self._spelled(node, first_layer[node])
        self._layers = [layers[place] for place in range(len(layers))]
        self._result = exp.cast(self._spelled(root, len(layers)), "double", copy=False)

    def _uses(self, node: Node, place: int) -> int:
        """How often the SQL of a node has its argument. Some databases copy the key of a CASE into each branch."""
        if node.operation == "sum":
            return 1
        if node.operation in ("lookup", "match", "piece"):
            return len(node.data) + (node.operation == "piece")
        return self._templates[node.operation].count(f":{_PLACEHOLDERS[place]}")

    def _spelled(self, node: Node, layer: int) -> exp.Expr:
        """The SQL of one step. Steps are shallow, so this recursion is too."""
        if node.is_constant:
            return exp.cast(exp.Null(), "double") if node.data is None else _number(node.data)
        if node.operation in READINGS:
            return self._filled(node.operation, [exp.Column(this=_quoted(node.data), table=exp.to_identifier(_ROWS))])
        arguments = [self._argument(node, place, layer) for place in range(len(node.arguments))]
        if node.operation == "sum":
            return reduce(lambda total, addend: exp.Add(this=total, expression=addend), arguments)
        if node.operation in ("lookup", "match"):
            spell = self._text if node.operation == "match" else _number
            branches = [exp.If(this=spell(key), true=_number(entry)) for key, entry in node.data]
            return exp.Case(this=arguments[0], ifs=branches)
        if node.operation == "piece":
            tests: list[exp.Expr] = [exp.LT(this=arguments[0].copy(), expression=_number(edge)) for edge in node.data]
            tests.append(exp.GTE(this=arguments[0], expression=_number(node.data[-1])))
            return exp.Case(ifs=[exp.If(this=test, true=_number(float(at))) for at, test in enumerate(tests)])
        return self._filled(node.operation, arguments)

    def _argument(self, node: Node, place: int, layer: int) -> exp.Expr:
        argument = node.arguments[place]
        if name := self._names.get(argument):
            self._last_use[name] = max(layer, self._last_use.get(name, 0))
            return exp.column(name)
        spelled = self._spelled(argument, layer)
        is_quotient = argument.operation in ("plus", "date") and isinstance(spelled, exp.Binary)
        return exp.Paren(this=spelled) if is_quotient or needs_brackets(node, place) else spelled

    def _filled(self, operation: str, arguments: Sequence[exp.Expr]) -> exp.Expr:
        """An operation's template with these arguments in it."""
        filled = _parsed(self._templates[operation], self._dialect.sqlglot).copy()
        used = set()
        for placeholder in list(filled.find_all(exp.Column)):
            if placeholder.name.startswith("argument_"):
                place = _PLACEHOLDERS.index(placeholder.name[-1])
                placeholder.replace(arguments[place].copy() if place in used else arguments[place])
                used.add(place)
        return filled

    def _text(self, level: str) -> exp.Expr:
        """A level as a constant. Control characters go by number, since editors and clients change them."""
        is_national = self._dialect.sqlglot == "tsql"
        parts: list[exp.Expr] = []
        for part in filter(None, re.split(r"([\x00-\x1f\x7f])", level)) if level else [""]:
            if part == "\0" and self._dialect.sqlglot == "postgres":  # which has no such text
                return exp.Null()
            if len(part) == 1 and not part.isprintable() and part.isascii():
                parts.append(exp.Chr(expressions=[exp.Literal.number(ord(part))]))
            else:
                parts.append(exp.National(this=part) if is_national else exp.Literal.string(part))
        return reduce(lambda joined, part: exp.DPipe(this=joined, expression=part), parts)

    def over(self, table: Sequence[str], result: str) -> exp.Select:
        """The whole query. It can be made once."""
        parts = dict(zip(("this", "db", "catalog"), map(_quoted, reversed(table)), strict=False))
        rows = exp.Table(**parts, alias=_alias(_ROWS))
        own_columns = exp.Column(this=exp.Star(), table=exp.to_identifier(_ROWS))
        if not self._layers:
            return _select([own_columns, *_aliased({result: self._result})], rows)
        if self._dialect.shape == "exclude":
            return self._with_exclude(rows, result)
        if self._dialect.shape == "subquery":
            return _select([own_columns, *_aliased({result: self._for_one_row()})], rows)
        query = _select([own_columns, *_aliased({result: self._result})], rows)
        for place, layer in enumerate(self._layers):
            steps = exp.Subquery(this=_select(_aliased(layer)))
            applied = exp.Lateral(this=steps, cross_apply=True, alias=_alias(_layer_name(place)))
            query.append("joins", exp.Join(this=applied))
        return query

    def _carried(self, place: int) -> list[str]:
        """The steps of earlier layers that a layer after this one reads."""
        return [name for layer in self._layers[:place] for name in layer if self._last_use[name] > place]

    def _with_exclude(self, rows: exp.Table, result: str) -> exp.Select:
        """Each layer adds its steps to the table's columns, and takes away those that have served."""
        steps = []
        layers: list[Layer] = [*self._layers, {result: self._result}]
        for place, layer in enumerate(layers):
            served = [exp.column(name) for name, last in self._last_use.items() if last == place]
            query = _select([exp.Star(except_=served or None), *_aliased(layer)], rows)
            steps.append(exp.CTE(this=query, alias=_alias(_layer_name(place))))
            rows = exp.Table(this=exp.to_identifier(_layer_name(place)), alias=_alias(_ROWS))
        last = exp.Table(this=exp.to_identifier(_layer_name(len(self._layers))))
        return _select([exp.Star()], exp.Subquery(this=_select([exp.Star()], last, steps), alias=_alias("scored")))

    def _for_one_row(self) -> exp.Expr:
        """A subquery that works through the layers for the outer query's row."""
        steps = []
        earlier = None
        for place, layer in enumerate(self._layers):
            query = _select([*map(exp.column, self._carried(place)), *_aliased(layer)], earlier)
            # An offset keeps the database from copying each step into all that read it, which grows exponentially.
            query.limit(1, copy=False).offset(0, copy=False)
            is_kept = self._dialect.sqlglot == "postgres" and (place + 1) % _LAYERS_PLANNED_AT_ONCE == 0
            steps.append(exp.CTE(this=query, alias=_alias(_layer_name(place)), materialized=is_kept or None))
            earlier = exp.Table(this=exp.to_identifier(_layer_name(place)))
        return exp.Subquery(this=_select([self._result], earlier, steps))


def _layer_name(place: int) -> str:
    return f"{_PREFIX}layer{place + 1}"
