"""Marks for unknown samples, whose x is estimated from a measured y by inverse prediction."""

from dataclasses import dataclass

import numpy as np

from lsqgui.analysis.analysis import Analysis
from lsqgui.analysis.fitted_series import FittedSeries
from lsqgui.arrays import Floats
from lsqgui.data.series import Style
from lsqgui.document.view import View
from lsqgui.fitting.result import FitFailure
from lsqgui.i18n import _
from lsqgui.plot.core.axes_transform import AxesTransform
from lsqgui.plot.core.render_context import RenderContext
from lsqgui.plot.legend.card import LegendEntry
from lsqgui.plot.marks.basic import Dots, Label, Mark
from lsqgui.plot.marks.series_style import SeriesStyle, StyledMark

_MAX_LABEL_COUNT = 12
_CAP_HALF_LENGTH = 4
_VIEW_MARGIN = 0.05


@dataclass(frozen=True)
class _HorizontalErrorBars:
    left: Floats
    right: Floats
    y: Floats

    def paint(self, context: RenderContext, axes: AxesTransform) -> None:
        (left, pixel_y), right = (
            axes.to_clamped_pixels(self.left, self.y),
            axes.to_clamped_pixels(self.right, self.y)[0],
        )
        context.set_style("point")
        context.draw_axis_aligned_lines(left, pixel_y, right, pixel_y)
        for end in (left, right):
            context.draw_axis_aligned_lines(end, pixel_y - _CAP_HALF_LENGTH, end, pixel_y + _CAP_HALF_LENGTH)


def expand_view_to_unknowns(view: View, analysis: Analysis) -> View:
    """Return `view` expanded to include the unknowns of the current series."""
    model, (x_scale, y_scale) = analysis.document.model, analysis.scales
    estimates = [(estimate.x.value, estimate.y) for estimate in analysis.current.unknowns if estimate.x]
    raw_x, raw_y = np.reshape(estimates, (-1, 2)).T
    x, y = x_scale.to_coordinate(model.transform_x.apply(raw_x)), y_scale.to_coordinate(model.transform_y.apply(raw_y))
    if not (is_finite := np.isfinite(x + y)).any():
        return view
    x, y, dx, dy = x[is_finite], y[is_finite], _VIEW_MARGIN * view.width, _VIEW_MARGIN * view.height
    return View.from_limits(
        min(view.left, x.min() - dx),
        max(view.right, x.max() + dx),
        min(view.bottom, y.min() - dy),
        max(view.top, y.max() + dy),
    )


def build_unknown_marks(series: FittedSeries) -> tuple[list[Mark], list[LegendEntry]]:
    """Return the marks and legend entries for the unknowns of `series`: diamonds with bars of ±1 SE in x."""
    estimates = (
        [(estimate.unknown, estimate.x, estimate.y) for estimate in series.unknowns if estimate.x]
        if series.shown_methods
        else []
    )
    if not estimates:
        return [], []
    x_transform, y_transform = series.data.spec.transform_x, series.data.spec.transform_y
    raw_x, error, raw_y = np.array([(x.value, x.error or 0.0, y) for _unknown, x, y in estimates]).T
    x, y = x_transform.apply(raw_x), y_transform.apply(raw_y)
    style: SeriesStyle = Style("black" if series.series_count > 1 else "pink", "diamond"), "point"
    marks: list[Mark] = [
        _HorizontalErrorBars(x_transform.apply(raw_x - error), x_transform.apply(raw_x + error), y),
        Dots(x, y, "point", 5, True),
    ]
    if len(estimates) <= _MAX_LABEL_COUNT and not isinstance(series.primary_result, FitFailure):
        numbers = {id(estimate): str(number) for number, estimate in enumerate(series.questions.unknowns, 1)}
        # Each label goes below its marker, on the side away from the curve.
        slope_signs = np.where(series.primary_result.curve.slope(x) >= 0, 1.0, -1.0)
        order = np.argsort(x)
        is_crowded = np.diff(x[order], append=np.inf) < 0.04 * np.ptp([*x, *series.data.x_range])
        vertical_sides = np.full(len(x), -1.0)
        vertical_sides[order[is_crowded][::2]] = 1.0  # crowded labels alternate above and below
        marks += [
            Label(
                x[index],
                y[index],
                unknown.name or numbers[id(unknown)],
                "point",
                (-slope_signs[index] * vertical_sides[index], vertical_sides[index]),
                font_size_offset=-2,
            )
            for index, (unknown, _x, _y) in enumerate(estimates)
        ]
    entry = LegendEntry("point", _("Unknowns, ± 1 SE in x"), swatch="ring", name=_("Unknowns"), style=style)
    return [StyledMark(mark, style) for mark in marks], [entry]
