"""Chooses the most detailed legend that fits, and a position where it covers no point."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from lsqgui.arrays import Mask
from lsqgui.plot.core.axes_transform import AxesTransform
from lsqgui.plot.core.render_context import RenderContext
from lsqgui.plot.legend.card import Legend, LegendEntry
from lsqgui.plot.marks.basic import Graph, Mark
from lsqgui.plot.marks.series_style import unwrap_mark

_POINT_CLEARANCE = 4
"""The minimum distance between the legend box and a point, in pixels."""
_CANDIDATE_POSITIONS = ((0, 0), (1, 0), (1, 1), (0, 1), (0.5, 0), (0.5, 1), (0, 0.5), (1, 0.5))
_MAX_WIDTH_FRACTION = 0.8
"""The maximum width of a boxed legend, as a fraction of the axes' width."""

LegendPlacement = tuple[Legend | None, QRectF | None]
"""A legend, or None if none fits, and its box, or None if it is above the axes."""


@dataclass(frozen=True)
class _Variant:
    entries: Sequence[LegendEntry]
    font_reduction: int = 0
    """Pixels subtracted from the font size."""
    may_join_phrases: bool = False
    """Whether consecutive lines of an entry may be joined."""


def _generate_variant_groups(entries: Sequence[LegendEntry]) -> Iterator[list[_Variant]]:
    """Yield groups of variants in order of decreasing detail. Each group is in order of preference."""

    def abbreviate_entries(level: int) -> list[LegendEntry]:
        lines = (
            entry.abbreviations[level] if entry.abbreviations else (entry.text, *entry.details[: 0 if level else None])
            for entry in entries
        )
        return [
            replace(entry, text=text, details=details) for entry, (text, *details) in zip(entries, lines, strict=True)
        ]

    def remove_mean_entry(subset: Sequence[LegendEntry]) -> list[LegendEntry]:
        return [entry for entry in subset if entry.swatch != "cross"] or list(subset)

    def list_font_variants(subset: Sequence[LegendEntry]) -> list[_Variant]:
        return [_Variant(subset, font_reduction, may_join_phrases=True) for font_reduction in range(3)]

    name_entries = [replace(entry, text=entry.name or entry.text, details=()) for entry in entries]
    yield [
        _Variant(entries),
        _Variant(entries, 1),
        *list_font_variants(abbreviate_entries(0)),
        *list_font_variants(remove_mean_entry(abbreviate_entries(0))),
    ]
    yield list_font_variants(remove_mean_entry(abbreviate_entries(1)))
    if entries[0].swatch != "series":  # a single series keeps its primary fit's details; several rank equally
        yield list_font_variants(remove_mean_entry([*abbreviate_entries(1)[:1], *name_entries[1:]]))
    yield list_font_variants(remove_mean_entry(abbreviate_entries(2)))
    yield list_font_variants(remove_mean_entry(name_entries))


def _lay_out_boxed_legends(group: Sequence[_Variant], axes: AxesTransform, font_size: int) -> list[Legend]:
    """Lay out `group`, fewest line breaks first: a smaller font is better than a break between a value and its unit."""
    legends = (
        Legend(
            variant.entries,
            font_size - variant.font_reduction,
            axes.width * _MAX_WIDTH_FRACTION,
            horizontal=False,
            join_phrases=join_phrases,
        )
        for variant in group
        for join_phrases in ((False, True) if variant.may_join_phrases else (False,))
    )
    return sorted(legends, key=lambda legend: legend.line_break_count)


def place_legend(
    context: RenderContext,
    axes: AxesTransform,
    entries: Sequence[LegendEntry],
    obstacles: Sequence[Mark],
    marks: Sequence[Mark],
    max_strip_size: tuple[float, float],
) -> LegendPlacement:
    """Return the most detailed legend of `entries` that covers none of `obstacles`.

    At each level of detail, try a box clear of the curves in `marks`, then a strip within `max_strip_size` (width,
    height) above the axes, then the box that covers the fewest curve pixels.
    """
    font_size, (width, height) = context.em - 1, max_strip_size
    obstacle_mask = _render_mask(context, axes, obstacles)
    line_mask = _render_mask(context, axes, [mark for mark in marks if isinstance(unwrap_mark(mark), Graph)])

    def count_covered_pixels(mask: Mask, legend_box: QRectF, gap: int) -> int:
        box = legend_box.translated(-axes.left, -axes.top).adjusted(-gap, -gap, gap, gap)
        return int(np.count_nonzero(mask[int(box.top()) : int(box.bottom()), int(box.left()) : int(box.right())]))

    for group in _generate_variant_groups(entries):
        overlapping: list[tuple[int, Legend, QRectF]] = []
        for legend in _lay_out_boxed_legends(group, axes, font_size):
            for position in _CANDIDATE_POSITIONS:
                legend_box = legend.compute_box(axes, position)
                if legend_box and not count_covered_pixels(obstacle_mask, legend_box, _POINT_CLEARANCE):
                    if not (covered_count := count_covered_pixels(line_mask, legend_box, 1)):
                        return legend, legend_box
                    overlapping.append((covered_count, legend, legend_box))
        for variant in group:
            legend = Legend(
                variant.entries,
                font_size - variant.font_reduction,
                width,
                horizontal=True,
                join_phrases=variant.may_join_phrases,
            )
            if legend.height <= height:
                return legend, None
        if overlapping:
            return min(overlapping, key=lambda candidate: candidate[0])[1:]
    return None, None


def move_legend(
    placement: LegendPlacement,
    axes: AxesTransform,
    entries: Sequence[LegendEntry],
    font_size: int,
    position: tuple[float, float],
) -> LegendPlacement:
    """Move `placement` to the user's `position`. A boxed legend keeps its layout, so it is stable during a drag."""
    legend, legend_box = placement
    if legend and legend_box:
        return legend, legend.compute_box(axes, position)
    for group in _generate_variant_groups(entries):
        for legend in _lay_out_boxed_legends(group, axes, font_size):
            legend_box = legend.compute_box(axes, position)
            if legend_box and legend_box.width() * legend_box.height() < axes.width * axes.height / 3:
                return legend, legend_box
    return placement


def _render_mask(context: RenderContext, axes: AxesTransform, marks: Sequence[Mark]) -> Mask:
    """Return the mask of the logical pixels in `axes` that `marks` cover, independent of the output format."""
    image = QImage(axes.width, axes.height, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(0)
    with QPainter(image) as painter:
        painter.translate(-axes.left, -axes.top)
        for mark in marks:
            mark.paint(RenderContext(painter, context.theme), axes)
    return np.frombuffer(image.constBits(), np.uint32).reshape(axes.height, axes.width) > 0
