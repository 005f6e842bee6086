"""Branch and bound, depth first, over batches of nodes that branch on the same term."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mlr_core.analysis.selection.exact.bounds import Costs, costs_of, room
from mlr_core.analysis.selection.exact.records import TIE, Records
from mlr_core.analysis.selection.nodes import Nodes, first_node
from mlr_core.analysis.selection.problem import Problem, Scorer, squares
from mlr_core.base.values import Flags, Floats
from mlr_core.model.fitting.solution import RANK_TOLERANCE

_BATCH_NODES = 128
_BATCH_CELLS = 200_000


class Tree:
    """All subsets of a Problem. Each walk improves `records`, and yields as it goes so that it can be left."""

    def __init__(self, problem: Problem, scorer: Scorer, places: int) -> None:
        self.problem = problem
        self.first = _recoded(first_node(problem))
        for term in np.flatnonzero(problem.locked).tolist():
            self.first = self.first.keeping(term)
        self.records = Records(scorer, int(self.first.size[0]), places)
        self.records.offer(self.first)
        self.visited = 0

    def eliminate(self) -> Iterator[float]:
        """Drop the weakest term again and again, for a first record at most sizes."""
        nodes, terms = self.first, len(self.problem.groups)
        while len(nodes.owner):
            variances = np.where(nodes.replaceable[0], np.inf, squares(nodes.root[0]))
            worth = np.bincount(nodes.owner, nodes.rows[0, :, 0] ** 2 / variances, terms) / self.problem.widths
            worth[~self.problem.removable(~nodes.dropped[0])] = np.inf
            nodes = nodes.dropping(int(np.flatnonzero(worth <= worth.min() * (1 + TIE))[-1]))
            self.records.offer(nodes)
            yield 0.0

    def walk(self, place: int = 1, size: int | None = None, beam: int | None = None) -> Iterator[float]:
        """Settle the first `place` places, or the best of one `size`, yielding the share of the tree that is done.

        With a `beam` only that many nodes are followed, which proves nothing but finds good records quickly.
        """
        stack, done = [(self.first, 1.0)], 0.0
        while stack:
            nodes, weight = stack.pop()
            self.visited += len(nodes)
            batches = []
            if len(nodes.owner):
                limits = self.records.limits_for_place(place) if size is None else self.records.limits_for_size(size)
                children, promise = self._branch(nodes.narrowed(), limits, size)
                order = np.argsort(-promise)[:beam]
                most = int(np.clip(_BATCH_CELLS // (1 + len(children.owner)) ** 2, 2, _BATCH_NODES))
                batches = [order[start : start + most] for start in range(0, len(order), most)]
                stack += [(children.take(batch), weight * len(batch) / len(order)) for batch in reversed(batches)]
            else:
                self.records.offer(nodes)
            done += 0 if batches else weight
            yield done

    def _branch(self, nodes: Nodes, limits: Floats, size: int | None) -> tuple[Nodes, Floats]:
        """The children that could still set a record, and how much room each has."""
        staying, leaving = self._bound_by_hierarchy(nodes)
        price = self.records.price(size)
        costs = costs_of(nodes, staying[:, nodes.owner], price, size)
        nodes = replace(nodes, dual=costs.dual)
        term = _branching_term(nodes, costs, room(nodes, costs, limits), price, leaving)
        keep = np.where(leaving[:, term], -np.inf, room(nodes, costs, limits, term))
        drop = room(nodes, costs, limits, term, drop=True)
        children = nodes.take(keep > 0).keeping(term).join(nodes.take(drop > 0).dropping(term))
        return children, np.concatenate([keep[keep > 0], drop[drop > 0]])

    def _bound_by_hierarchy(self, nodes: Nodes) -> tuple[Flags, Flags]:
        """For each node, the terms that a kept term needs, and those that need a dropped one."""
        needs = self.problem.needs
        if not needs.any():
            return np.zeros_like(nodes.dropped), np.zeros_like(nodes.dropped)
        kept = ~nodes.dropped
        kept[:, nodes.owner] = False
        return kept @ needs, nodes.dropped @ needs.T


def _branching_term(nodes: Nodes, costs: Costs, spare: Floats, price: float, leaving: Flags) -> int:
    """A term whose fate the bound already decides in many nodes, or else the dearest to drop."""
    alive = spare > 0
    if not alive.any():
        return int(nodes.owner[0])
    margin = np.abs(costs.share[alive] - price) * np.bincount(nodes.owner)[nodes.owner]
    merit = ((margin >= spare[alive, None]) | leaving[alive][:, nodes.owner]).mean(axis=0)
    if merit.max() < 0.4:
        # Dependent columns cost nothing to drop, but weaken every bound for as long as they are open.
        merit = (costs.alone[alive] + 5 * price * costs.replaceable[alive]).mean(axis=0)
    return int(nodes.owner[np.argmax(merit)])


def _recoded(node: Nodes) -> Nodes:
    """Each term in the coding that bounds best: its dependencies in the fewest columns, the others uncorrelated."""
    node = replace(node, rows=node.rows.copy())
    for term in np.flatnonzero(np.bincount(node.owner) > 1):
        own = np.flatnonzero(node.owner == term)
        if node.nullity:
            rotation, strengths, _ = np.linalg.svd(node.null[0, own])
            node.rows[0, own] = rotation.T @ node.rows[0, own]
            own = own[np.sum(strengths > RANK_TOLERANCE * np.linalg.norm(node.root[0, own])) :]
        node.rows[0, own] = np.linalg.svd(node.root[0, own], full_matrices=False)[0].T @ node.rows[0, own]
    return node
