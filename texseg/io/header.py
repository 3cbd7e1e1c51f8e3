"""What an image file says of itself, read without decoding a pixel."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
from PIL import BmpImagePlugin, GifImagePlugin, JpegImagePlugin, PngImagePlugin, PpmImagePlugin, WebPImagePlugin
from PIL.Image import Exif
from PIL.ImageFile import ImageFile

from texseg.errors import InvalidImageError
from texseg.io.calibration import pixel_size_of
from texseg.io.source import Source, check_in_range, check_size, opened
from texseg.io.tiff_layout import TiffLayout
from texseg.results import Header

_ORIENTATION_TAG = 274
_PNG_DEPTH_AT = 24
_GREY_MODES = ("1", "L", "LA", "I", "I;16", "F")
# Pillow's own `open` would apply its own limit on pixels, and take a phone's extra JPEGs for frames.
_PILLOW: dict[str, type[ImageFile]] = {
    "PNG": PngImagePlugin.PngImageFile,
    "JPEG": JpegImagePlugin.JpegImageFile,
    "WebP": WebPImagePlugin.WebPImageFile,
    "BMP": BmpImagePlugin.BmpImageFile,
    "GIF": GifImagePlugin.GifImageFile,
    "Netpbm": PpmImagePlugin.PpmImageFile,
}


@dataclass(frozen=True)
class Inspection:
    """A file whose header has passed the limits."""

    header: Header
    orientation: int
    """As in EXIF: 1 is upright."""
    contents: ImageFile | TiffLayout | None
    """The parsed file, ready to decode; None for a NumPy array."""


def read_header(source: Source, page: int | None = None) -> Header:
    """Describe a page of an image file: by default, the first."""
    with opened(source) as (file, form):
        return inspect(file, form, page or 0).header


def check_page(header: Header, page: int | None) -> None:
    """Refuse to guess which page of a stack is meant."""
    if page is None and header.pages > 1:
        raise InvalidImageError(
            f"the file is a stack or animation of {header.pages} pages; set `page` to one from 0 to {header.pages - 1}"
        )
    check_in_range(page or 0, header.pages)


def inspect(file: BinaryIO, form: str, page: int) -> Inspection:
    if form == "TIFF":
        found = _inspect_tiff(TiffLayout.of(file, page))
    else:
        found = _inspect_array(file) if form == "NumPy" else _inspect_picture(file, form)
    header = found.header
    check_size(header.width, header.height, header.channels)
    check_in_range(page, header.pages)
    if found.orientation in (5, 6, 7, 8):
        header.width, header.height = header.height, header.width
        if size := header.pixel_size:
            header.pixel_size = size.model_copy(update={"x": size.y, "y": size.x})
    return found


def netpbm_white(image: ImageFile) -> int:
    """The file's `maxval`, which Pillow passes on only when it has to rescale by it."""
    arguments = image.tile[0].args
    if isinstance(arguments, tuple) and image.mode not in ("1", "F"):
        return int(arguments[-1])
    return 65_535 if image.mode == "I" else 255


def _inspect_picture(file: BinaryIO, form: str) -> Inspection:
    depth = file.read(_PNG_DEPTH_AT + 1)[-1] if form == "PNG" else 8
    file.seek(0)
    image = _PILLOW[form](file)
    if image.mode in ("1", "F"):
        depth = 1 if image.mode == "1" else 32
    elif form == "Netpbm":
        depth = netpbm_white(image).bit_length()
    is_grey = image.mode in _GREY_MODES or any(tile.args == "LA;16B" for tile in image.tile)  # Pillow calls it RGBA
    if image.mode == "P" and image.palette is not None:
        is_grey, depth = _is_grey_palette(image), 8
    header = Header(
        width=image.width,
        height=image.height,
        channels=1 if is_grey else 3,
        depth=depth,
        pages=getattr(image, "n_frames", 1),
    )
    return Inspection(header, _exif_orientation(image), image)


def _inspect_tiff(layout: TiffLayout) -> Inspection:
    tags, channels = layout.tags, layout.channels
    if layout.is_indexed and np.ptp(np.asarray(tags.colormap), axis=0).any():
        channels = 3
    pixel_size, source = pixel_size_of(layout.tiff, tags)
    header = Header(
        width=tags.imagewidth,
        height=tags.imagelength,
        channels=channels,
        depth=8 if layout.is_indexed else np.max(tags.bitspersample),
        pages=layout.pages,
        pixel_size=pixel_size,
        pixel_size_source=source,
    )
    return Inspection(header, int(tags.tags.valueof(_ORIENTATION_TAG, 1)), layout)


def _inspect_array(file: BinaryIO) -> Inspection:
    npy = np.lib.format
    shape, _, dtype = (npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0)(file)
    if len(shape) not in (2, 3) or dtype.kind not in "buif":
        raise InvalidImageError(
            f"the array is {dtype} of shape {shape}; save numbers, as rows, columns and any channels"
        )
    header = Header(width=shape[1], height=shape[0], channels=math.prod(shape[2:]), depth=8 * dtype.itemsize, pages=1)
    return Inspection(header, 1, None)


def _is_grey_palette(image: ImageFile) -> bool:
    assert image.palette is not None
    layout, entries = image.palette.getdata()
    return entries[0 :: len(layout)] == entries[1 :: len(layout)] == entries[2 :: len(layout)]


def _exif_orientation(image: ImageFile) -> int:
    with suppress(Exception):  # viewers show an image whose EXIF is damaged as it is stored
        exif = Exif()
        exif.load(image.info.get("exif", b""))
        return int(exif.get(_ORIENTATION_TAG, 1))
    return 1
