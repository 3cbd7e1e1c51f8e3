"""What the model of every algorithm that learns promises."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import texseg
from tests.contract.subjects import (
    DEFAULTS,
    VARIATIONS,
    assert_same,
    assert_well_formed,
    fit,
    for_each,
    halves,
    learners,
    reloaded,
    strokes,
    two_textures,
)
from texseg.errors import InvalidModelError
from texseg.specs import parse_spec

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

TAUGHT_ON, ANOTHER = two_textures(), two_textures(seed=1)
LEARNERS = learners(DEFAULTS)
TAUGHT = [spec for spec in LEARNERS if spec.kind == "taught"]


@cache
def _model(spec_json):
    return fit(parse_spec(spec_json), TAUGHT_ON)


def model_of(spec):
    return _model(spec.model_dump_json())


def assert_refused_or_usable(model, spec):
    try:
        opened = reloaded(model)
    except InvalidModelError:
        return
    with np.errstate(all="ignore"):
        image = ANOTHER[:24, 48:80]
        assert_well_formed(texseg.segment(image, opened), spec, image.shape)


@for_each(learners(VARIATIONS))
def test_a_saved_model_predicts_the_same(spec):
    model = model_of(spec)

    result = texseg.segment(ANOTHER, model, truth=halves(ANOTHER.shape))

    assert_well_formed(result, spec, ANOTHER.shape)
    assert result.metrics["error_rate"] < 0.1
    assert_same(texseg.segment(ANOTHER, reloaded(model), truth=halves(ANOTHER.shape)), result)


@for_each(LEARNERS)
def test_a_fit_is_repeatable_and_ignores_masked_pixels(spec):
    image, mask = two_textures(channels=3), np.indices(TAUGHT_ON.shape)[0] < 50

    first, second = (fit(spec, each, mask=mask) for each in (image, image * mask[..., None]))

    assert first.description == second.description
    np.testing.assert_equal(first.arrays, second.arrays)


@for_each(LEARNERS)
@pytest.mark.parametrize("image", [np.zeros((32, 40), np.uint8), two_textures((16, 16), 5)], ids=["flat", "tiny"])
def test_a_model_of_a_poor_image_still_opens_and_predicts(spec, image):
    assert_well_formed(texseg.segment(image, reloaded(fit(spec, image))), spec, image.shape)


@for_each(LEARNERS)
@pytest.mark.parametrize("side", [np.s_[:, :56], np.s_[:, 72:]], ids=["dark", "light"])
def test_a_crop_of_one_class_is_labelled_as_that_class(spec, side):
    whole = texseg.segment(ANOTHER, model_of(spec)).labels

    crop = texseg.segment(ANOTHER[side], model_of(spec)).labels

    assert np.mean(crop == np.median(whole[side])) >= 0.95


@for_each(LEARNERS)
@pytest.mark.parametrize(
    "changed",
    [ANOTHER + 15, (0.87 * ANOTHER).astype(np.uint8), 257 * ANOTHER.astype(np.uint16), ANOTHER / 255],
    ids=["brighter", "dimmer", "16 bits", "floats"],
)
def test_classes_keep_their_numbers_at_another_exposure_or_depth(spec, changed):
    expected = texseg.segment(ANOTHER, model_of(spec)).labels

    assert np.mean(texseg.segment(changed, model_of(spec)).labels != expected) < 0.05


@for_each(LEARNERS)
@pytest.mark.parametrize("image", [np.full((16, 16), 99, np.uint8), two_textures((301, 17))], ids=["flat", "narrow"])
def test_a_model_labels_any_size_and_honours_a_mask(spec, image):
    mask = np.indices(image.shape)[0] > 3

    assert_well_formed(texseg.segment(image, model_of(spec), mask=mask), spec, image.shape, mask)


@for_each(TAUGHT)
def test_classes_marked_on_different_images_make_one_model_with_their_numbers(spec):
    speckle = np.random.default_rng(0).integers(0, 256, TAUGHT_ON.shape, np.uint8)
    marks = strokes(TAUGHT_ON.shape)

    model = texseg.fit(spec, images=[TAUGHT_ON, speckle], scribbles=[marks, 300 * (marks > 0)])

    assert [each.label for each in model.classes] == [1, 2, 300]
    assert np.mean(texseg.segment(speckle.T, reloaded(model)).labels == 300) > 0.95
    assert np.mean(texseg.segment(ANOTHER, model).labels == halves(ANOTHER.shape)) > 0.9


@for_each(TAUGHT)
def test_samples_as_small_as_16_pixels_teach_named_classes(spec):
    samples = {"light": [TAUGHT_ON[:16, -16:], TAUGHT_ON[16:, 66:]], "dark": TAUGHT_ON[:, :60]}

    result = texseg.segment(ANOTHER, spec, samples=samples)

    assert [(each.label, each.name) for each in result.classes] == [(1, "light"), (2, "dark")]
    assert np.mean(result.labels == 3 - halves(ANOTHER.shape)) > 0.9


@for_each(LEARNERS)
def test_a_model_with_a_missing_or_spoilt_array_is_refused(spec):
    model = model_of(spec)
    assert model.arrays
    for name, array in model.arrays.items():
        others = {other: kept for other, kept in model.arrays.items() if other != name}
        for spoilt in (np.full(array.shape, np.nan, np.float32), array[None], array.astype(str), None):
            with pytest.raises(InvalidModelError):
                reloaded(replace(model, arrays=others if spoilt is None else others | {name: spoilt}))


@for_each(LEARNERS)
def test_a_model_that_does_not_match_its_description_is_refused(spec):
    model = model_of(spec)
    about = model.description
    for change in ({"channels": 7}, {"classes": about.classes[:1]}, {"classes": about.classes[:1] * 2}):
        with pytest.raises(InvalidModelError):
            reloaded(replace(model, description=about.model_copy(update=change)))


@for_each(LEARNERS)
@pytest.mark.parametrize(
    "damage",
    [np.zeros_like, np.negative, lambda array: np.full_like(array, 1e30), lambda array: np.atleast_1d(array)[..., :-1]],
    ids=["zeros", "negated", "huge", "cut short"],
)
def test_a_model_with_wrong_values_is_refused_or_still_gives_a_label_map(spec, damage):
    model = model_of(spec)
    for name, array in model.arrays.items():
        assert_refused_or_usable(replace(model, arrays=model.arrays | {name: damage(array)}), spec)
