"""Lower a Potts energy: each node's cost for its label, plus the weight of each edge whose ends differ.

Every solver takes `costs` of shape (nodes, labels), in which infinity forbids a label, and `labels` to start from,
by default each node's cheapest. It returns new labels, from 0, whose energy is no higher than the start's.
"""

from itertools import combinations

import numpy as np

from texseg.arrays import Floats, Ints, Labels
from texseg.kernels import kernel
from texseg.labelling.graphs import Arcs, Graph, for_kernel, grid_graph, merged_graph
from texseg.labelling.grouping import group_alike
from texseg.labelling.maxflow import min_cut
from texseg.labelling.moves import ANY_LABEL, Move, grow, grow_nearby

CYCLES = 10
_SMALL_GRAPH = 1000  # nodes, up to which exact moves are as quick
_WORTH_GROUPING = 0.8  # groups for each node
_DESPECKLING_CYCLES = 2


def energy(graph: Graph, costs: Floats, labels: Labels) -> float:
    flat = labels.ravel()
    differ = flat[graph.ends[:, 0]] != flat[graph.ends[:, 1]]
    return float(costs[np.arange(len(flat)), flat].sum(dtype=np.float64) + graph.weights[differ].sum(dtype=np.float64))


def expand(
    graph: Graph, costs: Floats, labels: Labels | None = None, *, cycles: int = CYCLES, exact: bool = False
) -> Ints:
    """Alpha-expansion (Boykov, Veksler and Zabih, 2001): each label in turn takes whichever nodes it best can.

    Unless `exact`, a large graph makes its far-reaching moves on groups of nodes, and moves single nodes only near
    borders and where their own costs pull hard. That ends at almost the same energy, many times sooner.
    With two labels, the result is always the optimum.
    """
    arcs, costs, result = checked_problem(graph, costs, labels)
    if costs.shape[1] == 2:
        return min_cut(graph, costs).astype(np.int32)
    if not exact and len(result) > _SMALL_GRAPH:
        _settle_nodes(arcs, costs, result, _DESPECKLING_CYCLES)  # specks would keep the groups small
        groups, group_costs, group_labels = group_alike(arcs, costs, result)
        if len(group_labels) < _WORTH_GROUPING * len(result):
            result = expand(merged_graph(graph, groups), group_costs, group_labels, cycles=cycles)[groups]
            grow_nearby(arcs, costs, result, Move.within(arcs))
            return result
    move, count = Move.within(arcs), costs.shape[1]
    settled = 0  # labels in a row that have nothing more to take
    for turn in range(cycles * count):
        settled = 1 if grow(arcs, costs, result, move, turn % count, ANY_LABEL) else settled + 1
        if settled == count:
            break
    return result


def swap(graph: Graph, costs: Floats, labels: Labels | None = None, *, cycles: int = CYCLES) -> Ints:
    """Alpha-beta swap (Boykov, Veksler and Zabih, 2001): each pair of labels in turn shares out its nodes anew."""
    arcs, costs, result = checked_problem(graph, costs, labels)
    move, pairs = Move.within(arcs), list(combinations(range(costs.shape[1]), 2))
    changed_at = [0] * costs.shape[1]
    for turn, (one, other) in enumerate(pairs * cycles):
        if turn >= len(pairs) and max(changed_at[one], changed_at[other]) <= turn - len(pairs):
            continue
        # The energy is submodular, so the best growth and then the best retreat make the best swap.
        if grow(arcs, costs, result, move, one, other) + grow(arcs, costs, result, move, other, one):
            changed_at[one] = changed_at[other] = turn
    return result


def icm(graph: Graph, costs: Floats, labels: Labels | None = None, *, cycles: int = 100) -> Ints:
    """Iterated conditional modes (Besag, 1986): each node in turn takes its best label, given its neighbours'."""
    arcs, costs, result = checked_problem(graph, costs, labels)
    _settle_nodes(arcs, costs, result, cycles)
    return result


def warm_up() -> None:
    """Compile every solver, some of which only a large graph of three labels or more would reach."""
    graph = grid_graph((40, 40))
    for labels in (2, 3):
        expand(graph, np.zeros((1600, labels), np.float32))


def checked_problem(graph: Graph, costs: Floats, labels: Labels | None) -> tuple[Arcs, Floats, Ints]:
    """The arcs, the costs and a copy of the labels, in the form that kernels can trust."""
    costs = for_kernel(costs, np.float32)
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
