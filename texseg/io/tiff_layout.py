"""Which of a TIFF's planes are pages, which are channels of one page, and which are only thumbnails."""

import math
import re
from dataclasses import dataclass
from typing import BinaryIO, Self

import numpy as np
from tifffile import EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage, TiffPageSeries

from texseg.errors import InvalidImageError, LimitError
from texseg.io.source import check_in_range, check_size

MAX_PLANES = 20_000
_THUMBNAIL_SIDE = 256


@dataclass(frozen=True)
class TiffLayout:
    """One page of a TIFF, as its user counts pages."""

    tiff: TiffFile
    series: TiffPageSeries
    planes: list[int]
    """The page's place in the series: several places if its channels are stored apart."""
    pages: int

    @classmethod
    def of(cls, file: BinaryIO, page: int) -> Self:
        tiff = TiffFile(file, _multifile=False)  # an upload's OME-XML must not make us open other files
        full_size = [series for series in _series(tiff) if not (series.keyframe.is_reduced or series.keyframe.is_mask)]
        if not full_size:
            raise InvalidImageError("the TIFF holds no full-size image; if it is a camera's raw file, export it first")
        pages = [
            (series, planes)
            for series in full_size
            if not _is_thumbnail(series.keyframe, full_size[0].keyframe)
            for planes in _planes_by_page(series)
        ]
        check_in_range(page, len(pages))
        layout = cls(tiff, *pages[page], len(pages))
        check_size(layout.tags.tilewidth or 1, layout.tags.tilelength or 1, layout.tags.samplesperpixel)
        if layout.tags.dtype is None or layout.tags.dtype.kind not in "buif" or layout.tags.imagedepth > 1:
            raise InvalidImageError("the TIFF holds complex numbers or a volume; save it as planes of real numbers")
        return layout

    @property
    def tags(self) -> TiffPage:
        return self.series.keyframe

    @property
    def alpha(self) -> int | None:
        """Which sample of a pixel is its transparency."""
        extras = enumerate(self.tags.extrasamples, self.tags.samplesperpixel - len(self.tags.extrasamples))
        return next((sample for sample, meaning in extras if meaning != EXTRASAMPLE.UNSPECIFIED), None)

    @property
    def is_indexed(self) -> bool:
        """Whether values index a palette. A palette on one of several channels only tints it for display."""
        return self.tags.photometric == PHOTOMETRIC.PALETTE and len(self.planes) == 1 and self.tags.bitspersample <= 8

    @property
    def is_cmyk(self) -> bool:
        return self.tags.photometric == PHOTOMETRIC.SEPARATED and self._samples == 4

    @property
    def channels(self) -> int:
        return 3 if self.is_cmyk else self._samples * len(self.planes)

    @property
    def _samples(self) -> int:
        return self.tags.samplesperpixel - (self.alpha is not None)


def _series(tiff: TiffFile) -> list[TiffPageSeries]:
    _check_planes(len(tiff.pages))
    if _is_cut_short(tiff):
        raise ValueError("some of its planes are missing")
    for attributes in re.findall(r"<(?:\w{1,20}:)?Pixels\b([^<>]*)", tiff.ome_metadata or ""):
        _check_planes(math.prod(map(int, re.findall(r"""Size[ZCT]\s*=\s*["'](\d+)["']""", attributes))))
    if tiff.is_ome or tiff.is_imagej or tiff.is_lsm or tiff.is_shaped or tiff.is_uniform:
        return tiff.series
    # tifffile would group these by shape, and lose their order.
    return [TiffPageSeries([page.aspage()]) for page in tiff.pages]


def _is_cut_short(tiff: TiffFile) -> bool:
    """Whether planes are lost. tifffile only logs it, and passes off the first channel or slice as the whole."""
    tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
    return any(tiff.filehandle.read(tiff.tiff.offsetsize))  # the last plane that was found links to another


def _planes_by_page(series: TiffPageSeries) -> list[list[int]]:
    axes = series.axes.removesuffix(series.keyframe.axes)
    shape = series.shape[: len(axes)] if axes != series.axes else (len(series),)
    _check_planes(math.prod(shape))
    planes = np.arange(math.prod(shape)).reshape(shape)
    planes = np.moveaxis(planes, axes.index("C"), -1) if "C" in axes[: len(shape)] else planes[..., None]
    return list(planes.reshape(-1, planes.shape[-1]).tolist())


def _is_thumbnail(page: TiffPage, main: TiffPage) -> bool:
    """Many programs do not flag a thumbnail: it is at most half the size, and either tiny or of the same shape."""
    across, down = page.imagewidth / main.imagewidth, page.imagelength / main.imagelength
    is_tiny = max(page.imagewidth, page.imagelength) <= _THUMBNAIL_SIDE
    return max(across, down) <= 0.51 and (is_tiny or math.isclose(across, down, rel_tol=0.02))


def _check_planes(count: int) -> None:
    if count > MAX_PLANES:
        raise LimitError(f"the TIFF has {count:,} planes of pixels, and the most is {MAX_PLANES:,}; split the stack")
