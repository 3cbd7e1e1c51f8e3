"""Write a result in each of the forms that `texseg.io.formats` lists."""

import io
import math
from collections.abc import Callable

import cv2
import numpy as np
import tifffile

from texseg import limits
from texseg.arrays import Bytes
from texseg.errors import InvalidSpecError
from texseg.io.coco import coco_json
from texseg.io.colours import PALETTE
from texseg.io.overlay import as_rgb, overlay, with_legend
from texseg.io.png import compact, encode_image, encode_labels
from texseg.io.preview import displayed
from texseg.io.region_files import regions_csv, regions_geojson
from texseg.measurements.classes import measure_classes
from texseg.picture import Picture
from texseg.results import METRES, PixelSize, Summary
from texseg.segmentation import Segmentation

Export = Callable[[Segmentation, Callable[[], Picture]], bytes]
"""The second argument gives the image, and is called only by the exports that show it."""

_RATIONAL_DECADES = 4  # a TIFF's resolution is a ratio of 32-bit integers, and loses digits further from 1


def _labels_tiff(result: Segmentation) -> bytes:
    labels, size, file = compact(result.labels), _storable(result.summary.pixel_size), io.BytesIO()
    tifffile.imwrite(
        file,
        labels,
        imagej=True,
        colormap=257 * np.array(PALETTE, np.uint16).T,
        compression="zlib",
        compressionargs={"level": 1},
        resolution=(1 / size.x, 1 / size.y) if size else None,
        metadata={"min": 0, "max": max(int(labels.max()), 255)} | ({"unit": size.unit} if size else {}),
    )
    return file.getvalue()


def _storable(size: PixelSize | None) -> PixelSize | None:
    """The size in its own unit if a TIFF can hold that, or else in another."""
    if size is None:
        return None
    choices = (size.to(unit) for unit in (size.unit, *METRES))
    return next((s for s in choices if max(abs(math.log10(s.x)), abs(math.log10(s.y))) <= _RATIONAL_DECADES), None)


def _labels_npy(result: Segmentation) -> bytes:
    file = io.BytesIO()
    np.save(file, compact(result.labels))
    return file.getvalue()


def _confidence_png(result: Segmentation) -> bytes:
    if result.confidence is None:
        raise InvalidSpecError("this algorithm gives no confidence; use one that does, such as `learned` or `gabor`")
    return encode_image(cv2.convertScaleAbs(result.confidence, alpha=255))


def _overlay(result: Segmentation, picture: Picture) -> Bytes:
    tinted = len(result.classes) <= limits.MAX_CLASSES
    return overlay(displayed(picture, result.valid), result.labels, tinted=tinted)


def _cutout_png(result: Segmentation, picture: Picture) -> bytes:
    analysed = np.ones(result.labels.shape, np.bool_) if result.valid is None else result.valid  # never clip the object
    solid = cv2.cvtColor(as_rgb(displayed(picture, analysed)), cv2.COLOR_RGB2RGBA)
    # What is cut away is erased as well as hidden: it would otherwise still be in the file.
    return encode_image(cv2.copyTo(solid, (result.labels != 0).view(np.uint8)))


EXPORTS: dict[str, Export] = {
    "labels.png": lambda result, _: encode_labels(result.labels),
    "labels-grey.png": lambda result, _: encode_labels(result.labels, coloured=False),
    "labels.tiff": lambda result, _: _labels_tiff(result),
    "labels.npy": lambda result, _: _labels_npy(result),
    "confidence.png": lambda result, _: _confidence_png(result),
    "overlay.png": lambda result, image: encode_image(_overlay(result, image())),
    "overlay-legend.png": lambda result, image: encode_image(with_legend(_overlay(result, image()), result.classes)),
    "cutout.png": lambda result, image: _cutout_png(result, image()),
    "regions.csv": lambda result, _: regions_csv(result),
    "regions.geojson": lambda result, _: regions_geojson(result),
    "coco.json": lambda result, _: coco_json(result),
}


def warm_up() -> None:
    """Compile the kernels that measure and export. They work on runs, so one type of label serves for all."""
    labels = np.eye(limits.MIN_SIDE, dtype=np.uint8)
    classes = measure_classes(labels, {1: "1"}, labels.size, None)
    summary = Summary(width=len(labels), height=len(labels), classes=classes, metrics={}, warnings=[])
    for export in EXPORTS.values():
        export(Segmentation(labels, summary, None, labels.astype(np.float32)), lambda: Picture(labels[..., None]))
