"""Names for the kinds of array that pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int32]
Labels = NDArray[np.integer[Any]]
Arrays = dict[str, Array]
"""Named arrays: all that a pipeline may cache, and all that a model stores."""
