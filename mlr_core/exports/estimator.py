"""A Recipe as a scikit-learn regressor, so that cleaning and selection are redone inside every fold."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d, validate_data

from mlr_core.analysis import searching
from mlr_core.analysis.advice import plain_recipe
from mlr_core.analysis.model import Model
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.errors import DataError
from mlr_core.base.values import Floats
from mlr_core.choices.recipe import Criterion, Method, Recipe, Search
from mlr_core.exports.model_file import load_model, model_bytes
from mlr_core.questions import prediction
from mlr_core.questions.status import statuses
from mlr_core.reading import as_pandas


class RecipeEstimator(BaseEstimator):  # type: ignore[misc]
    """What the regressor and the classifier share: the parameters, the replay of a Recipe, and pickling."""

    def __init__(
        self,
        recipe: Recipe | None = None,
        *,
        terms: Sequence[str] | None = None,
        select: Method | None = None,
        criterion: Criterion | None = None,
        alpha: float | None = None,
    ) -> None:
        self.recipe = recipe
        self.terms = terms
        self.select = select
        self.criterion = criterion
        self.alpha = alpha

    def _table(self, X: Any, y: Any) -> tuple[pd.DataFrame, Recipe]:
        """X as a DataFrame, and the recipe with its target named and without the choices that belong to other rows."""
        if y is None:
            raise DataError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        frame = self._frame(X, reset=True)
        recipe = self.recipe or Recipe()
        target = recipe.preparing.target or free_name(getattr(y, "name", None), frame)
        recipe = recipe.with_reading(borrowed=True).with_preparing(test_size=None, excluded_rows=(), spared_rows=())
        return frame, recipe.with_preparing(target=target)

    def _fit(self, frame: pd.DataFrame, recipe: Recipe, search: Search | None) -> None:
        """Fit the recipe to a frame that has the target, and set the attributes."""
        if search and search.method == "auto":
            recipe = plain_recipe(recipe, search.keep)
        study = Study(frame, recipe.preparing.target, terms=self.terms, recipe=recipe)
        self.model_: Model = searching.search(study, search, survey=False).model if search else study.model
        first_slope = 1 if self.model_.intercept else 0
        self.terms_ = self.model_.terms
        self.coef_names_ = list(self.model_.coefficients.index[first_slope:])
        self.coef_ = self.model_.estimates[first_slope:]
        self.intercept_: Any = float(self.model_.estimates[0]) if self.model_.intercept else 0.0

    def _predicted(self, X: Any) -> Floats:
        """The model's predictions. A row that cannot be coded is NaN, with a warning that says why."""
        check_is_fitted(self)
        rows = self.model_.reader.rows_of(self._frame(X, reset=False))
        predicted = prediction.predicted(self.model_, rows.cases)
        unscored = np.flatnonzero(np.isnan(predicted))
        if len(unscored):
            reason = statuses(rows, np.full(len(predicted), np.nan), None)[unscored[0]]
            warnings.warn(
                f"No prediction for {text.count(len(unscored), 'row')}; in the first, {reason}.", stacklevel=3
            )
        return predicted

    def predict_intervals(self, X: Any, confidence: float | None = None) -> pd.DataFrame:
        """Predict with both intervals and each row's status, as `Model.predict` does.

        Parameters
        ----------
        X : array or DataFrame
            New rows, with the columns that `fit` saw.
        confidence : float, optional
            The level of the intervals. By default, the recipe's.

        Returns
        -------
        DataFrame

        Examples
        --------
        >>> import mlr_core as mlr
        >>> X = mlr.samples.startups()
        >>> y = X.pop("Profit")
        >>> list(mlr.MlrRegressor().fit(X, y).predict_intervals(X))
        ['predicted', 'mean_low', 'mean_high', 'low', 'high', 'status']
        """
        check_is_fitted(self)
        return self.model_.predict(self._frame(X, reset=False), confidence)

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        """X as a DataFrame under the names seen at fitting, after scikit-learn's checks. `reset` learns those names."""
        X = as_pandas(X)
        if isinstance(X, pd.DataFrame):
            frame: pd.DataFrame = validate_data(self, X, reset=reset, skip_check_array=True)
        else:
            frame = pd.DataFrame(validate_data(self, X, reset=reset, ensure_all_finite="allow-nan"))
        names = getattr(self, "feature_names_in_", [f"x{place}" for place in range(frame.shape[1])])
        return frame.set_axis(list(names), axis="columns")

    def _search(self, recipe: Recipe) -> Search | None:
        """The recipe's search with this estimator's parameters put in; None if no search is to run."""
        in_recipe = None if recipe.modelling.by_hand else recipe.modelling.search
        if in_recipe is None:
            if self.select is None:
                return None
            start = Search()
        elif self.select in (None, in_recipe.method):
            start = in_recipe
        else:
            start = Search(keep=in_recipe.keep)
        given = {"method": self.select, "criterion": self.criterion, "alpha": self.alpha}
        return start.but(**{name: value for name, value in given.items() if value is not None})

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "model_" in state:
            state["model_"] = model_bytes(self.model_, allow_rare_rows=True)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "model_" in state:
            state = state | {"model_": load_model(state["model_"])}
        super().__setstate__(state)


