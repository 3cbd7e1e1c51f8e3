"""Lower a Potts energy: each node's cost for its label, plus the weight of each edge whose ends differ.

Every solver takes `costs` of shape (nodes, labels), in which infinity forbids a label, and `labels` to start from,
by default each node's cheapest. It returns new labels, from 0, whose energy is no higher than the start's.
"""

from itertools import combinations

import numpy as np

from texseg.arrays import Floats, Ints, Labels
from texseg.kernels import kernel
from texseg.labelling.graphs import Arcs, Graph
from texseg.labelling.moves import Mover

CYCLES = 10


def energy(graph: Graph, costs: Floats, labels: Labels) -> float:
    flat = labels.ravel()
    differ = flat[graph.ends[:, 0]] != flat[graph.ends[:, 1]]
    return float(costs[np.arange(len(flat)), flat].sum(dtype=np.float64) + graph.weights[differ].sum(dtype=np.float64))


def expand(graph: Graph, costs: Floats, labels: Labels | None = None, *, cycles: int = CYCLES) -> Ints:
    """Alpha-expansion (Boykov, Veksler and Zabih, 2001): each label in turn takes whichever nodes it best can."""
    arcs, costs, result = checked_problem(graph, costs, labels)
    mover, count = Mover(arcs, costs, result), costs.shape[1]
    settled = 0  # labels in a row that have nothing more to take
    for move in range(cycles * count):
        settled = 1 if mover.grow(move % count) else settled + 1
        if settled == count:
            break
    return result


def swap(graph: Graph, costs: Floats, labels: Labels | None = None, *, cycles: int = CYCLES) -> Ints:
    """Alpha-beta swap (Boykov, Veksler and Zabih, 2001): each pair of labels in turn shares out its nodes anew."""
    arcs, costs, result = checked_problem(graph, costs, labels)
    mover, count = Mover(arcs, costs, result), costs.shape[1]
    pairs = list(combinations(range(count), 2))
    changed_at = [0] * count
    for move in range(cycles * len(pairs)):
        one, other = pairs[move % len(pairs)]
        if max(changed_at[one], changed_at[other]) <= move - len(pairs) and move >= len(pairs):
            continue
        # The energy is submodular, so the best growth and then the best retreat make the best swap.
        if mover.grow(one, donor=other) | mover.grow(other, donor=one):
            changed_at[one] = changed_at[other] = move
    return result


def icm(graph: Graph, costs: Floats, labels: Labels | None = None, *, cycles: int = 100) -> Ints:
    """Iterated conditional modes (Besag, 1986): each node in turn takes its best label, given its neighbours'."""
    arcs, costs, result = checked_problem(graph, costs, labels)
    _settle_nodes(arcs, costs, result, cycles)
    return result


def checked_problem(graph: Graph, costs: Floats, labels: Labels | None) -> tuple[Arcs, Floats, Ints]:
    """The arcs, the costs and a copy of the labels, in the form that kernels can trust."""
    costs = np.require(costs, np.float32, "CW")
    start = np.array(costs.argmin(axis=1) if labels is None else labels, np.int32, order="C").ravel()
    if len(start) != len(costs) or (len(start) and not 0 <= start.min() <= start.max() < costs.shape[1]):
        raise ValueError(f"each of the {len(costs)} nodes needs a label from 0 to {costs.shape[1] - 1}")
    return graph.arcs(len(costs)), costs, start


@kernel
def _settle_nodes(arcs: Arcs, costs: Floats, labels: Ints, cycles: int) -> None:
    first, head, _, weight = arcs
    unsettled = np.ones(len(labels), np.bool_)
    support = np.zeros(costs.shape[1], np.float32)
    for _cycle in range(cycles):
        changed = False
        for node in range(len(labels)):
            if not unsettled[node]:
                continue
            unsettled[node] = False
            for arc in range(first[node], first[node + 1]):
                support[np.uint32(labels[head[arc]])] += weight[arc]
            best = labels[node]
            least = costs[node, best] - support[best]
            for label in range(len(support)):
                if costs[node, label] - support[label] < least:
                    best, least = label, costs[node, label] - support[label]
                support[label] = 0
            if best != labels[node]:
                labels[node], changed = best, True
                for arc in range(first[node], first[node + 1]):
                    unsettled[head[arc]] = True
        if not changed:
            break
