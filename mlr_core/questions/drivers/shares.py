"""Each input's Shapley share of R². A set of inputs has the terms that need no other input."""

from collections.abc import Sequence

import numpy as np

from mlr_core.base.values import Floats
from mlr_core.model.fitting.sums_of_squares import EntryGains
from mlr_core.questions.entry_orders import AverageGains, average_gains
from mlr_core.questions.inputs import Inputs


def input_shares(inputs: Inputs) -> AverageGains:
    """The shares of the inputs, in their order."""
    return average_gains(_InputEntry(inputs), [[] for _ in inputs])


class _InputEntry:
    """What each input adds to R² as the inputs enter in some order. A term enters with the last of its inputs."""

    def __init__(self, inputs: Inputs) -> None:
        terms = inputs.fit.terms
        self._terms = EntryGains(inputs.fit)
        self._needs = np.array([np.isin(terms, inputs.terms[name]) for name in inputs]).reshape(len(inputs), len(terms))
        """(inputs, terms): whether the term needs the input."""

    @property
    def width(self) -> int:
        """The number of columns that one order has to factorise."""
        return self._terms.width

    def in_order(self, order: Sequence[int]) -> Floats:
        """By input, its gain in R² when these inputs enter in this order; zero for one that is not among them."""
        count = len(self._needs)
        turn_of_input = np.full(count, count)
        turn_of_input[list(order)] = range(len(order))
        turn_of_term = (self._needs * turn_of_input[:, None]).max(axis=0)
        entering = [term for term in np.argsort(turn_of_term, kind="stable").tolist() if turn_of_term[term] < count]
        gains = self._terms.in_order(entering)[entering]
        owners = np.array(order, dtype=np.intp)[turn_of_term[entering]]
        return np.bincount(owners, gains, minlength=count).astype(float)
