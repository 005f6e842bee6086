"""Sensitivity: the current terms under the other choices that a reasonable analyst might have made."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from mlr_core import progress
from mlr_core.analysis.model import Model
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.errors import MlrError
from mlr_core.base.notes import Note
from mlr_core.base.parallel import one_blas_thread
from mlr_core.base.public import Shown
from mlr_core.base.values import blanks_of
from mlr_core.choices.recipe import Recipe
from mlr_core.choices.recipe.terms import is_inline
from mlr_core.data import capabilities
from mlr_core.data.preparing.steps import CLEANING
from mlr_core.data.preparing.steps.fences import can_be_fenced
from mlr_core.data.preparing.survey import is_category
from mlr_core.model.printing import naming
from mlr_core.validation.remedies.offers import order_repeats
from mlr_core.validation.replay import with_fixed_candidates
from mlr_core.validation.term_estimates import term_estimates

AS_CHOSEN = "As chosen"
_NEWEY_WEST = "Newey–West errors"
_MEANINGS = {
    "Blanks filled": "Blanks are filled with the median, or in a category with its most frequent level.",
    "Outliers removed": "Outliers are the rows outside the IQR fences of the model's numeric predictors.",
    "Extreme targets removed": "Extreme targets lie outside the target's fences; removing them flattens the slopes.",
}


@dataclass(frozen=True, eq=False, repr=False)
class Sensitivity(Shown):
    """The estimates and tests of the current terms under each of several choices.

    Attributes
    ----------
    table : DataFrame
        The estimates and tests under each `choice`, the study's own first. `differs` marks another conclusion.
    rows : dict of int
        The number of rows in use under each choice.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> study = mlr.Study(mlr.samples.startups(), "Profit")
    >>> mlr.validation.sensitivity(study).fragile
    []
    """

    _public = "table rows fragile sentence method notes"

    table: pd.DataFrame
    rows: dict[str, int]
    alpha: float
    notes: tuple[Note, ...]
    folded: tuple[str, ...] = ()
    """Curves and categories of many levels, which are shown by their test alone."""

    @property
    def fragile(self) -> list[str]:
        """The terms whose conclusion (significant or not, and then its sign) depends on a choice."""
        return list(self.table.term[self.table.whole & self.table.differs].unique())

    @property
    def sentence(self) -> str:
        """The verdict in words: which conclusions depend on a choice, and which survive them all."""
        own = self.table[self.table.whole & (self.table.choice == AS_CHOSEN)]
        if len(self.rows) == 1 or not own.p.notna().any():
            return "There is no conclusion to put to the test: no term has a p-value under another choice."
        firm = own[~own.term.isin(self.fragile)]
        groups = {"significant": firm.term[firm.p < self.alpha], "non-significant": firm.term[firm.p >= self.alpha]}
        survivors = "; ".join(
            f"{text.names(terms, most=4)} {'stays' if len(terms) == 1 else 'stay'} {verdict}"
            for verdict, terms in groups.items()
            if len(terms)
        )
        if not self.fragile:
            return f"Every conclusion survives the other choices: {survivors}."
        changes = text.listing(map(self._change, self.fragile), most=3)
        verb = "depends" if len(self.fragile) == 1 else "depend"
        others = "The other survives" if len(firm) == 1 else "The others survive"
        rest = f" {others}: {survivors}." if survivors else ""
        return f"{text.count(len(self.fragile), 'conclusion')} {verb} on the choices: {changes}.{rest}"

    def _change(self, term: str) -> str:
        """Describe the first choice that changes the conclusion about a term."""
        rows = self.table[self.table.whole & (self.table.term == term)]
        own = rows.iloc[0]
        other = rows[rows.differs].iloc[0]
        if other.p >= self.alpha:
            what = "is no longer significant"
        elif own.p < self.alpha:
            what = "changes sign"
        else:
            what = "becomes significant"
        # The choice's name goes into the middle of a sentence, where only a proper name keeps its capital.
        choice = other.choice if other.choice == _NEWEY_WEST else other.choice[0].lower() + other.choice[1:]
        return f"{text.quoted(term)} {what} with {choice} ({text.p_statement(other.p)})"

    @property
    def method(self) -> str:
        """How the figures were reached, in words."""
        level = text.number(self.alpha)
        return f"The same terms, refitted with one choice changed at a time. Significant means p < {level}."


@one_blas_thread()
def sensitivity(study: Study) -> Sensitivity:
    """Refit the current terms, without searching again, under each other choice that changes anything.

    Parameters
    ----------
    study : Study
        The study whose current model is tested.

    Returns
    -------
    Sensitivity

    Examples
    --------
    >>> import mlr_core as mlr
    >>> study = mlr.Study(mlr.samples.startups(), "Profit")
    >>> list(mlr.validation.sensitivity(study).rows)
    ['As chosen', 'Outliers removed', 'Robust (HC3) errors']
    """
    capabilities.require("sensitivity", study)
    model = study.model
    alpha = study.recipe.modelling.alpha
    own = term_estimates(model)
    others = dict(other_choices(study))
    tables = {AS_CHOSEN: own}
    rows = {AS_CHOSEN: model.n}
    notes = []
    for choice, recipe in progress.each(others.items(), "Trying other choices"):
        try:
            refitted = _refit(study, recipe)
        except MlrError as error:
            notes.append(Note(f"{text.quoted(choice)} could not be tried: {error.sentence}", code="refused"))
        else:
            if refitted.n == model.n and recipe.preparing != study.recipe.preparing:
                notes.append(Note(f"{text.quoted(choice)} is not shown, as it changes no row.", code="no_change"))
            else:
                tables[choice] = term_estimates(refitted, like=model)
                rows[choice] = refitted.n
    marked = {choice: table.assign(differs=_differs(own, table, alpha)) for choice, table in tables.items()}
    table = pd.concat(marked, names=["choice"]).reset_index()
    notes += _notes(model, table, list(rows))
    return Sensitivity(table, rows, alpha, tuple(notes), folded=tuple(naming.folded(model)))


def _refit(study: Study, recipe: Recipe) -> Model:
    """Fit the study's current terms under another recipe. The rows are prepared again only if it needs that."""
    recipe = recipe.with_modelling(solver="exact")
    same_rows = recipe.preparing == study.recipe.preparing
    pool = study.under(recipe) if same_rows else Study(study.source, recipe=recipe)
    return Model.of(pool, [name for name in study.model.terms if name in pool.candidates])


