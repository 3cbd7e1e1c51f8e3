import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage import data

import texseg
from tests.pictures import COLUMNS, DISC, ROWS
from texseg.errors import InvalidMarksError, LimitError
from texseg.pipelines.graphcut.marks import Marks
from texseg.pipelines.graphcut.spec import GraphcutSpec
from texseg.scene import make_scene

FLAT_DISC = (20 + 200 * DISC).astype(np.uint8)
VARIANTS = ["refined", "mean_colour"]


def cut(image, scribbles=None, cache=None, **fields):
    return texseg.segment(image, {"algorithm": "graphcut", **fields}, scribbles=scribbles, cache=cache).labels == 1


def overlap(mask, truth):
    return (mask & truth).sum() / (mask | truth).sum()


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize(
    "marks",
    [
        {"points": [{"x": 80.5, "y": 64.25}]},
        {"points": [{"x": 5, "y": 5, "object": False}]},
        {"strokes": [{"points": [[70, 60], [90, 70]]}]},
        {"box": [30, 14, 130, 114]},
        {"box": [-10, -10, 500, 500]},
        {"scribbles": np.uint8(1 * ((ROWS == 64) & (COLUMNS == 80)) + 2 * (ROWS == 3))},
    ],
    ids=["click", "background click", "stroke", "box", "box over everything", "scribbles"],
)
def test_any_kind_of_mark_cuts_out_a_flat_disc_exactly(marks, variant):
    np.testing.assert_array_equal(cut(FLAT_DISC, variant=variant, **marks), DISC)


def test_a_click_takes_a_surface_that_reaches_the_frame():
    np.testing.assert_array_equal(cut(FLAT_DISC, points=[{"x": 15, "y": 15}]), ~DISC)


def test_texture_alone_sets_an_object_apart():
    rng = np.random.default_rng(0)
    image = rng.normal(128, np.where(DISC, 30, 4))
    assert overlap(cut(image, box=[25, 10, 135, 120]), DISC) > 0.9


def test_a_silhouette_on_a_photograph_is_found_from_its_box_and_a_correction():
    horse, image = ~data.horse(), data.coffee()[:328, :400].copy()
    image[horse] = data.grass()[:328, :400, None][horse] * [0.3, 0.9, 0.5]
    on_the_coffee = {"x": 320, "y": 165, "object": False}
    assert overlap(cut(image, box=[10, 2, 396, 322], points=[on_the_coffee]), horse) > 0.98


@pytest.mark.parametrize("radius", [400, 12], ids=["large", "smaller than a superpixel"])
@pytest.mark.parametrize("by", ["box", "points"])
def test_the_outline_is_exact_on_an_image_far_above_the_working_size(radius, by):
    truth = cv2.circle(np.zeros((1201, 1603), np.uint8), (700, 600), radius, 1, -1) > 0
    image = np.where(truth[..., None], np.uint8([200, 40, 40]), np.uint8([40, 60, 180]))
    marks = {"box": [690 - radius, 590 - radius, 710 + radius, 610 + radius], "points": [{"x": 700, "y": 600}]}
    assert (cut(image, **{by: marks[by]}) != truth).sum() <= 4


clicks = st.builds(dict, x=st.integers(20, 27), y=st.integers(20, 27), object=st.booleans())


@given(st.lists(clicks, min_size=1, max_size=8), st.sampled_from(VARIANTS), st.sampled_from([0, 50, 100_000]))
def test_the_last_click_on_a_pixel_decides_it_and_the_box_decides_the_rest(points, variant, weight):
    mask = cut(data.coins()[30:90, 20:90], points=points, box=[24, 10, 60, 50], variant=variant, boundary_weight=weight)
    for (x, y), is_object in {(point["x"], point["y"]): point["object"] for point in points}.items():
        assert mask[y, x] == is_object
        mask[y, x] = False
    assert mask.sum() == mask[10:50, 24:60].sum()


@pytest.mark.parametrize("variant", VARIANTS)
def test_opposite_clicks_hold_within_one_pixel_of_the_working_copy(variant):
    points = [{"x": 500, "y": 500}, {"x": 501, "y": 500, "object": False}]
    mask = cut(np.kron(data.camera(), np.ones((2, 2), np.uint8)), points=points, variant=variant)
    assert mask[500, 500:502].tolist() == [True, False]


def test_a_read_only_cache_serves_every_click_with_the_same_mask():
    kept = {}

    def cache(key, compute):
        if key not in kept:
            kept[key] = compute()
            for array in kept[key].values():
                array.flags.writeable = False
        return kept[key]

    for marks in ({"points": [{"x": 250, "y": 150}]}, {"box": [60, 20, 480, 390], "seed": 7}):
        np.testing.assert_array_equal(cut(data.coffee(), cache=cache, **marks), cut(data.coffee(), **marks))
    assert len(kept) == 1


@pytest.mark.parametrize("width", [0.5, 1, 3, 5, 21])
def test_a_stroke_is_as_wide_as_its_brush_and_may_leave_the_image(width):
    spec = GraphcutSpec(strokes=[{"points": [[-50, 64], [500, 64]], "width": width}])
    assert (Marks.of(spec, None, make_scene(FLAT_DISC)).painted.sum(axis=0) == max(width, 1)).all()


def test_points_cover_strokes_and_strokes_cover_scribbles():
    spec = GraphcutSpec(strokes=[{"points": [[9, 9]], "width": 3, "object": False}], points=[{"x": 9, "y": 9}])
    marks = Marks.of(spec, np.ones(DISC.shape, np.uint8), make_scene(FLAT_DISC))
    assert marks.painted[9, 7:12].tolist() == [1, 2, 1, 2, 1]


def test_finding_nothing_is_a_warning():
    result = texseg.segment(FLAT_DISC, "graphcut", scribbles=np.full(DISC.shape, 2))
    assert not result.labels.any()
    assert "no object" in result.summary.warnings[0]


@pytest.mark.parametrize(
    ("marks", "reason"),
    [
        ({}, "give `box`, `points`, `strokes` or `scribbles`"),
        ({"scribbles": np.zeros(DISC.shape, np.uint8)}, "no mark"),
        ({"box": [160, 0, 200, 50]}, r"box \[160, 0, 200, 50\] is outside the image, which is 160×128"),
        ({"points": [{"x": 3, "y": -0.5}]}, r"point \(3, -0.5\) is outside"),
        ({"strokes": [{"points": [[300, 5], [400, 5]]}]}, r"strokes\[0\] is outside"),
    ],
)
def test_marks_that_show_nothing_are_refused_with_the_reason(marks, reason):
    with pytest.raises(InvalidMarksError, match=reason):
        cut(FLAT_DISC, **marks)


def test_strokes_that_would_take_long_to_draw_are_refused_from_the_header():
    spec = GraphcutSpec(strokes=[{"points": [[0, 0], [4000, 3000]] * 2000, "width": 2000}])
    with pytest.raises(LimitError, match="too long to draw"):
        spec.check_size(4000, 3000, 3)
