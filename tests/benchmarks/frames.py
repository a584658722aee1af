"""Frame times, from an input event to the finished paint, for lsqgui and its baselines."""

import time

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QApplication

from lsqgui.data.points import PointStatus
from lsqgui.gui.window import MainWindow
from tests.benchmarks import data
from tests.gui.user import wait_for_fits

CANVAS = (900, 700)
LEFT, NONE, PLAIN = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier


def process_pending_work():
    wait_for_fits(timeout_s=600)
    # Layout requests come first and post the paint, which the second pass delivers.
    for _ in range(2):
        QApplication.processEvents()


def time_frames(action, count, set_up=None):
    """Milliseconds for each of `count` frames, after three that warm up."""
    times = []
    for step in range(count + 3):
        if set_up:
            set_up(step)
            process_pending_work()
        start = time.perf_counter()
        action(step)
        process_pending_work()
        times.append(1000 * (time.perf_counter() - start))
    return np.array(times[3:])


class BenchmarkWindow:
    def __init__(self, document):
        self.window = MainWindow(document)
        self.workspace, self.canvas = self.window.workspace, self.window.canvas
        self.window.show()
        process_pending_work()
        self.window.resize(
            self.window.width() + CANVAS[0] - self.canvas.width(),
            self.window.height() + CANVAS[1] - self.canvas.height(),
        )
        process_pending_work()
        self.paint_count = 0
        paint = self.canvas.paintEvent

        def count_paint(event):
            self.paint_count += 1
            paint(event)

        self.canvas.paintEvent = count_paint

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        self.window.files.confirm_close = lambda: True
        self.window.close()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def time_painted_frames(self, action, count, set_up=None):
        start = self.paint_count
        times = time_frames(action, count, set_up)
        assert self.paint_count - start >= count, "a frame was timed without being painted"
        return times

    def send_mouse_event(self, kind, position, held=LEFT):
        button = NONE if kind == QEvent.Type.MouseMove else LEFT
        QApplication.sendEvent(self.canvas.viewport(), QMouseEvent(kind, position, position, button, held, PLAIN))

    def get_position(self, row):
        frame, point = self.canvas.axes_transform, self.workspace.analysis.current.data.get_points(np.array([row]))
        return QPointF(frame.x_to_pixel(point.x[0]), frame.y_to_pixel(point.y[0]))

    def click(self, position):
        self.send_mouse_event(QEvent.Type.MouseButtonPress, position)
        self.send_mouse_event(QEvent.Type.MouseButtonRelease, position, NONE)

    @property
    def corner(self):
        return self.canvas.axes_transform.rect.topLeft() + QPointF(15, 15)

    def _time_mouse_drag(self, start, count):
        self.send_mouse_event(QEvent.Type.MouseButtonPress, start)
        times = self.time_painted_frames(
            lambda k: self.send_mouse_event(QEvent.Type.MouseMove, start + QPointF(9 + k % 40, 9 + 2 * (k % 17))), count
        )
        self.send_mouse_event(QEvent.Type.MouseButtonRelease, start, NONE)
        return times

    def time_drag(self, count=100):
        revision = self.workspace.history.revision
        times = self._time_mouse_drag(
            self.get_position(
                np.flatnonzero(self.workspace.analysis.current.data.points.status == PointStatus.USED)[1]
            ),
            count,
        )
        assert self.workspace.history.revision != revision, "the drag moved nothing"
        self.workspace.undo()
        return times

    def time_edge_drag(self, count=40):
        frame, start = self.canvas.axes_transform, self.workspace.document.current_series.x_from
        times = self._time_mouse_drag(QPointF(frame.x_to_pixel(start), frame.top + 20), count)
        assert self.workspace.document.current_series.x_from != start, "the edge did not move"
        self.workspace.undo()
        return times

    def time_pan(self, count=40):
        view = self.workspace.analysis.view
        times = self._time_mouse_drag(self.corner, count)
        self.workspace.update_view_settings(view=view)
        return times

    def time_zoom(self, count=40):
        middle = self.canvas.axes_transform.rect.center()

        def send_wheel_event(step):
            angle = QPointF(0, -120 if step % 6 > 2 else 120).toPoint()
            event = QWheelEvent(middle, middle, angle * 0, angle, NONE, PLAIN, Qt.ScrollPhase.NoScrollPhase, False)
            QApplication.sendEvent(self.canvas.viewport(), event)

        view = self.workspace.analysis.view
        times = self.time_painted_frames(send_wheel_event, count)
        self.workspace.update_view_settings(view=view)
        return times

    def time_edits(self, count=30):
        run, workspace = self.window.commands, self.workspace
        yield (
            "add",
            self.time_painted_frames(lambda _: self.click(self.corner), count, lambda k: k and workspace.undo()),
        )
        yield (
            "delete",
            self.time_painted_frames(lambda _: run["delete"].trigger(), count, lambda _: workspace.select_rows([5])),
        )
        yield "undo", self.time_painted_frames(lambda _: run["undo"].trigger(), count)
        yield (
            "hover",
            self.time_painted_frames(
                lambda k: self.send_mouse_event(QEvent.Type.MouseMove, self.get_position(k), NONE), count
            ),
        )
        yield "select", self.time_painted_frames(lambda k: self.click(self.get_position(k)), count)
        workspace.select_rows([])
        yield "toggle", self.time_painted_frames(lambda _: run["show_x_on_y"].trigger(), count + 1)


def _compute_lines(x, y):
    a, b = np.polyfit(x, y, 1)
    inverse_slope, offset = np.polyfit(y, x, 1)
    ends = np.array([x.min(), x.max()])
    residuals = np.repeat(x, 2), np.column_stack([y, a * x + b]).ravel()
    return (ends, a * ends + b), (ends, (ends - offset) / inverse_slope), residuals


def time_pyqtgraph(n, count):
    x, y = data.points(n)
    widget, scatter = pg.PlotWidget(), pg.ScatterPlotItem(size=6, pen=None)
    curves = [pg.PlotCurveItem(), pg.PlotCurveItem(), pg.PlotCurveItem(connect="pairs")]
    for item in (*curves, scatter):
        widget.addItem(item)
    widget.setRange(xRange=(x.min(), x.max()), yRange=(y.min(), y.max()))
    widget.resize(*CANVAS)
    widget.show()

    def frame(_step):
        y[0] += 0.01
        scatter.setData(x, y)
        for curve, part in zip(curves, _compute_lines(x, y), strict=True):
            curve.setData(*part)

    times = time_frames(frame, count)
    widget.hide()
    widget.deleteLater()
    return times


def time_matplotlib(n, count):
    from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
    from matplotlib.figure import Figure

    x, y = data.points(n)
    canvas = FigureCanvasQTAgg(Figure())
    axes = canvas.figure.add_subplot()
    (scatter,) = axes.plot(x, y, "o")
    lines = [axes.plot([], [])[0] for _ in range(3)]
    canvas.resize(*CANVAS)
    canvas.show()

    def frame(_step):
        y[0] += 0.01
        scatter.set_data(x, y)
        y_on_x, x_on_y, residuals = _compute_lines(x, y)
        broken = (np.column_stack([part.reshape(-1, 2), np.full(n, np.nan)]).ravel() for part in residuals)
        for line, part in zip(lines, (y_on_x, x_on_y, broken), strict=True):
            line.set_data(*part)
        canvas.draw()

    times = time_frames(frame, count)
    canvas.close()
    return times
