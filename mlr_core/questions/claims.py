"""Test claims about the coefficients, such as `TV = Radio`, alone or together."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, unknown_name
from mlr_core.base.notes import Note
from mlr_core.base.parallel import one_blas_thread
from mlr_core.base.public import Shown
from mlr_core.base.values import Floats
from mlr_core.choices.expressions import Call, ExpressionError, Name, Node, evaluate, names_in, written
from mlr_core.choices.expressions.checking import checked_loosely
from mlr_core.choices.expressions.tree import is_condition
from mlr_core.choices.recipe.shaping import conditions_in
from mlr_core.model.fitting import FitResult, inference
from mlr_core.model.printing.conditions import conditions
from mlr_core.questions import pairs

RANK_TOLERANCE = 1e-10
_OPERATORS = r"=<>!≠≤≥+\-−*×/^,"
_END_OF_OPERAND = rf"(?=\s*(?:[{_OPERATORS})]|(?:and|or)\b|&&|&\s|$))"
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
# A coefficient's name may hold spaces, a level in square brackets, and calls such as log(x + 1) or ns(log(x), 3).
_BRACKETED = r"\[[^\]]*\]|\((?:[^()]|\([^()]*\))*\)"
_ANY_NAME = rf"[^\s(){_OPERATORS}](?:{_BRACKETED}|(?!\s(?:and|or|&&?)\s)[^(){_OPERATORS}\[])*"


@dataclass(frozen=True, repr=False)
class ClaimTest(Shown):
    """A Wald test under the model's own errors, from `Model.test`. A figure that does not exist is NaN.

    Attributes
    ----------
    f, df, df_residual, p : float
        The statistic, its degrees of freedom and its p-value. For a logistic model, χ² is f × df.
    estimate, se, low, high : float
        For one claim: its left side less its right, with the error and interval of that.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
    >>> round(model.test("`R&D Spend` = 1").estimate, 2)
    -0.22
    """

    _public = "claims f df df_residual p estimate se low high notes"

    claims: tuple[str, ...]
    f: float
    df: int
    df_residual: float
    p: float
    estimate: float
    se: float
    low: float
    high: float
    notes: list[Note]
    fit: FitResult = field(compare=False)
    """The model that was asked."""


@one_blas_thread()
def wald_test(fit: FitResult, claims: Sequence[str]) -> ClaimTest:
    """Test linear claims about the coefficients together, under the model's own errors."""
    names = [column.name for column in fit.columns]
    references = [name for name in _reference_levels(fit) if name not in names]
    kinds = dict.fromkeys([*names, *references, *(alias.column.name for alias in fit.aliases)], "number")
    trees = [part for typed in claims for part in conditions_in(_parsed(typed, kinds))]
    if not trees:
        raise ChoiceError("There is no claim to test; write one such as TV = Radio.")
    if lacking := [name for tree in trees for name in names_in(tree) if name not in names and name not in references]:
        raise ChoiceError(f"{text.quoted(lacking[0])} repeats other columns, so it has no coefficient to test.")
    rows = _independent(np.array([_row(tree, names) for tree in trees]))
    on_coefficients = rows[:, :-1]
    from_slopes, constants = fit.linear_predictor.coefficient_map()
    weights = on_coefficients @ from_slopes
    offset = on_coefficients @ constants + rows[:, -1]
    used = np.flatnonzero(on_coefficients.any(axis=0)).tolist()
    test = fit.wald(weights, offset)
    columns_used = [fit.columns[at] for at in used]
    why_withheld = "" if fit.exact else inference.why_withheld(columns_used, test.df, fit.covariance, fit.design)
    if why_withheld:
        test = inference.FTest(test.df, math.nan, why_withheld)
    found = fit.estimate(weights, offset)
    one = [float(each[0]) if len(rows) == 1 else math.nan for each in (found.estimate, found.se, found.low, found.high)]
    said = tuple(written(tree).replace("==", "=") if is_condition(tree) else f"{written(tree)} = 0" for tree in trees)
    estimate, se, low, high = one
    notes = _notes(fit, used, test.withheld)
    return ClaimTest(said, test.f, test.df, found.df, fit.p_of(test), estimate, se, low, high, notes, fit)


def _parsed(claim: str, kinds: Mapping[str, str]) -> Node:
    """The claim as a tree. An unknown name is refused as that, even where the parser stumbles over its brackets."""
    try:
        return checked_loosely(claim, kinds, None, "coefficient")[0]
    except ExpressionError:
        if (name := _first_unknown_name(claim, kinds)) is None:
            raise
        raise unknown_name("coefficient", name, kinds) from None


