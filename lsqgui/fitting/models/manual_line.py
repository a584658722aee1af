"""A straight line that the user places by hand."""

import math
from dataclasses import dataclass
from typing import Protocol


class _Rectangle(Protocol):
    @property
    def left(self) -> float: ...
    @property
    def right(self) -> float: ...
    @property
    def bottom(self) -> float: ...
    @property
    def top(self) -> float: ...


@dataclass(frozen=True)
class ManualLine:
    """The line through the two drag handles (`x1`, `y1`) and (`x2`, `y2`)."""

    x1: float
    y1: float
    x2: float
    y2: float

    def __post_init__(self) -> None:
        if self.x1 == self.x2 or not (math.isfinite(self.slope) and math.isfinite(self.intercept)):
            raise ValueError(f"the manual line cannot be vertical, got {self}")

    @classmethod
    def from_view(cls, view: _Rectangle) -> ManualLine:
        """Return the initial horizontal line across `view`, which does not depend on the fit."""
        width, height = view.right - view.left, view.bottom + (view.top - view.bottom) * 0.4
        return cls(view.left + width / 5, height, view.right - width / 5, height)

    @property
    def slope(self) -> float:
        return (self.y2 - self.y1) / (self.x2 - self.x1)

    @property
    def intercept(self) -> float:
        return self.y1 - self.slope * self.x1

    def move_through(self, x: float, y: float, slope: float) -> ManualLine:
        """Return the line through (`x`, `y`) with `slope`, with its handles at the same x as this one's."""
        return ManualLine(self.x1, y + slope * (self.x1 - x), self.x2, y + slope * (self.x2 - x))
