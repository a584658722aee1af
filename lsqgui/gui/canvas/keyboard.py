"""Keyboard control of the canvas: a crosshair cursor, point selection, and the manual line's handles."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QKeyEvent

from lsqgui.editing.points import PointMove
from lsqgui.gui.canvas.editor import CanvasEditor
from lsqgui.gui.figure_view import ARROW_KEY_DIRECTIONS, get_arrow_step
from lsqgui.i18n import N_

KEY_BINDINGS = (
    ("← ↑ → ↓", N_("Move the cursor, the selected points or a handle; further with Shift")),
    ("Enter", N_("Add a point at the cursor")),
    ("N, P", N_("Pick the next or the previous point")),
    ("L", N_("Pick each of my line's handles in turn")),
    ("Space", N_("In a lesson's figure, pick each handle in turn")),
    ("Ctrl+← ↑ → ↓", N_("Pan")),
    ("Esc", N_("Cancel a drag, or let go of what is picked")),
)
_SELECTION_STEPS: dict[int, int] = {Qt.Key.Key_N: 1, Qt.Key.Key_P: -1}


class KeyboardController:
    """Handles the canvas's key presses.

    `cursor` is the crosshair's pixel position, and `handle_index` the active handle of the manual line. Each is None
    while it is inactive.
    """

    def __init__(self) -> None:
        self.cursor: QPointF | None = None
        self.handle_index: int | None = None

    def reset_state(self) -> None:
        """Hide the crosshair and deactivate the handle."""
        self.cursor = self.handle_index = None

    def handle_key(self, editor: CanvasEditor, event: QKeyEvent) -> bool:
        """Apply the key of `event` through `editor`. Return whether the key is bound on the canvas."""
        workspace, key = editor.workspace, event.key()
        if key in ARROW_KEY_DIRECTIONS and event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            editor.pan_view(QPointF(*get_arrow_step(event)) * -8)
        elif key in ARROW_KEY_DIRECTIONS:
            self._move_target(editor, QPointF(*get_arrow_step(event)))
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self.cursor = self.cursor or editor.axes_transform.rect.center()
            editor.add_point(self.cursor)
        elif key in _SELECTION_STEPS and len(workspace.document.table):
            self.reset_state()
            current = (
                workspace.analysis.selected_points[0]
                if len(workspace.analysis.selected_points)
                else min(0, -_SELECTION_STEPS[key])
            )
            workspace.select_points([(current + _SELECTION_STEPS[key]) % workspace.analysis.current.data.point_count])
        elif key == Qt.Key.Key_L:
            self.cursor, self.handle_index = None, {None: 0, 0: 1}.get(self.handle_index)
            if not editor.shows_manual_line:
                workspace.update_view_settings(my_line=True)
        elif key == Qt.Key.Key_Escape:
            self.reset_state()
            workspace.select_rows([])
        else:
            return False
        return True

    def _move_target(self, editor: CanvasEditor, shift: QPointF) -> None:
        """Move the active handle, or else the selected points, or else the crosshair, by `shift` pixels.

        With snapping on, the step is one grid interval in the direction of `shift`.
        """
        workspace, transform = editor.workspace, editor.axes_transform
        if workspace.document.display.snap:
            shift = QPointF(*(np.sign([shift.x(), shift.y()]) * editor.grid_steps / transform.pixel_size))
        indices = workspace.analysis.selected_points[
            workspace.analysis.current.data.get_points(workspace.analysis.selected_points).drawable_mask
        ]
        if self.handle_index is not None and (manual_line := editor.get_visible_manual_line()):
            editor.move_handle(manual_line, self.handle_index, editor.get_handle_positions()[self.handle_index] + shift)
            workspace.commit(N_("Move my line"))
        elif len(indices) and editor.can_move:
            editor.move_points(PointMove(workspace.analysis.current.data, indices), 0, shift)
            workspace.commit(N_("Move points"))
        elif len(indices):
            editor.show_refusal_reason()
        else:
            position = (self.cursor or transform.rect.center()) + shift
            self.cursor = QPointF(
                min(max(position.x(), transform.left), transform.right),
                min(max(position.y(), transform.top), transform.bottom),
            )