def _differs(own: pd.DataFrame, other: pd.DataFrame, alpha: float) -> pd.Series:
    """Flag the rows in which significance differs, or in which a significant estimate has the other sign."""
    significance_differs = (own.p < alpha) != (other.p < alpha)
    sign_differs = (own.p < alpha) & (own.estimate * other.estimate < 0)
    return (significance_differs | sign_differs) & own.p.notna() & other.p.notna()


def _notes(model: Model, table: pd.DataFrame, choices: list[str]) -> Iterator[Note]:
    yield from (Note(meaning, code="meaning") for choice, meaning in _MEANINGS.items() if choice in choices)
    if untested := list(table.term[table.whole & table.p.isna()].unique()):
        yield Note(f"Some choices give no test of {text.names(untested)}; they do not count either way.", "untested")
    if model.selected:
        yield Note("The terms were chosen by looking at this data, so all these p-values are optimistic.", "optimistic")


def other_choices(study: Study) -> Iterator[tuple[str, Recipe]]:
    """Yield the name and the recipe of each choice worth trying: for blanks, for outliers and for standard errors."""
    recipe = with_fixed_candidates(study)
    yield from _blanks(study, recipe)
    yield from _outliers(study, recipe)
    errors = study.recipe.modelling.se
    if errors != "classical":
        yield "Classical errors", study.recipe.with_modelling(se="classical")
    if not errors.startswith("hc"):
        yield "Robust (HC3) errors", study.recipe.with_modelling(se="hc3")
    if recipe.preparing.cluster and errors != "cluster":
        yield "Clustered errors", study.recipe.with_modelling(se="cluster")
    elif recipe.preparing.order and errors != "hac" and not order_repeats(study):
        yield _NEWEY_WEST, study.recipe.with_modelling(se="hac")


def _blanks(study: Study, recipe: Recipe) -> Iterator[tuple[str, Recipe]]:
    """Yield the recipes that drop the blanks which are filled, and that fill those which are dropped."""
    prepared, kinds = study.prepared, study.source.kinds
    frame = capabilities.frame_for("sensitivity", prepared.source)
    training = prepared.rules.without(*CLEANING).used(frame)
    inputs = [name for name, each in prepared.design.input_of.items() if each.kind != "date" and not is_inline(name)]
    predictors = [name for name in inputs if name not in prepared.choices.roles]
    with_blanks = [name for name in predictors if blanks_of(frame[name])[training].any()]
    dropped = filled = recipe
    for column in with_blanks:
        if column in prepared.rules.fills:
            dropped = dropped.with_rule(column, missing="drop")
        else:
            category = is_category(column, kinds[column], prepared.choices)
            filled = filled.with_rule(column, missing="mode" if category else "median")
    if dropped != recipe:
        yield "Blanks dropped", dropped
    if filled != recipe:
        yield "Blanks filled", filled


def _outliers(study: Study, recipe: Recipe) -> Iterator[tuple[str, Recipe]]:
    """Yield the recipes that bring removed rows back, and that remove the outliers which are kept."""
    prepared, choices = study.prepared, study.prepared.choices
    if prepared.rules.excluded:
        yield "Excluded rows back in", recipe.with_preparing(excluded_rows=())
    if prepared.rules.fences:
        unfenced = tuple(rule.but(fence=False) for rule in choices.rules)
        yield "Outliers kept", recipe.with_preparing(outliers="keep", rules=unfenced)
    if choices.outliers == "iqr":
        return
    predictors = study.model.own_design.modelled
    targets = [study.target.column] if study.design.event is None else []
    for name, columns in (("Outliers removed", predictors), ("Extreme targets removed", targets)):
        fenced = recipe
        for column in columns:
            if can_be_fenced(column, study.source, choices):
                fenced = fenced.with_rule(column, fence=True)
        if fenced != recipe:
            yield name, fenced
