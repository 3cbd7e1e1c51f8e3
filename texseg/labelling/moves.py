"""The expansion move, as a minimum cut on one graph that serves every label.

Let y be 1 where a node takes the new label. An edge of weight w whose ends now agree then costs w[y ≠ y'],
and one whose ends differ costs w - wy/2 - wy'/2 + w[y ≠ y']/2. Neither depends on the new label, so the
capacities are kept from move to move, and mended only where flow has passed or a label has changed.
"""

from typing import NamedTuple

import numpy as np

from texseg.arrays import Floats, Ints
from texseg.kernels import kernel
from texseg.labelling.graphs import Arcs
from texseg.labelling.maxflow import SOURCE, Search, push_flow

ANY_LABEL = -1
_FORBIDDEN = np.float32(1e30)  # stands for an infinite cost, so that two of them can be subtracted
_ROUNDING = 1e-6  # a gain below this share of the terms that it sums is no gain


class Network(NamedTuple):
    """A labelling, and the flow network of a move from it."""

    costs: Floats
    """Shape (labels, nodes), so that a move reads one row."""
    labels: Ints
    held: Floats
    """A node's present cost, with half of each border that it lies on."""
    residual: Floats
    excess: Floats


class Mover:
    """Improves `labels` in place, one move at a time."""

    def __init__(self, arcs: Arcs, costs: Floats, labels: Ints) -> None:
        held, excess = np.empty((2, len(labels)), np.float32)
        self._network = Network(_by_label(costs), labels, held, np.empty_like(arcs.weight), excess)
        self._arcs, self._search = arcs, Search.over(len(labels))
        self._search.carried[:] = True

    def grow(self, label: int, donor: int = ANY_LABEL) -> bool:
        """Give `label` to the set of nodes, all labelled `donor`, that lowers the energy most. False if none does."""
        _mend(self._arcs, self._network, self._search)
        if not _offer(self._network, label, donor):
            return False
        push_flow(self._arcs, self._network.residual, self._network.excess, self._search)
        return _accept(self._arcs, self._network, self._search, label)


@kernel
def _by_label(costs: Floats) -> Floats:
    nodes, labels = costs.shape
    rows = np.empty((labels, nodes), np.float32)
    for block in range(0, nodes, 256):  # what is read stays in the cache
        for label in range(labels):
            for node in range(np.uint64(block), np.uint64(min(block + 256, nodes))):
                rows[label, node] = min(costs[node, label], _FORBIDDEN)
    return rows


@kernel
def _mend(arcs: Arcs, network: Network, search: Search) -> None:
    first, head, _, weight = arcs
    costs, labels, held, residual, _ = network
    stale = search.carried
    for node in range(len(labels)):
        if stale[node]:
            stale[node] = False
            label, borders = labels[node], np.float32(0)
            for arc in range(first[node], first[node + 1]):
                half = np.float32(0.5) * weight[arc] * np.float32(labels[head[arc]] != label)
                residual[arc] = weight[arc] - half
                borders += half
            held[node] = costs[label, node] + borders


@kernel
def _offer(network: Network, label: int, donor: int) -> bool:
    """Set what each node gains by taking `label`, and say whether any may take it."""
    costs, labels, held, _, excess = network
    offered = costs[label]
    eligible = 0
    for node in range(len(labels)):
        gain = held[node] - offered[node]
        may_move = (labels[node] != label) & ((donor == ANY_LABEL) | (labels[node] == donor))
        excess[node] = gain if may_move else np.float32(np.inf if labels[node] == label else -np.inf)
        eligible += may_move
    return eligible > 0


@kernel
def _accept(arcs: Arcs, network: Network, search: Search, label: int) -> bool:
    """Relabel the source's side of the cut, if that truly lowers the energy."""
    first, head, _, weight = arcs
    costs, labels = network.costs, network.labels
    tree, stale, movers = search.tree, search.carried, search.active
    count = 0
    for node in range(len(labels)):
        if (tree[node] == SOURCE) & (labels[node] != label):
            movers[count] = node
            count += 1
    change = scale = 0.0
    for node in movers[:count]:
        step = np.float64(costs[label, node]) - costs[labels[node], node]
        for arc in range(first[node], first[node + 1]):
            other = head[arc]
            if tree[other] != SOURCE:
                step += weight[arc] * (labels[other] == labels[node])
            elif labels[other] != labels[node]:
                step -= weight[arc] * (1.0 if labels[other] == label else 0.5)
        change += step
        scale += abs(step)
    if not change < -_ROUNDING * scale:
        return False
    for node in movers[:count]:
        labels[node], stale[node] = label, True
        for arc in range(first[node], first[node + 1]):
            stale[head[arc]] = True
    return True
