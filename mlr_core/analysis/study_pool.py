"""What a study does with its source and its recipe: it prepares the rows, fits models and searches for terms."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import pandas as pd

from mlr_core.analysis import study_notes
from mlr_core.analysis.model import Model
from mlr_core.analysis.study_setup import names_in
from mlr_core.base.errors import ChoiceError, MlrError, unknown_name
from mlr_core.base.notes import Note
from mlr_core.choices.recipe import Criterion, Method, Recipe, Search
from mlr_core.data.capabilities import ModelKind
from mlr_core.data.preparing import Prepared, prepare
from mlr_core.data.preparing.formula import parse_term
from mlr_core.data.preparing.outcome import evident_family
from mlr_core.data.splitting import Splitter
from mlr_core.model.fitting import Factor, TermPool, factor_of
from mlr_core.model.fitting.solver import NO_TARGET
from mlr_core.progress import Listener, watched
from mlr_core.questions.accuracy import Accuracy
from mlr_core.reading import Source, Table

# What only some studies need is imported by the method that needs it, to keep a plain fit's start short.
if TYPE_CHECKING:
    from mlr_core.analysis.advice import Suggestion
    from mlr_core.analysis.exploring.descriptives import Description
    from mlr_core.analysis.selection import Selection

_LEVEL_IN_NAME = re.compile(r"\[(.*?)\](?=:|$)")  # such as the [north] of region[north]:x


class StudyPool(TermPool):
    """A pool of terms that prepares and factors its own rows, when they are first needed. `Study` sets it up."""

    source: Source
    _formula_notes: list[Note]

    @property
    def table(self) -> Table:
        """The data as a table in memory. Data that is read block by block is refused."""
        if not isinstance(self.source, Table):
            raise ChoiceError("This data is read block by block, so there is no table in memory; use a sample of it.")
        return self.source

    @property
    def model_kind(self) -> ModelKind:
        """What `capabilities` needs to know of the study's models. Only a target that may be 0 and 1 costs a pass."""
        choices = self.recipe.preparing
        family = evident_family(self.source, choices)
        if family is None:
            with suppress(MlrError):  # whoever goes on to fit is told why the rows cannot be prepared
                family = self.prepared.design.family
        return ModelKind(self.source, choices, family or "linear")

    @cached_property
    def prepared(self) -> Prepared:
        """The design, the row ledger and counts, and what was set aside. It needs no target."""
        return prepare(self.source, self.recipe.preparing)

    @property
    def splitter(self) -> Splitter:
        """What decides this study's test share, folds, resamples and left-out rows."""
        family = self.model_kind.family
        event = None if family == "linear" else self.prepared.design.event
        return Splitter.of(self.recipe).keeping_share(family, event)

    @cached_property
    def factor(self) -> Factor:
        """The triangular summary of the rows in use, which all the study's models share. It needs a target."""
        if self.recipe.preparing.target is None:
            raise ChoiceError(NO_TARGET)
        return factor_of(self.prepared)

    @property
    def terms(self) -> list[str]:
        """The names of the candidate terms."""
        return list(self.candidates)

    @cached_property
    def model(self) -> Model:
        """The current model: every candidate that the recipe does not switch off."""
        for name in self.recipe.modelling.off:
            if not self.candidates.called(name) and not self._is_set_aside(name):
                raise unknown_name("term", name, self.candidates)
        return Model.of(self)

    def _is_set_aside(self, name: str) -> bool:
        """Whether a name that is no candidate would be one, but for a column set aside or a level merged."""
        design = self.design
        levels = _LEVEL_IN_NAME.findall(name)
        term_name = name if name in self.source.kinds else _LEVEL_IN_NAME.sub("", name)
        try:
            term = parse_term(term_name, self.source.kinds)
        except MlrError:
            return False
        merged = {level for coding in design.codings for level in coding.merged}
        return any(column not in design.input_of for column in term.columns) or not merged.isdisjoint(levels)

    def fit(self, terms: Iterable[str] | None = None) -> Model:
        """Fit a model. The rows are not read again, so a linear fit takes as long for any number of them.

        Parameters
        ----------
        terms : list of str, optional
            Some of the candidates. An interaction brings its parts along. By default, all that are not `off`.

        Returns
        -------
        Model

        Examples
        --------
        >>> import mlr_core as mlr
        >>> study = mlr.Study(mlr.samples.startups(), "Profit")
        >>> list(study.fit(["R&D Spend", "State"]).coefficients.index)
        ['Intercept', 'R&D Spend', 'State[Florida]', 'State[New York]']
        """
        return self.model if terms is None else Model.of(self, names_in(terms))

    def select(
        self,
        method: Method = "backward",
        *,
        criterion: Criterion | None = None,
        alpha: float | None = None,
        alpha_enter: float | None = None,
        keep: Iterable[str] = (),
        each_dummy: bool | None = None,
        seconds: float = 30,
        threshold: float = 0.1,
        penalty: Literal["1se", "min"] = "1se",
        steps: int | None = None,
        rank: int | None = None,
        size: int | None = None,
        survey: bool = True,
        progress: Listener | None = None,
        cancelled: Callable[[], bool] | None = None,
    ) -> "Selection":
        """Search the candidates for a model.

        Parameters
        ----------
        method : {"backward", "forward", "bidirectional", "best", "lasso", "correlation", "all", "auto"}
            "best" ranks all possible models. "auto" may also add curves, interactions and a transform of the target.
        criterion : {"p", "aic", "bic", "adj-r2", "cp"}, optional
            By default "bic" for "best", and "p" for the stepwise methods.
        alpha, alpha_enter : float, optional
            The significance levels at which a term stays and enters. By default, the study's `alpha`.
        keep : list of str
            Terms that stay in, whatever their tests say.
        each_dummy : bool, optional
            Let each dummy of a category come and go alone. By default, as the study has it.
        seconds : float
            The time that "best" and "auto" may take.
        threshold : float
            For "correlation": terms whose correlation with the target is weaker than this are left out.
        penalty : {"1se", "min"}
            For "lasso": the largest penalty within one standard error of the least error, or that of the least.
        steps : int, optional
            Stop after this many steps.
        rank, size : int, optional
            For "best": take the model in this place, or the best one with this many coefficients.
        survey : bool
            For "best": also find the runners-up and the best model of each size.
        progress : callable, optional
            Is called with the share that is done and a few words on the work.
        cancelled : callable, optional
            Once this returns True, the search ends with its best model so far.

        Returns
        -------
        Selection
            The chosen `model`, its `recipe`, and the `steps` that led to it.

        Examples
        --------
        >>> import mlr_core as mlr
        >>> study = mlr.Study(mlr.samples.startups(), "Profit")
        >>> study.select("backward", alpha=0.1, keep=["State"]).terms
        ('R&D Spend', 'State')
        """
        from mlr_core.analysis import searching

        pool = self if each_dummy is None else self.under(self.recipe.with_modelling(each_dummy=each_dummy))
        search = Search.of(
            method=method,
            criterion=criterion,
            alpha=self.recipe.modelling.alpha if alpha is None else alpha,
            alpha_enter=alpha_enter,
            keep=tuple(names_in(keep)),
            seconds=seconds,
            threshold=threshold,
            penalty=penalty,
            steps=steps,
            rank=rank,
            size=size,
        )
        with watched(progress, stop_early=cancelled):
            return searching.search(pool, search, survey=survey)

    def describe(self, by: str | None = None) -> "Description":
        """Summarise every column, and the correlations among the numbers.

        Parameters
        ----------
        by : str, optional
            A column for each of whose levels the summary is made too.

        Returns
        -------
        Description

        Examples
        --------
        >>> import mlr_core as mlr
        >>> study = mlr.Study(mlr.samples.startups(), "Profit")
        >>> study.describe().levels["State"]
        {'California': 18, 'Florida': 12, 'New York': 20}
        """
        from mlr_core.analysis.exploring.descriptives import describe

        return describe(self.source, self.recipe.preparing, by)

    def suggest(self, model: Model | None = None, most: int = 5) -> list["Suggestion"]:
        """Find the changes that would most cut a model's error on new rows.

        Parameters
        ----------
        model : Model, optional
            By default, the current model.
        most : int
            The most suggestions to give.

        Returns
        -------
        list of Suggestion
            The best first, each with its `gain` and the `recipe` that makes the change.

        Examples
        --------
        >>> import mlr_core as mlr
        >>> study = mlr.Study(mlr.samples.startups(), formula="Profit ~ x", compute={"x": "`R&D Spend` ^ 3"})
        >>> study.suggest()[0].label
        'Fit a curve to “x”'
        """
        from mlr_core.analysis.advice import Adviser

        return Adviser(model or self.model).suggestions(most)

    def entering(self, model: Model | None = None) -> pd.DataFrame:
        """Test each term that is off, as if it alone entered the model.

        Parameters
        ----------
        model : Model, optional
            By default, the current model.

        Returns
        -------
        DataFrame
            By term: df, f and p.

        Examples
        --------
        >>> import mlr_core as mlr
        >>> study = mlr.Study(mlr.samples.startups(), "Profit")
        >>> study.entering(study.fit(["State"])).p.idxmin()
        'R&D Spend'
        """
        from mlr_core.analysis.selection.entering import entering_tests

        return entering_tests(model or self.model)

    def switched(self, term: str, on: bool) -> Recipe:
        """The recipe after flipping a switch by hand. Parts come on with a term, and what needs it goes off."""
        known = self.candidates
        current = self.current_terms
        wanted = known.with_parts([*current, term])  # this also refuses an unknown term
        if not on:
            already_off = [name for name in known if name not in current]
            wanted = known.without([term, *already_off])
        return self.recipe.with_modelling(off=tuple(name for name in known if name not in wanted), by_hand=True)

    def holdout(self, model: Model | None = None) -> Accuracy | None:
        """Compare a model's predictions for the held-out rows with what happened.

        Parameters
        ----------
        model : Model, optional
            By default, the current model.

        Returns
        -------
        Accuracy or None
            None for a study without a `test_size`.

        Examples
        --------
        >>> import mlr_core as mlr
        >>> mlr.Study(mlr.samples.startups(), "Profit", test_size=0.2).holdout().scored
        10
        """
        if self.recipe.preparing.test_size is None:
            return None
        return (model or self.model).accuracy_on(Table(self.prepared.test_rows(), self.source.name))

    def on_all_rows(self, model: Model | None = None) -> tuple[Recipe, int] | None:
        """The recipe that wins back the rows lost to terms that are off, with its number of rows; else None."""
        return study_notes.on_all_rows(self.prepared, model or self.model)

    def notes(self, model: Model | None = None) -> list[Note]:
        """List what a reader should know: how the data was read and prepared, and the model's own notes.

        Parameters
        ----------
        model : Model, optional
            By default, the current model.

        Returns
        -------
        list of str

        Examples
        --------
        >>> import mlr_core as mlr
        >>> frame = mlr.samples.startups().assign(Country="US")
        >>> mlr.Study(frame, "Profit").notes()
        ['Set aside “Country”: it is constant.']
        """
        return study_notes.notes_on(self, model or self.model, self._formula_notes)
