"""With dependent columns, several subsets are the same model. This picks the one that is shown."""

from dataclasses import replace

import numpy as np
import scipy.linalg

from mlr_core.selection.exact.nodes import DEPENDENT, Flags, Problem, first_node, is_replaceable, squares, unit_columns
from mlr_core.selection.exact.records import Record


def earliest_equal(problem: Problem, record: Record) -> Record:
    """The same fit from the earliest terms, with none that adds nothing."""
    spanned = _spanned(problem, record.terms)
    terms = np.flatnonzero(spanned & ~(problem.needs @ ~spanned))
    if not len(terms):
        return record
    needs, locked = problem.needs[np.ix_(terms, terms)], problem.locked[terms]
    nodes = first_node(replace(problem, groups=tuple(problem.groups[term] for term in terms)))
    changed = True
    while changed:
        changed = False
        for term in np.unique(nodes.owner)[::-1]:
            own = nodes.owner == term
            spare = is_replaceable(squares(nodes.root[0, own]), squares(nodes.null[0, own])).any()
            if spare and not locked[term] and not needs[~nodes.dropped[0], term].any():
                without = nodes.dropping(term)
                if without.size[0] == nodes.size[0]:
                    nodes, changed = without, True
    return replace(record, terms=tuple(terms[~nodes.dropped[0]].tolist()))


def _spanned(problem: Problem, terms: tuple[int, ...]) -> Flags:
    """The terms whose columns are combinations of the columns of `terms`."""
    left = unit_columns(problem.factor[:, :-1])
    if terms:
        columns = left[:, np.concatenate([problem.groups[term] for term in terms])]
        basis, triangle, _ = scipy.linalg.qr(columns, mode="economic", pivoting=True)
        basis = basis[:, np.abs(np.diag(triangle)) > DEPENDENT]
        left = left - basis @ (basis.T @ left)
    inside = squares(left.T) <= DEPENDENT**2
    return np.array([term in terms or inside[group].all() for term, group in enumerate(problem.groups)])
