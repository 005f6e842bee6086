"""R-style formulas to Terms, and back. Nothing that the user typed is evaluated."""

import re
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple, Self

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, LimitError, unknown_name
from mlr_core.choices import transforms
from mlr_core.choices.expressions import (
    Call,
    ExpressionError,
    Name,
    Node,
    Number,
    names_in,
    parse,
    quoted_name,
    written,
)
from mlr_core.choices.expressions.functions import FUNCTIONS
from mlr_core.choices.expressions.history import HISTORY_FUNCTIONS
from mlr_core.choices.expressions.tree import BARE_NAME
from mlr_core.choices.recipe import Recipe, Term, Variable
from mlr_core.choices.recipe.reading import Kinds
from mlr_core.choices.recipe.terms import MAX_POWER, inline_name, is_inline
from mlr_core.choices.transforms.spline import MAX_DF
from mlr_core.data.preparing.term_algebra import Product, Token, expand

_MAX_CHARACTERS = 20_000
_AS_CATEGORY = ("C", "factor", "as.factor")
_TRANSFORMS = {each.time_term or name for name, each in transforms.TRANSFORMS.items()}
_KNOWN = {*_TRANSFORMS, *FUNCTIONS, *HISTORY_FUNCTIONS, *_AS_CATEGORY, "I", "ns"}
_EXAMPLE = "write it like y ~ a + log(b) + `two words`"
_QUOTED = r"""`(?:[^`]|``)*`|"[^"]*"|'[^']*'"""
_TOKEN = re.compile(
    rf"\s*(?:`(?P<quoted>(?:[^`]|``)*)`|(?P<bare>{BARE_NAME})(?P<call>\s*\()?|(?P<mark>[0-9]+|\*\*|\S))"
)
_LEVEL = re.compile(rf"\s*\[\s*(?:(?P<quoted>{_QUOTED})\s*|(?P<bare>[^\]]+))\]")
_BARE_LEVEL = re.compile(r"[\w.+-]+(?: [\w.+-]+)*")


class Dummy(Variable):
    """One level of a category, written `region[north]`. It exists only in formulas, and never in a Recipe."""

    level: str

    @classmethod
    def of_level(cls, category: Variable, level: str) -> Self:
        return cls(**dict(category), level=level)

    @property
    def category(self) -> Variable:
        return Variable(**self.model_dump(exclude={"level"}))


class Formula(NamedTuple):
    """A formula that has been read."""

    recipe: Recipe
    """The recipe with the formula's target, and with its whole terms as the candidates."""
    tokens: list[Token]
    """The right side, from which `fitting.named_dummies` sets the switches of single dummies."""

    @property
    def names_dummies(self) -> bool:
        return any(isinstance(token, Dummy) for token in self.tokens)


def read_formula(recipe: Recipe, formula: str, kinds: Kinds, usable: Callable[[str], list[str]]) -> Formula:
    """Read a formula into a recipe. `usable(target)` gives the columns that `.` stands for."""
    if len(formula) > _MAX_CHARACTERS:
        raise LimitError(f"The formula is over {_MAX_CHARACTERS:,} characters; name the terms as a list instead.")
    left, tilde, right = _split(formula, "~")
    if not tilde or not left.strip() or not right.strip():
        raise ChoiceError(f"The formula needs a target, ~ and the terms; {_EXAMPLE}.")
    parser = _FormulaParser(kinds)
    target = _as_target(*parser.terms(left), left)
    right, bar, effects = _split(right, "|")
    absorb = parser.absorbed(effects) if bar else recipe.preparing.absorb
    tokens, starts = parser.tokens(right, lambda: [name for name in usable(target.column) if name not in absorb])
    terms, intercept = _whole_terms(tokens, starts, right)
    for column in parser.categorical:
        recipe = recipe.with_rule(column, categorical=True)
    recipe = recipe.with_preparing(
        target=target.column, target_transform=target.transform, terms=tuple(terms), absorb=absorb
    )
    return Formula(recipe.with_modelling(intercept=intercept), tokens)


