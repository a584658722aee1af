"""Builds an exportable figure from a view name."""

from dataclasses import replace

import numpy as np

from lsqgui.analysis.analysis import Analysis
from lsqgui.analysis.selection import Selection
from lsqgui.document.view import View
from lsqgui.errors import UserError
from lsqgui.i18n import _
from lsqgui.lessons.framework.context import build_step_context
from lsqgui.lessons.framework.pages import build_export_figure
from lsqgui.plot.figures.axes import Plot
from lsqgui.plot.figures.figure import Figure
from lsqgui.plot.figures.residuals import build_residual_view
from lsqgui.plot.figures.scatter import build_scatter_plot
from lsqgui.plot.figures.unknowns import expand_view_to_unknowns


def _build_canvas_plot(analysis: Analysis, view: View) -> Plot:
    plot = build_scatter_plot(analysis, view, "export", analysis.document.figure.legend)
    residual_plot = (
        build_residual_view(analysis, np.empty(0, np.intp), view).figure.panels[0]
        if analysis.display.residual_panel
        else None
    )
    return replace(plot, lower=residual_plot) if isinstance(residual_plot, Plot) else plot


def build_named_figure(analysis: Analysis, view: str, step: int | None = None, autoscale: bool = True) -> Figure:
    """Build the figure named `view` ("canvas", "residuals" or a lesson) at `step`, without the selection.

    With `autoscale`, the canvas shows every point within the user's axis limits instead of the current view.
    """
    analysis = replace(analysis, selection=Selection())
    if view in ("canvas", "residuals") and step not in (None, 1):
        raise UserError(_("This view has no step {step}; its last is {last}.", step=step, last=1))
    if view == "canvas":
        plot_view = (
            analysis.apply_axis_limits(expand_view_to_unknowns(analysis.full_view, analysis))
            if autoscale
            else analysis.view
        )
        return Figure([_build_canvas_plot(analysis, plot_view)])
    if view == "residuals":
        return replace(
            build_residual_view(analysis, np.empty(0, np.intp)).figure, heading=analysis.document.figure.labels.title
        )
    return build_export_figure(build_step_context(analysis, view.replace("-", "_"), step, "image"))
