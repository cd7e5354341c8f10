"""Names for the kinds of NumPy array that the algebra passes around. Importing this file imports NumPy."""

import numpy as np
from numpy.typing import NDArray

Words = NDArray[np.uint64]  # their arithmetic wraps modulo 2**64, which serves for any smaller power of two
Indexes = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
