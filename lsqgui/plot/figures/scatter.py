"""Builds the main scatter plot from the points, the fits and the enabled overlays."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

import numpy as np

from lsqgui.analysis.analysis import Analysis
from lsqgui.analysis.fitted_series import FittedSeries
from lsqgui.analysis.series_data import SeriesData
from lsqgui.arrays import Floats, Indices
from lsqgui.data.points import Points
from lsqgui.document.document import ViewSettings
from lsqgui.document.view import View
from lsqgui.fitting.inference import prediction
from lsqgui.fitting.inference.lack_of_fit import Replicates
from lsqgui.fitting.method import FitMethod
from lsqgui.fitting.methods import Y_ON_X
from lsqgui.fitting.models.formula_curve import FormulaCurve
from lsqgui.fitting.models.polynomial import build_line, convert_manual_line
from lsqgui.fitting.result import FitResult
from lsqgui.i18n import _
from lsqgui.plot.core.theme import get_method_color_role
from lsqgui.plot.figures.axes import Axis, Plot
from lsqgui.plot.figures.unknowns import build_unknown_marks
from lsqgui.plot.legend.card import LegendEntry
from lsqgui.plot.marks.basic import Band, Cross, Dots, Graph, Mark
from lsqgui.plot.marks.fit_range import ExtrapolatedGraph, FitRange
from lsqgui.plot.marks.scatter_layer import (
    MAX_MARKER_COUNT,
    ObliqueResiduals,
    Residuals,
    ScatterLayer,
    compute_marker_radius,
)
from lsqgui.plot.marks.series_style import StyledMark, get_series_style, unwrap_mark
from lsqgui.plot.marks.unused_points import build_unused_mark
from lsqgui.report import captions, labels, names, summary


def build_axes(analysis: Analysis) -> tuple[Axis, Axis]:
    """Return the x and y axes of the main plot, with the user's labels or else the default ones."""
    series, figure = analysis.current, analysis.document.figure
    axis_list = []
    for (column, transform), user_label, default_label, scale in zip(
        labels.get_axis_columns(series, figure.raw_axes),
        (figure.labels.x, figure.labels.y),
        captions.format_combined_axis_labels(analysis),
        analysis.scales,
        strict=True,
    ):
        column_type = names.get_displayed_column_type(column, transform)
        axis_list.append(Axis(user_label or default_label, column_type, scale=scale, allows_math=bool(user_label)))
    return axis_list[0], axis_list[1]


def build_selection_rings(x: Floats, y: Floats, point_count: int) -> Mark:
    """Return the mark that highlights the selected points (`x`, `y`), sized for a plot of `point_count` points."""
    if len(x) > MAX_MARKER_COUNT:
        return ScatterLayer.from_arrays(x, y, "selection")
    return Dots(x, y, "selection", compute_marker_radius(point_count) + 3.5, hollow=True)


def build_selection_marks(series: FittedSeries, rows: Indices) -> list[Mark]:
    """Return the marks that highlight `rows` of `series`."""
    if not len(rows):
        return []
    points = series.data.get_points(rows)
    return [build_selection_rings(series.get_plotted_x(points), points.y, series.data.n)]


def build_outlier_marks(analysis: Analysis) -> list[Mark]:
    """Return rings around the current series' outliers. There are none during a drag, since detection is O(n)."""
    series = analysis.current
    if analysis.is_dragging or not series.shown_methods or analysis.display.lesson:
        return []
    rows = [
        row for diagnostic in series.diagnostics if diagnostic.code == "outliers" for row in diagnostic.point_indices
    ]
    if not rows:
        return []
    points = series.data.get_points(np.array(rows))
    return [
        Dots(series.get_plotted_x(points), points.y, "x_on_y", compute_marker_radius(series.data.n) + 6.5, hollow=True)
    ]


def order_marks(layer: ScatterLayer, points: Sequence[Mark], marks: Sequence[Mark]) -> list[Mark]:
    """Return the paint order of `points` and `marks`.

    Points go on top, unless `layer` is large enough to hide the lines: then they go between the residuals and bands and
    the lines, which get a halo.
    """
    if not layer.is_large:
        return [*marks, *points]
    below = [mark for mark in marks if isinstance(unwrap_mark(mark), Residuals | ObliqueResiduals | Band)]
    above = [mark for mark in marks if not isinstance(unwrap_mark(mark), Residuals | ObliqueResiduals | Band)]
    halos = [mark.create_halo() for mark in map(unwrap_mark, above) if isinstance(mark, Graph)]
    return [*below, *points, *halos, *above]


