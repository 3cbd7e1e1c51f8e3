"""What every algorithm promises. A spec added to `texseg.specs` is tested here with no further work."""

from functools import cache

import numpy as np
import pytest

import texseg
from tests.contract.subjects import (
    DEFAULTS,
    VARIATIONS,
    assert_same,
    assert_well_formed,
    for_each,
    frozen,
    halves,
    segment,
    two_textures,
)
from texseg import progress
from texseg.errors import InvalidImageError
from texseg.specs import parse_spec

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

GREY, COLOUR = two_textures(), two_textures(channels=3)
ROWS, COLUMNS = np.indices(GREY.shape)
VALID = frozen((ROWS < 52) & ~((ROWS >= 10) & (ROWS < 25) & (COLUMNS >= 40) & (COLUMNS < 61)))
LEAVING_OUT = {"exclude": [(40, 10, 61, 25)], "exclude_bottom": 12}

SAME_PICTURE = {
    "12 bits in 16": lambda image: 1000 + 12 * image.astype(np.uint16),
    "big-endian": lambda image: (257 * image.astype(np.uint16)).astype(">u2"),
    "signed": lambda image: image.astype(np.int32) - 128,
    "half floats": lambda image: image.astype(np.float16),
    "small doubles": lambda image: image / 2.0**30,
    "by columns": np.asfortranarray,
    "strided": lambda image: image.repeat(2, axis=1)[:, ::2],
    "grey as RGB": lambda image: np.dstack([image] * 3),
}
FEATURELESS = {
    "black": np.zeros((32, 40), np.uint8),
    "flat colour": np.full((32, 40, 3), (200, 30, 90), np.uint8),
    "one odd pixel": np.pad(np.array([[101]], np.uint8), ((9, 22), (5, 34)), constant_values=100),
    "two shades": halves((32, 40)) == 2,
    "a dead channel": two_textures((32, 40), 3) * np.array([1, 0, 1], np.uint8),
    "noise": np.random.default_rng(0).integers(0, 256, (32, 40), np.uint8),
}


@cache
def _on_grey(spec_json):
    return segment(parse_spec(spec_json), GREY)


def on_grey(spec):
    return _on_grey(spec.model_dump_json())


def assert_finds_the_halves(result, spec):
    true, found = halves(result.labels.shape), result.labels
    if spec.kind == "object":
        found = 2 - found
    elif spec.kind != "taught":  # each label counts as the half that it mostly covers
        found = np.array([np.bincount(true[found == k], minlength=1).argmax() for k in range(found.max() + 1)])[found]
    assert np.mean(found != true) < 0.1


@for_each(VARIATIONS)
def test_it_separates_two_plain_textures_in_the_same_way_twice(spec):
    result = on_grey(spec)

    assert_well_formed(result, spec, GREY.shape)
    assert_finds_the_halves(result, spec)
    assert_same(segment(spec, GREY), result)


@for_each(VARIATIONS)
def test_it_takes_a_small_odd_masked_colour_image(spec):
    image, mask = two_textures((17, 23), channels=3), np.tri(17, 23, 18, dtype=bool)

    assert_well_formed(segment(spec, image, mask=mask), spec, image.shape, mask)


@for_each(VARIATIONS)
def test_it_takes_an_image_of_two_shades(spec):
    image = FEATURELESS["two shades"]

    assert_well_formed(segment(spec, image), spec, image.shape)


@for_each(DEFAULTS)
@pytest.mark.parametrize("stored", SAME_PICTURE)
def test_labels_do_not_depend_on_how_the_picture_is_stored(spec, stored):
    result = segment(spec, frozen(SAME_PICTURE[stored](GREY)))

    np.testing.assert_array_equal(result.labels, on_grey(spec).labels)


@for_each(DEFAULTS)
@pytest.mark.parametrize("channels", [2, 3, 4, 32])
def test_it_takes_any_number_of_channels(spec, channels):
    result = segment(spec, two_textures(channels=channels))

    assert_well_formed(result, spec, GREY.shape)
    assert_finds_the_halves(result, spec)


