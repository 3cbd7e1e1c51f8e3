"""Minimum cuts by the two search trees of Boykov and Kolmogorov (2004).

Only the source tree starts out active. That still ends at a minimum cut, and the work stays near the nodes
that have something to gain, which in a move from a good labelling are few.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from texseg.arrays import Bools, Floats, Ints
from texseg.kernels import inlined, kernel
from texseg.labelling.graphs import Arcs, Graph, Indices

SOURCE, FREE, SINK = 1, 0, -1
_ROOT, _ORPHAN = np.uint32(2**32 - 1), np.uint32(2**32 - 2)
_UNREACHABLE = 2**30


class Search(NamedTuple):
    """The working memory of `push_flow`, an entry for each node, which may be used again and again."""

    tree: NDArray[np.int8]
    """SOURCE, FREE or SINK."""
    carried: Bools
    """Set where flow has changed a node's arcs. It is never cleared here."""
    parent: Indices
    """The arc to the node's parent, or _ROOT, or _ORPHAN."""
    depth: Ints
    checked: Ints
    """The augmentation at which `depth` was last known to be right."""
    queued: Bools
    active: Indices
    orphans: Indices

    @classmethod
    def over(cls, nodes: int) -> "Search":
        kinds = (np.int8, np.bool_, np.uint32, np.int32, np.int32, np.bool_, np.uint32, np.uint32)
        return cls(*(np.zeros(nodes + 1, kind) for kind in kinds))  # type: ignore[arg-type]


def min_cut(graph: Graph, costs: Floats) -> Bools:
    """Which nodes take label 1 in the labelling of least Potts energy. Ties go to label 0.

    `costs` has shape (nodes, 2); or (nodes,), for what label 1 costs more than label 0. An infinite cost forbids a label.
    """
    gain = np.require(-costs if costs.ndim == 1 else costs[:, 0] - costs[:, 1], np.float32, "CW")
    arcs, search = graph.arcs(len(gain)), Search.over(len(gain))
    push_flow(arcs, arcs.weight.copy(), gain, search)
    return np.asarray(search.tree[:-1] == SOURCE)


@kernel
def push_flow(arcs: Arcs, residual: Floats, excess: Floats, search: Search) -> None:
    """Push all the flow that fits from positive to negative `excess`. The source's side is then `search.tree == SOURCE`."""
    first, head, reverse, _ = arcs
    tree, carried, parent, depth, checked, queued, active, orphans = search
    nodes = len(excess)
    ring = nodes + 1
    front = back = clock = 0
    for node in range(nodes):
        tree[node] = np.int8(excess[node] > 0) - np.int8(excess[node] < 0)
        parent[node], depth[node], checked[node] = _ROOT, 0, 0
    for node in range(nodes):
        if tree[node] == SOURCE:
            active[back], queued[node] = node, True
            back += 1

    while front != back:
        grower = active[front]
        side = tree[grower]

        # Grow: take in free neighbours, until an arc leads from the source tree to the sink tree.
        bridge = _ROOT
        if side != FREE:
            for arc in range(first[grower], first[grower + 1]):
                other = head[arc]
                if tree[other] == side:
                    continue
                onward = np.uint32(arc) if side == SOURCE else reverse[arc]
                if residual[onward] <= 0:
                    continue
                if tree[other] != FREE:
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
        for side in (SOURCE, SINK):
            member = head[reverse[bridge] if side == SOURCE else bridge]
            while parent[member] != _ROOT:
                link = parent[member]
                flow = min(flow, residual[reverse[link] if side == SOURCE else link])
                member = head[link]
            flow = min(flow, abs(excess[member]))
        residual[bridge] -= flow
        residual[reverse[bridge]] += flow
        adopted = orphaned = 0
        for side in (SOURCE, SINK):
            member = head[reverse[bridge] if side == SOURCE else bridge]
            while True:
                link, carried[member] = parent[member], True
                if link == _ROOT:
                    excess[member] -= flow if side == SOURCE else -flow
                    left = excess[member]
                else:
                    onward = reverse[link] if side == SOURCE else link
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
                if tree[other] != side or residual[reverse[arc] if side == SOURCE else np.uint32(arc)] <= 0:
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
            tree[orphan] = FREE
            for arc in range(first[orphan], first[orphan + 1]):
                other = head[arc]
                if tree[other] != side:
                    continue
                if not queued[other] and residual[reverse[arc] if side == SOURCE else np.uint32(arc)] > 0:
                    active[back], queued[other] = other, True
                    back = _after(back, ring)
                if parent[other] == reverse[arc]:
                    parent[other], orphans[orphaned] = _ORPHAN, other
                    orphaned = _after(orphaned, ring)


@inlined
def _after(place: int, ring: int) -> int:
    return place + 1 if place + 1 < ring else 0
