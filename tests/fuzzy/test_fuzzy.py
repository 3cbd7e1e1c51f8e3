from typing import get_args

import numpy as np
import pytest

import texseg
from tests.fuzzy.phantoms import phantom
from texseg.errors import InvalidModelError, InvalidSpecError, LimitError
from texseg.pipelines.fuzzy import pipeline
from texseg.pipelines.fuzzy.spec import FuzzySpec, Variant

VARIANTS = get_args(Variant)
IMAGE, TRUTH = phantom(3, 0.12, side=160)


def segment(image, variant="robust", classes=4, **options):
    return texseg.segment(image, FuzzySpec(variant=variant, classes=classes), **options)


def wrong(result, truth):
    """Unmatched, since classes are numbered from dark to light."""
    return np.mean(result.labels != truth + 1)


@pytest.mark.parametrize("variant", [variant for variant in VARIANTS if variant != "fcm"])
def test_neighbours_remove_most_of_plain_fcms_errors(variant):
    result = segment(IMAGE, variant)
    assert wrong(result, TRUTH) < 0.4 * wrong(segment(IMAGE, "fcm"), TRUTH)
    assert 0.25 < result.metrics["partition_coefficient"] <= 1
    assert 0 <= result.metrics["partition_entropy"] < np.log(4)
    assert result.confidence[result.labels != TRUTH + 1].mean() < result.confidence.mean()


@pytest.mark.parametrize(("sigma", "impulses"), [(0.22, 0), (0.39, 0), (0.03, 0.02), (0.03, 0.3), (0.2, 0.2)])
def test_robust_finds_the_count_and_the_classes_under_any_noise(sigma, impulses):
    image, truth = phantom(20, sigma, impulses)
    assert wrong(segment(image, classes=None), truth) < 0.012


def test_noise_alone_is_one_class():
    assert len(segment(np.random.default_rng(0).normal(size=(200, 200)), classes=None).classes) == 1


def test_robust_keeps_lines_one_pixel_wide_when_noise_is_low():
    truth = np.zeros((120, 120), int)
    truth[:, 60:] = 1
    truth[10::23] = truth[np.diag_indices(120)] = 2
    labels = segment(np.random.default_rng(0).normal(truth, 0.1), classes=3).labels
    assert np.mean(labels[truth == 2] == 3) > 0.99


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("channels", [3, 7])
def test_colours_of_nearly_one_brightness_are_told_apart(variant, channels):
    colours = 0.3 + 0.4 * np.eye(channels)[[0, 1, 2, 2]] + np.array([0, 0.04, 0.08, 0.08])[:, None]
    image = np.random.default_rng(0).normal(colours[TRUTH], 0.07)
    assert wrong(segment(image, variant, 3), TRUTH.clip(0, 2)) < 0.02


@pytest.mark.parametrize("variant", ["robust", "fcm", "kwflicm"])
def test_depth_changes_nothing(variant):
    deep = 1000 + 12 * IMAGE.astype(np.uint16)
    np.testing.assert_array_equal(segment(deep, variant).labels, segment(IMAGE, variant).labels)


@pytest.mark.parametrize("variant", ["robust", "fcm_s", "kwflicm", "pflscm"])
def test_tiles_leave_no_seams(variant, monkeypatch):
    whole = segment(IMAGE, variant)
    monkeypatch.setattr(pipeline, "_TILE_SIDE", 64)
    np.testing.assert_allclose(segment(IMAGE, variant).confidence, whole.confidence, atol=1e-3)


@pytest.mark.parametrize("variant", ["robust", "fgfcm", "pflscm"])
def test_a_model_joins_the_classes_of_several_images_and_invents_none(variant, tmp_path):
    rng = np.random.default_rng(0)
    dark, light = (rng.normal(60 + 60 * (TRUTH // 2 + shift), 12).astype(np.uint8) for shift in (0, 1))
    texseg.fit(FuzzySpec(variant=variant, classes=3), images=[dark, light]).save(tmp_path / "model.npz")
    model = texseg.Model.load(tmp_path / "model.npz")

    assert wrong(texseg.segment(light, model), TRUTH // 2 + 1) < 0.02
    assert (texseg.segment(rng.normal(120, 12, (40, 40)).astype(np.uint8), model).labels == 2).mean() > 0.99


@pytest.mark.parametrize("variant", VARIANTS)
def test_degenerate_images(variant):
    speck = np.zeros((16, 300), np.uint8)
    speck[8, 9] = 200
    assert set(np.unique(segment(speck, variant).labels)) <= {1, 2, 3, 4}
    few = np.pad(np.ones((2, 2), bool), (0, 398))
    assert ((segment(np.tile(IMAGE, (3, 3))[:400, :400], variant, None, mask=few).labels > 0) == few).all()


@pytest.mark.parametrize("variant", ["robust", "fcm", "flicm"])
def test_two_values_make_two_classes_and_a_warning(variant):
    halves = np.repeat([[0, 1]], 20, axis=1).repeat(30, axis=0)
    result = segment(halves, variant)
    assert (wrong(result, halves), len(result.classes), len(result.warnings)) == (0, 2, 1)


@pytest.mark.parametrize("coupling", [np.ones(4), np.ones(99), np.full(3, 1e30)], ids=["even", "long", "huge"])
def test_an_unsafe_model_is_refused(coupling):
    arrays = {"log_likelihoods": np.zeros((2, 1, 256), np.float32), "coupling": coupling.astype(np.float32)}
    with pytest.raises(InvalidModelError):
        pipeline.Fuzzy(FuzzySpec()).check(arrays, 2, 1)


def test_impossible_requests_are_refused():
    with pytest.raises(InvalidSpecError, match="fuzziness"):
        texseg.segment(IMAGE, {"algorithm": "fuzzy", "fuzziness": 1})
    with pytest.raises(LimitError, match="at most 20 `classes`"):
        FuzzySpec(classes=64).check_size(5000, 5000, 1)
