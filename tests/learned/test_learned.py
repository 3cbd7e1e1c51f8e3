from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage
from skimage import data

import texseg
from tests.pictures import HALVES, noisy_stripes
from texseg.errors import InvalidMarksError, InvalidModelError
from texseg.pipelines.learned import pipeline, regions

PLATES = [data.brick(), data.grass(), data.gravel()]
SAMPLES = [plate[-160:, -160:] for plate in PLATES]
_ROWS, _COLUMNS = np.mgrid[:192, :192]
LAYOUT = np.where(np.hypot(_ROWS - 96, _COLUMNS - 96) < 50, 3, 1 + (_ROWS > _COLUMNS))
MOSAIC = np.choose(LAYOUT - 1, [plate[:192, :192] for plate in PLATES])


def strokes(truth):
    inside = ndimage.maximum_filter(truth, 3) == ndimage.minimum_filter(truth, 3)
    return np.where(inside & (np.arange(len(truth))[:, None] % 32 < 3), truth, 0)


def alloy(seed):
    """Grains, and particles five pixels across of the same grey, in a brighter matrix."""
    rng = np.random.default_rng(seed)
    grains = ndimage.gaussian_filter(rng.normal(size=(192, 192)), 12) > 0.005
    seeds = (rng.random(grains.shape) < 0.004) & ~ndimage.binary_dilation(grains, iterations=6)
    truth = np.where(grains, 2, np.where(ndimage.distance_transform_edt(~seeds) < 2.5, 3, 1))
    return (np.where(truth == 1, 140, 100) + rng.normal(0, 8, truth.shape)).astype(np.uint8), truth


def phases(truth):
    return (60 * truth + np.random.default_rng(0).normal(0, 6, truth.shape)).astype(np.uint8)


def least_iou(labels, truth):
    return min(np.sum((labels == k) & (truth == k)) / np.sum((labels == k) | (truth == k)) for k in np.unique(truth))


@pytest.fixture(scope="module")
def particle_model():
    image, truth = alloy(0)
    return texseg.fit("learned", images=[image], scribbles=[strokes(truth)])


@pytest.fixture(scope="module")
def texture_model():
    return texseg.fit("learned", samples=SAMPLES)


def test_samples_name_the_regions_of_a_mosaic():
    result = texseg.segment(MOSAIC, "learned", samples=SAMPLES)
    assert np.mean(result.labels != LAYOUT) < 0.03
    assert all(entry.held_out_accuracy > 0.9 for entry in result.summary.classes)


def test_a_sample_that_is_absent_is_not_invented():
    image = np.where(_COLUMNS < 96, PLATES[0][:192, :192], PLATES[2][:192, :192])
    assert set(np.unique(texseg.segment(image, "learned", samples=SAMPLES).labels)) == {1, 3}


@pytest.mark.parametrize("adapts", [True, False])
def test_strokes_spread_to_their_regions_and_keep_their_class(adapts, monkeypatch):
    if not adapts:
        monkeypatch.setattr(pipeline, "_MOST_PIXELS_TO_ADAPT", 0)
    scribbles = strokes(LAYOUT)
    scribbles[16, 170] = 2  # against all the evidence
    labels = texseg.segment(MOSAIC, "learned", scribbles=scribbles).labels
    assert np.mean(labels != LAYOUT) < 0.04
    np.testing.assert_array_equal(labels[scribbles > 0], scribbles[scribbles > 0])


@pytest.mark.parametrize("seed", range(3))
def test_samples_and_scribbles_teach_together(seed):
    spec, scribbles = {"algorithm": "learned", "seed": seed}, strokes(LAYOUT) * (LAYOUT == 3)
    assert np.mean(texseg.segment(MOSAIC, spec, samples=SAMPLES[:2], scribbles=scribbles).labels != LAYOUT) < 0.05


@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (1, 25), (0.75, 0), (1.3, -20)])
def test_particles_are_found_in_another_image_at_any_brightness(particle_model, gain, offset):
    image, truth = alloy(1)
    assert least_iou(texseg.segment((gain * image + offset).astype(np.uint8), particle_model).labels, truth) > 0.6


@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (1, 15), (0.75, 0)])
def test_textures_are_found_at_any_brightness(texture_model, gain, offset):
    image = (gain * MOSAIC.astype(float) + offset).clip(0, 255).astype(np.uint8)
    assert np.mean(texseg.segment(image, texture_model).labels != LAYOUT) < 0.05


def test_a_crop_of_one_texture_is_that_texture(texture_model):
    for k, plate in enumerate(PLATES, 1):
        assert np.mean(texseg.segment(plate[:96, :96], texture_model).labels == k) >= 0.95


