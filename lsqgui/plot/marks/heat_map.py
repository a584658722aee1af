"""A heat map of a matrix."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF

from lsqgui.arrays import Floats
from lsqgui.plot.core.axes_transform import AxesTransform
from lsqgui.plot.core.render_context import RenderContext
from lsqgui.report.numbers import format_fixed


@dataclass(frozen=True)
class HeatMap:
    """A square matrix in the unit square: blue if positive, orange if negative, with the values if they fit."""

    entries: Floats
    saturation_value: float
    """The absolute value that has the maximum opacity."""
    hides_first: bool = False
    """Whether the first entry is shown as "?"."""

    def paint(self, context: RenderContext, axes: AxesTransform) -> None:
        row_count = len(self.entries)
        cell_size = axes.x_to_pixel(1 / row_count) - axes.x_to_pixel(0.0)
        font_size = min(context.em, int(cell_size / 3.1))
        opacities = np.sqrt(np.abs(self.entries) / self.saturation_value).clip(0, 1) * (
            0.55 if font_size >= 9 else 0.95
        )
        context.set_antialiasing(False)
        for (i, j), entry in np.ndenumerate(self.entries):
            cell = QRectF(axes.x_to_pixel(j / row_count), axes.y_to_pixel(1 - i / row_count), cell_size, cell_size)
            context.painter.fillRect(
                cell,
                context.theme.get_color("y_on_x" if entry > 0 else "x_on_y", round(float(opacities[i, j]) * 40) / 40),
            )
            if font_size >= 9:
                text = "?" if self.hides_first and i == j == 0 else format_fixed(float(entry), -2)
                context.draw_text(cell.center().x(), cell.center().y(), text, align=0.5, size=font_size, bold=i == j)
        context.set_antialiasing(True)
