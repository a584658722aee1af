"""The side panel's content while the document has no data."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from lsqgui.gui.widgets import create_button, create_label, create_vertical_layout
from lsqgui.i18n import _
from lsqgui.lessons import LESSONS


class WelcomePanel(QWidget):
    """Buttons that open, paste or type data, load an example or start a lesson, by triggering `actions`."""

    def __init__(self, actions: dict[str, QAction]) -> None:
        super().__init__()
        texts_by_action = {
            "open": _("Open a file…"),
            "paste": _("Paste a table"),
            "type_readings": _("Type readings in the table"),
            "example_strong": _("Try an example"),
            f"lesson_{next(iter(LESSONS))}": _("Take the first lesson"),
        }
        buttons = (create_button(text, actions[name].trigger) for name, text in texts_by_action.items())
        create_vertical_layout(
            self, create_label(_("Click on the canvas to add points, or:"), wrap=True), *buttons, spacing=6
        )
