from threading import get_ident

import numpy as np
import pytest

import texseg
from tests.pictures import HALVES, ROWS, noisy_stripes
from texseg import tiling
from texseg.errors import InvalidMarksError, InvalidModelError, InvalidSpecError, LimitError
from texseg.labelling.graphs import grid_graph
from texseg.labelling.potts import energy
from texseg.pipelines.ftcm import pipeline
from texseg.pipelines.ftcm.smoothing import border_length, costs_of, pair_weight
from texseg.pipelines.ftcm.spec import FtcmSpec
from texseg.pipelines.ftcm.vectors import Window, relit
from texseg.scene import make_scene

QUICK = {"algorithm": "ftcm", "atoms": 24, "vectors": 1000, "rounds": 3}
IMAGE = noisy_stripes()
SAMPLES = [noisy_stripes(1)[:, :80], noisy_stripes(1)[:, 80:]]


def error(labels, truth=HALVES):
    return np.mean(labels != truth + 1)


@pytest.mark.parametrize(
    "spec", list(FtcmSpec.variations()), ids=lambda spec: spec.model_dump_json(exclude_defaults=True)
)
def test_every_variation_tells_the_stripes_apart(spec):
    result = texseg.segment(IMAGE, spec.model_dump() | QUICK, samples=SAMPLES)
    assert error(result.labels) < 0.02


