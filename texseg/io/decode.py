"""The one image decoder. Each format goes to the fastest codec that keeps its full depth."""

import re
from dataclasses import replace
from typing import BinaryIO

import imagecodecs
import numpy as np
from PIL.ImageFile import ImageFile

from texseg.io.header import check_page, inspect, netpbm_white
from texseg.io.raster import Raster, grey_ramp, split_alpha
from texseg.io.source import Source, check_size, opened
from texseg.io.tiff_layout import TiffLayout
from texseg.io.tiff_pixels import decode_tiff
from texseg.picture import Picture
from texseg.results import Header

_END_OF_JPEG = b"\xff\xd9"


def read_image(source: Source, page: int | None = None) -> Picture:
    """Read an image file at full depth, upright. A stack or animation needs `page`, which counts from 0."""
    raster, header = read_raster(source, page)
    opaque = None if raster.alpha is None or raster.alpha.all() else np.ascontiguousarray(raster.alpha != 0)
    return Picture(np.require(raster.shown(), requirements=["C", "W"]), opaque, header.pixel_size)


def read_raster(source: Source, page: int | None) -> tuple[Raster, Header]:
    with opened(source) as (file, form):
        found = inspect(file, form, page or 0)
        check_page(found.header, page)
        if found.contents is None:
            file.seek(0)
            array = np.atleast_3d(np.load(file, allow_pickle=False))
            raster = Raster(array.astype(array.dtype.name, copy=False))
        elif isinstance(found.contents, TiffLayout):
            raster = decode_tiff(found.contents)
        elif found.header.pages > 1:
            raster = _frame(found.contents, page or 0)
        else:
            raster = _still(found.contents, file, found.header.depth)
        return raster.upright(found.orientation), found.header


def _still(image: ImageFile, file: BinaryIO, depth: int) -> Raster:
    header_ends = file.tell()
    file.seek(0)
    data = file.read()
    if image.format == "PNG" and image.mode != "P":
        raster = split_alpha(imagecodecs.png_decode(data))
        if depth >= 8:
            return raster
        return Raster(raster.values // (255 // (2**depth - 1)), raster.alpha, grey_ramp(depth))
    if image.format == "JPEG":
        if data.rfind(_END_OF_JPEG, header_ends) < 0:  # libjpeg would fill in the rest with grey
            raise ValueError("its end is missing")
        raster = _by_pillow(image) if image.mode == "CMYK" else split_alpha(imagecodecs.jpeg8_decode(data))
        return replace(raster, lossy=True)
    if image.format == "PPM" and image.mode not in ("1", "F"):
        return _netpbm(image, data)
    return replace(_by_pillow(image), lossy=image.format == "WEBP" and b"VP8L" not in data)


def _frame(image: ImageFile, page: int) -> Raster:
    image.seek(page)
    check_size(image.width, image.height, 3)  # a GIF's frame may reach outside the size that its header gave
    return _by_pillow(image)


def _by_pillow(image: ImageFile) -> Raster:
    if image.mode == "1":
        return Raster(np.array(image)[..., None].astype(np.uint8), palette=grey_ramp(1))
    if image.mode != "P":
        return split_alpha(np.array(image.convert("RGB") if image.mode == "CMYK" else image))
    alpha = np.array(image.convert("RGBA").getchannel("A")) if image.has_transparency_data else None
    return Raster(np.array(image)[..., None], alpha, np.array(image.getpalette(), np.uint8).reshape(-1, 3))


def _netpbm(image: ImageFile, data: bytes) -> Raster:
    """Pillow would rescale the values, and keep only 8 bits of a colour."""
    kind, shape = np.min_scalar_type(netpbm_white(image)), (image.height, image.width, len(image.getbands()))
    body, count = data[image.tile[0].offset :], int(np.prod(shape))
    if data.startswith((b"P2", b"P3")):
        values = np.fromstring(re.sub(rb"#.*", b"", body), kind, sep=" ")[:count]
    else:
        values = np.frombuffer(body, kind.newbyteorder(">"), count).astype(kind)
    return Raster(values.reshape(shape))
