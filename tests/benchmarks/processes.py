"""Whole processes: start-up, the command line, and memory."""

import os
import subprocess
import sys
import time

import numpy as np

# It waits for Qt to be imported, so that the program loads in its own order.
_QUIT_AFTER_PAINT = """
import os, sys
class Watch:
    def find_spec(name, *_rest):
        if name == "pyqtgraph.widgets.PlotWidget":
            from PySide6.QtCore import QTimer
            from pyqtgraph.widgets.GraphicsView import GraphicsView
            paint = GraphicsView.paintEvent
            def painted(self, event):
                paint(self, event)
                QTimer.singleShot(0, lambda: os._exit(0))
            GraphicsView.paintEvent = painted
sys.meta_path.insert(0, Watch)
"""
BARE_WINDOW = f"""{_QUIT_AFTER_PAINT}
import pyqtgraph as pg
application = pg.mkQApp()
widget = pg.PlotWidget()
widget.resize(900, 700)
widget.show()
application.exec()
"""
LSQGUI_WINDOW = f"""{_QUIT_AFTER_PAINT}
from lsqgui.cli import main
main()
"""
STATSMODELS_DEGREE_10 = """
import sys, numpy, pandas, statsmodels.api as sm
table = pandas.read_csv(sys.argv[1])
fit = sm.OLS(table.y, numpy.vander(table.x, 11)).fit()
print(fit.params, fit.bse, fit.pvalues, fit.rsquared)
"""
STATSMODELS = """
import sys, pandas, statsmodels.api as sm
table = pandas.read_csv(sys.argv[1])
fit = sm.OLS(table.y, sm.add_constant(table.x)).fit()
print(fit.params, fit.bse, fit.pvalues, fit.rsquared)
"""
OPEN_DRAG_SAVE = """
import json, sys, time
from pathlib import Path
from PySide6.QtWidgets import QApplication
from lsqgui.document.document import Document
from lsqgui.editing.rows import delete_rows
from tests.benchmarks.frames import BenchmarkWindow, process_pending_work
import numpy as np
application = QApplication([])
with BenchmarkWindow(Document()) as window_driver:
    start = time.perf_counter()
    window_driver.window.files.open(Path(sys.argv[1]))
    process_pending_work()
    opened = time.perf_counter() - start
    window_driver.workspace.update_view_settings(locked=False)
    drag = np.median(window_driver.time_drag(30))
    target = Path(sys.argv[1]).with_suffix(".lsq")
    target.unlink(missing_ok=True)  # or Save would ask before replacing it
    window_driver.workspace.mark_saved(target, ())
    start = time.perf_counter()
    window_driver.window.files.save()
    saved = time.perf_counter() - start
    delete_rows(window_driver.workspace, np.array([0]))
    end = time.time() + 2.5  # long enough for a recovery copy
    while time.time() < end:
        process_pending_work()
peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
print(json.dumps({"open": opened, "drag": drag, "save": saved, "peak": peak}))
"""


def run_python(*arguments, **variables):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True, env=os.environ | variables).stdout


def time_commands(commands, count=7):
    """Milliseconds for each command, taking turns, after one round that warms the caches."""
    times = {name: [] for name in commands}
    for _ in range(count + 1):
        for name, arguments in commands.items():
            start = time.perf_counter()
            run_python(*arguments)
            times[name].append(1000 * (time.perf_counter() - start))
    return {name: np.array(samples[1:]) for name, samples in times.items()}
