"""Declares the arguments that only `lsqgui plot` takes."""

from argparse import ArgumentParser
from functools import partial

from lsqgui.cli.argument_types import create_argument_type
from lsqgui.document.figure import PRESETS
from lsqgui.i18n import _
from lsqgui.options.figure_options import (
    COLOURS,
    CORNERS,
    DASHES,
    DPI_RANGE,
    FONT_SIZE_RANGE,
    LEGEND_PARTS,
    MARKERS,
    STEP_RANGE,
    TOGGLES,
    VIEWS,
    parse_legend_parts,
    parse_legend_position,
    parse_size,
    parse_toggle,
)
from lsqgui.options.values import POSITIVE


def add_plot_options(parser: ArgumentParser) -> None:
    """Add the output, page and figure arguments to `parser`."""
    add = parser.add_argument
    add("-o", "--output", metavar="OUT", required=True, help=_("a .png, .jpg, .svg or .pdf file"))
    add("--view", choices=VIEWS, default="canvas", metavar="NAME", help=", ".join(VIEWS))
    add("--step", type=create_argument_type(STEP_RANGE.parse), metavar="N", help=_("which step of a lesson"))
    add("--caption", action="store_true", help=_("print a caption with all the results"))

    add = parser.add_argument_group(_("Page")).add_argument
    add("--preset", choices=list(PRESETS), help=_("a usual size"))
    add(
        "--size",
        type=create_argument_type(parse_size),
        metavar="WxH",
        help=_("in logical pixels, or with cm, mm or in: 8.5x6.5cm"),
    )
    add("--dpi", type=create_argument_type(DPI_RANGE.parse), metavar="N", help=_("a bitmap's resolution"))
    add(
        "--scale",
        type=create_argument_type(POSITIVE.parse),
        metavar="K",
        help=_("a bitmap has K times as many pixels on each side"),
    )
    add("--font", metavar="NAME", help=_("an installed font"))
    add("--font-size", type=create_argument_type(FONT_SIZE_RANGE.parse), metavar="PT", help=_("in points"))
    add("--dark", action="store_const", const=True, help=_("draw on a dark background"))
    add("--light", dest="dark", action="store_const", const=False, help=_("undo a document's --dark"))

    add = parser.add_argument_group(_("Figure")).add_argument
    show_type, hide_type = (create_argument_type(partial(parse_toggle, is_shown)) for is_shown in (True, False))
    add_toggle = partial(add, dest="toggles", default=[])
    add_toggle("--show", action="append", type=show_type, metavar="NAME", help=", ".join(TOGGLES))
    add_toggle("--hide", action="append", type=hide_type, metavar="NAME", help=_("the opposite"))
    add("--title", metavar="TEXT", help=_("the figure's title; $…$ is typeset"))
    for axis in "xy":
        add(f"--{axis}-label", metavar="TEXT", help=_("the label of {axis}; $…$ is typeset", axis=axis))
        add_toggle(f"--log-{axis}", action="append_const", const=(f"log-{axis}", True), help=_("a logarithmic axis"))
        add(f"--{axis}-min", metavar="V", help=_("where the axis starts"))
        add(f"--{axis}-max", metavar="V", help=_("where the axis ends"))
    add_toggle(
        "--raw-axes", action="append_const", const=("raw-axes", True), help=_("draw the fit on untransformed axes")
    )
    add("--current-view", action="store_true", help=_("keep a document's zoom"))
    add("--legend", type=create_argument_type(parse_legend_parts), metavar="PARTS", help=",".join(LEGEND_PARTS))
    add(
        "--legend-place",
        type=create_argument_type(parse_legend_position),
        metavar="PLACE",
        help=", ".join([*CORNERS, "X,Y"]),
    )
    for option, choices in (("--colour", COLOURS), ("--marker", MARKERS), ("--line", DASHES)):
        add(option, choices=choices)
