import numpy as np
import pytest
from scipy import ndimage, special
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from texseg.pipelines.base import Example
from texseg.pipelines.learned import pyramid
from texseg.pipelines.learned.discriminant import Page, Textures, scores_of
from texseg.pipelines.learned.marks import Marks
from texseg.pipelines.learned.naming import best_names
from texseg.pipelines.learned.network import Network
from texseg.pipelines.learned.pyramid import Measure, Pyramid
from texseg.pipelines.learned.views import cell_marks
from texseg.pipelines.learned.words import Vocabulary
from texseg.scene import make_scene

AS_IT_IS = np.array([[1], [0]], np.float32)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_gradients_match_finite_differences(rng):
    network = Network.random([3, 5, 4, 3], rng)
    rows, classes = rng.standard_normal((7, 3), np.float32), rng.integers(3, size=7)

    def loss():
        return -special.log_softmax(network.scores(rows).astype(float), axis=1)[range(7), classes].mean()

    for layer, gradient in zip(network.layers, network.gradients(rows, classes), strict=True):
        for place in np.ndindex(layer.shape):
            before = loss()
            layer[place] += 1e-3
            assert (loss() - before) / 1e-3 == pytest.approx(gradient[place], abs=3e-3)
            layer[place] -= 1e-3


def test_a_network_learns_exclusive_or(rng):
    rows = rng.standard_normal((500, 2), np.float32)
    classes = (rows.prod(axis=1) > 0).astype(int)
    network = Network.random([2, 16, 2], rng)
    network.train(lambda: (rows, classes), 300, 0.03)
    assert np.mean(network.scores(rows).argmax(axis=1) == classes) > 0.95


def test_measures_of_a_ramp():
    scene = make_scene(np.tile(np.linspace(0, 1, 201), (200, 1)))
    (measures,) = Pyramid(scene, AS_IT_IS, 4).anywhere(np.array([99]), np.array([101]))
    np.testing.assert_allclose(measures[:, Measure.VALUE], 101 / 200, atol=1e-5)
    np.testing.assert_allclose(measures[:, Measure.SLOPE], np.array([1, 2, 4, 8]) / 200, atol=1e-5)
    np.testing.assert_allclose(measures[:, Measure.DILATION], np.array([2, 4, 8, 16]) / 200, atol=1e-5)
    np.testing.assert_allclose(measures[:, [Measure.MOST_CURVATURE, Measure.CLOSING, Measure.NOISE]], 0, atol=1e-5)


def test_tiles_do_not_change_the_measures(rng, monkeypatch):
    scene, (ys, xs) = make_scene(rng.random((75, 101))), np.indices((75, 101)).reshape(2, -1)
    whole = Pyramid(scene, AS_IT_IS, 8).anywhere(ys, xs)
    monkeypatch.setattr(pyramid, "_TILE_SIDE", 32)
    np.testing.assert_allclose(Pyramid(scene, AS_IT_IS, 8).anywhere(ys, xs), whole, atol=1e-4)


def test_the_discriminant_matches_scikit_learn(rng):
    marks = np.arange(900, dtype=np.uint16).reshape(30, 30) % 3 + 1
    features = (rng.normal(size=(30, 30, 4)) @ rng.normal(size=(4, 4)) + rng.normal(size=(4, 4))[marks]).astype("f4")
    weights = Textures.of([(Page(features, features), marks)], 3).weights(ridge=0)
    rows = features.reshape(-1, 4)
    expected = LinearDiscriminantAnalysis(solver="lsqr").fit(rows, marks.ravel()).predict_proba(rows)
    np.testing.assert_allclose(
        special.softmax(scores_of(features, weights), axis=2).reshape(-1, 3), expected, atol=5e-3
    )


def test_patterns_tell_bright_spots_from_dark_ones(rng):
    spots = ndimage.gaussian_filter((rng.random((96, 96, 1)) < 0.03).astype(np.float32), 1)
    pictures = [0.5 + sign * (spots - spots.mean()) for sign in (1, -1)]
    vocabulary = Vocabulary.learn(pictures, rng)
    bright, dark = (vocabulary.describe(picture).mean(axis=(0, 1)) for picture in pictures)
    assert len(bright) == vocabulary.size
    np.testing.assert_allclose(bright[:26], dark[:26], rtol=0.01, atol=0.01)  # the Gabor energies and moments
    assert np.abs(bright - dark)[26:90].max() > 0.1


def test_whole_blocks_of_every_class_are_held_out(rng):
    scribbles = np.zeros((128, 1024), np.uint8)
    scribbles[10:13], scribbles[80:83, :64] = 1, 2
    marks = Marks.of([Example(make_scene(scribbles), scribbles)], 2, rng)
    held = marks.held_out()
    for k, side in enumerate((64, 8)):
        own = marks.classes == k
        assert held[own].mean() == 0.25
        assert not set(marks.places[2, own & held] // side) & set(marks.places[2, own & ~held] // side)


def test_a_single_marked_pixel_marks_its_cell():
    marks = np.zeros((9, 9), np.uint8)
    marks[3, 4], marks[8, 8] = 1, 2
    assert cell_marks(marks).tolist() == [[0, 1, 0], [0, 0, 0], [0, 0, 2]]


@pytest.mark.parametrize(("second", "names"), [((4.0, 6.0), [0, 1]), ((0.5, 0.2), [0, 0])], ids=["distinct", "alike"])
def test_only_a_distinct_region_takes_a_missing_name(second, names):
    parts, samples = np.array([(0, 0), second]), np.array([(0.0, 0.0), (10.0, 0.0)])
    assert best_names(parts, np.array([0.5, 0.5]), samples, np.array([0, 0]), np.array([1]), 0.03).tolist() == names


@pytest.mark.parametrize(
    ("stray", "name"), [((4.0, 5.0), 0), ((9.0, 1.0), 1)], ids=["like its neighbour", "like its own"]
)
def test_a_stray_piece_joins_its_like(stray, name):
    parts, samples = np.array([(3, 5), (10, 0), stray]), np.array([(0.0, 0.0), (10.0, 0.0)])
    assert best_names(parts, np.full(3, 1 / 3), samples, np.array([0, 1, 1]), np.arange(2), 1).tolist() == [0, 1, name]
