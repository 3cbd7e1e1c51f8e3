import re

import numpy as np
import pytest
from scipy import ndimage
from skimage import data

from benchmarks.peers.efros_leung import efros_leung
from texseg import progress, synthesize
from texseg.clustering.gmm import Mixture
from texseg.errors import InvalidImageError, InvalidSpecError, LimitError
from texseg.synthesis.mixture import conditionals_of
from texseg.synthesis.seams import beyond_seam
from texseg.synthesis.spec import SynthesisSpec
from texseg.synthesis.spectrum import with_spectrum_of

GRASS = data.grass()[:48, :56]
each_method = pytest.mark.parametrize("method", ["quilting", "efros_leung", "gmm"])


def grown(sample, method, **settings):
    return synthesize(sample, {"method": method, "width": 53, "height": 41} | settings)


@each_method
@pytest.mark.parametrize(
    "sample",
    [
        GRASS,
        GRASS.astype(np.uint16) * 200,
        GRASS / 7 - 3,
        GRASS > 120,
        GRASS[:16, :16],
        np.full((16, 40), 9, np.int32),
        data.astronaut()[:24, :24],
        np.dstack([np.roll(GRASS[:20, :20], shift) for shift in range(5)]),
    ],
    ids=["grey", "16-bit", "float", "bool", "tiny", "flat", "colour", "five channels"],
)
def test_the_result_is_made_of_the_samples_own_pixels(method, sample):
    result = grown(sample, method)

    assert (result.pixels.shape, result.pixels.dtype) == ((41, 53, *sample.shape[2:]), sample.dtype)
    colours = [{tuple(pixel) for row in np.atleast_3d(image) for pixel in row} for image in (result.pixels, sample)]
    assert colours[0] <= colours[1]
    assert np.isfinite(list(result.metrics.values())).all()


@each_method
def test_the_seed_alone_decides_the_result(method):
    first, again, other = (grown(GRASS, method, seed=seed).pixels for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).mean() > 0.5


@each_method
def test_the_grain_is_kept_and_progress_is_reported(method):
    reports = []
    with progress.listening(reports.append):
        result = grown(GRASS, method, width=96, height=96)

    assert result.metrics["band_drift"] < 0.2
    assert result.metrics["sample_variance"] == pytest.approx(GRASS.var())
    assert result.metrics["result_mean"] == pytest.approx(result.pixels.mean())
    assert not result.warnings
    assert len(reports) > 5
    assert reports == sorted(reports)


@pytest.mark.parametrize("window", [3, 7, 11])
def test_efros_leung_matches_numpy(window):
    sample = np.random.default_rng(0).random((24, 30), np.float32)
    made = grown(sample, "efros_leung", width=24, height=20, window=window).pixels
    np.testing.assert_array_equal(made, efros_leung(sample, (20, 24), window))


