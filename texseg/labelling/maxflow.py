"""Minimum cuts by the two search trees of Boykov and Kolmogorov (2004).

Only the source tree starts out active. That still ends at a minimum cut, and the work stays near the nodes
that have something to gain, which in a move from a good labelling are few.
"""

import numpy as np

from texseg.arrays import Bools, Floats
from texseg.kernels import inlined, kernel
from texseg.labelling.edges import Indices
from texseg.labelling.graphs import Graph, for_kernel

_SOURCE, _FREE, _SINK = 1, 0, -1
_ROOT, _ORPHAN = np.uint32(2**32 - 1), np.uint32(2**32 - 2)
_UNREACHABLE = 2**30


def min_cut(graph: Graph, costs: Floats) -> Bools:
    """Which nodes take label 1 in the labelling of least Potts energy. Ties go to label 0.

    `costs` has shape (nodes, 2); or (nodes,), for what label 1 costs more than label 0. Infinity forbids a label.
    """
    gain = for_kernel(-costs if costs.ndim == 1 else costs[:, 0] - costs[:, 1], np.float32)
    first, head, reverse, weight = graph.arcs(len(gain))
    return source_side(first, head, reverse, weight.copy(), gain)


@kernel
def source_side(first: Indices, head: Indices, reverse: Indices, residual: Floats, excess: Floats) -> Bools:
    """Push all the flow that fits from positive to negative `excess`, and say which nodes what is left can reach.

    The graph is laid out as in `Arcs`. `residual` and `excess` are used up.
    """
    for backward in (False, True):
        _spill(first, head, reverse, residual, excess, backward)
    nodes = len(excess)
    ring = nodes + 1
    tree = np.empty(nodes, np.int8)
    parent = np.full(nodes, _ROOT, np.uint32)  # otherwise the arc that leads to the parent
    depth, checked = np.zeros(nodes, np.int32), np.zeros(nodes, np.int32)  # a depth holds as of that clock
    active, orphans, queued = np.empty(ring, np.uint32), np.empty(ring, np.uint32), np.zeros(nodes, np.bool_)
    front = back = clock = 0
    for node in range(nodes):
        tree[node] = np.int8(excess[node] > 0) - np.int8(excess[node] < 0)
        if tree[node] == _SOURCE:
            active[back], queued[node] = node, True
            back += 1

    while front != back:
        grower = active[front]
        side = tree[grower]

        # Grow: take in free neighbours, until an arc leads from the source tree to the sink tree.
        bridge = _ROOT
        if side != _FREE:
            for arc in range(first[grower], first[grower + 1]):
                other = head[arc]
                if tree[other] == side:
                    continue
                onward = np.uint32(arc) if side == _SOURCE else reverse[arc]
                if residual[onward] <= 0:
                    continue
                if tree[other] != _FREE:
                    bridge = onward
                    break
                tree[other], parent[other] = side, reverse[arc]
                depth[other], checked[other] = depth[grower] + 1, checked[grower]
                if not queued[other]:
                    active[back], queued[other] = other, True
                    back = _after(back, ring)
        if bridge == _ROOT:
            queued[grower] = False
            front = _after(front, ring)
            continue

        # Augment: push the most that the path allows. A node whose link to its parent fills is orphaned.
        clock += 1
        flow = residual[bridge]
        for side in (_SOURCE, _SINK):
            member = head[reverse[bridge] if side == _SOURCE else bridge]
            while parent[member] != _ROOT:
                link = parent[member]
                flow = min(flow, residual[reverse[link] if side == _SOURCE else link])
                member = head[link]
            flow = min(flow, abs(excess[member]))
        residual[bridge] -= flow
        residual[reverse[bridge]] += flow
        adopted = orphaned = 0
        for side in (_SOURCE, _SINK):
            member = head[reverse[bridge] if side == _SOURCE else bridge]
            while True:
                link = parent[member]
                if link == _ROOT:
                    excess[member] -= flow if side == _SOURCE else -flow
                    left = excess[member]
                else:
                    onward = reverse[link] if side == _SOURCE else link
                    residual[reverse[onward]] += flow
                    residual[onward] -= flow
                    left = residual[onward]
                if left == 0:
                    parent[member], orphans[orphaned] = _ORPHAN, member
                    orphaned += 1
                if link == _ROOT:
                    break
                member = head[link]

        # Adopt: give each orphan the neighbour nearest to a root as its parent, or else set it free.
        while adopted != orphaned:
            orphan = orphans[adopted]
            adopted = _after(adopted, ring)
            side = tree[orphan]
            best, least = _ORPHAN, _UNREACHABLE
            for arc in range(first[orphan], first[orphan + 1]):
                other = head[arc]
                if tree[other] != side or residual[reverse[arc] if side == _SOURCE else np.uint32(arc)] <= 0:
                    continue
                member, steps = other, 0
                while parent[member] < _ORPHAN and checked[member] != clock:
                    member, steps = head[parent[member]], steps + 1
                if parent[member] == _ORPHAN:
                    continue
                steps += depth[member]
                if steps < least:
                    best, least = np.uint32(arc), steps
                    if steps == 0:
                        break
                while other != member:
                    depth[other], checked[other] = steps, clock
                    other, steps = head[parent[other]], steps - 1
            if best != _ORPHAN:
                parent[orphan], depth[orphan], checked[orphan] = best, least + 1, clock
                continue
            tree[orphan] = _FREE
            for arc in range(first[orphan], first[orphan + 1]):
                other = head[arc]
                if tree[other] != side:
                    continue
                if not queued[other] and residual[reverse[arc] if side == _SOURCE else np.uint32(arc)] > 0:
                    active[back], queued[other] = other, True
                    back = _after(back, ring)
                if parent[other] == reverse[arc]:
                    parent[other], orphans[orphaned] = _ORPHAN, other
                    orphaned = _after(orphaned, ring)
    return np.asarray(tree == _SOURCE)


@kernel
def _spill(first: Indices, head: Indices, reverse: Indices, residual: Floats, excess: Floats, backward: bool) -> None:
    """Hand each node's excess to neighbours that lack some, and the rest to those yet to come.

    Any flow leaves the cut unchanged. This one cancels the noise in the costs without a search.
    """
    nodes = len(excess)
    for turn in range(nodes):
        node = np.uint32(nodes - 1 - turn if backward else turn)
        left = excess[node]
        for onward in (False, True):
            for arc in range(first[node], first[node + 1]):
                if left <= 0:
                    break
                other = head[arc]
                wanted = left if onward and (other < node) == backward else -excess[other]
                flow = min(left, residual[arc], wanted)
                if flow > 0:
                    residual[arc] -= flow
                    residual[reverse[arc]] += flow
                    excess[other] += flow
                    left -= flow
        excess[node] = left


@inlined
def _after(place: int, ring: int) -> int:
    return place + 1 if place + 1 < ring else 0