def test_scribbles_teach_and_few_of_them_shrink_the_dictionaries():
    result = texseg.segment(IMAGE, "ftcm", scribbles=(HALVES + 1) * (ROWS // 4 == 16))
    assert error(result.labels) < 0.02
    assert "80 atoms, not 200" in result.summary.warnings[0]


@pytest.mark.parametrize(
    "shades", [[[60], [180]], [[60], [80]], [[150, 100, 50], [50, 100, 150]]], ids=["far", "near", "hue"]
)
def test_flat_classes_are_told_apart(shades):
    image = np.array(shades, np.uint8)[HALVES]
    assert error(texseg.segment(image, QUICK, samples=[image[:, :80], image[:, 80:]]).labels) < 0.02


def test_a_stored_model_labels_one_class_as_that_class_at_another_brightness(tmp_path):
    texseg.fit(QUICK, samples=SAMPLES).save(tmp_path / "stripes.npz")
    darker = (0.7 * IMAGE[:, 80:]).astype(np.uint8)
    assert (texseg.segment(darker, texseg.Model.load(tmp_path / "stripes.npz")).labels == 2).all()


@pytest.mark.parametrize("smoothing", ["gaussian", "erode"])
def test_tiles_change_neither_labels_nor_energy_nor_confidence(smoothing, monkeypatch):
    learner, scene = pipeline.Ftcm(FtcmSpec(**QUICK, smoothing=smoothing)), make_scene(IMAGE)
    arrays = texseg.fit(QUICK, samples=SAMPLES).arrays
    whole = learner.predict(scene, {}, arrays)
    monkeypatch.setattr(pipeline, "_TILE_SIDE", 70)
    tiled = learner.predict(scene, {}, arrays)
    assert np.mean(tiled.labels != whole.labels) < 0.001
    assert tiled.metrics["energy"] == pytest.approx(whole.metrics["energy"], rel=0.01)
    assert np.abs(tiled.confidence - whole.confidence).mean() < 0.001
    assert whole.confidence[:, 20].mean() < whole.confidence[:, 5].mean()  # cell 20 is on the border


def test_threads_do_not_change_the_result(monkeypatch):
    monkeypatch.setattr(pipeline, "_VECTORS_AT_ONCE", 2000)
    results = []
    for threads in (1, 4):
        monkeypatch.setattr(tiling, "THREADS", threads)
        results.append(texseg.segment(IMAGE, QUICK, samples=[*SAMPLES, IMAGE]))
    np.testing.assert_array_equal(*(result.confidence for result in results))
    assert results[0].summary.metrics == results[1].summary.metrics


def test_work_within_a_tile_stays_on_the_tiles_thread():
    def threads_used(_):
        return {get_ident(), *tiling.map_tiles(lambda _: get_ident(), range(3))}

    assert [len(used) for used in tiling.map_tiles(threads_used, range(2))] == [1, 1]


def test_relighting_follows_contrast_and_leaves_colour_alone():
    rng, window = np.random.default_rng(0), Window.named("star", 3)
    vectors = rng.normal(0, 0.1, (2000, 20)).astype(np.float32)
    change, faint = (relit(each, window, rng) - each for each in (vectors, vectors / 10))
    assert change[:, :17].mean(axis=1).std() == pytest.approx(0.025, rel=0.15)
    assert faint.std() == pytest.approx(change.std() / 10, rel=0.15)
    assert not change[:, 17:].any()


def test_a_cut_reports_a_lower_energy_than_light_blurring():
    cut, blur = (
        texseg.segment(IMAGE, QUICK | {"smoothing": smoothing, "sigma": 0.5}, samples=SAMPLES).summary.metrics["energy"]
        for smoothing in ("expand", "gaussian")
    )
    assert 0 < cut < blur


def test_the_smoothness_term_is_the_one_that_skretting_prints():
    tiles = np.kron(np.arange(10).reshape(2, 5), np.ones((128, 128), int))
    weight = pair_weight(2, tiles.shape)
    assert weight == pytest.approx(1.00274, abs=1e-5)
    assert weight * border_length(tiles) / tiles.size == pytest.approx(2 * (0.00509 + 0.00709), abs=2e-5)
    solved = energy(grid_graph(tiles.shape, weight, 0.7), np.zeros((tiles.size, 10)), tiles)
    assert solved == pytest.approx(weight * border_length(tiles))


def test_residuals_are_scaled_across_the_classes_of_each_pixel():
    residuals = np.array([[2, 5], [3, 5], [6, 5]], np.float32)
    np.testing.assert_allclose(costs_of(residuals, "range", 1).T, [[0, 0.25, 1], [0, 0, 0]])
    np.testing.assert_allclose(costs_of(residuals, "log", 1).T, np.log([[1, 4 / 3, 7 / 3], [1, 1, 1]]), rtol=1e-6)


@pytest.mark.parametrize(("name", "count"), [("diamond", 13), ("star", 17), ("square", 25)])
def test_on_a_ramp_a_vector_lists_its_offsets(name, count):
    scene, window = make_scene(np.add.outer(10.0 * np.arange(16), np.arange(16))), Window.named(name, 1)
    (vector,) = window.at(scene, np.array([8 * 16 + 8]))
    np.testing.assert_allclose(165 * (vector[:count] - vector[count // 2]), window.offsets @ [10, 1], atol=1e-3)


def test_training_and_labelling_see_the_same_vectors():
    scene, window = make_scene(np.random.default_rng(0).random((16, 19, 3))), Window.named("star", 3)
    block = window.over(scene, np.arange(16), np.arange(19))
    np.testing.assert_allclose(block, window.at(scene, np.arange(16 * 19)), atol=1e-6)


def test_what_cannot_be_done_is_refused_by_name():
    with pytest.raises(InvalidSpecError, match=r"sparsity.*atoms"):
        texseg.segment(IMAGE, {"algorithm": "ftcm", "atoms": 2, "sparsity": 3}, samples=SAMPLES)
    with pytest.raises(InvalidMarksError, match="mark at least"):
        texseg.segment(IMAGE, "ftcm", scribbles=np.pad([[1, 2]], ((0, 127), (0, 158))))
    with pytest.raises(LimitError, match="too long"):
        FtcmSpec(atoms=512, sparsity=8).check_size(5000, 5000, 1)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("offsets", lambda offsets: offsets * 3),
        ("atoms", lambda atoms: atoms * 1e30),
        ("atoms", lambda atoms: np.tile(atoms, (1, 30, 1))),
        ("projection", lambda projection: projection[1:]),
        ("floor", lambda floor: floor * 0),
    ],
)
def test_damaged_models_are_refused(name, damage):
    learner, arrays = pipeline.Ftcm(FtcmSpec(**QUICK)), texseg.fit(QUICK, samples=SAMPLES).arrays
    learner.check(arrays, 2, 1)
    with pytest.raises(InvalidModelError):
        learner.check(arrays | {name: damage(arrays[name])}, 2, 1)
