"""Colors, dash patterns and sizes. Each color role has a fixed color and dash pattern within a theme."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPen

from lsqgui.data.series import Colour, Dash, Marker, Style
from lsqgui.fitting.method import FitMethod

ColorRole = Literal[
    "paper", "text", "muted", "grid", "point", "y_on_x", "x_on_y", "green", "violet", "gold", "guess", "selection"
]
"""A color role: the name of a color field of `Theme`."""

# In pen widths. Dashes distinguish the lines in grayscale and for color-blind readers.
_DEFAULT_DASH_PATTERNS: dict[ColorRole, list[float]] = {
    "x_on_y": [4, 2.5],
    "green": [6, 2, 1, 2],
    "violet": [8, 2],
    "guess": [1.5, 1.2],
}
_NAMED_DASH_PATTERNS: dict[Dash, list[float]] = {
    "solid": [],
    "dashed": [4, 2.5],
    "dotted": [1, 1.5],
    "dash-dot": [6, 2, 1, 2],
}
_ROLE_BY_COLOR_NAME: dict[Colour, ColorRole] = {
    "black": "point",
    "blue": "y_on_x",
    "orange": "x_on_y",
    "green": "green",
    "violet": "violet",
    "pink": "guess",
    "gold": "gold",
}
_ROLE_BY_METHOD: dict[str, ColorRole] = {"y_on_x": "y_on_x", "x_on_y": "x_on_y", "orthogonal": "green"}


def get_method_color_role(method: FitMethod) -> ColorRole:
    """Return the color role of the lines fitted by `method`."""
    return _ROLE_BY_METHOD.get(method.key, "violet")


@dataclass(frozen=True)
class Theme:
    """The hex color of each role, and the font size, stroke scale and series style."""

    paper: str
    panel: str
    text: str
    muted: str
    grid: str
    point: str
    y_on_x: str
    x_on_y: str
    green: str
    violet: str
    gold: str
    guess: str
    selection: str
    font_size: int = 13
    stroke_scale: float = 1.0
    """The factor applied to line widths and marker sizes."""
    marker: Marker = ""
    dash: tuple[ColorRole, Dash] | None = None
    """The role whose dash pattern the user has overridden, and that pattern."""
    base_theme: Theme | None = None
    """The theme before `apply_style`, or None if no style is applied."""

    def apply_style(self, style: Style, line_role: ColorRole) -> Theme:
        """Return a theme with `style` applied to the points and to `line_role`, replacing any earlier style."""
        base = self.base_theme or self
        colors: dict[str, Any] = (
            dict.fromkeys(("point", line_role), getattr(base, _ROLE_BY_COLOR_NAME[style.colour]))
            if style.colour
            else {}
        )
        dash = (line_role, style.dash) if style.dash else None
        return replace(base, **colors, marker=style.marker, dash=dash, base_theme=base)

    def scale_for_projector(self) -> Theme:
        """Return a theme with larger text and thicker lines."""
        return replace(self, font_size=17, stroke_scale=1.6)

    @lru_cache(maxsize=512)  # noqa: B019 (there are only a few themes)
    def get_color(self, color_role: ColorRole, opacity: float = 1.0) -> QColor:
        """Return the cached color of `color_role` at `opacity`."""
        color = QColor(getattr(self, color_role))
        color.setAlphaF(opacity)
        return color

    @lru_cache(maxsize=512)  # noqa: B019
    def get_pen(self, color_role: ColorRole, width: float = 1.0, opacity: float = 1.0, dashed: bool = True) -> QPen:
        """Return a cached pen for `color_role`, with the role's dash pattern if `dashed`."""
        pen = QPen(self.get_color(color_role, opacity), width * self.stroke_scale)
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        pattern = (
            _NAMED_DASH_PATTERNS[self.dash[1]]
            if self.dash and self.dash[0] == color_role
            else _DEFAULT_DASH_PATTERNS.get(color_role)
        )
        if dashed and pattern:
            pen.setDashPattern(pattern)
        return pen


# A test checks that these colors remain distinct under simulated color blindness.
LIGHT = Theme(
    paper="#ffffff",
    panel="#f4f5f7",
    text="#1b1f24",
    muted="#59626d",
    grid="#e6e9ed",
    point="#262c35",
    y_on_x="#0a62b0",
    x_on_y="#b04300",
    green="#005b3f",
    violet="#4f39b7",
    gold="#af8907",
    guess="#9f2c82",
    selection="#8f6a00",
)
DARK = Theme(
    paper="#15181d",
    panel="#21252c",
    text="#e9ecf0",
    muted="#a5aeb9",
    grid="#2c323a",
    point="#e9ecf0",
    y_on_x="#7cbcfc",
    x_on_y="#ff9d52",
    green="#4eddb3",
    violet="#8f92f9",
    gold="#f5e050",
    guess="#dc81c7",
    selection="#f5d547",
)
