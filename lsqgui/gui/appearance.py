"""Applies the color theme, the font and Qt's own translations to the application."""

from functools import lru_cache
from string import Template

from PySide6.QtCore import QLibraryInfo, Qt, QTranslator
from PySide6.QtGui import QColor, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from lsqgui import i18n
from lsqgui.io.preferences import Preferences
from lsqgui.plot.core.render_context import list_font_families
from lsqgui.plot.core.theme import DARK, LIGHT, ColorRole, Theme
from lsqgui.resources import RESOURCES

_QT_CATALOGS = {"zh": "qtbase_zh_CN"}


def select_theme(preferences: Preferences) -> Theme:
    """Return the light or dark theme that `preferences` selects, enlarged if projector mode is on."""
    system_is_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    theme = DARK if preferences.theme == "dark" or (preferences.theme == "system" and system_is_dark) else LIGHT
    return theme.scale_for_projector() if preferences.projector else theme


def apply_appearance(theme: Theme) -> None:
    """Set the application's palette, font and style sheet from `theme`, and load Qt's translations."""
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.panel))
    for color, roles in (
        (theme.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (theme.paper, (role.Base, role.ToolTipBase, role.HighlightedText)),
        (theme.panel, (role.AlternateBase,)),
        (theme.muted, (role.PlaceholderText,)),
        (theme.y_on_x, (role.Highlight, role.Link, role.Accent)),
    ):
        for color_role in roles:
            palette.setColor(color_role, QColor(color))
    for color_role in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, color_role, theme.get_color("muted", 0.6))
    QApplication.setPalette(palette)
    font = QApplication.font()
    font.setFamilies(list_font_families())
    font.setPixelSize(theme.font_size)
    QApplication.setFont(font)
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    if application.styleSheet() != (style_sheet := _build_style_sheet(theme)):
        application.setStyleSheet(style_sheet)
    _install_qt_translator(application)


def _build_style_sheet(theme: Theme) -> str:
    def format_argb(color_role: ColorRole, opacity: float) -> str:
        return theme.get_color(color_role, opacity).name(QColor.NameFormat.HexArgb)

    return Template((RESOURCES / "style.qss").read_text("utf-8")).substitute(
        paper=theme.paper,
        panel=theme.panel,
        text=theme.text,
        muted=theme.muted,
        accent=theme.y_on_x,
        hover=format_argb("y_on_x", 0.08),
        chosen=format_argb("y_on_x", 0.17),
        faint=format_argb("muted", 0.22),
        edge=format_argb("muted", 0.45),
        disabled=format_argb("muted", 0.6),
        box=theme.font_size,
        icons=(RESOURCES / "icons").as_posix(),
    )


def _install_qt_translator(application: QApplication) -> None:
    translator = application.findChild(QTranslator) or QTranslator(application)
    application.removeTranslator(translator)
    directory = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
    if i18n.get_language() in _QT_CATALOGS and translator.load(_QT_CATALOGS[i18n.get_language()], directory):
        application.installTranslator(translator)


@lru_cache(maxsize=64)
def load_icon(name: str, color: str = "") -> QIcon:
    """Return the bundled SVG icon `name`, with `color` substituted for its `currentColor`."""
    svg_data = (RESOURCES / "icons" / f"{name}.svg").read_bytes().replace(b"currentColor", color.encode())
    pixmap = QPixmap(96, 96)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(svg_data).render(painter)
    return QIcon(pixmap)
