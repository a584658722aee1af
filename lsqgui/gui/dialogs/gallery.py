"""The named models as thumbnails, each fitted to the user's own points."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import QCheckBox, QDialog, QListWidget, QListWidgetItem, QWidget

from lsqgui.analysis import ranking
from lsqgui.analysis.analysis import Analysis
from lsqgui.fitting.models.formula import resolve_model
from lsqgui.fitting.result import FitResult
from lsqgui.fitting.spec import FitSpec
from lsqgui.gui.dialogs.messages import create_ok_cancel_buttons
from lsqgui.gui.jobs import POLL_INTERVAL_MS, Job
from lsqgui.gui.widgets import create_label, create_row, create_vertical_layout, format_tooltip
from lsqgui.i18n import _
from lsqgui.plot.core.theme import Theme
from lsqgui.plot.export import files as export
from lsqgui.plot.figures.axes import Axis, Plot
from lsqgui.plot.figures.figure import Figure
from lsqgui.plot.marks.basic import Dots, Graph, Mark
from lsqgui.report import models

_THUMBNAIL_SIZE = QSize(176, 112)
_INDEX_ROLE = Qt.ItemDataRole.UserRole


class Gallery(QDialog):
    """Lists the candidate models for the current series of `analysis`, which are fitted one by one in jobs."""

    def __init__(self, parent: QWidget, analysis: Analysis, theme: Theme) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Choose a curve"))
        series_data, self._theme = analysis.current.data, replace(theme, font_size=8, stroke_scale=1.0)
        self._view, self._scales = analysis.full_view, analysis.scales
        self._models, self._remaining_fits = (
            ranking.list_candidate_models(series_data),
            ranking.fit_candidates(series_data),
        )
        self._fits: list[ranking.CandidateFit] = []
        self._list, self._items = (
            QListWidget(),
            [QListWidgetItem(models.format_model_title(model)) for model in self._models],
        )
        self._list.setAccessibleName(_("Models"))
        self._list.setViewMode(QListWidget.ViewMode.IconMode)
        self._list.setMovement(QListWidget.Movement.Static)
        self._list.setResizeMode(QListWidget.ResizeMode.Adjust)
        self._list.setIconSize(_THUMBNAIL_SIZE)
        self._list.setGridSize(_THUMBNAIL_SIZE + QSize(14, 3 * self.fontMetrics().height() + 6))
        self._list.setWordWrap(True)
        self._list.itemClicked.connect(lambda: self.accept())
        for index, item in enumerate(self._items):
            item.setData(_INDEX_ROLE, index)
            item.setSizeHint(self._list.gridSize())
            self._list.addItem(item)
        self._description_label = create_label(
            _("Point at a model to see its formula, or why it has no fit."), wrap=True
        )
        self._description_label.setFixedHeight(2 * self.fontMetrics().height() + 4)
        self._list.setMouseTracking(True)
        self._list.itemEntered.connect(self._show_description)
        self._list.currentItemChanged.connect(self._show_description)
        self._rank_check_box = QCheckBox(_("Best first"))
        self._rank_check_box.setToolTip(
            format_tooltip(_("By AICc, which weighs the misfit against the number of parameters."))
        )
        self._rank_check_box.toggled.connect(self._sort_items)
        note = _("Lower ΔAICc is better, and below 2 is a tie. Prefer the model that your theory gives.")
        note_label = create_label(f"{note} {models.describe_subsampling(series_data)}", wrap=True, muted=True)
        bottom_row = create_row(self._rank_check_box, note_label, create_ok_cancel_buttons(self), stretch_index=1)
        create_vertical_layout(self, self._list, self._description_label, bottom_row, margin=10, spacing=6)
        self.resize(6 * self._list.gridSize().width() + 44, 3 * self._list.gridSize().height() + 120)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._poll_job)
        self._job: Job[ranking.CandidateFit] | None = None
        self._add_fit(next(self._remaining_fits))  # this copies the points, so that no job reads the table

    @property
    def selected_spec(self) -> FitSpec | None:
        return self._models[item.data(_INDEX_ROLE)] if (item := self._list.currentItem()) else None

    def _show_description(self, item: QListWidgetItem | None) -> None:
        if item and (index := item.data(_INDEX_ROLE)) < len(self._fits):
            model = self._models[index]
            parts = (
                f"{models.format_model_title(model)}:",
                resolve_model(model.formula_text).formula,
                models.describe_missing_aicc(self._fits[index]),
            )
            self._description_label.setText("   ".join(filter(None, parts)).rstrip(":"))

    def _render_thumbnail(self, candidate_fit: ranking.CandidateFit) -> QIcon:
        points = candidate_fit.data.points.used
        marks: list[Mark] = [Dots(points.x, points.y, "muted", 2.2 if len(points) < 60 else 1.3)]
        if isinstance(candidate_fit.result, FitResult):
            marks.append(Graph(candidate_fit.result.curve, "y_on_x", width=2))
        plot = Plot(self._view, marks, *(Axis(has_tick_labels=False, scale=scale) for scale in self._scales))  # type: ignore[arg-type]
        page = export.Page(_THUMBNAIL_SIZE.width(), _THUMBNAIL_SIZE.height(), self.devicePixelRatioF(), self._theme)
        return QIcon(QPixmap.fromImage(export.render_bitmap(Figure([plot]), page)))

    def done(self, result: int) -> None:
        self._timer.stop()
        if self._job:
            self._job.cancel()
        super().done(result)

    def _poll_job(self) -> None:
        if self._job and self._job.is_done:
            self._timer.stop()
            self._add_fit(self._job.get_result())

    def _add_fit(self, candidate_fit: ranking.CandidateFit) -> None:
        """Show the thumbnail of `candidate_fit`, then start the next job or, after the last, rank the models."""
        self._items[len(self._fits)].setIcon(self._render_thumbnail(candidate_fit))
        self._fits.append(candidate_fit)
        if len(self._fits) < len(self._items):
            self._job = Job(partial(next, self._remaining_fits))
            self._timer.start(POLL_INTERVAL_MS)
        else:
            min_aicc = min(fit.aicc for fit in self._fits)
            for item, fit in zip(self._items, self._fits, strict=True):
                item.setText(
                    f"{models.format_model_title(fit.data.spec)}\n{models.format_aicc_difference(fit, min_aicc)}"
                )
                font = self.font()
                font.setBold(fit.aicc - min_aicc < 2)
                item.setFont(font)
            self._sort_items()

    def _sort_items(self) -> None:
        if len(self._fits) == len(self._items):
            indices = range(len(self._items))
            for index in (
                sorted(indices, key=lambda k: self._fits[k].aicc) if self._rank_check_box.isChecked() else indices
            ):
                self._list.addItem(self._list.takeItem(self._list.row(self._items[index])))
