"""Hierarchical regression: the model after each block of predictors, and what each block adds."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import pandas as pd

from mlr_core.base.errors import ChoiceError
from mlr_core.base.public import Shown
from mlr_core.model.fitting import FitResult
from mlr_core.model.fitting.inference import FTest
from mlr_core.model.fitting.terms import Candidates
from mlr_core.model.printing.apa_statistics import r2_of

Fit = TypeVar("Fit", bound=FitResult)


@dataclass(frozen=True, eq=False, repr=False)
class Blocks(Shown, Generic[Fit]):
    """The steps of a hierarchical regression, all on the same rows, from `Model.blocks`.

    Attributes
    ----------
    models : dict of Model
        The model after each step, by the step's name.
    table : DataFrame
        By step: the terms that it added, r2, r2_change, and that change's test as df, df_residual, f and p.
        For a yes/no target, R² is McFadden's and f is χ² over df.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> study = mlr.Study(mlr.samples.startups(), "Profit", blocks=[["State"], ["R&D Spend"]])
    >>> study.fit().blocks.table.r2.round(2).to_dict()
    {'Step 1': 0.03, 'Step 2': 0.92}
    """

    _public = "models table"

    models: dict[str, Fit]
    table: pd.DataFrame

    @classmethod
    def of(cls, models: dict[str, Fit]) -> "Blocks[Fit]":
        """The steps through these models, each of which has the rows and all the terms of the one before."""
        rows = {}
        earlier = None
        for name, model in models.items():
            added = [term for term in model.asked if earlier is None or term not in earlier.asked]
            test = _test_of_step(earlier, model, added) if earlier else FTest(model.fit.df_model, model.fit.f)
            rows[name] = {
                "terms": added,
                "r2": r2_of(model),
                "r2_change": math.nan if earlier is None else r2_of(model) - r2_of(earlier),
                "df": test.df,
                "df_residual": model.covariance.df,
                "f": test.f,
                "p": model.p_of(test),
            }
            earlier = model
        return cls(models, pd.DataFrame.from_dict(rows, orient="index").rename_axis("name"))


def _test_of_step(earlier: FitResult, model: FitResult, added: list[str]) -> FTest:
    """The test of the terms that a step adds: the partial F or likelihood-ratio test, or Wald's under robust errors."""
    df = earlier.df_residual - model.df_residual
    if df <= 0 or model.exact:
        return FTest(df, math.nan, "it adds nothing that can be tested")
    # Under serial errors each step has a filter of its own, so their losses do not compare.
    if not model.covariance.robust and not model.design.serial:
        return FTest(df, max(earlier.rss - model.rss, 0) / df / model.dispersion)
    estimated = [term for term in added if term in model.places]
    if sum(len(model.places[term]) for term in estimated) != df:
        return FTest(df, math.nan, "its terms repeat earlier ones")
    return model.drop_test(estimated)


def terms_by_step(fit: FitResult) -> list[tuple[str, ...]]:
    """The terms that are in after each step. Those of no block enter last, and a step that adds none is skipped."""
    steps: list[tuple[str, ...]] = []
    entered: list[str] = []
    for block in fit.options.blocks:
        entered += [term for name in block for term in candidates_named(fit.candidates, name) if term in fit.asked]
        steps.append(fit.candidates.with_parts(entered))
    return [terms for terms in dict.fromkeys([*steps, fit.candidates.with_parts(fit.asked)]) if terms]


def candidates_named(candidates: Candidates, name: str) -> list[str]:
    """The candidates that a block's entry stands for. A column's name covers it under a rule's transform too."""
    return candidates.called(name) or [
        each.name for each in candidates.values() if ":".join(part.column for part in each.term.parts) == name
    ]


def has_blocks(fit: FitResult) -> bool:
    """Whether the model's terms enter in more than one step."""
    return bool(fit.options.blocks) and len(terms_by_step(fit)) > 1


def blocks(fit: Fit, fit_terms: Callable[[Sequence[str]], Fit]) -> Blocks[Fit]:
    """The steps that lead to a model. `fit_terms` fits some of its terms to its rows."""
    if not has_blocks(fit):
        raise ChoiceError("This model's terms enter all at once; put them into two blocks or more.")
    models = [*map(fit_terms, terms_by_step(fit)[:-1]), fit]
    return Blocks.of({f"Step {number}": model for number, model in enumerate(models, 1)})
