import numpy as np
import pytest

from texseg.features.wavelets import describe


def test_one_block_by_hand():
    found = describe(np.array([[1, 2], [3, 4]]))
    assert (found.mean, found.variance, found.snr) == pytest.approx((2.5, 1.25, 6.99), abs=0.001)
    np.testing.assert_allclose(found.bands, [[1, 2, 0], [0, 0, 0], [0, 0, 0]], atol=1e-9)


def test_every_band_of_white_noise_has_its_deviation():
    np.testing.assert_allclose(describe(np.random.default_rng(0).normal(9, 3, (300, 300))).bands, 3, rtol=0.05)


def test_pixels_left_out_count_for_nothing():
    image = np.random.default_rng(0).random((40, 60))
    valid = np.broadcast_to(np.arange(60) < 30, image.shape)
    np.testing.assert_allclose(describe(image, valid).vector(), describe(image[:, :30]).vector(), atol=1e-5)
