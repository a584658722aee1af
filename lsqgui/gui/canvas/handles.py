"""The two draggable handles of the manual line, as pyqtgraph target items."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QGraphicsItem

from lsqgui.fitting.models.manual_line import ManualLine
from lsqgui.gui.canvas.editor import HANDLE_RADIUS, CanvasEditor
from lsqgui.i18n import N_
from lsqgui.plot.core.theme import Theme

pg.setConfigOption("mouseRateLimit", 0)  # otherwise the last move event of a fast drag is dropped


class _PixelTargetItem(pg.TargetItem):  # type: ignore[misc]
    """A target item positioned in pixels, since a view box's transform fails near the limits of the float range."""

    def mapToView(self, position: Any) -> Any:
        return self.mapToParent(position)


class ManualLineHandles:
    """Shows the handles as children of `parent`, and turns their movement into edits of the manual line."""

    def __init__(self, parent: QGraphicsItem) -> None:
        self._targets = [_PixelTargetItem(size=2 * HANDLE_RADIUS, symbol="o") for _index in range(2)]
        self._drag: tuple[CanvasEditor, ManualLine, int] | None = None
        self._is_positioning = False
        self._theme: Theme | None = None
        for index, target in enumerate(self._targets):
            target.setParentItem(parent)
            target.setZValue(10)
            target.hide()
            target.sigPositionChanged.connect(partial(self._on_target_moved, index))

    def update_handles(self, get_positions: Callable[[], list[QPointF]], theme: Theme) -> None:
        """Move the handles to the pixel positions from `get_positions`, or hide them if there are none."""
        positions, self._is_positioning = get_positions(), True
        for index, target in enumerate(self._targets):
            target.setVisible(bool(positions))
            if positions:
                target.setPos(positions[index])
            if theme != self._theme:
                target.setPen(pg.mkPen(theme.get_color("paper"), width=2))
                target.setBrush(theme.get_color("guess"))
                target.setHoverPen(pg.mkPen(theme.get_color("selection"), width=3))
                target.setHoverBrush(theme.get_color("guess"))
        self._is_positioning, self._theme = False, theme

    @property
    def is_dragging(self) -> bool:
        return self._drag is not None

    def begin_drag(self, editor: CanvasEditor) -> None:
        """Start a drag, recording the manual line and the history revision from `editor`."""
        manual_line = editor.get_visible_manual_line()
        self._drag = (editor, manual_line, editor.workspace.history.revision) if manual_line else None

    def _on_target_moved(self, index: int, target: _PixelTargetItem) -> None:
        if self._drag and not self._is_positioning:
            editor, manual_line, revision = self._drag
            if revision == editor.workspace.history.revision:  # otherwise a shortcut has edited the document
                editor.move_handle(manual_line, index, QPointF(target.pos()))

    def end_drag(self, commit: bool) -> None:
        """Finish any drag: as one undo step if `commit` is true, and otherwise by discarding the preview."""
        drag, self._drag = self._drag, None
        if drag and commit:
            drag[0].workspace.commit(N_("Move my line"))
        elif drag:
            drag[0].workspace.cancel()
