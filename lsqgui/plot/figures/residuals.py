"""The residuals against x, and their normal Q-Q plot."""

from dataclasses import dataclass, replace

import numpy as np

from lsqgui.analysis.analysis import Analysis
from lsqgui.arrays import Floats, Indices
from lsqgui.document.axis_scales import AxisScale
from lsqgui.document.view import View, compute_range
from lsqgui.fitting.inference.distributions import compute_qq_points
from lsqgui.fitting.models.polynomial import build_line
from lsqgui.fitting.result import FitFailure, FitResult
from lsqgui.i18n import _
from lsqgui.plot.core.theme import get_method_color_role
from lsqgui.plot.figures.axes import Axis, Plot
from lsqgui.plot.figures.board import MessagePanel
from lsqgui.plot.figures.figure import Figure
from lsqgui.plot.figures.scatter import build_axes, build_selection_rings
from lsqgui.plot.marks.basic import Band, Graph, Mark
from lsqgui.plot.marks.scatter_layer import MAX_MARKER_COUNT, ScatterLayer
from lsqgui.plot.marks.series_style import StyledMark, get_series_style
from lsqgui.report.captions import abbreviate_series_name
from lsqgui.report.labels import format_axis_labels

_NORMAL_UPPER_QUARTILE = 0.6745


def build_quantile_plot(residuals: Floats, selected_residuals: Floats, label: str) -> Plot:
    """Build the normal Q-Q plot of `residuals`, with rings on `selected_residuals` and `label` on the y axis."""
    theoretical, ordered, ranks = compute_qq_points(residuals)
    # As in R's qqline, the line passes through the quartiles, so outliers do not affect it.
    lower, upper = np.interp([-_NORMAL_UPPER_QUARTILE, _NORMAL_UPPER_QUARTILE], theoretical, ordered).tolist()
    marks: list[Mark] = [
        Graph(build_line(-_NORMAL_UPPER_QUARTILE, lower, (upper - lower) / (2 * _NORMAL_UPPER_QUARTILE)), "y_on_x"),
        ScatterLayer.from_arrays(theoretical, ordered),
    ]
    if 0 < len(selected_residuals) <= MAX_MARKER_COUNT:
        marks.append(
            build_selection_rings(np.interp(selected_residuals, ordered, theoretical), selected_residuals, len(ranks))
        )
    return Plot(
        View.from_padded_bounds(*compute_range(theoretical), *compute_range(ordered)),
        marks,
        Axis(_("Normal quantile")),
        Axis(label),
    )


@dataclass(frozen=True)
class ResidualView:
    """A residual figure, and the positions of its points for hit testing."""

    figure: Figure
    x: Floats
    residuals: Floats
    """The scaled residual of each fitted row, in the order of `x`."""


def build_residual_view(analysis: Analysis, selection: Indices, parent_view: View | None = None) -> ResidualView:
    """Build the residual plot and the Q-Q plot of the current series, with rings on the rows in `selection`.

    With `parent_view`, build only a short residual plot of every series, which has the x range of that view.
    """
    series = analysis.current
    method = (series.shown_methods if parent_view and series.shown_methods else series.methods)[0]
    result = series.get_result(method)
    if isinstance(result, FitFailure):
        return ResidualView(Figure([MessagePanel(result.reason)]), np.empty(0), np.empty(0))
    used_points, selected_points = series.data.points.used, series.data.get_points(selection).used
    x, residuals, selected_residuals = (
        series.get_plotted_x(used_points).copy(),
        result.compute_weighted_residuals(used_points),
        result.compute_weighted_residuals(selected_points),
    )
    if result.absolute_sigma:
        label, symbol = _("Residual / σ"), _("Res./σ")
    elif used_points.weights is not None:
        label, symbol = _("Weighted residual"), _("Res.·√w")
    else:
        label = symbol = _("Residual")
    style = get_series_style(series) if series.series_count > 1 else None
    max_residual = max(map(abs, compute_range(residuals)))
    marks: list[Mark] = [
        Graph(build_line(0, 0, 0), get_method_color_role(method)),
        ScatterLayer.from_arrays(x, residuals),
        build_selection_rings(series.get_plotted_x(selected_points), selected_residuals, len(x)),
    ]
    if parent_view:
        for other_series in analysis.series:
            if (
                other_series is not series
                and other_series.shown_methods
                and isinstance(other_result := other_series.get_result(other_series.shown_methods[0]), FitResult)
            ):
                other_residuals = other_result.compute_weighted_residuals(points := other_series.data.points.used)
                marks.insert(
                    1,
                    StyledMark(
                        ScatterLayer.from_arrays(other_series.get_plotted_x(points).copy(), other_residuals),
                        get_series_style(other_series),
                    ),
                )
                max_residual = max(max_residual, *map(abs, compute_range(other_residuals)))
        max_residual = max(max_residual, 2.0) if result.absolute_sigma else max_residual
        view = replace(
            View.from_padded_bounds(0, 1, -max_residual, max_residual, margin=0.15),
            left=parent_view.left,
            right=parent_view.right,
        )
        if result.absolute_sigma:  # a band of ±σ, which is ±1 for standardized residuals
            marks.insert(0, Band(build_line(0, 0, 0), np.ones_like, "muted", 0.12))
        plot = Plot(view, marks, build_axes(analysis)[0], Axis(symbol), grid=analysis.document.figure.grid, style=style)
        return ResidualView(Figure([plot]), x, residuals)
    title = _("Residuals of {line}", line=abbreviate_series_name(series) if style else series.get_method_name(method))
    x_axis = replace(build_axes(analysis)[0], scale=AxisScale())
    if not analysis.scales[0].inverted_transform.is_identity:
        x_axis = Axis(format_axis_labels(series)[0])
    residual_plot = Plot(
        View.from_padded_bounds(*compute_range(x), -max_residual, max_residual),
        marks,
        x_axis,
        Axis(label),
        title,
        style=style,
    )
    quantile_plot = replace(
        build_quantile_plot(residuals, selected_residuals, label), title=_("Normal Q-Q plot"), style=style
    )
    return ResidualView(Figure([residual_plot, quantile_plot]), x, residuals)