@dataclass
class _Layers:
    """The marks and legend entries of a scatter plot, grouped by paint order."""

    background: list[Mark] = field(default_factory=list)
    lines: list[Mark] = field(default_factory=list)
    points: list[Mark] = field(default_factory=list)
    foreground: list[Mark] = field(default_factory=list)
    initial_curves: list[Mark] = field(default_factory=list)
    """Curves at the initial parameter values, which exported figures omit."""
    entries: list[LegendEntry] = field(default_factory=list)
    """The entries of everything except the fitted lines and the points."""
    point_entries: list[LegendEntry] = field(default_factory=list)


def build_scatter_plot(
    analysis: Analysis, view: View, cache_key: str, show_legend: bool = False, overlay: Sequence[Mark] = ()
) -> Plot:
    """Build the plot of `analysis` over `view`, with the `overlay` marks above the fitted lines.

    `cache_key` identifies this plot's cached density grids, so that plots with different views do not evict each
    other's.
    """
    series, display, layers = analysis.current, analysis.display, _Layers()
    point_layers = [_build_scatter_layer(analysis, member, cache_key) for member in analysis.series]
    layer = point_layers[series.index]
    _add_points(layers, analysis, point_layers, cache_key)
    if series.plots_observed_vs_fitted:
        if any(isinstance(series.get_result(method), FitResult) for method in series.shown_methods):
            layers.lines.append(Graph(build_line(0, 0, 1), "y_on_x"))
            if _shows_residuals(display, Y_ON_X):
                layers.background.append(Residuals(layer, build_line(0, 0, 1), "y_on_x", squares=display.squares))
    else:
        _add_other_fits(layers, analysis)
        for member in analysis.series:
            bands, entries = _build_bands(member, display)
            layers.background += (
                bands if member is series else [StyledMark(band, get_series_style(member)) for band in bands]
            )
            layers.entries += entries if member is series else []
        for method in reversed(series.shown_methods):
            _add_fit(layers, series, display, layer, method)
        if analysis.shows_mean:
            _add_mean(layers, series)
        if analysis.shows_manual_line:
            if analysis.manual_line_has_squares:
                layers.background.append(
                    Residuals(layer, convert_manual_line(analysis.manual_line), "guess", squares=True)
                )
            layers.foreground.append(Graph(convert_manual_line(analysis.manual_line), "guess", width=2.8))
    unknowns, unknown_entries = ([], []) if analysis.is_in_large_drag else build_unknown_marks(series)
    non_point_marks = [*layers.background, *layers.lines, *overlay, *([] if show_legend else layers.initial_curves)]
    marks = [
        *order_marks(max(point_layers, key=lambda candidate: candidate.count), layers.points, non_point_marks),
        *layers.foreground,
        *unknowns,
    ]
    figure = analysis.document.figure
    plot = Plot(
        view,
        marks,
        *build_axes(analysis),
        figure.labels.title,
        equal_scales=display.equal_scales,
        grid=figure.grid,
        legend_position=figure.legend_place,
        style=get_series_style(series),
    )
    if not show_legend:
        return plot
    entries = [*_build_legend_entries(analysis, layer), *layers.entries, *layers.point_entries, *unknown_entries]
    return replace(plot, legend_entries=entries, obstacles=[*layers.points, *unknowns])


def _shows_residuals(display: ViewSettings, method: FitMethod) -> bool:
    return display.residuals and display.residuals_of.get(method.key, True)


def _build_scatter_layer(analysis: Analysis, series: FittedSeries, cache_key: str) -> ScatterLayer:
    if series.plots_observed_vs_fitted:
        return ScatterLayer(len(series.observed_vs_fitted_points), lambda: series.observed_vs_fitted_points)
    if replicates := _get_shown_replicates(analysis, series):
        means = replace(Points.from_xy(replicates.x, replicates.means), sigma_y=replicates.sds)
        return ScatterLayer(len(means), lambda: means)
    return ScatterLayer.from_series_data(series.data, cache_key)