def parse_term(name: str, kinds: Kinds) -> Term:
    """A column's exact name, or one term as the tables print it, such as `log(R&D Spend)` or `bmi:smoker`."""
    if name in kinds:
        return Term.over(name)
    if not re.search(r"[(:`]", name):
        raise unknown_name("column", name, kinds)
    known = "|".join(map(re.escape, sorted((each for each in kinds if not is_inline(each)), key=len, reverse=True)))
    typed = re.sub(rf"(?<![^(:])({known})(?![^):^ ,])|{_QUOTED}", lambda m: quoted_name(m[1]) if m[1] else m[0], name)
    parser = _FormulaParser(kinds)
    terms, _ = parser.terms(typed)
    if len(terms) != 1 or parser.categorical:
        raise ChoiceError(f"{text.quoted(name)} is not one term; give it in a formula instead.")
    return terms[0]


def formula_of(
    target: Variable,
    terms: Iterable[Term],
    intercept: bool,
    categorical: Collection[str] = (),
    absorb: Iterable[str] = (),
) -> str:
    """A formula that parses back to these terms. `categorical` are the numbers that are coded as categories."""
    addends = [":".join(variable_formula(part, categorical) for part in term.parts) for term in terms]
    effects = " + ".join(variable_formula(Variable(column=column)) for column in absorb)
    right = f"{' + '.join(addends) or '1'}{'' if intercept else ' - 1'}"
    return f"{variable_formula(target)} ~ {right} | {effects}" if effects else f"{variable_formula(target)} ~ {right}"


def variable_formula(variable: Variable, categorical: Collection[str] = ()) -> str:
    """One variable as a formula spells it, with backticks where its name needs them."""
    column = variable.column if is_inline(variable.column) else quoted_name(variable.column)
    label = variable.label(f"C({column})" if variable.column in categorical else column)
    if not isinstance(variable, Dummy):
        return label
    level = variable.level if _BARE_LEVEL.fullmatch(variable.level) else f"`{variable.level.replace('`', '``')}`"
    return f"{label}[{level}]"


def _split(formula: str, mark: str) -> tuple[str, str, str]:
    """A formula's text before a mark, the mark, and the text after it. Marks in quotes or brackets do not count."""
    at = next((place for place, depth, each in _unquoted(formula) if each == mark and not depth), None)
    return (formula, "", "") if at is None else (formula[:at], mark, formula[at + 1 :])


def _unquoted(typed: str, start: int = 0) -> Iterable[tuple[int, int, str]]:
    """Each character outside quotes, with its place and the number of brackets that are open after it."""
    depth = 0
    for found in re.compile(rf"{_QUOTED}|(\S)").finditer(typed, start):
        if found[1]:
            depth += {"(": 1, ")": -1}.get(found[1], 0)
            yield found.start(), depth, found[1]


def _as_target(terms: list[Term], intercept: bool, typed: str) -> Variable:
    """The target that a formula's left side gives. Anything but one column, perhaps transformed, is refused."""
    target = terms[0].parts[0] if intercept and len(terms) == 1 and len(terms[0].parts) == 1 else None
    if target is None or target.power > 1 or target.spline or target.transform not in (None, *transforms.FOR_TARGET):
        forms = text.listing((each.label("y") for each in transforms.FOR_TARGET.values()), "or")
        raise ChoiceError(f"The target {text.quoted(typed.strip())} must be one column y, or {forms}.")
    return target


def _whole_terms(tokens: list[Token], starts: list[int], typed: str) -> tuple[list[Term], bool]:
    """The terms that the tokens expand to, and whether there is an intercept. A dummy stands for its category."""
    try:
        products, intercept = expand(tokens)
    except SyntaxError as error:
        at = [*starts, len(typed)][error.offset or 0]
        message = f"Cannot make sense of {text.quoted(typed.strip()[:80])}; {_EXAMPLE}."
        raise ExpressionError(message, typed, at) from None
    variables = [each for each in dict.fromkeys(tokens) if isinstance(each, Variable)]
    if categories := {each: each.category for each in variables if isinstance(each, Dummy)}:
        products = list(dict.fromkeys(_of_categories(product, categories) for product in products))
        variables = list(dict.fromkeys(each.category if isinstance(each, Dummy) else each for each in variables))
    # R orders an interaction's parts as they first appear in the formula.
    columns = {column: at for at, column in enumerate(dict.fromkeys(each.column for each in variables))}
    order = {each: (columns[each.column], at) for at, each in enumerate(variables)}
    return [Term.over(*sorted(parts, key=order.__getitem__)) for parts in products], intercept


