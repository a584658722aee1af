"""Lessons in the main window, and their handouts."""

import re

import pypdfium2
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel
from pytest import approx

from lsqgui.cli import main
from lsqgui.lessons import LESSONS, load_steps
from tests.gui.test_drawn import read_canvas_plot, render_widget
from tests.gui.user import (
    LEFT,
    PLAIN,
    answer_with_path,
    click_button,
    enter_text,
    find_field,
    get_visible_text,
    select_option,
)
from tests.helpers import SIMPLE_POINTS

FOUR_POINTS = [(1, 3), (2, 1), (4, 9), (5, 7)]


def open_step(user, lesson, key):
    user.trigger_action(f"lesson_{lesson}")
    user.window.lesson.tabs.setCurrentIndex([step.key for step in load_steps(lesson)].index(key))
    for _pass in range(3):
        QApplication.processEvents()
    return user.window.lesson.view


def get_feedback(user):
    return user.window.findChild(QLabel, "feedback").text()


def map_to_pixel(view, panel, x, y):
    view.repaint()
    return QPoint(round(view.axes_transforms[panel].x_to_pixel(x)), round(view.axes_transforms[panel].y_to_pixel(y)))


def test_lesson_overrides_and_restores_display_toggles(user):
    user.draw(FOUR_POINTS)
    user.trigger_action("show_confidence_band")
    before = {shape.color_role for shape in read_canvas_plot(user).drawing.shapes}
    open_step(user, "squares", "squares")
    during = {shape.color_role for shape in read_canvas_plot(user).drawing.shapes}
    user.trigger_action("close_lesson")
    assert ({"y_on_x", "x_on_y"} & during, "guess" in during) == (set(), True)
    assert {shape.color_role for shape in read_canvas_plot(user).drawing.shapes} == before > {"y_on_x", "x_on_y"}


def test_task_shows_hint_and_detects_completion(user):
    user.trigger_action("example_four_points")
    open_step(user, "squares", "squares")
    assert "45.76" in get_feedback(user)
    click_button(user.window, "Hint")
    assert "largest square" in get_feedback(user)
    user.drag((0.6, 3.8), (0.6, 1.16))
    assert "✓" not in get_feedback(user)
    user.drag((5.4, 3.8), (5.4, 8.84))
    assert get_feedback(user).startswith("✓")


@pytest.mark.parametrize(
    ("answer", "expected_outcome"), [("Not at all", "You predicted rightly."), ("It must", "Not as you predicted.")]
)
def test_figure_is_hidden_until_prediction_is_answered(user, answer, expected_outcome):
    user.draw(FOUR_POINTS)
    view = open_step(user, "squares", "sum")
    assert (view.isVisible(), "They cancel" in get_visible_text(user.window)) == (False, False)
    click_button(user.window, answer)
    assert (view.isVisible(), "They cancel" in get_visible_text(user.window)) == (True, True)
    outcome, progress = (user.window.findChild(QLabel, name) for name in ("outcome", "feedback"))
    assert (outcome.text().startswith(f"{expected_outcome} A poor line"), expected_outcome in progress.text()) == (
        True,
        False,
    )
    assert outcome.mapToGlobal(outcome.rect().bottomLeft()).y() < progress.parentWidget().mapToGlobal(QPoint()).y()


@pytest.mark.parametrize(
    ("key", "points"), [("laplace", [(1, 1), (2, 2), (3, 9), (4, 4), (5, 5)]), ("check", FOUR_POINTS)]
)
def test_initially_met_task_is_not_marked_complete(user, key, points):
    user.draw(points)
    open_step(user, "likelihood", key)
    if key == "laplace":
        click_button(user.window, "Show me")
    assert ("✓" in get_feedback(user), "Press Load example" in get_feedback(user)) == (False, True)
    click_button(user.window, "Load example")
    assert ("✓" in get_feedback(user), "already" in get_feedback(user)) == (False, False)
    assert not user.window.lesson.context.awaits_prediction


def test_task_completion_persists_until_data_is_replaced(user):
    user.trigger_action("example_four_points")
    open_step(user, "squares", "guess")
    user.drag((0.6, 3.8), (0.6, 1.16))
    user.drag((5.4, 3.8), (5.4, 8.84))
    is_complete = []
    for index in (3, 0):  # step 3 has the same goal, but it was met before that step opened
        user.window.lesson.tabs.setCurrentIndex(index)
        is_complete.append("✓" in get_feedback(user))
    click_button(user.window, "Load example")
    assert [*is_complete, "✓" in get_feedback(user)] == [False, True, False]


