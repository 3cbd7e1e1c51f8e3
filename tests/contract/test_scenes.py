"""From a caller's array to what pipelines see: levels, pixels left out, and tiles."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage

from tests.pictures import GREY
from texseg import progress
from texseg.errors import InvalidImageError, InvalidModelError, LimitError
from texseg.levels import Levels
from texseg.mirror import mirror_into_gaps
from texseg.scene import make_scene
from texseg.tiling import map_tiles, tiles

SOME_VALID = arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=12)).filter(np.any)


@pytest.mark.parametrize("dtype", ["u1", "u2", ">u2", "i4", "u8", "f4", "f8"])
def test_the_darkest_value_is_black_and_the_brightest_white(dtype):
    scene = make_scene(np.array([[10, 20, 60]], dtype))

    np.testing.assert_allclose(scene.unit().ravel(), [0, 0.2, 1])
    assert scene.bytes().ravel().tolist() == [0, 51, 255]


def test_a_hot_pixel_does_not_flatten_the_rest():
    image = 1000 + GREY.astype(np.uint16)
    image[5, 5] = 65_535

    unit = make_scene(image).unit()

    assert unit[5, 5] == 2
    assert np.ptp(unit[6:]) == pytest.approx(0.5)


@pytest.mark.parametrize("value", [0, -3.5, 1e-20, 1e30])
def test_a_flat_image_is_black(value):
    assert not make_scene(np.full((4, 4), value)).unit().any()


def test_images_of_different_depths_share_one_scale():
    shared = Levels.spanning(
        [Levels(black=50, white=100, full_scale=255), Levels(black=257 * 80, white=257 * 200, full_scale=65_535)]
    )

    assert (shared.black, shared.white, shared.full_scale) == pytest.approx((50, 200, 255))


@pytest.mark.parametrize("image", [np.full((4, 4), 150, np.uint8), np.array([[140, 170]], np.uint8)])
def test_a_models_levels_apply_to_a_flat_or_brighter_image(image):
    learnt = Levels(black=100, white=150, full_scale=255)

    assert make_scene(image).at_levels(learnt).levels == learnt


@pytest.mark.parametrize("image", [GREY.astype(np.uint16), GREY.astype(np.float32)], ids=["8 bits in 16", "to 255.0"])
def test_values_on_another_scale_than_a_models_are_refused(image):
    with pytest.raises(InvalidModelError, match=r"run from 0 to 255, but .* one depth and scale"):
        make_scene(image).at_levels(Levels(black=0, white=255, full_scale=255))


def test_every_way_to_leave_pixels_out_adds_up():
    image, mask = np.ones((4, 5)), np.ones((4, 5))
    image[0, 4], image[1, 4], mask[2, 2] = np.nan, np.finfo(np.float32).min, 0

    scene = make_scene(image, mask, exclude=[(-9, -9, 2, 1), (-9, 0, -1, 4), (7, 7, 9, 9)], exclude_bottom=1)

    assert scene.valid.tolist() == [[0, 0, 1, 1, 0], [1, 1, 1, 1, 0], [1, 1, 0, 1, 1], [0, 0, 0, 0, 0]]
    assert (scene.pixels == 1).all()


def test_a_fourth_channel_is_transparency_only_if_it_looks_like_it():
    alpha = np.where(GREY > 0, 255, 0).astype(np.uint8)

    assert make_scene(np.dstack([GREY] * 4)).channels == 4
    np.testing.assert_array_equal(make_scene(np.dstack([GREY, GREY, GREY, alpha])).valid, GREY > 0)


@pytest.mark.parametrize(
    ("image", "options", "error", "message"),
    [
        ("mosaic.png", {}, InvalidImageError, "texseg.read_image"),
        (np.zeros((0, 20)), {}, InvalidImageError, r"shape \(0, 20\)"),
        (GREY.astype(complex), {}, InvalidImageError, "not complex128"),
        (np.stack([GREY] * 3), {}, LimitError, "channels come last"),
        (GREY, {"mask": GREY.T}, InvalidImageError, "the mask is 128×160 but the image is 160×128"),
        (GREY, {"exclude_bottom": 999}, InvalidImageError, "leave some to analyse"),
        (GREY * np.nan, {}, InvalidImageError, "leave some to analyse"),
    ],
)
def test_what_is_no_image_is_refused_with_the_cause(image, options, error, message):
    with pytest.raises(error, match=message):
        make_scene(image, **options)


def test_gaps_around_a_box_are_filled_as_numpy_pads_it():
    inner, margins = np.arange(24, dtype=np.uint16).reshape(3, 4, 2), ((7, 2), (1, 9), (0, 0))

    filled = mirror_into_gaps(np.pad(inner, margins), np.pad(np.ones((3, 4), bool), margins[:2]))

    np.testing.assert_array_equal(filled, np.pad(inner, margins, "symmetric"))


def test_a_gap_is_shared_between_its_two_sides():
    row = np.array([[1, 2, 3, 0, 0, 0, 0, 7, 8]], np.uint8)

    assert mirror_into_gaps(row[..., None], row > 0).ravel().tolist() == [1, 2, 3, 3, 2, 8, 7, 7, 8]


@given(SOME_VALID)
def test_gaps_are_filled_only_from_valid_pixels(valid):
    places = np.arange(valid.size, dtype=np.float32).reshape(*valid.shape, 1)

    filled = mirror_into_gaps(places, valid)

    np.testing.assert_array_equal(filled[valid], places[valid])
    assert np.isin(filled, places[valid]).all()


@given(st.tuples(st.integers(1, 90), st.integers(1, 90)), st.integers(8, 50), st.integers(0, 9), st.integers(1, 8))
def test_a_filter_run_in_tiles_has_no_seams(shape, side, margin, align):
    image = np.random.default_rng(0).integers(0, 1000, shape)
    total = np.zeros_like(image)

    def add(tile):
        total[tile.core] += ndimage.maximum_filter(image[tile.padded], 2 * margin + 1)[tile.inner]
        return tile

    cover = tiles(shape, side, margin=margin, align=align)

    assert map_tiles(add, cover) == cover
    np.testing.assert_array_equal(total, ndimage.maximum_filter(image, 2 * margin + 1))
    assert all(
        span.start % align == 0 and span.stop - span.start < side + align for tile in cover for span in tile.core
    )


def test_tiles_report_progress_within_their_stage():
    reported = []

    with progress.listening(reported.append), progress.stage(0.5, 1):
        map_tiles(str, tiles((20, 20), 10))

    assert reported == [0.625, 0.75, 0.875, 1, 1]
