"""The expansion move: a minimum cut over the nodes that are offered a label, in time that follows their number.

Let y be 1 where a node takes the label. An edge of weight w between two such nodes then costs w[y ≠ y'] if they
now agree, and w - wy/2 - wy'/2 + w[y ≠ y']/2 if they differ. Edges to all other nodes fold into the costs.
"""

from typing import NamedTuple

import numpy as np

from texseg.arrays import Floats, Ints
from texseg.kernels import inlined, kernel
from texseg.labelling.edges import Indices
from texseg.labelling.graphs import Arcs
from texseg.labelling.maxflow import source_side

ANY_LABEL = -1
_NEARBY_ROUNDS = 6  # each lets a border advance by two nodes
_PULL = np.float32(0.3)  # a node whose own costs outweigh this share of its edges may start an island
_LEFT_OUT = np.uint32(2**32 - 1)


class Move(NamedTuple):
    """Working memory that serves every move on one graph. Only what a move uses is ever touched."""

    nodes: Indices
    """Those that are offered the label."""
    places: Indices
    """Each node's place in `nodes`; _LEFT_OUT between moves."""
    degrees: Floats
    """The weight of each node's edges, which is the most that its neighbours can make up for."""
    gains: Floats
    network: Arcs
    slots: Indices
    """Where each arc of the graph lies in `network`."""

    @classmethod
    def within(cls, arcs: Arcs) -> "Move":
        count = len(arcs.first) - 1
        nodes, places, gains = np.empty(count, np.uint32), np.full(count, _LEFT_OUT), np.empty(count, np.float32)
        network = Arcs._make(np.empty_like(part) for part in arcs)
        return cls(nodes, places, _degrees(arcs), gains, network, np.empty_like(arcs.head))


@kernel
def grow(arcs: Arcs, costs: Floats, labels: Ints, move: Move, label: int, donor: int) -> int:
    """Give `label` to the set of nodes, all labelled `donor`, that lowers the energy most, and count them."""
    nodes, places, degrees = move.nodes, move.places, move.degrees
    count = 0
    for node in range(len(labels)):
        if (donor == ANY_LABEL or labels[node] == donor) and _may_gain(costs, labels, degrees, node, label):
            nodes[count], places[node] = node, count
            count += 1
    return _cut(arcs, costs, labels, move, label, count)


@kernel
def grow_nearby(arcs: Arcs, costs: Floats, labels: Ints, move: Move) -> None:
    """Offer each label to the nodes that touch it or are drawn to it, and their neighbours; repeat where any moved."""
    first, head, _, _ = arcs
    nodes, places, degrees = move.nodes, move.places, move.degrees
    restless = np.ones(len(labels), np.bool_)
    # A chain of seeds for each label.
    seeds, earlier = np.empty(len(head) + len(labels), np.uint32), np.empty(len(head) + len(labels), np.int32)
    latest = np.empty(costs.shape[1], np.int32)
    for _round in range(_NEARBY_ROUNDS):
        latest[:] = -1
        sown = 0
        for node in range(len(labels) - 1, -1, -1):
            if not restless[node]:
                continue
            restless[node] = False
            own = wanted = labels[node]
            least = costs[node, own] - _PULL * degrees[node]
            for label in range(costs.shape[1]):
                if costs[node, label] < least:
                    wanted, least = label, costs[node, label]
            if wanted != own:
                seeds[sown], earlier[sown], latest[wanted] = node, latest[wanted], sown
                sown += 1
            for arc in range(first[node], first[node + 1]):
                beside = labels[head[arc]]
                if beside != own and beside != wanted:
                    seeds[sown], earlier[sown], latest[beside] = node, latest[beside], sown
                    sown, wanted = sown + 1, beside
        if sown == 0:
            break
        for label in range(costs.shape[1]):
            count, seed = 0, latest[label]
            while seed >= 0:
                member, seed = seeds[seed], earlier[seed]
                if places[member] == _LEFT_OUT and _may_gain(costs, labels, degrees, member, label):
                    nodes[count], places[member] = member, count
                    count += 1
            for place in range(count):
                for arc in range(first[nodes[place]], first[nodes[place] + 1]):
                    other = head[arc]
                    if places[other] == _LEFT_OUT and _may_gain(costs, labels, degrees, other, label):
                        nodes[count], places[other] = other, count
                        count += 1
            for place in range(_cut(arcs, costs, labels, move, label, count)):
                for arc in range(first[nodes[place]], first[nodes[place] + 1]):
                    restless[head[arc]] = True


@inlined
def _may_gain(costs: Floats, labels: Ints, degrees: Floats, node: int, label: int) -> bool:
    own = np.uint32(labels[node])
    return bool((own != label) & (costs[node, np.uint32(label)] < costs[node, own] + degrees[node]))


@kernel
def _cut(arcs: Arcs, costs: Floats, labels: Ints, move: Move, label: int, count: int) -> int:
    """Make the best move among the first `count` of `move.nodes`. Those that moved are counted, and put first."""
    first, head, reverse, weight = arcs
    nodes, places, _, gains, (starts, targets, returns, capacities), slots = move
    filled = np.uint64(0)
    for place in range(count):
        node, starts[place] = nodes[place], filled
        own = np.uint32(labels[node])
        gain = costs[node, own] - costs[node, label]
        for arc in range(first[node], first[node + 1]):
            other, capacity = head[arc], weight[arc]
            if places[other] == _LEFT_OUT:
                gain += capacity * (np.float32(labels[other] == label) - np.float32(labels[other] == own))
                continue
            half = np.float32(0.5) * capacity * np.float32(labels[other] != own)
            gain += half
            targets[filled], capacities[filled], slots[arc] = places[other], capacity - half, filled
            if places[other] < place:
                back = slots[reverse[arc]]
                returns[filled], returns[back] = back, filled
            filled += np.uint64(1)
        gains[place] = gain
    starts[count] = filled
    takes = source_side(starts, targets, returns, capacities, gains[:count])

    # Rounding in the flow can turn a tie into a move, so the change is summed afresh.
    change = 0.0
    for place in range(count):
        if takes[place]:
            node = nodes[place]
            own = labels[node]
            change += np.float64(costs[node, label]) - costs[node, own]
            for arc in range(first[node], first[node + 1]):
                other = head[arc]
                beside = label if places[other] < place and takes[places[other]] else labels[other]
                change += weight[arc] * (np.float64(beside == own) - np.float64(beside == label))
    moved = 0
    for place in range(count):
        node = nodes[place]
        places[node] = _LEFT_OUT
        if takes[place] and change < -1e-9:
            labels[node], nodes[moved] = label, node
            moved += 1
    return moved


@kernel
def _degrees(arcs: Arcs) -> Floats:
    first, _, _, weight = arcs
    degrees = np.empty(len(first) - 1, np.float32)
    for node in range(len(degrees)):
        total = np.float32(0)
        for arc in range(first[node], first[node + 1]):
            total += weight[arc]
        degrees[node] = total
    return degrees
