"""Builds Qt actions, menus and the toolbar from the command declarations."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QToolButton

from lsqgui.gui.appearance import load_icon
from lsqgui.gui.commands.command import Command, Menu
from lsqgui.gui.commands.context import CommandContext
from lsqgui.gui.commands.table import CANVAS_MENU, DISABLED_IN_LESSONS, ICON_ONLY, MENUS, TOOLBAR
from lsqgui.gui.widgets import format_tooltip
from lsqgui.i18n import _
from lsqgui.io import preferences

_ROLES = {"quit": QAction.MenuRole.QuitRole, "about": QAction.MenuRole.AboutRole}


class Menus:
    """Adds the menu bar, toolbar and canvas context menu to `window`, and fills `window.commands`."""

    def __init__(self, window: CommandContext) -> None:
        self._window = window
        self.actions = window.commands
        self._commands: list[tuple[Command, QAction]] = []
        self._menus: list[tuple[Menu, QMenu]] = []
        for menu in MENUS:
            window.widget.menuBar().addMenu(self._create_menu(menu))
        menus_by_name = {menu.name: menu_widget for menu, menu_widget in self._menus}
        self._recent_menu = menus_by_name["recent"]
        self._recent_menu.aboutToShow.connect(self._populate_recent_menu)

        self.canvas_menu = QMenu(window.widget)
        self.canvas_menu.setObjectName("canvas_menu")
        for names in CANVAS_MENU:
            self.canvas_menu.addSeparator()
            self.canvas_menu.addActions([self.actions[name] for name in names])

        self.toolbar = window.widget.addToolBar("")
        self.toolbar.setMovable(False)
        self.toolbar.toggleViewAction().setVisible(False)
        self.toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        for index, group in enumerate(TOOLBAR):
            if index:
                self.toolbar.addSeparator()
            self.toolbar.addActions([self.actions[name] for name in group])
        self._lessons_button = QToolButton()
        self._lessons_button.setMenu(menus_by_name["lessons"])
        self._lessons_button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self._lessons_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toolbar.addWidget(self._lessons_button)

    def _create_menu(self, menu: Menu) -> QMenu:
        menu_widget = QMenu(self._window.widget)
        self._menus.append((menu, menu_widget))
        for item in menu.items:
            if item is None:
                menu_widget.addSeparator()
            elif isinstance(item, Menu):
                menu_widget.addMenu(self._create_menu(item))
            else:
                menu_widget.addAction(self._create_action(item))
        return menu_widget

    def _create_action(self, command: Command) -> QAction:
        window = self._window
        action = self.actions[command.name] = QAction(window.widget)
        action.setObjectName(command.name)
        action.setCheckable(command.checked is not None)
        action.setIconVisibleInMenu(False)
        action.setMenuRole(_ROLES.get(command.name, QAction.MenuRole.NoRole))
        keys = (
            QKeySequence.keyBindings(key) if isinstance(key, QKeySequence.StandardKey) else [QKeySequence(key)]
            for key in command.keys
        )
        action.setShortcuts(list({key.toString(): key for group in keys for key in group}.values()))

        def run() -> None:
            window.run_command(partial(command.run, window))
            self.refresh()

        if is_checked := command.checked:
            action.toggled.connect(lambda checked: None if checked == is_checked(window) else run())
        else:
            action.triggered.connect(run)
        self._commands.append((command, action))
        return action

    def _populate_recent_menu(self) -> None:
        self._recent_menu.clear()
        for name in preferences.load_preferences().recent:
            open_file = partial(self._window.files.open, Path(name))
            self._recent_menu.addAction(name.replace("&", "&&"), partial(self._window.run_command, open_file))
        if self._recent_menu.isEmpty():
            self._recent_menu.addAction(_("None")).setEnabled(False)

    def restyle(self) -> None:
        """Update texts and icons for the current language and theme."""
        theme = self._window.theme
        for menu, menu_widget in self._menus:
            menu_widget.setTitle(_(menu.title))
        for command, action in self._commands:
            action.setText(command.get_menu_text() if command.get_menu_text else _(command.title))
            action.setIconText(_(command.title).removesuffix("…"))
            keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            action.setToolTip(
                format_tooltip(_(command.tip or command.title).removesuffix("…") + (f" ({keys})" if keys else ""))
            )
            if command.icon:
                action.setIcon(load_icon(command.icon, getattr(theme, command.ink)))
            if isinstance(button := self.toolbar.widgetForAction(action), QToolButton):
                # With the projector's font, the toolbar is too narrow for every label.
                is_icon_only = command.name in ICON_ONLY or (theme.stroke_scale > 1 and command.name in TOOLBAR[1])
                button.setToolButtonStyle(
                    Qt.ToolButtonStyle.ToolButtonIconOnly
                    if is_icon_only
                    else Qt.ToolButtonStyle.ToolButtonTextBesideIcon
                )
        self.toolbar.setIconSize(QSize(1, 1) * (theme.font_size + 7))
        self._lessons_button.setText(_("Lessons"))
        self._lessons_button.setIcon(load_icon("lessons", theme.text))
        self._displayed_state: object = None

    def refresh(self) -> None:
        """Update each action's checked and enabled state, and the texts of Undo and Redo."""
        window, workspace = self._window, self._window.workspace
        for command, action in self._commands:
            if command.checked:
                action.setChecked(command.checked(window))
            if command.name in DISABLED_IN_LESSONS and workspace.document.display.lesson:
                action.setEnabled(False)
            else:
                action.setEnabled(not command.enabled or command.enabled(window))
        if self._displayed_state != (
            state := (workspace.history.undo_label, workspace.history.redo_label, workspace.document.display.locked)
        ):
            self._displayed_state = state
            self.actions["undo"].setText(_("Undo: {edit}", edit=_(state[0])) if state[0] else _("Undo"))
            self.actions["redo"].setText(_("Redo: {edit}", edit=_(state[1])) if state[1] else _("Redo"))
            self.actions["lock_points"].setIcon(load_icon("locked" if state[2] else "unlocked", window.theme.text))
