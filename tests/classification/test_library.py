import numpy as np
import pytest
from skimage import data

import texseg
from tests.pictures import GREY
from texseg.classification import descriptors, exemplars
from texseg.classification.library import check_library, name_classes
from texseg.errors import InvalidImageError, InvalidModelError, InvalidSpecError, LimitError
from texseg.features.bank import Bank
from texseg.model import Model

TEXTURES = {"brick": data.brick(), "grass": data.grass(), "gravel": data.gravel()}
SAMPLES = {name: texture[:200, :200] for name, texture in TEXTURES.items()}
UNSEEN = {name: texture[300:, 250:450] for name, texture in TEXTURES.items()}
WAVELETS = {"algorithm": "library", "descriptor": "wavelets"}


@pytest.fixture(scope="module")
def library():
    return texseg.fit("library", samples=SAMPLES)


def best(image, model):
    return texseg.classify(image, model).ranking[0].name


def tinted(grey, *tint):
    return (grey[..., None] * np.array(tint)).astype(np.uint8)


@pytest.mark.parametrize("spec", ["library", WAVELETS])
def test_one_sample_a_class_is_enough(spec, tmp_path):
    texseg.fit(spec, samples=SAMPLES).save(tmp_path / "library.npz")

    for name, image in UNSEEN.items():
        naming = texseg.classify(image, tmp_path / "library.npz")
        scores = [match.score for match in naming.ranking]
        assert naming.ranking[0].name == name
        assert 1 >= scores[0] > scores[1] >= scores[2] >= 0


def test_other_parts_of_a_texture_are_recognised(library):
    assert all(texseg.classify(image, library).recognised for image in UNSEEN.values())


@pytest.mark.parametrize("spec", ["library", WAVELETS])
def test_a_single_class_knows_itself_from_strangers(spec):
    model = texseg.fit(spec, samples={"grass": SAMPLES["grass"]})

    assert texseg.classify(SAMPLES["grass"], model).ranking[0].score == pytest.approx(1, abs=0.02)
    assert texseg.classify(UNSEEN["grass"], model).recognised
    for stranger in (UNSEEN["brick"], GREY, np.zeros((64, 64)), np.full((16, 16), 9, np.uint8)):
        assert not texseg.classify(stranger, model).recognised


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x / 255,
        lambda x: x * 1e30,
        lambda x: x.astype(np.uint16) * 16,
        lambda x: tinted(x, 1, 0.8, 0.6),
        lambda x: np.dstack([x] * 5),
        lambda x: np.where(np.tri(*x.shape), x / 255, np.nan),
        lambda x: np.tile(x, (8, 8)),
        lambda x: x[:64, :64],
    ],
    ids=["float", "huge values", "12 bits", "colour", "five channels", "half NaN", "large", "small"],
)
def test_the_name_survives_a_change_of_form(library, change):
    assert [best(change(image), library) for image in UNSEEN.values()] == list(UNSEEN)


def test_colour_counts_when_both_sides_have_it():
    red, green = (1, 0.5, 0.5), (0.5, 0.8, 0.5)
    samples = {"red": tinted(SAMPLES["grass"], *red), "green": tinted(SAMPLES["grass"], *green)}
    model = texseg.fit("library", samples=samples | {"brick": SAMPLES["brick"]})

    assert [best(tinted(UNSEEN["grass"], *tint), model) for tint in (red, green)] == ["red", "green"]
    assert best(UNSEEN["grass"], model) != "brick"


def test_extending_equals_fitting_at_once(library):
    first = texseg.fit("library", samples={"brick": SAMPLES["brick"]})

    extended = texseg.fit("library", samples={name: SAMPLES[name] for name in ("grass", "gravel")}, extend=first)

    assert texseg.classify(UNSEEN["grass"], extended) == texseg.classify(UNSEEN["grass"], library)
    joined = texseg.fit("library", samples={"grass": GREY}, extend=extended)
    assert (best(GREY, joined), len(joined.classes)) == ("grass", 3)
    with pytest.raises(InvalidSpecError, match="descriptor"):
        texseg.fit(WAVELETS, samples=SAMPLES, extend=first)


