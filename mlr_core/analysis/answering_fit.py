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

    _public = "drivers gap means slopes blocks test difference profile"

    def drivers(self) -> pd.DataFrame:
        """Rank the inputs by their effect on the prediction.

        An effect is the change from an input's 10th to its 90th percentile, or between its lowest and highest level.

        Returns
        -------
        DataFrame
            A row for each input: its share of R², its effect with an interval, and a sentence.

        Examples
        --------
        >>> import mlr_core as mlr
        >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
        >>> model.drivers().sentence.iloc[0]
        'R&D Spend from 21,000 to 141,000 adds about 94,000 to Profit.'
        """
        from mlr_core.questions.drivers import drivers

        return drivers(self, self.coverage).table

    def gap(self, of: str, between: Sequence[object] = ()) -> Gap:
        """Split the raw difference between two groups into what each other input explains, and the rest.

        Parameters
        ----------
        of : str
            A category, or a number with two values.
        between : pair of levels, optional
            The gap is the first less the second. By default, the first two levels.

        Returns
        -------
        Gap

        Examples
        --------
        >>> import mlr_core as mlr
        >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
        >>> gap = model.gap("State", between=["Florida", "New York"])
        >>> round(gap.raw), round(gap.explained), round(gap.adjusted)
        (-3969, -1195, -2774)
        """
        from mlr_core.questions.gap import gap

        return gap(self, self.pool, of, between)

    def means(self, of: str, by: str | None = None, at: Given | None = None) -> Means:
        """Give each group's mean, adjusted for the other inputs, and compare all pairs with Tukey's correction.

        Parameters
        ----------
        of : str
            The category whose groups are compared.
        by : str, optional
            A second category, within each of whose groups they are compared.
        at : dict, optional
            Values at which to hold other inputs.

        Returns
        -------
        Means

        Examples
        --------
        >>> import mlr_core as mlr
        >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
        >>> model.means("State").table.estimate.round(-2).to_dict()
        {'California': 119800.0, 'Florida': 119300.0, 'New York': 122000.0}
        """
        from mlr_core.questions.means import means

        return means(self, of, by, at)

    def slopes(self, of: str, by: str | None = None, at: Given | None = None) -> Slopes:
        """Give the slope of a number, overall or at each value of a moderator.

        Parameters
        ----------
        of : str
            The input whose slope is wanted.
        by : str, optional
            The moderator: each of its groups or, for a number, its mean and one standard deviation either side.
        at : dict, optional
            Values at which to hold inputs.

        Returns
        -------
        Slopes

        Examples
        --------
        >>> import mlr_core as mlr
        >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` * State").fit()
        >>> model.slopes("R&D Spend", by="State").table.estimate.round(2).to_dict()
        {'California': 0.71, 'Florida': 0.76, 'New York': 0.89}
        """
        from mlr_core.questions.slopes import slopes

        return slopes(self, of, by, at)

    @property
    def blocks(self) -> Blocks[Self]:
        """The steps of a hierarchical regression: the `models` after each block, and a `table` of what each adds."""
        from mlr_core.questions.blocks import blocks

        return blocks(self, lambda terms: self.of(self.pool, terms).labelled(self.labels))

    def test(self, *claims: str) -> ClaimTest:
        """Test linear claims about the coefficients, by Wald's test under the model's own errors.

        Parameters
        ----------
        *claims : str
            Equations such as ``"4 * TV = Radio"``. Several are tested together.

        Returns
        -------
        ClaimTest

        Examples
        --------
        >>> import mlr_core as mlr
        >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
        >>> round(model.test("`R&D Spend` = 0.8").p, 2)
        0.61
        """
        from mlr_core.questions.claims import wald_test

        return wald_test(self, claims)

    def difference(self, first: Given, second: Given) -> Difference:
        """Say how much more is predicted for a second case than for a first, with the interval of that.

        Parameters
        ----------
        first, second : dict
            The inputs of each case. Those that are not given are typical.

        Returns
        -------
        Difference

        Examples
        --------
        >>> import mlr_core as mlr
        >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
        >>> round(model.difference({"R&D Spend": 50_000}, {"R&D Spend": 60_000}).estimate)
        7827
        """
        from mlr_core.questions.chance import difference

        first_case = self.inputs.cases(self.inputs.case(first))
        second_case = self.inputs.cases(self.inputs.case(second))
        return difference(first_case, second_case)

    def profile(self, case: Given | None = None) -> dict[str, pd.DataFrame]:
        """Trace the prediction along each input, with the other inputs as in one case.

        Parameters
        ----------
        case : dict, optional
            The inputs of the case. Those that are not given are typical.

        Returns
        -------
        dict of DataFrame
            By input, the most important first. The columns are predicted, low, high and outside.

        Examples
        --------
        >>> import mlr_core as mlr
        >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
        >>> model.profile({"R&D Spend": 100_000})["State"].predicted.round(-2).to_dict()
        {'California': 130100.0, 'Florida': 129500.0, 'New York': 132300.0}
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
