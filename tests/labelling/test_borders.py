import numpy as np
import pytest
from scipy import ndimage

from texseg.labelling.borders import refine_borders
from texseg.scene import make_scene


def two_grains(shape, channels=1):
    """Noise blurred along the rows and along the columns, alike in mean and variance, meeting in a wave."""
    rows, columns = np.indices(shape)
    truth = columns > shape[1] / 2 + 15 * np.sin(rows / 20)
    noises = np.random.default_rng(0).normal(size=(2, *shape, channels))
    grains = ndimage.gaussian_filter1d(noises[0], 2, axis=0), ndimage.gaussian_filter1d(noises[1], 2, axis=1)
    return make_scene(np.where(truth[..., None], *grains)), np.where(truth, 7, 3).astype(np.uint8)


@pytest.mark.parametrize(("rows", "channels"), [(150, 1), (150, 2), (150, 3), (150, 5), (1100, 1)])
def test_a_misplaced_border_returns_to_within_a_pixel(rows, channels):
    scene, truth = two_grains((rows, 120), channels)
    rough = np.pad(truth, ((0, 0), (5, 0)), "edge")[:, :-5]

    assert np.count_nonzero(refine_borders(scene, rough) != truth) < rows


def test_a_border_stays_where_nothing_tells_the_classes_apart():
    labels = np.repeat([[1, 2]], 40, axis=1).repeat(60, axis=0).astype(np.uint8)

    np.testing.assert_array_equal(refine_borders(make_scene(np.zeros(labels.shape)), labels), labels)
