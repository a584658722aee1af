"""Invariants of every step of every lesson."""

import re

import numpy as np
import pytest
from pytest import approx

from lsqgui.document.examples import EXAMPLES
from lsqgui.editing.settings import commit_manual_line
from lsqgui.editing.workspace import Workspace
from lsqgui.figures import build_named_figure
from lsqgui.fitting.models.manual_line import ManualLine
from lsqgui.lessons import LESSONS, load_steps
from lsqgui.lessons.framework.context import build_step_context
from lsqgui.lessons.framework.step import AnswerField, Button, Slider
from lsqgui.plot.export import files as export
from lsqgui.plot.figures.board import MessagePanel
from tests.helpers import SIMPLE_POINTS, build_workspace

pytestmark = pytest.mark.usefixtures("qapp")
EVERY_LESSON = pytest.mark.parametrize("lesson", LESSONS)
WORKSPACE_FACTORIES = {
    "none": lambda: build_workspace([]),
    "one": lambda: build_workspace([(1, 2)]),
    "origin": lambda: build_workspace([(0, 0)] * 2),
    "two": lambda: build_workspace([(1, 2), (3, 5)]),
    "equal x": lambda: build_workspace([(2, 1), (2, 3), (2, 4)]),
    "equal y": lambda: build_workspace([(1, 3), (2, 3), (4, 3)]),
    "uncorrelated": lambda: build_workspace([(1, 1), (1, -1), (-1, 1), (-1, -1)]),
    "years": lambda: build_workspace([(x + 2019, y) for x, y in SIMPLE_POINTS]),
    "seconds": lambda: build_workspace([(x + 1.7e9, y) for x, y in SIMPLE_POINTS]),
    "huge": lambda: build_workspace([(x * 1e100, y * 1e100) for x, y in SIMPLE_POINTS]),
    "vast": lambda: build_workspace([(x * 1e200, y * 1e200) for x, y in SIMPLE_POINTS]),
    "tiny": lambda: build_workspace([(x * 1e-200, y * 1e-200) for x, y in SIMPLE_POINTS]),
    "steep": lambda: build_workspace([(x * 1e-12, y) for x, y in SIMPLE_POINTS]),
    "many": lambda: build_workspace(np.random.default_rng(0).normal(size=(200_000, 2))),
    "cubic": lambda: build_workspace(SIMPLE_POINTS, degree=3, constraints=("c3 <= 0",)),
    "singular": lambda: build_workspace(SIMPLE_POINTS, degree=5),
    "bad weight": lambda: build_workspace([(1, 1, -1), (2, 3, 1), (4, 4, 1)], weights=2),
    "decay": lambda: Workspace(EXAMPLES["decay"].build_document()),
    "spectrum": lambda: Workspace(EXAMPLES["spectrum"].build_document()),
}


def enumerate_steps(lesson):
    return enumerate(load_steps(lesson), 1)


def open_example_workspace(lesson, step_number, **settings):
    workspace = Workspace(EXAMPLES[load_steps(lesson)[step_number - 1].example or "four_points"].build_document())
    qualified_settings = {f"{lesson}.{key}": value for key, value in {"step": step_number, **settings}.items()}
    workspace.update_view_settings(lesson=lesson, lesson_settings=qualified_settings)
    return workspace


def render_step(workspace, lesson, step_number):
    return export.render_bitmap(build_named_figure(workspace.analysis, lesson, step_number), export.Page(640, 400))


def apply_change(workspace, context, change):
    if isinstance(change, ManualLine):
        commit_manual_line(workspace, change)
    else:
        workspace.update_view_settings(lesson_settings=context.merge_settings(change))


@pytest.mark.parametrize("data", WORKSPACE_FACTORIES)
def test_canvas_and_residual_plots_render_edge_case_data(data):
    for view in ("canvas", "residuals"):
        assert not render_step(WORKSPACE_FACTORIES[data](), view, 1).isNull()


@EVERY_LESSON
@pytest.mark.parametrize("data", WORKSPACE_FACTORIES)
def test_every_step_renders_edge_case_data_without_nan(lesson, data):
    workspace = WORKSPACE_FACTORIES[data]()
    for step_number, step in enumerate_steps(lesson):
        workspace.update_view_settings(lesson_settings={f"{lesson}.notation": 1})
        context = build_step_context(workspace.analysis, lesson, step_number)
        text = " ".join([*context.draw().figure.value_lines, context.check_task()[1]])
        assert not re.search(r"\b(nan|inf|None)\b", text), step.key
        render_step(workspace, lesson, step_number)


@EVERY_LESSON
def test_each_step_has_a_figure_and_an_unmet_task_on_its_example(lesson):
    for step_number, step in enumerate_steps(lesson):
        context = build_step_context(open_example_workspace(lesson, step_number).analysis, lesson)
        assert not isinstance(context.draw().figure.panels[0], MessagePanel), step.key
        assert not context.check_task()[0], step.key


