"""Declarations of lesson steps and their controls. Text fields are marked with `N_` and translated when shown."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from lsqgui.fitting.models.manual_line import ManualLine
from lsqgui.i18n import N_
from lsqgui.lessons.framework.algebra import Equation
from lsqgui.lessons.framework.inputs import NOTATION_KEY, Settings, StepInputs
from lsqgui.plot.core.axes_transform import AxesTransform
from lsqgui.plot.core.theme import ColorRole
from lsqgui.plot.figures.figure import Figure
from lsqgui.plot.marks.basic import Mark
from lsqgui.report.numbers import format_number

_ANSWER_TOLERANCE = 0.006
"""Relative. It accepts an answer rounded to three significant digits."""
CanvasLayer = Literal["y_on_x", "x_on_y", "residuals", "squares", "mean", "my_line", "my_squares"]


@dataclass(frozen=True)
class Slider:
    """A numeric control, whose value is stored in the lesson settings under `key`."""

    key: str
    label: str
    limits: tuple[float, float] | Callable[[StepInputs], tuple[float, float]]
    default: float | Callable[[StepInputs], float]
    """A callable default is evaluated once and stored, so that editing points does not change it."""
    logarithmic: bool = False
    integer: bool = False
    playable: bool = False
    """Whether a Play button animates the value across its limits."""

    def get_limits(self, inputs: StepInputs) -> tuple[float, float]:
        """Return the minimum and maximum of the slider widget."""
        return self.limits(inputs) if callable(self.limits) else self.limits

    def coerce(self, value: float) -> float:
        """Clamp `value` to fixed limits, and round it if `integer`. A typed value may exceed callable limits."""
        low, high = (1e-150 if self.logarithmic else -1e150, 1e150) if callable(self.limits) else self.limits
        value = min(max(value if math.isfinite(value) else low, low), high)
        return float(round(value) if self.integer else value)


@dataclass(frozen=True)
class Choice:
    """A drop-down control, whose value is an index into `options`."""

    key: str
    label: str
    options: tuple[str, ...]
    default: float | Callable[[StepInputs], float] = 0

    def coerce(self, value: float) -> float:
        """Return `value` if it is a valid index, else 0."""
        return value if value in range(len(self.options)) else 0


@dataclass(frozen=True)
class Button:
    """A push button. `on_press` returns the new manual line or the changed settings."""

    label: str
    on_press: Callable[[StepInputs], ManualLine | Settings]


@dataclass(frozen=True)
class AnswerField:
    """A text field for a number that the student calculates. `answer` returns the expected value."""

    key: str
    label: str
    answer: Callable[[StepInputs], float]

    def is_correct(self, inputs: StepInputs) -> bool:
        """Return whether the entered value matches `answer`."""
        entered = inputs.get_setting(self.key)
        return entered is not None and math.isclose(
            entered, self.answer(inputs), rel_tol=_ANSWER_TOLERANCE, abs_tol=1e-9
        )

    def format_answer(self, inputs: StepInputs) -> str:
        """Return the answer in an image, or in the window once it is entered correctly. Otherwise return "?"."""
        is_shown = inputs.medium == "image" or (inputs.medium == "window" and self.is_correct(inputs))
        return format_number(self.answer(inputs), inputs.digits) if is_shown else "?"


Control = Slider | Choice | Button | AnswerField
NOTATION = Choice(NOTATION_KEY, N_("Write it with"), (N_("symbols"), N_("my numbers")))


@dataclass(frozen=True)
class Handle:
    """A draggable point of a figure, which the arrow keys can also move."""

    position: tuple[float, float]
    """In data coordinates of the plot at index `panel`."""
    move: Callable[[float, float], ManualLine | Settings]
    """Maps a new position to the new manual line or the changed settings."""
    panel: int = 0
    color: ColorRole = "guess"
    relative: bool = False
    """If true, no grip is drawn, and a drag anywhere in the plot offsets the position. Used for cameras."""

    def move_by(self, frame: AxesTransform, dx: float, dy: float) -> ManualLine | Settings:
        """Return the result of `move` for an offset of (`dx`, `dy`) pixels, with y pointing down."""
        return self.move(self.position[0] + dx * frame.pixel_size[0], self.position[1] - dy * frame.pixel_size[1])


@dataclass(frozen=True)
class StepFigure:
    """The output of a step: its figure, canvas overlay and drag handles."""

    figure: Figure
    overlay: Sequence[Mark] = ()
    """Drawn on the canvas while the step is open."""
    handles: Sequence[Handle] = ()


@dataclass(frozen=True)
class Task:
    """A goal for the student, checked by `is_met` after every change."""

    goal: str
    is_met: Callable[[StepInputs], bool]
    success_message: str
    """Shown once the goal is met."""
    hint: str
    progress: Callable[[StepInputs], str] | None = None
    """Returns translated feedback while the goal is unmet."""


@dataclass(frozen=True)
class Prediction:
    """A multiple-choice question, asked before the step's figure is shown."""

    question: str
    options: tuple[str, ...]
    correct_index: int
    explanation: str
    """The answer and its reason. It must make sense without `question` and `options`."""


@dataclass(frozen=True)
class Exercise:
    """A question for the worksheet. `answer` returns its entry in the answer key."""

    question: str
    answer: Callable[[StepInputs], str]
    covers_answer_fields: bool = False
    """Whether `question` also asks for the step's answer fields, which then get no separate question."""


@dataclass(frozen=True)
class Step:
    """One tab of a lesson. `key` prefixes its stored settings, `name` labels the tab, and `question` is its heading."""

    key: str
    name: str
    question: str
    text: str
    draw: Callable[[StepInputs], StepFigure]
    task: Task
    controls: tuple[Control, ...] = ()
    symbols: str = ""
    """Definitions of the symbols that first appear in this step."""
    canvas: tuple[CanvasLayer, ...] | None = ()
    """The layers that the canvas shows besides the points. None hides the canvas."""
    example: str = ""
    """The key in `EXAMPLES` of the data set that Load example opens."""
    prediction: Prediction | None = None
    exercise: Exercise | None = None
    derive: Callable[[StepInputs], Sequence[Equation]] | None = None
    """Returns the equations that Next reveals one at a time. `draw` must include `inputs.derivation` in its figure."""
    follows_model: bool = False
    """Whether the step uses the document's model. Otherwise it uses the unweighted line y = ax + b."""
    reads_every_point: bool = False
    """Whether drawing is O(n). If so, on a large table it is deferred until a drag ends."""
    mouse_instructions: str = ""
    """Appended to `text` in the window, and omitted from exports."""
