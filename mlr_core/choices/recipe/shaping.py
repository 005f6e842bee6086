"""Changes to the filter, the computed columns and the absorbed ones, with the choices that hang on them."""

from collections.abc import Collection, Iterable, Mapping

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.choices import expressions
from mlr_core.choices.expressions import Call, Name, Node, Number, Text, names_in, parse, written
from mlr_core.choices.recipe import ColumnRule, Computed, Preparing, Recipe, Term
from mlr_core.choices.recipe.terms import inline_name, inline_tree


def with_filter(recipe: Recipe, condition: str) -> Recipe:
    """The recipe with this condition as its row filter. An empty one removes the filter."""
    return recipe.with_preparing(where=condition.strip() or None)


def with_column(recipe: Recipe, name: str, expression: str) -> Recipe:
    """Define a computed column, or define it anew in its old place."""
    choices = recipe.preparing
    name = " ".join(name.split())
    if not name:
        raise ChoiceError("The new column needs a name; type one.")
    defined = {each.name: each for each in choices.compute} | {name: Computed(name=name, expression=expression.strip())}
    return recipe.with_preparing(compute=tuple(defined.values()))


def without_column(recipe: Recipe, name: str) -> Recipe:
    """Remove a computed column, with its rule and its terms."""
    choices = recipe.preparing
    users = [text.quoted(each.name) for each in choices.compute if name in names_in(parse(each.expression))]
    if choices.where and name in names_in(parse(choices.where)):
        users.append("the filter")
    if name in choices.roles:
        users.append(f"the model, as its {choices.roles[name]}")
    if users:
        raise ChoiceError(f"{text.quoted(name)} is used by {text.listing(users)}; change that first.")
    choices = choices.but(compute=tuple(each for each in choices.compute if each.name != name))
    return recipe.but(preparing=_without_terms_on(choices, name).but(rules=_rules_but(choices, name)))


def with_absorbed(recipe: Recipe, column: str, absorbed: bool) -> Recipe:
    """Absorb a column, or stop absorbing it. It stays among the terms only where an interaction has it."""
    choices = recipe.preparing
    others = tuple(each for each in choices.absorb if each != column)
    if absorbed:
        choices = choices.with_rule(column, role="auto")
        if not any(len(term.parts) > 1 and column in term.columns for term in choices.named_terms):
            terms = choices.terms and tuple(term for term in choices.terms if column not in term.columns)
            extra = tuple(term for term in choices.extra_terms if column not in term.columns)
            choices = choices.but(terms=terms, extra_terms=extra)
    return recipe.but(preparing=choices.but(absorb=(*others, column) if absorbed else others))


def _without_terms_on(choices: Preparing, column: str) -> Preparing:
    def kept(terms: Iterable[Term]) -> tuple[Term, ...]:
        return tuple(term for term in terms if column not in columns_behind(term.columns, choices))

    return choices.but(terms=choices.terms and kept(choices.terms), extra_terms=kept(choices.extra_terms))


def _rules_but(choices: Preparing, column: str) -> tuple[ColumnRule, ...]:
    return tuple(rule for rule in choices.rules if column not in columns_behind([rule.column], choices))


def columns_behind(columns: Iterable[str], choices: Preparing) -> set[str]:
    """These columns, and all the columns that they are computed from."""
    defined = {each.name: each.expression for each in choices.compute}
    found = set[str]()
    waiting = list(columns)
    while waiting:
        if (column := waiting.pop()) not in found:
            found.add(column)
            tree = parse(defined[column]) if column in defined else inline_tree(column)
            waiting += names_in(tree) if tree else []
    return found


def renamed_column(column: str, names: Mapping[str, str]) -> str:
    """A column's new name. A calculation inside a term is named by its text, so it follows the columns it reads."""
    tree = None if column in names else inline_tree(column)
    if tree is None or names.keys().isdisjoint(names_in(tree)):
        return names.get(column, column)
    return inline_name(expressions.renamed(tree, names))


def renamed_in(expression: str, names: Mapping[str, str]) -> str:
    """An expression with its columns renamed. It keeps its spelling if it names none of them."""
    tree = parse(expression)
    return expression if names.keys().isdisjoint(names_in(tree)) else written(expressions.renamed(tree, names))


def fitting_expressions(choices: Preparing, columns: Collection[str]) -> Preparing:
    """The choices without the computed columns and the filter that need a column outside `columns`."""
    known = set(columns)
    kept = [each for each in choices.compute if known.issuperset([each.name, *names_in(parse(each.expression))])]
    where = choices.where if choices.where and known.issuperset(names_in(parse(choices.where))) else None
    return choices.but(compute=tuple(kept), where=where)


def among(column: str, levels: Iterable[str]) -> Node | None:
    """The condition that a category has one of these levels; None for no levels."""
    options = tuple(map(Text, levels))
    return Call("==" if len(options) == 1 else "in", (Name(column), *options)) if options else None


def between(column: str, low: float | str | None, high: float | str | None) -> Node | None:
    """The condition that a number, or a date such as '2024-12-31', is in a range; None for no bounds."""
    bounds = (
        Call(operator, (Name(column), Text(bound) if isinstance(bound, str) else Number(float(bound))))
        for operator, bound in ((">=", low), ("<=", high))
        if bound is not None
    )
    return all_of(bounds)


def all_of(conditions: Iterable[Node | None]) -> Node | None:
    """The conditions joined with `and`; None if there are none."""
    joined = None
    for each in filter(None, conditions):
        joined = each if joined is None else Call("and", (joined, each))
    return joined


def conditions_in(condition: Node) -> list[Node]:
    """The conditions that a condition joins with `and`."""
    if isinstance(condition, Call) and condition.function == "and":
        return [part for side in condition.arguments for part in conditions_in(side)]
    return [condition]


def with_condition(typed: str, column: str, condition: Node | None) -> str:
    """A filter in which `condition` replaces any earlier conditions on that column alone."""
    others = [each for each in conditions_in(parse(typed)) if names_in(each) != [column]] if typed.strip() else []
    joined = all_of([*others, *(conditions_in(condition) if condition else ())])
    return written(joined) if joined else ""
