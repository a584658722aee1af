"""Converts parsed arguments to typed options, and loads the document that they describe."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from lsqgui.data import computed
from lsqgui.data.series import Series
from lsqgui.data.uncertainty import list_fitted_columns
from lsqgui.document.document import Document
from lsqgui.io import opening
from lsqgui.io.importers.options import ImportOptions
from lsqgui.options.fit_options import FitOptions, TransformOptions
lazy from lsqgui.options.apply import apply_fit_options
lazy from lsqgui.options.figure_options import FigureOptions


def build_reader_options(arguments: Namespace) -> ImportOptions:
    """Return the options for the file importer."""
    return ImportOptions(
        sheet=arguments.sheet,
        encoding=arguments.encoding,
        delimiter=arguments.delimiter,
        table=arguments.table,
        area=arguments.area,
        header=arguments.header,
        along=arguments.along,
        decimal=arguments.decimal,
        dates=arguments.dates,
        times=arguments.times,
        clock=arguments.clock,
        missing=arguments.missing,
        keep_summaries=arguments.keep_summaries,
        requested_columns=() if arguments.column else (*(arguments.x or ()), *(arguments.y or ())),
    )


def build_fit_options(arguments: Namespace) -> FitOptions:
    """Return the options for the analysis, which every command takes."""
    return FitOptions(
        x=tuple(arguments.x or ()),
        y=tuple(arguments.y or ()),
        replicates=arguments.replicates,
        group=arguments.group,
        computed_columns=tuple(arguments.column or ()),
        column_sigmas=tuple(arguments.sigma or ()),
        sigma_x=arguments.sigma_x,
        sigma_y=arguments.sigma_y,
        weights=arguments.weights,
        x_from=arguments.x_from,
        x_to=arguments.x_to,
        template=None if arguments.like is None else Path(arguments.like),
        model=arguments.model,
        initial_values=tuple(arguments.start or ()),
        degree=arguments.degree,
        intercept=arguments.intercept,
        transform_x=TransformOptions(arguments.transform_x, arguments.scale_x, arguments.offset_x),
        transform_y=TransformOptions(arguments.transform_y, arguments.scale_y, arguments.offset_y),
        time_unit=arguments.time_unit,
        delta=arguments.delta,
        constraints=tuple(arguments.constraint or ()),
        shared=tuple(arguments.share or ()),
        derived=tuple(arguments.derive or ()),
        predictions=tuple(arguments.at or ()),
        unknowns=tuple(arguments.unknown or ()),
    )


def build_figure_options(arguments: Namespace) -> FigureOptions:
    """Return the options that only `lsqgui plot` takes."""
    return FigureOptions(
        view=arguments.view,
        step=arguments.step,
        print_caption=arguments.caption,
        current_view=arguments.current_view,
        preset=arguments.preset,
        size=arguments.size,
        dpi=arguments.dpi,
        scale=arguments.scale,
        font=arguments.font,
        font_size=arguments.font_size,
        dark=arguments.dark,
        toggles=tuple(arguments.toggles),
        title=arguments.title,
        x_label=arguments.x_label,
        y_label=arguments.y_label,
        x_min=arguments.x_min,
        x_max=arguments.x_max,
        y_min=arguments.y_min,
        y_max=arguments.y_max,
        legend_parts=arguments.legend,
        legend_position=arguments.legend_place,
        colour=arguments.colour,
        marker=arguments.marker,
        dash=arguments.line,
    )


def has_fit_options(arguments: Namespace) -> bool:
    """Return whether any argument changes the analysis."""
    return build_fit_options(arguments) != FitOptions()


def load_document(arguments: Namespace) -> Document:
    """Read FILE and apply the options. Raise UserError if a column that the fit uses could be read in several ways."""
    source, options = opening.resolve_source(arguments.file), build_fit_options(arguments)
    content = opening.load_source(source, build_reader_options(arguments))
    if isinstance(content, Document):
        return apply_fit_options(content, options) if has_fit_options(arguments) else content
    document = apply_fit_options(
        opening.build_imported_document(content, Series((0,), 0), source), options, content.values
    )
    labels = _list_used_labels(document)
    ambiguities = content.get_ambiguities(
        [k for k, column in enumerate(content.table.columns) if column.label in labels]
    )
    for ambiguity in ambiguities:
        if ambiguity.is_blocking:
            raise ambiguity.build_error()
    notices = (*content.report.remarks, *(ambiguity.notice for ambiguity in ambiguities))
    return replace(document, account=replace(content.report, remarks=notices))


def _list_used_labels(document: Document) -> list[str]:
    """Return the labels of the fitted columns, the computed columns, and the inputs of both."""
    columns = document.table.columns
    graph = computed.get_graph(columns)
    fitted = (index for series in document.series for index in list_fitted_columns(columns, series))
    return [columns[index].label for index in graph.list_ancestors([*graph.nodes, *fitted])]
