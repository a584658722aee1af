"""The commands. Each takes the parsed arguments and returns the exit status."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from lsqgui.analysis.analysis import Analysis
from lsqgui.cli.settings import build_figure_options, build_reader_options, has_fit_options, load_document
from lsqgui.errors import UserError
from lsqgui.i18n import _
from lsqgui.io import opening
lazy from lsqgui.gui import application
lazy from lsqgui.lessons.handout import save_handout
lazy from lsqgui.options.figure import save_figure
lazy from lsqgui.plot.core import platform
lazy from lsqgui.report.as_json import format_results_json
lazy from lsqgui.report.models import format_model_catalogue, format_model_ranking
lazy from lsqgui.report.text import format_text_report


def _run_fit(arguments: Namespace) -> int:
    analysis = Analysis.from_document(load_document(arguments), may_hide=False)
    print(format_results_json(analysis) if arguments.json else format_text_report(analysis))
    return 0


def _run_plot(arguments: Namespace) -> int:
    save_figure(
        Analysis.from_document(load_document(arguments)), build_figure_options(arguments), Path(arguments.output)
    )
    return 0


def _run_models(arguments: Namespace) -> int:
    print(
        format_model_ranking(Analysis.from_document(load_document(arguments)).current.data)
        if arguments.file
        else format_model_catalogue()
    )
    return 0


def _run_handout(arguments: Namespace) -> int:
    platform.start_headless_application()
    if (output := Path(arguments.output)).suffix.lower() != ".pdf":
        raise UserError(_("A handout is a PDF. End its name in .pdf."))
    save_handout(Analysis.from_document(load_document(arguments)), arguments.view.replace("-", "_"), output)
    return 0


def _run_window(arguments: Namespace) -> int:
    if arguments.file is None and has_fit_options(arguments):
        raise UserError(_("These options need a FILE."))
    # With no options the window reads the file itself, so that it can show progress and ask questions.
    document = load_document(arguments) if has_fit_options(arguments) else None
    source = None if document or arguments.file is None else opening.resolve_source(arguments.file)
    if isinstance(source, Path):
        with opening.wrap_read_errors(source):
            source.stat()
    platform.check_desktop()
    reader_options = build_reader_options(arguments)
    return application.run(document or source, reader_options, follow_system=not arguments.is_language_chosen)


COMMANDS: dict[str, Callable[[Namespace], int]] = {
    "fit": _run_fit,
    "plot": _run_plot,
    "models": _run_models,
    "handout": _run_handout,
    "window": _run_window,
}
