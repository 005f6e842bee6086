"""A Recipe as a scikit-learn classifier of two classes."""

import warnings
from typing import Any, Self

import numpy as np
import numpy.typing as npt
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, column_or_1d

from mlr_core.base import text
from mlr_core.base.errors import DataError
from mlr_core.base.values import Floats, numbers_of
from mlr_core.choices.recipe import Recipe
from mlr_core.exports.estimator import RecipeEstimator, free_name
from mlr_core.model.fitting.logistic import SeparationError

_ADDED_CASES = 0.5
"""Where the classes are separated, this many cases are added to each in all, as in Haldane's correction."""


class MlrClassifier(ClassifierMixin, RecipeEstimator):  # type: ignore[misc]
    """Logistic regression as a scikit-learn classifier, which redoes cleaning and selection at every fit.

    As everywhere in scikit-learn, the event is the second of the sorted `classes_`.

    Parameters
    ----------
    recipe : Recipe, optional
        The choices to replay, such as `model.recipe`, as for `MlrRegressor`. Its event is ignored.
    terms : list of str, optional
        The candidates, such as ``["age", "I(age^2)", "bmi:smoker"]``. An array's columns are x0, x1…
    select, criterion, alpha : optional
        These replace the method, the criterion and the level of the recipe's search, as in `Study.select`.

    Attributes
    ----------
    classes_ : ndarray
        The two classes.
    model_ : Model
        The fitted model, with its tables. Its target is 1 for the second class.
    terms_ : list of str
        The terms in the model.
    coef_, intercept_ : ndarray of shape (1, columns), ndarray of shape (1,)
        The log-odds for the coded columns that `coef_names_` names.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> X = mlr.samples.churn()
    >>> y = X.pop("Churn")
    >>> mlr.MlrClassifier(select="backward").fit(X, y).terms_
    ['Contract', 'Months', 'Monthly bill', 'Support calls']
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Prepare the rows by the recipe, run its search if it has one, and fit the model.

        Inputs that separate the classes fully have no finite estimates, and one such fold would end a whole
        cross-validation. So they are named in a `ConvergenceWarning`, and the terms are fitted without a search, with
        half a case of the other class spread over the rows of each.

        Parameters
        ----------
        X : array or DataFrame
            A frame of pandas, Polars, Arrow or DuckDB may hold categories, dates and blanks.
        y : array-like
            The target, with two classes.

        Returns
        -------
        MlrClassifier

        Examples
        --------
        >>> import mlr_core as mlr
        >>> X = mlr.samples.churn()
        >>> y = X.pop("Churn")
        >>> mlr.MlrClassifier().fit(X, y).classes_.tolist()
        ['no', 'yes']
        """
        frame, recipe = self._table(X, y)
        labels = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, ensure_min_samples=2)
        check_consistent_length(frame, labels)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) != 2:
            found = text.count(len(self.classes_), "class", "classes")
            raise DataError(f"Only binary classification is supported. The target has {found}.")
        frame[recipe.preparing.target] = codes.astype(float)
        recipe = recipe.with_preparing(family="logistic", event="1")
        try:
            self._fit(frame, recipe, self._search(recipe))
        except SeparationError as refusal:
            shrunk = "These estimates are shrunk so that they are finite; do not rely on their tests."
            warnings.warn(f"{refusal.sentence} {shrunk}", ConvergenceWarning, stacklevel=2)
            self._fit(*_with_both_classes(frame, recipe), None)
        self.coef_ = self.coef_[None, :]
        self.intercept_ = np.array([self.intercept_])
        return self

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class. A row that cannot be coded is NaN, with a warning that says why.

        Parameters
        ----------
        X : array or DataFrame
            New rows, with the columns that `fit` saw.

        Returns
        -------
        ndarray of shape (rows, 2)

        Examples
        --------
        >>> import mlr_core as mlr
        >>> X = mlr.samples.churn()
        >>> y = X.pop("Churn")
        >>> mlr.MlrClassifier().fit(X, y).predict_proba(X.head(3)).sum(axis=1).tolist()
        [1.0, 1.0, 1.0]
        """
        probabilities = self._predicted(X)
        return np.column_stack([1 - probabilities, probabilities])

    def predict(self, X: Any) -> npt.NDArray[Any]:
        """The likelier class of each row. A row that cannot be coded gets the commoner class, with a warning.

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
        >>> X = mlr.samples.churn()
        >>> y = X.pop("Churn")
        >>> sorted(set(mlr.MlrClassifier().fit(X, y).predict(X)))
        ['no', 'yes']
        """
        probabilities = self._predicted(X)
        share, _ = self.model_.moments(self.model_.target)
        is_event = np.nan_to_num(probabilities, nan=share) > 0.5
        return np.asarray(self.classes_[is_event.astype(int)])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def _with_both_classes(frame: pd.DataFrame, recipe: Recipe) -> tuple[pd.DataFrame, Recipe]:
    """The rows with a light copy of each in the other class, which nothing separates, and the recipe for that."""
    target = str(recipe.preparing.target)
    given = recipe.preparing.weights
    name = given or free_name("weight", frame)
    weights = pd.Series(numbers_of(frame[given]) if given else 1.0, frame.index)
    light = _ADDED_CASES * weights / weights.groupby(frame[target].to_numpy()).transform("sum")
    both = [frame.assign(**{name: weights}), frame.assign(**{name: light, target: 1 - frame[target]})]
    return pd.concat(both, ignore_index=True), recipe.with_preparing(weights=name)
