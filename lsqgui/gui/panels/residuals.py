"""Residual plots below the canvas, which share its point selection."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF

from lsqgui.analysis.analysis import Analysis
from lsqgui.data.points import PointStatus
from lsqgui.editing.workspace import Workspace
from lsqgui.fitting.inference.distributions import compute_qq_points
from lsqgui.gui.canvas.editor import find_nearest_point
from lsqgui.gui.canvas.widget import Canvas
from lsqgui.gui.figure_view import FigureView
from lsqgui.i18n import _
from lsqgui.plot.core.theme import Theme
from lsqgui.plot.figures.axes import Plot
from lsqgui.plot.figures.figure import Figure
from lsqgui.plot.figures.residuals import ResidualView, build_residual_view

_MIN_HEIGHT_EMS = 4


class ResidualPlots(FigureView):
    """Plots of the residuals against x and against normal quantiles (Q–Q). A click selects the nearest point."""

    def __init__(self, workspace: Workspace, theme: Theme) -> None:
        super().__init__(theme, _("Residual plot"))
        self._workspace = workspace
        self._displayed_state: object = None
        self._residual_view: ResidualView | None = None
        self.setObjectName("residual_plot")
        self.pressed.connect(self._select_point)

    def refresh(self, analysis: Analysis) -> None:
        """Rebuild the plots if the results or the selection of `analysis` changed, except during a large drag."""
        state = (
            analysis.results_key,
            analysis.current.shown_methods,
            analysis.selected_points.tobytes(),
            analysis.document.figure,
        )
        if state != self._displayed_state and not (self._residual_view and analysis.is_in_large_drag):
            self._displayed_state = state
            self._rebuild_figure(analysis)

    def _rebuild_figure(self, analysis: Analysis) -> None:
        self._residual_view = build_residual_view(analysis, analysis.selected_points)
        self.show_figure(self._residual_view.figure)

    def _select_point(self, position: QPointF) -> None:
        transform = self.find_axes_transform(position)
        if transform and self._residual_view and len(residuals := self._residual_view.residuals):
            x = self._residual_view.x
            if transform is not self.axes_transforms[0]:
                quantiles, sorted_residuals, _ranks = compute_qq_points(residuals)
                x = np.interp(residuals, sorted_residuals, quantiles)
            index = find_nearest_point(transform, x, residuals, position)
            self._workspace.select_points(
                [] if index is None else self._workspace.analysis.current.data.find_indices(PointStatus.USED)[[index]]
            )


class ResidualStrip(ResidualPlots):
    """A single residual plot whose x range and left margin follow those of `canvas`."""

    def __init__(self, workspace: Workspace, theme: Theme, canvas: Canvas) -> None:
        super().__init__(workspace, theme)
        self._canvas = canvas
        self._aligned_transform: object = None
        self.setObjectName("residual_panel")
        self.setAccessibleName(_("Residual panel"))
        self.setMinimumHeight(_MIN_HEIGHT_EMS * theme.font_size)
        canvas.layout_updated.connect(self._align_with_canvas)

    def _rebuild_figure(self, analysis: Analysis) -> None:
        self._residual_view, self._aligned_transform = (
            build_residual_view(analysis, analysis.selected_points, analysis.view),
            None,
        )

    def _align_with_canvas(self) -> None:
        transform = self._canvas.axes_transform
        if self._residual_view and self._aligned_transform != transform:
            self._aligned_transform, (panel,) = transform, self._residual_view.figure.panels
            if isinstance(panel, Plot):
                view = replace(panel.view, left=transform.view.left, right=transform.view.right)
                panel = replace(panel, view=view, min_left=transform.left, x=replace(panel.x, shared=True))
            self.show_figure(Figure([panel]))
