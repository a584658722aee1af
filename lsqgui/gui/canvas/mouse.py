"""Classifies a left-button gesture on the canvas as a click or a drag, and applies it."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF

from lsqgui.editing.points import PointMove
from lsqgui.gui.canvas.editor import CanvasEditor
from lsqgui.gui.canvas.range_edge import RangeEdge
from lsqgui.i18n import N_

_MAX_CLICK_DISTANCE_PIXELS = 5
"""A gesture that stays within this distance of its start is a click."""


class MouseGesture:
    """One gesture of the left button, from the press at `position` until it is released or cancelled.

    A drag moves the fit range's edge, the point or the manual line under the pointer, and otherwise pans. With
    `extends_selection`, a drag adds a rectangle to the selection and a click toggles a point. Without `allow_click`, a
    click has no effect.
    """

    def __init__(
        self, editor: CanvasEditor, position: QPointF, extends_selection: bool, allow_click: bool = True
    ) -> None:
        self._editor, self._workspace = editor, editor.workspace
        self.start, self._extends_selection, self._allow_click = position, extends_selection, allow_click
        self._initial_view, self._point = self._workspace.analysis.view, editor.find_point(position)
        self._point_index = (
            self._point[1] if self._point and self._point[0] == self._workspace.document.current_index else None
        )
        self._edge = RangeEdge.find_at(editor, position, self._point_index is not None)
        self._is_dragging = False
        self._revision = self._workspace.history.revision
        self.rubber_band_end: QPointF | None = None
        self._point_drag: tuple[PointMove, int] | None = None
        self._manual_line = (
            self._workspace.analysis.manual_line
            if self._point_index is None and editor.is_on_manual_line(position)
            else None
        )
        if self._point_index is not None and editor.can_move:
            selection = self._workspace.analysis.selected_points
            drawable_selection = selection[self._workspace.analysis.current.data.get_points(selection).drawable_mask]
            indices = drawable_selection if self._point_index in drawable_selection else np.array([self._point_index])
            self._point_drag = (
                PointMove(self._workspace.analysis.current.data, indices),
                int(np.searchsorted(indices, self._point_index)),
            )

    @property
    def is_stale(self) -> bool:
        """Whether the document has been edited, for example by a shortcut, since the gesture began."""
        return self._revision != self._workspace.history.revision

    @property
    def is_click(self) -> bool:
        return not self._is_dragging

    def handle_move(self, position: QPointF) -> None:
        """Update the drag for the pointer's new pixel `position`."""
        self._is_dragging = self._is_dragging or QLineF(self.start, position).length() > _MAX_CLICK_DISTANCE_PIXELS
        if not self._is_dragging:
            return
        if self._extends_selection:
            self.rubber_band_end = position
        elif self._edge:
            self._edge.move_by(position.x() - self.start.x())
        elif self._point_drag:
            self._editor.move_points(*self._point_drag, position - self.start)
        elif self._manual_line:
            self._editor.move_manual_line(self._manual_line, self.start, position)
        elif self._point_index is not None and self._editor.computed_column and not self._editor.is_dense:
            self._editor.show_refusal_reason()
        else:
            self._editor.pan_view(position - self.start)

    def handle_release(self) -> bool:
        """Commit the drag or apply the click. Return whether a point was added."""
        workspace = self._workspace
        if self.rubber_band_end is not None:
            enclosed_indices = self._editor.find_points_in_rect(self.start, self.rubber_band_end)
            self._editor.select_points(
                np.union1d(workspace.analysis.selected_points, enclosed_indices)
                if len(workspace.analysis.selected_points)
                else enclosed_indices
            )
        elif self._is_dragging and self._edge:
            workspace.commit(N_("Change the stretch"))
        elif self._is_dragging:
            workspace.commit(N_("Move my line") if self._manual_line else N_("Move points"))
        elif self._allow_click:
            return self._handle_click()
        return False

    def _handle_click(self) -> bool:
        workspace = self._workspace
        if self._point_index is not None:
            clicked_indices = np.array([self._point_index])
            self._editor.select_points(
                np.setxor1d(workspace.analysis.selected_points, clicked_indices)
                if self._extends_selection
                else clicked_indices
            )
        elif self._point and not self._extends_selection:
            self._editor.set_current_series(self._point[0])
        elif len(workspace.analysis.selected_points) and not self._extends_selection:
            self._editor.select_points(np.empty(0, np.intp))
        elif not self._extends_selection:
            return self._editor.add_point(self.start)
        return False

    def cancel_drag(self) -> None:
        """Discard the previewed edit, and restore the initial view."""
        self._workspace.cancel()
        self._workspace.update_view_settings(view=self._initial_view)
