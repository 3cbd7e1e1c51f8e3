import cv2
import numpy as np
import pytest
from PIL import Image

from tests.io.files import NOISE, indexed, npy, saved, tiff
from tests.pictures import DISC, pixels
from texseg.errors import InvalidImageError
from texseg.io.colours import PALETTE, hex_colour
from texseg.io.label_maps import decode_labels, encode_labels, paint_names, read_labels, read_mask, read_scribbles

BLACK, WHITE, RED, GREEN, BLUE = (0, 0, 0), (255, 255, 255), (230, 30, 20), (40, 200, 60), (20, 60, 240)
PAINTS = np.array([BLACK, RED, GREEN, BLUE], np.uint8)
MARKS = np.zeros((40, 60), np.uint8)
MARKS[3:12, 5:50], MARKS[20, 5:50], MARKS[30:36, 9:20] = 1, 2, 3
SHUFFLED = np.array([2, 0, 3, 1], np.uint8)

WAYS = {
    "grey": saved(MARKS),
    "16 bits": saved(MARKS.astype(np.uint16)),
    "palette": saved(indexed(MARKS, [WHITE, BLUE, BLUE, RED])),
    "palette with transparency": saved(indexed(MARKS, PAINTS[::-1]), transparency=0),
    "grey as rgb": saved(np.dstack([MARKS] * 3)),
    "colours": saved(PAINTS[MARKS]),
    "colours on a clear layer": saved(np.dstack([PAINTS[np.maximum(MARKS, 1)], (MARKS > 0) * np.uint8(255)])),
    "our own colours": saved(np.array(PALETTE, np.uint8)[MARKS]),
    "bmp": saved(indexed(MARKS, PAINTS), "BMP"),
    "webp": saved(PAINTS[MARKS], "WEBP", lossless=True),
    "pgm": b"P5 60 40 3\n" + MARKS.tobytes(),
    "float tiff": tiff(MARKS.astype(np.float32)),
    "inverted tiff": tiff(MARKS, photometric="miniswhite"),
    "npy": npy(MARKS.astype(np.int64)),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_map_is_the_same_however_it_was_saved(way):
    np.testing.assert_array_equal(read_labels(WAYS[way]), MARKS)
    np.testing.assert_array_equal(read_scribbles([WAYS[way]])[0], MARKS)
    np.testing.assert_array_equal(read_mask(WAYS[way]), MARKS > 0)


@pytest.mark.parametrize("data", [saved(DISC), tiff(DISC), npy(DISC)], ids=["png", "tiff", "npy"])
def test_one_bit_is_0_and_1(data):
    np.testing.assert_array_equal(read_labels(data), DISC.astype(int))


@pytest.mark.parametrize(
    "data", [saved(DISC * np.uint8(255), "JPEG"), saved(np.dstack([0 * DISC, 255 * DISC]).astype(np.uint8))]
)
def test_a_mask_may_be_a_jpeg_or_black_on_a_clear_layer(data):
    np.testing.assert_array_equal(read_mask(data), DISC)


def test_colours_are_numbered_across_the_request():
    parts = [MARKS * (MARKS == 3), MARKS * (MARKS < 3)]
    np.testing.assert_array_equal(read_scribbles([saved(PAINTS[part]) for part in parts]), parts)


def test_white_is_a_paint_beside_colours():
    white, red = read_scribbles([saved(np.array([BLACK, paint], np.uint8)[DISC * 1]) for paint in (WHITE, RED)])
    assert (white.max(), red.max()) == (1, 2)


@pytest.mark.parametrize(
    "paints",
    [
        [(237, 28, 36), (34, 177, 76), (63, 72, 204)],  # Paint's, whose blue has more red than its green has
        [(237, 28, 36), (255, 242, 0), (0, 174, 239)],
        [WHITE, (136, 0, 21), (163, 73, 164)],
    ],
)
def test_colours_are_numbered_along_the_rainbow(paints):
    data = saved(np.array([BLACK, *paints], np.uint8)[MARKS])
    np.testing.assert_array_equal(read_labels(data), MARKS)
    assert paint_names(data) == {str(k): f"#{bytes(paint).hex()}" for k, paint in enumerate(paints, 1)}


def test_blue_alone_is_still_a_cut_outs_background():
    assert [read_scribbles([saved(PAINTS[DISC * k])])[0].max() for k in (1, 3)] == [1, 2]


SPARSE = np.pad(MARKS, 20)
MICROGRAPH = np.random.default_rng(0).integers(0, 256, (*SPARSE.shape, 1), np.uint8)
WITH_BLACK = np.array([WHITE, RED, BLUE, BLACK], np.uint8)[SPARSE]


@pytest.mark.parametrize(
    "data",
    [
        saved(WITH_BLACK),
        saved(indexed(SHUFFLED[SPARSE], np.array([WHITE, RED, GREEN, BLUE])[np.argsort(SHUFFLED)].astype(np.uint8))),
        saved(np.dstack([WITH_BLACK, (SPARSE > 0) * np.uint8(255)])),
        saved(np.where(SPARSE[..., None] > 0, PAINTS[SPARSE], MICROGRAPH)),
    ],
    ids=["white page", "white page with a palette", "black paint on a clear layer", "the image itself"],
)
def test_what_strokes_were_drawn_on_is_no_class(data):
    np.testing.assert_array_equal(read_scribbles([data])[0], SPARSE)


@pytest.mark.parametrize("other", [indexed(DISC.astype(np.uint8), [BLACK, BLUE]), PAINTS[3 * DISC]])
def test_a_colour_is_one_class_though_each_file_has_its_own_palette(other):
    every, blue = read_scribbles([saved(indexed(MARKS, PAINTS)), saved(other)])
    np.testing.assert_array_equal(every, MARKS)
    np.testing.assert_array_equal(blue, 3 * DISC)


def test_a_black_and_white_mask_is_read_as_it_looks():
    np.testing.assert_array_equal(read_mask(saved(indexed((~DISC).astype(np.uint8), [WHITE, BLACK]))), DISC)


@pytest.mark.parametrize("paint", [WHITE, RED])
def test_a_truth_with_soft_edges_is_refused(paint):
    truth = cv2.circle(np.zeros((128, 160, 3), np.uint8), (80, 64), 40, paint, -1, cv2.LINE_AA)
    with pytest.raises(InvalidImageError, match="2 solid classes"):
        read_labels(saved(truth))


def test_a_truth_may_have_many_small_classes():
    np.testing.assert_array_equal(read_labels(saved(NOISE[..., 0])), NOISE[..., 0])


def test_an_optimised_palette_keeps_its_strokes():
    data = saved(indexed(SHUFFLED[MARKS], PAINTS[np.argsort(SHUFFLED)]))
    np.testing.assert_array_equal(read_scribbles([data])[0], MARKS)


@pytest.mark.parametrize(("opacity", "on_black"), [(1, True), (1, False), (0.4, False)])
def test_soft_edges_make_no_classes(opacity, on_black):
    canvas, covers = np.zeros((128, 160, 4)), []
    for paint, ends in [(RED, [(9, 9), (150, 40)]), (GREEN, [(9, 60), (150, 64)]), (BLUE, [(30, 120), (90, 90)])]:
        covers.append(cv2.line(np.zeros((128, 160), np.uint8), *ends, 255, 7, cv2.LINE_AA) / 255)
        canvas += covers[-1][..., None] * opacity * np.array([*paint, 255])
    stored = Image.frombytes("RGBa", (160, 128), canvas.round().astype(np.uint8).tobytes())
    (marks,) = read_scribbles([saved(np.array(stored)[..., :3] if on_black else stored.convert("RGBA"))])
    assert marks.max() == 3
    for number, cover in enumerate(covers, 1):
        assert (marks[cover == 1] == number).all()
        assert not (marks[cover == 0] == number).any()


def test_the_blend_where_strokes_cross_is_unmarked():
    painted = np.full((30, 30, 3), RED, np.uint8)
    painted[:, 15], painted[:, 16:] = (125, 45, 130), BLUE
    assert read_scribbles([saved(painted)])[0][0, 14:17].tolist() == [1, 0, 2]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (saved(MARKS, "JPEG"), "JPEG"),
        (saved(MARKS, "WEBP"), "lossy"),
        (tiff(MARKS / 2), "whole numbers"),
        (tiff(np.stack([MARKS] * 2)), "stack"),
        (saved(NOISE), "specks"),
        (b"8BPS\0\1" + bytes(99), "export it"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_ambiguous_scribbles_are_refused(data, words):
    with pytest.raises(InvalidImageError, match=words):
        read_scribbles([data])


@pytest.mark.parametrize("coloured", [True, False])
@pytest.mark.parametrize(("highest", "dtype"), [(1, "u1"), (255, "i4"), (256, "u2"), (65_535, "u4")])
def test_written_labels_are_read_back_exactly(highest, dtype, coloured):
    labels = np.linspace(0, highest, 17 * 31).astype(dtype).reshape(17, 31).T
    data = encode_labels(labels, coloured=coloured)
    for read in (pixels, decode_labels, read_labels):
        np.testing.assert_array_equal(read(data), labels)


def test_a_viewer_shows_every_class_in_its_own_colour():
    data = encode_labels(np.arange(256, dtype=np.uint8)[None])
    shown = [
        "#" + bgr[::-1].tobytes().hex() for bgr in cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)[0]
    ]
    assert shown == [hex_colour(label) for label in range(256)]
    assert len(set(shown)) == 256
    assert shown[0] == "#000000" != hex_colour(256)
