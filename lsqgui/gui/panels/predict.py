"""The Predict tab: prediction of y from x, and inverse prediction of x from y, with 95% intervals."""

import re
from collections.abc import Callable
from contextlib import suppress

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QWidget

from lsqgui.analysis.analysis import Analysis
from lsqgui.analysis.fitted_series import FittedSeries
from lsqgui.data.dates import format_date
from lsqgui.data.table import TEMPORAL_TYPES, Column
from lsqgui.editing import settings
from lsqgui.editing.workspace import Workspace
from lsqgui.fitting.inference.prediction import Prediction, predict_x, predict_y
from lsqgui.fitting.result import FitFailure, FitResult
from lsqgui.gui.panels.statistics import SectionTables
from lsqgui.gui.widgets import (
    AnalysisWidget,
    create_label,
    create_row,
    create_vertical_layout,
    format_tooltip,
    set_label_text,
)
from lsqgui.i18n import _
from lsqgui.io.importers.typed import parse_cell_value
from lsqgui.report import dates, prediction_tables
from lsqgui.report.numbers import format_interval, format_number, format_with_error, replace_unicode_minus


def _format_prediction(
    column: Column, prediction: Prediction, intervals: list[tuple[str, tuple[float, float] | None]]
) -> str:
    """Format `prediction` as a value of `column`, followed by a line for each (name, limits) pair of `intervals`."""
    resolution = (prediction.error or 0) / 2500
    if column.kind in TEMPORAL_TYPES:
        value = format_date(column.kind, prediction.value, resolution)
        interval_texts = [
            " … ".join(format_date(column.kind, end, resolution) for end in limits or ()) for _name, limits in intervals
        ]
    else:
        value = (
            format_with_error(prediction.value, prediction.error)
            if prediction.error
            else format_number(prediction.value, 10)
        )
        interval_texts = [format_interval(limits) for _name, limits in intervals]
    lines = [f"{column.label} = {value}"]
    for (name, limits), interval_text in zip(intervals, interval_texts, strict=True):
        lines.append(f"{name}: {_('the data sets no limits') if prediction.error and not limits else interval_text}")
    if prediction.is_extrapolated:
        lines.append(_("This lies outside the data's range."))
    return "\n".join(lines)


