"""Which columns start set aside, and the candidate terms that the rest give."""

from collections.abc import Collection, Iterator, Mapping
from itertools import combinations

from mlr_core.base import limits, text
from mlr_core.base.errors import ChoiceError, DataError, unknown_name
from mlr_core.base.notes import Note
from mlr_core.choices.recipe import Missing, Preparing, Term, Variable
from mlr_core.choices.recipe.preparing import ORDER_KINDS
from mlr_core.choices.recipe.reading import Kinds
from mlr_core.choices.recipe.terms import is_inline
from mlr_core.data.preparing.computing import definitions_in
from mlr_core.data.preparing.summary import Summary
from mlr_core.data.preparing.survey import Survey, is_category
from mlr_core.data.series import Calendar
from mlr_core.data.series.recognising import calendars_of_terms
from mlr_core.reading import Source

BY_CHOICE = "set aside by choice"
FOR_BLANKS = "its blanks would cost"
_BEARABLE_LOSS_SHARE = 0.1
_BEARABLE_LOSS_ROWS = 20


def named_columns(choices: Preparing) -> list[str]:
    """Columns that a term names. Only the user sets those aside."""
    return list(dict.fromkeys(column for term in choices.named_terms for column in term.columns))


def check_names(choices: Preparing, kinds: Kinds) -> None:
    """Refuse choices that name an unknown column, or give a column a role that its kind cannot have."""
    for column in (*choices.roles, *named_columns(choices), *(rule.column for rule in choices.rules)):
        if column not in kinds:
            raise unknown_name("column", column, kinds)
    for role, name in (("target", choices.target), ("weights column", choices.weights)):
        may_have_levels = role == "target" and name and (kinds[name] != "text" or choices.event is not None)
        if name is not None and (
            kinds[name] == "date" or (is_category(name, kinds[name], choices) and not may_have_levels)
        ):
            numbers = [other for other, kind in kinds.items() if kind == "number" and other != name]
            example = f", such as {text.quoted(numbers[-1])}" if numbers else ""
            held = {"date": "dates", "text": "text"}.get(kinds[name], "categories")
            raise DataError(f"The {role} {text.quoted(name)} holds {held}; choose a column of numbers{example}.")
    if choices.order is not None and kinds[choices.order] not in ORDER_KINDS:
        raise DataError(
            f"{text.quoted(choices.order)} holds words, which would be taken in alphabetical order; "
            "order the rows by a column of dates or numbers, or sort the file."
        )
    for column in choices.absorb:
        if column in (choices.target, choices.weights):
            role = choices.roles[column]
            raise ChoiceError(f"{text.quoted(column)} is absorbed, so it cannot be the {role} too; choose one.")
    if any(choices.target in term.columns for term in choices.terms or ()):
        raise ChoiceError(f"{text.quoted(str(choices.target))} is the target, so it cannot be a term too; remove it.")


def columns_to_survey(choices: Preparing, kinds: Kinds) -> list[str]:
    """The columns that may end up in the model, in the table's order."""
    wanted = {*choices.roles, *named_columns(choices)}
    if choices.terms is None:
        wanted |= {name for name, kind in kinds.items() if kind != "text" or _text_is_wanted(name, choices)}
    return [name for name in kinds if name in wanted]


def _text_is_wanted(column: str, choices: Preparing) -> bool:
    rule = choices.rule(column)
    return rule.role == "use" or rule.categorical or rule.merge_below > 0


def blank_policy(column: str, kinds: Kinds, choices: Preparing) -> Missing:
    """What happens to a column's blanks: its own rule, or else the default for its kind and role."""
    if column in (choices.target, choices.weights, *choices.clusters, *choices.absorb) or kinds[column] == "date":
        return "drop"
    category = is_category(column, kinds[column], choices)
    # A calculation inside a term is no column to fill: the columns that it reads are.
    follows_default = not category and (choices.fill_apart or not is_inline(column))
    policy = choices.rule(column).missing or (choices.missing if follows_default else "drop")
    if category and policy in ("median", "mean"):
        raise ChoiceError(f"The category {text.quoted(column)} has no {policy}; fill it with its most frequent level.")
    if policy == "level" and (not category or choices.rule(column).ranks):
        raise ChoiceError(f"{text.quoted(column)} is used as a number, so blanks cannot be a level; fill or drop them.")
    return policy


