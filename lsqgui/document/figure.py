"""Settings of a saved figure. Changing them is an undoable edit, unlike changing the view settings."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal

from lsqgui.i18n import N_

Unit = Literal["px", "cm", "mm", "in"]
LegendPart = Literal["equation", "coefficients", "quality", "count", "settings", "derived"]

PIXELS_PER_UNIT: dict[Unit, float] = {"px": 1.0, "cm": 96 / 2.54, "mm": 96 / 25.4, "in": 96.0}
"""Logical pixels per unit, at 96 pixels per inch."""
MIN_SIDE_PX, MAX_SIDE_PX = 100, 10_000
MIN_FONT_POINTS, MAX_FONT_POINTS = 4, 72
MIN_DPI, MAX_DPI = 48, 2400
MIN_SCALE, MAX_SCALE = 0.5, 25


def get_side_range(unit: Unit) -> tuple[float, float]:
    """Return the minimum and maximum page side in `unit`, rounded inwards."""
    return math.ceil(100 * MIN_SIDE_PX / PIXELS_PER_UNIT[unit]) / 100, math.floor(MAX_SIDE_PX / PIXELS_PER_UNIT[unit])


@dataclass(frozen=True)
class Labels:
    """The title and the axis labels. An empty axis label is derived from the column name."""

    title: str = ""
    x: str = ""
    y: str = ""


@dataclass(frozen=True)
class Limits:
    """Axis limits entered by the user, in displayed values. A limit of None is computed from the data."""

    left: float | None = None
    right: float | None = None
    bottom: float | None = None
    top: float | None = None


@dataclass(frozen=True)
class PageSettings:
    """The size, resolution, theme and file format of the exported page. `width` and `height` are in `unit`."""

    width: float = 800
    height: float = 600
    unit: Unit = "px"
    dpi: float = 300
    points: float = 0
    """Font size in points; 0 derives it from the page size."""
    dark: bool = False
    format: str = ".png"
    scale: float = 1.0
    """Bitmap pixels for each logical pixel. It replaces `dpi` when `unit` is px."""

    def __post_init__(self) -> None:
        if not MIN_SCALE <= self.scale <= MAX_SCALE:
            raise ValueError(f"scale must be between {MIN_SCALE} and {MAX_SCALE}, got {self.scale}")
        if not all(MIN_SIDE_PX <= round(side) <= MAX_SIDE_PX for side in self.logical_size):
            raise ValueError(
                f"width and height must be between {MIN_SIDE_PX} and {MAX_SIDE_PX} px, got {self.logical_size}"
            )
        if not self.dpi > 0:
            raise ValueError(f"dpi must be positive, got {self.dpi}")
        if self.points and not MIN_FONT_POINTS <= self.points <= MAX_FONT_POINTS:
            raise ValueError(f"points must be 0 or between {MIN_FONT_POINTS} and {MAX_FONT_POINTS}, got {self.points}")

    @property
    def logical_size(self) -> tuple[float, float]:
        """Width and height in logical pixels."""
        return self.width * PIXELS_PER_UNIT[self.unit], self.height * PIXELS_PER_UNIT[self.unit]

    def convert_to_unit(self, unit: Unit) -> PageSettings:
        """Return these settings with the size converted to `unit`, rounded and clamped to the valid range."""
        (low, high), decimals = get_side_range(unit), {"px": 0, "mm": 1}.get(unit, 2)
        width, height = (
            min(max(round(side / PIXELS_PER_UNIT[unit], decimals), low), high) for side in self.logical_size
        )
        return replace(self, width=width, height=height, unit=unit)


PRESETS = {
    "column": (N_("One journal column"), 8.5, 6.5),
    "report": (N_("Report"), 16.0, 11.0),
    "slide": (N_("Slide"), 25.4, 14.3),
}
"""The title, width and height (in cm) of each page preset."""


@dataclass(frozen=True)
class FigureSettings:
    """The labels, axes, legend and page of a document's figure."""

    labels: Labels = field(default_factory=Labels)
    limits: Limits = field(default_factory=Limits)
    page: PageSettings = field(default_factory=PageSettings)
    log_x: bool = False
    log_y: bool = False
    raw_axes: bool = False
    """Whether the axes show untransformed values, with the fit back-transformed."""
    font: str = ""
    grid: bool = True
    mean: bool | None = None
    """Whether to mark the mean. None marks it unless there are error bars, which its cross resembles."""
    legend: bool = True
    legend_parts: tuple[LegendPart, ...] = ("equation", "coefficients", "quality", "derived")
    legend_place: tuple[float, float] | None = None
    """The legend's offset from the top left, as fractions of the free space. None places it automatically."""
    canvas: bool | None = None
    """Whether a lesson's figure includes the scatter plot. None includes it if the step draws on it."""
    caption: bool = False
    """Whether a lesson's explanation is printed below its figure."""
