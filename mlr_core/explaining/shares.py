"""Each term's share of R²: what it adds on entering, averaged over the orders in which the terms could enter.

This is the method of Lindeman, Merenda and Gold (LMG). A power or an interaction enters only after its parts.
"""

from dataclasses import dataclass, field

import pandas as pd

from mlr_core.model.fitting import FitResult, describing
from mlr_core.model.fitting.sums_of_squares import EntryGains
from mlr_core.model.printing import naming
from mlr_core.model.printing.quantity import quantity_of
from mlr_core.questions.entry_orders import average_gains, method_sentence

_LEADING_PER_TERM = 3


@dataclass(frozen=True, eq=False)
class Shares:
    """A model's R² divided among its terms."""

    r2: pd.Series
    """Each term's share. They add up to the R² that `describing.shared_r2_name` names."""
    of_what: str
    """What they are shares of, such as 'variation in log(charges)'."""
    method: str
    """A sentence or two on how the shares were found, and how exact they are."""
    orders: int | None = None
    """How many orders were sampled; None if all were counted."""
    error: float = 0.0
    """The largest standard error from that sampling."""
    names: dict[str, str] = field(default_factory=dict)
    """Each term as a reader sees it."""

    @property
    def ranked(self) -> pd.Series:
        return self.r2.sort_values(ascending=False, kind="stable")


def r2_shares(model: FitResult) -> Shares:
    """Divide a model's R² among its terms."""
    terms = model.terms
    needs = [[place for place, other in enumerate(terms) if other in model.candidates[term].needs] for term in terms]
    index = pd.Index(terms, name="term", dtype=str)
    names = {term: naming.term(model, term) for term in terms}
    of_what = describing.explained_by_terms(model, quantity_of(model).variation)
    gains = average_gains(EntryGains(model), needs)
    method = method_sentence(model, "A term", "LMG", gains.orders, gains.error)
    return Shares(pd.Series(gains.shares, index=index), of_what, method, gains.orders, gains.error, names)


def leading_coefficients(model: FitResult, shares: Shares, most: int) -> list[str]:
    """The names of up to `most` coefficients to show, in table order and without folded terms.

    The clearest few of each term come first, from the term with the largest share down.
    """
    folded = naming.folded(model)
    strength = model.coefficients.t.abs().fillna(0).to_numpy()
    terms = (term for term in shares.ranked.index if model.candidates[term].whole not in folded)
    clearest = [sorted(model.places[term], key=lambda place: -strength[place]) for term in terms]
    ranked = [place for places in clearest for place in places[:_LEADING_PER_TERM]]
    ranked += [place for places in clearest for place in places[_LEADING_PER_TERM:]]
    return [model.columns[place].name for place in sorted(ranked[:most])]