def _get_shown_replicates(analysis: Analysis, series: FittedSeries) -> Replicates | None:
    """Return the replicates of `series` if its points are drawn as means ± SD, otherwise None."""
    return series.replicates if analysis.display.means and not analysis.is_in_large_drag else None


def _build_bands(series: FittedSeries, display: ViewSettings) -> tuple[list[Mark], list[LegendEntry]]:
    """Return the enabled bands around the first shown fit of y, and their legend entries."""
    results = ((method, series.get_result(method)) for method in series.shown_methods)
    y_fits = (
        (method, candidate)
        for method, candidate in results
        if isinstance(candidate, FitResult) and candidate.direction != "horizontal"
    )
    method, result = next(y_fits, (Y_ON_X, None))
    band_options = (
        (display.confidence_band, _("95% confidence band"), 0.22),
        (display.prediction_band, _("95% prediction band"), 0.09),
    )
    bands: list[Mark] = []
    entries = []
    for band_index, (is_enabled, name, fill_opacity) in enumerate(band_options):
        if is_enabled and result and result.uncertainty.scale is not None:
            half_width = partial(_compute_half_width, series.data, result, band_index)
            bands.append(
                Band(
                    result.curve,
                    half_width,
                    get_method_color_role(method),
                    fill_opacity,
                    isinstance(result.curve, FormulaCurve),
                )
            )
            entries.append(
                LegendEntry(
                    get_method_color_role(method) if series.series_count == 1 else "muted",
                    name,
                    swatch="area",
                    opacity=fill_opacity,
                )
            )
    return bands, entries


def _compute_half_width(sample: SeriesData, result: FitResult, band_index: int, x: Floats) -> Floats:
    widths = prediction.compute_half_widths(sample, result, x)
    return widths[band_index] if widths else np.zeros_like(x)


def _build_fit_line(series: FittedSeries, method: FitMethod, result: FitResult) -> Graph:
    graph_arguments = result.curve, get_method_color_role(method), result.direction == "horizontal"
    fit_range = FitRange.from_series(series) or (FitRange.from_data_range(series) if series.data.spec.formula else None)
    return ExtrapolatedGraph(*graph_arguments, fit_range=fit_range) if fit_range else Graph(*graph_arguments)


def _add_other_fits(layers: _Layers, analysis: Analysis) -> None:
    for series in analysis.series:
        if (
            series is not analysis.current
            and series.shown_methods
            and isinstance(result := series.get_result(series.shown_methods[0]), FitResult)
        ):
            layers.lines.append(
                StyledMark(_build_fit_line(series, series.shown_methods[0], result), get_series_style(series))
            )


def _add_fit(
    layers: _Layers, series: FittedSeries, display: ViewSettings, layer: ScatterLayer, method: FitMethod
) -> None:
    result, color_role = series.get_result(method), get_method_color_role(method)
    if not isinstance(result, FitResult):
        return
    horizontal = result.direction == "horizontal"
    if _shows_residuals(display, method):
        if result.direction == "oblique":
            layers.background.append(ObliqueResiduals(layer, result, color_role))
        else:
            layers.background.append(Residuals(layer, result.curve, color_role, horizontal, display.squares))
    layers.lines.append(_build_fit_line(series, method, result))
    if isinstance(curve := result.curve, FormulaCurve) and curve.initial_values is not None:
        layers.initial_curves.append(
            Graph(FormulaCurve(curve.formula, curve.initial_values), "violet", width=1.2, opacity=0.7)
        )


def _add_mean(layers: _Layers, series: FittedSeries) -> None:
    if series.shown_methods and series.data.is_line and (line := series.weighted_line) and line.n > 1:
        layers.foreground.append(Cross(*line.mean))
        layers.entries.append(LegendEntry("text", captions.format_mean_point_label(series), swatch="cross"))


