"""The document: the table, series and settings that a `.lsq` file stores."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TypedDict

from lsqgui.data.import_report import ImportReport
from lsqgui.data.series import Series
from lsqgui.data.table import Table
from lsqgui.document.figure import FigureSettings
from lsqgui.document.view import View
from lsqgui.fitting.models.manual_line import ManualLine
from lsqgui.fitting.spec import FitSpec

_MAX_DISPOSABLE_ROWS = 30


@dataclass(frozen=True)
class Unknown:
    """A specimen whose x is estimated from its `readings` of y by inverse prediction."""

    readings: tuple[float, ...]
    name: str = ""

    def __post_init__(self) -> None:
        if not self.readings:
            raise ValueError(f"readings must not be empty, got {self.readings!r}")


@dataclass(frozen=True)
class AnalysisRequests:
    """The derived quantities, predictions and inverse predictions to compute from the fit."""

    derived: tuple[str, ...] = ()
    predictions: tuple[tuple[float, ...], ...] = ()
    """The inputs at which to predict y, each with one value per predictor."""
    unknowns: tuple[Unknown, ...] = ()
    unknowns_text: str = ""
    """The list of unknowns as typed, including lines that could not be parsed. Empty if it was never typed."""


@dataclass(frozen=True)
class ViewSettings:
    """View settings. They are saved, but changing them adds no undo step and does not mark the document as modified."""

    fits: dict[str, bool] = field(default_factory=dict)
    """The user's visibility overrides, by fit method key. Other methods use their default for the model."""
    residuals: bool = True
    residuals_of: dict[str, bool] = field(default_factory=dict)
    """Whether residuals are drawn, by fit method key."""
    squares: bool = False
    my_line: bool = False
    """Whether the manual line is shown."""
    hide_fit: bool = False
    confidence_band: bool = False
    prediction_band: bool = False
    residual_plot: bool = False
    residual_panel: bool = False
    equal_scales: bool = False
    means: bool = False
    """Readings at one x are drawn as their mean ± SD."""
    one_range: bool = True
    """Whether a change of the fit range applies to all series."""
    snap: bool = False
    locked: bool = False
    """Whether editing points on the canvas is disabled."""
    current: int = 0
    """The index of the current series, which the canvas edits and the results panel shows."""
    view: View | None = field(default_factory=View)
    """The visible rectangle. None requests a view of all points."""
    first_guess: ManualLine | None = None
    """The position of the manual line until the user moves it."""
    lesson: str = ""
    lesson_settings: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Document:
    """The table with its series, fit specification and settings. Only the table is modified in place."""

    table: Table = field(default_factory=lambda: Table.from_dict({"x": [], "y": []}))
    series: tuple[Series, ...] = (Series(),)
    model: FitSpec = field(default_factory=FitSpec)
    figure: FigureSettings = field(default_factory=FigureSettings)
    questions: AnalysisRequests = field(default_factory=AnalysisRequests)
    guess: ManualLine | None = None
    """The manual line, once the user has moved it."""
    display: ViewSettings = field(default_factory=ViewSettings)
    account: ImportReport = field(default_factory=ImportReport)
    name: str = ""
    path: Path | None = None
    """The `.lsq` file that Save writes; never an imported file."""
    stamp: tuple[int, ...] = ()
    """The signature of `path` when it was last read or written, to detect changes by other programs."""
    measured: bool = False
    """Whether it contains data or settings that the user opened, pasted or typed."""

    @property
    def current_index(self) -> int:
        """The index of the current series, clamped to the valid range."""
        return min(max(self.display.current, 0), len(self.series) - 1)

    @property
    def current_series(self) -> Series:
        return self.series[self.current_index]

    @property
    def is_disposable(self) -> bool:
        """Whether it can be replaced without a prompt: it is an example or a few clicked points."""
        return not self.measured and (bool(self.name) or len(self.table) <= _MAX_DISPOSABLE_ROWS)


class ViewSettingsChanges(TypedDict, total=False):
    """New values for any of the fields of `ViewSettings`."""

    fits: dict[str, bool]
    residuals: bool
    residuals_of: dict[str, bool]
    squares: bool
    my_line: bool
    hide_fit: bool
    confidence_band: bool
    prediction_band: bool
    residual_plot: bool
    residual_panel: bool
    equal_scales: bool
    means: bool
    one_range: bool
    snap: bool
    locked: bool
    current: int
    view: View | None
    first_guess: ManualLine | None
    lesson: str
    lesson_settings: dict[str, float]


class DocumentChanges(TypedDict, total=False):
    """New values for any of the fields of `Document` except `display`, which is changed field by field."""

    table: Table
    series: tuple[Series, ...]
    model: FitSpec
    figure: FigureSettings
    questions: AnalysisRequests
    guess: ManualLine | None
    account: ImportReport
    name: str
    path: Path | None
    stamp: tuple[int, ...]
    measured: bool
