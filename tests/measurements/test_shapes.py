import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from shapely import Polygon, contains_xy
from skimage import measure

from tests.pictures import DISC
from texseg.errors import LimitError
from texseg.measurements.classes import measure_classes
from texseg.measurements.outlines import polygons
from texseg.measurements.regions import Regions
from texseg.results import PixelSize

maps = arrays(
    np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=12), elements=st.integers(0, 2), fill=st.nothing()
)


@given(maps, st.sampled_from(["u1", "u2", "u4", "i4"]))
def test_classes_agree_with_scikit_image(labels, dtype):
    measured = measure_classes(labels.astype(dtype), {1: "a", 2: "b"}, labels.size, None)
    for expected in measure.regionprops(labels):
        entry, (y0, x0, y1, x1) = measured[expected.label - 1], expected.bbox
        assert (entry.pixels, entry.box) == (expected.area, (x0, y0, x1, y1))
        assert entry.centroid == pytest.approx(np.add(expected.centroid[::-1], 0.5), abs=1e-3)
        assert entry.perimeter == pytest.approx(expected.perimeter_crofton, abs=1e-3)


def test_a_disc_and_an_absent_class():
    absent, disc = measure_classes(DISC * np.uint8(3), {9: "b", 3: "a"}, 10_000, PixelSize(x=0.05, y=0.1))
    assert disc.perimeter == pytest.approx(2 * np.pi * 40, rel=0.01)
    assert (disc.fraction, disc.area) == pytest.approx((DISC.sum() / 10_000, DISC.sum() * 0.005))
    assert (absent.label, absent.pixels, absent.area, absent.centroid, absent.box) == (9, 0, 0, None, None)


def check_polygons(labels):
    regions, (ys, xs) = Regions.of(labels), np.indices(labels.shape) + 0.5
    expected = measure.label(labels, connectivity=1)
    outlines = list(polygons(regions))
    assert len(outlines) == expected.max()
    for number, rings in enumerate(outlines, 1):
        polygon = Polygon(rings[0], rings[1:])
        assert polygon.is_valid
        assert polygon.exterior.is_ccw
        assert all((ring[0] == ring[-1]).all() for ring in rings)
        assert polygon.area == regions.shapes.pixels[number]
        assert (labels[expected == number] == regions.labels[number]).all()
        np.testing.assert_array_equal(contains_xy(polygon, xs, ys), expected == number)


@given(maps)
def test_any_map_gives_valid_polygons_of_its_connected_regions(labels):
    check_polygons(labels)


@pytest.mark.parametrize(
    "rows",
    ["111 101 111", "10 01", "11111", "110 101 111", "1111 1011 1101 1111", "11111 12221 12121 12221 11111", "00 00"],
    ids=["ring", "corner", "line", "ring closed at a corner", "holes that touch", "island", "nothing"],
)
def test_awkward_outlines(rows):
    check_polygons(np.array([list(row) for row in rows.split()], np.uint8))


def test_a_tangle():
    check_polygons((np.random.default_rng(0).random((40, 40)) < 0.7).astype(np.uint8))


def test_too_many_regions_or_corners_are_refused(monkeypatch):
    board = np.indices((800, 800)).sum(axis=0) % 2 + 1
    with pytest.raises(LimitError, match="640,000 regions"):
        Regions.of(board)
    monkeypatch.setattr("texseg.measurements.outlines.MAX_CORNERS", 12)
    with pytest.raises(LimitError, match="80 corners"):
        polygons(Regions.of(board[:4, :4]))