@pytest.mark.parametrize(("grey", "label"), [(140, 1), (100, 2)])
@pytest.mark.parametrize("side", [24, 64, 200])
def test_a_crop_of_one_phase_is_that_phase(particle_model, grey, label, side):
    crop = np.random.default_rng(0).normal(grey, 8, (side, side)).astype(np.uint8)
    assert np.mean(texseg.segment(crop, particle_model).labels == label) >= 0.95


def test_plain_phases_keep_particles_that_were_never_marked():
    truth = LAYOUT.copy()
    truth[(_ROWS % 32 // 4 == 4) & (_COLUMNS % 16 < 4)] = 1
    labels = texseg.segment(phases(truth), "learned", scribbles=strokes(LAYOUT)).labels
    assert np.mean(labels != truth) < 0.005


def test_one_texture_at_two_brightnesses_is_two_classes():
    grass = PLATES[1] // 2
    model = texseg.fit("learned", samples=[grass[-160:, -160:] + 30, grass[-160:, :160] + 70])
    assert np.mean(texseg.segment(grass[:128, :160] + 30 + 40 * HALVES, model).labels != HALVES + 1) < 0.03


def test_confidence_is_lowest_at_borders(texture_model):
    confidence = texseg.segment(MOSAIC, texture_model).confidence
    assert 0 <= confidence.min() < confidence.max() <= 1
    layout = LAYOUT[:: len(LAYOUT) // len(confidence), :: len(LAYOUT) // len(confidence)]
    border = ndimage.maximum_filter(layout, 3) != ndimage.minimum_filter(layout, 3)
    assert confidence[border].mean() < confidence[~border].mean() - 0.1


def test_classes_that_look_alike_have_low_accuracy_and_a_warning():
    noise = np.random.default_rng(0).integers(256, size=(2, 96, 96), dtype=np.uint8)
    model = texseg.fit("learned", samples=[*noise, SAMPLES[0]])
    first, second, brick = (entry.held_out_accuracy for entry in model.classes)
    assert min(first, second) < 0.7 < brick
    assert "add marks" in model.description.warnings[0]


def test_tiles_leave_no_seams(texture_model, monkeypatch):
    whole = texseg.segment(MOSAIC, texture_model).labels
    monkeypatch.setattr(regions, "_TILE_SIDE", 64)
    assert np.mean(texseg.segment(MOSAIC, texture_model).labels != whole) < 0.005


def test_too_few_marks_say_what_to_do():
    scribbles = strokes(np.where(HALVES, 0, 1))
    scribbles[5, 100:103] = 2
    with pytest.raises(InvalidMarksError, match=r"only 3 marked.*mark at least 4"):
        texseg.segment(noisy_stripes(), "learned", scribbles=scribbles)


@pytest.mark.parametrize("shape", [(16, 16), (17, 301, 2), (33, 19, 12)])
@pytest.mark.parametrize("noise", [0, 1], ids=["flat", "noise"])
def test_the_fewest_marks_on_a_meaningless_image_still_give_labels(shape, noise):
    scribbles = np.zeros(shape[:2], np.uint8)
    scribbles[0, :4], scribbles[1, :4] = 1, 2
    result = texseg.segment(noise * np.random.default_rng(0).random(shape), "learned", scribbles=scribbles)
    assert set(np.unique(result.labels)) == {1, 2}
    assert result.summary.warnings


@pytest.mark.parametrize("kind", ["particle_model", "texture_model"])
@pytest.mark.parametrize(
    "damage",
    [lambda a: a[1:], lambda a: a[..., 1:], lambda a: a * np.nan, lambda a: a + 1e30, lambda a: a.astype("f8")],
)
def test_a_damaged_model_is_refused(kind, damage, request, tmp_path):
    model = request.getfixturevalue(kind)
    for name, array in model.arrays.items():
        replace(model, arrays=model.arrays | {name: damage(array)}).save(tmp_path / "model.npz")
        with pytest.raises(InvalidModelError):
            texseg.Model.load(tmp_path / "model.npz")


def test_a_model_from_one_short_stroke_a_class_labels_as_the_strokes_do():
    marks = np.zeros_like(LAYOUT)
    marks[24:27, 100:160], marks[165:168, 30:90], marks[95:98, 70:120] = 1, 2, 3
    model = texseg.fit("learned", images=[MOSAIC], scribbles=[marks])
    assert np.mean(texseg.segment(MOSAIC, model).labels != LAYOUT) < 0.05
