import io

import numpy as np
import pytest
from skimage import data

import texseg
from tests.pictures import GREY, HALVES, STRIPES, matched_error, noisy_stripes
from texseg.errors import InvalidModelError, InvalidSpecError, LimitError
from texseg.pipelines.gabor.spec import GaborSpec

CLUSTERINGS = ["gmm", "kmeans", "fcm", "meanshift", "fsc", "mec"]


def gabor(**fields):
    return {"algorithm": "gabor", **fields}


@pytest.fixture(scope="module")
def eight_stripes():
    rows, columns = np.mgrid[:256, :512]
    truth = 4 * (rows // 128) + columns // 128
    angle, frequency = truth % 4 * np.pi / 4, np.where(truth < 4, 0.1, 0.25)
    waves = np.sin(2 * np.pi * frequency * (columns * np.cos(angle) + rows * np.sin(angle)))
    return waves + np.random.default_rng(0).normal(0, 0.5, waves.shape), truth


@pytest.mark.parametrize("clustering", CLUSTERINGS)
def test_eight_noisy_stripes_get_eight_classes(clustering, eight_stripes):
    image, truth = eight_stripes

    result = texseg.segment(image, gabor(classes=8, clustering=clustering))

    assert matched_error(result.labels, truth) < 0.04
    assert not result.warnings
    assert ("partition_entropy" in result.metrics) == (clustering in ("gmm", "fcm", "mec"))


def test_fuzziness_that_merges_centres_is_warned_of(eight_stripes):
    result = texseg.segment(eight_stripes[0], gabor(classes=12, clustering="fcm", fuzziness=4))

    assert any("`fuzziness`" in warning for warning in result.warnings)


@pytest.mark.parametrize("image", [GREY, (1000 + 3000 * STRIPES).astype(np.uint16), STRIPES, noisy_stripes()])
@pytest.mark.parametrize("classes", [2, None])
def test_classes_are_numbered_from_the_top_left_at_any_depth(image, classes):
    assert np.mean(texseg.segment(image, gabor(classes=classes)).labels != HALVES + 1) < 0.02


def test_the_count_is_estimated(eight_stripes):
    assert len(texseg.segment(eight_stripes[0], gabor()).classes) == 8
    assert len(texseg.segment(data.grass(), gabor()).classes) == 1


def test_mean_shift_finds_more_classes_with_a_smaller_radius(eight_stripes):
    wide, narrow = (texseg.segment(eight_stripes[0], gabor(clustering="meanshift", radius=r)) for r in (100, 4))

    assert len(wide.classes) == 1
    assert matched_error(narrow.labels, eight_stripes[1]) < 0.1


def test_mean_shift_fits_a_megapixel_on_a_sample():
    result = texseg.segment(noisy_stripes(scale=7), gabor(classes=2, clustering="meanshift"))

    assert result.metrics["sample_size"] <= 2048
    assert matched_error(result.labels, np.kron(HALVES, np.ones((7, 7), int))) < 0.02


def test_confidence_falls_at_the_border():
    confidence = texseg.segment(noisy_stripes(), gabor(classes=2)).confidence

    assert confidence[:, 78:82].mean() < 0.75 < confidence[:, 20:50].mean()


def test_a_model_of_one_texture_an_image_keeps_its_classes():
    textures = [data.brick(), data.grass(), data.gravel()]
    model = texseg.fit(gabor(classes=3), images=[texture[:256] for texture in textures])

    for label, texture in enumerate(textures, 1):
        assert np.mean(texseg.segment(texture[300:, 300:], model).labels == label) > 0.95


@pytest.mark.parametrize("name", ["origin", "axes", "centres", "whiteners", "offsets"])
def test_a_damaged_model_is_refused(name):
    model, file = texseg.fit(gabor(classes=2), images=[GREY]), io.BytesIO()
    model.arrays[name] = model.arrays[name][1:]
    model.save(file)

    with pytest.raises(InvalidModelError, match=name):
        texseg.Model.load(file)


def test_fuzziness_of_one_is_refused():
    with pytest.raises(InvalidSpecError, match="fuzziness"):
        texseg.segment(GREY, gabor(clustering="fcm", fuzziness=1))


@pytest.mark.parametrize(("fields", "advice"), [({"angles": 12}, "`angles`"), ({"cell": 2}, "`cell`")])
def test_too_much_work_is_refused_from_the_header(fields, advice):
    GaborSpec(classes=64).check_size(10_000, 10_000, 3)
    with pytest.raises(LimitError, match=advice):
        GaborSpec(**fields).check_size(10_000, 10_000, 3)
