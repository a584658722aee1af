"""Checks Qt's system requirements before it starts, since Qt aborts the process if one is missing."""

import os
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from ctypes import CDLL, c_void_p
from pathlib import Path
lazy import socket

lazy from PySide6.QtGui import QFontDatabase
lazy from PySide6.QtWidgets import QApplication

from lsqgui.errors import UserError
from lsqgui.i18n import _, get_language

_Packages = tuple[str, str, str]

# Each library that Qt takes from the system, with its package on Debian, Fedora and Arch.
_RENDERING_LIBRARIES = {
    "libEGL.so.1": ("libegl1", "libglvnd-egl", "libglvnd"),
    "libGL.so.1": ("libgl1", "libglvnd-glx", "libglvnd"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig", "fontconfig"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2", "glib2"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs", "dbus"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon", "libxkbcommon"),
}
_X11_LIBRARIES = {
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm", "xcb-util-wm"),
    "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image", "xcb-util-image"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms"),
    "libxcb-render-util.so.0": ("libxcb-render-util0", "xcb-util-renderutil", "xcb-util-renderutil"),
    "libxcb-util.so.1": ("libxcb-util1", "xcb-util", "xcb-util"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"),
    "libX11-xcb.so.1": ("libx11-xcb1", "libX11-xcb", "libx11"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb", "libxcb"),
    "libxcb-render.so.0": ("libxcb-render0", "libxcb", "libxcb"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb", "libxcb"),
    "libxcb-shm.so.0": ("libxcb-shm0", "libxcb", "libxcb"),
    "libxcb-sync.so.1": ("libxcb-sync1", "libxcb", "libxcb"),
    "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb", "libxcb"),
    "libxcb-xkb.so.1": ("libxcb-xkb1", "libxcb", "libxcb"),
}
_FONT_PACKAGES = ("fonts-dejavu-core", "dejavu-sans-fonts", "ttf-dejavu")
_CHINESE_FONT_PACKAGES = ("fonts-noto-cjk", "google-noto-sans-cjk-fonts", "noto-fonts-cjk")
_INSTALL_COMMANDS = ("apt-get install", "dnf install", "pacman -S")


def _can_load_library(library: str) -> bool:
    try:
        CDLL(library)
    except OSError:
        return False
    return True


def _format_install_command(required: Iterable[_Packages]) -> str:
    distribution_index = next(
        (index for index, command in enumerate(_INSTALL_COMMANDS) if shutil.which(command.split()[0])), 0
    )
    package_names = dict.fromkeys(packages[distribution_index] for packages in required)
    return f"sudo {_INSTALL_COMMANDS[distribution_index]} {' '.join(package_names)}"


def _require_libraries(libraries: dict[str, _Packages]) -> None:
    if missing := [packages for library, packages in libraries.items() if not _can_load_library(library)]:
        text = _("Qt needs system libraries that are missing. Install them with:\n  {command}")
        raise UserError(text.format(command=_format_install_command(missing)))


def get_missing_font_warning() -> str:
    """Return a warning if no installed font covers the current language, otherwise "".

    The warning is not translated, because the translation could not be rendered.
    """
    systems = QFontDatabase.WritingSystem
    script, packages = (
        (systems.SimplifiedChinese, _CHINESE_FONT_PACKAGES) if get_language() == "zh" else (systems.Any, _FONT_PACKAGES)
    )
    if sys.platform != "linux" or QFontDatabase.families(script):
        return ""
    return f"No font for this language is installed. Install one with: {_format_install_command([packages])}"


def _find_platform() -> str:
    """Return the first of Qt's candidate platform plugins that can start. Raises UserError if none can."""
    uses_wayland = os.environ.get("WAYLAND_DISPLAY") or os.environ.get("XDG_SESSION_TYPE") == "wayland"
    candidates = os.environ.get("QT_QPA_PLATFORM") or ("wayland;xcb" if uses_wayland else "xcb")
    for name in (candidate.partition(":")[0].lower() for candidate in candidates.split(";")):
        _require_libraries(_RENDERING_LIBRARIES | _X11_LIBRARIES if name == "xcb" else _RENDERING_LIBRARIES)
        if name.startswith("wayland"):
            if _can_connect_to_wayland():
                return "wayland"
        elif name != "xcb" or _can_connect_to_x11():
            return name
    raise UserError(_("There is no display to open a window on. “lsqgui fit” and “lsqgui plot” need none."))


def check_desktop() -> None:
    """Raise UserError if Qt cannot open a window because a library or the display is missing."""
    if sys.platform == "linux":
        _find_platform()


def _has_desktop() -> bool:
    try:
        return _find_platform() in ("wayland", "xcb")
    except UserError:
        return False


def _can_connect_to_wayland() -> bool:
    if os.environ.get("WAYLAND_SOCKET"):  # an inherited connection
        return True
    path = Path(os.environ.get("XDG_RUNTIME_DIR", ""), os.environ.get("WAYLAND_DISPLAY") or "wayland-0")
    with suppress(OSError), socket.socket(socket.AF_UNIX) as client:
        client.connect(str(path))
        return _can_load_library("libwayland-client.so.0")
    return False


def _can_connect_to_x11() -> bool:
    xcb = CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = c_void_p
    # The connection stays open: an X server resets when its last client disconnects, and would refuse Qt.
    return not xcb.xcb_connection_has_error(c_void_p(xcb.xcb_connect(None, None)))


def start_headless_application(keep_desktop: bool = False) -> None:
    """Create the QApplication for rendering to files, unless one exists.

    Linux uses the offscreen platform, unless `keep_desktop` is set and a display is available. Other systems always
    have a desktop, and have no fonts offscreen.
    """
    arguments = ["lsqgui"]
    if sys.platform == "linux":
        _require_libraries(_RENDERING_LIBRARIES)
        if not (keep_desktop and _has_desktop()):
            arguments += ["-platform", "offscreen"]
    if QApplication.instance() is None:
        QApplication(arguments)
    if warning := get_missing_font_warning():
        print(f"lsqgui: {warning}", file=sys.stderr)
