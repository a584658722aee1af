"""The color, marker and dash pattern of each series."""

from dataclasses import dataclass, replace

from lsqgui.analysis.fitted_series import FittedSeries
from lsqgui.data.series import Colour, Dash, Marker, Style
from lsqgui.plot.core.axes_transform import AxesTransform
from lsqgui.plot.core.render_context import RenderContext
from lsqgui.plot.core.theme import ColorRole, get_method_color_role
from lsqgui.plot.marks.basic import Mark

SeriesStyle = tuple[Style, ColorRole]
"""A style, and the color role of the line that it applies to."""

# Seven colors and six markers give 42 distinct combinations.
_COLORS: tuple[Colour, ...] = ("blue", "orange", "green", "pink", "gold", "violet", "black")
_MARKERS: tuple[Marker, ...] = ("circle", "square", "triangle", "diamond", "down", "open")
_DASHES: tuple[Dash, ...] = ("solid", "dashed", "dash-dot", "dotted")


def get_series_style(series: FittedSeries) -> SeriesStyle | None:
    """Return the style of `series`, or None if it has the default style.

    With several series, unset attributes are assigned by series index. A single series that shows only its primary fit
    gets a solid line.
    """
    style, first_method = series.data.series.style, (series.shown_methods or series.methods)[0]
    if series.series_count > 1:
        cycle, color_index = divmod(series.index, len(_COLORS))
        style = Style(
            style.colour or _COLORS[color_index],
            style.marker or _MARKERS[series.index % len(_MARKERS)],
            style.dash or _DASHES[cycle % len(_DASHES)],
        )
    elif not style.dash and len(series.shown_methods) == 1 and first_method.is_primary(series.data):
        style = replace(style, dash="solid")
    return None if style == Style() else (style, get_method_color_role(first_method))


def apply_style(context: RenderContext, style: SeriesStyle | None) -> RenderContext:
    """Return `context` with `style` applied to its theme."""
    return replace(context, theme=context.theme.apply_style(*style)) if style else context


@dataclass(frozen=True)
class StyledMark:
    """A mark that is painted in `style` instead of its plot's style."""

    mark: Mark
    style: SeriesStyle | None

    def paint(self, context: RenderContext, axes: AxesTransform) -> None:
        self.mark.paint(apply_style(context, self.style), axes)


def unwrap_mark(mark: Mark) -> Mark:
    """Return the mark inside a `StyledMark`, or else `mark` itself."""
    return mark.mark if isinstance(mark, StyledMark) else mark
