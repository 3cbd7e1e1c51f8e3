"""Superpixels by fast-slic, on one thread, and by scikit-image with its defaults."""

import fast_slic
from skimage import segmentation


def by_fast_slic(image, count):
    """Its default merges small pieces more eagerly, and loses more pixels."""
    return fast_slic.Slic(num_components=count, min_size_factor=0.1, num_threads=1).iterate(image)


def by_scikit_image(image, count):
    return segmentation.slic(image, count)
