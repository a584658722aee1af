"""Distinguishes touchpad scrolling, which pans, from mouse wheel rotation, which zooms."""

import sys

from PySide6.QtCore import Qt
from PySide6.QtGui import QWheelEvent

_MIN_WHEEL_DELTA = 15
"""One eighth of a wheel notch, the smallest angle delta that a high-resolution wheel sends."""
_SWIPE_TIMEOUT_MS = 300


class ScrollClassifier:
    """Classifies a sequence of wheel events as pans or zooms."""

    def __init__(self) -> None:
        self._last_swipe_time_ms: int | None = None

    def is_pan(self, event: QWheelEvent) -> bool:
        """Return whether `event` is two-finger touchpad scrolling, and not a wheel rotation or a pinch."""
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:  # also how Windows sends a pinch
            return False
        # Only touchpads report scroll phases. The device type is unusable: Wayland reports every pointer as a touchpad.
        if event.phase() != Qt.ScrollPhase.NoScrollPhase:
            return True
        return sys.platform == "win32" and self._is_windows_swipe(event)

    def _is_windows_swipe(self, event: QWheelEvent) -> bool:
        """Return whether `event` belongs to a touchpad swipe on Windows, which reports no scroll phase.

        A swipe starts with a horizontal delta or one that is not a multiple of `_MIN_WHEEL_DELTA`, and continues while
        events arrive within `_SWIPE_TIMEOUT_MS` of each other.
        """
        delta, now = event.angleDelta(), event.timestamp()
        in_swipe = self._last_swipe_time_ms is not None and 0 <= now - self._last_swipe_time_ms < _SWIPE_TIMEOUT_MS
        self._last_swipe_time_ms = now if in_swipe or delta.x() or delta.y() % _MIN_WHEEL_DELTA else None
        return self._last_swipe_time_ms is not None
