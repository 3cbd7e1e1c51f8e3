"""Remove small segments that cost more than they save, in the style of Skretting's (2013) alpha-erosion.

Graph cuts reach a lower energy, often by giving a whole true region to a look-alike. Erosion never removes a segment
above a size limit, and so keeps such regions.
"""

import heapq

import numpy as np

from texseg.arrays import Bools, Floats, Ints, Labels
from texseg.kernels import inlined, kernel
from texseg.labelling.edges import Indices
from texseg.labelling.graphs import Arcs, Graph
from texseg.labelling.potts import checked_problem


def erode(graph: Graph, costs: Floats, labels: Labels | None = None, *, largest: int) -> Ints:
    """Try the segments of up to `largest` nodes, smallest first: each goes to its neighbours if the energy falls."""
    arcs, costs, result = checked_problem(graph, costs, labels)
    _erode_segments(arcs, costs, result, largest)
    return result


@kernel
def _erode_segments(arcs: Arcs, costs: Floats, labels: Ints, largest: int) -> None:
    nodes = len(labels)
    # A segment goes by the number of one of its nodes.
    segments, sizes = np.full(nodes, -1, np.int32), np.zeros(nodes, np.int32)
    members, seen = np.empty(nodes, np.int32), np.zeros(nodes, np.bool_)
    waiting = [(sizes[0], members[0]) for _ in range(0)]  # empty, but of a type that Numba can see
    for node in range(nodes):
        if segments[node] < 0:
            sizes[node] = _flood(arcs, labels, np.int32(node), segments, sizes, members, seen)
            heapq.heappush(waiting, (sizes[node], segments[node]))
    prices, support = np.empty(nodes, np.float32), np.zeros(costs.shape[1], np.float32)
    while waiting and waiting[0][0] <= largest:
        size, segment = heapq.heappop(waiting)
        if segments[segment] != segment:
            continue
        sizes[segment] = _flood(arcs, labels, segment, segments, sizes, members, seen)
        if sizes[segment] > size:
            heapq.heappush(waiting, (sizes[segment], segment))
        elif sizes[segment] and _dissolve(arcs, costs, labels, members[:size], prices, support):
            for node in members[:size]:
                sizes[node] = 0


@kernel
def _flood(arcs: Arcs, labels: Ints, seed: np.int32, segments: Ints, sizes: Ints, members: Ints, seen: Bools) -> int:
    """List and claim the nodes joined to `seed`, and count them; or give 0 if they have joined a larger segment."""
    first, head, _, _ = arcs
    members[0], seen[seed] = seed, True
    done, count, joined = 0, 1, False
    while done < count and not joined:
        node = members[done]
        done += 1
        for arc in range(first[node], first[node + 1]):
            other = head[arc]
            if labels[other] == labels[seed] and not seen[other]:
                members[count], seen[other] = other, True
                count += 1
                joined |= segments[other] >= 0 and sizes[segments[other]] > sizes[seed]
    for node in members[:count]:
        seen[node] = False
        if not joined:
            segments[node] = seed
    return 0 if joined else count


@kernel
def _dissolve(arcs: Arcs, costs: Floats, labels: Ints, members: Ints, prices: Floats, support: Floats) -> bool:
    """Give away a segment from its rim inwards, the cheapest node first, and undo that unless the energy fell."""
    first, head, _, weight = arcs
    own = labels[members[0]]
    offers = [(prices[0], members[0], own) for _ in range(0)]
    for member in members:
        price, label = _best_offer(first, head, weight, costs, labels, member, support)
        prices[member] = price
        if label != own:
            heapq.heappush(offers, (price, member, label))
    change, left = 0.0, len(members)
    while offers and left:
        price, node, label = heapq.heappop(offers)
        if labels[node] != own or price != prices[node]:
            continue
        labels[node] = label
        change, left = change + price, left - 1
        for arc in range(first[node], first[node + 1]):
            other = np.int32(head[arc])
            if labels[other] == own:
                price, label = _best_offer(first, head, weight, costs, labels, other, support)
                prices[other] = price
                if label != own:
                    heapq.heappush(offers, (price, other, label))
    if left == 0 and change < 0:
        return True
    for member in members:
        labels[member] = own
    return False


@inlined
def _best_offer(
    first: Indices, head: Indices, weight: Floats, costs: Floats, labels: Ints, node: np.int32, support: Floats
) -> tuple[np.float32, np.int32]:
    """The least change of energy for which `node` can take a neighbour's label, and that label; its own if none."""
    own = labels[node]
    for arc in range(first[node], first[node + 1]):
        support[np.uint32(labels[head[arc]])] += weight[arc]
    best, least, staying = own, np.float32(np.inf), costs[node, own] - support[own]
    for arc in range(first[node], first[node + 1]):
        label = np.uint32(labels[head[arc]])
        if label != own and costs[node, label] - support[label] < least:
            best, least = np.int32(label), costs[node, label] - support[label]
        support[label] = 0
    return least - staying, best