def test_page_down_reveals_equations_and_then_advances_the_step(user):
    user.draw(FOUR_POINTS)
    view = open_step(user, "loss", "differentiate")
    start, reasons = user.window.lesson.tabs.currentIndex(), []
    for _line in range(5):
        reasons.append("".join(render_widget(view).words))
        user.press_key(Qt.Key.Key_PageDown)
    assert ["Chain rule" in text for text in reasons] == [False, False, False, True, True]
    assert user.window.lesson.tabs.currentIndex() == start + 1
    user.press_key(Qt.Key.Key_PageUp)
    assert user.window.lesson.tabs.currentIndex() == start


def test_last_step_advances_to_next_lesson(user):
    open_step(user, "squares", "share")
    click_button(user.window, "Next lesson")
    assert (user.window.lesson.lesson, user.window.lesson.tabs.currentIndex()) == ("two_lines", 0)


def find_highlight_bounds(widget):
    return [
        shape.bounds for shape in render_widget(widget).shapes if (shape.kind, shape.color_role) == ("area", "gold")
    ]


def test_hover_highlights_link_square_and_term(user):
    user.trigger_action("example_four_points")
    view = open_step(user, "loss", "differentiate")
    for _line in range(2):
        click_button(user.window, "Next line")
    select_option(find_field(user.window, "Write it with"), "my numbers")
    assert find_highlight_bounds(view) == find_highlight_bounds(user.canvas) == []
    QTest.mouseMove(user.canvas.viewport(), user.map_to_canvas(3.5, 8))  # within the square of (4, 9) alone
    ((corner, opposite),) = find_highlight_bounds(view)
    (inside,) = (
        text.content
        for text in render_widget(view).texts
        if text.content == "5.2" and (corner < text.pixels[0]).all() and (text.pixels[0] < opposite).all()
    )
    QTest.mouseMove(user.canvas.viewport(), user.map_to_canvas(6.5, 10.5))
    assert (inside, find_highlight_bounds(user.canvas)) == ("5.2", [])
    QTest.mouseMove(view.viewport(), QPoint(*((corner + opposite) / 2).round().astype(int).tolist()))
    (square,) = find_highlight_bounds(user.canvas)
    assert square[:, 1] == approx([user.map_to_canvas(4, 9).y(), user.map_to_canvas(4, 3.8).y()], abs=3.5)


def test_handle_supports_drag_arrow_keys_and_undo(user):
    user.trigger_action("example_four_points")
    view = open_step(user, "squares", "absolute")
    start, end = map_to_pixel(view, 0, 3.8, 12), map_to_pixel(view, 0, 7, 12)
    QTest.mousePress(view.viewport(), LEFT, PLAIN, start)
    QTest.mouseMove(view.viewport(), end)
    QTest.mouseRelease(view.viewport(), LEFT, PLAIN, end)
    dragged = user.window.workspace.analysis.manual_line.y1
    assert (dragged, get_feedback(user)[0]) == (approx(7, abs=0.06), "✓")
    QTest.keyClick(view, Qt.Key.Key_Left)
    assert user.window.workspace.analysis.manual_line.y1 < dragged
    user.trigger_action("undo")
    user.trigger_action("undo")
    assert "y = 3.8" in user.panel


def test_answer_field_shows_whether_entry_is_correct(user):
    user.trigger_action("example_four_points")
    open_step(user, "loss", "by_hand")
    marks = []
    for entered in ("75", "1*3 + 2*1 + 4*9 + 5*7"):
        enter_text(find_field(user.window, "Σxy"), entered)
        marks.append({"✓", "✗"} & set(get_visible_text(user.window.lesson).splitlines()))
    assert marks == [{"✗"}, {"✓"}]


