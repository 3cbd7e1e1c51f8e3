import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.color import rgb2lab

from texseg.features import bank, gabor
from texseg.features.cells import cell_grid, labels_from_scores, smooth, valid_cells
from texseg.features.gabor import Bank, gabor_features
from texseg.scene import make_scene


def noise(*shape):
    return np.random.default_rng(0).random(shape, np.float32)


@pytest.mark.parametrize("scale", range(4))
@pytest.mark.parametrize("turn", range(6))
def test_a_wave_excites_its_own_filter_by_half_its_amplitude(scale, turn):
    rows, columns = np.mgrid[:128, :128]
    along = columns * np.cos(turn * np.pi / 6) + rows * np.sin(turn * np.pi / 6)
    wave = 0.5 + 100 / 255 * np.cos(2 * np.pi * Bank().frequencies[scale] * along)

    energies = np.exp(gabor_features(wave)[16, 16, :24]) - 0.3

    assert energies.argmax() == 6 * scale + turn
    assert energies.max() == pytest.approx(50, rel=0.03)


def test_energies_match_filtering_at_every_pixel():
    image, filters = noise(256, 256), Bank(frequencies=(0.06, 0.2), cell=8)
    v, u = np.meshgrid(np.fft.fftfreq(256), np.fft.fftfreq(256), indexing="ij")
    found = np.exp(gabor_features(image, filters)[..., :-2]) - 0.3
    for index in range(filters.filters):
        waves = (u + 1j * v + 1e-9) * np.exp(-1j * np.pi * (index % 6) / 6) / filters.frequencies[index // 6]
        gain = np.exp(-((np.log2(abs(waves)) / 0.5) ** 2 + (np.angle(waves) / (np.pi / 10)) ** 2) / 2)
        expected = abs(np.fft.ifft2(np.fft.fft2(255 * image) * gain)).reshape(32, 8, 32, 8).mean(axis=(1, 3))

        assert abs(found[..., index] - expected)[4:-4, 4:-4].mean() < 0.1 * expected.mean()


def test_brightness_does_not_leak_into_energies():
    dark, bright = gabor_features(noise(50, 70) / 4), gabor_features(noise(50, 70) / 4 + 0.7)

    np.testing.assert_allclose(dark[..., :24], bright[..., :24], atol=1e-3)
    np.testing.assert_allclose(gabor_features(np.full((20, 20), 0.5))[..., :24], np.log(0.3), atol=1e-4)


@pytest.mark.parametrize("channels", [1, 2, 3, 7])
def test_the_last_features_are_each_channels_mean_and_log_variance(channels):
    image = noise(24, 32, channels)
    scaled = rgb2lab(image) * (2.55, 1, 1) if channels == 3 else 255 * image
    cells = scaled.reshape(6, 4, 8, 4, channels)

    means, variances = np.split(gabor_features(image)[..., 24:], 2, axis=2)

    np.testing.assert_allclose(means, cells.mean(axis=(1, 3)), atol=0.5)
    np.testing.assert_allclose(variances, np.log(cells.var(axis=(1, 3)) + 1), atol=0.02)


def test_tiles_leave_no_seams(monkeypatch):
    scene = make_scene(noise(401, 387, 3))
    whole = gabor_features(scene)
    monkeypatch.setattr(gabor, "_TILE_SIDE", 170)

    assert abs(gabor_features(scene) - whole).max() < 0.25


def test_filters_too_large_to_remember_give_the_same_features(monkeypatch):
    remembered = gabor_features(noise(40, 40))
    monkeypatch.setattr(bank, "_MOST_REMEMBERED", 0)

    np.testing.assert_array_equal(gabor_features(noise(40, 40)), remembered)


@given(st.integers(1, 70), st.integers(1, 70), st.integers(1, 9))
def test_any_size_is_covered(height, width, cell):
    features = gabor_features(noise(height, width), Bank((0.1, 0.45), angles=3, cell=cell))

    assert features.shape == (*cell_grid((height, width), cell), 8)
    assert np.isfinite(features).all()


@pytest.mark.parametrize("depth", [1, 30, 200])
def test_smoothing_matches_scipy(depth):
    maps = noise(20, 25, depth)

    np.testing.assert_allclose(smooth(maps, 2), ndimage.gaussian_filter(maps, (2, 2, 0), truncate=3), atol=1e-5)
    np.testing.assert_array_equal(smooth(maps, 0), maps)


@pytest.mark.parametrize("cell", [1, 2, 3, 8])
def test_labels_are_the_argmax_of_enlarged_scores(cell):
    scores = smooth(noise(*cell_grid((61, 83), cell), 5), 1)
    enlarged = cv2.resize(scores, None, fx=cell, fy=cell, interpolation=cv2.INTER_LINEAR)[:61, :83]

    np.testing.assert_array_equal(labels_from_scores(scores, (61, 83), cell), enlarged.argmax(axis=2) + 1)


def test_a_cell_counts_when_half_valid_or_when_none_is_better():
    valid = np.zeros((4, 10), bool)
    valid[0, 5] = True
    assert valid_cells(valid, 4).tolist() == [[False, True, False]]
    valid[:2, :4] = True
    assert valid_cells(valid, 4).tolist() == [[True, False, False]]
