"""The description of a fit method."""

from collections.abc import Callable
from dataclasses import dataclass

from lsqgui.fitting.fit_data import FitData
from lsqgui.fitting.result import FitFailure, FitResult
from lsqgui.i18n import N_

_Predicate = Callable[[FitData], bool]


@dataclass(frozen=True)
class FitMethod:
    """An estimator, such as y~x, x~y or York's line, with the conditions under which it is offered."""

    key: str
    """Its identifier in the JSON, in documents, and in the object name of its toggle."""
    title: str
    """The label of its toggle."""
    fit: Callable[[FitData], FitResult | FitFailure]
    is_applicable: _Predicate = lambda data: data.is_line
    is_shown_by_default: _Predicate = lambda _data: True
    """Whether it is shown before the user sets its toggle."""
    is_primary: _Predicate = lambda _data: False
    """Whether it replaces y~x as the fit used for predictions and derived quantities."""
    fit_y_from_x: Callable[[FitData], FitResult | FitFailure] | None = None
    """The same line as y = ax + b, if `fit` gives x from y."""
    get_name: Callable[[FitData], str] | None = None
    """Returns the label of its results, if that differs from `title`."""
    loss_description: str = N_("Σ(y − ŷ)²: the squared vertical distances, each times its weight.")
    """The explanation of its sum of squares, for the user."""
