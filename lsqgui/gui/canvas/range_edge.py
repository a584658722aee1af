"""Hit testing and dragging of the two edges of the fit range."""

import math
from dataclasses import dataclass

from PySide6.QtCore import QPointF

from lsqgui.editing.settings import build_range_edit
from lsqgui.gui.canvas.editor import CanvasEditor
from lsqgui.plot.marks.fit_range import HANDLE_HEIGHT, FitRange
from lsqgui.report.numbers import compute_decimal_exponent

_HIT_DISTANCE_PIXELS = 6


@dataclass(frozen=True)
class RangeEdge:
    """One edge of `fit_range` at the horizontal pixel `pixel_x`. `end_index` is 0 (lower) or 1 (upper)."""

    editor: CanvasEditor
    fit_range: FitRange
    end_index: int
    pixel_x: float

    @classmethod
    def find_at(cls, editor: CanvasEditor, position: QPointF, is_on_point: bool) -> RangeEdge | None:
        """Return the nearest edge within the hit distance of the pixel `position`, or None.

        If `is_on_point`, a movable point has priority, except on the edge's grip or in a dense plot.
        """
        fit_range, transform = FitRange.from_series(editor.workspace.analysis.current), editor.axes_transform
        if not fit_range or not transform.top <= position.y() <= transform.bottom:
            return None
        if is_on_point and editor.can_move and not editor.is_dense and position.y() > transform.top + HANDLE_HEIGHT:
            return None
        candidates = [
            (end_index, pixel_x)
            for end_index, pixel_x in fit_range.locate_handles(transform).items()
            if abs(pixel_x - position.x()) <= _HIT_DISTANCE_PIXELS
        ]
        return (
            cls(editor, fit_range, *min(candidates, key=lambda edge: abs(edge[1] - position.x())))
            if candidates
            else None
        )

    def _get_raw_x(self, pixel_x: float) -> float:
        """Return the untransformed x at `pixel_x`, rounded to the resolution of one pixel."""
        transform = self.editor.axes_transform
        if transform.scales[0].inverted_transform == self.fit_range.transform:  # the axis displays untransformed x
            return float(self.editor.round_axis_value(transform.linear.pixel_to_x(pixel_x), 0)[0])
        raw_x = self.fit_range.pixel_to_raw_x(transform, pixel_x)
        step = abs(self.fit_range.pixel_to_raw_x(transform, pixel_x + 1) - raw_x)
        return round(raw_x, -compute_decimal_exponent(step)) if 0 < step < math.inf else raw_x

    def move_by(self, shift: float) -> None:
        """Preview the fit range with this edge moved by `shift` pixels, clamped to the plot area.

        If it crosses the other edge, the limits are swapped.
        """
        transform, workspace = self.editor.axes_transform, self.editor.workspace
        raw_x = self._get_raw_x(min(max(self.pixel_x + shift, transform.left + 1), transform.right - 1))
        if math.isfinite(raw_x):
            start, end = (
                raw_x if index == self.end_index else limit for index, limit in enumerate(self.fit_range.bounds)
            )
            if start is not None and end is not None and start > end:
                start, end = end, start
            workspace.preview(build_range_edit(workspace.document, start, end))
