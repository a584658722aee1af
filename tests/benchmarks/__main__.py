"""lsqgui beside its baselines: python -m tests.benchmarks [PART ...], with the parts that `main` names."""

import compileall
import json
import os
import sys
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QApplication

import lsqgui
from lsqgui.editing.rows import append_rows, delete_rows, toggle_row_exclusion
from lsqgui.editing.settings import set_fit_spec
from lsqgui.editing.workspace import Workspace
from lsqgui.gui.application import configure_application
from lsqgui.lessons import LESSONS, load_steps
from tests.benchmarks import data, processes
from tests.benchmarks.features import time_features
from tests.benchmarks.first_fits import CURVES, time_first_fits
from tests.benchmarks.frames import BenchmarkWindow, process_pending_work, time_matplotlib, time_pyqtgraph
from tests.helpers import build_spec

MILLION = 10**6


def format_percentiles(times):
    return f"{np.median(times):.1f} / {np.percentile(times, 95):.1f}"


def print_row(operation, lsqgui_times, name, baseline_times, faster=None, within=None):
    ratio = np.median(baseline_times) / np.median(lsqgui_times)
    meets_target = ratio >= faster if faster else 1 / ratio <= within
    result = f"{ratio:.1f}× faster | {faster}×" if faster else f"{1 / ratio:.2f}× | within {within}×"
    print(
        f"| {operation} | {format_percentiles(lsqgui_times)} | {name} {format_percentiles(baseline_times)} "
        f"| {result}{'' if meets_target else ', **missed**'} |",
        flush=True,
    )


def time_alternately(time_lsqgui, time_baseline, rounds=6):
    """Interleave the two timing functions, so that changes in machine load affect both equally."""
    return map(np.concatenate, zip(*((time_lsqgui(), time_baseline()) for _ in range(rounds)), strict=True))


def benchmark_small_data(_directory):
    for n in (20, 1000):
        with BenchmarkWindow(data.document(n)) as window_driver:
            lsqgui_times, baseline_times = time_alternately(
                lambda: window_driver.time_drag(20), partial(time_matplotlib, n, 20)
            )
            print_row(
                f"Drag, {n:,} points, {QApplication.platformName()}",
                lsqgui_times,
                "matplotlib",
                baseline_times,
                faster=3,
            )


def benchmark_offscreen(_directory):
    """Where matplotlib is quickest."""
    printed = processes.run_python("-m", "tests.benchmarks", "few", QT_QPA_PLATFORM="offscreen")
    print(*printed.splitlines()[-2:], sep="\n", flush=True)


def benchmark_frames(_directory):
    for n, target in ((10**5, 40), (MILLION, 400)):
        with BenchmarkWindow(data.document(n)) as window_driver:
            name, (drag, baseline_times) = (
                "pyqtgraph",
                time_alternately(lambda: window_driver.time_drag(40), partial(time_pyqtgraph, n, 2), 3),
            )
            print_row(f"Drag, {n:,} points", drag, name, baseline_times, faster=target)
            if n == MILLION:
                print_row("Pan, 10⁶", window_driver.time_pan(), name, baseline_times, faster=75)
                print_row("Zoom, 10⁶", window_driver.time_zoom(), name, baseline_times, faster=75)
                for operation, times in window_driver.time_edits():
                    print_row(f"{operation.capitalize()}, 10⁶", times, "drag", drag, within=2)


def benchmark_models(_directory):
    with BenchmarkWindow(dict(data.build_expensive_documents(1000))["a curve"]) as window_driver:
        lsqgui_times, baseline_times = time_alternately(
            lambda: window_driver.time_drag(20), partial(time_matplotlib, 1000, 20)
        )
        print_row("Drag, 1,000 points, a curve", lsqgui_times, "matplotlib's line", baseline_times, faster=2)
    with BenchmarkWindow(data.document(MILLION)) as window_driver:
        plain = window_driver.time_drag()
    for name, document in data.build_expensive_documents(MILLION):
        with BenchmarkWindow(document) as window_driver:
            # Among several predictors a position does not identify one row, so a drag moves the view.
            times = window_driver.time_drag(40) if len(document.current_series.x) == 1 else window_driver.time_pan()
            print_row(f"Drag, 10⁶, {name}", times, "drag", plain, within=3)
            if document.current_series.has_range:
                print_row("Its edge, 10⁶", window_driver.time_edge_drag(), "drag", plain, within=3)


def benchmark_curves(_directory):
    for name, curve in CURVES.items():
        lsqgui_times, baseline_times = time_first_fits(MILLION, *curve)
        print_row(f"A first fit, 10⁶, {name}", lsqgui_times, "lmfit", baseline_times, faster=2)


