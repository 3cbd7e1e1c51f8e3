"""The forms in which a result can be downloaded, by file name."""

from typing import NamedTuple


class Format(NamedTuple):
    media_type: str
    description: str


FORMATS = {
    "labels.png": Format("image/png", "The label map: palette indices up to 255 classes, 16-bit grey above."),
    "labels-grey.png": Format("image/png", "The label map as plain grey values, for readers that expand a palette."),
    "labels.tiff": Format("image/tiff", "The label map with its colours and pixel size, for Fiji."),
    "labels.npy": Format("application/octet-stream", "The label map as a NumPy array."),
    "confidence.png": Format("image/png", "How sure each pixel's label is, from 0 (black) to 1 (white)."),
    "overlay.png": Format("image/png", "The image at full size, with its classes tinted and outlined."),
    "overlay-legend.png": Format("image/png", "The overlay, above a legend of the classes' names and shares."),
    "cutout.png": Format("image/png", "The image at full size, transparent where it has no class."),
    "regions.csv": Format("text/csv", "The size, place and perimeter of each connected region."),
    "regions.geojson": Format("application/geo+json", "Each connected region as a polygon, for QuPath."),
    "coco.json": Format("application/json", "A COCO data set with one run-length mask for each class."),
}
MEDIA_TYPES = {name: form.media_type for name, form in FORMATS.items()}
