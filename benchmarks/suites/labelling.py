"""Minimum cuts beside PyMaxflow, and expansion beside gco. Each side builds its own graph, and that is timed."""

from dataclasses import dataclass

import gco
import maxflow
import numpy as np
from scipy import ndimage

from benchmarks.harness import Row, race
from texseg.labelling.graphs import grid_graph
from texseg.labelling.maxflow import min_cut
from texseg.labelling.potts import energy, expand

DIAGONAL = 0.7
GCO_SCALE = 1000  # it takes whole numbers


@dataclass(frozen=True)
class Problem:
    """Round regions under Gaussian noise, with the labels that blurring finds as the start."""

    side: int
    weight: float
    costs: np.ndarray
    start: np.ndarray

    @classmethod
    def random(cls, seed, side, labels, weight, noise):
        rng = np.random.default_rng(seed)
        truth = ndimage.gaussian_filter(rng.normal(size=(side, side, labels)), (side / 16, side / 16, 0)).argmax(2)
        costs = rng.normal(0, noise, (side, side, labels)) - np.eye(labels)[truth]
        costs = (costs - costs.min(2, keepdims=True)).astype(np.float32)
        start = ndimage.gaussian_filter(costs, (2, 2, 0)).argmin(2)
        return cls(side, weight, costs.reshape(-1, labels), start.ravel())

    def graph(self):
        return grid_graph((self.side, self.side), self.weight, DIAGONAL)

    def by_min_cut(self):
        return min_cut(self.graph(), self.costs).astype(int)

    def by_expansion(self):
        return expand(self.graph(), self.costs, self.start)

    def by_pymaxflow(self):
        graph = maxflow.Graph[float](self.side**2, 4 * self.side**2)
        nodes = graph.add_grid_nodes((self.side, self.side))
        graph.add_grid_edges(nodes, self.weight, np.array([[0, 0, 0], [0, 0, 1], [DIAGONAL, 1, DIAGONAL]]), True)
        graph.add_grid_tedges(nodes, *self.costs.T[::-1].reshape(2, self.side, self.side))
        graph.maxflow()
        return graph.get_grid_segments(nodes).ravel().astype(int)

    def by_gco(self):
        graph, potts = self.graph(), 1 - np.eye(self.costs.shape[1], dtype=np.int32)
        weights, costs = (np.rint(GCO_SCALE * values).astype(np.int32) for values in (graph.weights, self.costs))
        return gco.cut_general_graph(graph.ends, weights, costs, potts, init_labels=self.start, down_weight_factor=1)


def run(_bench):
    cut, expansion = (Problem.by_min_cut, Problem.by_pymaxflow), (Problem.by_expansion, Problem.by_gco)
    yield from compare("minimum cut", *cut, "PyMaxflow", side=512, labels=2, weight=1, noise=1.5)
    yield from compare("expansion", *expansion, "gco", side=512, labels=4, weight=1, noise=0.6)
    yield from compare("expansion", *expansion, "gco", side=256, labels=8, weight=0.5, noise=1)
    yield from compare("expansion", *expansion, "gco", side=128, labels=32, weight=0.6, noise=0.5)


def compare(method, ours, peer, peer_name, **settings):
    problems = [Problem.random(seed, **settings) for seed in range(2)]
    data = "{side}×{side}, {labels} labels".format(**settings)
    yield race(f"{method}: time", data, problems, ours, peer, peer_name)
    mine, theirs = (
        np.mean([energy(each.graph(), each.costs, solve(each)) for each in problems]) for solve in (ours, peer)
    )
    yield Row(f"{method}: energy", data, f"{mine:.0f}", f"{peer_name}: {theirs:.0f}", f"{mine / theirs - 1:+.2%}")