def benchmark_lessons(_directory):
    for n, within in ((20, 1.5), (MILLION, 3)):
        with BenchmarkWindow(data.document(n)) as window_driver:
            name, baseline_times = (
                ("matplotlib", time_matplotlib(n, 100)) if n == 20 else ("drag", window_driver.time_drag())
            )
            for lesson, lesson_info in LESSONS.items():
                steps = []
                for number in range(1, len(load_steps(lesson)) + 1):
                    window_driver.workspace.update_view_settings(
                        lesson=lesson, lesson_settings={f"{lesson}.step": number}
                    )
                    process_pending_work()
                    if window_driver.window.lesson.needs_canvas:  # other steps show no point to drag
                        steps.append((window_driver.time_drag(30), number))
                times, number = max(steps, key=lambda step: np.median(step[0]))
                print_row(
                    f"{lesson_info.title}, slowest step ({number}), {n:,}", times, name, baseline_times, within=within
                )
            window_driver.workspace.update_view_settings(lesson="", confidence_band=True, prediction_band=True)
            set_fit_spec(window_driver.workspace, build_spec(degree=5))
            process_pending_work()
            print_row(f"Degree 5 with bands, {n:,}", window_driver.time_drag(), name, baseline_times, within=within)


def benchmark_shapes(_directory):
    with BenchmarkWindow(data.document(MILLION)) as window_driver:
        drag, pan = window_driver.time_drag(), window_driver.time_pan()
    for shape in data.SHAPES[1:]:
        with BenchmarkWindow(data.document(MILLION, shape)) as window_driver:
            print_row(f"Drag, 10⁶ {shape}", window_driver.time_drag(), "normal", drag, within=2)
            print_row(f"Pan, 10⁶ {shape}", window_driver.time_pan(), "normal", pan, within=2)


def benchmark_features(directory):
    print("\n| Feature, ms | 1,000 points | 10⁶ points | Longest without events, at either size |\n|---|---|---|---|")
    small, large = (dict(time_features(n, directory)) for n in (1000, MILLION))
    for name, (total, max_blocked_ms) in large.items():
        longest = max(max_blocked_ms, small[name][1])
        print(
            f"| {name} | {small[name][0]:.0f} | {total:.0f} | {longest:.0f}{', **missed**' if longest > 100 else ''} |"
        )


def benchmark_processes(directory):
    times = processes.time_commands({"bare": ["-c", processes.BARE_WINDOW], "ours": ["-c", processes.LSQGUI_WINDOW]})
    print_row("Start to first frame", times["ours"], "bare window", times["bare"], within=1.5)
    for n in (20, MILLION):
        forms = ("clean", "decimal comma", "gaps") if n == MILLION else ("clean",)
        files = {form: data.write_csv(directory / f"{form}.csv", n, form) for form in forms}
        commands = {form: ["-m", "lsqgui", "fit", path] for form, path in files.items()}
        times = processes.time_commands({**commands, "theirs": ["-c", processes.STATSMODELS, files["clean"]]})
        print_row(
            f"`fit`, {n:,} rows", times["clean"], "pandas + statsmodels", times["theirs"], faster=4 if n == 20 else 3
        )
        for form in forms[1:]:
            print_row(f"`fit`, {n:,} rows, {form}", times[form], "clean", times["clean"], within=2)
    lsqgui_times, baseline_times = ["-m", "lsqgui", "fit", "--degree", 10], ["-c", processes.STATSMODELS_DEGREE_10]
    times = processes.time_commands(
        {"ours": [*lsqgui_times, files["clean"]], "theirs": [*baseline_times, files["clean"]]}, 5
    )
    print_row("`fit --degree 10`, 1,000,000 rows", times["ours"], "pandas + statsmodels", times["theirs"], faster=2)


def benchmark_memory(directory):
    print()
    for n in (MILLION, 10 * MILLION):
        measurements = json.loads(
            processes.run_python("-c", processes.OPEN_DRAG_SAVE, data.write_csv(directory / "large.csv", n))
        )
        print(
            f"- {n:,} rows:",
            "open {open:.2f} s, drag {drag:.1f} ms, save {save:.2f} s, peak {peak:.0f} MB".format(**measurements),
        )
    workspace = Workspace(data.document(MILLION))
    append_rows(workspace, workspace.document.table.take(np.array([0])))
    tracemalloc.start()
    for edit in range(1000):
        rows = np.array([edit * 7])
        (delete_rows, toggle_row_exclusion)[edit % 2](workspace, rows)
    print(f"- 1,000 edits at 10⁶ points keep {tracemalloc.get_traced_memory()[0] / 1e6:.1f} MB")
    tracemalloc.stop()
    for suffix in ("svg", "pdf"):
        out = directory / f"figure.{suffix}"
        processes.run_python("-m", "lsqgui", "plot", data.write_csv(directory / "large.csv", MILLION), "-o", out)
        print(f"- {suffix.upper()} of 10⁶ points: {out.stat().st_size / 1e6:.2f} MB")


def main():
    parts = {
        "few": benchmark_small_data,
        "offscreen": benchmark_offscreen,
        "frames": benchmark_frames,
        "models": benchmark_models,
        "curves": benchmark_curves,
        "lessons": benchmark_lessons,
        "shapes": benchmark_shapes,
        "processes": benchmark_processes,
        "features": benchmark_features,
        "memory": benchmark_memory,
    }
    compileall.compile_dir(Path(lsqgui.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as directory:
        os.environ["LSQGUI_HOME"] = directory
        application = QApplication([])
        configure_application()
        print(f"Qt platform: {application.platformName()}; times in ms, median / 95th percentile\n")
        print("| Work | lsqgui | Baseline | Ratio | Target |\n|---|---|---|---|---|")
        for name in sys.argv[1:] or parts:
            parts[name](Path(directory))


main()
