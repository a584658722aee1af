"""Scalar root finding. The first call imports scipy, so code that every fit runs must not use this module."""

import math
from collections.abc import Callable

lazy from scipy.optimize import brentq


def find_root(function: Callable[[float], float], start: float, end: float) -> float:
    """Return a root of `function` to machine precision by Brent's method, or the first point at which it is NaN.

    The signs of `function` at `start` and `end` must differ. The absolute tolerance suits an argument of order 1.
    """
    return float(brentq(lambda x: 0.0 if math.isnan(y := function(x)) else y, start, end, xtol=1e-18, disp=False))
