"""An orthographic camera that converts 3D geometry to 2D marks. The ground plane is z = 0."""

from dataclasses import dataclass

import numpy as np

from lsqgui.arrays import Floats, split_xy
from lsqgui.fitting.textbook.linear_algebra import project_to_screen, unproject_to_plane
from lsqgui.fitting.textbook.loss_surface import UNIT_CIRCLE
from lsqgui.plot.core.theme import ColorRole
from lsqgui.plot.marks.basic import Arrow, Label, Mark, Path, Segments

ORIGIN, UP = np.zeros(3), np.array([0.0, 0.0, 1.0])
_UNIT_CIRCLE_3D = np.column_stack([UNIT_CIRCLE.real, UNIT_CIRCLE.imag, np.zeros(len(UNIT_CIRCLE))])
_GRID_OFFSETS = np.linspace(-0.8, 0.8, 9)


@dataclass(frozen=True)
class Camera:
    """A viewing direction, given by `azimuth` and `elevation` in degrees."""

    azimuth: float
    elevation: float

    def project(self, *vectors: Floats) -> Floats:
        """Return the screen coordinates of `vectors`, one row each."""
        return project_to_screen(np.vstack(vectors), self.azimuth, self.elevation)

    def project_point(self, vector: Floats) -> tuple[float, float]:
        """Return the screen coordinates of one `vector`."""
        screen_x, screen_y = self.project(vector)[0].tolist()
        return screen_x, screen_y

    def unproject(self, screen_x: float, screen_y: float) -> Floats:
        """Return the point of the ground plane at the given screen coordinates."""
        return unproject_to_plane(screen_x, screen_y, self.azimuth, self.elevation)

    def draw_path(self, *vectors: Floats, color: ColorRole, width: float = 1.0, opacity: float = 1.0) -> Mark:
        """Return a polyline through `vectors`."""
        return Path(*split_xy(self.project(*vectors)), color, width, opacity=opacity, dashed=False)

    def draw_circle(
        self, center: Floats, radius: float, color: ColorRole, width: float, fill: float = 0, opacity: float = 1
    ) -> Mark:
        """Return a horizontal circle around `center`."""
        return Path(*split_xy(self.project(center + radius * _UNIT_CIRCLE_3D)), color, width, fill, opacity)

    def draw_ground(self, center: Floats, radius: float) -> list[Mark]:
        """Return a horizontal disc with grid lines."""
        half_chords = np.sqrt(1 - _GRID_OFFSETS**2)
        starts, ends = (
            self.project(
                center
                + radius
                * np.column_stack(
                    [[*_GRID_OFFSETS, *chord_ends], [*chord_ends, *_GRID_OFFSETS], np.zeros(2 * len(half_chords))]
                )
            )
            for chord_ends in (half_chords, -half_chords)
        )
        grid = Segments(*split_xy(starts), *split_xy(ends - starts), "muted", opacity=0.16)
        return [self.draw_circle(center, radius, "muted", 1.0, 0.06, 0.45), grid]

    def draw_arrow(self, start: Floats, end: Floats, color: ColorRole, width: float = 2.6) -> Mark:
        """Return an arrow from the 3D point `start` to `end`."""
        return Arrow(self.project_point(start), self.project_point(end), color, width)

    def draw_label(
        self, vector: Floats, text: str, color: ColorRole, direction: tuple[float, float], size_increment: int = 2
    ) -> Mark:
        """Return `text` beside `vector`, offset in the screen `direction`."""
        return Label(*self.project_point(vector), text, color, direction, font_size_offset=size_increment)

    def draw_right_angle(self, foot: Floats, height: float) -> Mark:
        """Return a right-angle marker between the ground plane and a vertical segment of `height` at `foot`."""
        inward = -0.05 * foot / (np.linalg.norm(foot) or 1.0)
        vertical = UP * np.clip(height, -0.05, 0.05)
        return self.draw_path(foot + inward, foot + inward + vertical, foot + vertical, color="text")