def _of_categories(product: Product, categories: dict[Dummy, Variable]) -> Product:
    """The product with each dummy replaced by its category."""
    whole = frozenset(categories[part] if isinstance(part, Dummy) else part for part in product)
    if len(whole) < len(product):
        term = ":".join(sorted(map(variable_formula, product)))
        raise ChoiceError(f"{text.quoted(term)} crosses a category with itself; remove that term.")
    return whole


class _FormulaParser:
    """Reads formula text into variables, and remembers the columns that `C()` makes categories."""

    def __init__(self, kinds: Kinds) -> None:
        self.kinds = kinds
        self.categorical: list[str] = []

    def terms(self, typed: str) -> tuple[list[Term], bool]:
        """The terms of a target, of absorbed effects or of one candidate's name, none of which can be a dummy."""
        tokens, starts = self.tokens(typed)
        for token, start in zip(tokens, starts, strict=True):
            if isinstance(token, Dummy):
                message = "A single dummy can only be a term on the right of ~ in a formula; name its category."
                raise ExpressionError(message, typed, start)
        return _whole_terms(tokens, starts, typed)

    def absorbed(self, typed: str) -> tuple[str, ...]:
        terms, intercept = _FormulaParser(self.kinds).terms(typed)
        if not intercept or not terms or any(term != Term.over(term.columns[0]) for term in terms):
            raise ChoiceError("After | name the columns to absorb, as in y ~ x | firm + year.")
        return tuple(term.columns[0] for term in terms)

    def tokens(self, typed: str, dot: Callable[[], list[str]] = list) -> tuple[list[Token], list[int]]:
        """The variables and operators of one side of a formula, and the place where each starts."""
        tokens = list[Token]()
        starts = list[int]()
        at = 0
        while found := _TOKEN.match(typed, at):
            at = found.end()
            start = found.end() - len(found[0].lstrip())
            if found["call"]:
                at = next((place + 1 for place, depth, _ in _unquoted(typed, at - 1) if not depth), len(typed))
            if found["mark"] == ".":
                tokens += ["(", *(each for name in dot() for each in (Variable(column=name), "+")), "", ")"]
            else:
                try:
                    tokens.append(self._token(found, typed[found.end() - 1 : at]))
                except ChoiceError as error:
                    inside = error.at if isinstance(error, ExpressionError) else 0
                    raise ExpressionError(error.sentence, typed, start + inside) from None
                if isinstance(tokens[-1], Variable) and (level := _LEVEL.match(typed, at)):
                    tokens[-1] = self._dummy(tokens[-1], level)
                    at = level.end()
            starts += [start] * (len(tokens) - len(starts))
        return tokens, starts

    def _token(self, found: re.Match[str], brackets: str) -> Token:
        if found["call"]:
            return self._call(found["bare"], brackets)
        if (mark := found["mark"]) is None:
            return self._column(found["bare"] or found["quoted"].replace("``", "`"))
        if mark.isdigit() or mark in "+-**:^/()":
            return "^" if mark == "**" else mark
        raise ChoiceError(
            f"The formula cannot use {text.quoted(mark)}; put a name with symbols in backticks, "
            "and a calculation or comparison inside I()."
        )

    def _dummy(self, category: Variable, level: re.Match[str]) -> Dummy:
        # Tables print the dummies of C(zone) as zone[3], so that spelling makes a category too.
        if category == Variable(column=category.column) and self.kinds.get(category.column) == "number":
            self.categorical.append(category.column)
        if (quoted := level["quoted"]) is None:
            return Dummy.of_level(category, level["bare"].strip())
        return Dummy.of_level(category, quoted[1:-1].replace("``", "`") if quoted[0] == "`" else quoted[1:-1])

    def _column(self, name: str) -> Variable:
        if name not in self.kinds:
            hint = next((each for each in self.kinds if each.startswith(name) and not each.isidentifier()), None)
            if name and hint:
                raise ChoiceError(f"There is no column {text.quoted(name)}; in a formula, write `{hint}` in backticks.")
            raise unknown_name("column", name, self.kinds)
        return Variable(column=name)

    def _call(self, name: str, brackets: str) -> Variable:
        if (function := name.removeprefix("np.")) not in _KNOWN:
            raise ChoiceError(
                f"{text.quoted(name)} is not a known function; a formula can use log(x), sqrt(x), center(x), "
                "ns(x, 3), I(x^2), C(x), a:b and a * b; on a series also trend(date), season(date), "
                "fourier(date, 2), lag(x, 1), diff(x) and adstock(x)."
            )
        typed = function + (re.sub(r",\s*df\s*=", ",", brackets) if function == "ns" else brackets)
        return self._variable(parse(typed))

    def _variable(self, node: Node) -> Variable:
        """The variable that a call such as `log(x)`, `ns(x, 3)` or `I(x^2)` stands for."""
        match node:
            case Name(name):
                return self._column(name)
            case Call("I", (inner,)):
                return self._variable(inner)
            case Call(function, (inner,)) if function in _AS_CATEGORY:
                self.categorical.append((variable := self._whole_column(inner)).column)
                return variable
            case Call("ns", arguments):
                return self._spline(*arguments)
            case Call("fourier", arguments):
                return self._waves(*arguments)
            case Call("trend" | "season" as function, arguments) if len(arguments) != 1:
                raise ChoiceError(f"{function}() takes just the column of dates, as in {function}(date).")
            case Call("^", (_, Number(power))) if power > MAX_POWER:
                raise LimitError(f"A power can be at most {MAX_POWER}; for a curve, use a spline such as ns(x, 3).")
            case Call("^", (inner, Number(power))) if power in range(1, MAX_POWER + 1):
                base = self._variable(inner)
                if base.spline:
                    raise ChoiceError("A spline cannot be raised to a power; give it more degrees of freedom instead.")
                return base.but(power=base.power * int(power))
            case Call(function, (inner,)) if function in _TRANSFORMS:
                return self._transformed(node) or self._whole_column(inner).but(transform=function)
        return self._whole_column(node)

    def _transformed(self, node: Call) -> Variable | None:
        """A transform that is spelt with more than its name, such as `log(x + 1)`."""
        match node.arguments:
            case (Call(operator, (Name(name), Number() as number) | (Number() as number, Name(name))),) if (
                operator == "+"
            ):
                typed = written(Call(node.function, (Call(operator, (Name("x"), number)),)))
                named = next((each.name for each in transforms.TRANSFORMS.values() if each.label("x") == typed), None)
                return self._column(name).but(transform=named) if named else None
        return None

    def _spline(self, inner: Node, *rest: Node) -> Variable:
        match rest:
            case (Number(df),) if df in range(1, MAX_DF + 1):
                variable = self._variable(inner)
                variable = self._whole_column(inner) if variable.power > 1 or variable.spline else variable
                return variable.but(spline=int(df))
        raise ChoiceError(f"A spline needs its degrees of freedom, from 1 to {MAX_DF}, as in ns(x, 3).")

    def _waves(self, inner: Node, *rest: Node) -> Variable:
        match rest:
            case (Number(pairs),) if pairs in range(1, MAX_DF // 2 + 1):
                return self._whole_column(inner).but(transform="fourier", spline=2 * int(pairs))
        raise ChoiceError(f"fourier() needs its pairs of waves, from 1 to {MAX_DF // 2}, as in fourier(date, 2).")

    def _whole_column(self, node: Node) -> Variable:
        """A column, or else a calculation as a computed column that is named by how it is written."""
        match node:
            case Name(name):
                return self._column(name)
            case Call("I", (inner,)):
                return self._whole_column(inner)
        if inline_name(node) not in self.kinds:
            for name in names_in(node):
                self._column(name)
        return Variable(column=inline_name(node))
