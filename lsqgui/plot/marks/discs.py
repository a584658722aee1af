"""Filled circles that depict balls and coins."""

from dataclasses import dataclass

from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor

from lsqgui.arrays import Floats
from lsqgui.plot.core.axes_transform import AxesTransform
from lsqgui.plot.core.render_context import RenderContext


@dataclass(frozen=True)
class Discs:
    """Circles at (x, y) with a theme-independent color, an optional `letter`, and a `radius` in x-axis units."""

    x: Floats
    y: Floats
    radius: float
    colour: str
    letter: str = ""

    def paint(self, context: RenderContext, axes: AxesTransform) -> None:
        (pixel_x, pixel_y), radius = axes.to_pixels(self.x, self.y), self.radius / axes.pixel_size[0]
        centers = list(zip(pixel_x.tolist(), pixel_y.tolist(), strict=True))
        context.set_style("muted", 1.2 if radius > 6 else 0)
        context.painter.setBrush(QColor(self.colour))
        for x, y in centers:
            context.painter.drawEllipse(QPointF(x, y), radius, radius)
        if self.letter and radius > 9:
            is_light = context.theme.get_color("paper").lightnessF() > 0.5
            for x, y in centers:
                context.draw_text(x, y, self.letter, "text" if is_light else "paper", 0.5, int(radius), bold=True)
