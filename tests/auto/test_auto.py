import cv2
import numpy as np
import pytest
from skimage import data

import texseg
from tests.pictures import DISC, GREY, HALVES, STRIPES, matched_error, noisy_stripes
from texseg.errors import InvalidModelError
from texseg.features.gabor import DEFAULT_BANK
from texseg.pipelines.auto import grids
from texseg.pipelines.auto.cues import likely_pairs
from texseg.pipelines.auto.field import SMOOTHNESS, Field
from texseg.pipelines.auto.likeness import fitted_likeness
from texseg.pipelines.auto.palette import Palette
from texseg.pipelines.auto.partition import Partition
from texseg.pipelines.auto.scale import choose_zoom
from texseg.scene import make_scene

ROWS, COLUMNS = np.mgrid[:320, :320]
THIRDS = np.where(np.hypot(ROWS - 160, COLUMNS - 170) < 85, 2, ROWS + 12 * np.sin(COLUMNS / 25) > 150)
NOISE = np.random.default_rng(0).integers(0, 256, (320, 320), np.uint8)
WEAVE = (96 + 48 * np.sin(ROWS / 1.1) + 48 * np.sin(COLUMNS / 1.7) + NOISE.T / 4).astype(np.uint8)
PLATES = [cv2.equalizeHist(data.grass()[:320, :320]), WEAVE, NOISE]
MOSAIC = np.choose(THIRDS, PLATES)


def auto(image, **settings):
    return texseg.segment(image, {"algorithm": "auto", **settings})


@pytest.fixture(scope="module")
def model():
    return texseg.fit("auto", images=[MOSAIC[:, :160], MOSAIC[:, 160:]])


@pytest.mark.parametrize("classes", [None, 3])
def test_a_mosaic_is_recovered_almost_to_the_pixel(classes):
    result = auto(MOSAIC, classes=classes)

    assert len(result.classes) == 3
    assert matched_error(result.labels, THIRDS) < 0.01


@pytest.mark.parametrize(
    ("image", "truth"),
    [(GREY, HALVES), (noisy_stripes(), HALVES), (200 * HALVES, HALVES), (DISC, DISC)],
    ids=["stripes", "noisy stripes", "flat halves", "flat disc"],
)
def test_the_edge_between_drawn_textures_is_no_class_of_its_own(image, truth):
    result = auto(image)

    assert len(result.classes) == 2
    assert matched_error(result.labels, truth) < 0.01


@pytest.mark.parametrize("image", [data.grass(), data.gravel(), NOISE], ids=["grass", "gravel", "noise"])
def test_a_uniform_texture_is_one_class(image):
    assert (auto(image).labels == 1).all()


@pytest.mark.parametrize("image", [data.grass(), data.gravel()], ids=["grass", "gravel"])
def test_uneven_light_does_not_split_a_texture(image):
    assert (auto((image * np.linspace(0.4, 1, 512)).astype(np.uint8)).labels == 1).all()


@pytest.mark.parametrize("channels", [2, 3, 5, 16])
def test_textures_of_one_colour_are_told_apart(channels):
    noise = np.random.default_rng(0).normal(0, 3, (*THIRDS.shape, channels))
    result = auto((15 + MOSAIC[..., None] * np.linspace(0.85, 0.5, channels) + noise).astype(np.uint8))

    assert len(result.classes) == 3
    assert matched_error(result.labels, THIRDS) < 0.02


@pytest.mark.parametrize("channels", [1, 3])
def test_a_small_image_has_as_many_classes_as_textures(channels):
    def tinted(image):
        return (image[:64, :64, None] * np.linspace(1, 0.6, channels)).astype(np.uint8)

    assert (auto(tinted(NOISE)).labels == 1).all()
    assert matched_error(auto(tinted(np.where(COLUMNS < 32, WEAVE, NOISE))).labels, COLUMNS[:64, :64] < 32) < 0.05