@EVERY_LESSON
def test_every_control_changes_the_figure(lesson):
    for step_number, step in enumerate_steps(lesson):
        initial_image = render_step(open_example_workspace(lesson, step_number), lesson, step_number)
        for control in step.controls:
            workspace = open_example_workspace(lesson, step_number)
            context = build_step_context(workspace.analysis, lesson)
            if isinstance(control, AnswerField):
                assert control.format_answer(context) == "?"
                apply_change(workspace, context, {control.key: control.answer(context)})
                assert float(
                    control.format_answer(build_step_context(workspace.analysis, lesson)).replace("−", "-")
                ) == approx(control.answer(context), rel=1e-5)
                continue
            if isinstance(control, Button):
                apply_change(workspace, context, control.on_press(context))
            elif isinstance(control, Slider):
                apply_change(
                    workspace,
                    context,
                    {control.key: max(control.get_limits(context), key=lambda v: abs(v - context[control]))},
                )
            else:
                apply_change(workspace, context, {control.key: int(not context[control])})
            is_reset = isinstance(control, Button) and control.label == "Start again"
            assert is_reset or render_step(workspace, lesson, step_number) != initial_image, (step.key, control.label)


@EVERY_LESSON
def test_every_handle_round_trips_its_position_and_changes_the_figure(lesson):
    for step_number, step in enumerate_steps(lesson):
        for index, handle in enumerate(
            build_step_context(open_example_workspace(lesson, step_number).analysis, lesson).draw().handles
        ):
            workspace = open_example_workspace(lesson, step_number)
            context, initial_image = (
                build_step_context(workspace.analysis, lesson),
                render_step(workspace, lesson, step_number),
            )
            view = context.draw().figure.panels[handle.panel].view
            apply_change(workspace, context, handle.move(*handle.position))
            updated_handle = build_step_context(workspace.analysis, lesson).draw().handles[index]
            assert (
                np.abs(np.subtract(updated_handle.position, handle.position)) < [view.width / 50, view.height / 50]
            ).all(), step.key
            apply_change(
                workspace,
                context,
                handle.move(handle.position[0] + view.width / 9, handle.position[1] + view.height / 9),
            )
            assert render_step(workspace, lesson, step_number) != initial_image, (step.key, index)


REFERENCE_OPERATIONS = {
    "named": lambda a: a,
    "+": np.add,
    "-": np.subtract,
    "*": np.dot,
    "/": np.divide,
    "^": np.power,
    "negative": np.negative,
    "exp": np.exp,
    "ln": np.log,
    "sqrt": np.sqrt,
}


def evaluate_displayed(term):
    """Evaluate `term` from its displayed digits. Also return the largest intermediate magnitude."""
    if not term.operands:
        cells = [[float(cell.replace("−", "-")) for cell in cells] for cells in term.cells if "⋮" not in cells]
        value = np.reshape(cells, np.shape(term.value))
        return value, np.abs(value).max()
    values, magnitudes = zip(*map(evaluate_displayed, term.operands), strict=True)
    value = REFERENCE_OPERATIONS[term.operation](*values)
    return value, max(np.abs(value).max(), *magnitudes)


@EVERY_LESSON
@pytest.mark.parametrize("example", ["four_points", "strong", "heights"])
def test_equation_sides_agree_exactly_and_from_displayed_digits(lesson, example):
    workspace = Workspace(EXAMPLES[example].build_document())
    view = workspace.analysis.view
    commit_manual_line(
        workspace, ManualLine(view.left, view.bottom + view.height * 0.37, view.right, view.top - view.height * 0.21)
    )
    for step_number, step in enumerate_steps(lesson):
        equations = build_step_context(workspace.analysis, lesson, step_number).equations
        assert bool(equations) == bool(step.derive), step.key
        assert sum(equation.sign != "=" for equation in equations) <= 2
        for equation in (equation for equation in equations if equation.sign == "="):
            expected = np.ravel(equation.sides[0].value)
            for side in equation.sides:
                value, magnitude = evaluate_displayed(side)
                assert np.ravel(side.value) == approx(expected, rel=1e-9, abs=1e-11 * magnitude), equation.reason
                assert np.ravel(value) == approx(expected, rel=5e-3, abs=min(2e-5 * magnitude, 5e-3)), equation.reason


def test_remark_reports_when_document_model_is_ignored():
    def get_remark(**model):
        return build_step_context(build_workspace(SIMPLE_POINTS, **model).analysis, "squares", 1).draw().figure.note

    assert ("not your model" in get_remark(degree=2), "not your model" in get_remark()) == (True, False)
