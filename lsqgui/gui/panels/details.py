"""The tabs under the canvas, where wide tables have room."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QTabWidget

from lsqgui.analysis.analysis import Analysis
from lsqgui.editing.workspace import Workspace
from lsqgui.gui.panels.calibrate import CalibrationPanel
from lsqgui.gui.panels.compare import Compare
from lsqgui.gui.panels.predict import PredictionPanel
from lsqgui.gui.panels.statistics import StatisticsPanel
from lsqgui.gui.widgets import AnalysisWidget, FramelessScrollArea, create_flat_button
from lsqgui.i18n import _
from lsqgui.plot.core.theme import Theme


class Details(QTabWidget):
    """The statistics, prediction, comparison and calibration tabs. The window calls `refresh` when the tab changes."""

    closed = Signal()

    def __init__(
        self, workspace: Workspace, theme: Theme, actions: dict[str, QAction], get_notice: Callable[[], str]
    ) -> None:
        super().__init__()
        self._displayed_state: object = None
        self._pages: dict[str, AnalysisWidget] = {
            "statistics": StatisticsPanel(actions),
            "predict": PredictionPanel(workspace),
            "compare": Compare(workspace, theme, get_notice),
            "calibrate": CalibrationPanel(workspace, theme, actions),
        }
        self.setObjectName("details")
        self.setDocumentMode(True)
        self.tabBar().setAccessibleName(_("Statistics and predictions"))
        titles = _("More statistics"), _("Predict"), _("Compare"), _("Calibrate")
        for page, title in zip(self._pages.values(), titles, strict=True):
            page.setContentsMargins(12, 8, 12, 8)
            self.addTab(page if isinstance(page, CalibrationPanel) else FramelessScrollArea(page), title)
        self.setCornerWidget(create_flat_button(_("Close"), "close_details", self.closed.emit))

    @property
    def page(self) -> str:
        return list(self._pages)[self.currentIndex()]

    def set_page(self, page: str) -> None:
        self.setCurrentIndex(list(self._pages).index(page))

    def focus_page(self) -> None:
        (self._pages[self.page].focusProxy() or self.tabBar()).setFocus()

    def refresh(self, analysis: Analysis) -> None:
        """Update only the current tab, and only if its results have changed."""
        if self._displayed_state != (
            state := (analysis.results_key, analysis.current.shown_methods, analysis.is_in_large_drag, self.page)
        ):
            self._displayed_state = state
            self._pages[self.page].refresh(analysis)
