"""Read truths, masks and scribbles, however they were saved, and write label maps."""

import statistics
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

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
    labels = painting.numbered([_colours(raster)])[0] if _is_painted(raster) else _numbers(raster, "label map")
    if raster.palette is None and raster.values.dtype == np.uint8:  # what paint programs blend
        painting.check_edges_are_hard(labels)
    return labels


def read_mask(source: Source) -> Bools:
    """True where the file is neither 0 nor transparent. If it is all black, true where it is not transparent."""
    raster = _flat(source, "mask")
    if raster.palette is not None and raster.palette[:2].tolist() == [[255] * 3, [0] * 3] and raster.values.max() <= 1:
        raster = _as_shown(raster)  # which of two colours comes first is the saving program's whim
    brightest = np.abs(raster.values).max(axis=2)
    marked = brightest > (brightest.max() / 2 if raster.lossy else 0)
    if raster.alpha is None or raster.alpha.all():
        return np.asarray(marked)
    marked &= _visible(raster.alpha)
    return np.asarray(marked) if marked.any() else _visible(raster.alpha)


def read_scribbles(sources: Sequence[Source]) -> list[Labels]:
    """The strokes of one request: 0 is unmarked, and k is class k. A colour has one number in all the files."""
    return _marks(_scribbled(sources))


def paint_names(*sources: Source) -> dict[str, str]:
    """For strokes painted in colours, the ``#rrggbb`` of each class number. Strokes saved as numbers have none."""
    rasters = _scribbled(sources)
    painted = [
        (_colours(each), marks) for each, marks in zip(rasters, _marks(rasters), strict=True) if _is_painted(each)
    ]
    return {
        str(k): f"#{statistics.mode(colours[marks == k].tolist()):06x}"
        for colours, marks in painted
        for k in np.unique(marks[marks > 0])
    }


def _scribbled(sources: Sequence[Source]) -> list[Raster]:
    """The files, with a palette's colours in place of its indices wherever those cannot be class numbers."""
    rasters = [_lossless(source, "scribble map") for source in sources]
    rasters = [_as_shown(raster) if _has_shuffled_palette(raster) else raster for raster in rasters]
    if len(rasters) > 1 and any(raster.palette is not None for raster in rasters):
        keys = combinations(map(_indices_by_colour, rasters), 2)
        if any(one[colour] != other[colour] for one, other in keys for colour in one.keys() & other.keys()):
            return [_as_shown(raster) if _is_painted(_as_shown(raster)) else raster for raster in rasters]
    return rasters


def _marks(rasters: list[Raster]) -> list[Labels]:
    if not any(map(_is_painted, rasters)):
        return [_numbers(raster, "scribble map") for raster in rasters]
    # Beside coloured strokes, white or grey ones in a colour file are paint too.
    painted = {n: raster for n, raster in enumerate(rasters) if raster.values.shape[2] == 3}
    colours = [
        painting.without_backdrop(_colours(raster), None if raster.alpha is None else _visible(raster.alpha))
        for raster in painted.values()
    ]
    if any(raster.alpha is not None for raster in painted.values()):
        colours = painting.without_rounding(colours)
    numbers = iter(painting.numbered([painting.without_soft_edges(each) for each in colours], strokes=True))
    return [next(numbers) if n in painted else _numbers(raster, "scribble map") for n, raster in enumerate(rasters)]


def _indices_by_colour(raster: Raster) -> dict[int, int | None]:
    """The colours of a file's strokes, each with its palette index if it has one."""
    if raster.palette is None:
        return dict.fromkeys(np.unique(_colours(raster)).tolist()) if _is_painted(raster) else {}
    used = [index for index in np.unique(raster.values).tolist() if 0 < index < len(raster.palette)]
    return {int(painting.packed(raster.palette[[index]])[0]): index for index in used if np.ptp(raster.palette[index])}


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
    """Whether index 0 has gone to a coloured stroke, and another to a black, white or clear background."""
    if raster.palette is None or raster.palette.shape[1] != 3 or not raster.palette[0].any() or raster.values.all():
        return False
    commonest = np.bincount(raster.values.ravel()).argmax()
    is_clear = raster.alpha is not None and not raster.alpha[raster.values[..., 0] == commonest].any()
    is_blank = raster.palette[commonest : commonest + 1].tolist() in ([[0] * 3], [[255] * 3])
    return bool(commonest) and (is_clear or is_blank)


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
