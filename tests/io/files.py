"""Image files, made in memory by the libraries that users make them with."""

import io

import numpy as np
import tifffile
from PIL import Image

NOISE = np.random.default_rng(0).integers(0, 256, (24, 40, 3), np.uint8)


def saved(image, form="PNG", **options):
    file = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(file, form, **options)
    return file.getvalue()


def tiff(array, **options):
    return tiff_of_pages((array, options), imagej=options.pop("imagej", False), ome=options.pop("ome", False))


def tiff_of_pages(*pages, **options):
    file = io.BytesIO()
    with tifffile.TiffWriter(file, byteorder=">", **options) as writer:
        for array, page_options in pages:
            writer.write(array, **page_options)
    return file.getvalue()


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def indexed(indices, colours):
    image = Image.fromarray(indices)
    image.putpalette(np.array(colours, np.uint8).tobytes())
    return image