def test_objects_on_a_plain_ground_are_not_taken_for_one_texture():
    discs = np.hypot(ROWS % 80 - 40, COLUMNS % 80 - 40) < 27

    assert matched_error(auto(np.where(discs, 100 + PLATES[0] // 2, 40 + NOISE // 32)).labels, discs) < 0.03


def test_merged_classes_have_the_cues_of_classes_measured_afresh():
    field = Field([grids.describe(make_scene(MOSAIC), DEFAULT_BANK)[0].blocks()], SMOOTHNESS)
    quarters = (2 * (ROWS >= 120) + (COLUMNS >= 200))[::8, ::8].ravel().astype(np.int32)
    merged = likely_pairs(Partition.of(field, quarters).joined(np.array([0, 3, 2, 3])))
    afresh = likely_pairs(Partition.of(field, np.array([0, 2, 1, 2], np.int32)[quarters]))

    assert set(merged.cues) == set(fitted_likeness().names)
    for name, values in afresh.cues.items():
        np.testing.assert_allclose(merged.cues[name], values, atol=0.01, err_msg=name)


def test_a_texture_in_two_places_is_one_class():
    middle = abs(COLUMNS - 160) < 50

    assert matched_error(auto(np.where(middle, NOISE, PLATES[0])).labels, middle) < 0.01


def test_classes_run_from_dark_to_light():
    bands = COLUMNS // 107
    image = np.array([150, 30, 90])[bands] + np.choose(bands, PLATES) // 4

    assert auto(image, classes=3).labels[160, [50, 160, 270]].tolist() == [3, 1, 2]


def test_depth_changes_nothing():
    np.testing.assert_array_equal(auto(257 * MOSAIC.astype(np.uint16)).labels, auto(MOSAIC).labels)
    assert matched_error(auto((1000 + 3000 * STRIPES).astype(np.uint16)).labels, HALVES) < 0.01


def test_detail_makes_the_result_finer_or_coarser():
    coarse, usual, fine = (len(auto(data.astronaut()[::2, ::2], detail=detail).classes) for detail in (-2, 0, 2))

    assert coarse < usual < fine < 30


def test_a_count_is_met_even_by_small_particles():
    particles = (ROWS % 40 < 14) & (COLUMNS % 40 < 14)

    assert len(auto(120 * particles + NOISE // 8, classes=2).classes) == 2


def test_confidence_falls_at_borders():
    confidence = auto(noisy_stripes()).confidence

    assert confidence[:, 78:82].mean() < 0.9 < confidence[:, :40].mean()


@pytest.mark.parametrize("interpolation", [cv2.INTER_NEAREST, cv2.INTER_CUBIC], ids=["nearest", "cubic"])
def test_an_enlarged_mosaic_has_the_same_regions(interpolation):
    enlarged = cv2.resize(MOSAIC, None, fx=4, fy=4, interpolation=interpolation)

    assert matched_error(auto(enlarged).labels[2::4, 2::4], THIRDS) < 0.02


def test_fine_texture_in_one_corner_keeps_a_large_image_from_being_reduced():
    image = cv2.resize(data.grass(), (2048, 2048), interpolation=cv2.INTER_CUBIC)
    assert choose_zoom(make_scene(image)) == 4

    image[:320, :320] = NOISE
    assert choose_zoom(make_scene(image)) == 1


def test_an_image_too_large_to_keep_every_cell_is_still_labelled_exactly(monkeypatch):
    monkeypatch.setattr(grids, "_MOST_VALUES", 2**18)
    image, truth = (np.pad(array, (0, 483), "symmetric") for array in (MOSAIC, THIRDS))

    assert matched_error(auto(image, classes=3).labels, truth) < 0.02


def test_a_model_of_several_images_labels_another(model):
    assert matched_error(texseg.segment(MOSAIC, model).labels, THIRDS) < 0.01


@pytest.mark.parametrize("texture", range(3))
def test_a_crop_of_one_class_is_labelled_as_that_class(model, texture):
    label = np.median(texseg.segment(MOSAIC, model).labels[texture == THIRDS])

    assert (texseg.segment(PLATES[texture][100:228, 100:228], model).labels == label).mean() > 0.95


@pytest.mark.parametrize(
    ("name", "index", "value"),
    [("settings", 0, 3), ("settings", 2, 0), ("bank", 0, 1e9), ("frequencies", 0, 1e-9), ("whiteners", (0, 0, 0), 0)],
)
def test_a_damaged_model_is_refused(model, name, index, value):
    arrays = {key: array.copy() for key, array in model.arrays.items()}
    arrays[name][index] = value

    with pytest.raises(InvalidModelError, match="damaged"):
        Palette.check(arrays, len(model.classes), channels=1)


@pytest.mark.parametrize("seed", range(3))
def test_a_plain_ground_gets_no_second_class_near_edges(seed):
    shapes = cv2.ellipse(np.zeros((256, 256), np.uint8), (85, 128), (51, 85), 20, 0, 360, 2, -1)
    shapes[51:205, 170:231] = 1
    image = np.array([60, 125, 190])[shapes] + np.random.default_rng(0).normal(0, 4, shapes.shape)
    labels = auto(image.astype(np.uint8), seed=seed).labels
    assert sum(np.mean(shapes[labels == label] == 0) > 0.9 for label in np.unique(labels)) == 1
