from itertools import product

import maxflow
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from texseg.labelling.erosion import erode
from texseg.labelling.graphs import Graph, grid_graph
from texseg.labelling.maxflow import min_cut
from texseg.labelling.moves import ANY_LABEL, Move, grow
from texseg.labelling.potts import energy, expand, icm, swap

SEEDS = st.integers(0, 2**32 - 1)


def small_problem(seed, labels, nodes=8):
    """Whole numbers make ties common and sums exact."""
    rng = np.random.default_rng(seed)
    ends = rng.integers(0, nodes, (2 * nodes, 2), dtype=np.int32)
    ends = ends[ends[:, 0] != ends[:, 1]]
    graph = Graph(ends, rng.integers(0, 4, len(ends)).astype(np.float32))
    return graph, rng.integers(-4, 5, (nodes, labels)).astype(np.float32), rng.integers(0, labels, nodes, np.int32)


def least_energy(graph, costs, choices):
    return min(energy(graph, costs, np.array(labels)) for labels in product(*choices))


def noisy_blobs(seed, side=96, labels=4):
    rng = np.random.default_rng(seed)
    truth = ndimage.gaussian_filter(rng.normal(size=(side, side, labels)), (8, 8, 0)).argmax(2)
    return (rng.normal(size=(side, side, labels)) - np.eye(labels)[truth] + 1).astype(np.float32), truth


@pytest.mark.parametrize(("weight", "expected", "least"), [(0.5, [1, 0, 1], 2), (2, [1, 1, 1], 3)])
def test_a_cut_of_three_pixels(weight, expected, least):
    graph, costs = grid_graph((1, 3), weight), np.array([[4, 0], [1, 3], [4, 0]], np.float32)
    cut = min_cut(graph, costs)
    assert cut.tolist() == expected
    assert energy(graph, costs, cut.astype(int)) == least


@given(SEEDS)
def test_with_two_labels_every_cut_finds_the_optimum(seed):
    graph, costs, start = small_problem(seed, 2)
    found = min_cut(graph, costs).astype(int), expand(graph, costs, start), swap(graph, costs, start, cycles=1)
    assert {energy(graph, costs, labels) for labels in found} == {least_energy(graph, costs, [(0, 1)] * 8)}


@pytest.mark.parametrize("diagonal", [0, 0.7])
@pytest.mark.parametrize("weight", [0.1, 1, 10])
def test_min_cut_matches_pymaxflow(weight, diagonal):
    costs = noisy_blobs(1, labels=2)[0]
    graph, costs = grid_graph(costs.shape, weight, diagonal, guide=costs), costs.reshape(-1, 2)
    oracle = maxflow.Graph[float]()
    nodes = oracle.add_nodes(len(costs))
    oracle.add_edges(*graph.ends.T, graph.weights, graph.weights)
    oracle.add_grid_tedges(nodes, *costs.T)
    assert energy(graph, costs, min_cut(graph, costs).astype(int)) == pytest.approx(oracle.maxflow(), abs=0.01)


@given(SEEDS, st.sampled_from([ANY_LABEL, 1]))
def test_one_move_is_the_best_of_its_kind(seed, donor):
    graph, costs, labels = small_problem(seed, 3)
    best = least_energy(graph, costs, [{own, 0} if donor in (ANY_LABEL, own) else {own} for own in labels])
    arcs, before = graph.arcs(8), labels.copy()
    moved = grow(arcs, costs, labels, Move.within(arcs), 0, donor)
    assert energy(graph, costs, labels) == best
    assert moved == np.count_nonzero(labels != before)


@given(SEEDS)
def test_no_move_improves_on_a_finished_run(seed):
    graph, costs, start = small_problem(seed, 3, nodes=6)
    expanded, swapped, settled = (solver(graph, costs, start) for solver in (expand, swap, icm))
    for label in range(3):
        pair = {label, (label + 1) % 3}
        assert energy(graph, costs, expanded) == least_energy(graph, costs, [{own, label} for own in expanded])
        choices = [pair if own in pair else {own} for own in swapped]
        assert energy(graph, costs, swapped) == least_energy(graph, costs, choices)
    for node in range(6):
        choices = [range(3) if other == node else {own} for other, own in enumerate(settled)]
        assert energy(graph, costs, settled) == least_energy(graph, costs, choices)


@pytest.mark.parametrize("weight", [0.2, 0.6, 1.5])
def test_coarse_to_fine_expansion_is_as_good_as_exact_moves(weight):
    costs = noisy_blobs(2)[0]
    graph, costs = grid_graph(costs.shape, weight), costs.reshape(-1, 4) - costs.min(2).reshape(-1, 1)
    exact = energy(graph, costs, expand(graph, costs, exact=True))
    assert energy(graph, costs, expand(graph, costs)) <= 1.005 * exact


def test_expansion_finds_a_line_one_pixel_wide():
    truth = np.eye(64, dtype=int)
    costs = 6.3 * (1 - np.eye(3, dtype=np.float32)[truth.ravel()])  # too little to turn one pixel alone
    found = expand(grid_graph(truth.shape), costs, np.zeros_like(truth))
    np.testing.assert_array_equal(found, truth.ravel())


@pytest.mark.parametrize("labels", [2, 4])
@pytest.mark.parametrize("solver", [expand, swap, icm])
def test_an_infinite_cost_forbids_a_label(solver, labels):
    costs = noisy_blobs(3, 48, labels)[0].reshape(-1, labels)
    costs[::7, 1:] = costs[3::7, 0] = np.inf
    graph = grid_graph((48, 48), 5)
    assert np.isfinite(energy(graph, costs, solver(graph, costs, np.ones(len(costs), int))))


@pytest.mark.parametrize("solver", [expand, swap, icm])
def test_solvers_take_a_graph_without_edges_or_nodes(solver):
    graph = Graph(np.empty((0, 2), np.int32), np.empty(0, np.float32))
    assert solver(graph, np.array([[2, 1, 3]], np.float32), np.array([0])).tolist() == [1]
    assert solver(graph, np.empty((0, 3), np.float32)).size == 0


def test_labels_and_edges_out_of_range_are_refused():
    with pytest.raises(ValueError, match="label from 0 to 2"):
        expand(grid_graph((1, 2)), np.zeros((2, 3), np.float32), np.array([0, 3]))
    with pytest.raises(ValueError, match="among the 2 nodes"):
        min_cut(grid_graph((1, 3)), np.zeros(2, np.float32))


@pytest.mark.parametrize(("largest", "expected"), [(2, [0, 0, 0, 0]), (1, [0, 1, 1, 0])])
def test_erosion_removes_what_icm_cannot_but_only_up_to_its_limit(largest, expected):
    graph, costs = grid_graph((1, 4), 2), np.array([[0, 9], [1, 0], [1, 0], [0, 9]], np.float32)
    stuck = icm(graph, costs, np.array([0, 1, 1, 0]))
    assert stuck.tolist() == [0, 1, 1, 0]
    assert erode(graph, costs, stuck, largest=largest).tolist() == expected


@given(SEEDS)
def test_erosion_never_raises_the_energy(seed):
    graph, costs, start = small_problem(seed, 4, nodes=40)
    assert energy(graph, costs, erode(graph, costs, start, largest=10)) <= energy(graph, costs, start)