@pytest.mark.parametrize("method", ["quilting", "efros_leung"])
@pytest.mark.parametrize("period", [2, 4])
def test_a_periodic_sample_is_continued_exactly(method, period):
    cell = np.arange(period**2, dtype=np.uint8).reshape(period, period)
    made = grown(np.tile(cell, (48 // period, 48 // period)), method).pixels
    assert (made[period:] == made[:-period]).all()
    assert (made[:, period:] == made[:, :-period]).all()
    assert len(np.unique(made)) == period**2


@each_method
def test_a_tile_joins_itself_more_smoothly_than_a_plain_result(method):
    def jump(tileable):
        tiles = [grown(GRASS, method, tileable=tileable, seed=seed).pixels.astype(float) for seed in range(3)]
        return np.mean([np.abs(each[0] - each[-1]).mean() for tile in tiles for each in (tile, tile.T)])

    assert jump(True) < 0.8 * jump(False)


def test_a_tile_grown_by_pixels_has_no_straight_seam():
    sample = ndimage.gaussian_filter(np.random.default_rng(0).random((48, 48)), 4)
    tiles = [grown(sample, "efros_leung", width=64, height=64, tileable=True, seed=seed).pixels for seed in range(6)]
    steps = np.mean([np.abs(each - np.roll(each, 1, 0)).mean(axis=1) for tile in tiles for each in (tile, tile.T)], 0)
    assert steps.max() < 2.5 * np.median(steps)  # fronts that meet at the edges give 4


@pytest.mark.parametrize("wraps", [False, True])
def test_a_blurred_texture_gets_its_spectrum_back(wraps):
    rng = np.random.default_rng(0)
    sample = ndimage.gaussian_filter(rng.random((96, 96, 1), np.float32), 0.5)
    drawn = ndimage.gaussian_filter(rng.random((80, 120, 1), np.float32), (0.5, 0.6, 0)) + 0.1
    mended = with_spectrum_of(sample, np.ones((96, 96), bool), drawn, rng, wraps=wraps)
    assert mended.mean() == pytest.approx(sample.mean(), abs=0.005)
    for axis in (0, 1):
        assert np.diff(mended, axis=axis).std() == pytest.approx(np.diff(sample, axis=axis).std(), rel=0.06)


@each_method
def test_filling_changes_only_the_holes_and_never_reads_them(method):
    image, hole = data.grass()[:96, :200], np.zeros((96, 200), bool)
    hole[30:50, 20:45] = hole[:9, -12:] = True

    black, white = (synthesize(np.where(hole, paint, image), method, mask=hole).pixels for paint in (0, 255))

    np.testing.assert_array_equal(black, white)
    np.testing.assert_array_equal(black[~hole], image[~hole])
    assert black[hole].std() == pytest.approx(image.std(), rel=0.4)


@pytest.mark.parametrize("method", ["quilting", "efros_leung"])
def test_a_hole_in_a_pattern_is_mended_exactly(method):
    pattern, hole = np.tile(np.arange(20, dtype=np.uint8).reshape(4, 5), (20, 16)), np.pad(np.ones((14, 14)), 33)
    np.testing.assert_array_equal(synthesize(np.where(hole, 0, pattern), method, mask=hole).pixels, pattern)


@each_method
def test_pixels_without_data_are_not_copied(method):
    sample = GRASS.astype(np.float32)
    sample[:9, :9] = np.nan
    assert np.isfinite(grown(sample, method).pixels).all()


def test_a_refusal_names_a_size_that_fits():
    with pytest.raises(LimitError, match="would fit") as refusal:
        SynthesisSpec(method="efros_leung", width=4000, height=2000).check_size(200, 200, 3)
    width, height = map(int, re.search(r"(\d+)×(\d+) would fit", str(refusal.value)).groups())

    SynthesisSpec(method="efros_leung", width=width, height=height).check_size(200, 200, 3)
    with pytest.raises(LimitError):
        SynthesisSpec(method="efros_leung", width=width + 2, height=height + 2).check_size(200, 200, 3)


@pytest.mark.parametrize(
    ("spec", "mask", "error", "words"),
    [
        ({"window": 4}, None, InvalidSpecError, "odd"),
        ({"block": 49}, None, InvalidSpecError, "does not fit"),
        ({"method": "gmm", "window": 31}, None, LimitError, "window"),
        ({"tileable": True}, GRASS > 200, InvalidSpecError, "tileable"),
        ({}, GRASS < 0, InvalidImageError, "non-zero on the hole"),
        ({}, GRASS > 100, InvalidImageError, "no .* square"),
        ({}, np.ones((3, 3)), InvalidImageError, "one size"),
    ],
)
def test_what_cannot_work_is_refused(spec, mask, error, words):
    with pytest.raises(error, match=words):
        synthesize(GRASS, spec, mask=mask)


def test_a_hole_that_would_take_minutes_is_refused():
    with pytest.raises(LimitError, match="would fit"):
        synthesize(data.grass(), "efros_leung", mask=np.pad(np.ones((400, 400)), 56))


def test_the_seam_follows_the_least_errors():
    np.testing.assert_array_equal(beyond_seam(5 - 4 * np.eye(3)), np.triu(np.ones((3, 3))))


def test_a_gaussians_conditional_mean_and_variance():
    model = conditionals_of(Mixture(np.ones(1), np.zeros((1, 2)), np.array([[[1, 0.8], [0.8, 1]]])), 1)
    slope, deviation = model.colourers[0, 0]
    assert (slope * model.whiteners.item(), deviation**2) == pytest.approx((0.8, 0.36))