def test_each_class_of_a_segmentation_is_named(library):
    rows, columns = np.mgrid[:212, :200]
    labels = np.where((rows - 106) ** 2 + (columns - 100) ** 2 < 55**2, 700, np.where(columns < 100, 2, 5))
    labels[:8] = 0
    mosaic = np.select([labels == 700, labels == 2], [UNSEEN["brick"], UNSEEN["grass"]], UNSEEN["gravel"])

    names = {label: naming.ranking[0].name for label, naming in name_classes(mosaic, labels, library).items()}

    assert names == {2: "grass", 5: "gravel", 700: "brick"}


def test_bad_input_is_explained(library, monkeypatch):
    with pytest.raises(InvalidImageError, match="at least 16"):
        texseg.classify(GREY[:8], library)
    with pytest.raises(InvalidImageError, match="one size"):
        name_classes(GREY, GREY[1:], library)
    with pytest.raises(InvalidModelError, match="fit a library"):
        texseg.classify(GREY, texseg.fit("gabor", images=[GREY]))
    monkeypatch.setattr(exemplars, "MOST_EXEMPLARS", 22)
    with pytest.raises(LimitError, match="fewer samples"):
        texseg.fit("library", samples=SAMPLES, extend=library)


@pytest.mark.parametrize(
    "name", ["descriptors", "owners", "reaches", "weights", "kernel_width", "tolerances", "frequencies", "bank"]
)
def test_a_library_with_a_short_array_is_refused(library, name):
    with pytest.raises(InvalidModelError):
        check_library(Model(library.description, library.arrays | {name: library.arrays[name][1:]}))


def test_a_library_with_unknown_owners_is_refused(library):
    with pytest.raises(InvalidModelError):
        check_library(Model(library.description, library.arrays | {"owners": library.arrays["owners"] + 1}))


def test_a_library_keeps_its_own_filter_bank(library, monkeypatch):
    def outcomes():
        extended = texseg.fit("library", samples={"stripes": GREY}, extend=library)
        return [texseg.classify(UNSEEN["grass"], model) for model in (library, extended)]

    before = outcomes()
    monkeypatch.setattr(descriptors, "BANK", Bank(frequencies=(0.1, 0.3), angles=4))

    assert outcomes() == before
    check_library(library)
    other = texseg.fit("library", samples=SAMPLES)
    check_library(other)
    assert other.arrays["descriptors"].shape != library.arrays["descriptors"].shape
    assert best(UNSEEN["grass"], other) == "grass"


def test_a_library_with_an_unusable_bank_is_refused(library):
    with pytest.raises(InvalidModelError, match="filter bank"):
        check_library(Model(library.description, library.arrays | {"frequencies": library.arrays["frequencies"] / 100}))


@pytest.mark.parametrize("spec", ["library", WAVELETS])
def test_a_texture_that_fits_two_classes_is_not_recognised(spec):
    for samples, recognised in ((SAMPLES, True), (SAMPLES | {"wall": SAMPLES["brick"]}, False)):
        assert texseg.classify(SAMPLES["brick"][8:, 8:], texseg.fit(spec, samples=samples)).recognised == recognised


def test_descriptors_stay_as_stored_libraries_hold_them():
    stored = texseg.fit("library", samples=[data.astronaut()[:90, :120]]).arrays["descriptors"][0]
    expected = [-1.216, 0.179, -0.062, 0.233, -0.348, -0.004, 0.836, 1.403, -0.506, 0.804, 2.724]

    np.testing.assert_allclose(stored[[0, 100, 250, 351, 374, 375, 376, 377, 378, 379, 382]], expected, atol=0.005)
