"""Where a map holds one value all around."""

import cv2
import numpy as np

from texseg.arrays import Array, Bools


def is_uniform(values: Array, radius: int) -> Bools:
    """Whether each pixel equals all those within `radius` rows and columns. Values may have up to 24 bits."""
    image = values if values.dtype in (np.uint8, np.uint16) else values.astype(np.float32)
    square = np.ones((2 * radius + 1, 2 * radius + 1), np.uint8)
    return np.asarray(cv2.dilate(image, square) == cv2.erode(image, square))
