"""The one test of whether an array can be a label map."""

import numpy as np

from texseg.arrays import Array, Labels
from texseg.errors import InvalidImageError


def whole_numbers(array: Array, name: str) -> Labels:
    """The array as integers, even if it was kept as booleans or floats."""
    if array.dtype.kind in "bui":
        return np.ascontiguousarray(array, np.uint8 if array.dtype.kind == "b" else array.dtype.name)
    if array.dtype.kind != "f" or not ((np.abs(array) < np.float64(2**31)) & (array == np.rint(array))).all():
        raise InvalidImageError(f"the {name} holds values that are not whole numbers; give each class one number")
    return array.astype(np.int32, order="C")
