"""Points, error bars and residuals, drawn individually or as a density depending on the point count."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lsqgui.analysis.series_data import SeriesData
from lsqgui.arrays import Floats
from lsqgui.data.points import Points
from lsqgui.fitting.result import Curve, FitResult
from lsqgui.plot.core import batch
from lsqgui.plot.core.axes_transform import MAX_PIXEL_COORDINATE, AxesTransform
from lsqgui.plot.core.render_context import RenderContext
from lsqgui.plot.core.theme import ColorRole
from lsqgui.plot.marks.basic import Segments
from lsqgui.plot.marks.density import SINGLE_POINT_OPACITY, Density

MAX_MARKER_COUNT = 3000
"""With more visible points than this, a density is drawn instead of markers."""
_SUBSAMPLE_SIZE = 150
_MIN_RADIUS_WITH_BARS = 2.4
_STRIP_GROUP_SIZE = 8
_MAX_DUPLICATE_RADIUS, _MIN_MARKER_RADIUS = 13.0, 1.7


def _interpolate_by_count(count: int, sparse: float, dense: float) -> float:
    """Interpolate in log(`count`) from `sparse` at 30 points to `dense` at `MAX_MARKER_COUNT`."""
    fraction = min(1.0, max(0.0, math.log(max(count, 1) / 30) / math.log(MAX_MARKER_COUNT / 30)))
    return round(sparse + (dense - sparse) * fraction, 2)


def compute_marker_radius(count: int) -> float:
    """Return the marker radius in pixels for a plot of `count` points."""
    return _interpolate_by_count(count, 4.6, _MIN_MARKER_RADIUS)


class ScatterLayer:
    """A mark that draws points as markers with error bars, or as a density if too many are visible."""

    _density_class = Density

    def __init__(
        self,
        count: int,
        load_points: Callable[[], Points],
        color_role: ColorRole = "point",
        cache_owner: tuple[SeriesData, str] | None = None,
    ) -> None:
        """`load_points` returns the `count` points, and is called only if they are needed.

        `cache_owner` is the series data that updates the density incrementally, and its cache key there.
        """
        self.count, self._load_points, self._color_role, self._cache_owner = count, load_points, color_role, cache_owner
        self._cached_density: tuple[object, Density] | None = None

    @classmethod
    def from_series_data(cls, data: SeriesData, cache_key: str) -> ScatterLayer:
        """Return a layer of the fitted rows of `data`, which caches its density under `cache_key`."""
        return cls(data.n, lambda: data.points.used, cache_owner=(data, cache_key))

    @classmethod
    def from_arrays(cls, x: Floats, y: Floats, color_role: ColorRole = "point") -> ScatterLayer:
        """Return a layer of the finite points (`x`, `y`)."""
        is_finite = np.isfinite(x) & np.isfinite(y)
        x, y = (x, y) if is_finite.all() else (x[is_finite], y[is_finite])
        return cls(len(x), lambda: Points.from_xy(x, y), color_role)

    @cached_property
    def points(self) -> Points:
        return self._load_points()

    @property
    def _has_sigma(self) -> bool:
        points = self._cache_owner[0].get_points(slice(0)) if self._cache_owner else self.points
        return points.sigma_x is not None or points.sigma_y is not None

    @property
    def is_large(self) -> bool:
        return self.count > MAX_MARKER_COUNT

    def get_density(self, context: RenderContext, axes: AxesTransform) -> Density:
        """Return the cached density grid for `axes` at the resolution of `context`."""
        key = axes.view, axes.width, axes.height, 2 if context.vector or context.scale > 1 else 1, axes.scales
        if self._cached_density is None or self._cached_density[0] != key:
            if self._cache_owner:
                density = self._cache_owner[0].get_accumulator(
                    f"density {self._cache_owner[1]}", lambda: self._density_class(*key), key
                )
            else:
                density = Density(*key)
                density.add(self.points, 1)
            self._cached_density = key, density
        return self._cached_density[1]

    def count_visible(self, context: RenderContext, axes: AxesTransform) -> int:
        """Return the number of points inside `axes` for a large layer, otherwise the total count."""
        return self.get_density(context, axes).visible_count if self.is_large else self.count

    def get_individual_points(self, context: RenderContext, axes: AxesTransform) -> Points | None:
        """Return the points to draw as markers, or None if too many are visible."""
        if not self.is_large:
            return self.points
        if self.count_visible(context, axes) > MAX_MARKER_COUNT:
            return None
        return self.points.take(np.flatnonzero(axes.contains_points(self.points.x, self.points.y)))

    def get_subsample(self, context: RenderContext, axes: AxesTransform) -> Points:
        """Return the points that get error bars and squares: an evenly spaced subsample if a density is drawn."""
        if (points := self.get_individual_points(context, axes)) is not None:
            return points
        stride = self.count_visible(context, axes) // _SUBSAMPLE_SIZE + 1
        subsample = (
            self._cache_owner[0].subsample(self.count // stride)
            if self._cache_owner
            else self.points.take(slice(None, None, stride))
        )
        return subsample.take(axes.contains_points(subsample.x, subsample.y))

    @cached_property
    def has_duplicates(self) -> bool:
        return not self.is_large and len(np.unique(self.points.x + 1j * self.points.y)) < self.count

    def paint(self, context: RenderContext, axes: AxesTransform) -> None:
        points = self.get_individual_points(context, axes)
        if points is None:
            context.set_style(self._color_role, 0, 1.0)  # in a PDF an image takes on the last brush's opacity
            context.painter.drawImage(
                axes.rect, self.get_density(context, axes).render_image(context.theme, self._color_role)
            )
            if self._has_sigma:
                _paint_error_bars(context, axes, self.get_subsample(context, axes), "muted", opacity=0.9)
            return
        _paint_error_bars(context, axes, points, "point", _interpolate_by_count(len(points), 0.85, 0.2))
        count = len(points)
        is_visible = axes.contains_points(points.x, points.y, _MAX_DUPLICATE_RADIUS)
        positions, multiplicities = np.unique(points.x[is_visible] + 1j * points.y[is_visible], return_counts=True)
        pixel_x, pixel_y = axes.to_pixels(positions.real, positions.imag)
        radius, opacity = (
            min(compute_marker_radius(count), _compute_max_radius(axes, points) / context.theme.stroke_scale),
            _interpolate_by_count(count, 0.92, SINGLE_POINT_OPACITY),
        )
        # Marker area grows with multiplicity, up to a limit that shrinks as the count nears the density threshold.
        max_radius = float(np.interp(count, [MAX_MARKER_COUNT / 2, MAX_MARKER_COUNT], [_MAX_DUPLICATE_RADIUS, radius]))
        growth_exponent = min(0.5, math.log(max_radius / radius) / math.log(multiplicities.max(initial=2)))
        for multiplicity in sorted(
            set(multiplicities.tolist())
        ):  # a plain np.unique would load numpy.ma for the first frame
            mask = multiplicities == multiplicity
            marker_opacity = round(opacity + (1 - opacity) * 0.5 * (1 - 1 / multiplicity), 2)
            context.draw_markers(
                pixel_x[mask],
                pixel_y[mask],
                radius * multiplicity**growth_exponent * context.theme.stroke_scale,
                self._color_role,
                marker_opacity,
            )


def _generate_error_bars(axes: AxesTransform, points: Points) -> Iterator[tuple[bool, Floats, Floats, Floats, Floats]]:
    """Yield (is horizontal, x0, y0, x1, y1) in axis coordinates, for each of σx and σy that is present."""
    x, y = axes.to_coordinates(points.x, points.y)
    if points.sigma_x is not None:
        left, right = axes.scales[0].compute_error_bar_ends(points.x, points.sigma_x)
        yield True, left, y, right, y
    if points.sigma_y is not None:
        bottom, top = axes.scales[1].compute_error_bar_ends(points.y, points.sigma_y)
        yield False, x, bottom, x, top


def _compute_median_half_lengths(axes: AxesTransform, points: Points) -> list[float]:
    """Return the median half-length of the error bars in pixels, for each axis that has any."""
    lengths = (
        (x1 - x0) / axes.pixel_size[0] if horizontal else (y1 - y0) / axes.pixel_size[1]
        for horizontal, x0, y0, x1, y1 in _generate_error_bars(axes, points)
    )
    return [float(np.median(length[length > 0])) / 2 for length in lengths if (length > 0).any()]


def _compute_max_radius(axes: AxesTransform, points: Points) -> float:
    """Return the largest marker radius that does not hide the median error bar of the longer direction."""
    half_length = max(_compute_median_half_lengths(axes, points), default=math.inf)
    return max(_MIN_RADIUS_WITH_BARS, round(0.6 * half_length, 1))


def _paint_error_bars(
    context: RenderContext, axes: AxesTransform, points: Points, color_role: ColorRole, opacity: float
) -> None:
    cap_half_length = compute_marker_radius(len(points)) * 0.8 * min(1.0, context.theme.stroke_scale)
    half_lengths = _compute_median_half_lengths(axes, points)
    if len(half_lengths) == 2:  # longer caps would touch, and the bars would look like a box
        cap_half_length = min(cap_half_length, max(1.0, 0.4 * min(half_lengths)))
    for horizontal, *ends in _generate_error_bars(axes, points):
        context.set_style(color_role, 1.0, opacity=opacity)
        (x0, y0), (x1, y1) = axes.linear.to_clamped_pixels(*ends[:2]), axes.linear.to_clamped_pixels(*ends[2:])
        context.draw_axis_aligned_lines(x0, y0, x1, y1)
        for x, y in ((x0, y0), (x1, y1)):
            context.draw_axis_aligned_lines(
                *(
                    (x, y - cap_half_length, x, y + cap_half_length)
                    if horizontal
                    else (x - cap_half_length, y, x + cap_half_length, y)
                )
            )


@dataclass(frozen=True)
class Residuals:
    """Segments, or `squares`, from each point to `curve`: vertical, or `horizontal` for a fit of x on y."""

    layer: ScatterLayer
    curve: Curve
    color_role: ColorRole
    horizontal: bool = False
    squares: bool = False

    def paint(self, context: RenderContext, axes: AxesTransform) -> None:
        if self.layer.is_large:
            self._paint_strips(context, axes)
        if self.squares:
            self._paint_squares(context, axes, self.layer.get_subsample(context, axes))
        elif not self.layer.is_large:
            x, y = self.layer.points.x, self.layer.points.y
            context.set_style(self.color_role, 1.0, opacity=_interpolate_by_count(len(x), 0.8, 0.1))
            context.draw_axis_aligned_lines(
                *axes.to_clamped_pixels(x, y), *axes.to_clamped_pixels(*self._project_points(x, y))
            )

    def _project_points(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        return (self.curve(y), y) if self.horizontal else (x, self.curve(x))

    def _paint_squares(self, context: RenderContext, axes: AxesTransform, points: Points) -> None:
        (x0, y0), (x1, y1) = (
            axes.to_pixels(points.x, points.y),
            axes.to_pixels(*self._project_points(points.x, points.y)),
        )
        # Each square goes on the side of its residual that faces away from the line.
        slope_sign = np.where(self.curve.slope(points.y if self.horizontal else points.x) >= 0, 1, -1)
        x1, y1 = (x1, y0 - slope_sign * (x1 - x0)) if self.horizontal else (x0 - slope_sign * (y1 - y0), y1)
        xs, ys = (
            np.clip(pair, low - 3, high + 3)
            for pair, low, high in (((x0, x1), axes.left, axes.right), ((y0, y1), axes.top, axes.bottom))
        )
        # Filling thousands of overlapping squares is slow and shows nothing.
        context.set_style(
            self.color_role,
            1.0,
            _interpolate_by_count(len(x0) * 10, 0.22, 0.0),
            _interpolate_by_count(len(x0), 0.8, 0.1),
        )
        context.set_antialiasing(context.scale != 1)
        batch.draw_rectangles(context.painter, xs[0], ys[0], xs[1], ys[1])
        context.set_antialiasing(True)

    def _paint_strips(self, context: RenderContext, axes: AxesTransform) -> None:
        """Paint one strip per pixel column (or row), which spans all the residuals in it."""
        density = self.layer.get_density(context, axes)
        positions, first, last = density.compute_envelope(self.horizontal)
        if self.horizontal:
            positions, start, end = positions + axes.top, axes.left, axes.right
            fitted_pixels = axes.x_to_pixel(self.curve(axes.pixel_to_y(positions)))
        else:
            positions, start, end = positions + axes.left, axes.top, axes.bottom
            fitted_pixels = axes.y_to_pixel(self.curve(axes.pixel_to_x(positions)))
        fitted_pixels = np.nan_to_num(fitted_pixels, nan=MAX_PIXEL_COORDINATE).clip(start, end)
        low, high, half_width = (
            np.minimum(first + start, fitted_pixels),
            np.maximum(last + start, fitted_pixels),
            0.5 / density.oversampling,
        )
        if not context.vector:
            low, high = np.round(np.array([low, high]) * context.scale) / context.scale
        context.set_style(self.color_role, 0, _interpolate_by_count(density.visible_count, 0.8, 0.17))
        context.set_antialiasing(False)
        strips = (
            (low, positions - half_width, high, positions + half_width)
            if self.horizontal
            else (positions - half_width, low, positions + half_width, high)
        )
        should_merge = not (self.horizontal or context.vector)
        batch.draw_rectangles(context.painter, *(_merge_strips(*strips) if should_merge else strips))
        context.set_antialiasing(True)


def _merge_strips(left: Floats, top: Floats, right: Floats, bottom: Floats) -> Floats:
    """Merge the common part of adjacent vertical strips into one rectangle, which needs fewer scanlines to fill."""
    count = len(left) // _STRIP_GROUP_SIZE * _STRIP_GROUP_SIZE
    strips = np.array([left, top, right, bottom])
    groups = strips[:, :count].reshape(4, -1, _STRIP_GROUP_SIZE)
    common_rects = np.array([groups[0, :, 0], groups[1].max(1), groups[2, :, -1], groups[3].min(1)])
    can_merge = (groups[0, :, 1:] == groups[2, :, :-1]).all(1) & (common_rects[1] < common_rects[3])
    above, below = groups[:, can_merge], groups[:, can_merge]
    above[3], below[1] = common_rects[1, can_merge, None], common_rects[3, can_merge, None]
    parts = common_rects[:, can_merge], above, below, groups[:, ~can_merge], strips[:, count:]
    return np.concatenate([part.reshape(4, -1) for part in parts], axis=1)


@dataclass(frozen=True)
class ObliqueResiduals:
    """Segments from each point to its projection on a Deming or York line."""

    layer: ScatterLayer
    result: FitResult
    color_role: ColorRole

    def paint(self, context: RenderContext, axes: AxesTransform) -> None:
        points = individual_points = self.layer.get_individual_points(context, axes)
        if points is None:
            # The outermost points' residuals cover the others'.
            positions, first, last = self.layer.get_density(context, axes).compute_envelope(horizontal=False)
            x, y = (
                axes.pixel_to_x(np.tile(positions, 2) + axes.left),
                axes.pixel_to_y(np.concatenate([first, last]) + axes.top),
            )
            points = Points.from_xy(x, y)
        (projected_x, projected_y), x, y = self.result.project_onto_curve(points), points.x, points.y
        opacity = _interpolate_by_count(self.layer.count_visible(context, axes), 0.8, 0.15)
        Segments(
            x,
            y,
            projected_x - x,
            projected_y - y,
            self.color_role,
            opacity=opacity,
            dashed=individual_points is not None,
        ).paint(context, axes)
