"""R-style formulas to Terms. Formulaic parses the algebra; nothing the user typed is evaluated."""

import ast
import re
from collections.abc import Callable, Collection
from typing import Any

from mlr_core import limits, text, transforms
from mlr_core.errors import ChoiceError, LimitError, MlrError, unknown_name
from mlr_core.recipe import Recipe, Term, Variable

_MAX_CHARACTERS = 20_000
_AS_CATEGORY = ("C", "factor", "as.factor")
_WHAT_WORKS = "a formula can use log(x), sqrt(x), scale(x), I(x^2), C(x), a:b and a * b"
_EXAMPLE = "write it like y ~ a + log(b) + `two words`"
_NAME = re.compile(r"`(?P<quoted>(?:[^`]|``)*)`|(?P<bare>(?:[^\W\d]|\.(?=[^\W\d]))[\w.]*)(?P<call>\s*\()?|(?<![\w.])\.")


def with_formula(recipe: Recipe, formula: str, columns: Collection[str], usable: Callable[[str], list[str]]) -> Recipe:
    """The recipe with the formula's target and candidates. `usable(target)` gives the columns that `.` stands for."""
    if len(formula) > _MAX_CHARACTERS:
        raise LimitError(f"The formula is over {_MAX_CHARACTERS:,} characters; name the terms as a list instead.")
    left, tilde, right = _split(formula)
    if not tilde or not left.strip() or not right.strip():
        raise ChoiceError(f"The formula needs a target, ~ and the terms; {_EXAMPLE}.")
    parser = _Parser(columns)
    target = _as_target(*parser.terms(left), left)
    terms, intercept = parser.terms(right, lambda: usable(target.column))
    for column in parser.categorical:
        recipe = recipe.with_rule(column, categorical=True)
    recipe = recipe.with_preparing(target=target.column, target_transform=target.transform, terms=tuple(terms))
    return recipe.with_modelling(intercept=intercept)


def parse_term(name: str, columns: Collection[str]) -> Term:
    """A column's exact name, or one term as the tables print it, such as `log(R&D Spend)` or `bmi:smoker`."""
    if name in columns:
        return Term.over(name)
    if not re.search(r"[(:`]", name):
        raise unknown_name("column", name, columns)
    if "`" not in name:
        known = "|".join(map(re.escape, sorted(columns, key=len, reverse=True)))
        name = re.sub(rf"(?<![^(:])({known})(?![^):^ ])", lambda found: f"`{found[0]}`", name)
    parser = _Parser(columns)
    try:
        terms, _ = parser.terms(name)
    except ChoiceError:
        if "`" in name:
            raise
        raise unknown_name("column", name, columns) from None
    if len(terms) != 1 or parser.categorical:
        raise ChoiceError(f"{text.quoted(name)} is not one term; give it in a formula instead.")
    return terms[0]


def _split(formula: str) -> tuple[str, str, str]:
    tilde = re.sub(r"`[^`]*`", lambda name: "_" * len(name[0]), formula).find("~")
    return (formula, "", "") if tilde < 0 else (formula[:tilde], "~", formula[tilde + 1 :])


def _as_target(terms: list[Term], intercept: bool, typed: str) -> Variable:
    """`y - 1` parses as `y` without an intercept."""
    target = terms[0].parts[0] if intercept and len(terms) == 1 and len(terms[0].parts) == 1 else None
    if target is None or target.power > 1 or target.transform not in (None, *transforms.FOR_TARGET):
        forms = text.listing((each.label("y") for each in transforms.FOR_TARGET.values()), "or")
        raise ChoiceError(f"The target {text.quoted(typed.strip())} must be one column y, or {forms}.")
    return target