def _add_points(layers: _Layers, analysis: Analysis, point_layers: Sequence[ScatterLayer], cache_key: str) -> None:
    """Add the points of every series, with the current series on top."""
    unused_count = 0
    for series in sorted(analysis.series, key=lambda series: series is analysis.current):
        unused, count = build_unused_mark(series, cache_key)
        marks = [point_layers[series.index], *([unused] if unused else [])]
        layers.points += (
            marks if series is analysis.current else [StyledMark(mark, get_series_style(series)) for mark in marks]
        )
        unused_count += count
    if any(_get_shown_replicates(analysis, series) for series in analysis.series):
        layers.point_entries.append(LegendEntry("point", _("Points are means ± SD"), swatch="none"))
    if unused_count:
        layers.point_entries.append(
            LegendEntry("muted", _("Not in the fit ({count})", count=unused_count), swatch="ring")
        )


def build_series_entries(analysis: Analysis, names_only: bool = False) -> list[LegendEntry]:
    """Return one legend entry per series, or none for a single series. `names_only` omits the fit details."""
    entries = []
    for series in analysis.series if len(analysis.series) > 1 else ():
        name, style = captions.abbreviate_series_name(series), get_series_style(series)
        full, brief = (
            ([name], [name])
            if names_only
            else captions.format_series_legend(series, analysis.document.figure.legend_parts)
        )
        entry = LegendEntry(style[1] if style else "point", full[0], full[1:], "series", name=name, style=style)
        latex_suffixes = (
            captions.get_latex_substitutions(series, series.shown_methods[0])
            if series.shown_methods and not names_only
            else {}
        )
        entries.append(replace(entry, abbreviations=[full, brief, brief], latex_suffixes=latex_suffixes))
    return entries


def _build_legend_entries(analysis: Analysis, layer: ScatterLayer) -> list[LegendEntry]:
    series, parts, entries = analysis.current, analysis.document.figure.legend_parts, build_series_entries(analysis)
    drawn_methods = [method for method in series.shown_methods if isinstance(series.get_result(method), FitResult)]
    secondary_methods = [method for method in drawn_methods if method is not series.shown_methods[0]]
    # A series entry already covers the first method. If no fit is drawn, that method's entry gives the reason.
    for method in secondary_methods if entries else drawn_methods or series.shown_methods[:1]:
        (text, *details), name = captions.format_legend_lines(series, method, parts), series.get_method_name(method)
        swatch: Literal["line", "none"] = "line" if drawn_methods else "none"
        abbreviations, latex_suffixes = (
            captions.format_abbreviated_legends(series, method, parts),
            captions.get_latex_substitutions(series, method),
        )
        entries.append(
            LegendEntry(
                get_method_color_role(method),
                text,
                details,
                swatch,
                name=name,
                abbreviations=abbreviations,
                latex_suffixes=latex_suffixes,
            )
        )
    if analysis.shows_manual_line:
        manual_summary = summary.summarise_manual_line(analysis)
        details = [f"{statistic.label} = {statistic.text}" for statistic in manual_summary.statistics]
        entries.append(
            LegendEntry(
                "guess", f"{manual_summary.name}:  {manual_summary.equation_text}", details, name=manual_summary.name
            )
        )
    notes = []
    if layer.is_large:
        notes.append(_("stronger where points are denser"))
        if series.data.sigma_x or series.data.sigma_y:
            notes.append(_("error bars on a sample of them"))
    elif layer.has_duplicates:
        notes.append(_("larger dots are repeats"))
    point_count = sum(member.data.n for member in analysis.series)
    count_text = f"n = {point_count}" if series.series_count == 1 else _("n = {count} in all", count=point_count)
    settings = names.describe_settings(series.data) if "settings" in parts else []
    if notes or settings or "count" in parts:
        text = f"{count_text} ({'; '.join(notes)})" if notes else count_text
        essential_notes = notes[1:] if layer.is_large else notes  # the note on density is dispensable
        abbreviations = [[count_text, *essential_notes, *settings], [count_text, *essential_notes], [count_text]]
        details = ["; ".join(settings)] if settings else []
        entries.append(
            LegendEntry(
                "point",
                text,
                details,
                "dot" if series.series_count == 1 else "none",
                name=count_text,
                abbreviations=abbreviations,
            )
        )
    if hidden_note := captions.describe_unplottable_points(analysis):
        entries.append(LegendEntry("muted", hidden_note, swatch="none"))
    return entries