class MlrRegressor(RegressorMixin, RecipeEstimator):  # type: ignore[misc]
    """Multiple linear regression as a scikit-learn regressor, which redoes cleaning and selection at every fit.

    Parameters
    ----------
    recipe : Recipe, optional
        The choices to replay, such as `model.recipe`. Its search runs again at every fit, unless terms were then
        switched by hand. Its test share and the rows picked by hand belong to other data and are ignored.
    terms : list of str, optional
        The candidates, such as ``["age", "I(age^2)", "bmi:smoker"]``. An array's columns are x0, x1…
    select, criterion, alpha : optional
        These replace the method, the criterion and the level of the recipe's search, as in `Study.select`.

    Attributes
    ----------
    model_ : Model
        The fitted model, with its tables. Pickled, it becomes a model file that is never refused, so ask
        `rare_levels_note` before sharing one.
    terms_ : list of str
        The terms in the model.
    coef_, intercept_ : ndarray, float
        The estimates for the coded columns that `coef_names_` names, on the scale that was fitted.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> X = mlr.samples.startups()
    >>> y = X.pop("Profit")
    >>> mlr.MlrRegressor(select="backward").fit(X, y).terms_
    ['R&D Spend']
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Prepare the rows by the recipe, run its search if it has one, and fit the model.

        Parameters
        ----------
        X : array or DataFrame
            A frame of pandas, Polars, Arrow or DuckDB may hold categories, dates and blanks.
        y : array-like
            The target.

        Returns
        -------
        MlrRegressor

        Examples
        --------
        >>> import mlr_core as mlr
        >>> X = mlr.samples.startups()
        >>> y = X.pop("Profit")
        >>> mlr.MlrRegressor(terms=["R&D Spend"]).fit(X, y).coef_.round(2).tolist()
        [0.78]
        """
        frame, recipe = self._table(X, y)
        values = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=np.float64, ensure_min_samples=2)
        check_consistent_length(frame, values)
        frame[recipe.preparing.target] = values
        self._fit(frame, recipe.with_preparing(family="linear", event=None), self._search(recipe))
        return self

    def predict(self, X: Any) -> Floats:
        """Predict in the target's own units. A row that cannot be coded is NaN, with a warning that says why.

        Parameters
        ----------
        X : array or DataFrame
            New rows, with the columns that `fit` saw.

        Returns
        -------
        ndarray

        Examples
        --------
        >>> import mlr_core as mlr
        >>> X = mlr.samples.startups()
        >>> y = X.pop("Profit")
        >>> mlr.MlrRegressor().fit(X, y).predict(X.head(2)).round(-3).tolist()
        [65000.0, 84000.0]
        """
        return self._predicted(X)


def free_name(wanted: object, frame: pd.DataFrame) -> str:
    """A name that no column of the frame has: the wanted one or "y", with underscores as needed."""
    name = "y"
    if isinstance(wanted, str) and wanted.strip():
        name = " ".join(wanted.split())
    while text.folded(name) in map(text.folded, frame.columns):
        name += "_"
    return name
