"""Declarations of commands and menus, and factories of checkable commands."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

from PySide6.QtGui import QKeySequence

from lsqgui.analysis.fitted_series import is_method_enabled
from lsqgui.document.document import ViewSettingsChanges
from lsqgui.editing import settings
from lsqgui.fitting.method import FitMethod
from lsqgui.gui.commands.context import CommandContext
from lsqgui.i18n import N_
from lsqgui.plot.core.theme import ColorRole, get_method_color_role

_Predicate = Callable[[CommandContext], bool]
_FIT_SHORTCUTS_AND_TIPS = {
    "y_on_x": ("Ctrl+Shift+Y", N_("The line that predicts y from x")),
    "x_on_y": ("Ctrl+Shift+X", N_("The line that predicts x from y")),
    "orthogonal": ("Ctrl+Shift+O", ""),
}


@dataclass(frozen=True)
class Command:
    """Describes a `QAction`: its object `name`, untranslated `title`, callback, shortcut `keys` and state
    predicates.
    """

    name: str
    title: str
    run: Callable[[CommandContext], object]
    keys: tuple[str | QKeySequence.StandardKey, ...] = ()
    checked: _Predicate | None = None
    enabled: _Predicate | None = None
    icon: str = ""
    ink: ColorRole = "text"
    tip: str = ""
    get_menu_text: Callable[[], str] | None = None
    """Returns the menu text, if that differs from `title`."""


@dataclass(frozen=True)
class Menu:
    """Describes a `QMenu`. `name` identifies one that is looked up later."""

    title: str
    items: tuple[Command | Menu | None, ...]
    """None is a separator."""
    name: str = ""


def create_display_toggle(
    name: str,
    title: str,
    field: str,
    key: str = "",
    icon: str = "",
    ink: ColorRole = "text",
    tip: str = "",
    enabled: _Predicate | None = None,
) -> Command:
    """Return a command that inverts the boolean view setting `field`. It is not undoable."""

    def is_set(window: CommandContext) -> bool:
        return bool(getattr(window.workspace.document.display, field))

    return Command(
        name,
        title,
        lambda window: window.workspace.update_view_settings(**cast(ViewSettingsChanges, {field: not is_set(window)})),
        (key,) if key else (),
        is_set,
        enabled,
        icon,
        ink,
        tip,
    )


def create_figure_toggle(name: str, title: str, field: str, enabled: _Predicate | None = None) -> Command:
    """Return a command that inverts the boolean figure setting `field`, as an undoable edit."""

    def is_set(window: CommandContext) -> bool:
        return bool(getattr(window.workspace.document.figure, field))

    return Command(
        name,
        title,
        lambda window: settings.set_figure(window.workspace, **{field: not is_set(window)}),
        (),
        is_set,
        enabled,
    )


def create_preference_choice(name: str, title: str, field: str, value: str) -> Command:
    """Return a command that sets the preference `field` to `value`."""
    return Command(
        name,
        title,
        lambda window: window.update_preferences(**{field: value}),
        checked=lambda window: getattr(window.preferences, field) == value,
    )


def create_fit_toggle(method: FitMethod) -> Command:
    """Return a command that shows or hides the fit of `method`."""
    key, tip = _FIT_SHORTCUTS_AND_TIPS.get(method.key, ("", ""))

    def is_shown(window: CommandContext) -> bool:
        return is_method_enabled(method, window.workspace.analysis.current.data, window.workspace.document)

    def toggle(window: CommandContext) -> None:
        window.workspace.update_view_settings(
            fits=window.workspace.document.display.fits | {method.key: not is_shown(window)}
        )

    def is_applicable(window: CommandContext) -> bool:
        return method in window.workspace.analysis.current.methods

    return Command(
        f"show_{method.key}",
        method.title,
        toggle,
        (key,) if key else (),
        is_shown,
        is_applicable,
        method.key if tip else "",
        get_method_color_role(method),
        tip,
    )


def create_residuals_toggle(method: FitMethod) -> Command:
    """Return a command that shows or hides the residuals of `method`."""

    def is_shown(window: CommandContext) -> bool:
        return window.workspace.document.display.residuals_of.get(method.key, True)

    def toggle(window: CommandContext) -> None:
        visibility = window.workspace.document.display.residuals_of
        window.workspace.update_view_settings(residuals_of=visibility | {method.key: not is_shown(window)})

    return Command(f"show_{method.key}_residuals", method.title, toggle, checked=is_shown)
