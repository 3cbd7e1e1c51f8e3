import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.ndimage import distance_transform_edt
from sklearn import metrics

from tests.pictures import DISC, HALVES, matched_error
from texseg.errors import InvalidImageError
from texseg.metrics.borders import share_near
from texseg.metrics.truth import Truth, matching, score

TRUE, FOUND = np.array([[0, 0, 0, 1, 1, 1]]), np.array([[1, 1, 2, 2, 3, 3]])
maps = arrays(np.uint8, (6, 7), elements=st.integers(1, 5))


def scores(labels, truth, kind="found", classes=(), **options):
    return score(labels, Truth(truth, **options), kind, list(classes))[0]


@pytest.mark.parametrize(
    ("kind", "name", "expected"),
    [
        ("found", "error_rate", 1 / 3),
        ("found", "rand_index", 2 / 3),
        ("found", "adjusted_rand_index", 8 / 33),
        ("found", "nmi", 0.51580),
        ("found", "nmi_geometric", 0.52954),
        ("found", "variation_of_information", 0.86756),
        ("found", "correct_segmentation", 0),
        ("superpixels", "undersegmentation_error", 1 / 3),
        ("superpixels", "achievable_accuracy", 5 / 6),
        ("superpixels", "boundary_recall", 1),
    ],
)
def test_worked_example(kind, name, expected):
    assert scores(FOUND, TRUE, kind)[name] == pytest.approx(expected, abs=1e-5)


@given(maps, maps)
def test_scores_agree_with_scikit_learn(labels, truth):
    found, pair = scores(labels, truth), (truth.ravel(), labels.ravel())
    assert found["error_rate"] == pytest.approx(matched_error(labels, truth))
    assert found["rand_index"] == pytest.approx(metrics.rand_score(*pair))
    assert found["adjusted_rand_index"] == pytest.approx(metrics.adjusted_rand_score(*pair))
    assert found["nmi"] == pytest.approx(metrics.normalized_mutual_info_score(*pair), abs=1e-9)


@given(maps, maps)
def test_taught_classes_are_not_matched(labels, truth):
    found, pair = scores(labels, truth, "taught", range(1, 6)), (truth.ravel(), labels.ravel())
    macro = {"labels": np.unique(truth), "average": "macro", "zero_division": 0}
    assert found["accuracy"] == pytest.approx(metrics.accuracy_score(*pair))
    assert found["iou"] == pytest.approx(metrics.jaccard_score(*pair, **macro))
    expected = metrics.precision_recall_fscore_support(*pair, **macro)[:3]
    assert (found["precision"], found["recall"], found["dice"]) == pytest.approx(expected)


@given(maps, maps, st.permutations([-3, 0, 7, 9, 300, 10**9]))
def test_renumbering_changes_nothing(labels, truth, numbers):
    assert scores(6 - labels, np.array(numbers)[truth]) == scores(labels, truth)


def test_a_megapixel_of_random_labels_does_not_overflow():
    labels, truth = np.random.default_rng(0).integers(1, 4, (2, 1000, 1000), np.uint8)
    found = scores(labels, truth)
    assert all(map(math.isfinite, found.values()))
    assert (found["adjusted_rand_index"], found["rand_index"]) == pytest.approx((0, 5 / 9), abs=1e-3)


def test_a_label_for_every_pixel_needs_no_square_table():
    labels = np.arange(40_000).reshape(200, 200)
    assert scores(labels + 1, labels[::-1], "superpixels")["achievable_accuracy"] == 1
    assert scores(labels % 4 + 1, labels)["accuracy"] == 4 / labels.size


def test_matching_is_best_and_not_greedy():
    truth, labels = np.repeat([[7, 7, 9]], [5, 4, 4], axis=1), np.repeat([[1, 2, 1]], [5, 4, 4], axis=1)
    assert matching(labels, Truth(truth), "found", [1, 2]) == {1: 9, 2: 7}
    assert matching(FOUND, Truth(TRUE), "superpixels", []) == {1: 0, 2: 0, 3: 1}


def test_ignored_and_masked_pixels_enter_no_score():
    truth, labels = HALVES.copy(), HALVES + 1
    truth[:9], labels[:9, ::2], labels[DISC] = 255, 2, 0
    assert Truth(truth, 255, ~DISC).values == [0, 1]
    assert scores(labels, truth, ignore=255, valid=~DISC) == pytest.approx(scores(HALVES + 1, HALVES))


@pytest.mark.parametrize(("first", "words"), [(0, "counts from 0"), (1, "value k is class k")])
def test_a_taught_truth_counts_from_0_or_1(first, words):
    found, reading = score(HALVES + 1, Truth(HALVES + first), "taught", [1, 2])
    assert found["error_rate"] == 0
    assert words in reading


def test_a_cut_out_is_scored_on_its_object():
    found = scores(np.array([[1, 1, 1, 0, 0, 0]]), np.array([[255, 9, 0, 255, 255, 0]]), "object")
    assert [found[name] for name in ("precision", "recall", "dice", "iou")] == [2 / 3, 1 / 2, 4 / 7, 2 / 5]


@pytest.mark.parametrize(("labels", "truth", "iou"), [(0 * HALVES, 0, 1), (HALVES, 0, 0), (0 * HALVES, 1, 0)])
def test_empty_objects(labels, truth, iou):
    assert scores(labels, truth * HALVES, "object")["iou"] == iou


@pytest.mark.parametrize(("moved", "expected"), [(2, 1), (3, 0)])
def test_borders_may_be_two_pixels_off(moved, expected):
    assert scores(HALVES[:, moved:] + 1, HALVES[:, :-moved])["boundary_f"] == expected


@pytest.mark.parametrize("tolerance", [1, 1.45, 3.7, 6.5])
def test_nearness_is_euclidean(tolerance):
    border, other = np.random.default_rng(0).random((2, 90, 90)) < 0.01
    assert share_near(border, other, tolerance) == np.mean(distance_transform_edt(~other)[border] <= tolerance)


@pytest.mark.parametrize(
    ("truth", "ignore", "words"),
    [(HALVES * 255, None, "255, which is no class"), (HALVES / 2, None, "whole"), (HALVES * 0, 0, "ignored")],
)
def test_an_unusable_truth_is_refused(truth, ignore, words):
    with pytest.raises(InvalidImageError, match=words):
        scores(HALVES + 1, truth, "taught", [1, 2], ignore=ignore)
