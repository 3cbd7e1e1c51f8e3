import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage import data, measure

import texseg
from tests.pictures import DISC
from texseg.superpixels.connectivity import connect
from texseg.superpixels.slic import slic


def superpixels(image, mask=None, **fields):
    return texseg.segment(image, {"algorithm": "slic", **fields}, mask=mask).labels


def perimeter(labels):
    return (labels[1:] != labels[:-1]).sum() + (labels[:, 1:] != labels[:, :-1]).sum()


def test_a_flat_image_becomes_a_grid_of_squares():
    squares = np.kron(np.arange(1, 17).reshape(4, 4), np.ones((10, 10)))
    np.testing.assert_array_equal(superpixels(np.full((40, 40), 9, np.uint8), superpixels=16), squares)


@pytest.mark.parametrize(
    "image",
    [(1000 + 300 * DISC).astype(np.uint16), DISC * 0.001, np.uint8(DISC[..., None] * np.arange(5) * 40)],
    ids=["16-bit", "float", "five channels"],
)
@pytest.mark.parametrize("variant", ["slic", "slico"])
def test_no_superpixel_crosses_the_edge_of_a_faint_disc(image, variant):
    labels = superpixels(image, variant=variant)
    assert not set(labels[DISC]) & set(labels[~DISC])


@given(st.integers(16, 70), st.integers(16, 70), st.integers(1, 2000), st.sampled_from([0.1, 10, 1000]), st.booleans())
def test_superpixels_of_noise_are_connected_and_numbered_in_reading_order(height, width, count, compactness, adaptive):
    noise = np.random.default_rng(count).integers(0, 256, (height, width, 3), np.uint8)
    labels = slic(noise, count, compactness, adaptive=adaptive)
    np.testing.assert_array_equal(labels + 1, measure.label(labels + 1, connectivity=1))
    assert labels.max() < count


@pytest.mark.parametrize("count", [1, 50, 400, 1000])
def test_a_photograph_gets_about_as_many_as_asked_for(count):
    assert 0.95 * count <= superpixels(data.chelsea(), superpixels=count).max() <= count


def test_compactness_and_slico_both_shorten_the_borders():
    plain = perimeter(superpixels(data.chelsea()))
    assert perimeter(superpixels(data.chelsea(), compactness=60)) < 0.9 * plain
    assert perimeter(superpixels(data.chelsea(), variant="slico")) < 0.95 * plain


def test_a_speck_joins_the_neighbour_closest_in_colour():
    labels = np.array([[0, 0, 0, 2, 1, 1, 1]] * 2, np.int32)
    colours = np.repeat(np.array([[0, 0, 0, 150, 200, 200, 200]] * 2, np.uint8)[..., None], 3, axis=2)
    assert connect(labels, colours, 2).tolist() == [[0, 0, 0, 1, 1, 1, 1]] * 2


def test_a_mask_leaves_no_gaps_in_the_numbers():
    labels = superpixels(data.camera()[:128, :160], mask=DISC)
    assert np.unique(labels).tolist() == list(range(labels.max() + 1))
    np.testing.assert_array_equal(labels > 0, DISC)


def test_more_superpixels_than_fit_is_a_warning():
    result = texseg.segment(data.camera()[:16, :16], "slic")
    assert "too small for 500" in result.summary.warnings[0]
