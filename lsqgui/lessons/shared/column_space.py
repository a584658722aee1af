"""A 3D drawing of y and the column space of X = [x 1]. Lengths and angles are exact for any number of points."""

import math
from collections.abc import Sequence

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.document.view import View
from lsqgui.fitting.models.manual_line import ManualLine
from lsqgui.fitting.textbook.linear_algebra import OrthonormalCoordinates
from lsqgui.i18n import N_
from lsqgui.lessons.framework.inputs import Settings, StepInputs
from lsqgui.lessons.framework.step import Choice, Handle, Slider
from lsqgui.lessons.shared.camera import ORIGIN, Camera
from lsqgui.plot.figures.axes import Plot
from lsqgui.plot.marks.basic import Mark
from lsqgui.plot.marks.highlight import Highlight
from lsqgui.report.numbers import format_number

AZIMUTH = Slider("orbit", N_("Turn"), (-180, 180), -25, integer=True)
ELEVATION = Slider("elevation", N_("Tilt"), (10, 60), 28, integer=True)
_DEGREES_PER_UNIT = 70
_GROUND_RADIUS = 0.72


def _get_default_centering(inputs: StepInputs) -> int:
    """Return the index in `CENTERING` that centers the coordinates that are far from 0."""
    view = inputs.view
    return 2 if abs(view.top + view.bottom) > 4 * view.height else int(inputs.is_far_from_origin)


CENTERING = Choice(
    "origins", N_("Origin"), (N_("as it is"), N_("x centred"), N_("x and y centred")), _get_default_centering
)


