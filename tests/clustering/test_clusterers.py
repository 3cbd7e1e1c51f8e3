import math
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, calinski_harabasz_score
from sklearn.mixture import GaussianMixture

from texseg.clustering import clusterers, validity
from texseg.clustering.count import estimate_count
from texseg.clustering.gmm import Mixture, fit_gmm, softmax
from texseg.clustering.kmeans import kmeans, kmeans_from, nearest, squared_distances
from texseg.clustering.meanshift import modes_from

PAIRS = np.array([[0], [1], [10], [11]], np.float32)
CLUSTERERS = {
    "kmeans": clusterers.k_means,
    "gmm": clusterers.gaussian_mixture,
    "full gmm": partial(clusterers.gaussian_mixture, covariance="full"),
    "fcm": clusterers.fuzzy_c_means,
    "mec": clusterers.maximum_entropy,
    "fsc": clusterers.fuzzy_subspace,
    "meanshift": clusterers.mean_shift,
}


def rng():
    return np.random.default_rng(0)


def blobs(count, spread=10):
    random, truth = rng(), np.arange(150 * count) % count
    points = spread * np.eye(10)[truth] + random.normal(size=(len(truth), 10))
    return points.astype(np.float32), truth


def test_kmeans_on_two_pairs():
    found = kmeans(PAIRS, 2, rng())

    assert sorted(found.centres.ravel()) == [0.5, 10.5]
    assert found.inertia == 1


def test_lloyds_iterations_match_scikit_learn():
    points, _ = blobs(5, spread=4)
    expected = KMeans(5, init=points[:5], tol=0).fit(points)

    found = kmeans_from(points, points[:5])

    assert found.inertia == pytest.approx(expected.inertia_, 1e-3)
    np.testing.assert_allclose(found.centres, expected.cluster_centers_, atol=0.05)


def test_an_empty_cluster_moves_to_the_worst_fitted_point():
    assert sorted(kmeans_from(PAIRS, np.array([[0], [500]])).centres.ravel()) == [0.5, 10.5]


def test_distances_match_scipy():
    points, _ = blobs(4)
    expected = cdist(points, points[:7], "sqeuclidean")

    np.testing.assert_allclose(squared_distances(points, points[:7]), expected, rtol=1e-5)
    np.testing.assert_array_equal(nearest(points, points[:7]), expected.argmin(axis=1))


@given(arrays(np.float32, st.tuples(st.integers(1, 30), st.just(2)), elements=st.integers(0, 2)), st.integers(1, 12))
def test_kmeans_finds_as_many_clusters_as_exist(points, count):
    found = kmeans(points, count, rng())

    assert len(found.centres) == len(set(found.labels)) == min(count, len(np.unique(points, axis=0)))
    np.testing.assert_array_equal(found.labels, nearest(points, found.centres))


@pytest.mark.parametrize(("ours", "theirs"), [("full", "full"), ("tied", "tied"), ("diagonal", "diag")])
def test_mixtures_match_scikit_learn(ours, theirs):
    points, _ = blobs(3, spread=5)
    expected = GaussianMixture(3, covariance_type=theirs, reg_covar=0.01, random_state=0).fit(points)

    mixture = fit_gmm(points, 3, rng(), covariance=ours, ridge=0.01)

    np.testing.assert_allclose(softmax(mixture.log_joint(points))[1], expected.score_samples(points), atol=0.02)


def test_responsibilities_by_hand():
    mixture = Mixture(np.array([0.5, 0.5]), np.array([[-1.0], [1.0]]), np.ones((2, 1, 1)))

    np.testing.assert_allclose(softmax(mixture.log_joint(np.ones((1, 1))))[0], [[0.1192, 0.8808]], atol=1e-4)


def test_update_rules_by_hand():
    distances = np.array([[1, 4]], np.float32)

    np.testing.assert_allclose(clusterers.fuzzy_memberships(distances, 2), [[0.8, 0.2]], atol=1e-6)
    np.testing.assert_allclose(clusterers.fuzzy_memberships(distances * 0, 2), [[0.5, 0.5]])
    np.testing.assert_allclose(clusterers.entropic_memberships(distances, 1), [[0.95257, 0.04743]], atol=1e-5)
    np.testing.assert_allclose(clusterers.subspace_weights(distances), [[0.8, 0.2]], atol=1e-6)
    assert modes_from(PAIRS, PAIRS, 2).ravel().tolist() == [0.5, 10.5]


@pytest.mark.parametrize("name", CLUSTERERS)
def test_each_clusterer_recovers_separate_blobs(name):
    points, truth = blobs(6)

    clusters = CLUSTERERS[name](points, 6, rng()).clusters

    assert adjusted_rand_score(truth, clusters.costs(points).argmin(axis=1)) == 1


@pytest.mark.parametrize("name", CLUSTERERS)
@pytest.mark.parametrize("distinct", [1, 2])
def test_each_clusterer_copes_with_too_few_distinct_points(name, distinct):
    points = np.tile(np.eye(3, dtype=np.float32)[:distinct], (5, 1))

    costs = CLUSTERERS[name](points, 4, rng()).clusters.costs(points)

    assert np.isfinite(costs).all()
    assert len(set(costs.argmin(axis=1))) == distinct


@pytest.mark.parametrize("count", [1, 2, 5, 9])
def test_the_count_of_blobs_is_estimated(count):
    assert estimate_count(blobs(count)[0], 16, rng()) == count


def test_scores_by_hand():
    labels, memberships = np.array([0, 0, 1, 1]), np.tile([0.8, 0.2], (4, 1))

    assert validity.partition_coefficient(memberships) == pytest.approx(0.68)
    assert validity.partition_entropy(memberships) == pytest.approx(0.50040, abs=1e-5)
    assert validity.xie_beni(PAIRS, np.array([[0.5], [10.5]]), np.eye(2)[labels]) == pytest.approx(0.0025)
    assert validity.xie_beni(PAIRS, np.ones((2, 1)), memberships) == math.inf
    assert validity.explained_variation(PAIRS, labels) == pytest.approx(100 / 101)


def test_calinski_harabasz_matches_scikit_learn():
    points, truth = blobs(4)

    assert validity.calinski_harabasz(points, 3 * truth) == pytest.approx(calinski_harabasz_score(points, truth), 1e-5)
