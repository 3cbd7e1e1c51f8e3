"""Each variant against its published formula, written out a pixel at a time."""

import numpy as np
import pytest

from texseg.pipelines.fuzzy.iteration import Terms, distances_to, fit_centres, memberships_of, next_memberships
from texseg.pipelines.fuzzy.spec import FuzzySpec
from texseg.pipelines.fuzzy.variants import terms_of

IMPULSE = np.pad(np.ones((1, 1, 1), np.float32), ((0, 0), (2, 2), (2, 2)))
NOISE = np.random.default_rng(0).random((1, 5, 5), np.float32)
PATCH = NOISE[0, 1:4, 1:4].ravel()
CENTRES = np.array([0.2, 0.7], np.float32)


def terms(variant, planes, **settings):
    return terms_of(planes, FuzzySpec(variant=variant, **settings), bandwidth=0.5)


def shaped(centres):
    return np.array(centres, np.float32).reshape(-1, 1, 1)


@pytest.mark.parametrize(("fuzziness", "expected"), [(2, 0.8), (3, 2 / 3)])
def test_the_membership_rule(fuzziness, expected):
    found = memberships_of(Terms(np.ones((1, 1, 1, 1), np.float32)), shaped([0, 3]), fuzziness)
    np.testing.assert_allclose(found.ravel(), [expected, 1 - expected], rtol=1e-5)


def test_fitted_centres_are_the_means_that_their_memberships_give():
    found = fit_centres(Terms(NOISE[None]), np.ones((5, 5)), CENTRES[:, None], 2)
    gaps = NOISE.ravel() - found.values[:, 0]
    nearness = gaps**-2
    pulls = (nearness / nearness.sum(axis=0)) ** 2
    assert found.converged
    np.testing.assert_allclose(np.average(gaps, axis=1, weights=pulls), 0, atol=2e-4)


@pytest.mark.parametrize(
    ("variant", "others"),
    [("fcm_s", np.delete(PATCH, 4)), ("fcm_s1", [PATCH.mean()]), ("fcm_s2", [np.median(PATCH)])],
)
def test_a_spatial_penalty_is_the_published_sum(variant, others):
    expected = [(PATCH[4] - v) ** 2 + 3 * np.mean(np.square(others - v)) for v in CENTRES]
    found = distances_to(terms(variant, NOISE, alpha=3), shaped(CENTRES))[:, 2, 2]
    np.testing.assert_allclose(4 * found, expected, rtol=1e-5)


@pytest.mark.parametrize(("variant", "level"), [("enfcm", 1 / 5.2), ("fgfcm", 0), ("fgfcm_s1", 1 / 9), ("fgfcm_s2", 0)])
def test_what_each_filter_leaves_of_an_impulse(variant, level):
    assert terms(variant, IMPULSE).points[0, 0, 2, 2] == pytest.approx(level)


def test_flicm_gives_an_impulse_to_its_neighbours_class():
    flicm = terms("flicm", IMPULSE)
    found = next_memberships(flicm, distances_to(flicm, shaped([0, 1])), None, 2)
    np.testing.assert_allclose(found[:, 2, 2], [0.78526, 0.21474], atol=1e-5)


def test_each_neighbour_meets_its_own_weight():
    weights = np.random.default_rng(1).random((8, 5, 5), np.float32)
    varied = Terms(NOISE[None], neighbours=weights)
    squares = (PATCH - CENTRES[:, None]) ** 2
    doubts = squares / squares.sum(axis=0)
    totals = squares[:, 4] + np.delete(doubts**2 * squares, 4, axis=1) @ weights[:, 2, 2]
    found = next_memberships(varied, distances_to(varied, shaped(CENTRES)), None, 2)
    np.testing.assert_allclose(found[:, 2, 2], totals[::-1] / totals.sum(), rtol=1e-4)


def test_weights_in_a_flat_window():
    flat = np.full((1, 5, 5), 0.5, np.float32)
    assert terms("kwflicm", flat).neighbours[1, 2, 2] == pytest.approx(17 / 18)
    np.testing.assert_allclose(terms("wipfcm", flat).weights, 1 / 9, rtol=1e-3)
    np.testing.assert_allclose(terms("pflscm", flat).neighbours, terms("flicm", flat).neighbours, rtol=1e-3)


def test_a_patch_discounts_an_impulse():
    assert terms("wipfcm", IMPULSE).weights[4, 2, 2] == pytest.approx(0.000195, rel=0.01)
