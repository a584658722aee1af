"""Type aliases for numpy arrays."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
RowSelector = Indices | slice


def split_xy(points: Floats) -> tuple[Floats, Floats]:
    """Return the x and y arrays of `points`, whose last axis has length 2."""
    return points[..., 0], points[..., 1]
