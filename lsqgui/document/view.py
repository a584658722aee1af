"""The visible rectangle of a plot."""

import math
from dataclasses import dataclass

from lsqgui.arrays import Floats

MAX_COORDINATE = 1e300
_MIN_RELATIVE_SPAN = 4e-15
"""The minimum span of a view divided by its distance from zero: about 18 machine epsilons."""


@dataclass(frozen=True)
class View:
    """A rectangle in axis coordinates, which are log10 of the displayed values on a logarithmic axis."""

    left: float = 0.0
    right: float = 10.0
    bottom: float = 0.0
    top: float = 10.0

    def __post_init__(self) -> None:
        for low, high in ((self.left, self.right), (self.bottom, self.top)):
            if not (-MAX_COORDINATE * 10 < low < high < MAX_COORDINATE * 10 and high - low > 1 / MAX_COORDINATE):
                raise ValueError(f"view limits must be finite and increasing, got {low} and {high}")

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @classmethod
    def from_limits(cls, *limits: float) -> View:
        """Return the valid view nearest to `limits`: left, right, bottom and top."""
        left, right, bottom, top = limits
        return cls.from_padded_bounds(left, right, bottom, top, margin=0)

    @classmethod
    def from_padded_bounds(cls, left: float, right: float, bottom: float, top: float, margin: float = 0.07) -> View:
        """Return a view of the bounds, padded on each side by `margin` times their span.

        Bounds are sorted and clamped, NaN counts as 0, and an empty span is widened.
        """
        limits: list[float] = []
        for pair in ((left, right), (bottom, top)):
            low, high = sorted(
                max(-MAX_COORDINATE, min(MAX_COORDINATE, float(value))) if not math.isnan(value) else 0.0
                for value in pair
            )
            magnitude = max(abs(low), abs(high))
            padding = (high - low) * margin if high > low else magnitude / 10 or 1.0
            padding = max(padding, max(magnitude * _MIN_RELATIVE_SPAN, 2 / MAX_COORDINATE) - (high - low))
            limits += [low - padding, high + padding]
        return cls(*limits)


def compute_range(values: Floats) -> tuple[float, float]:
    """Return the minimum and maximum of `values`."""
    return float(values.min()), float(values.max())
