import numpy as np
import pytest

from texseg.labelling.graphs import band_graph, contrast_scale, grid_graph, near_borders, region_graph
from texseg.labelling.potts import energy

SHAPE = (13, 17)
GUIDE = np.random.default_rng(0).integers(0, 256, (*SHAPE, 3), np.uint8)
KINDS = pytest.mark.parametrize("kind", [{"diagonal": 0}, {}, {"guide": GUIDE}], ids=["four", "eight", "contrast"])


def test_the_border_lengths_of_ten_tiles_are_those_that_skretting_prints():
    tiles = np.kron(np.arange(10).reshape(2, 5), np.ones((128, 128), int))
    free = np.zeros((tiles.size, 10), np.float32)
    assert energy(grid_graph(tiles.shape, 1, 0), free, tiles) == 1664
    assert energy(grid_graph(tiles.shape, 1, 1), free, tiles) == 1664 + 3310


def test_contrast_weakens_the_edge_across_a_step():
    step = np.array([[10, 10, 4]], np.uint8)
    assert contrast_scale(step) == pytest.approx(1 / 36)
    np.testing.assert_allclose(grid_graph(step.shape, 2, guide=step).weights, [2, 2 / np.e], rtol=1e-6)
    assert contrast_scale(np.ones((4, 4))) == 0


@KINDS
def test_a_labelling_of_regions_costs_what_its_pixels_do(kind):
    rng = np.random.default_rng(1)
    regions, labels = rng.integers(0, 30, SHAPE), rng.integers(0, 3, 30)
    by_region = energy(region_graph(regions, 2, **kind), np.zeros((30, 3)), labels)
    by_pixel = energy(grid_graph(SHAPE, 2, **kind), np.zeros((regions.size, 3)), labels[regions])
    assert by_region == pytest.approx(by_pixel, rel=1e-5)


@KINDS
@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_a_change_in_a_band_costs_what_it_does_in_the_image(kind, share):
    rng = np.random.default_rng(2)
    before = rng.integers(0, 3, SHAPE, np.uint8)
    costs, pixels = rng.random((before.size, 3), np.float32), np.flatnonzero(rng.random(SHAPE) < share)
    after = before.copy()
    after.flat[pixels] = rng.integers(0, 3, len(pixels))
    band, grid = band_graph(before, pixels, costs[pixels], 2, **kind), grid_graph(SHAPE, 2, **kind)
    in_band = energy(*band, after.flat[pixels]) - energy(*band, before.flat[pixels])
    assert in_band == pytest.approx(energy(grid, costs, after) - energy(grid, costs, before), abs=1e-3)


@pytest.mark.parametrize("dtype", [np.uint8, np.int32])
def test_near_borders_reaches_as_far_on_both_sides(dtype):
    assert near_borders(np.array([[0, 0, 0, 0, 5, 5, 5, 5]], dtype), 2).tolist() == [2, 3, 4, 5]
