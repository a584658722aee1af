"""Declares and parses the command line's arguments."""

import argparse
import locale
import os
import re
from collections.abc import Sequence
from typing import NoReturn

from lsqgui import __version__, i18n, numerals
from lsqgui.cli.argument_types import create_argument_type
from lsqgui.errors import UserError
from lsqgui.i18n import N_, _
from lsqgui.io import preferences
from lsqgui.io.importers.options import DELIMITERS, CellRange
from lsqgui.options.fit_options import (
    DEGREE_RANGE,
    TIME_UNITS,
    TRANSFORM_FUNCTIONS,
    parse_column_sigma,
    parse_initial_value,
)
from lsqgui.options.values import FINITE, POSITIVE, IntegerRange, format_mismatch
lazy from lsqgui.cli.plot_options import add_plot_options
lazy from lsqgui.options.figure_options import LESSON_VIEWS

_ARGPARSE_TEXTS = (
    N_("usage: "),
    N_("options"),
    N_("positional arguments"),
    N_("show this help message and exit"),
    N_("show program's version number and exit"),
    N_("argument %(argument_name)s: %(message)s"),
    N_("expected one argument"),
    N_("invalid choice: %(value)r (choose from %(choices)s)"),
    N_("invalid choice: %(value)r, maybe you meant %(closest)r? (choose from %(choices)s)"),
    N_("invalid %(type)s value: %(value)r"),
    N_("ignored explicit argument %r"),
    N_("%(heading)s:"),
    N_("the following arguments are required: %s"),
    N_("unrecognized arguments: %s"),
)


class _Parser(argparse.ArgumentParser):
    """Raises UserError instead of exiting."""

    def __init__(self, prog: str = "lsqgui", description: str | None = None, add_help: bool = True) -> None:
        super().__init__(prog, description=description, add_help=add_help, allow_abbrev=False)
        # Parse "-a <= 1" and "-1e3" as values, not as options.
        self._negative_number_matcher = re.compile(r"^-[0-9.(]|^-[^-].*[<=>*^/]")

    def error(self, message: str) -> NoReturn:
        raise UserError(message)


