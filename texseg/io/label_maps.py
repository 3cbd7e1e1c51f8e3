"""Read truths, masks and scribbles, however they were saved, and write label maps."""

import statistics
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from texseg.arrays import Array, Bools, Ints, Labels
from texseg.errors import InvalidImageError
from texseg.io import painting
from texseg.io.decode import read_raster
from texseg.io.header import read_header
from texseg.io.png import decode_labels as decode_labels
from texseg.io.png import encode_labels as encode_labels
from texseg.io.raster import Raster
from texseg.io.source import Source
from texseg.io.whole_numbers import whole_numbers


def read_labels(source: Source) -> Labels:
    """The class of each pixel: its grey value, its palette index, or the number of its colour, where black is 0."""
    raster = _lossless(source, "label map")
    if raster.palette is not None:
        raster = replace(raster, alpha=None)  # a transparent index is still an index
    if _is_painted(raster):
        return painting.numbered([_colours(raster)])[0]
    return _numbers(raster, "label map")


def read_mask(source: Source) -> Bools:
    """True where the file is neither 0 nor transparent. If it is all black, true where it is not transparent."""
    raster = _flat(source, "mask")
    brightest = np.abs(raster.values).max(axis=2)
    marked = brightest > (brightest.max() / 2 if raster.lossy else 0)
    if raster.alpha is None or raster.alpha.all():
        return np.asarray(marked)
    marked &= _visible(raster.alpha)
    return np.asarray(marked) if marked.any() else _visible(raster.alpha)


def read_scribbles(sources: Sequence[Source]) -> list[Labels]:
    """The strokes of one request: 0 is unmarked, and k is class k. A colour has one number in all the files."""
    rasters = [_lossless(source, "scribble map") for source in sources]
    rasters = [_as_shown(raster) if _has_shuffled_palette(raster) else raster for raster in rasters]
    if not any(map(_is_painted, rasters)):
        return [_numbers(raster, "scribble map") for raster in rasters]
    # Beside coloured strokes, white or grey ones in a colour file are paint too.
    painted = {n: raster for n, raster in enumerate(rasters) if raster.values.shape[2] == 3}
    colours = [_colours(raster) for raster in painted.values()]
    if any(raster.alpha is not None for raster in painted.values()):
        colours = painting.without_rounding(colours)
    numbers = iter(painting.numbered([painting.without_soft_edges(each) for each in colours]))
    return [next(numbers) if n in painted else _numbers(raster, "scribble map") for n, raster in enumerate(rasters)]


def paint_names(source: Source) -> dict[str, str]:
    """For strokes painted in colours, the ``#rrggbb`` of each class number. Strokes saved as numbers have none."""
    raster = _lossless(source, "scribble map")
    raster = _as_shown(raster) if _has_shuffled_palette(raster) else raster
    if not _is_painted(raster):
        return {}
    (marks,), colours = read_scribbles([source]), _colours(raster)
    return {str(k): f"#{statistics.mode(colours[marks == k].tolist()):06x}" for k in np.unique(marks[marks > 0])}


def _flat(source: Source, name: str) -> Raster:
    if (pages := read_header(source).pages) > 1:
        raise InvalidImageError(f"the {name} is a stack of {pages} pages; save the one page that goes with the image")
    return read_raster(source, None)[0]


def _lossless(source: Source, name: str) -> Raster:
    raster = _flat(source, name)
    if raster.lossy:
        raise InvalidImageError(
            f"the {name} is a JPEG or other lossy file, whose blurred values belong to no class; "
            "save the original as PNG or TIFF"
        )
    if raster.values.shape[2] not in (1, 3):
        raise InvalidImageError(f"the {name} has {raster.values.shape[2]} channels; save it as grey, palette or RGB")
    return raster


def _is_painted(raster: Raster) -> bool:
    values = raster.values
    if values.shape[2] == 1:
        return False
    coloured = (values[..., 0] != values[..., 1]) | (values[..., 0] != values[..., 2])
    return bool((coloured if raster.alpha is None else coloured & _visible(raster.alpha)).any())


def _has_shuffled_palette(raster: Raster) -> bool:
    """Whether an optimiser has given index 0 to a coloured stroke, and another to the black or clear background."""
    if raster.palette is None or raster.palette.shape[1] != 3 or not raster.palette[0].any() or raster.values.all():
        return False
    commonest = np.bincount(raster.values.ravel()).argmax()
    is_clear = raster.alpha is not None and not raster.alpha[raster.values[..., 0] == commonest].any()
    return bool(commonest) and (is_clear or not raster.palette[commonest : commonest + 1].any())


def _as_shown(raster: Raster) -> Raster:
    return Raster(raster.shown(), raster.alpha)


def _numbers(raster: Raster, name: str) -> Labels:
    values = raster.values[..., 0]
    return whole_numbers(values if raster.alpha is None else np.where(_visible(raster.alpha), values, 0), name).copy()


def _colours(raster: Raster) -> Ints:
    values = raster.values
    if values.dtype.kind != "u" or values.itemsize > 2:
        raise InvalidImageError(f"a map painted in colours has 8 or 16 bits, not {values.dtype}; save it as PNG")
    colours = painting.packed(values)
    return colours if raster.alpha is None else colours * _visible(raster.alpha)


def _visible(alpha: Array) -> Bools:
    """A soft or translucent stroke reaches as far as half its full opacity."""
    return np.asarray(alpha > alpha.max() / 2)
