"""A 2D histogram of points by pixel, whose drawing time is independent of the point count."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QImage

from lsqgui.arrays import Floats, Indices
from lsqgui.data.points import Points
from lsqgui.document.axis_scales import LINEAR, Scales
from lsqgui.document.view import View
from lsqgui.plot.core.theme import ColorRole, Theme

SINGLE_POINT_OPACITY = 0.5
_DOT_SIZE = 3  # logical pixels
_BLOCK_SIZE = 1 << 14
_MAX_INCREMENTAL_COUNT = 32
_MAX_LEVEL = 4095


class Density:
    """Point counts on a grid over `view`. A border of one cell collects the points outside the view."""

    def __init__(self, view: View, width: int, height: int, oversampling: int, scales: Scales = LINEAR) -> None:
        """`width` and `height` are in logical pixels, and `oversampling` is the number of cells along one pixel."""
        self.view, self.oversampling, self._scales = view, oversampling, scales
        self._counts = np.zeros((height * oversampling + 2, width * oversampling + 2), np.int32)
        self._point_count = 0
        self._pixels: NDArray[np.uint32] | None = None
        self._style: tuple[Theme, ColorRole] | None = None
        self._palette = np.empty(0, np.uint32)
        self._occupied_ranges: dict[int, NDArray[np.intp]] = {}

    def add(self, points: Points, sign: int) -> None:
        """Add (`sign` = 1) or remove (`sign` = −1) the fitted rows of `points`."""
        self.add_values(points.used.x, points.used.y, sign)

    def add_values(self, x: Floats, y: Floats, sign: int = 1) -> None:
        """Add (`sign` = 1) or remove (`sign` = −1) the points with data values `x` and `y`."""
        self._point_count += sign * len(x)
        flat, step = self._counts.reshape(-1), np.int32(sign)
        for start in range(0, len(x), _BLOCK_SIZE):
            cells = self._compute_cell_indices(x[start : start + _BLOCK_SIZE], y[start : start + _BLOCK_SIZE])
            np.add.at(flat, cells, step)
        if len(x) > _MAX_INCREMENTAL_COUNT:
            self._pixels, self._occupied_ranges = None, {}
        elif len(x):
            self._update_cells(*np.divmod(cells, self._counts.shape[1]))

    def _compute_cell_indices(self, x: Floats, y: Floats) -> Indices:
        rows, columns = self._counts.shape
        indices = []
        for values, start, scale, count in (
            (self._scales[1].to_coordinate(y), self.view.top, -(rows - 2) / self.view.height, rows),
            (self._scales[0].to_coordinate(x), self.view.left, (columns - 2) / self.view.width, columns),
        ):
            position = values - (start - 1 / scale)  # cell 0 is the border
            position *= scale
            indices.append(position.clip(0, count - 1, out=position).astype(np.int32))
        indices[0] *= columns
        indices[0] += indices[1]
        return indices[0].astype(np.intp)

    def _update_cells(self, rows: Indices, columns: Indices) -> None:
        """Update the cached ranges and pixels around the changed cells (`rows`, `columns`)."""
        for axis, occupied_range in self._occupied_ranges.items():
            line_indices = rows if axis else columns
            occupied_range[:, line_indices] = _find_occupied_range(self._counts.take(line_indices, 1 - axis), axis)
        if self._pixels is not None:
            radius = _DOT_SIZE * self.oversampling
            for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
                window = (slice(max(0, center - 2 * radius), center + 2 * radius) for center in (row, column))
                outer = tuple(window)
                shaded = self._colorize_counts(self._visible_counts[outer])
                # The window's border lacks its neighbors, so only its interior is valid.
                inner = tuple(
                    slice(radius * (part.start > 0), center + radius - part.start)
                    for part, center in zip(outer, (row, column), strict=True)
                )
                self._pixels[outer][inner] = shaded[inner]

    @property
    def _visible_counts(self) -> NDArray[np.int32]:
        return self._counts[1:-1, 1:-1]

    @property
    def visible_count(self) -> int:
        counts = self._counts
        return self._point_count - int(counts[[0, -1]].sum() + counts[1:-1, [0, -1]].sum())

    def _colorize_counts(self, counts: NDArray[np.int32]) -> NDArray[np.uint32]:
        """Box-filter `counts` with the dot size, and map the sums to premultiplied ARGB colors."""
        side = _DOT_SIZE * self.oversampling
        height, width = counts.shape
        padded = np.zeros((height + side - 1, width + side - 1), np.uint16)
        np.minimum(counts, 65535 // side**2, out=padded[side // 2 :, side // 2 :][:height, :width], casting="unsafe")
        vertical_sums = padded[:height].copy()
        for shift in range(1, side):
            vertical_sums += padded[shift : shift + height]
        overlap_counts = vertical_sums[:, :width].copy()
        for shift in range(1, side):
            overlap_counts += vertical_sums[:, shift : shift + width]
        return np.asarray(self._palette.take(overlap_counts, mode="clip"))

    def render_image(self, theme: Theme, color_role: ColorRole) -> QImage:
        """Return the density as an image in the color of `color_role`. It shares memory with this object."""
        if self._pixels is None or self._style != (theme, color_role):
            peak = int(self._visible_counts.max()) * (_DOT_SIZE * self.oversampling) ** 2 // 2
            self._palette, self._style = (
                _build_palette(theme, color_role, 1 << min(max(peak, 8), _MAX_LEVEL).bit_length()),
                (theme, color_role),
            )
            self._pixels = self._colorize_counts(self._visible_counts)
        height, width = self._pixels.shape
        return QImage(self._pixels.data, width, height, QImage.Format.Format_ARGB32_Premultiplied)

    def compute_envelope(self, horizontal: bool) -> tuple[Floats, Floats, Floats]:
        """Return the position of each occupied column, and of its first and last occupied cell.

        With `horizontal`, do so for rows. Positions are in logical pixels from the top left of the axes.
        """
        axis = int(horizontal)
        if axis not in self._occupied_ranges:
            self._occupied_ranges[axis] = _find_occupied_range(self._counts, axis)
        first, last = self._occupied_ranges[axis][:, 1:-1]
        line_indices = np.flatnonzero(first <= last)
        positions = (line_indices + 0.5) / self.oversampling
        return (
            positions,
            (first[line_indices] - 0.5) / self.oversampling,
            (last[line_indices] - 0.5) / self.oversampling,
        )


def _find_occupied_range(counts: NDArray[np.int32], axis: int) -> NDArray[np.intp]:
    """Return the indices of the first and last nonzero cell along `axis`. For an empty line, first > last."""
    size = counts.shape[axis]
    ordinals = np.arange(1, size + 1, dtype=np.uint16).reshape((1, -1) if axis else (-1, 1))
    occupied = (counts > 0).astype(np.uint16)
    first, last = ((occupied * ramp).max(axis).astype(np.intp) for ramp in (size + 1 - ordinals, ordinals))
    return np.array([size - first, last - 1])


@lru_cache(maxsize=32)
def _build_palette(theme: Theme, color_role: ColorRole, peak: int) -> NDArray[np.uint32]:
    """Return the ARGB color of each overlap count, from `SINGLE_POINT_OPACITY` at 1 to opaque at `peak`."""
    log_density = np.log(np.arange(1, _MAX_LEVEL + 1)) / math.log(peak)
    alpha = np.concatenate([[0], SINGLE_POINT_OPACITY + (1 - SINGLE_POINT_OPACITY) * log_density.clip(0, 1) ** 2])
    color = theme.get_color(color_role)
    channels = np.rint(np.outer([255, color.red(), color.green(), color.blue()], alpha)).astype(np.uint32)
    return np.asarray(channels[0] << 24 | channels[1] << 16 | channels[2] << 8 | channels[3])
