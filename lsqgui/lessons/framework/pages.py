"""Composes a step's figure, grips and canvas into one figure for display or export."""

from dataclasses import replace

from lsqgui.i18n import _
from lsqgui.lessons.framework.context import StepContext
from lsqgui.lessons.framework.step import StepFigure
from lsqgui.plot.figures.axes import Plot
from lsqgui.plot.figures.figure import Figure, Inset
from lsqgui.plot.figures.scatter import build_scatter_plot
from lsqgui.plot.marks.highlight import HandleMark

_CANVAS_WIDTH_FRACTION = 0.38


def add_grips(step_figure: StepFigure, active_index: int | None = None) -> Figure:
    """Return the figure with a grip for each non-relative handle. `active_index` is the handle with keyboard focus."""
    panels = list(step_figure.figure.panels)
    for index, handle in enumerate(step_figure.handles):
        if not handle.relative and isinstance(plot := panels[handle.panel], Plot):
            grip = HandleMark(handle.position, handle.color, is_active=index == active_index)
            panels[handle.panel] = replace(plot, marks=[*plot.marks, grip])
    return replace(step_figure.figure, panels=panels)


def includes_canvas(context: StepContext, step_figure: StepFigure | None = None) -> bool:
    """Return whether an export of the step includes the canvas.

    The document's figure setting takes precedence. The default is true for a step with an overlay and no derivation.
    """
    canvas_setting = context.analysis.document.figure.canvas
    if context.step.canvas is None or canvas_setting is not None:
        return context.step.canvas is not None and bool(canvas_setting)
    return not context.step.derive and bool((step_figure or context.draw()).overlay)


def build_export_figure(context: StepContext) -> Figure:
    """Return the step's figure for export, with the canvas, heading and caption where they apply."""
    step_figure, analysis = context.draw(), context.analysis
    figure = add_grips(step_figure)
    if context.medium == "worksheet":
        figure = replace(figure, value_lines=())  # they would reveal the answers
    if includes_canvas(context, step_figure):
        canvas = build_scatter_plot(analysis, analysis.view, "export", overlay=step_figure.overlay)
        panel_rects = [(0.0, 0.0, _CANVAS_WIDTH_FRACTION, 1.0), (_CANVAS_WIDTH_FRACTION, 0.0, 1.0, 1.0)]
        figure = Figure([canvas, Inset(figure)], panel_bounds=panel_rects)
    if context.medium == "worksheet":
        return figure
    caption = _(context.step.text) if analysis.document.figure.caption else ""
    return replace(figure, heading=_(context.step.question), caption=caption)
