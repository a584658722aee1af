"""Exports a lesson as a PDF worksheet for the current points, followed by an answer key on a new page."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from string import ascii_uppercase

import numpy as np
from PySide6.QtCore import QBuffer, QLineF, QRectF
from PySide6.QtGui import QPainter, QPdfWriter

from lsqgui.analysis.analysis import Analysis
from lsqgui.analysis.selection import Selection
from lsqgui.document.view import View
from lsqgui.fitting.models.manual_line import ManualLine
from lsqgui.i18n import _
from lsqgui.io.atomic import open_atomic
from lsqgui.lessons import LESSONS, load_steps
from lsqgui.lessons.framework.context import StepContext, build_step_context
from lsqgui.lessons.framework.inputs import StepUnavailableError
from lsqgui.lessons.framework.pages import build_export_figure
from lsqgui.lessons.framework.step import NOTATION, AnswerField, Slider, Step
from lsqgui.lessons.shared.components import Excerpt
from lsqgui.plot.core.render_context import LINE_SPACING, RenderContext, wrap_text
from lsqgui.plot.core.theme import LIGHT
from lsqgui.plot.export.files import Page, create_pdf_writer
from lsqgui.plot.export.pdf_text import make_searchable
from lsqgui.plot.figures.board import Grid, GridPanel
from lsqgui.plot.figures.figure import Figure
from lsqgui.plot.figures.scatter import build_scatter_plot
from lsqgui.report.numbers import format_number

_A4 = Page(793.7, 1122.5)
_MARGIN, _FONT_SIZE, _ANSWER_LINE_HEIGHT = 56, 13, 30
_FIGURE_HEIGHT, _FIGURE_ZOOM = 330, 0.8
_MAX_ROWS, _HEADING_FONT_SIZE, _ANSWER_LINE_COUNT = 12, 16, 2
_IDENTITY_LINE = ManualLine(0, 0, 1, 1)
"""The line y = x, which the questions ask about."""

QuestionAndAnswer = tuple[str, str]
"""A question and its answer, both translated."""


class _PageWriter:
    """Lays out blocks from top to bottom, and starts a new page when a block does not fit."""

    def __init__(self, pdf: QPdfWriter, painter: QPainter) -> None:
        self._pdf, self._surface = pdf, RenderContext(painter, LIGHT, vector=True)
        self._top, self._width = float(_MARGIN), _A4.width - 2 * _MARGIN

    def start_page(self) -> None:
        self._pdf.newPage()
        self._top = _MARGIN

    def ensure_space(self, height: float) -> None:
        """Start a new page unless `height` pixels remain on this one."""
        if self._top + height > _A4.height - _MARGIN:
            self.start_page()

    def measure_text_height(self, text: str, size: int = _FONT_SIZE, bold: bool = False) -> float:
        """Return the height in pixels that `write_text` uses for `text`."""
        return len(wrap_text(text, self._width, size, bold)) * size * LINE_SPACING + size / 2

    def write_text(self, text: str, size: int = _FONT_SIZE, bold: bool = False, keep_with_next: float = 0) -> None:
        """Write wrapped `text`, on the same page as the `keep_with_next` pixels that follow it."""
        lines = wrap_text(text, self._width, size, bold)
        self.ensure_space(len(lines) * size * LINE_SPACING + keep_with_next)
        for line in lines:
            self._surface.draw_text(_MARGIN, self._top + size, line, size=size, bold=bold)
            self._top += size * LINE_SPACING
        self._top += size / 2

    def draw_answer_line(self) -> None:
        self._top += _ANSWER_LINE_HEIGHT
        self._surface.set_style("muted", 0.5)
        self._surface.painter.drawLine(QLineF(_MARGIN, self._top - 8, _MARGIN + self._width, self._top - 8))

    def draw_figure(self, figure: Figure, height: float = _FIGURE_HEIGHT) -> None:
        """Draw `figure` across the page, `height` pixels tall."""
        self.ensure_space(height)
        painter = self._surface.painter
        painter.save()
        painter.translate(_MARGIN, self._top)
        painter.scale(_FIGURE_ZOOM, _FIGURE_ZOOM)
        figure.paint(self._surface, QRectF(0, 0, self._width / _FIGURE_ZOOM, height / _FIGURE_ZOOM))
        painter.restore()
        self._top += height + _FONT_SIZE


def _build_data_figure(context: StepContext) -> Figure:
    """Return a scatter plot of the points beside a table of their coordinates."""
    excerpt = Excerpt.from_inputs(context, _MAX_ROWS)
    records = zip(excerpt.rows.tolist(), excerpt.points.x.tolist(), excerpt.points.y.tolist(), strict=True)
    cells = [
        [str(row + 1), format_number(x, context.digits), format_number(y, context.digits)] for row, x, y in records
    ]
    points_only = replace(context.analysis.with_display(fits={}, hide_fit=True), lesson_uses_manual_line=False)
    table = GridPanel([[Grid([["i", "x", "y"], *excerpt.append_ellipsis(cells)])]])
    return Figure(
        [build_scatter_plot(points_only, points_only.view, "export"), table],
        panel_bounds=[(0, 0, 0.68, 1), (0.68, 0, 1, 1)],
    )


def _iterate_predictions(context: StepContext, section: int) -> Iterator[QuestionAndAnswer]:
    if prediction := context.step.prediction:
        options = [f"({letter}) {_(text)}" for letter, text in zip(ascii_uppercase, prediction.options, strict=False)]
        yield (
            "   ".join([_("(Section {number}) {question}", number=section, question=_(prediction.question)), *options]),
            _("The answer: {right}. {why}", right=options[prediction.correct_index], why=_(prediction.explanation)),
        )


def _iterate_questions(context: StepContext) -> Iterator[QuestionAndAnswer]:
    step = context.step
    try:
        fields = [control for control in step.controls if isinstance(control, AnswerField)]
        if fields and not (step.exercise and step.exercise.covers_answer_fields):
            answers = (f"{_(field.label)} = {format_number(field.answer(context), context.digits)}" for field in fields)
            yield _(step.task.goal), ";  ".join(answers)
        if step.exercise:
            yield _(step.exercise.question), step.exercise.answer(context)
    except StepUnavailableError:
        return  # the step's figure shows the reason


def _shows_manual_line(step: Step) -> bool:
    return not {"my_line", "my_squares"}.isdisjoint(step.canvas or ())


def _make_horizontal_line(view: View) -> ManualLine:
    """Return a horizontal line across `view` at a rounded height."""
    line = ManualLine.from_view(view)
    height = round(line.y1, -math.floor(math.log10(view.height / 4)))
    return replace(line, y1=height, y2=height)


def _format_assumptions(context: StepContext) -> str:
    """Return the slider values and conventions that are needed to reproduce a derivation's numbers."""
    sliders = (control for control in context.step.controls if isinstance(control, Slider))
    notes = [_("My line is y = x here.")] * _shows_manual_line(context.step)
    notes += [f"{_(slider.label)} = {format_number(context[slider])}." for slider in sliders]
    if any(side.has_remainder for line in context.equations for side in line.sides):
        notes.append(_("In a long sum or product, the last number is all the remaining points together."))
    return " ".join(notes)


