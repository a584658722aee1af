"""Plots, marks, formatting and task checks that several lessons share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lsqgui.arrays import Indices
from lsqgui.data.points import Points, PointStatus
from lsqgui.document.view import View
from lsqgui.fitting.result import Curve
from lsqgui.fitting.textbook.line import SimpleRegression
from lsqgui.fitting.textbook.loss_surface import LossSurface
from lsqgui.i18n import N_, _
from lsqgui.lessons.framework.algebra import Term, make_symbol, name_term, sum_terms
from lsqgui.lessons.framework.inputs import StepInputs
from lsqgui.lessons.framework.step import NOTATION, Choice, Handle, Task
from lsqgui.plot.core.hover import get_row_key
from lsqgui.plot.core.theme import ColorRole
from lsqgui.plot.figures.axes import Axis, Plot
from lsqgui.plot.legend.card import LegendEntry
from lsqgui.plot.marks.basic import Cross, Label, Mark, Path, Segments
from lsqgui.plot.marks.highlight import Highlight
from lsqgui.plot.marks.scatter_layer import ScatterLayer
from lsqgui.report.numbers import format_number

CENTER_X = Choice(
    "centre", N_("Origin of x"), (N_("x as it is"), N_("x centred")), lambda inputs: inputs.is_far_from_origin
)
VERTICAL_ELLIPSIS = "⋮"
_LABEL_SIZE = 0.17, 0.06
"""The width and height of a short numeric label, as fractions of the canvas."""
_LABEL_DIRECTIONS = (1, 1), (1, -1), (-1, 1), (-1, -1)


def join_readouts(*parts: str) -> str:
    """Join `parts` into one line of text with wide gaps."""
    return "     ".join(parts)


def build_scatter_layer(inputs: StepInputs) -> ScatterLayer:
    """Return the scatter layer of the points, which residual overlays need."""
    return ScatterLayer.from_series_data(inputs.series_data, "canvas" if inputs.medium == "window" else "export")


def place_labels(labels: Sequence[Label], view: View, points: Points) -> list[Label]:
    """Offset each label in the first diagonal direction that overlaps no point or label. Drop it if there is none."""
    placed, centers = [], list[tuple[float, float]]()
    width, height = _LABEL_SIZE[0] * view.width, _LABEL_SIZE[1] * view.height
    for label in labels:
        for dx, dy in _LABEL_DIRECTIONS:
            if not view.left <= label.x + dx * width <= view.right:
                continue
            x, y = label.x + dx * width * 0.55, label.y + dy * height * 0.55
            is_covered = (np.abs(points.x - x) < width / 2) & (np.abs(points.y - y) < height / 2)
            if not is_covered.any() and all(
                abs(x - other_x) >= width or abs(y - other_y) >= height for other_x, other_y in centers
            ):
                placed.append(replace(label, direction=(dx, dy)))
                centers.append((x, y))
                break
    return placed


@dataclass(frozen=True)
class Excerpt:
    """A small subset of the used rows, for figures that show points individually."""

    rows: Indices
    points: Points
    selected_indices: list[int]
    """The indices into `rows` of the selected points."""
    total_count: int
    """The number of used rows in the series."""

    @classmethod
    def from_inputs(cls, inputs: StepInputs, max_rows: int) -> Excerpt:
        """Take all used rows if they fit in `max_rows`, else the first `max_rows` − 1.

        If the first selected row comes after these, it replaces the last one.
        """
        inputs.require_points()
        sample, total_count = inputs.series_data, inputs.series_data.n
        count = max_rows if total_count <= max_rows else max_rows - 1
        rows = np.flatnonzero(sample.get_points(slice(1000)).status == PointStatus.USED)[:count]
        if len(rows) < min(count, total_count):
            rows = sample.find_indices(PointStatus.USED)[:count]
        selected = inputs.selection[:1000]
        selected = selected[sample.get_points(selected).status == PointStatus.USED]
        if len(selected) and selected[0] > rows[-1]:
            rows[-1] = selected[0]
        return cls(rows, sample.get_points(rows), np.flatnonzero(np.isin(rows, selected)).tolist(), total_count)

    @property
    def is_complete(self) -> bool:
        """Whether `rows` holds every used row."""
        return len(self.rows) == self.total_count

    @property
    def keys(self) -> list[str]:
        """The hover key of each row."""
        return [get_row_key(row) for row in self.rows.tolist()]

    def highlight_residuals(self, curve: Curve, squares: bool, *keys: str) -> list[Mark]:
        """Return a highlight of each residual from `curve`, or of its square, activated by its row key or `keys`."""
        x, y = self.points.x, self.points.y
        sides = np.where(curve.slope(x) >= 0, 1, -1) * squares
        records = zip(self.keys, x.tolist(), y.tolist(), curve(x).tolist(), sides.tolist(), strict=True)
        return [
            Highlight((key, *keys), (point_x, point_y), (point_x, fitted), square_side=side)
            for key, point_x, point_y, fitted, side in records
        ]

    def build_sum(self, latex: str, terms: Sequence[Term], value: float, *keys: str) -> Term:
        """Return a Σ over all points, named `latex`: one of `terms` per row, plus a remainder that totals `value`."""
        terms = [term.with_keys(key) for term, key in zip(terms, self.keys, strict=True)]
        if not self.is_complete:
            terms.append(make_symbol(r"\cdots", value - sum_terms(terms).value, digits=terms[0].digits))
        return name_term(latex, sum_terms(terms), *keys)

    @property
    def remark(self) -> str:
        """A note of how many points are shown, or "" if all are."""
        return (
            ""
            if self.is_complete
            else _("{shown} of the {n} points are shown.", shown=len(self.rows), n=self.total_count)
        )

    def append_ellipsis(self, cells: list[list[str]]) -> list[list[str]]:
        """Return `cells`, with a final row of ellipses if points are omitted."""
        return cells if self.is_complete else [*cells, [VERTICAL_ELLIPSIS] * len(cells[0])]


class ParameterPlane:
    """The (a, b) plane of lines: slope a horizontally, and the height b at x = `origin` vertically."""

    def __init__(self, inputs: StepInputs, regression: SimpleRegression) -> None:
        self.inputs, self.regression = inputs, regression
        self.origin = regression.mean[0] if inputs[CENTER_X] and regression.n else 0.0

    @cached_property
    def surface(self) -> LossSurface:
        return self.regression.build_loss_surface(self.origin)

    @property
    def manual_position(self) -> tuple[float, float]:
        """The (a, b) of the manual line."""
        manual_line = self.inputs.analysis.manual_line
        return manual_line.slope, manual_line.y1 + manual_line.slope * (self.origin - manual_line.x1)

    @property
    def handle(self) -> Handle:
        """The handle that drags the manual line."""
        manual_line = self.inputs.analysis.manual_line
        return Handle(self.manual_position, lambda a, b: manual_line.move_through(self.origin, b, a))

    def compute_view(self, *positions: tuple[float, float]) -> View:
        """Return a view around a horizontal line and `positions`.

        It is independent of the manual line, so that it does not move during a drag.
        """
        canvas_view = self.inputs.view
        max_slope = 1.5 * canvas_view.height / canvas_view.width
        center_y = (canvas_view.top + canvas_view.bottom) / 2
        distance = abs((canvas_view.left + canvas_view.right) / 2 - self.origin)
        height_margin = 0.5 * canvas_view.height + (0 if self.inputs[CENTER_X] else max_slope * distance)
        slopes, heights = zip((0.0, center_y), *positions, strict=True)
        return View.from_limits(
            min(slopes) - max_slope * 0.65,
            max(slopes) + max_slope * 0.65,
            min(heights) - height_margin * 0.7,
            max(heights) + height_margin * 0.7,
        )

    def build_plot(self, view: View, marks: Sequence[Mark], legend: Sequence[LegendEntry] = ()) -> Plot:
        """Return a plot of `marks` with axis titles for a and b."""
        y_title = _("height at x̄") if self.inputs[CENTER_X] else _("intercept b")
        return Plot(view, marks, Axis(_("slope a")), Axis(y_title), legend_entries=legend)

    def draw_contour(self, distance: float, color: ColorRole, width: float = 1.0, opacity: float = 1.0) -> Mark:
        """Return the contour f = min f + `distance`²: an ellipse, or two parallel lines if x is constant."""
        surface = self.surface
        if surface.sqrt_sxx:
            return Path(*surface.compute_contour(distance), color, width, opacity=opacity)
        heights = surface.mean_y + distance / surface.sqrt_weight_sum * np.array([-1, 1])
        return Segments(0, heights, 1, -surface.mean_x_offset, color, width, opacity, is_infinite=True)

    def draw_contours(self, view: View) -> list[Mark]:
        """Return evenly spaced contours that fill `view`, and a marker at the minimum."""
        surface = self.surface
        spacing = surface.sqrt_sxx * view.width / 12 or surface.sqrt_weight_sum * view.height / 12
        contours = [self.draw_contour(spacing * k, "y_on_x", opacity=round(0.8 - 0.08 * k, 2)) for k in range(1, 8)]
        return [
            *contours,
            Cross(*surface.minimum, "y_on_x") if surface.sqrt_sxx else self.draw_contour(0, "y_on_x", 2.2),
        ]


def compute_manual_loss(inputs: StepInputs) -> float:
    """Return f = Σe² for the manual line."""
    return inputs.regression.compute_loss(inputs.analysis.manual_line)


def is_near_optimum(inputs: StepInputs) -> bool:
    """Return whether the manual line's f is within 2% of the minimum, plus one squared pixel per point."""
    pixel = inputs.view.height / 300
    return compute_manual_loss(inputs) <= 1.02 * inputs.fit.sse + inputs.series_data.n * pixel * pixel


def format_loss_feedback(inputs: StepInputs) -> str:
    """Return the progress message for a task that minimizes f."""
    return _("Your f is {mine}; it can be made smaller.", mine=format_number(compute_manual_loss(inputs)))


def make_derivation_task(goal: str, success_message: str) -> Task:
    """Return a task that is met when every equation is visible in numeric notation."""
    return Task(
        goal=goal,
        is_met=lambda inputs: (
            bool(inputs.equations) and inputs.visible_equation_count == len(inputs.equations) and bool(inputs[NOTATION])
        ),
        success_message=success_message,
        hint=N_("Press Next line until every line is there, then choose “my numbers”."),
    )


def format_coefficients(slope: float, intercept: float) -> str:
    """Return the readout "a = `slope`,  b = `intercept`"."""
    return f"a = {format_number(slope)},  b = {format_number(intercept)}"