class _Parser:
    """Names become `v0`, `v1`… before parsing, since formulaic reads what is inside a call as Python."""

    def __init__(self, columns: Collection[str]) -> None:
        self.columns = columns
        self.aliases: dict[str, str] = {}
        self.categorical: list[str] = []

    def terms(self, typed: str, dot: Callable[[], list[str]] = list) -> tuple[list[Term], bool]:
        from formulaic.errors import FormulaicError
        from formulaic.parser import DefaultFormulaParser

        plain = _NAME.sub(lambda found: self._plain_name(found, dot), typed)
        if stray := re.search(r"[^\w\s+\-*:^/(),]", plain):
            raise ChoiceError(f"The formula cannot use {text.quoted(stray[0])}; put a name with symbols in backticks.")
        parser = DefaultFormulaParser(feature_flags=set())
        try:
            if _expanded_size(tree := parser.get_ast(plain)) > 5 * limits.MAX_CODED_COLUMNS:
                raise LimitError(
                    f"The formula expands to over {limits.MAX_CODED_COLUMNS:,} terms; cross fewer columns."
                )
            parsed: Any = parser.get_terms(plain)
            products = [[factor.expr for factor in term.factors] for term in parsed.root]
            terms = [[self._variable(factor) for factor in product] for product in products if product != ["1"]]
        except MlrError:
            raise
        except (FormulaicError, SyntaxError, RecursionError, ValueError, TypeError, AttributeError, StopIteration):
            raise ChoiceError(f"Cannot make sense of {text.quoted(typed.strip()[:80])}; {_EXAMPLE}.") from None
        # R orders an interaction's parts as they first appear in the formula.
        columns = list(self.aliases)
        order = list(dict.fromkeys(variable for parts in terms for variable in parts))
        order.sort(key=lambda variable: columns.index(variable.column))
        return [Term.over(*sorted(set(parts), key=order.index)) for parts in terms], _has_intercept(tree, True)

    def _plain_name(self, found: re.Match[str], dot: Callable[[], list[str]]) -> str:
        if found["call"]:
            function = found["bare"].removeprefix("np.")
            if function not in (*transforms.TRANSFORMS, *_AS_CATEGORY, "I"):
                raise ChoiceError(f"{text.quoted(found['bare'])} is not a known function; {_WHAT_WORKS}.")
            return "C(" if function in _AS_CATEGORY else f"{function}("
        if found[0] == ".":
            return f"({' + '.join(map(self._alias, dot())) or '1'})"
        return self._alias(found["bare"] or found["quoted"].replace("``", "`"))

    def _alias(self, column: str) -> str:
        if column not in self.columns:
            hint = next((name for name in self.columns if name.startswith(column) and not name.isidentifier()), None)
            if column and hint:
                raise ChoiceError(
                    f"There is no column {text.quoted(column)}; in a formula, write `{hint}` in backticks."
                )
            raise unknown_name("column", column, self.columns)
        return f" {self.aliases.setdefault(column, f'v{len(self.aliases)}')} "

    def _variable(self, expression: str) -> Variable:
        columns = {alias: column for column, alias in self.aliases.items()}

        def read(node: ast.expr) -> Variable:
            if transformed := _as_transform(node, columns):
                return transformed
            match node:
                case ast.Name(id=alias) if alias in columns:
                    return Variable(column=columns[alias])
                case ast.Call(func=ast.Name(id="I"), args=[inner]):
                    return read(inner)
                case ast.Call(func=ast.Name(id="C"), args=[ast.Name() as inner]):
                    self.categorical.append(read(inner).column)
                    return read(inner)
                case ast.Call(func=ast.Name(id=function), args=[ast.Name() as inner]):
                    return read(inner).but(transform=function)
                case ast.BinOp(left=inner, op=ast.BitXor() | ast.Pow(), right=ast.Constant(value=int(power))):
                    base = read(inner)
                    return base.but(power=base.power * power)
            typed = re.sub(r"\bv\d+\b", lambda alias: columns.get(alias[0], alias[0]), expression)
            raise ChoiceError(f"{text.quoted(typed)} is not supported; {_WHAT_WORKS}.")

        return read(ast.parse(expression.strip(), mode="eval").body)


def _as_transform(node: ast.expr, columns: dict[str, str]) -> Variable | None:
    """A transform of one column, spelt as it is printed, such as `log(v0 + 1)`."""
    match node:
        case ast.Call(args=[ast.BinOp(left=ast.Constant(), op=ast.Add()) as total]):
            total.left, total.right = total.right, total.left
    typed = ast.unparse(node)
    for alias in columns.keys() & set(re.findall(r"\w+", typed)):
        for function in transforms.TRANSFORMS.values():
            if function.label(alias) == typed:
                return Variable(column=columns[alias], transform=function.name)
    return None


def _has_intercept(node: Any, so_far: bool, adding: bool = True) -> bool:
    """As in R, the last 1 or 0 that is added or taken away decides, inside brackets too."""
    if not hasattr(node, "args"):
        return adding if str(getattr(node, "token", "")) == "1" else so_far
    for place, argument in enumerate(node.args[:1] if node.operator.symbol in ("^", "**") else node.args, 1):
        taken_away = node.operator.symbol == "-" and place == len(node.args)
        so_far = _has_intercept(argument, so_far, adding != taken_away)
    return so_far


def _expanded_size(node: Any) -> int:
    """An upper bound on the products that expanding this part of a formula goes through."""
    if not hasattr(node, "args"):
        return 1
    sizes = [_expanded_size(argument) for argument in node.args]
    first, last = sizes[0], sizes[-1]
    match node.operator.symbol:
        case "^" | "**":
            if first == 1:  # in the algebra of terms, x^2 is just x
                raise ChoiceError("In a formula, ^ crosses terms and does not raise one to a power; write I(x^2).")
            exponent = str(getattr(node.args[1], "token", ""))
            return int(first ** min(int(exponent), 20))
        case "*":
            return first + last + first * last
        case ":":
            return first * last
    return sum(sizes)