class PredictionPanel(AnalysisWidget):
    """Two input fields with their predictions from the current series' primary fit.

    The entered x values are saved in the document. Several of them are displayed as a table.
    """

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._saved_inputs: list[tuple[float, ...]] = []
        self._fitted: FittedSeries
        self._x_field, self._y_field = QLineEdit(), QLineEdit()
        self._result_labels = create_label(wrap=True), create_label(wrap=True)
        for field, result_label, name in zip(
            (self._x_field, self._y_field), self._result_labels, ("predict_y", "predict_x"), strict=True
        ):
            field.setObjectName(name)
            field.textChanged.connect(self._update_results)
            result_label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        tooltips = (
            _("Confidence is for the true curve; prediction is for one new measurement."),
            _("The x at which that y lies within the band."),
        )
        for result_label, tooltip in zip(self._result_labels, tooltips, strict=True):
            result_label.setToolTip(
                format_tooltip(f"{_('± is the standard uncertainty for one new measurement.')} {tooltip}")
            )
        self._source_label = create_label(muted=True)
        panes_layout = QHBoxLayout()
        panes_layout.setSpacing(24)
        for name, field, result_label in zip(
            (_("y at x ="), _("x at y =")), (self._x_field, self._y_field), self._result_labels, strict=True
        ):
            field.setAccessibleName(name)
            pane = QWidget()
            create_vertical_layout(
                pane, create_row(create_label(name), field, stretch_index=1), result_label
            ).addStretch()
            panes_layout.addWidget(pane, 1)
        self._table, layout = SectionTables(), create_vertical_layout(self, self._source_label)
        layout.addLayout(panes_layout)
        layout.addWidget(self._table, 1)
        self._x_field.editingFinished.connect(self._save_inputs)
        self.setFocusProxy(self._x_field)

    def refresh(self, analysis: Analysis) -> None:
        """Update the saved x values and the predictions from `analysis`."""
        self._fitted = analysis.current
        self._source_label.setText(
            _(
                "Read from {fit}. ± is for one new measurement.",
                fit=self._fitted.get_method_name(self._fitted.methods[0]),
            )
        )
        series, columns = self._fitted.data.series, self._fitted.data.table.columns
        saved_inputs = [
            x_values for x_values in analysis.document.questions.predictions if len(x_values) == len(series.x)
        ]
        if self._saved_inputs != saved_inputs:
            self._saved_inputs = saved_inputs
            texts = (
                dates.format_cell_value(columns[index], x)
                for x_values in saved_inputs
                for index, x in zip(series.x, x_values, strict=True)
            )
            self._x_field.setText(replace_unicode_minus("; ".join(texts)))
        self._table.show_sections(
            prediction_tables.build_prediction_sections(self._fitted) if len(saved_inputs) > 1 else []
        )
        self._update_results()

    def _parse_inputs(self, text: str) -> list[tuple[float, ...]]:
        """Parse semicolon-separated `text` into tuples of one value per predictor. Raise ValueError if invalid."""
        document = self._workspace.document
        columns = [document.table.columns[index] for index in document.current_series.x]
        parts, predictor_count = [part for part in re.split("[;；]", text) if part.strip()], len(columns)
        if len(parts) % predictor_count:
            raise ValueError(_("{count} values, with ; between", count=predictor_count))
        return [
            tuple(map(parse_cell_value, columns, parts[start : start + predictor_count], strict=False))
            for start in range(0, len(parts), predictor_count)
        ]

    def _save_inputs(self) -> None:
        """Save the entered x values in the document. Invalid text is not saved; its error is already displayed."""
        if self._x_field.isModified():
            self._x_field.setModified(False)
            with suppress(ValueError):
                self._saved_inputs = self._parse_inputs(self._x_field.text())
                settings.set_analysis_requests(self._workspace, predictions=tuple(self._saved_inputs))

    def _update_results(self) -> None:
        predictor_count = len(self._fitted.data.series.x)
        multiple_hint = _("{count} values, with ; between", count=predictor_count)
        self._x_field.setPlaceholderText(
            multiple_hint if predictor_count > 1 else _("One value, or several with ; between")
        )
        for field, result_label, predict in zip(
            (self._x_field, self._y_field), self._result_labels, (self._predict_y, self._predict_x), strict=True
        ):
            set_label_text(result_label, self._compute_result_text(field.text(), predict))

    def _compute_result_text(self, text: str, predict: Callable[[FitResult, str], str]) -> str:
        if not text.strip():
            return ""
        result = self._fitted.primary_result
        try:
            return result.reason if isinstance(result, FitFailure) else predict(result, text)
        except ValueError as error:
            return str(error)

    def _predict_y(self, result: FitResult, text: str) -> str:
        series_data = self._fitted.data
        inputs = self._parse_inputs(text)
        if len(inputs) != 1:
            return "" if inputs == self._saved_inputs else _("Press Enter for the table.")
        prediction = predict_y(series_data, result, inputs[0])
        if prediction is None:
            return _("That is outside the transform's domain.")
        return _format_prediction(
            series_data.y_column,
            prediction,
            [(_("95% confidence"), prediction.confidence), (_("95% prediction"), prediction.prediction)],
        )

    def _predict_x(self, result: FitResult, text: str) -> str:
        series_data = self._fitted.data
        if len(series_data.series.x) > 1:
            return _("With several predictors, y does not determine x.")
        columns = series_data.table.columns
        predictions = predict_x(series_data, result, parse_cell_value(columns[series_data.series.y], text))
        texts = [
            _format_prediction(
                columns[series_data.series.x[0]],
                prediction,
                [(_("95% for one reading"), prediction.prediction), (_("95% for an exact y"), prediction.confidence)],
            )
            for prediction in predictions
        ]
        return "\n".join(texts) or _("The curve does not reach that y within the data's range.")
