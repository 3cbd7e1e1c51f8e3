import csv
import io
import json
from dataclasses import replace

import imagecodecs
import numpy as np
import pytest
import tifffile
from pycocotools import mask as rle
from shapely.geometry import shape

from tests.io.files import NOISE
from tests.pictures import DISC, GREY, HALVES, STRIPES, pixels
from texseg.errors import TexsegError
from texseg.io.colours import PALETTE
from texseg.io.decode import read_image
from texseg.io.exports import EXPORTS, warm_up
from texseg.io.formats import FORMATS
from texseg.io.label_maps import read_labels
from texseg.io.preview import encode_image, preview_png
from texseg.io.tables import csv_lines
from texseg.measurements.classes import measure_classes
from texseg.picture import Picture, as_picture
from texseg.results import PixelSize, Summary
from texseg.segmentation import Segmentation

LABELS = (HALVES + 1) * ~DISC
SIZE = PixelSize(x=0.05, y=0.1)
MAPS = {
    "halves": LABELS,
    "speckled": np.random.default_rng(0).integers(0, 4, (20, 31), np.int32),
    "many": np.arange(1, 601, dtype=np.uint16).reshape(20, 30),
    "full": np.ones((16, 16), np.uint8),
    "empty": np.zeros((16, 16), np.uint8),
}
every_map = pytest.mark.parametrize("labels", MAPS.values(), ids=MAPS)


def result_of(labels, size=SIZE):
    names = {label: str(label) for label in range(1, int(labels.max()) + 2)} | {1: "=1+1", 2: 'Prøve, "2"'}
    classes = measure_classes(labels, names, labels.size, size)
    height, width = labels.shape
    return Segmentation(
        labels, Summary(width=width, height=height, classes=classes, metrics={}, warnings=[], pixel_size=size)
    )


def export(name, labels, image=None, size=SIZE):
    return EXPORTS[name](result_of(labels, size), lambda: as_picture(image))


def test_every_export_is_described_and_warms_up():
    warm_up()
    assert list(EXPORTS) == list(FORMATS)


@every_map
@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("labels.png", pixels),
        ("labels-grey.png", imagecodecs.png_decode),
        ("labels.tiff", pixels),
        ("labels.tiff", read_labels),
        ("labels.npy", lambda data: np.load(io.BytesIO(data))),
    ],
)
def test_label_maps_are_exact(labels, name, read):
    np.testing.assert_array_equal(read(export(name, labels)), labels)


def test_the_tiff_has_colours_and_calibration():
    with tifffile.TiffFile(io.BytesIO(export("labels.tiff", LABELS))) as tiff:
        assert (tiff.pages[0].resolution, tiff.imagej_metadata["unit"]) == ((20, 10), "um")
        np.testing.assert_array_equal(tiff.pages[0].colormap.T >> 8, PALETTE)


@pytest.mark.parametrize(("size", "expected"), [(None, None), (PixelSize(x=2e-11, y=2e-11, unit="m"), (0.02, "nm"))])
def test_the_tiff_takes_a_unit_that_it_can_hold(size, expected):
    found = read_image(export("labels.tiff", LABELS, size=size)).pixel_size
    assert (found and (found.x, found.unit)) == expected


@every_map
def test_coco_masks_are_those_of_pycocotools(labels):
    annotations = json.loads(export("coco.json", labels))["annotations"]
    assert [entry["category_id"] for entry in annotations] == np.unique(labels[labels > 0]).tolist()
    for entry in annotations:
        expected = rle.encode(np.asfortranarray(labels == entry["category_id"], np.uint8))
        assert entry["segmentation"] == {"size": expected["size"], "counts": expected["counts"].decode()}
        assert (entry["area"], entry["bbox"]) == (rle.area(expected), rle.toBbox(expected).tolist())


@every_map
def test_the_table_and_the_polygons_describe_the_same_regions(labels):
    rows = list(csv.DictReader(io.StringIO(export("regions.csv", labels).decode("utf-8-sig"))))
    features = json.loads(export("regions.geojson", labels))["features"]
    assert sum(int(row["pixels"]) for row in rows) == np.count_nonzero(labels)
    for row, feature in zip(rows, features, strict=True):
        polygon, classification = shape(feature["geometry"]), feature["properties"]["classification"]
        assert (int(row["pixels"]), float(row["area"])) == pytest.approx((polygon.area, polygon.area * 0.005))
        assert tuple(int(row[edge]) for edge in ("x0", "y0", "x1", "y1")) == polygon.bounds
        centroid = float(row["centroid_x"]), float(row["centroid_y"])
        assert centroid == pytest.approx(polygon.centroid.coords[0], abs=1e-3)
        assert row["class"] == classification["name"].replace("=", "'=")
        assert tuple(classification["color"]) in PALETTE[1:]


