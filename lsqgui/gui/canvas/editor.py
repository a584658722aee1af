"""Hit testing and editing operations shared by the canvas's mouse and keyboard handlers. Positions are in pixels."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from PySide6.QtCore import QLineF, QPointF

from lsqgui.analysis.fitted_series import FittedSeries
from lsqgui.arrays import Floats, Indices, Mask
from lsqgui.data.extraction import list_point_columns
from lsqgui.data.points import PointStatus
from lsqgui.data.table import Column
from lsqgui.document.view import View
from lsqgui.editing import points as point_commands
from lsqgui.editing import rows as row_commands
from lsqgui.editing.edits import Replace
from lsqgui.editing.points import PointMove
from lsqgui.editing.workspace import Workspace
from lsqgui.fitting.models.manual_line import ManualLine
from lsqgui.fitting.models.polynomial import convert_manual_line
from lsqgui.gui.status import StatusAction, StatusLine
from lsqgui.i18n import _
from lsqgui.plot.core.axes_transform import AxesTransform
from lsqgui.plot.marks.scatter_layer import MAX_MARKER_COUNT
from lsqgui.report.numbers import compute_decimal_exponent

HANDLE_RADIUS = 9
_LINE_HIT_DISTANCE_PIXELS = 6
_POINT_HIT_DISTANCE_PIXELS = 10
"""Half the side of the square around the pointer in which a point counts as hit."""


def _find_nearby_points(transform: AxesTransform, x: Floats, y: Floats, position: QPointF) -> tuple[Indices, Floats]:
    """Return the indices of the points (`x`, `y`) within the hit distance of `position`, and their pixel distances."""
    (x, y), transform = transform.to_coordinates(x, y), transform.linear
    pointer_x, pointer_y, (dx, dy) = (
        transform.pixel_to_x(position.x()),
        transform.pixel_to_y(position.y()),
        transform.pixel_size,
    )
    is_near = x >= pointer_x - _POINT_HIT_DISTANCE_PIXELS * dx
    is_near &= x <= pointer_x + _POINT_HIT_DISTANCE_PIXELS * dx
    is_near &= y >= pointer_y - _POINT_HIT_DISTANCE_PIXELS * dy
    is_near &= y <= pointer_y + _POINT_HIT_DISTANCE_PIXELS * dy
    indices = np.flatnonzero(is_near)
    return indices, np.hypot((x[indices] - pointer_x) / dx, (y[indices] - pointer_y) / dy)


def find_nearest_point(transform: AxesTransform, x: Floats, y: Floats, position: QPointF) -> int | None:
    """Return the index of the point (`x`, `y`) nearest to the pixel `position`, or None if none is in hit distance."""
    indices, distances = _find_nearby_points(transform, x, y, position)
    return int(indices[np.argmin(distances)]) if len(indices) else None


def _get_plot_coordinates(fitted: FittedSeries) -> tuple[Floats, Floats]:
    return fitted.get_plotted_x(fitted.data.points), fitted.data.points.y


def _compute_membership_mask(fitted: FittedSeries, indices: Indices) -> Mask:
    """Return which of the points at `indices` belong to `fitted`, and not to another group of the same columns."""
    return np.asarray(fitted.data.points.status[indices] != PointStatus.OTHER_GROUP.value)


class CanvasEditor:
    """Translates pixel positions into edits of `workspace` and changes of the view.

    An instance serves one gesture, so `axes_transform` stays as it was when the gesture began. `grid_steps` are the x
    and y tick intervals that snapping rounds to, and `set_view` applies a pan or zoom.
    """

    def __init__(
        self,
        workspace: Workspace,
        status: StatusLine,
        transform: AxesTransform,
        grid_steps: tuple[float, float],
        set_view: Callable[[View], None],
        shows_manual_line: bool,
    ) -> None:
        self._set_view, self.shows_manual_line = set_view, shows_manual_line
        self.workspace, self._status, self.axes_transform, self.grid_steps = workspace, status, transform, grid_steps

    def find_point(self, position: QPointF) -> tuple[int, int] | None:
        """Return (series index, point index) of the point at `position`, or None. The current series wins a tie."""
        analysis, candidates = self.workspace.analysis, []
        search_cache: dict[object, tuple[Indices, Floats]] = {}
        for fitted in analysis.series:
            # Groups of the same columns need only one search.
            key = (
                fitted.index
                if fitted.plots_observed_vs_fitted
                else (fitted.data.series.x, fitted.data.series.y_columns)
            )
            if key not in search_cache:
                search_cache[key] = _find_nearby_points(self.axes_transform, *_get_plot_coordinates(fitted), position)
            indices, distances = search_cache[key]
            is_visible = _compute_membership_mask(fitted, indices)
            if analysis.display.means and fitted.replicates:  # the means are drawn instead of the fitted replicates
                is_visible &= fitted.data.points.status[indices] != PointStatus.USED.value
            if len(visible_indices := np.flatnonzero(is_visible)):
                nearest_index = visible_indices[np.argmin(distances[visible_indices])]
                candidates.append(
                    (
                        distances[nearest_index],
                        fitted is not analysis.current,
                        fitted.index,
                        int(indices[nearest_index]),
                    )
                )
        return min(candidates)[2:] if candidates else None

    def find_current_point(self, position: QPointF) -> int | None:
        """Return the index of the point at `position` if it belongs to the current series, and otherwise None."""
        point = self.find_point(position)
        return point[1] if point and point[0] == self.workspace.document.current_index else None

    def find_points_in_rect(self, corner: QPointF, opposite: QPointF) -> Indices:
        """Return the indices of the current series' points in the rectangle from `corner` to `opposite`."""
        (left, right), (top, bottom) = sorted([corner.x(), opposite.x()]), sorted([corner.y(), opposite.y()])
        fitted = self.workspace.analysis.current
        (x, y), transform = (
            self.axes_transform.to_coordinates(*_get_plot_coordinates(fitted)),
            self.axes_transform.linear,
        )
        indices = np.flatnonzero(
            (x >= transform.pixel_to_x(left))
            & (x <= transform.pixel_to_x(right))
            & (y >= transform.pixel_to_y(bottom))
            & (y <= transform.pixel_to_y(top))
        )
        return indices[_compute_membership_mask(fitted, indices)]

    def set_current_series(self, index: int) -> None:
        """Clear the selection, and make the series at `index` the current one."""
        self.workspace.select_rows([])
        self.workspace.update_view_settings(current=index)
        self._status.show_message(_("The current series is now “{name}”.", name=self.workspace.analysis.current.name))

    def round_axis_value(self, coordinate: float, axis: int) -> Floats:
        """Return the value that `axis` (0 for x, 1 for y) displays at the view `coordinate`, as a 1-element array.

        The value is rounded to the grid if snapping is on, and to the resolution of one pixel.
        """
        scale, snap = self.axes_transform.scales[axis], self.workspace.document.display.snap
        if snap and not scale.log:
            coordinate = round(coordinate / self.grid_steps[axis]) * self.grid_steps[axis]
        value = float(scale.coordinate_to_displayed(np.array(coordinate)))
        step = (
            value if snap and scale.log else scale.compute_displayed_step(value, self.axes_transform.pixel_size[axis])
        )
        return np.array([round(value, -compute_decimal_exponent(step)) + 0.0])

    def get_axis_values(self, position: QPointF) -> tuple[Floats, Floats]:
        """Return the rounded x and y that the axes display at `position`."""
        x, y = self.axes_transform.linear.pixel_to_x(position.x()), self.axes_transform.linear.pixel_to_y(position.y())
        return self.round_axis_value(x, 0), self.round_axis_value(y, 1)

    def get_data_values(self, position: QPointF) -> tuple[Floats, Floats]:
        """Return the rounded x and y at `position` in the coordinates of the fit, after the model's transforms."""
        (x, y), (x_scale, y_scale) = self.get_axis_values(position), self.axes_transform.scales
        return x_scale.inverted_transform.apply(x), y_scale.inverted_transform.apply(y)

    @property
    def computed_column(self) -> Column | None:
        """The first x or y column of the current series that has a formula, or None."""
        document = self.workspace.document
        columns = (
            document.table.columns[index] for index in (*document.current_series.x, *document.current_series.y_columns)
        )
        return next((column for column in columns if column.formula), None)

    @property
    def is_dense(self) -> bool:
        """Whether the current series has too many points to be drawn as individual dots."""
        return self.workspace.analysis.current.data.point_count > MAX_MARKER_COUNT

    @property
    def can_move(self) -> bool:
        """Whether points can be added or moved: they are unlocked, with one predictor and no computed x or y."""
        document = self.workspace.document
        return not document.display.locked and len(document.current_series.x) == 1 and not self.computed_column

    def show_refusal_reason(self) -> None:
        """Show in the status bar why `can_move` is false."""
        if len(self.workspace.document.current_series.x) > 1:
            self._status.show_message(
                _("With several predictors a place here is not one row. Edit points in the table.")
            )
        elif column := self.computed_column:
            text = _("“{name}” is computed, so points cannot be added or moved here. Edit its inputs in the table.")
            self._status.show_message(text.format(name=column.label))
        else:
            self.show_lock_message()

    def show_lock_message(self, *actions: StatusAction) -> None:
        """Show in the status bar that the points are locked, with buttons for `actions` and for Unlock."""
        unlock_action = (_("Unlock"), lambda: self.workspace.update_view_settings(locked=False))
        self._status.show_message(_("The points are locked, so a click only selects."), *actions, unlock_action)

    def select_points(self, indices: Indices) -> None:
        """Select the points at `indices`, and show a status bar button that toggles their exclusion."""
        workspace = self.workspace
        workspace.select_points(indices)
        exclude_action = (_("Leave out or take back"), lambda: point_commands.toggle_selection_exclusion(workspace))
        if not len(indices):
            self._status.show_message()
        elif workspace.document.display.locked:
            self.show_lock_message(exclude_action)
        else:
            self._status.show_message(_("Selected: {count}", count=len(indices)), exclude_action)

    def add_point(self, position: QPointF) -> bool:
        """Add a point at `position`. Return whether it was added; if not, the status bar gives the reason."""
        if not self.can_move:
            self.show_refusal_reason()
            return False
        new_row = point_commands.build_rows_at(self.workspace.analysis.current.data, *self.get_data_values(position))
        if new_row is None:
            self._status.show_message(_("No value gives that place under this transform."))
            return False
        row_commands.append_rows(self.workspace, new_row)
        series = self.workspace.document.current_series
        if any(np.isnan(new_row[column][0]) for column in list_point_columns(new_row.columns, series, series.y)):
            self._status.show_message(
                _("The new point joins the fit once it has its σ or weight. Type that in the table.")
            )
        return True

    def remove_points(self, indices: Indices | None = None) -> None:
        """Delete the points at `indices`, or the selection if `indices` is None, unless the points are locked."""
        if self.workspace.document.display.locked:
            self.show_lock_message()
        elif indices is None:
            point_commands.delete_selection(self.workspace)
        else:
            point_commands.delete_points(self.workspace, indices)

    def move_points(self, move: PointMove, anchor_index: int, shift: QPointF) -> None:
        """Preview the points of `move` translated by `shift` pixels.

        The point at `anchor_index` lands on a rounded value, and the others keep their offsets from it.
        """
        new_values = []
        for axis, (values, pixel_shift) in enumerate(((move.points.x, shift.x()), (move.points.y, -shift.y()))):
            if pixel_shift:
                scale = self.axes_transform.scales[axis]
                coordinates = scale.to_coordinate(values)
                if not np.isfinite(coordinates).all():  # outside the domain of a logarithmic axis
                    return
                anchor = coordinates[anchor_index] + pixel_shift * self.axes_transform.pixel_size[axis]
                target = scale.inverted_transform.apply(self.round_axis_value(anchor, axis))
                values = scale.to_value(coordinates + (scale.to_coordinate(target) - coordinates[anchor_index]))
                values[anchor_index] = target[0]
            new_values.append(values)
        if edit := move.build_edit(new_values[0], new_values[1]):
            self.workspace.preview(edit)

    def get_visible_manual_line(self) -> ManualLine | None:
        """Return the manual line with both handles inside the view, or None if the line is hidden or out of view.

        If either handle is outside, they are moved along the line to 20% and 80% of its visible span.
        """
        if not self.shows_manual_line:
            return None
        manual_line, transform = self.workspace.analysis.manual_line, self.axes_transform
        handles_x, handles_y = np.array([manual_line.x1, manual_line.x2]), np.array([manual_line.y1, manual_line.y2])
        if transform.contains_points(handles_x, handles_y).all():
            return manual_line
        with np.errstate(all="ignore"), suppress(ValueError, IndexError):
            start, end = self._find_visible_pixel_span(manual_line)
            x = transform.pixel_to_x(start + (end - start) * np.array([0.2, 0.8]))
            return ManualLine(*np.column_stack([x, convert_manual_line(manual_line)(x)]).ravel().tolist())
        return None

    def _find_visible_pixel_span(self, manual_line: ManualLine) -> tuple[float, float]:
        """Return the first and last horizontal pixel where `manual_line` is visible. Raise IndexError if none."""
        transform = self.axes_transform
        if transform.is_linear:
            x, y, dx, dy = np.array([[manual_line.x1], [manual_line.y1], [1.0], [manual_line.slope]])
            start, _top, end, _bottom = transform.clip_lines(x, y, dx, dy, t_range=(-np.inf, np.inf))
            return start[0], end[0]
        pixels = np.arange(transform.left, transform.right, dtype=float)
        visible_pixels = pixels[
            transform.contains_points(
                transform.pixel_to_x(pixels), convert_manual_line(manual_line)(transform.pixel_to_x(pixels))
            )
        ]
        return visible_pixels[0], visible_pixels[-1]

    def is_on_manual_line(self, position: QPointF) -> bool:
        """Return whether `position` is within the hit distance of the manual line."""
        if not self.shows_manual_line:
            return False
        pixels_x = position.x() + np.linspace(-_LINE_HIT_DISTANCE_PIXELS, _LINE_HIT_DISTANCE_PIXELS, 13)
        x = self.axes_transform.pixel_to_x(pixels_x)
        with np.errstate(all="ignore"):
            offsets_y = (
                self.axes_transform.to_pixels(x, convert_manual_line(self.workspace.analysis.manual_line)(x))[1]
                - position.y()
            )
        return bool(
            np.hypot(pixels_x - position.x(), offsets_y).min() <= _LINE_HIT_DISTANCE_PIXELS
            or offsets_y[0] * offsets_y[-1] < 0
        )

    def move_manual_line(self, manual_line: ManualLine, start: QPointF, position: QPointF) -> None:
        """Preview `manual_line` translated from the pixel `start` to `position`, keeping its slope."""
        dx, dy = (
            self.axes_transform.pixel_to_x(position.x()) - self.axes_transform.pixel_to_x(start.x()),
            self.axes_transform.pixel_to_y(position.y()) - self.axes_transform.pixel_to_y(start.y()),
        )
        with suppress(ValueError):
            self.workspace.preview(
                Replace(
                    {"guess": manual_line.move_through(manual_line.x1 + dx, manual_line.y1 + dy, manual_line.slope)}
                )
            )

    def get_handle_positions(self) -> list[QPointF]:
        """Return the pixel positions of the manual line's two handles, or an empty list if it is not visible."""
        manual_line = self.get_visible_manual_line()
        ends = ((manual_line.x1, manual_line.y1), (manual_line.x2, manual_line.y2)) if manual_line else ()
        return [QPointF(self.axes_transform.x_to_pixel(x), self.axes_transform.y_to_pixel(y)) for x, y in ends]

    def find_handle(self, position: QPointF) -> int | None:
        """Return the index of the manual line's handle at `position`, or None."""
        return next(
            (
                index
                for index, handle in enumerate(self.get_handle_positions())
                if QLineF(handle, position).length() <= HANDLE_RADIUS
            ),
            None,
        )

    def move_handle(self, manual_line: ManualLine, handle_index: int, position: QPointF) -> None:
        """Preview `manual_line` with the handle at `handle_index` (0 or 1) moved to `position`."""
        coordinates = [manual_line.x1, manual_line.y1, manual_line.x2, manual_line.y2]
        coordinates[2 * handle_index : 2 * handle_index + 2] = (
            float(value[0]) for value in self.get_data_values(position)
        )
        with suppress(ValueError):  # both handles have the same x, so the slope is undefined
            self.workspace.preview(Replace({"guess": ManualLine(*coordinates)}))

    def _set_view_limits(self, *limits: float) -> None:
        self._set_view(View.from_limits(*limits))

    def pan_view(self, shift: QPointF) -> None:
        """Translate the view so that its contents move by `shift` pixels."""
        view = self.axes_transform.view
        dx, dy = shift.x() * self.axes_transform.pixel_size[0], shift.y() * self.axes_transform.pixel_size[1]
        self._set_view_limits(view.left - dx, view.right - dx, view.bottom + dy, view.top + dy)

    def zoom_view(self, factor: float, position: QPointF) -> None:
        """Magnify the view by `factor` about the pixel `position`."""
        view = self.axes_transform.view
        x, y = self.axes_transform.linear.pixel_to_x(position.x()), self.axes_transform.linear.pixel_to_y(position.y())
        self._set_view_limits(
            *(
                center + (limit - center) / factor
                for center, limit in ((x, view.left), (x, view.right), (y, view.bottom), (y, view.top))
            )
        )