def _first_unknown_name(claim: str, known: Collection[str]) -> str | None:
    names = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))
    readable = rf"(?:{_NUMBER}\s*)?(?:{names}){_END_OF_OPERAND}|{_NUMBER}{_END_OF_OPERAND}|(?:and|or)\b|&+"
    for operand in re.finditer(rf"{readable}|`(?P<quoted>(?:[^`]|``)*)`|(?P<bare>{_ANY_NAME})", claim):
        name = (operand["quoted"] or "").replace("``", "`") or (operand["bare"] or "").strip()
        is_constant = re.fullmatch(r"\w+\([\d.\s]*\)", name)  # such as log(2)
        if name and name not in known and not is_constant:
            return name
    return None


def _reference_levels(fit: FitResult) -> list[str]:
    """The names of the reference levels. A claim may use them, with a coefficient of zero."""
    plain = {column.parts[0][0] for column in fit.columns if len(column.parts) == 1}
    codings = (each for each in fit.own_design.codings if each.levels and each.variable in plain)
    return [fit.design.column((each.variable, each.reference)).name for each in codings]


def _row(tree: Node, names: list[str]) -> Floats:
    """The left side less the right, as a weight on each coefficient and then a constant."""
    difference = Call("-", tree.arguments) if isinstance(tree, Call) and tree.function == "==" else tree
    if is_condition(difference):
        raise ChoiceError(f"A claim says that two things are equal, and {text.quoted(written(tree))} does not; use =.")
    row = _linear(difference, names)
    if row is None or not np.isfinite(row).all():
        raise ChoiceError(
            f"{text.quoted(written(tree).replace('==', '='))} is not linear in the coefficients; "
            "add and subtract them, and multiply them only by numbers."
        )
    if not row[:-1].any():
        raise ChoiceError(f"{text.quoted(written(tree).replace('==', '='))} says nothing of any coefficient; name one.")
    return row


def _linear(node: Node, names: list[str]) -> Floats | None:
    """An expression as a weight on each coefficient and then a constant; None if it is not linear in them."""
    if isinstance(node, Name):
        return np.array([*(float(name == node.name) for name in names), 0.0])
    if not names_in(node):
        value = evaluate(node, lambda _: np.zeros(1), 1)
        return np.append(np.zeros(len(names)), value) if isinstance(value, np.ndarray) else None
    assert isinstance(node, Call)
    parts = [part for each in node.arguments if (part := _linear(each, names)) is not None]
    if len(parts) < len(node.arguments):
        return None
    match node.function, parts:
        case "negative", [operand]:
            return -operand
        case "+", [left, right]:
            return left + right
        case "-", [left, right]:
            return left - right
        case "*", [left, right] if not left[:-1].any():
            return np.asarray(left[-1] * right)
        case "*", [left, right] if not right[:-1].any():
            return np.asarray(left * right[-1])
        case "/", [left, right] if right[-1] and not right[:-1].any():
            return np.asarray(left / right[-1])
    return None


def _independent(rows: Floats) -> Floats:
    """The claims without those that follow from earlier ones. Claims that contradict each other are refused."""
    sizes = np.abs(rows).max(axis=0)
    basis = np.empty((0, rows.shape[1]))
    kept = list[int]()
    for place, row in enumerate(rows / np.where(sizes > 0, sizes, 1)):
        rest = row
        for _ in range(2):  # Gram–Schmidt on the weights, twice for its digits; the constants follow
            rest = rest - (basis[:, :-1] @ rest[:-1]) @ basis
        if (new := np.linalg.norm(rest[:-1])) > RANK_TOLERANCE * np.linalg.norm(row[:-1]):
            basis = np.vstack([basis, rest / new])
            kept = [*kept, place]
        elif abs(rest[-1]) > RANK_TOLERANCE * np.linalg.norm(row):
            raise ChoiceError("The claims contradict each other, so they cannot all be true; leave one out.")
    return rows[kept]


def _notes(fit: FitResult, places: list[int], withheld: str) -> list[Note]:
    notes = [Note(f"The test is withheld: {withheld}.", "withheld")] if withheld else []
    holds = conditions(fit)
    for place in places:
        name = fit.columns[place].name
        if name in holds:
            notes.append(Note(f"{text.quoted(name)} is the coefficient {holds[name]}.", "conditional"))
        elif repeats := fit.dependencies.aliased_with(place):
            notes.append(Note(f"{text.quoted(name)} cannot be told apart from {text.names(repeats)}.", "aliased"))
    return notes + pairs.notes_on_tests(fit)
