"""Conversion between model values, displayed values and axis coordinates."""

import math
from dataclasses import dataclass, field

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.data.transforms import Transform

_MAX_EXPONENT = 300


@dataclass(frozen=True)
class AxisScale:
    """The mapping from model values to the coordinates of one axis.

    A model value is a data value after the model's transform. The displayed value, which tick labels show, is the model
    value with `inverted_transform` undone. The coordinate is its log10 if `log` is set, and otherwise equals it.
    """

    log: bool = False
    inverted_transform: Transform = field(default_factory=Transform)
    """The model's transform if the axis shows raw values, otherwise the identity."""
    reference_value: float = 1.0
    """A raw value that selects the sign when a square is inverted."""

    @property
    def is_linear(self) -> bool:
        return not self.log and self.inverted_transform.is_identity

    def to_displayed(self, values: Floats) -> Floats:
        """Convert model `values` to displayed values."""
        return (
            values
            if self.inverted_transform.is_identity
            else self.inverted_transform.apply_inverse(values, np.array(self.reference_value))
        )

    def displayed_to_coordinate(self, displayed: Floats) -> Floats:
        """Convert `displayed` values to coordinates. On a logarithmic axis, values ≤ 0 map to −inf."""
        if not self.log:
            return displayed
        with np.errstate(all="ignore"):
            return np.log10(np.maximum(displayed, 0))

    def coordinate_to_displayed(self, coordinates: Floats) -> Floats:
        """Convert `coordinates` to displayed values."""
        return 10.0 ** np.clip(coordinates, -_MAX_EXPONENT, _MAX_EXPONENT) if self.log else coordinates

    def to_coordinate(self, values: Floats) -> Floats:
        """Convert model `values` to coordinates."""
        return self.displayed_to_coordinate(self.to_displayed(values))

    def to_value(self, coordinates: Floats) -> Floats:
        """Convert `coordinates` to model values."""
        return self.inverted_transform.apply(self.coordinate_to_displayed(coordinates))

    def compute_displayed_step(self, displayed: float, step: float) -> float:
        """Return the first-order change in `displayed` for a coordinate change of `step`."""
        return abs(displayed) * math.log(10) * step if self.log else step

    def compute_error_bar_ends(self, values: Floats, sigma: Floats) -> tuple[Floats, Floats]:
        """Return the coordinates of `values` ∓ `sigma`. On a raw axis, `sigma` is converted back to raw units."""
        displayed, half_length = self.to_displayed(values), np.where(np.isfinite(sigma), np.abs(sigma), 0)
        with np.errstate(all="ignore"):
            half_length = np.nan_to_num(
                half_length / self.inverted_transform.propagate_sigma(displayed, np.ones_like(displayed))
            )
        return self.displayed_to_coordinate(displayed - half_length), self.displayed_to_coordinate(
            displayed + half_length
        )

    def compute_extent(self, values: Floats, sigma: Floats | None) -> tuple[float, float]:
        """Return the minimum and maximum coordinate of `values`, including the finite ends of their error bars."""
        coordinates = low = high = self.to_coordinate(values)
        if sigma is not None:
            low, high = (
                np.where(np.isfinite(end), end, coordinates) for end in self.compute_error_bar_ends(values, sigma)
            )
        return float(low.min()), float(high.max())


Scales = tuple[AxisScale, AxisScale]
LINEAR: Scales = AxisScale(), AxisScale()
