"""What a step's callbacks can read: the points, their regression line, and the values of the controls."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Literal, Protocol

import numpy as np

from lsqgui.analysis.analysis import Analysis
from lsqgui.analysis.fitted_series import HIDDEN
from lsqgui.arrays import Indices
from lsqgui.document.view import View
from lsqgui.fitting.result import FitFailure, FitResult
from lsqgui.fitting.textbook.line import SimpleRegression
from lsqgui.i18n import _
from lsqgui.lessons.framework.algebra import Equation
from lsqgui.plot.mathtext.derivation import Derivation

Medium = Literal["window", "image", "worksheet"]
"""The output target. An image shows every equation and answer; a worksheet shows every equation and no answer."""
Settings = dict[str, float]
"""Control values by key."""
NOTATION_KEY = "notation"
"""The setting that is 1 when derivations show numbers instead of symbols."""


class StepUnavailableError(Exception):
    """The step cannot be drawn for the current data. The message is translated, and replaces the figure."""


def require_result(result: FitResult | FitFailure) -> FitResult:
    """Return `result`, or raise StepUnavailableError with its reason if it is undefined."""
    if isinstance(result, FitFailure):
        raise StepUnavailableError(result.reason)
    return result


class ValueControl(Protocol):
    """A control with a stored numeric value, such as a slider."""

    @property
    def key(self) -> str: ...

    @property
    def default(self) -> float | Callable[[StepInputs], float]: ...

    def coerce(self, value: float) -> float: ...


class StepInputs:
    """The data and settings for one step of `lesson`. `inputs[control]` is the current value of a control."""

    def __init__(
        self,
        analysis: Analysis,
        selection: Indices,
        lesson: str,
        step_key: str,
        derive: Callable[[StepInputs], Sequence[Equation]] | None,
        medium: Medium,
    ) -> None:
        """`selection` holds the selected row indices. `derive` returns the step's equations, if it has any."""
        self.analysis, self.selection, self.lesson, self.medium = analysis, selection, lesson, medium
        self.fitted, self.series_data = analysis.current, analysis.current.data
        self._step_key, self._derive = step_key, derive

    # Settings

    def get_setting(self, key: str) -> float | None:
        """Return the value stored for this lesson under `key`, or None."""
        return self.analysis.display.lesson_settings.get(f"{self.lesson}.{key}")

    def __getitem__(self, control: ValueControl) -> float:
        value = self.get_setting(control.key)
        if value is None:
            value = control.default(self) if callable(control.default) else control.default
        return control.coerce(value)

    def merge_settings(self, changes: Settings) -> Settings:
        """Return the document's settings for all lessons, with `changes` applied to this lesson's keys."""
        qualified = {f"{self.lesson}.{key}": float(value) for key, value in changes.items()}
        return self.analysis.display.lesson_settings | qualified

    # Data

    @cached_property
    def view(self) -> View:
        """The visible range of x and y: the canvas's view, or the mean ± 3 SD if the canvas does not show x."""
        if self.fitted.plots_observed_vs_fitted and self.series_data.n:
            (x, y), (dx, dy) = self.regression.mean, (3 * sd for sd in self.regression.standard_deviations)
            return View.from_padded_bounds(x - dx, x + dx, y - dy, y + dy)
        return self.analysis.value_view

    def require_points(self) -> None:
        """Raise StepUnavailableError if there are no used points."""
        if not self.series_data.n:
            raise StepUnavailableError(_("Click on the canvas to add points, or load an example."))

    @property
    def regression_or_empty(self) -> SimpleRegression:
        """The unweighted regression, which may have no points. Raises StepUnavailableError if the fit is hidden."""
        if self.fitted.unweighted_line is None:
            raise StepUnavailableError(HIDDEN.reason)
        return self.fitted.unweighted_line

    @property
    def regression(self) -> SimpleRegression:
        """The unweighted regression. Raises StepUnavailableError if it has no points or is hidden."""
        self.require_points()
        return self.regression_or_empty

    @property
    def fit_or_failure(self) -> FitResult | FitFailure:
        """The least-squares line of y on x, or the reason that there is none."""
        return self.fitted.unweighted_line.y_on_x if self.fitted.unweighted_line else HIDDEN

    @property
    def fit(self) -> FitResult:
        """The least-squares line of y on x. Raises StepUnavailableError if there is none."""
        return require_result(self.regression.y_on_x)

    @property
    def is_far_from_origin(self) -> bool:
        """Whether the center of the view is more than 3 view widths from x = 0."""
        return abs(self.view.left + self.view.right) > 6 * self.view.width

    @property
    def digits(self) -> int:
        """Significant digits for a calculation by hand. Far from the origin, uncentered sums cancel and need more."""
        return 15 if self.is_far_from_origin else 6

    # Derivation

    @cached_property
    def equations(self) -> Sequence[Equation]:
        """The step's equations. Empty if it has no derivation, or the data does not support one."""
        try:
            with np.errstate(all="ignore"):
                return self._derive(self) if self._derive else ()
        except StepUnavailableError:
            return ()

    @property
    def visible_equation_count(self) -> int:
        """How many equations the student has revealed. An export shows all of them."""
        if self.medium != "window":
            return len(self.equations)
        requested = self.get_setting(f"{self._step_key}.lines") or 1
        return int(min(max(requested, 1), len(self.equations)))

    @property
    def derivation(self) -> Derivation:
        """The figure panel that shows `equations` in the selected notation."""
        assert self._derive, f"step {self._step_key!r} has no derive callback"
        equations = self.equations or self._derive(self)  # the repeated call raises the error that emptied `equations`
        numeric = self.get_setting(NOTATION_KEY) == 1
        rows = [(equation.render(numeric), equation.reason) for equation in equations]
        return Derivation(rows, self.visible_equation_count)
