"""The loss surface f(a, b), drawn as labeled contours and as a 3D wireframe."""

import math

import numpy as np
from numpy.typing import ArrayLike

from lsqgui.arrays import Floats
from lsqgui.document.view import View
from lsqgui.fitting.textbook.loss_surface import UNIT_CIRCLE
from lsqgui.i18n import _
from lsqgui.lessons.shared.components import ParameterPlane
from lsqgui.plot.figures.axes import Plot
from lsqgui.plot.marks.basic import Arrow, Cross, Dots, Label, Mark, Path, Segments
from lsqgui.report.numbers import format_number

_CONTOUR_COUNT = 4
_FORESHORTENING = 0.36
"""The scale of the ground plane's depth axis on the screen."""


def compute_min_loss(plane: ParameterPlane) -> float:
    """Return the minimum of f, the residual sum of squares of the least-squares line."""
    return plane.regression.compute_sums_of_squares(centered=True)[2]


def compute_outer_distance(plane: ParameterPlane) -> float:
    """Return √(f − min f) on the outermost contour."""
    view = plane.compute_view(plane.surface.minimum)
    return 0.5 * (plane.surface.sqrt_sxx * view.width or plane.surface.sqrt_weight_sum * view.height)


def compute_contour_view(plane: ParameterPlane) -> View:
    """Return a view that contains every contour and its label."""
    if not plane.surface.sqrt_sxx:
        return plane.compute_view(plane.surface.minimum)
    slopes, heights = plane.surface.compute_contour(compute_outer_distance(plane))
    return View.from_padded_bounds(slopes.min(), slopes.max() + np.ptp(slopes) / 12, heights.min(), heights.max(), 0.05)


def _compute_levels(plane: ParameterPlane) -> list[tuple[float, float]]:
    """Return (f, √(f − min f)) for each contour, with f rounded for its label."""
    min_loss, levels = compute_min_loss(plane), []
    for distance in (compute_outer_distance(plane) * np.arange(1, _CONTOUR_COUNT + 1) / _CONTOUR_COUNT).tolist():
        if 0 < distance * distance < math.inf and math.isfinite(min_loss):
            level = round(min_loss + distance * distance, -math.floor(math.log10(distance) * 2 - 0.5))
            levels.append((level, math.sqrt(max(level - min_loss, 0))))
    return levels


def draw_labeled_contours(plane: ParameterPlane, show_labels: bool) -> list[Mark]:
    """Return the contours and a marker at the minimum. `show_labels` adds each contour's value of f."""
    surface, levels = plane.surface, _compute_levels(plane)
    marks = [plane.draw_contour(distance, "y_on_x", opacity=0.6) for _level, distance in levels]
    if not surface.sqrt_sxx:
        return [*marks, plane.draw_contour(0, "y_on_x", 2.2)]
    for level, distance in levels if show_labels else ():
        a, b = surface.from_orthonormal(np.array(distance), np.array(0.0))
        marks.append(Label(float(a), float(b), format_number(level, 6), "y_on_x", (1, -0.3)))
    return [*marks, Cross(*surface.minimum, "y_on_x")]


def plot_loss_surface(plane: ParameterPlane, azimuth: float) -> Plot:
    """Return a wireframe of f over (a, b), rotated by `azimuth` radians. x must not be constant."""
    surface = plane.surface
    min_loss = np.float64(compute_min_loss(plane))
    outer_distance = np.float64(compute_outer_distance(plane))
    center = surface.minimum
    half_ranges = [np.ptp(values) / 2 for values in surface.compute_contour(float(outer_distance))]
    cos, sin = math.cos(azimuth), math.sin(azimuth)

    def project_ground(u: ArrayLike, v: ArrayLike) -> tuple[Floats, Floats]:
        u, v = np.asarray(u), np.asarray(v)
        return u * cos - v * sin, _FORESHORTENING * (u * sin + v * cos)

    def project_surface(a: Floats | float, b: Floats | float, distance: Floats | float) -> tuple[Floats, Floats]:
        x, y = project_ground((a - center[0]) / half_ranges[0], (b - center[1]) / half_ranges[1])
        return x, y + 1.7 * (min_loss + distance * distance) / (min_loss + outer_distance * outer_distance)

    ground = project_ground([-1, 1, 1, -1], [-1, -1, 1, 1])
    corner, end_a, _opposite, end_b = zip(ground[0].tolist(), ground[1].tolist(), strict=True)
    marks: list[Mark] = [Path(*ground, "muted", 0.5, 0.07)]
    for name, end in (("a", end_a), ("b", end_b), ("f", (corner[0], corner[1] + 2))):
        marks += [Arrow(corner, end, "muted", 1.2), Label(*end, name, font_size_offset=2)]
    distances = np.append(np.linspace(0, outer_distance, 11), np.nan)  # NaN separates the meridians
    meridians = np.outer(UNIT_CIRCLE[:-1:6], distances).ravel()
    marks.append(
        Path(
            *project_surface(*surface.from_orthonormal(meridians.real, meridians.imag), np.abs(meridians)),
            "y_on_x",
            1,
            opacity=0.3,
        )
    )
    for _level, distance in _compute_levels(plane):
        marks.append(Path(*project_surface(*surface.compute_contour(distance), distance), "y_on_x", 1, 0.07))
    manual_distance = surface.compute_distance(*plane.manual_position)
    x, y = project_surface(*plane.manual_position, manual_distance)
    ground_y = project_ground(*((plane.manual_position[k] - center[k]) / half_ranges[k] for k in (0, 1)))[1]
    marks += [
        Cross(*project_surface(*center, 0.0), "y_on_x"),
        Path(*project_surface(*surface.compute_contour(manual_distance), manual_distance), "guess", 2),
        Segments(x, ground_y, 0, y - ground_y, "guess", 1.5, dashed=False),
        Dots(x, y, "guess", 3.5),
    ]
    title = _("The bowl (drag to turn it)") if plane.inputs.medium == "window" else _("The bowl")
    return Plot(View(-1.55, 1.55, -0.6, 2.5), marks, title=title)
