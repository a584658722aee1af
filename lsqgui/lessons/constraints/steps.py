"""The steps on equality and inequality constraints, and on the price of a constraint: the increase in f."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lsqgui.analysis.analysis import Analysis
from lsqgui.document.view import View
from lsqgui.errors import UserError
from lsqgui.fitting.methods import Y_ON_X
from lsqgui.fitting.result import FitResult
from lsqgui.fitting.textbook.line import SimpleRegression, compute_feasible_region
from lsqgui.fitting.textbook.loss_surface import UNIT_CIRCLE
from lsqgui.i18n import N_, _
from lsqgui.lessons.constraints.mixture import MIXTURE
from lsqgui.lessons.framework.inputs import StepInputs, StepUnavailableError, require_result
from lsqgui.lessons.framework.step import AnswerField, Exercise, Handle, Prediction, Slider, Step, StepFigure, Task
from lsqgui.lessons.shared.components import ParameterPlane, format_coefficients, join_readouts
from lsqgui.plot.figures.axes import Axis, Plot
from lsqgui.plot.figures.figure import Figure
from lsqgui.plot.legend.card import LegendEntry
from lsqgui.plot.marks.basic import Arrow, Boxes, Cross, Dots, Graph, Label, Mark, Path, Segments
from lsqgui.report.numbers import format_number

_SQUARE_VERTICES = np.array([[-1.0, 1, 1, -1], [-1, -1, 1, 1]])


def _get_slope_limits(inputs: StepInputs) -> tuple[float, float]:
    max_slope = 2 * inputs.view.height / inputs.view.width
    return -max_slope, max_slope


def _get_default_slope(inputs: StepInputs) -> float:
    return float(f"{_get_slope_limits(inputs)[1] / 6:.1g}")


SLOPE = Slider("slope", "a =", _get_slope_limits, _get_default_slope)
MIN_SLOPE = Slider("least_slope", "a ≥", _get_slope_limits, _get_default_slope)
MIN_HEIGHT = Slider(
    "least_height",
    "b ≥",
    lambda inputs: (inputs.view.bottom - inputs.view.height / 2, inputs.view.top),
    lambda inputs: inputs.view.bottom + inputs.view.height / 4,
)


def _get_rounded_value(inputs: StepInputs, slider: Slider) -> float:
    """Return the value of `slider` rounded as it is displayed, to 4 significant digits."""
    return float(f"{inputs[slider]:.4g}")


class _ConstrainedLine:
    """The fit of `regression` subject to `constraints`, and the unconstrained fit."""

    def __init__(self, inputs: StepInputs, regression: SimpleRegression, constraints: Sequence[str]) -> None:
        self.unconstrained = require_result(regression.y_on_x)
        self.constraints = constraints
        self.plane = ParameterPlane(inputs, regression)
        try:
            self.fit = require_result(regression.fit_constrained(constraints))
        except UserError as error:
            raise StepUnavailableError(str(error)) from error
        self.position = self.fit.values[0], float(self.fit.curve(np.array([self.plane.origin]))[0])
        self.active = [constraint.active for constraint in self.fit.constraints]
        self.distance = self.plane.surface.compute_distance(*self.position) if any(self.active) else 0.0

    def plot_parameter_plane(self, view: View) -> Plot:
        """Plot the feasible region, the contours of f and both solutions in the (a, b) plane."""
        plane = self.plane
        box = (
            view.left + view.width * (0.5 + _SQUARE_VERTICES[0]),
            view.bottom + view.height * (0.5 + _SQUARE_VERTICES[1]),
        )
        marks = [
            Path(*compute_feasible_region(self.constraints, plane.origin, *box), "green", 3, 0.15, dashed=False),
            *plane.draw_contours(view),
            plane.draw_contour(self.distance, "text", 1.5),
            Dots(*self.position, "text", 4),
        ]
        legend = [
            LegendEntry("green", _("Allowed"), swatch="area"),
            LegendEntry("y_on_x", _("Free fit"), swatch="cross"),
            LegendEntry("text", _("Best allowed"), swatch="dot"),
        ]
        return plane.build_plot(view, marks, legend)

    def plot_column_space(self) -> Plot:
        """Plot the feasible region in the column space of X, at a scale that is independent of the constraints."""
        surface, distance = self.plane.surface, self.distance
        zero, x_tip, one_tip, solution = (
            (float(u), float(v))
            for u, v in (surface.to_orthonormal(*c) for c in ((0, 0), (1, 0), (0, 1), self.position))
        )
        us, vs = zip(zero, x_tip, one_tip, (-zero[0] / 4, -zero[1] / 4), strict=True)
        view = View.from_padded_bounds(min(us), max(us), min(vs), max(vs), 0.1)
        box = surface.from_orthonormal(*(8 * max(view.width, view.height) * _SQUARE_VERTICES))
        marks: list[Mark] = [
            Path(
                *surface.to_orthonormal(*compute_feasible_region(self.constraints, self.plane.origin, *box)),
                "green",
                3,
                0.15,
                dashed=False,
            ),
            Path(distance * UNIT_CIRCLE.real, distance * UNIT_CIRCLE.imag, "text", 1.5),
            Segments(0, 0, *solution, "x_on_y", 2.5, dashed=False),
            Arrow(zero, x_tip, "muted"),
            Arrow(zero, one_tip, "muted"),
            Label(*x_tip, "x − x̄" if self.plane.origin else "x", direction=(1, -1), font_size_offset=2),
            Label(*one_tip, "1", direction=(-1, 0), font_size_offset=2),
            Cross(0, 0, "y_on_x"),
            Label(0, 0, " ŷ ", "y_on_x", (-solution[0], -solution[1]) if distance else (1, 1), font_size_offset=2),
            Dots(*solution, "text", 4),
            Label(*solution, " Xc ", direction=solution if distance else (-1, -1), font_size_offset=2),
        ]
        return Plot(view, marks, title=_("The plane of x and 1"), equal_scales=True)

    def draw(self, formula: str, constraint_texts: Sequence[str], handle: Handle) -> StepFigure:
        """Return both plots, with `formula`, `constraint_texts` and the price."""
        price = self.distance * self.distance
        price_text = _(
            "f = {free} + {price}, the price", free=format_number(self.unconstrained.sse), price=format_number(price)
        )
        remark = _("Here x is measured from its mean, so b is the height at x̄.") if self.plane.origin else ""
        plots = [
            self.plot_parameter_plane(self.plane.compute_view(self.plane.surface.minimum)),
            self.plot_column_space(),
        ]
        figure = Figure(
            plots,
            formula,
            [join_readouts(*constraint_texts), join_readouts(format_coefficients(*self.position), price_text)],
            remark,
        )
        return StepFigure(figure, [Graph(self.fit.curve, "green", width=2.8)], [handle])


def _format_constraint(constraint: str, is_active: bool) -> str:
    return f"{constraint.replace('>=', '≥').replace('<=', '≤')} ({_('active') if is_active else _('inactive')})"


def _fit_with_fixed_slope(inputs: StepInputs) -> _ConstrainedLine:
    return _ConstrainedLine(inputs, inputs.regression, [f"a = {_get_rounded_value(inputs, SLOPE)!r}"])


def _draw_equality(inputs: StepInputs) -> StepFigure:
    line, slope = _fit_with_fixed_slope(inputs), _get_rounded_value(inputs, SLOPE)
    view = line.plane.compute_view(line.plane.surface.minimum)
    handle = Handle((slope, view.top - view.height / 12), lambda new_slope, _b: {SLOPE.key: new_slope}, color="green")
    return line.draw(r"A\mathbf{c}=d", [join_readouts("A = [1  0]", f"d = {format_number(slope)}")], handle)


def _is_price_negligible(inputs: StepInputs) -> bool:
    return abs(inputs[SLOPE] - inputs.fit.values[0]) < _get_slope_limits(inputs)[1] / 40


def _answer_unit_slope(inputs: StepInputs) -> str:
    line = _ConstrainedLine(inputs, inputs.regression, ["a = 1"])
    return f"b = ȳ − x̄ = {format_number(line.fit.values[1])};  f = {format_number(line.fit.sse)}"


def _fit_with_lower_bounds(inputs: StepInputs) -> _ConstrainedLine:
    origin = ParameterPlane(inputs, inputs.regression).origin
    height = f"{origin!r}*a + b" if origin else "b"
    return _ConstrainedLine(
        inputs,
        inputs.regression,
        [f"a >= {_get_rounded_value(inputs, MIN_SLOPE)!r}", f"{height} >= {_get_rounded_value(inputs, MIN_HEIGHT)!r}"],
    )


def _draw_inequality(inputs: StepInputs) -> StepFigure:
    line = _fit_with_lower_bounds(inputs)
    corner = (_get_rounded_value(inputs, MIN_SLOPE), _get_rounded_value(inputs, MIN_HEIGHT))
    constraint_texts = [
        _format_constraint(f"{name} ≥ {format_number(bound)}", is_active)
        for name, bound, is_active in zip("ab", corner, line.active, strict=True)
    ]
    handle = Handle(corner, lambda a, b: {MIN_SLOPE.key: a, MIN_HEIGHT.key: b}, color="green")
    return line.draw(r"G\mathbf{c}\geq\mathbf{h}", constraint_texts, handle)


def _fit_model_line(inputs: StepInputs) -> _ConstrainedLine | None:
    """Fit the document's constraints, or b = 0 if it has none. Return None if its constrained model is not a line."""
    inputs.require_points()
    if not (constraints := inputs.series_data.spec.constraints):
        return _ConstrainedLine(inputs, inputs.regression, ["b = 0"])
    is_line = require_result(inputs.fitted.get_result(Y_ON_X)).names == ("a", "b")
    return (
        _ConstrainedLine(inputs, inputs.fitted.weighted_line, constraints)
        if is_line and inputs.fitted.weighted_line
        else None
    )


