"""A harness for one lesson step, assertions on its exported text, and expected values for `tests.lopsided`."""

import re
from itertools import groupby
from xml.etree import ElementTree

import numpy as np
from scipy import stats

from lsqgui.cli import main
from lsqgui.editing.workspace import Workspace
from lsqgui.io import opening
from lsqgui.io.importers.options import ImportOptions
from lsqgui.io.lsq import archive
from lsqgui.lessons import load_steps
from lsqgui.lessons.framework.context import build_step_context
from tests.lopsided import MANUAL_RESIDUALS, ONES, X, Y, fit_reference_line, format_expected_number, write_document
from tests.plot.scenes import export_drawing

SVG = "{http://www.w3.org/2000/svg}"
SLOPE, INTERCEPT = fit_reference_line().values
MIN_LOSS, MANUAL_LOSS = fit_reference_line().sse, MANUAL_RESIDUALS @ MANUAL_RESIDUALS
CORRELATION = stats.pearsonr(X, Y).statistic
DESIGN = np.column_stack([X, ONES])
LONG_COLUMNS = dict(zip("xy", np.random.default_rng(0).uniform(0, 10, (2, 43)), strict=True))


class StepHarness:
    """Opens the step `key` of `lesson` with `settings`. `document` holds keyword arguments of `write_document`."""

    def __init__(self, directory, lesson, key, document=None, **settings):
        self._directory, self._lesson = directory, lesson
        self._step_number = [step.key for step in load_steps(lesson)].index(key) + 1
        qualified_settings = {f"{lesson}.{name}": value for name, value in settings.items()}
        self._file = write_document(directory / "work.lsq", **(document or {}))
        saved = opening.load_source(self._file, ImportOptions())
        self.workspace = Workspace(saved)
        self.workspace.update_view_settings(lesson_settings=qualified_settings)
        archive.save(self.workspace.document, self._file)
        self._options = ["--view", lesson.replace("_", "-"), "--step", str(self._step_number), "--size", "1600x1000"]

    @property
    def context(self):
        """The step's context for the window."""
        return build_step_context(self.workspace.analysis, self._lesson, self._step_number)

    @property
    def is_met(self):
        return self.context.check_task()[0]

    def render(self, canvas=False):
        return export_drawing(*self._options, "--show" if canvas else "--hide", "canvas", file=self._file)

    @property
    def texts(self):
        """The strings and table cells of the exported SVG, in drawing order."""
        output_path = self._directory / "step.svg"
        assert main(["plot", str(self._file), *self._options, "--hide", "canvas", "-o", str(output_path)]) == 0
        texts = []
        for group in ElementTree.parse(output_path).iter(f"{SVG}g"):
            # Qt starts a new element wherever the script changes, as from Latin to Greek.
            for _height, runs in groupby(group.findall(f"{SVG}text"), lambda run: run.get("y")):
                texts += re.split(" {3,}", "".join(run.text for run in runs))
        return texts


def assert_contains(texts, *expected):
    assert [text for text in expected if text not in texts] == [], texts


def assert_contains_sequences(texts, *sequences):
    """Assert that each of `sequences` is a contiguous slice of `texts`."""
    for sequence in sequences:
        assert sequence in [texts[start : start + len(sequence)] for start in range(len(texts))], texts


def format_cells(matrix, digits=5):
    return [format_expected_number(entry, digits) for entry in np.ravel(matrix)]


def format_coefficients(slope, intercept):
    return f"a = {format_expected_number(slope)},  b = {format_expected_number(intercept)}"


def find_text_position(drawing, content):
    (start,) = (text.pixels[0] for text in drawing.texts if text.content == content)
    return start