def test_text_stays_text_and_numbers_stay_numbers():
    lines = csv_lines(["a", "@b"], iter([["=1+1", -1.5], {"a": 'x,"y"'}]))
    assert list(lines) == ["a,'@b\r\n", "'=1+1,-1.5\r\n", '"x,""y""",\r\n']


@every_map
def test_the_legend_is_added_to_a_full_size_overlay(labels):
    image, (height, width) = np.full(labels.shape, 90, np.uint8), labels.shape
    plain, with_legend = (pixels(export(name, labels, image)) for name in ("overlay.png", "overlay-legend.png"))
    np.testing.assert_array_equal(with_legend[:height, :width], plain)
    assert plain.shape == (height, width, 3)
    assert len(with_legend) > height
    assert (plain[labels == 0] == 90).all()
    assert (plain != 90).any() == labels.any()


def test_a_dim_16_bit_image_shows_its_stripes():
    dim = (1000 + 3000 * STRIPES).astype(np.uint16)
    np.testing.assert_allclose(pixels(preview_png(as_picture(dim))), GREY, atol=1)
    drawn = pixels(export("overlay.png", LABELS, dim))
    np.testing.assert_allclose(drawn[5, :70], 0.65 * GREY[5, :70, None] + 0.35 * np.array(PALETTE[1]), atol=2)
    assert [tuple(colour) for colour in drawn[5, 79:81]] == PALETTE[1:3]


def test_an_info_bar_does_not_darken_the_preview():
    image = (1000 + 3000 * STRIPES).astype(np.uint16)
    image[-16:] = 65_535 * (GREY[-16:] > 99)
    np.testing.assert_allclose(pixels(preview_png(as_picture(image)))[:-16], GREY[:-16], atol=1)


@pytest.mark.parametrize("name", ["overlay.png", "cutout.png"])
def test_excluded_pixels_do_not_change_how_the_others_are_shown(name):
    dim, result = (1000 + 3000 * STRIPES).astype(np.uint16), replace(result_of(LABELS), valid=~DISC)
    plain, repainted = (
        pixels(EXPORTS[name](result, lambda image=image: as_picture(image)))
        for image in (dim, np.where(DISC, np.uint16(65_535), dim))
    )
    np.testing.assert_array_equal(repainted[~DISC], plain[~DISC])


def test_a_cut_out_keeps_its_own_colours_and_nothing_else():
    labels, photo = (NOISE[..., 0] > 127).astype(np.uint8), NOISE // 2
    expected = np.dstack([photo, np.full_like(labels, 255)]) * labels[..., None]
    np.testing.assert_array_equal(pixels(export("cutout.png", labels, photo)), expected)


def test_confidence():
    sure = replace(result_of(LABELS), coarse_confidence=np.full((4, 5), 0.8, np.float32), valid=~DISC)
    np.testing.assert_array_equal(pixels(EXPORTS["confidence.png"](sure, None)), 204 * ~DISC)
    with pytest.raises(TexsegError, match="no confidence"):
        export("confidence.png", LABELS)


@pytest.mark.parametrize(
    ("picture", "expected"),
    [
        (Picture(NOISE), (12, 20, 3)),
        (Picture(NOISE[..., :2]), (12, 20, 3)),
        (Picture(np.tile(NOISE, 3) / 7), (12, 20, 3)),
        (Picture(NOISE, NOISE[..., 0] > 9), (12, 20, 4)),
        (Picture(np.full((1, 300, 1), np.nan)), (1, 20)),
        (Picture(NOISE[:9, :9]), (9, 9, 3)),
    ],
)
def test_any_picture_has_a_preview(picture, expected):
    assert pixels(preview_png(picture, 20)).shape == expected


@pytest.mark.parametrize("image", [GREY, NOISE, NOISE[::-1, ::2] * np.uint16(251), GREY * np.uint16(3)])
def test_an_encoded_image_is_exact(image):
    np.testing.assert_array_equal(imagecodecs.png_decode(encode_image(image)), image)
