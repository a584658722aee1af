"""The HTML that a notebook shows for a fit."""

from base64 import b64encode
from collections.abc import Sequence
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory

from lsqgui.analysis.analysis import Analysis
from lsqgui.analysis.fitted_series import FittedSeries
from lsqgui.errors import UserError
from lsqgui.options.figure import save_figure
from lsqgui.options.figure_options import FigureOptions
from lsqgui.report import names, prediction_tables, statistics, summary, unfitted

_WIDTH_PX, _HEIGHT_PX = 640, 440


def render_html(analysis: Analysis, warnings: Sequence[str]) -> str:
    """Return the tables of each series, the `warnings` and the figure, as self-contained HTML."""
    parts = [
        *(part for series in analysis.series for part in _render_series(analysis, series)),
        *map(_render_section, prediction_tables.build_comparison_sections(analysis)),
        *(_render_paragraph(f"⚠ {text}") for text in warnings),
        _render_figure(analysis),
    ]
    return f"<div>{''.join(parts)}</div>"


def _render_series(analysis: Analysis, series: FittedSeries) -> list[str]:
    method = series.methods[0]
    results = summary.summarise_fit(series, method, use_column_symbols=False)
    heading = f"{series.name}: {results.equation_text}" if series.series_count > 1 else results.equation_text
    entries = (*results.derived, *results.statistics, *summary.build_overall_entries(series))
    notes = (
        *results.notes,
        *names.list_setting_warnings(series.data),
        *unfitted.format_unfitted_counts(series.data, analysis.document.account),
    )
    return [
        f"<h4>{escape(heading)}</h4>",
        *map(_render_paragraph, results.alternate_forms),
        *(
            _render_table(section.rows, has_header=True)
            for section in statistics.build_statistics_sections(series, method)[:1]
        ),
        _render_table([(entry.label, f"{entry.text} {entry.unit}".rstrip()) for entry in entries]),
        *map(_render_paragraph, notes),
        *map(_render_section, prediction_tables.build_requested_sections(series)),
    ]


def _render_section(section: statistics.Section) -> str:
    notes = "".join(map(_render_paragraph, section.notes))
    return f"<h4>{escape(section.title)}</h4>{_render_table(section.rows)}{notes}"


def _render_paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def _render_table(rows: Sequence[Sequence[str]], has_header: bool = False) -> str:
    lines = []
    for index, row in enumerate(rows):
        tag = "th" if has_header and index == 0 else "td"
        lines.append("<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>")
    return f"<table>{''.join(lines)}</table>"


def _render_figure(analysis: Analysis) -> str:
    """Return the figure as an embedded PNG, or the reason why it cannot be drawn, such as a missing library."""
    with TemporaryDirectory() as directory:
        path = Path(directory, "figure.png")
        try:
            save_figure(analysis, FigureOptions(size=(_WIDTH_PX, _HEIGHT_PX, "px"), scale=2), path, keep_desktop=True)
        except UserError as error:
            return _render_paragraph(str(error))
        source = f"data:image/png;base64,{b64encode(path.read_bytes()).decode()}"
    description = escape(summary.format_accessible_description(analysis.current))
    return f'<img src="{source}" width="{_WIDTH_PX}" alt="{description}">'
