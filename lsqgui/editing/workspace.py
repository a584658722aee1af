"""An open document. Every change passes through `Workspace`, which builds a new analysis and notifies listeners."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from lsqgui.analysis.analysis import Analysis
from lsqgui.analysis.selection import Selection
from lsqgui.arrays import Indices
from lsqgui.document.document import Document, ViewSettingsChanges
from lsqgui.editing.edits import Edit, EditState, Replace
from lsqgui.editing.history import History

DefaultsProvider = Callable[[Analysis], ViewSettingsChanges | dict[str, Any]]
"""Returns values for the view settings that are unset. They are computed from the data once, and then stored."""


def _get_default_view(analysis: Analysis) -> ViewSettingsChanges:
    return {"view": analysis.view, "first_guess": None} if analysis.display.view is None else {}


def _get_default_manual_line(analysis: Analysis) -> ViewSettingsChanges:
    is_needed = analysis.display.my_line or analysis.display.lesson
    return {"first_guess": analysis.manual_line} if is_needed and analysis.display.first_guess is None else {}


class Workspace:
    """A document with its selection, undo history and current analysis. See `History` for the undo methods."""

    def __init__(self, document: Document | None = None, defaults: Sequence[DefaultsProvider] = ()) -> None:
        self._state = EditState(document or Document())
        self._defaults = _get_default_view, _get_default_manual_line, *defaults
        self.history = History(self._state)
        self.listeners: list[Callable[[], None]] = []
        self.analysis = Analysis.from_document(self._state.document)
        self._refresh_analysis()

    @property
    def document(self) -> Document:
        return self._state.document

    def _refresh_analysis(self) -> None:
        state = self._state
        self.analysis = Analysis.from_document(
            state.document, self.analysis, selection=state.selection, is_dragging=self.history.is_previewing
        )
        for default in self._defaults:
            if missing := default(self.analysis):
                self.analysis = self.analysis.with_display(**missing)
                state.document = self.analysis.document
        for listener in self.listeners:
            listener()

    def edit(self, label: str, *edits: Edit, clean: bool = False) -> None:
        """Apply `edits` as one undo step called `label`. `clean` marks the result as unmodified."""
        self.history.edit(label, edits, clean)
        self._refresh_analysis()

    def amend(self, edit: Edit) -> None:
        self.history.amend(edit)
        self._refresh_analysis()

    def preview(self, edit: Edit) -> None:
        self.history.preview(edit)
        self._refresh_analysis()

    def commit(self, label: str) -> None:
        if self.history.is_previewing:
            self.history.commit(label)
            self._refresh_analysis()

    def cancel(self) -> None:
        if self.history.is_previewing:
            self.history.cancel()
            self._refresh_analysis()

    def undo(self) -> None:
        self.history.undo()
        self._refresh_analysis()

    def redo(self) -> None:
        self.history.redo()
        self._refresh_analysis()

    def update_view_settings(self, **display: Unpack[ViewSettingsChanges]) -> None:
        """Set view settings, without an undo step."""
        Replace({}, display).apply(self._state)
        self._refresh_analysis()

    def select_rows(self, rows: Sequence[int] | Indices) -> None:
        """Select the ascending `rows`."""
        self._state.selection = Selection(np.asarray(rows, np.intp))
        self._refresh_analysis()

    def select_points(self, indices: Sequence[int] | Indices) -> None:
        """Select points of the current series by their ascending `indices`."""
        self._state.selection = Selection.from_points(self.analysis.current.data, np.asarray(indices, np.intp))
        self._refresh_analysis()

    def mark_saved(self, path: Path, file_signature: tuple[int, ...], revision: int | None = None) -> None:
        """`revision` is the one that was written to `path`; by default the current one."""
        self._state.document = replace(self.document, path=path, name=path.name, stamp=file_signature, measured=True)
        self.history.mark_saved(self.history.revision if revision is None else revision)
        self._refresh_analysis()
