"""A study: one table with one set of choices, from which models are fitted and terms are searched."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal

# First, while imports are not yet deeply nested: there Python 3.11 can take three times as long to load these two.
import pydantic.main  # noqa: F401
import scipy.special  # noqa: F401

from mlr_core.analysis.model import Model
from mlr_core.analysis.study_pool import StudyPool
from mlr_core.analysis.study_setup import Data, Setup, names_in
from mlr_core.base import text
from mlr_core.base.public import UNSET, Shown
from mlr_core.choices.recipe import Errors, Recipe
from mlr_core.data.preparing.prepared import aside_notes

# What only some studies need is imported by the method that needs it, to keep a plain fit's start short.
if TYPE_CHECKING:
    from mlr_core.analysis.mediation import Mediation


class Study(StudyPool, Shown):
    """One table with one set of choices, from which models are fitted and terms are searched.

    The rows are read once, when a number is first asked for. A keyword that is not given keeps the value that `recipe`
    has, or else the default named below.

    Parameters
    ----------
    data : path, DataFrame, dict of lists, Table or FileBlocks
        A file, or a frame of pandas, Polars, Arrow, DuckDB or Dask. `FileBlocks` reads a path in bounded memory.
    target : str, optional
        The column to explain.
    terms : list of str, optional
        The candidate terms. By default, every usable column.
    formula : str, optional
        The target and the terms at once, such as ``"log(y) ~ a + I(a^2) + b * `c d`"``.
    blocks : list of lists of str, optional
        Terms that enter step by step. Without `terms` or `formula`, they are all the terms.
    off : list of str, optional
        Candidates that the current model leaves out.
    intercept : bool, default True
        Whether the models have an intercept.
    each_dummy : bool, default False
        Make each dummy of a category a term of its own.
    compute : dict of str, optional
        New columns by name, such as ``{"age": "2015 - built"}``. Each may use those before it.
    categorical : list of str, optional
        Columns of numbers or dates to code as categories.
    reference : dict, optional
        The reference level of some categories, by column.
    family : {"auto", "linear", "logistic"}, default "auto"
        "auto" is logistic for a target of two levels, or of 0 and 1.
    event : str, number or bool, optional
        The level of the target whose probability is predicted. By default 1, true or yes, or else the rarer level.
    target_transform : str, optional
        A transform of the target, such as "log" or "sqrt".
    where : str, optional
        A condition that a row must meet, such as ``"age >= 18"``.
    exclude_rows : list of int, optional
        Rows to leave out, numbered from 1.
    missing : {"drop", "median", "mean"}, default "drop"
        What to do about a blank in a column of numbers.
    copies : {"keep", "drop"}, default "keep"
        "drop" keeps only the first of the rows that are copies of one another.
    outliers : {"keep", "iqr"}, default "keep"
        "iqr" drops the rows that have a number outside Tukey's fences.
    fence_multiplier : float, default 1.5
        How many interquartile ranges those fences lie beyond the quartiles.
    test_size : float, optional
        The share of the rows to hold out for `holdout`.
    seed : int, default 0
        The seed of the test share, the folds and the resamples.
    weights : str, optional
        The column of weights.
    cluster : str or list of str, optional
        One or two columns to cluster the errors by.
    absorb : str or list of str, optional
        Columns whose fixed effects are taken out, such as the firm.
    order : str, optional
        The column that puts the rows in time order. By default the dates of a series; "none" for no order.
    series : str, optional
        The column that tells several series apart, such as the store.
    serial : {"ar1", "level"}, optional
        Errors that fade from period to period, or that move the level for good.
    trend_pace : float, default 1
        The share of its pace, from 0 to 1, at which `trend` goes on after the last period.
    se : {"classical", "hc0", "hc1", "hc2", "hc3", "cluster", "hac"}
        The kind of standard errors. By default "classical", or with `cluster`, "cluster".
    lags : int, optional
        The number of lags of "hac" errors. By default, Newey and West's rule.
    alpha : float, default 0.05
        The significance level.
    confidence : float, default 0.95
        The level of the intervals.
    interval : {"auto", "classical", "calibrated"}, default "auto"
        The kind of prediction interval. "auto" calibrates it where the checks speak against the classical one.
    bounded : bool or {"nonlinear", "capped"}, default False
        Hold a new row's inputs and prediction to the data's range. "nonlinear" holds only the inputs along which the
        model could explode, and "capped" also lets no prediction pass the highest target.
    solver : {"exact", "gradient"}, default "exact"
        Whether to solve exactly, or by gradient descent.
    recipe : Recipe, optional
        Choices to start from.

    Attributes
    ----------
    recipe : Recipe
        All the choices, as one value.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> study = mlr.Study(mlr.samples.startups(), target="Profit", se="hc3")
    >>> study.terms
    ['R&D Spend', 'Administration', 'Marketing Spend', 'State']
    >>> study.fit(["R&D Spend"])
    <Model Profit = 52,753 + 0.7806 × R&D Spend; 50 rows, R² 0.922>
    """

    _public = """
        table recipe prepared terms model fit select suggest describe mediation entering notes holdout with_recipe
    """

    def __init__(
        self,
        data: Data,
        target: str | None = None,
        *,
        terms: Iterable[str] | None = None,
        formula: str | None = None,
        blocks: Iterable[Iterable[str]] | None = None,
        off: Iterable[str] = UNSET,
        intercept: bool = UNSET,
        each_dummy: bool = UNSET,
        compute: Mapping[str, str] | None = None,
        categorical: Iterable[str] = (),
        reference: Mapping[str, object] | None = None,
        family: Literal["auto", "linear", "logistic"] = UNSET,
        event: str | float | bool | None = UNSET,
        target_transform: str | None = UNSET,
        where: str | None = UNSET,
        exclude_rows: Iterable[int] = (),
        missing: Literal["drop", "median", "mean"] = UNSET,
        copies: Literal["keep", "drop"] = UNSET,
        outliers: Literal["keep", "iqr"] = UNSET,
        fence_multiplier: float = UNSET,
        test_size: float | None = UNSET,
        seed: int = UNSET,
        weights: str | None = UNSET,
        cluster: str | Sequence[str] | None = UNSET,
        absorb: str | Sequence[str] | None = UNSET,
        order: str | None = UNSET,
        series: str | None = UNSET,
        serial: Literal["ar1", "level"] | None = UNSET,
        trend_pace: float = UNSET,
        se: Errors = UNSET,
        lags: int | None = UNSET,
        alpha: float = UNSET,
        confidence: float = UNSET,
        interval: Literal["auto", "classical", "calibrated"] = UNSET,
        bounded: bool | Literal["nonlinear", "capped"] = UNSET,
        solver: Literal["exact", "gradient"] = UNSET,
        recipe: Recipe | None = None,
    ) -> None:
        keywords = {name: value for name, value in locals().items() if value is not UNSET and value is not self}
        setup = Setup(**keywords)
        self.source = setup.source
        self.recipe = setup.recipe
        self.parsed_formula = setup.parsed_formula
        """The formula as it was read, if one was given."""
        self._formula_notes = [*aside_notes(setup.passed_over), *setup.dummy_notes]

    @classmethod
    def of_model(cls, model: Model) -> "Study":
        """The study whose current model this is. The rows are not prepared or factored again."""
        source = model.source
        assert source is not None
        search = model.options.search
        if search and search.method == "auto" and model.asked != model.pool.current_terms:
            model = Model.of(model.pool.under(model.recipe.with_modelling(by_hand=True)))  # as `fit(terms)` makes
        study = cls(source, recipe=model.recipe)
        vars(study).update(prepared=model.prepared, factor=model.factor, model=model)
        return study

    def with_recipe(self, recipe: Recipe) -> "Study":
        """Make a study of the same data under other choices. If only `modelling` differs, the rows are not read again.

        Parameters
        ----------
        recipe : Recipe
            The choices, such as those of a model, a selection or a suggestion.

        Returns
        -------
        Study

        Examples
        --------
        >>> import mlr_core as mlr
        >>> study = mlr.Study(mlr.samples.startups(), "Profit")
        >>> study.with_recipe(study.select("backward").recipe).model.terms
        ['R&D Spend']
        """
        if recipe.reading != self.recipe.reading:
            return Study(self.source.reread(recipe.reading), recipe=recipe)
        study = Study(self.source, recipe=recipe)
        if study.recipe.preparing == self.recipe.preparing:
            stages = ("_formula_notes", "prepared", "factor")
            vars(study).update({stage: vars(self)[stage] for stage in stages if stage in vars(self)})
        return study

    def mediation(self, cause: str, through: Iterable[str], *, resamples: int = 5000) -> "Mediation":
        """Split a cause's effect into what runs through some mediators and what is direct, with bootstrap intervals.

        The current model's other terms are covariates. A cause or mediator that it lacks is added to it.

        Parameters
        ----------
        cause : str
            A number, or a category of two levels.
        through : list of str
            The mediators, which are numbers and act in parallel.
        resamples : int
            The number of bootstrap resamples.

        Returns
        -------
        Mediation

        Examples
        --------
        >>> import mlr_core as mlr
        >>> study = mlr.Study(mlr.samples.startups(), "Profit")
        >>> found = study.mediation("R&D Spend", through=["Marketing Spend"], resamples=1000)
        >>> round(found.total.estimate, 2), found.indirect.clear
        (0.78, False)
        """
        from mlr_core.analysis.mediation import mediation, recipe_with

        mediators = names_in(through)
        recipe = recipe_with(self, [cause, *mediators], list(self.source.kinds))
        study = self if recipe == self.recipe else self.with_recipe(recipe)
        return mediation(study.model, cause, mediators, resamples)

    def __repr__(self) -> str:
        return text.for_terminal(f"<Study of {self.recipe.preparing.target} in {self.source.name}>")
