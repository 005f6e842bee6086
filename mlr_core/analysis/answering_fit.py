"""The questions that a fit answers about its inputs: drivers, gaps, adjusted means, slopes and claims."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import pandas as pd

from mlr_core.analysis.checked_fit import CheckedFit

# Each question is imported when it is first asked, so that a plain fit does not wait for them all.
if TYPE_CHECKING:
    from mlr_core.data.preparing.mixtures import Mixture
    from mlr_core.model.fitting.coverage import Coverage
    from mlr_core.questions.blocks import Blocks
    from mlr_core.questions.chance import Difference
    from mlr_core.questions.claims import ClaimTest
    from mlr_core.questions.gap import Gap
    from mlr_core.questions.inputs import Given, Inputs
    from mlr_core.questions.means import Means
    from mlr_core.questions.profile import Profiler
    from mlr_core.questions.region import Region
    from mlr_core.questions.slopes import Slopes


@dataclass(frozen=True, eq=False, repr=False)
class AnsweringFit(CheckedFit):
    """A fit that answers questions about its inputs. Each method hands its question to a module of `questions`."""

    def drivers(self) -> pd.DataFrame:
        """A row for each input, ranked by its effect: its share of R², its effect with an interval, and a sentence."""
        from mlr_core.questions.drivers import drivers

        return drivers(self, self.coverage).table

    def gap(self, of: str, between: Sequence[object] = ()) -> Gap:
        """The raw difference between two groups, split into what each other input explains and the rest.

        It is the first level less the second, or those named in `between`.
        """
        from mlr_core.questions.gap import gap

        return gap(self, self.pool, of, between)

    def means(self, of: str, by: str | None = None, at: Given | None = None) -> Means:
        """Each group's mean, adjusted for the other inputs, and all pairs with Tukey's correction."""
        from mlr_core.questions.means import means

        return means(self, of, by, at)

    def slopes(self, of: str, by: str | None = None, at: Given | None = None) -> Slopes:
        """The slope of a number: in each group of `by`, or at its mean and one standard deviation either side."""
        from mlr_core.questions.slopes import slopes

        return slopes(self, of, by, at)

    @property
    def blocks(self) -> Blocks[Self]:
        """The steps of a hierarchical regression: the `models` after each block, and a `table` of what each adds."""
        from mlr_core.questions.blocks import blocks

        return blocks(self, lambda terms: self.of(self.pool, terms).labelled(self.labels))

    def test(self, *claims: str) -> ClaimTest:
        """Test claims on the coefficients, such as "4 * TV = Radio". Several are tested together."""
        from mlr_core.questions.claims import wald_test

        return wald_test(self, claims)

    def difference(self, first: Given, second: Given) -> Difference:
        """How much more is predicted for the second case, with the interval of that."""
        from mlr_core.questions.chance import difference

        first_case = self.inputs.cases(self.inputs.case(first))
        second_case = self.inputs.cases(self.inputs.case(second))
        return difference(first_case, second_case)

    def profile(self, case: Given | None = None) -> dict[str, pd.DataFrame]:
        """The prediction along each input, the most important first, with the other inputs as in the case.

        Each table has the columns predicted, low, high and outside.
        """
        return {name: trace.table for name, trace in self.profiler.traces(self.inputs.case(case)).items()}

    @cached_property
    def inputs(self) -> Inputs:
        """The model's inputs, from which every question makes its cases. An input that is not given is typical."""
        from mlr_core.questions.inputs import Inputs

        return Inputs.of(self)

    @cached_property
    def profiler(self) -> Profiler:
        """The object that traces the prediction along each input, for `profile`."""
        from mlr_core.questions.profile import Profiler

        return Profiler(self.inputs, self.region)

    @cached_property
    def region(self) -> Region:
        """Where the data lies. This goes back to the rows, or to what a model file says of them."""
        from mlr_core.questions.region import Region

        # With an intercept, shares that miss their total show in the leverage.
        mixtures = () if self.intercept else self.mixtures
        if self.prepared:
            return Region.of(self.pool, self.terms, self.prepared, mixtures)
        if saved := self.pool.saved_of(self):
            return Region.of(self.pool, self.terms, saved.max_leverage, mixtures)
        of_all_candidates = self.pool.saved.max_leverage_of_all if self.pool.saved else None
        return Region.of(self.pool, self.terms, of_all_candidates, mixtures)

    @cached_property
    def coverage(self) -> Coverage:
        """Each input's percentiles, and the combinations that the data lacks: from the rows, or from a model file."""
        from mlr_core.model.fitting.coverage import Coverage
        from mlr_core.questions.coverage import measure

        if self.prepared:
            return measure(self, self.prepared)
        return (self.pool.saved.coverage if self.pool.saved else None) or Coverage()

    @cached_property
    def mixtures(self) -> list[Mixture]:
        """The sets of inputs that are shares of one total in the data."""
        from mlr_core.questions.region import mixtures_of

        return mixtures_of(self, self.pool)
