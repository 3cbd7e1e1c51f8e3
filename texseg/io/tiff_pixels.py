"""Decode one page of a TIFF."""

from contextlib import suppress

import imagecodecs
import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffPage

from texseg.arrays import Array, Bools
from texseg.io.raster import Raster, grey_ramp, split_alpha
from texseg.io.tiff_layout import TiffLayout

_NO_DATA_TAG = 42113
_JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG)
_RARE_COLOURS = (PHOTOMETRIC.YCBCR, PHOTOMETRIC.CIELAB, PHOTOMETRIC.LOGL, PHOTOMETRIC.LOGLUV)


def decode_tiff(layout: TiffLayout) -> Raster:
    tags = layout.tags
    if tags.photometric in _RARE_COLOURS and tags.compression not in _JPEG:  # libtiff converts these to RGB
        layout.tiff.filehandle.seek(0)
        return split_alpha(imagecodecs.tiff_decode(layout.tiff.filehandle.read(), index=tags.index, asrgb=True))

    planes = [_samples(layout, plane) for plane in layout.planes]
    alpha = None
    if layout.alpha is not None:
        alpha, planes = planes[0][..., layout.alpha], [np.delete(plane, layout.alpha, axis=2) for plane in planes]
    values = planes[0] if len(planes) == 1 else np.concatenate(planes, axis=2)
    if alpha is not None and EXTRASAMPLE.ASSOCALPHA in tags.extrasamples and (alpha != _full(alpha)).any():
        values = _scaled(values, _full(alpha) / np.where(alpha, alpha, _full(alpha))[..., None].astype(np.float32))
    if (has_data := _has_data(values, tags)) is not None:
        alpha = has_data if alpha is None else alpha * has_data

    palette = None
    if layout.is_cmyk:
        values = _without_ink(values)
    elif layout.is_indexed:
        colours = np.asarray(tags.colormap).T
        palette = (colours >> 8 if colours.max() > 255 else colours).astype(np.uint8)
    elif tags.photometric == PHOTOMETRIC.MINISWHITE and values.shape[2] == 1:
        if values.dtype.kind == "u" and values.itemsize <= 2:
            palette = grey_ramp(tags.bitspersample)[::-1]
        else:
            values = -values if values.dtype.kind == "f" else ~values
    elif values.shape[2] == 1 and tags.bitspersample < 8:
        palette = grey_ramp(tags.bitspersample)
    return Raster(values, alpha, palette, lossy=tags.compression in _JPEG)


def _samples(layout: TiffLayout, plane: int) -> Array:
    """One plane, with shape (height, width, samples)."""
    tags, series, file = layout.tags, layout.series, layout.tiff.filehandle
    if series.is_truncated and series.dataoffset is not None:  # ImageJ may describe only the first of its planes
        file.seek(series.dataoffset + plane * tags.nbytes)
        stored = file.read_array(layout.tiff.byteorder + series.dtype.char, tags.size)
    else:
        page = series[plane]
        if page is None:
            raise ValueError("a plane is missing, or kept in another file")
        ends = np.add(page.dataoffsets, page.databytecounts)
        if tags.compression != COMPRESSION.NONE and ends.max() > file.size:
            raise ValueError("its pixels run past its end")
        stored = page.asarray(maxworkers=1)
    apart, _, height, width, together = tags.shaped
    samples = np.moveaxis(stored.reshape(apart, height, width, together), 0, 2).reshape(height, width, -1)
    return samples.astype(np.uint8) if samples.dtype.kind == "b" else samples


def _has_data(values: Array, tags: TiffPage) -> Bools | None:
    """False where every band holds GDAL's value for no data."""
    with suppress(TypeError, ValueError), np.errstate(over="ignore"):
        return np.asarray((values != float(tags.tags.valueof(_NO_DATA_TAG))).any(axis=2))
    return None


def _without_ink(cmyk: Array) -> Array:
    full = _full(cmyk)
    return _scaled(full - cmyk[..., :3], (full - cmyk[..., 3:]) / np.float32(full))


def _scaled(values: Array, factors: Array) -> Array:
    scaled = values * factors
    return np.asarray(scaled if values.dtype.kind == "f" else np.rint(scaled).clip(max=_full(values)), values.dtype)


def _full(samples: Array) -> int:
    return 1 if samples.dtype.kind == "f" else int(np.iinfo(samples.dtype).max)
