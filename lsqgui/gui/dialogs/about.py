"""The Help menu's About box and its list of mouse and keyboard controls."""

from collections.abc import Iterable

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget

from lsqgui import __version__
from lsqgui.gui.canvas.keyboard import KEY_BINDINGS
from lsqgui.gui.dialogs import messages
from lsqgui.i18n import _


def show_about(parent: QWidget) -> None:
    """Show the version and the licences in a message box."""
    text = _(
        "Least squares you can see. Free software under the MIT licence, "
        "built on Qt for Python and FLINT (both LGPL), pyqtgraph and numpy."
    )
    messages.show_information(
        parent, f"lsqgui {__version__}\n\n{text}\n\n{_('The Chinese translation is model-made.')}"
    )


def show_shortcuts(parent: QWidget, actions: Iterable[QAction]) -> None:
    """Show the mouse gestures, the canvas's key bindings, and the shortcuts of `actions`."""
    mouse_rows = (
        (_("Click"), _("Add a point, or select one")),
        (_("Drag"), _("Move a point, or pan")),
        (_("Shift-drag"), _("Select several points")),
        (_("Right-click, Delete"), _("Delete points")),
        (_("Wheel, pinch"), _("Zoom")),
    )
    control_prefix = (
        QKeySequence("Ctrl+A").toString(QKeySequence.SequenceFormat.NativeText).removesuffix("A")
    )  # ⌘ on a Mac
    canvas_rows = [(keys.replace("Ctrl+", control_prefix), _(description)) for keys, description in KEY_BINDINGS]
    menu_rows = [
        (action.shortcut().toString(QKeySequence.SequenceFormat.NativeText), action.iconText())
        for action in actions
        if not action.shortcut().isEmpty()
    ]
    lines = []
    for title, rows in ((_("Mouse"), mouse_rows), (_("Keys on the canvas"), canvas_rows), (_("Shortcuts"), menu_rows)):
        lines += [title, *(f"    {keys}\t{description}" for keys, description in rows), ""]
    messages.show_list(parent, _("Mouse and keyboard"), lines)
