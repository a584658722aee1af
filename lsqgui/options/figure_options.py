"""The options of an exported figure, and the parsers of their values. This module loads no Qt."""

import re
from dataclasses import dataclass
from typing import cast, get_args

from lsqgui.data.series import Colour, Dash, Marker
from lsqgui.document import figure
from lsqgui.fitting.methods import FIT_METHODS
from lsqgui.i18n import _
from lsqgui.lessons import LESSONS
from lsqgui.options.values import IntegerRange, NumberRange, format_mismatch, parse_choice

LESSON_VIEWS = tuple(name.replace("_", "-") for name in LESSONS)
VIEWS = ("canvas", "residuals", *LESSON_VIEWS)
TOGGLES = (
    *(method.key.replace("_", "-") for method in FIT_METHODS),
    *("residuals", "squares", "confidence-band", "prediction-band", "residual-panel", "legend", "grid", "mean"),
    *("log-x", "log-y", "raw-axes", "equal-scales", "my-line", "means", "canvas", "caption"),
)
CORNERS = {"top-left": (0.0, 0.0), "top-right": (1.0, 0.0), "bottom-left": (0.0, 1.0), "bottom-right": (1.0, 1.0)}
LEGEND_PARTS: tuple[figure.LegendPart, ...] = get_args(figure.LegendPart)
# The first item of each Literal is "", which means automatic.
COLOURS: tuple[Colour, ...] = get_args(Colour)[1:]
MARKERS: tuple[Marker, ...] = get_args(Marker)[1:]
DASHES: tuple[Dash, ...] = get_args(Dash)[1:]
STEP_RANGE = IntegerRange(1, 99)
DPI_RANGE = NumberRange(figure.MIN_DPI, figure.MAX_DPI)
FONT_SIZE_RANGE = NumberRange(figure.MIN_FONT_POINTS, figure.MAX_FONT_POINTS)
_SIDE_RANGE_PX = IntegerRange(200, figure.MAX_SIDE_PX)


@dataclass(frozen=True, kw_only=True)
class FigureOptions:
    """Changes to a document's figure. None keeps what the document has."""

    view: str = "canvas"
    step: int | None = None
    """The step of a lesson, counted from 1."""
    print_caption: bool = False
    current_view: bool = False
    """Whether to keep the document's zoom instead of showing every point."""

    preset: str | None = None
    size: tuple[float, float, figure.Unit] | None = None
    """Width, height and their unit. It overrides `preset`."""
    dpi: float | None = None
    scale: float | None = None
    """Bitmap pixels per logical pixel. It overrides `dpi`."""
    font: str | None = None
    font_size: float | None = None
    dark: bool | None = None

    toggles: tuple[tuple[str, bool], ...] = ()
    """Pairs of a name in `TOGGLES` and whether it is shown. The last pair for a name applies."""
    title: str | None = None
    x_label: str | None = None
    y_label: str | None = None
    x_min: str | None = None
    x_max: str | None = None
    y_min: str | None = None
    y_max: str | None = None
    """Axis limits as they are typed in the window. An empty one is automatic."""
    legend_parts: tuple[figure.LegendPart, ...] | None = None
    legend_position: tuple[float, float] | None = None
    colour: Colour | None = None
    marker: Marker | None = None
    dash: Dash | None = None


def parse_size(text: str) -> tuple[float, float, figure.Unit]:
    """Parse "800x600" or "8.5x6.5cm" into width, height and unit. Raise ValueError if it is invalid."""
    match = re.fullmatch(r"(.+?)(?:cm|mm|in|px)? ?[x×] ?(.+?) ?(cm|mm|in|px)?", text.lower())
    if not match or len(set(re.findall("cm|mm|in|px", text.lower()))) > 1:
        raise ValueError(format_mismatch(text, "WxH (800x600, 8.5x6.5cm)"))
    unit = cast(figure.Unit, match[3] or "px")
    side_range = _SIDE_RANGE_PX if unit == "px" else NumberRange(*figure.get_side_range(unit))
    return side_range.parse(match[1]), side_range.parse(match[2]), unit


def parse_toggle(is_shown: bool, name: object) -> tuple[str, bool]:
    """Return an item of `FigureOptions.toggles`. Raise ValueError if `name` is not in `TOGGLES`."""
    return parse_choice(TOGGLES, name), is_shown


def parse_legend_parts(text: str) -> tuple[figure.LegendPart, ...]:
    """Parse a comma-separated list of `LEGEND_PARTS`. Raise ValueError for any other name."""
    try:
        return tuple(parse_choice(LEGEND_PARTS, part.strip()) for part in text.split(",") if part.strip())
    except ValueError:
        raise ValueError(format_mismatch(text, _("a list of {names}", names=",".join(LEGEND_PARTS)))) from None


def parse_legend_position(text: str) -> tuple[float, float]:
    """Parse a key of `CORNERS`, or "X,Y" with both from 0 to 1. Raise ValueError if it is invalid."""
    if text in CORNERS:
        return CORNERS[text]
    if text.count(",") != 1:
        raise ValueError(format_mismatch(text, _("one of {names}", names=", ".join([*CORNERS, "X,Y"]))))
    x, y = map(NumberRange(0, 1).parse, text.split(","))
    return x, y
