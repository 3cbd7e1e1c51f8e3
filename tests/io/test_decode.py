import io
import struct
import subprocess
import sys
import zlib
from contextlib import suppress

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageOps

from tests.io.files import NOISE, indexed, npy, saved, tiff, tiff_of_pages
from tests.pictures import pixels
from texseg.errors import InvalidImageError, LimitError, TexsegError
from texseg.io.decode import read_image
from texseg.io.header import read_header
from texseg.results import PixelSize

GREY, BITS = NOISE[..., 0], NOISE[..., 0] > 127
DEEP = NOISE.astype(np.uint16) * 200 + 7
COLOURS = NOISE.reshape(-1, 3)[:256]
PLANES = np.moveaxis(DEEP, 2, 0)
CMYK = np.dstack([255 - NOISE, 0 * GREY])
STACK = [Image.fromarray(NOISE[..., channel]) for channel in range(3)]
PLAIN = {"metadata": None}

FILES = {
    "png": (saved(NOISE), NOISE),
    "png, 1 bit": (saved(BITS), BITS * 255),
    "png, 16-bit colour": (bytes(imagecodecs.png_encode(DEEP)), DEEP),
    "png, palette": (saved(indexed(GREY, COLOURS)), COLOURS[GREY]),
    "jpeg": (saved(NOISE, "JPEG"), pixels(saved(NOISE, "JPEG"))),
    "jpeg, progressive grey": (saved(GREY, "JPEG", progressive=True), pixels(saved(GREY, "JPEG"))),
    "jpeg, from a phone": (
        saved(GREY, "MPO", save_all=True, append_images=[STACK[1].copy()]),
        pixels(saved(GREY, "JPEG")),
    ),
    "webp": (saved(NOISE, "WEBP", lossless=True), NOISE),
    "bmp": (saved(NOISE, "BMP"), NOISE),
    "gif": (saved(indexed(GREY, COLOURS), "GIF"), COLOURS[GREY]),
    "pbm": (saved(BITS, "PPM"), BITS * 255),
    "pgm, as text": (b"P2 # a comment\n3 2 1000\n1 2 3\n4 5 1000\n", [[1, 2, 3], [4, 5, 1000]]),
    "ppm, 16 bits": (b"P6 40 24 65535\n" + DEEP.astype(">u2").tobytes(), DEEP),
    "npy": (npy(DEEP.astype(">f4")), DEEP),
    "tiff, signed": (tiff(GREY.astype("i4") - 99), GREY.astype("i4") - 99),
    "tiff, float": (tiff(GREY / 7, compression="lzw"), GREY / 7),
    "tiff, tiled planes": (tiff(PLANES, photometric="rgb", planarconfig="separate", tile=(16, 16)), DEEP),
    "tiff, white is zero": (tiff(GREY, photometric="miniswhite"), 255 - GREY),
    "tiff, fax": (saved(BITS, "TIFF", compression="group4"), BITS * 255),
    "tiff, palette": (saved(indexed(GREY, COLOURS), "TIFF"), COLOURS[GREY]),
    "tiff, cmyk": (tiff(CMYK, photometric="separated"), NOISE),
    "tiff, ycbcr": (saved(Image.fromarray(GREY).convert("YCbCr"), "TIFF"), NOISE[..., [0, 0, 0]]),
    "tiff, ImageJ channels": (tiff(PLANES, imagej=True, metadata={"axes": "CYX"}), DEEP),
    "tiff, OME channels": (tiff(PLANES[:2], ome=True, metadata={"axes": "CYX"}), DEEP[..., :2]),
    "tiff, thumbnail first": (tiff_of_pages((GREY[:8, :8], {"subfiletype": 1} | PLAIN), (NOISE, PLAIN)), NOISE),
    "tiff, unflagged thumbnail": (tiff_of_pages((NOISE, PLAIN), (GREY[::4, ::4], PLAIN)), NOISE),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_is_read_exactly_and_as_its_header_says(name, tmp_path):
    data, expected = FILES[name]
    (tmp_path / "Prøve 1.TIF").write_bytes(data)
    header, picture = read_header(data), read_image(tmp_path / "Prøve 1.TIF")
    np.testing.assert_array_equal(picture.pixels, np.atleast_3d(expected))
    assert (header.height, header.width, header.channels, header.pages) == (*picture.pixels.shape, 1)
    assert picture.opaque is None
    assert picture.pixels.dtype.isnative


@pytest.mark.parametrize("name", [name for name in FILES if "thumbnail" not in name and "phone" not in name])
def test_a_file_cut_short_is_refused(name):
    data = FILES[name][0]
    with pytest.raises(InvalidImageError):
        read_image(data[: len(data) * 2 // 3])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", FILES)
def test_damage_raises_only_our_errors(name):
    rng = np.random.default_rng(0)
    for _ in range(15):
        data = np.frombuffer(FILES[name][0], np.uint8).copy()
        data[rng.integers(min(len(data), 300))] ^= 1 << rng.integers(8)
        with suppress(TexsegError):
            assert read_image(data.tobytes()).pixels.ndim == 3


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(("form", "image"), [("JPEG", NOISE), ("PNG", GREY), ("WEBP", NOISE), ("TIFF", NOISE)])
def test_an_image_is_turned_upright_once(form, image, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    data = saved(image, form, exif=exif)
    expected, header = ImageOps.exif_transpose(Image.open(io.BytesIO(data))), read_header(data)
    np.testing.assert_array_equal(read_image(data).pixels, np.atleast_3d(expected))
    assert (header.width, header.height) == expected.size


@pytest.mark.parametrize(
    "data",
    [
        saved(np.dstack([NOISE, BITS * np.uint8(9)])),
        saved(np.dstack([GREY, BITS * np.uint8(255)])),
        saved(BITS * np.uint8(7), transparency=0),
        saved(indexed(BITS.astype(np.uint8), COLOURS), "GIF", transparency=0),
        tiff(np.dstack([DEEP, BITS]), photometric="rgb", extrasamples=["unassalpha"]),
        tiff(np.where(BITS, GREY, np.int16(-9999)), extratags=[(42113, "s", 0, "-9999")]),
    ],
    ids=["rgba", "grey and alpha", "colour key", "gif", "tiff", "no data"],
)
def test_transparency_is_not_a_channel(data):
    picture = read_image(data)
    np.testing.assert_array_equal(picture.opaque, BITS)
    assert picture.pixels.shape[2] == read_header(data).channels in (1, 3)


def test_premultiplied_colours_are_restored():
    data = tiff(np.full((4, 4, 4), [10, 20, 51, 51], np.uint8), photometric="rgb", extrasamples=["assocalpha"])
    assert read_image(data).pixels[0, 0].tolist() == [50, 100, 255]


@pytest.mark.parametrize(
    "data",
    [
        *(
            saved(STACK[0], form, save_all=True, append_images=STACK[1:], lossless=True)
            for form in ("TIFF", "PNG", "GIF", "WEBP")
        ),
        tiff(np.moveaxis(NOISE, 2, 0), photometric="minisblack"),
        tiff(np.moveaxis(NOISE, 2, 0), imagej=True, truncate=True, metadata={"axes": "ZYX"}),
        tiff(
            np.stack([np.moveaxis(NOISE, 2, 0), PLANES]), ome=True, photometric="minisblack", metadata={"axes": "CZYX"}
        ),
        tiff_of_pages((GREY, PLAIN), (NOISE[:20], PLAIN), (NOISE[..., 2], PLAIN)),
    ],
    ids=["tiff", "png", "gif", "webp", "tifffile", "ImageJ", "OME with channels", "mixed sizes"],
)
def test_a_stack_needs_a_page(data):
    assert read_header(data).pages == 3
    np.testing.assert_array_equal(read_image(data, 2).pixels[..., 0], NOISE[..., 2])
    for page in (None, 3):
        with pytest.raises(InvalidImageError, match="`page`"):
            read_image(data, page)


def instrument(tag, text):
    return {"extratags": [(tag, "s", 0, text.encode("latin-1"))], "resolution": (1200, 1200), "resolutionunit": "inch"}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"imagej": True, "resolution": (20, 10), "metadata": {"unit": "um"}}, (0.05, 0.1, "um")),
        ({"imagej": True, "resolution": (2, 2), "metadata": {"unit": "\\u00B5m", "yunit": "nm"}}, (0.5, 5e-4, "um")),
        ({"imagej": True, "resolution": (2, 2), "metadata": {"unit": "microns"}}, (0.5, 0.5, "um")),
        ({"imagej": True, "resolution": (2, 2), "metadata": {"unit": "pixel"}}, None),
        ({"ome": True, "metadata": {"PhysicalSizeX": 0.3, "PhysicalSizeY": 0.4}}, (0.3, 0.4, "um")),
        (instrument(34682, "[Scan]\r\nPixelWidth=5e-008\r\nPixelHeight=6e-008\r\n"), (0.05, 0.06, "um")),
        (instrument(34118, "0\r\nAP_IMAGE_PIXEL_SIZE\r\nImage Pixel Size = 2.5 µm\r\n"), (2.5, 2.5, "um")),
        (instrument(34118, "0\r\nAP_PIXEL_SIZE\r\nPixel Size = 10 nm\r\n"), (256, 256, "nm")),
        ({"resolution": (2540, 2540), "resolutionunit": "inch"}, (10, 10, "um")),
        ({"resolution": (72, 72), "resolutionunit": "inch"}, None),
        ({"resolution": (5000, 5000), "resolutionunit": "none"}, None),
    ],
)
def test_pixel_size(options, expected):
    size = expected and PixelSize(x=expected[0], y=expected[1], unit=expected[2])
    assert read_image(tiff(GREY, **options)).pixel_size == size


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (b"", "empty"),
        (b"id,value\n1,2\n", "text"),
        (b"\0\0\0\x18ftypheic\0\0\0\0", "HEIC"),
        (b"%PDF-1.7\n", "PDF"),
        (b'<?xml version="1.0"?>\n<svg/>', "SVG"),
        (bytes(range(256)), "not a PNG"),
        (npy(np.array([[None]])), "object"),
        ("no/such/file.png", "cannot open"),
    ],
)
def test_a_refusal_names_its_cause(source, words):
    with pytest.raises(InvalidImageError, match=words):
        read_header(source)


def test_size_is_refused_from_the_header():
    data = bytearray(saved(GREY))
    data[16:24] = struct.pack(">II", 40_000, 40_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    endless = tiff(GREY, ome=True).replace(b'SizeZ="1" SizeT="1"', b'SizeZ="99999999999"')
    for source in (bytes(data), endless):
        with pytest.raises(LimitError, match="pixels"):
            read_header(source)


def test_the_header_needs_nothing_heavy():
    script = "import sys, texseg.io.header; print({'numba', 'scipy', 'cv2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