@for_each(DEFAULTS)
@pytest.mark.parametrize("shape", [(16, 16), (16, 300), (301, 17), (67, 45)], ids=str)
def test_it_takes_any_size_from_16_pixels(spec, shape):
    assert_well_formed(segment(spec, two_textures(shape)), spec, shape)


@for_each(DEFAULTS)
def test_it_refuses_a_smaller_image(spec):
    with pytest.raises(InvalidImageError, match="at least 16"):
        segment(spec, two_textures((15, 40)))


@for_each(DEFAULTS)
@pytest.mark.parametrize("name", FEATURELESS)
def test_it_takes_an_image_with_little_to_tell_apart(spec, name):
    image = frozen(FEATURELESS[name])

    assert_well_formed(segment(spec, image), spec, image.shape)


@for_each([spec for spec in DEFAULTS if spec.kind == "found"])
@pytest.mark.parametrize("classes", [None, 1, 5, 64])
def test_it_finds_as_many_classes_as_were_asked_for_or_says_so(spec, classes):
    spec = spec.model_copy(update={"classes": classes})

    result = segment(spec, GREY)

    assert_well_formed(result, spec, GREY.shape)
    assert all(each.pixels for each in result.classes)
    assert classes in (None, len(result.classes)) or (len(result.classes) < classes and result.warnings)


@for_each([spec for spec in DEFAULTS if spec.kind == "found"])
def test_a_flat_image_is_one_class_with_a_warning(spec):
    result = segment(spec, FEATURELESS["flat colour"])

    assert [each.fraction for each in result.classes] == [1]
    assert result.warnings


@for_each(DEFAULTS)
def test_pixels_that_are_left_out_affect_nothing_however_it_is_done(spec):
    keep = VALID[..., None]
    repainted = np.where(keep, COLOUR, np.random.default_rng(0).integers(0, 256, COLOUR.shape, np.uint8))

    masked = segment(spec, COLOUR, mask=VALID)

    assert_well_formed(masked, spec, COLOUR.shape, VALID)
    assert_same(segment(spec.model_copy(update=LEAVING_OUT), repainted), masked)
    assert_same(segment(spec, np.dstack([repainted, VALID * np.uint8(255)])), masked)
    assert_same(segment(spec, np.where(keep, COLOUR, [np.nan, np.inf, 0])), masked)


@for_each(DEFAULTS)
@pytest.mark.parametrize(
    "mask",
    [(abs(ROWS - 30) < 2) & (abs(abs(COLUMNS - 64) - 40) < 2), ROWS == 63, (ROWS + COLUMNS) % 2 == 0],
    ids=["two specks", "one row", "chequered"],
)
def test_it_takes_a_mask_that_leaves_little(spec, mask):
    assert_well_formed(segment(spec, GREY, mask=mask), spec, GREY.shape, mask)


@for_each(DEFAULTS)
def test_it_leaves_a_writable_image_unchanged(spec):
    image = (COLOUR / 255).astype(np.float32)  # the one type that needs no conversion, and so no copy
    before = image.copy()

    segment(spec, image)

    np.testing.assert_array_equal(image, before)


@pytest.mark.parametrize("default", DEFAULTS, ids=lambda spec: spec.algorithm)
def test_what_one_request_cached_gives_the_next_the_same_result(default):
    held = {}

    def keep(key, compute):
        if key not in held:
            held[key] = compute()
        return held[key]

    segment(default, GREY, cache=keep, mask=VALID)
    segment(default.model_copy(update={"seed": 1}), GREY, cache=keep)
    assert len(held) == 2
    for spec in VARIATIONS:
        if spec.algorithm == default.algorithm:
            assert_same(segment(spec, GREY, cache=keep), on_grey(spec))


@for_each(DEFAULTS)
def test_progress_stays_between_0_and_1(spec):
    reported = []

    with progress.listening(reported.append):
        segment(spec, GREY)

    assert reported
    assert all(0 <= share <= 1 for share in reported)


@for_each([spec for spec in DEFAULTS if spec.kind != "taught"])
def test_the_example_is_a_whole_request_for_the_smallest_image(spec):
    assert_well_formed(texseg.segment(two_textures((16, 16)), spec), spec, (16, 16))