def _detect_system_language() -> str:
    """Return the code of the supported language that matches the locale."""
    variables = (os.environ.get(name) for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
    name = next(filter(None, variables), None) or locale.setlocale(locale.LC_CTYPE)
    return "zh" if name.lower().startswith(("zh", "chinese")) else "en"


def parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    """Set the language, and parse `arguments`. The result's `command` is "window" if they name no other."""
    language_parser = _Parser(add_help=False)
    language_parser.add_argument("--lang", nargs="?")  # a missing value is reported below, once the language is set
    requested = language_parser.parse_known_args(arguments)[0].lang
    language = requested if requested in i18n.LANGUAGES else preferences.load_preferences().language
    i18n.set_language(language or _detect_system_language())
    vars(argparse)["_"] = lambda text: _(text) if text in _ARGPARSE_TEXTS else text

    remaining = list(arguments)
    index = 2 if remaining[:1] == ["--lang"] else 0
    has_command = remaining[index : index + 1] in (["fit"], ["plot"], ["handout"], ["models"])
    command = remaining.pop(index) if has_command else "window"
    namespace = argparse.Namespace(command=command, is_language_chosen=bool(language))
    return _build_parser(command).parse_args(remaining, namespace)


def _parse_missing_value(text: str) -> str:
    if text != "none":
        numerals.parse_number(text)
    return text


def _parse_encoding(name: str) -> str:
    try:
        b"a".decode(name, "replace")
    except LookupError, UnicodeError:
        raise ValueError(format_mismatch(name, "utf-8, utf-16, gbk, cp1252, …")) from None
    return name


def _build_parser(command: str) -> argparse.ArgumentParser:
    descriptions = {
        "window": _(
            "Open the window. “lsqgui fit FILE” prints a fit, “lsqgui plot” saves a figure and "
            "“lsqgui handout” a worksheet; “lsqgui models” lists the curves. Each has its own --help."
        ),
        "fit": _("Print the least-squares fit of a table."),
        "plot": _("Save a figure. No display is needed."),
        "models": _("List the named models. With a FILE, rank them and the polynomials on its points."),
        "handout": _("Save a lesson as a PDF worksheet on these points, with an answer key."),
    }
    parser = _Parser(prog="lsqgui" if command == "window" else f"lsqgui {command}", description=descriptions[command])
    add = parser.add_argument
    add(
        "file",
        metavar="FILE",
        nargs="?" if command in ("window", "models") else None,
        help=_("a table or a .lsq document; - is standard input"),
    )
    add("--version", action="version", version=f"lsqgui {__version__}")
    add("--lang", choices=list(i18n.LANGUAGES), help=_("the language"))
    if command == "fit":
        add("--json", action="store_true", help=_("print JSON"))
    if command == "plot":
        add_plot_options(parser)
    if command == "handout":
        add("-o", "--output", metavar="OUT", required=True, help=_("a .pdf file"))
        add("--view", choices=LESSON_VIEWS, required=True, metavar="NAME", help=", ".join(LESSON_VIEWS))
    _add_data_arguments(parser)
    _add_reader_arguments(parser)
    _add_model_arguments(parser)
    _add_request_arguments(parser)
    return parser


def _add_data_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(_("Data")).add_argument
    add(
        "--x",
        action="append",
        metavar="COL",
        help=_("a header, or @3 for the third column; repeat it for several predictors"),
    )
    add("--y", action="append", metavar="COL", help=_("the column to predict; repeat it for several series"))
    add("--replicates", action="store_true", help=_("the y columns are repeated readings of one series"))
    add("--group", metavar="COL", help=_("one series for each value of this column"))
    add("--column", action="append", metavar="TEXT", help=_("a computed column, such as “R (Ω) = V/I”"))
    add(
        "--sigma",
        action="append",
        type=parse_column_sigma,
        metavar="NAME=COL",
        help=_("any column's uncertainty, for computed columns to carry"),
    )
    add("--from", dest="x_from", metavar="X", help=_("fit only from this x on"))
    add("--to", dest="x_to", metavar="X", help=_("fit only up to this x"))
    add("--like", metavar="DOC", help=_("a .lsq document whose analysis and figure are used"))


def _add_reader_arguments(parser: argparse.ArgumentParser) -> None:
    table_type, line_type = (create_argument_type(IntegerRange(*limits).parse) for limits in ((1, 9999), (0, 10**9)))
    add = parser.add_argument_group(_("Reading")).add_argument
    add("--sheet", metavar="NAME", help=_("a workbook's sheet"))
    add("--table", type=table_type, metavar="N", help=_("which of the file's tables"))
    add(
        "--range",
        dest="area",
        type=create_argument_type(CellRange.from_text),
        metavar="B2:C9",
        help=_("take these cells as the table"),
    )
    add("--header", type=line_type, metavar="LINE", help=_("the line with the columns' names; 0 for none"))
    add("--along", choices=("rows", "columns"), help=_("where a variable's values run"))
    add("--keep-summaries", action="store_true", help=_("fit rows that look like totals or averages too"))
    add(
        "--missing",
        type=create_argument_type(_parse_missing_value),
        metavar="VALUE",
        help=_("a number that stands for missing, or none"),
    )
    add("--delimiter", choices=list(DELIMITERS), help=_("what stands between cells"))
    add(
        "--encoding",
        type=create_argument_type(_parse_encoding),
        metavar="NAME",
        help=_("the encoding, if headers come out garbled"),
    )
    add("--decimal", choices=numerals.DECIMAL_MARKS, help=_("the decimal mark, where 1,234 could be either"))
    add(
        "--dates",
        choices=("dmy", "mdy", "ymd"),
        help=_("the order of day, month and year, where 03/04/2025 could be either"),
    )
    add("--times", choices=("h:m", "m:s"), help=_("what 1:30 means"))
    add("--clock", choices=("runs-on", "as-written"), help=_("whether a clock that goes back has passed midnight"))


def _add_model_arguments(parser: argparse.ArgumentParser) -> None:
    finite, positive = create_argument_type(FINITE.parse), create_argument_type(POSITIVE.parse)
    add = parser.add_argument_group(_("Model")).add_argument
    add("--model", metavar="TEXT", help=_("a name from “lsqgui models”, or a formula in x such as “A*exp(-x/tau) + c”"))
    add(
        "--start",
        action="append",
        type=create_argument_type(parse_initial_value),
        metavar="NAME=VALUE",
        help=_("a starting value; never needed"),
    )
    add("--degree", type=create_argument_type(DEGREE_RANGE.parse), metavar="N", help=_("the polynomial's degree"))
    add("--no-intercept", dest="intercept", action="store_const", const=False, help=_("through the origin"))
    add("--intercept", action="store_const", const=True, help=_("undo a document's --no-intercept"))
    for axis in "xy":
        add(f"--transform-{axis}", choices=TRANSFORM_FUNCTIONS, metavar="T", help=", ".join(TRANSFORM_FUNCTIONS))
        add(f"--scale-{axis}", type=finite, metavar="K", help=_("multiply {axis} by K before its transform", axis=axis))
        add(f"--offset-{axis}", type=finite, metavar="D", help=_("then add D"))
        add(f"--sigma-{axis}", metavar="COL", help=_("stated uncertainties: a column, a constant or a percentage"))
    add("--time-unit", choices=TIME_UNITS, help=_("the unit in which dates and times are counted"))
    add("--weights", metavar="TEXT", help=_("relative weights: a column, or an expression such as 1/x^2"))
    add("--share", action="append", metavar="NAME", help=_("a coefficient that has one value for all series"))
    add("--delta", type=positive, metavar="D", help=_("Deming's ratio of error variances, σy²/σx²"))
    add(
        "--constraint",
        action="append",
        metavar="TEXT",
        help=_("such as “a + b = 1” or “0 <= c1 <= 5”; may be repeated"),
    )


def _add_request_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(_("Questions")).add_argument
    add("--derive", action="append", metavar="TEXT", help=_("a quantity to work out, such as “g = 4*pi^2/a”"))
    add("--at", action="append", metavar="X", help=_("predict y at this x"))
    add("--unknown", action="append", metavar="Y[,Y…]", help=_("find x from one sample's readings"))