@pytest.mark.parametrize("setting", ["language_en", "language_zh", "projector"])
def test_layout_geometry_is_constant_across_steps(user, setting):
    user.trigger_action("example_four_points")
    user.trigger_action(setting)
    for lesson in LESSONS:
        geometries = set()
        for step in load_steps(lesson):
            open_step(user, lesson, step.key)
            host = user.window.lesson
            geometries.add((host.heading.height(), host.task_bar.geometry().getRect(), host.height()))
            assert user.canvas.isVisible() == (step.canvas is not None)
        assert (len(geometries), user.window.size().toTuple()) == (1, (1280, 690)), lesson


def read_pdf_pages(path):
    with pypdfium2.PdfDocument(path) as pdf:
        return [" ".join(page.get_textpage().get_text_bounded().split()) for page in pdf]


def test_handout_has_answer_key_on_a_separate_page(user, tmp_path):
    user.draw(FOUR_POINTS)
    user.trigger_action("lesson_squares")
    user.trigger_action("save_handout", answer_with_path(tmp_path / "sheet.pdf"))
    *worksheet, key = read_pdf_pages(tmp_path / "sheet.pdf")
    assert key.startswith("Squares: answer key")
    assert ("14.4/40 = 0.64" in key, "0.64" in " ".join(worksheet[-1:]), "Find R" in " ".join(worksheet)) == (
        True,
        False,
        True,
    )


@pytest.mark.parametrize("lesson", LESSONS)
@pytest.mark.parametrize("rows", [SIMPLE_POINTS[:1], SIMPLE_POINTS])
def test_every_lesson_has_a_handout(qapp, file_of, tmp_path, lesson, rows):
    options = ["--view", lesson.replace("_", "-"), "-o", str(tmp_path / "a.pdf")]
    assert main(["handout", str(file_of(rows)), *options]) == 0
    text = " ".join(read_pdf_pages(tmp_path / "a.pdf"))
    assert all(step.question.split()[0] in text for step in load_steps(lesson))
    assert text.count("answer key") == 1


def export_handout(file, directory, lesson):
    """Return the texts of the worksheet's pages, and the answer key as one string."""
    assert main(["handout", str(file), "--view", lesson.replace("_", "-"), "-o", str(directory / "a.pdf")]) == 0
    page_texts = read_pdf_pages(directory / "a.pdf")
    key_start = next(index for index, page in enumerate(page_texts) if "answer key" in page)
    return page_texts[:key_start], " ".join(page_texts[key_start:])


@pytest.mark.parametrize("lesson", LESSONS)
def test_handout_pages_start_with_sections_and_omit_mouse_instructions(qapp, file_of, tmp_path, lesson):
    worksheet, _key = export_handout(file_of(FOUR_POINTS), tmp_path, lesson)
    assert [page[:40] for page in worksheet[1:] if not page[0].isdigit()] == []
    assert re.findall(r"\b(?:[Dd]rag|Point at|Play|Press|[Cc]lick)\b", " ".join(worksheet)) == []


@pytest.mark.parametrize(
    ("lesson", "answers"), [("matrices", ["1.6", "0.85", "76"]), ("two_lines", ["2.47"]), ("loss", ["1.6", "46"])]
)
def test_handout_answers_appear_only_in_the_key(qapp, file_of, tmp_path, lesson, answers):
    worksheet, key = export_handout(file_of(FOUR_POINTS), tmp_path, lesson)
    assert [(answer in " ".join(worksheet).split(), answer in key) for answer in answers] == [(False, True)] * len(
        answers
    )


def test_answer_key_explains_manual_line_and_remainder_term(qapp, file_of, tmp_path):
    short_key, long_key = (
        export_handout(file_of(rows), tmp_path, "loss")[1] for rows in (FOUR_POINTS, [(k, k % 5) for k in range(30)])
    )
    assert ("My line is y = x" in short_key, "remaining points" in short_key, "remaining points" in long_key) == (
        True,
        False,
        True,
    )


def test_step_export_optionally_includes_canvas_and_caption(qapp, file_of, tmp_path):
    def export_text(*options):
        options = ["--view", "squares", "--size", "1200x600", "-o", str(tmp_path / "a.pdf"), *options]
        assert main(["plot", str(file_of("mass,force\n1,3\n2,1\n4,9\n")), *options]) == 0
        return read_pdf_pages(tmp_path / "a.pdf")[0]

    full_text, minimal_text = export_text("--show", "caption"), export_text("--hide", "canvas")
    assert [(part in full_text, part in minimal_text) for part in ("force", "No line meets")] == [(True, False)] * 2
