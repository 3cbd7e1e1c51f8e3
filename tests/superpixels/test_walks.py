import numpy as np
from scipy.sparse import csgraph

from texseg.labelling.graphs import Graph, grid_graph
from texseg.superpixels.walks import diffuse, settle, shortest_paths

NODES = 42
ENDS = grid_graph((6, 7)).ends
GRAPH = Graph(ENDS, np.random.default_rng(0).uniform(0.1, 2, len(ENDS)).astype(np.float32))
MATRIX = np.zeros((NODES, NODES))
MATRIX[ENDS[:, 0], ENDS[:, 1]] = MATRIX[ENDS[:, 1], ENDS[:, 0]] = GRAPH.weights
VALUES = np.random.default_rng(1).random(NODES, np.float32)


def test_path_lengths_match_scipy():
    paths = shortest_paths(GRAPH.arcs(NODES), np.isin(np.arange(NODES), [3, 30]))
    np.testing.assert_allclose(paths.lengths, csgraph.dijkstra(MATRIX, indices=[3, 30], min_only=True), rtol=1e-5)


def test_the_lowest_value_is_carried_along_a_path_but_not_to_a_node_out_of_reach():
    chain = Graph(np.array([[0, 1], [1, 2], [2, 3]], np.int32), np.ones(3, np.float32))
    paths = shortest_paths(chain.arcs(5), np.arange(5) == 1)
    assert paths.lengths.tolist() == [1, 0, 1, 2, np.inf]
    assert paths.lowest(np.array([9, 5, 2, 7, 8], np.float32)).tolist() == [5, 5, 2, 2, 8]


def test_diffusion_is_a_power_of_the_random_walk():
    lazy = MATRIX + 0.01 * np.eye(NODES)
    walk = np.linalg.matrix_power(lazy / lazy.sum(axis=1, keepdims=True), 3)
    np.testing.assert_allclose(diffuse(GRAPH.arcs(NODES), VALUES, 3), walk @ VALUES, rtol=1e-5)


def test_settling_solves_the_linear_system():
    anchors = np.where(np.arange(NODES) % 10, 0.01, 100)
    expected = np.linalg.solve(csgraph.laplacian(MATRIX) + np.diag(anchors), anchors * VALUES)
    np.testing.assert_allclose(settle(GRAPH.arcs(NODES), anchors, VALUES, 100), expected, atol=1e-3)
