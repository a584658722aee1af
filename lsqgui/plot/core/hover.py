"""Hover hit testing. Related elements, such as a term, its square and its row, share a key and a highlight."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from PySide6.QtCore import QLineF, QPointF, QRectF

_HIT_RADIUS_PX = 7


def get_row_key(row: int) -> str:
    """Return the hover key of the zero-based table row `row`."""
    return f"row {row}"


def _compute_distance(shape: QRectF | QLineF, position: QPointF) -> float:
    if isinstance(shape, QRectF):
        return 0.0 if shape.contains(position) else float("inf")
    fraction = QPointF.dotProduct(position - shape.p1(), shape.p2() - shape.p1()) / (shape.length() ** 2 or 1)
    return QLineF(shape.pointAt(min(max(fraction, 0), 1)), position).length()


@dataclass
class HoverState:
    """The hovered `key`, which is empty if there is none, and the hit regions of one view."""

    key: str = ""
    regions: list[tuple[str, QRectF | QLineF]] = field(default_factory=list)
    """The key and shape of each hit region, collected during painting."""

    def register_region(self, keys: Sequence[str], shape: QRectF | QLineF) -> bool:
        """Register `shape` as a hit region for the first of `keys`, and return whether any of `keys` is hovered."""
        if keys:
            self.regions.append((keys[0], shape))
        return self.key in keys

    def find_key(self, position: QPointF) -> str:
        """Return the key of the nearest region within the hit radius of `position`, or "".

        A tie goes to the region painted last, which is the innermost.
        """
        candidates = ((_compute_distance(shape, position), key) for key, shape in reversed(self.regions))
        distance, key = min(candidates, key=lambda candidate: candidate[0], default=(0.0, ""))
        return key if distance <= _HIT_RADIUS_PX else ""
