"""Converts the keywords of `Fit.save` to `FigureOptions`, and writes the figure or the document."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TypedDict

from lsqgui.analysis.analysis import Analysis
from lsqgui.api.keywords import (
    Cell,
    Converter,
    Number,
    OneOrMany,
    chain_parser,
    convert_cell,
    convert_choice,
    convert_flag,
    convert_items,
    convert_label,
    convert_number,
    convert_optional,
    convert_text,
    create_type_error,
    resolve_keywords,
)
from lsqgui.data.series import Colour, Dash, Marker
from lsqgui.document.figure import PRESETS, LegendPart
from lsqgui.errors import UserError
from lsqgui.i18n import _
from lsqgui.io.lsq import archive
from lsqgui.options.figure import save_figure
from lsqgui.options.figure_options import (
    COLOURS,
    DASHES,
    DPI_RANGE,
    FONT_SIZE_RANGE,
    MARKERS,
    STEP_RANGE,
    VIEWS,
    FigureOptions,
    parse_legend_parts,
    parse_legend_position,
    parse_size,
    parse_toggle,
)
from lsqgui.options.values import POSITIVE


class FigureKeywords(TypedDict, total=False):
    """The keywords of `Fit.save`, which are the options of `lsqgui plot`. None is the default."""

    view: str | None
    step: int | None
    caption: bool | None
    current_view: bool | None
    preset: str | None
    size: str | Sequence[Number] | None
    dpi: Number | None
    scale: Number | None
    font: str | None
    font_size: Number | None
    dark: bool | None
    light: bool | None
    show: OneOrMany[str] | None
    hide: OneOrMany[str] | None
    log_x: bool | None
    log_y: bool | None
    raw_axes: bool | None
    title: Cell | None
    x_label: str | None
    y_label: str | None
    x_min: Cell | None
    x_max: Cell | None
    y_min: Cell | None
    y_max: Cell | None
    legend: str | Iterable[LegendPart] | None
    legend_place: str | Sequence[Number] | None
    colour: Colour | None
    marker: Marker | None
    line: Dash | None


def save_analysis(analysis: Analysis, path: object, keywords: Mapping[str, object]) -> None:
    """Write `analysis` to `path`. Raise UserError unless `keywords` are valid `FigureKeywords` for a figure."""
    if not isinstance(path, str | PathLike):
        raise create_type_error("path", path)
    keywords = resolve_keywords(keywords, FigureKeywords.__optional_keys__)
    path, options = Path(path), _convert_options(keywords)
    if path.suffix.lower() != archive.SUFFIX:
        save_figure(analysis, options, path, keep_desktop=True)
    elif keywords:
        raise UserError(_("{name} applies to a figure, and not to a .lsq document.", name=next(iter(keywords))))
    else:
        archive.save(analysis.document, path)


def _convert_cell_to_text(name: str, value: object) -> str:
    return str(convert_cell(name, value))


def _join_items(separator: str, name: str, value: object) -> str:
    return separator.join(convert_items(name, value, convert_label))


def _convert_options(keywords: Mapping[str, object]) -> FigureOptions:
    def convert[T](name: str, converter: Converter[T]) -> T | None:
        return convert_optional(name, keywords.get(name), converter)

    def is_set(name: str) -> bool:
        return convert_flag(name, keywords.get(name))

    def convert_toggles(name: str, is_shown: bool) -> tuple[tuple[str, bool], ...]:
        return convert_items(name, keywords.get(name), chain_parser(convert_text, partial(parse_toggle, is_shown)))

    axis_toggles = [(name.replace("_", "-"), True) for name in ("log_x", "log_y", "raw_axes") if is_set(name)]
    dark = convert("dark", convert_flag)
    return FigureOptions(
        view=convert_choice("view", keywords.get("view"), VIEWS) or FigureOptions.view,
        step=convert("step", chain_parser(convert_number, STEP_RANGE.parse)),
        print_caption=is_set("caption"),
        current_view=is_set("current_view"),
        preset=convert_choice("preset", keywords.get("preset"), PRESETS),
        size=convert("size", chain_parser(partial(_join_items, "x"), parse_size)),
        dpi=convert("dpi", chain_parser(convert_number, DPI_RANGE.parse)),
        scale=convert("scale", chain_parser(convert_number, POSITIVE.parse)),
        font=convert("font", convert_text),
        font_size=convert("font_size", chain_parser(convert_number, FONT_SIZE_RANGE.parse)),
        dark=False if is_set("light") else dark,
        toggles=(*axis_toggles, *convert_toggles("show", True), *convert_toggles("hide", False)),
        title=convert("title", _convert_cell_to_text),
        x_label=convert("x_label", convert_label),
        y_label=convert("y_label", convert_label),
        x_min=convert("x_min", _convert_cell_to_text),
        x_max=convert("x_max", _convert_cell_to_text),
        y_min=convert("y_min", _convert_cell_to_text),
        y_max=convert("y_max", _convert_cell_to_text),
        legend_parts=convert("legend", chain_parser(partial(_join_items, ","), parse_legend_parts)),
        legend_position=convert("legend_place", chain_parser(partial(_join_items, ","), parse_legend_position)),
        colour=convert_choice("colour", keywords.get("colour"), COLOURS),
        marker=convert_choice("marker", keywords.get("marker"), MARKERS),
        dash=convert_choice("line", keywords.get("line"), DASHES),
    )