def set_aside(
    choices: Preparing, kinds: Kinds, survey: Survey, rows: int, from_target: Collection[str] = ()
) -> dict[str, str]:
    """The columns that start set aside, each with its reason.

    `rows` counts the rows that have a target, and `from_target` are the columns computed from it.
    """
    named = named_columns(choices)
    considered = [name for name in (kinds if choices.terms is None else named) if name != choices.target]
    reasons = {name: BY_CHOICE for name in considered if choices.rule(name).role == "aside"}
    if leak := next((name for name in from_target if name in named and name not in reasons), None):
        raise ChoiceError(
            f"{text.quoted(leak)} is computed from the target, so it cannot explain it; remove that term."
        )
    reasons |= {
        name: "it is computed from the target" for name in from_target if name in considered and name not in reasons
    }
    # On its own, an absorbed column is no term, whatever its role says.
    crossed = {column for term in choices.named_terms if len(term.parts) > 1 for column in term.columns}
    reasons |= {
        name: "its effects are absorbed" for name in choices.absorb if name in considered and name not in crossed
    }
    optional = [name for name in considered if name not in reasons and choices.rule(name).role == "auto"]
    optional = [name for name in optional if name not in named]
    reasons |= {name: reason for name in optional if (reason := _why_unusable(name, choices, kinds, survey))}

    costly = {name for name in considered if name not in reasons and survey.columns[name].blanks}
    costly = {name for name in costly if blank_policy(name, kinds, choices) == "drop"}
    loose = [name for name in optional if name in costly and choices.rule(name).missing is None]
    # Rows that the user's own choices cost are no reason to set anything aside.
    bearable = max(_BEARABLE_LOSS_SHARE * rows, _BEARABLE_LOSS_ROWS) + survey.rows_lost(costly - set(loose))
    cost = {name: survey.rows_lost({name}) for name in loose}
    for name in sorted(loose, key=lambda name: cost[name])[::-1]:
        if survey.rows_lost(costly) <= bearable:
            break
        costly.remove(name)
        reasons[name] = f"{FOR_BLANKS} {text.count(cost[name], 'row')}; fill them to use it"
    return {name: reasons[name] for name in kinds if name in reasons}


def _why_unusable(column: str, choices: Preparing, kinds: Kinds, survey: Survey) -> str | None:
    """Why a column starts set aside; None if it can be used."""
    if column in (choices.weights, *choices.clusters):
        return f"it holds the {'weights' if column == choices.weights else 'clusters'}"
    if kinds[column] == "date":
        if column == choices.order:
            return "it holds dates, which give the order in time; a trend or a season can use them"
        return "it holds dates; use their year, month, weekday or elapsed days"
    if column not in survey.columns:
        return "it is text with over half its values distinct"
    summary = survey.columns[column]
    if not summary.present:
        return "it is blank in every row"
    if summary.constant and not (summary.blanks and choices.rule(column).missing == "level"):
        return "it is constant"
    if column in survey.identifiers and not choices.rule(column).categorical:
        return "it is an identifier"
    if (levels := _levels_after_merging(summary, choices.rule(column).merge_below)) > limits.MAX_UNASKED_LEVELS:
        return f"it has {levels:,} levels; merge the rare ones to use it"
    return None


def _levels_after_merging(summary: Summary, merge_below: int) -> int:
    return sum(rows >= merge_below for rows in summary.counts.values())


def inline_columns(source: Source, choices: Preparing) -> set[str]:
    """The columns that are calculations inside terms, and so no candidates of their own."""
    return {each.name for each in definitions_in(source)} - {each.name for each in choices.compute}