def _write_derivations(writer: _PageWriter, analysis: Analysis, lesson: str) -> None:
    display = replace(analysis.display, lesson_settings={f"{lesson}.{NOTATION.key}": 1.0})
    numeric_analysis = Analysis.from_document(
        replace(analysis.document, display=display, guess=_IDENTITY_LINE), analysis
    )
    for step_number in range(1, len(load_steps(lesson)) + 1):
        context = build_step_context(numeric_analysis, lesson, step_number, "image")
        if context.equations:
            assumptions = _format_assumptions(context)
            title = _("Step {number} with these points", number=step_number)
            writer.write_text(
                title, bold=True, keep_with_next=writer.measure_text_height(assumptions) + _FIGURE_HEIGHT + _FONT_SIZE
            )
            if assumptions:
                writer.write_text(assumptions)
            writer.draw_figure(Figure([context.derivation]))


def _write_handout(writer: _PageWriter, analysis: Analysis, lesson: str) -> None:
    title, answers = _(LESSONS[lesson].title), list[str]()
    contexts = [build_step_context(analysis, lesson, k + 1, "worksheet") for k in range(len(load_steps(lesson)))]

    def write_questions(questions: Iterable[QuestionAndAnswer], line_count: int) -> None:
        for question, answer in questions:
            answers.append(answer)
            writer.write_text(
                _("Q{number}. {text}", number=len(answers), text=question),
                keep_with_next=line_count * _ANSWER_LINE_HEIGHT,
            )
            for _line in range(line_count):
                writer.draw_answer_line()

    writer.write_text(_("{title}: {question}", title=title, question=_(LESSONS[lesson].question)), 21, bold=True)
    writer.write_text(_("Name: ____________________     Date: ____________"))
    if contexts[0].series_data.n:
        writer.draw_figure(_build_data_figure(contexts[0]), 250)
    if any(_shows_manual_line(context.step) for context in contexts):
        writer.write_text(
            _(
                "In the figures, “my line” is the dotted trial line y = {height}.",
                height=format_number(analysis.manual_line.y1, 15),
            )
        )
    # Predictions come first, because a section's text and figure reveal the answer.
    if predictions := [
        prediction
        for ordinal, context in enumerate(contexts, 1)
        for prediction in _iterate_predictions(context, ordinal)
    ]:
        writer.write_text(_("Predict each answer before you read its section."), bold=True)
        write_questions(predictions, line_count=0)
    for ordinal, context in enumerate(contexts, 1):
        text, questions = _(context.step.text), list(_iterate_questions(context))
        section_height = writer.measure_text_height(text) + _FIGURE_HEIGHT + _FONT_SIZE
        for question_number, (question, _answer) in enumerate(questions, len(answers) + 1):
            section_height += (
                writer.measure_text_height(_("Q{number}. {text}", number=question_number, text=question))
                + _ANSWER_LINE_COUNT * _ANSWER_LINE_HEIGHT
            )
        writer.write_text(
            f"{ordinal}  {_(context.step.question)}",
            _HEADING_FONT_SIZE,
            bold=True,
            keep_with_next=section_height + _HEADING_FONT_SIZE / 2,
        )
        writer.write_text(text)
        writer.draw_figure(build_export_figure(context))
        write_questions(questions, _ANSWER_LINE_COUNT)
    writer.start_page()
    writer.write_text(_("{title}: answer key", title=title), 21, bold=True)
    for ordinal, answer in enumerate(answers, 1):
        writer.write_text(_("Q{number}. {text}", number=ordinal, text=answer))
    _write_derivations(writer, analysis, lesson)


def save_handout(analysis: Analysis, lesson: str, path: Path) -> None:
    """Write the worksheet and answer key of `lesson` to `path`. The fit is included even if the document hides it."""
    display = replace(analysis.display, hide_fit=False, my_line=False, lesson_settings={})
    document = replace(analysis.document, display=display, figure=replace(analysis.document.figure, canvas=None))
    document = replace(document, guess=_make_horizontal_line(analysis.value_view))
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    pdf = create_pdf_writer(buffer, _A4)
    with QPainter(pdf) as painter, np.errstate(all="ignore"):
        _write_handout(
            _PageWriter(pdf, painter), Analysis.from_document(document, analysis, selection=Selection()), lesson
        )
    with open_atomic(path) as stream:
        stream.write(make_searchable(bytes(buffer.data().data())))
