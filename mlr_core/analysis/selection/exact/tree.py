"""Branch and bound over all subsets, depth first.

The root is the model with every term. Branching on an open term gives one child that keeps it and one that drops it,
and a child is pruned if its bound shows that it cannot set a record. Nodes are handled in batches that branch on the
same term, so that NumPy does the work.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mlr_core.analysis.selection.exact.bounds import DropCosts, drop_costs, slack
from mlr_core.analysis.selection.exact.records import TIE_TOLERANCE, Records
from mlr_core.analysis.selection.nodes import Nodes, root_node
from mlr_core.analysis.selection.problem import Scorer, SubsetProblem, squared_norms
from mlr_core.base.values import Flags, Floats
from mlr_core.model.fitting.solution import RANK_TOLERANCE

_MAX_BATCH_NODES = 128
_MAX_BATCH_CELLS = 200_000
"""A batch has fewer nodes if their covariance matrices would together have more cells than this."""
_MIN_DECIDED_SHARE = 0.4
"""A term is branched on first if the bound already decides it in this share of a batch's nodes."""
_REPLACEABLE_PRIORITY = 5
"""In choosing a term to branch on, a replaceable column counts as costing this many penalties."""


class SubsetTree:
    """The tree of all subsets of a problem.

    Its searches improve `records`. They are generators that yield their progress, so they can be paused or abandoned.
    """

    def __init__(self, problem: SubsetProblem, scorer: Scorer, places: int) -> None:
        self.problem = problem
        self.root = _rotated_for_bounding(root_node(problem))
        for term in np.flatnonzero(problem.locked).tolist():
            self.root = self.root.keeping(term)
        self.records = Records(scorer, int(self.root.size[0]), places)
        self.records.offer(self.root)
        self.visited = 0

    def eliminate(self) -> Iterator[float]:
        """Run backward elimination to the end, which gives a first record at most sizes."""
        node = self.root
        term_count = len(self.problem.groups)
        while len(node.owner):
            variances = np.where(node.replaceable[0], np.inf, squared_norms(node.covariance_root[0]))
            column_costs = node.rows[0, :, 0] ** 2 / variances
            mean_costs = np.bincount(node.owner, column_costs, term_count) / self.problem.widths
            mean_costs[~self.problem.removable(~node.dropped[0])] = np.inf
            weakest = np.flatnonzero(mean_costs <= mean_costs.min() * (1 + TIE_TOLERANCE))
            node = node.dropping(int(weakest[-1]))
            self.records.offer(node)
            yield 0.0

    def walk(self, place: int = 1, size: int | None = None, beam: int | None = None) -> Iterator[float]:
        """Prove the ranking down to `place`, or else the best of one `size`. Yield the share of the tree that is done.

        With a `beam`, only that many nodes are followed, which proves nothing but finds good records quickly.
        """
        stack = [(self.root, 1.0)]
        share_done = 0.0
        while stack:
            nodes, share = stack.pop()
            self.visited += len(nodes)
            if len(nodes.owner):
                limits = self.records.limits_for_place(place) if size is None else self.records.limits_for_size(size)
                children, slacks = self._branch(nodes.compacted(), limits, size)
                followed = np.argsort(-slacks)[:beam]
                batch_size = int(np.clip(_MAX_BATCH_CELLS // (1 + len(children.owner)) ** 2, 2, _MAX_BATCH_NODES))
                for start in reversed(range(0, len(followed), batch_size)):  # the most slack ends up on top
                    batch = followed[start : start + batch_size]
                    stack.append((children.take(batch), share * len(batch) / len(followed)))
                if not len(followed):
                    share_done += share
            else:  # no term is open, so these are leaves
                self.records.offer(nodes)
                share_done += share
            yield share_done

    def _branch(self, nodes: Nodes, limits: Floats, size: int | None) -> tuple[Nodes, Floats]:
        """Return the children that could still set a record, and the slack of each."""
        must_stay, must_leave = self._forced_by_hierarchy(nodes)
        penalty = self.records.penalty_per_coefficient(size)
        costs = drop_costs(nodes, must_stay[:, nodes.owner], penalty, size)
        nodes = replace(nodes, dual=costs.dual)
        term = _branching_term(nodes, costs, slack(nodes, costs, limits), penalty, must_leave)
        slack_if_kept = np.where(must_leave[:, term], -np.inf, slack(nodes, costs, limits, term))
        slack_if_dropped = slack(nodes, costs, limits, term, drop=True)
        may_keep = slack_if_kept > 0
        may_drop = slack_if_dropped > 0
        children = nodes.take(may_keep).keeping(term).join(nodes.take(may_drop).dropping(term))
        return children, np.concatenate([slack_if_kept[may_keep], slack_if_dropped[may_drop]])

    def _forced_by_hierarchy(self, nodes: Nodes) -> tuple[Flags, Flags]:
        """Flag, for each node, the terms that a kept term needs, and the terms that need a dropped one."""
        needs = self.problem.needs
        if not needs.any():
            return np.zeros_like(nodes.dropped), np.zeros_like(nodes.dropped)
        kept = ~nodes.dropped
        kept[:, nodes.owner] = False
        return kept @ needs, nodes.dropped @ needs.T


def _branching_term(nodes: Nodes, costs: DropCosts, slacks: Floats, penalty: float, must_leave: Flags) -> int:
    """Return a term for which one child is pruned in many nodes, or else the term that costs most to drop."""
    unpruned = slacks > 0
    if not unpruned.any():
        return int(nodes.owner[0])
    widths = np.bincount(nodes.owner)[nodes.owner]
    cost_of_worse_child = np.abs(costs.additive[unpruned] - penalty) * widths
    decided = (cost_of_worse_child >= slacks[unpruned, None]) | must_leave[unpruned][:, nodes.owner]
    priority = decided.mean(axis=0)
    if priority.max() < _MIN_DECIDED_SHARE:
        # Dependent columns cost nothing to drop, but weaken every bound for as long as they are open.
        priority = (costs.alone[unpruned] + _REPLACEABLE_PRIORITY * penalty * costs.replaceable[unpruned]).mean(axis=0)
    return int(nodes.owner[np.argmax(priority)])


def _rotated_for_bounding(node: Nodes) -> Nodes:
    """Return the node with each term's columns rotated so as to give the tightest bounds.

    A term's dependencies then fall in as few columns as possible, and its other coefficients are uncorrelated.
    """
    node = replace(node, rows=node.rows.copy())
    for term in np.flatnonzero(np.bincount(node.owner) > 1):
        columns = np.flatnonzero(node.owner == term)
        if node.nullity:
            rotation, singular_values, _ = np.linalg.svd(node.null_space[0, columns])
            node.rows[0, columns] = rotation.T @ node.rows[0, columns]
            tolerance = RANK_TOLERANCE * np.linalg.norm(node.covariance_root[0, columns])
            dependent_count = np.sum(singular_values > tolerance)
            columns = columns[dependent_count:]
        rotation = np.linalg.svd(node.covariance_root[0, columns], full_matrices=False)[0]
        node.rows[0, columns] = rotation.T @ node.rows[0, columns]
    return node
