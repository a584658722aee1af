"""Version 3 of `document.json`. These structs are the file format: their keys and defaults never change.

They are converted to and from the runtime classes by attribute name. To rename a runtime field, rename it here too and
keep its key with `field(name=...)`.

A later feature adds a key whose default means what documents meant without it. Defaults are not written, and a key
that is not known is refused, so an earlier release opens such a document whole or not at all.
"""

from typing import Literal

from msgspec import Struct, field

VERSION = 3


class Header(Struct, frozen=True):
    """The keys that every format version has."""

    format: str
    version: int


class _Record(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class Sigma(_Record, frozen=True):
    kind: Literal["column", "constant", "percent"]
    value: float


class Column(_Record, frozen=True):
    name: str
    kind: Literal["number", "date", "time", "text", "empty"] = "number"
    unit: str = ""
    texts: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    spelled: bool = False
    formula: str = ""
    is_propagated: bool = False
    sigma: Sigma | None = None
    has_exclusions: bool = False
    stacked_from: tuple[str, ...] = ()


class Group(_Record, frozen=True):
    column: int
    value: float | str


class Style(_Record, frozen=True):
    colour: str = ""
    marker: str = ""
    dash: str = ""


class Series(_Record, frozen=True):
    x: tuple[int, ...] = (0,)
    y: int = 1
    replicates: tuple[int, ...] = ()
    use_sigma_x: bool = True
    use_sigma_y: bool = True
    weights: int | str | None = None
    group: Group | None = None
    x_from: float | None = None
    x_to: float | None = None
    name: str = ""
    style: Style = Style()


class Transform(_Record, frozen=True):
    function: Literal["none", "ln", "log10", "inverse", "square", "sqrt"] = "none"
    scale: float = 1.0
    offset: float = 0.0


class Model(_Record, frozen=True):
    degree: int = 1
    intercept: bool = True
    formula: str = ""
    starts: dict[str, float] = field(default_factory=dict)
    transform_x: Transform = Transform()
    transform_y: Transform = Transform()
    delta: float = 1.0
    constraints: tuple[str, ...] = ()
    shared: tuple[str, ...] = ()
    time_unit: Literal["", "s", "min", "h", "day", "year"] = ""
    x_origin: float | None = None
    y_origin: float | None = None


class Unknown(_Record, frozen=True):
    readings: tuple[float, ...]
    name: str = ""


class Questions(_Record, frozen=True):
    derived: tuple[str, ...] = ()
    predictions: tuple[tuple[float, ...], ...] = ()
    unknowns: tuple[Unknown, ...] = ()
    unknowns_text: str = ""


class Labels(_Record, frozen=True):
    title: str = ""
    x: str = ""
    y: str = ""


class Limits(_Record, frozen=True):
    left: float | None = None
    right: float | None = None
    bottom: float | None = None
    top: float | None = None


class Page(_Record, frozen=True):
    width: float = 800
    height: float = 600
    unit: Literal["px", "cm", "mm", "in"] = "px"
    dpi: float = 300
    points: float = 0
    dark: bool = False
    format: str = ".png"
    scale: float = 1.0


class Figure(_Record, frozen=True):
    labels: Labels = Labels()
    limits: Limits = Limits()
    page: Page = Page()
    log_x: bool = False
    log_y: bool = False
    raw_axes: bool = False
    font: str = ""
    grid: bool = True
    mean: bool | None = None
    legend: bool = True
    legend_parts: tuple[str, ...] = ("equation", "coefficients", "quality", "derived")
    legend_place: tuple[float, float] | None = None
    canvas: bool | None = None
    caption: bool = False


class ManualLine(_Record, frozen=True):
    x1: float
    y1: float
    x2: float
    y2: float


class View(_Record, frozen=True):
    left: float = 0.0
    right: float = 10.0
    bottom: float = 0.0
    top: float = 10.0


class Display(_Record, frozen=True):
    fits: dict[str, bool] = field(default_factory=dict)
    residuals: bool = True
    residuals_of: dict[str, bool] = field(default_factory=dict)
    squares: bool = False
    my_line: bool = False
    hide_fit: bool = False
    confidence_band: bool = False
    prediction_band: bool = False
    residual_plot: bool = False
    residual_panel: bool = False
    equal_scales: bool = False
    means: bool = False
    one_range: bool = True
    snap: bool = False
    locked: bool = False
    current: int = 0
    view: View | None = View()
    first_guess: ManualLine | None = None
    lesson: str = ""
    lesson_settings: dict[str, float] = field(default_factory=dict)


class SkippedLine(_Record, frozen=True):
    line: int
    reason: str
    text: str
    row: int | None = None


class ImportNotice(_Record, frozen=True):
    code: str
    arguments: dict[str, str] = field(default_factory=dict)


class ImportReport(_Record, frozen=True):
    above: int = 0
    below: int = 0
    unread: tuple[SkippedLine, ...] = ()
    remarks: tuple[ImportNotice, ...] = ()


class Description(_Record, frozen=True):
    """The root object. `rows` is the length of each array in the archive."""

    format: str
    version: int
    rows: int
    columns: tuple[Column, ...]
    series: tuple[Series, ...]
    model: Model
    figure: Figure
    guess: ManualLine | None
    display: Display
    account: ImportReport = ImportReport()
    questions: Questions = Questions()