class ColumnSpace:
    """The vectors 1, x, y and ŷ in orthonormal coordinates scaled to |y| = 1, and the marks that draw them."""

    def __init__(self, inputs: StepInputs, focus: float = 0.55) -> None:
        """Center the drawn plane at `focus`·ŷ."""
        self.inputs, self.fit, coordinates = inputs, inputs.fit, inputs.regression.coordinates
        self.is_x_centered, self.is_y_centered = inputs[CENTERING] > 0, inputs[CENTERING] == 2
        x, y = coordinates.x * [not self.is_x_centered, 1, 1], coordinates.y * [not self.is_y_centered, 1, 1]
        self.unit = math.hypot(*y) or float(coordinates.one[0]) * inputs.view.height
        self.one, self.x, self.y = coordinates.one / self.unit, x / self.unit, y / self.unit
        self.fitted = OrthonormalCoordinates.project(self.y)
        self.center = focus * self.fitted
        self.y_offset = inputs.regression.mean[1] if self.is_y_centered else 0.0
        # With y centered, ŷ is parallel to x − x̄, which would point away from the camera.
        self.camera = Camera(inputs[AZIMUTH] - 50 * self.is_y_centered, inputs[ELEVATION])

    @property
    def x_name(self) -> str:
        return "(x − x̄)" if self.is_x_centered else "x"

    def format_name(self, name: str) -> str:
        """Return `name`, followed by "− ȳ" if y is centered."""
        return f"{name} − ȳ" if self.is_y_centered else name

    @property
    def manual_vector(self) -> Floats:
        """Xc, where c holds the coefficients of the manual line."""
        manual_line = self.inputs.analysis.manual_line
        height = manual_line.y1 + manual_line.slope * (self.inputs.regression.mean[0] - manual_line.x1)
        return np.array([(height - self.y_offset) * self.one[0], manual_line.slope * self.x[1], 0.0])

    def unproject_to_line(self, screen_x: float, screen_y: float) -> ManualLine:
        """Return the manual line whose Xc is at the given screen coordinates."""
        along_one, along_x, _height = self.camera.unproject(screen_x, screen_y)
        height, slope = float(along_one / self.one[0]) + self.y_offset, float(along_x / self.x[1])
        return self.inputs.analysis.manual_line.move_through(self.inputs.regression.mean[0], height, slope)

    def make_line_handle(self, panel: int = 0) -> Handle:
        """Return the handle that drags Xc, for the plot at index `panel`."""
        return Handle(self.camera.project_point(self.manual_vector), self.unproject_to_line, panel)

    def make_orbit_handle(self) -> Handle:
        """Return the handle that rotates the camera."""
        azimuth, elevation = self.inputs[AZIMUTH], self.inputs[ELEVATION]

        def rotate(screen_x: float, screen_y: float) -> Settings:
            return {
                AZIMUTH.key: (azimuth + screen_x * _DEGREES_PER_UNIT + 180) % 360 - 180,
                ELEVATION.key: ELEVATION.coerce(elevation - screen_y * _DEGREES_PER_UNIT),
            }

        return Handle((0, 0), rotate, relative=True)

    def draw_ground(self) -> list[Mark]:
        """Return the disc that represents the span of 1 and x."""
        return self.camera.draw_ground(self.center, _GROUND_RADIUS)

    def draw_basis(self) -> list[Mark]:
        """Return arrows for 1 and x. One that is too long or short is scaled by a power of 10, shown in its label."""
        marks: list[Mark] = []
        for vector, name, direction in ((self.one, "1", (-0.4, -1.0)), (self.x, self.x_name, (0.6, 1.0))):
            length = math.hypot(*vector)
            if 0 < length < math.inf:
                scale = 1.0 if 0.08 < length < 1.2 else float(np.power(10.0, math.floor(-math.log10(length / 0.85))))
                text = name if scale == 1 else f"{format_number(scale)}·{name}"
                marks += [
                    self.camera.draw_arrow(ORIGIN, scale * vector, "green"),
                    self.camera.draw_label(scale * vector, text, "green", direction),
                ]
        return marks

    def draw_components(self, vector: Floats, names: tuple[str, str]) -> list[Mark]:
        """Draw an in-plane `vector` as a multiple of 1 plus a multiple of x. `names` labels x's component first."""
        corner, camera = vector - self.x * (vector[1] / self.x[1]), self.camera
        marks = [camera.draw_path(ORIGIN, corner, vector, color="green", width=1.2, opacity=0.7)]
        for name, start, end, direction in (
            (names[1], ORIGIN, corner, (0.0, -1.0)),
            (names[0], corner, vector, (1.0, -1.0)),
        ):
            if math.hypot(*(end - start)) > 0.25:
                marks.append(camera.draw_label(0.25 * start + 0.75 * end, name, "green", direction, 0))
        return marks

    def draw_y(self) -> list[Mark]:
        """Return the labeled arrow for y."""
        return [
            self.camera.draw_arrow(ORIGIN, self.y, "text"),
            self.camera.draw_label(self.y, self.format_name("y"), "text", (-1, 1)),
        ]

    def draw_projection(self) -> list[Mark]:
        """Return the marks for ŷ, the residual vector e and the right angle between them."""
        camera, fitted = self.camera, self.fitted
        return [
            Highlight(["fitted"], camera.project_point(ORIGIN), camera.project_point(fitted)),
            Highlight(["misses"], camera.project_point(fitted), camera.project_point(self.y)),
            camera.draw_right_angle(fitted, float(self.y[2])),
            camera.draw_arrow(ORIGIN, fitted, "y_on_x"),
            camera.draw_arrow(fitted, self.y, "x_on_y"),
            camera.draw_label(fitted, self.format_name("ŷ"), "y_on_x", (1, 0)),
            camera.draw_label((fitted + self.y) / 2, "e", "x_on_y", (1, 0)),
        ]

    def draw_manual_line(self) -> list[Mark]:
        """Return the marks for Xc and y − Xc."""
        camera, vector = self.camera, self.manual_vector
        screen_x, screen_y = camera.project_point(vector)
        return [
            Highlight(["misses"], (screen_x, screen_y), camera.project_point(self.y)),
            camera.draw_path(ORIGIN, vector, color="guess", width=1.4),
            camera.draw_arrow(vector, self.y, "guess"),
            camera.draw_label(vector + camera.unproject(0.03, -0.025), self.format_name("Xc"), "guess", (1, -1)),
        ]

    def build_plot(self, marks: Sequence[Mark], title: str = "", height: float | None = None) -> Plot:
        """Return a plot of `marks` that contains the ground plane and `height` above it, by default that of y."""
        screen_x, screen_y = self.camera.project_point(self.center)
        top = max(0.38, 0.9 * (float(self.y[2]) if height is None else height) + 0.16)
        view = View.from_limits(
            screen_x - _GROUND_RADIUS - 0.03, screen_x + _GROUND_RADIUS + 0.03, screen_y - 0.36, screen_y + top
        )
        return Plot(view, marks, title=title, equal_scales=True)
