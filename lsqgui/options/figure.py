"""Applies `FigureOptions` to a document, and saves its figure."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from lsqgui.analysis.analysis import Analysis
from lsqgui.document.document import Document
from lsqgui.document.figure import PRESETS, FigureSettings, PageSettings
from lsqgui.errors import UserError
from lsqgui.fitting.methods import FIT_METHODS
from lsqgui.i18n import _
from lsqgui.options.figure_options import FigureOptions
from lsqgui.options.values import drop_none
from lsqgui.plot.core.platform import start_headless_application
from lsqgui.report.captions import format_caption

# These load Qt, whose system libraries `headless_application` must check first.
lazy from lsqgui.figures import build_named_figure
lazy from lsqgui.plot.export import files as export
lazy from lsqgui.plot.figures.scatter import build_axes
lazy from lsqgui.plot.figures.typed_limits import parse_limits


def save_figure(analysis: Analysis, options: FigureOptions, path: Path, keep_desktop: bool = False) -> None:
    """Write the figure of `analysis` to `path`, reusing its fits. With `keep_desktop`, Qt can open a window later."""
    start_headless_application(keep_desktop)
    export.get_file_format(path)  # rejects an unknown suffix before any fit is computed
    analysis = Analysis.from_document(_apply_appearance(analysis.document, options), analysis)
    analysis = _apply_limits(analysis, options)
    settings = analysis.document.figure
    page = export.Page.from_settings(settings, options.scale or (options.dpi and options.dpi / export.DPI))
    export.require_font(settings.font if options.font else "")
    export.save_figure(
        build_named_figure(analysis, options.view, options.step, autoscale=not options.current_view), page, path
    )
    if options.print_caption:
        print(format_caption(analysis))


def _apply_appearance(document: Document, options: FigureOptions) -> Document:
    figure, display = document.figure, document.display
    for name, is_shown in options.toggles:
        key = name.replace("-", "_")
        change: dict[str, Any] = {key: is_shown}
        if key in (method.key for method in FIT_METHODS):
            display = replace(display, fits=display.fits | change)
        elif hasattr(display, key):
            display = replace(display, **change)
        else:
            figure = replace(figure, **change)
    style = drop_none(colour=options.colour, marker=options.marker, dash=options.dash)
    all_series = tuple(replace(series, style=replace(series.style, **style)) for series in document.series)
    return replace(document, series=all_series, display=display, figure=_apply_figure_settings(figure, options))


def _apply_figure_settings(figure: FigureSettings, options: FigureOptions) -> FigureSettings:
    return replace(
        figure,
        labels=replace(figure.labels, **drop_none(title=options.title, x=options.x_label, y=options.y_label)),
        page=_apply_page_settings(figure.page, options),
        **drop_none(font=options.font, legend_parts=options.legend_parts, legend_place=options.legend_position),
    )


def _apply_page_settings(page: PageSettings, options: FigureOptions) -> PageSettings:
    if options.size:
        page = replace(page, width=options.size[0], height=options.size[1], unit=options.size[2])
    elif options.preset:
        _title, width, height = PRESETS[options.preset]
        page = replace(page, width=width, height=height, unit="cm")
    return replace(page, **drop_none(dpi=options.dpi, points=options.font_size, dark=options.dark))


def _apply_limits(analysis: Analysis, options: FigureOptions) -> Analysis:
    texts = drop_none(left=options.x_min, right=options.x_max, bottom=options.y_min, top=options.y_max)
    if not texts:
        return analysis
    document = analysis.document
    try:
        limits = parse_limits(document.figure.limits, texts, build_axes(analysis))
    except ValueError as error:
        raise UserError(_("Axis limits: {why}", why=error)) from error
    return Analysis.from_document(replace(document, figure=replace(document.figure, limits=limits)), analysis)
