"""The interface through which commands use their window."""

from collections.abc import Callable
from typing import Any, Protocol

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMainWindow

from lsqgui.editing.workspace import Workspace
from lsqgui.gui.canvas.widget import Canvas
from lsqgui.gui.commands.clipboard import Clipboard
from lsqgui.gui.commands.files import FileCommands
from lsqgui.io.preferences import Preferences
from lsqgui.plot.core.theme import Theme


class CommandContext(Protocol):
    """The part of `MainWindow` that commands may use. A protocol avoids an import cycle."""

    workspace: Workspace
    files: FileCommands
    clipboard: Clipboard
    canvas: Canvas
    preferences: Preferences
    theme: Theme
    commands: dict[str, QAction]

    @property
    def widget(self) -> QMainWindow: ...

    def run_command(self, command: Callable[[], object]) -> bool: ...

    def update_preferences(self, **changes: Any) -> None: ...

    def new_window(self) -> None: ...

    def open_section(self, name: str) -> None: ...

    def change_lesson_step(self, is_forward: bool) -> None: ...

    def reset_layout(self) -> None: ...

    def paste(self) -> None: ...