def _fit_unconstrained_and_constrained(inputs: StepInputs) -> tuple[FitResult, FitResult]:
    if line := _fit_model_line(inputs):
        return line.unconstrained, line.fit
    unconstrained = replace(inputs.analysis.document, model=replace(inputs.series_data.spec, constraints=()))
    return require_result(
        Analysis.from_document(unconstrained, inputs.analysis).current.get_result(Y_ON_X)
    ), require_result(inputs.fitted.get_result(Y_ON_X))


def _compute_price(inputs: StepInputs) -> float:
    unconstrained, constrained = _fit_unconstrained_and_constrained(inputs)
    return constrained.sse - unconstrained.sse


PRICE = AnswerField("price", N_("Price"), _compute_price)


def _plot_coefficients(unconstrained: FitResult, constrained: FitResult) -> Plot:
    """Plot the coefficients of both fits as paired bars."""
    indices = np.arange(float(len(constrained.names)))
    unconstrained_values = np.array(unconstrained.values)
    constrained_values = np.array(constrained.values)
    marks: list[Mark] = [
        Boxes(indices - 0.35, 0, indices, unconstrained_values, "muted", 0.5),
        Boxes(indices, 0, indices + 0.35, constrained_values, "y_on_x", 0.8),
        Segments(0, 0, 1, 0, "text", is_infinite=True),
    ]
    low, high = min(0, *unconstrained_values, *constrained_values), max(0, *unconstrained_values, *constrained_values)
    view = View.from_limits(-0.6, len(indices) - 0.4, low - 0.2 * (high - low), high + 0.15 * (high - low))
    for index, name in list(enumerate(constrained.names))[:: len(indices) // 12 + 1]:
        marks.append(Label(index, view.bottom, name, direction=(0, 1)))
        if len(indices) <= 5:
            pairs = (index - 0.175, unconstrained_values[index]), (index + 0.175, constrained_values[index])
            marks += [
                Label(label_x, max(value, 0), format_number(value, 3), direction=(0, 1)) for label_x, value in pairs
            ]
    legend = [
        LegendEntry("muted", _("Free fit"), swatch="area", opacity=0.5),
        LegendEntry("y_on_x", _("Constrained fit"), swatch="area", opacity=0.8),
    ]
    return Plot(view, marks, y=Axis(_("Value")), legend_entries=legend)


def _draw_price(inputs: StepInputs) -> StepFigure:
    """Compare the document's model with and without its constraints."""
    line, remark = _fit_model_line(inputs), ""
    overlay: list[Mark] = []
    if line:
        unconstrained, constrained = line.unconstrained, line.fit
        plots = [
            line.plot_parameter_plane(line.plane.compute_view(line.plane.surface.minimum, line.position)),
            line.plot_column_space(),
        ]
        if not inputs.series_data.spec.constraints:
            remark = _("Your model has no constraints, so this shows b = 0.")
            overlay = [Graph(constrained.curve, "green", width=2.8)]
    else:
        unconstrained, constrained = _fit_unconstrained_and_constrained(inputs)
        plots = [_plot_coefficients(unconstrained, constrained)]
    numbers = [
        join_readouts(
            *(_format_constraint(constraint.text, constraint.active) for constraint in constrained.constraints[:6])
        ),
        join_readouts(
            _("Free: f = {f}", f=format_number(unconstrained.sse, 7)),
            _("Constrained: f = {f}", f=format_number(constrained.sse, 7)),
            f"{_(PRICE.label)} = {PRICE.format_answer(inputs)}",
        ),
    ]
    return StepFigure(
        Figure(plots, r"f(\mathbf{c})=f_{\min}+|X\mathbf{c}-\hat{\mathbf{y}}|^2", numbers, remark), overlay
    )


def _answer_zero_intercept(inputs: StepInputs) -> str:
    line = _ConstrainedLine(inputs, inputs.regression, ["b = 0"])
    return (
        f"a = Σxy/Σx² = {format_number(line.fit.values[0])};  "
        f"{_(PRICE.label)} = {format_number(line.distance * line.distance)}"
    )


STEPS = (
    Step(
        key="equality",
        name=N_("Equality"),
        question=N_("What if the slope is already known?"),
        text=N_(
            "Only lines on the green wall are allowed. The best, green on the canvas, is where a ring touches it."
            " The rise in f is the constraint's price: the orange distance, squared."
        ),
        draw=_draw_equality,
        task=Task(
            goal=N_("Drag the wall until the price is nearly zero."),
            is_met=_is_price_negligible,
            success_message=N_("A constraint is free only if the free fit already obeys it. It can never lower f."),
            hint=N_("Take the wall by its green dot, and move it onto the cross."),
        ),
        controls=(SLOPE,),
        symbols=N_("c holds a and b; Ac = d says a = d. Xc = a·x + b·1 lists a line's heights, and ŷ the free fit's."),
        canvas=("y_on_x",),
        example="four_points",
        exercise=Exercise(N_("The slope is known to be 1. Find the best b, and its f."), _answer_unit_slope),
    ),
    Step(
        key="inequality",
        name=N_("Inequality"),
        question=N_("When does a limit matter?"),
        text=N_(
            "Each inequality allows one side of a wall. A limit is active if the answer presses against it, and "
            "then it acts as an equality. An inactive limit has no price: it does not raise f."
        ),
        draw=_draw_inequality,
        task=Task(
            goal=N_("Drag the corner until both limits are active."),
            is_met=lambda inputs: all(_fit_with_lower_bounds(inputs).active),
            success_message=N_("The answer is caught in the corner: every way downhill leads through a wall."),
            hint=N_("Move the corner up and to the right of the cross."),
        ),
        controls=(MIN_SLOPE, MIN_HEIGHT),
        symbols=N_("Each row of Gc ≥ h is one limit. Here G is the identity matrix, and h holds the least a and b."),
        canvas=("y_on_x",),
        example="four_points",
        prediction=Prediction(
            question=N_("The free fit already obeys a limit. What does imposing it do to f?"),
            options=(N_("It raises f"), N_("Nothing"), N_("It lowers f")),
            correct_index=1,
            explanation=N_(
                "A limit that the free fit obeys leaves f as it is, since the bottom of the bowl is still allowed."
            ),
        ),
    ),
    MIXTURE,
    Step(
        key="price",
        name=N_("The price"),
        question=N_("What do my own constraints cost?"),
        text=N_(
            "This is your own model, fitted with its constraints and without. The price is the rise in f. "
            "A small price means that the data hardly object to the constraints."
        ),
        draw=_draw_price,
        task=Task(
            goal=N_("Work out the price."),
            is_met=lambda inputs: PRICE.is_correct(inputs),
            success_message=N_(
                "Only the active constraints are paid for. Without the others the fit would be the same."
            ),
            hint=N_("Subtract the free f from the constrained f."),
        ),
        controls=(PRICE,),
        symbols=N_("The price is the squared distance from the free ŷ to Xc."),
        canvas=("y_on_x",),
        example="spectrum",
        exercise=Exercise(
            N_("Fit a line with b = 0, and find the price of that constraint."),
            _answer_zero_intercept,
            covers_answer_fields=True,
        ),
        follows_model=True,
    ),
)
