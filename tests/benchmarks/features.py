"""Every other feature, timed once through the window."""

import time
from functools import partial

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QPlainTextEdit, QToolButton

from lsqgui.data.series import Series, Sigma
from lsqgui.data.table import Column
from lsqgui.data.transforms import Transform
from lsqgui.data.uncertainty import SeriesRoles
from lsqgui.document.document import Document
from lsqgui.editing.columns import add_columns
from lsqgui.editing.series import add_series
from lsqgui.editing.settings import apply_document_changes, set_analysis_requests, set_fit_spec
from lsqgui.figures import build_named_figure
from lsqgui.fitting.spec import FitSpec
from lsqgui.plot.export import files as export
from tests.benchmarks import data
from tests.benchmarks.frames import BenchmarkWindow, process_pending_work
from tests.helpers import build_spec

MODELS = {
    "ln y": (FitSpec(transform_y=Transform("ln")), SeriesRoles(Series())),
    "σy as a percentage": (FitSpec(), SeriesRoles(Series(), sigma_y=Sigma("percent", 2))),
    "York's line": (FitSpec(), SeriesRoles(Series(), Sigma("constant", 0.1), Sigma("percent", 2))),
    "A constraint": (FitSpec(constraints=("b <= 0",)), SeriesRoles(Series())),
    "Degree 5": (build_spec(degree=5), SeriesRoles(Series())),
    "Degree 10": (build_spec(degree=10), SeriesRoles(Series())),
    "A curve": (build_spec(formula="A*exp(-x/tau) + c"), SeriesRoles(Series())),
}


def _list_actions(window_driver, path):
    window, workspace = window_driver.window, window_driver.workspace

    def get_trigger(name):
        return window.commands[name].trigger

    yield "Open a CSV", partial(window.run_command, partial(window.files.open, path))
    yield "Copy the points", get_trigger("copy_points")
    yield "Paste them", get_trigger("paste")
    yield "Open the table", get_trigger("show_table")
    workspace.update_view_settings(locked=False)
    yield "A drag's frame with the table", None
    yield "Scroll the table", window.table.scrollToBottom
    yield "Sort it", partial(window.table.horizontalHeader().sectionClicked.emit, 2)
    yield "Select all", get_trigger("select_all")
    yield "Delete all", get_trigger("delete")
    yield "Undo that", get_trigger("undo")
    get_trigger("show_table")()
    yield "More statistics", get_trigger("show_statistics")
    yield "A drag's frame with them", None
    window.findChild(QToolButton, "close_details").click()
    yield "Residual plot", get_trigger("show_residual_plot")
    get_trigger("show_residual_plot")()
    yield "Copy image", get_trigger("copy_image")
    pdf = path.with_suffix(".pdf")
    yield (
        "Save a PDF",
        partial(
            window.files.run_drawing,
            "",
            lambda: export.save_figure(build_named_figure(workspace.analysis, "canvas"), export.Page(), pdf),
        ),
    )
    yield "Open a lesson", get_trigger("lesson_likelihood")
    get_trigger("close_lesson")()
    yield "Fit a stretch", get_trigger("fit_stretch")
    get_trigger("fit_stretch")()
    yield "Calibrate", get_trigger("show_calibrate")
    yield "Eight unknowns", partial(window.findChild(QPlainTextEdit, "unknowns").setPlainText, "4 4.1\n" * 8)
    set_analysis_requests(workspace, unknowns=())
    yield (
        "A computed column",
        lambda: apply_document_changes(workspace, "", add_columns(workspace.document, Column("z", formula="y/x"))),
    )
    yield "A second series", lambda: apply_document_changes(workspace, "", add_series(workspace.document, Series(y=2)))
    yield "Compare them", get_trigger("show_compare")
    workspace.undo()
    window.findChild(QToolButton, "close_details").click()
    for name, settings in MODELS.items():
        yield name, partial(set_fit_spec, workspace, *settings)
        yield f"{name}, a drag's frame", None


def time_features(n, directory):
    """Each feature's total time, and its longest stretch in which no event is handled."""
    with BenchmarkWindow(Document()) as window_driver:
        tick_times, timer = [], QTimer()
        timer.timeout.connect(lambda: tick_times.append(time.perf_counter()))
        timer.start(5)
        for name, action in _list_actions(window_driver, data.write_csv(directory / "features.csv", n)):
            process_pending_work()
            if action is None:
                yield name, (np.median(window_driver.time_drag(5)),) * 2
                continue
            tick_times[:] = [time.perf_counter()]
            action()
            process_pending_work()
            tick_times.append(time.perf_counter())
            yield name, (1000 * (tick_times[-1] - tick_times[0]), 1000 * np.diff(tick_times).max())
        window_driver.window.update_preferences(table_open=False)
