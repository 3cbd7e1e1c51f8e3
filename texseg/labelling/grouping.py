"""A coarser Potts problem, whose nodes are small groups of nodes that share a label."""

import numpy as np

from texseg.arrays import Floats, Ints
from texseg.kernels import kernel
from texseg.labelling.graphs import Arcs

_WEAK_EDGE = 0.5  # an edge below this share of a node's strongest is a likely border, which no group should straddle


@kernel
def group_alike(arcs: Arcs, costs: Floats, labels: Ints) -> tuple[Ints, Floats, Ints]:
    """Each node's group, and the groups' costs and labels. A node gathers its free neighbours: on a grid, 2×2."""
    first, head, _, weight = arcs
    groups, group_labels = np.full(len(labels), -1, np.int32), np.empty(len(labels), np.int32)
    count = 0
    for node in range(len(labels)):
        if groups[node] >= 0:
            continue
        groups[node], group_labels[count] = count, labels[node]
        strongest = np.float32(0)
        for arc in range(first[node], first[node + 1]):
            strongest = max(strongest, weight[arc])
        for arc in range(first[node], first[node + 1]):
            other = head[arc]
            if groups[other] < 0 and labels[other] == labels[node] and weight[arc] >= _WEAK_EDGE * strongest:
                groups[other] = count
        count += 1
    group_costs = np.zeros((count, costs.shape[1]), np.float32)
    for node in range(len(labels)):
        group = np.uint32(groups[node])
        for label in range(costs.shape[1]):
            group_costs[group, label] += costs[node, label]
    return groups, group_costs, group_labels[:count]