def candidate_terms(choices: Preparing, source: Source, aside: Mapping[str, str]) -> tuple[list[Term], list[Note]]:
    """The terms in the order they are fitted, main effects first, and a note for any part that had to be added."""
    kinds = source.kinds
    inline = inline_columns(source, choices)
    calendars = calendars_of_terms(source, choices)
    plain = [name for name, kind in kinds.items() if kind != "date" or choices.rule(name).role == "use"]
    plain = [name for name in plain if name not in inline]
    asked = [*(map(Term.over, plain) if choices.terms is None else choices.terms), *choices.extra_terms]
    usable = [term for term in asked if not any(name in aside or name == choices.target for name in term.columns)]
    resolved = [
        Term.over(*dict.fromkeys(_resolved(part, choices, kinds, calendars) for part in term.parts)) for term in usable
    ]
    given = {frozenset(term.parts) for term in resolved}
    terms: dict[frozenset[Variable], Term] = {}
    notes = []
    for term in resolved:
        added = {frozenset(part.parts): part for part in parts_of(term)}
        added = {key: part for key, part in added.items() if key not in given and key not in terms}
        # The effects hold an absorbed part already, so adding it changes nothing.
        if news := [part.name for part in added.values() if part.name not in choices.absorb]:
            parts = text.names(news)
            notes.append(
                Note(f"Added {parts}, since {text.quoted(term.name)} needs its parts in the model.", "parts_added")
            )
        terms |= added
        terms.setdefault(frozenset(term.parts), term)
    notes += _absorbed_number_notes(terms.values(), choices, kinds)
    return sorted(terms.values(), key=lambda term: len(term.parts)), notes


def _absorbed_number_notes(terms: Collection[Term], choices: Preparing, kinds: Kinds) -> Iterator[Note]:
    """A note for each column that is absorbed by level but multiplied as a number, since it could mean either."""
    for column in choices.absorb:
        crossed = [term.name for term in terms if len(term.parts) > 1 and Variable(column=column) in term.parts]
        if crossed and not is_category(column, kinds[column], choices):
            sentence = (
                f"{text.quoted(column)} is absorbed level by level, but is a number in {text.names(crossed, most=3)}. "
                "For a coefficient at each of its levels, treat it as a category."
            )
            yield Note(sentence, "absorbed_number", column)


def parts_of(term: Term) -> Iterator[Term]:
    """The lower-order terms that must be in a model with this one, so that its meaning does not depend on where zero
    is.
    """
    yield from (Term.over(part.base) for part in term.parts if part.power > 1)
    for size in range(1, len(term.parts)):
        yield from (Term.over(*parts) for parts in combinations(term.parts, size))


def _resolved(variable: Variable, choices: Preparing, kinds: Kinds, calendars: Mapping[str, Calendar]) -> Variable:
    """The variable under its column's rule, checked against the column's kind."""
    column = variable.column
    kind = kinds[variable.column]
    rule = choices.rule(column)
    category = is_category(column, kind, choices) and not rule.ranks
    if variable.transform is None and not category and (transform := "days" if kind == "date" else rule.transform):
        variable = variable.but(transform=transform)
    if variable.function.time_term:
        variable = variable.but(transform=_form_of(variable, calendars[column]))
    if (variable.function.takes == "date") != (kind == "date"):
        needs = "a column of numbers" if kind == "date" else "a column of dates"
        raise ChoiceError(f"{text.quoted(variable.name)} needs {needs}, which {text.quoted(column)} is not.")
    has_levels = category or bool(variable.function.levels)
    if (category and variable.transform) or (has_levels and variable != variable.straight):
        raise ChoiceError(f"{text.quoted(variable.name)} needs numbers, but {text.quoted(column)} gives categories.")
    return variable


def _form_of(variable: Variable, calendar: Calendar) -> str:
    """The transform that a trend, a season or yearly waves are at the step of their column."""
    form = calendar.form_of(variable.function.time_term)
    if form is None:
        raise ChoiceError(f"{text.quoted(variable.name)} has no cycle to follow, with one row {calendar.pace}.")
    most_pairs = int(calendar.periods_a_year // 2)
    if variable.function.time_term == "fourier" and (variable.spline or 0) > 2 * most_pairs:
        raise ChoiceError(
            f"One row {calendar.pace} can show at most {most_pairs} pairs of waves a year; ask for fewer."
        )
    return form
