"""The undo and redo stacks, and the tracking of unsaved changes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from lsqgui.data.table import Table
from lsqgui.document.document import Document
from lsqgui.editing.edit_size import count_bytes, find_buffers
from lsqgui.editing.edits import Edit, EditState, overwrites

MAX_UNDO_BYTES = 1 << 30


@dataclass(frozen=True)
class _UndoStep:
    label: str
    edits: list[Edit]
    revision: int
    """The revision that these edits lead to."""

    @cached_property
    def byte_count(self) -> int:
        return count_bytes(self.edits)


@dataclass(frozen=True)
class UnsavedDocument:
    """A document with unsaved changes, at `revision`."""

    document: Document
    revision: int


class History:
    """Applies edits to `state` and records their inverses. `revision` identifies the current state."""

    def __init__(self, state: EditState) -> None:
        self._state = state
        self._undo_stack: list[_UndoStep] = []
        self._redo_stack: list[_UndoStep] = []
        self._preview_inverse: Edit | None = None
        """The edit that reverts the drag in progress."""
        self._last_revision = self.revision = 0
        self._clean_revisions = {0}
        self.replaced_documents: list[UnsavedDocument] = []
        """Unsaved documents that Clear, a paste or an example has replaced. Undo restores them."""

    @property
    def is_modified(self) -> bool:
        """Whether the current revision has unsaved changes."""
        return self.revision not in self._clean_revisions

    @property
    def unsaved_documents(self) -> list[UnsavedDocument]:
        """All documents with unsaved changes: the replaced ones, and the current one if it is modified."""
        return (
            [*self.replaced_documents, UnsavedDocument(self._state.document, self.revision)]
            if self.is_modified
            else [*self.replaced_documents]
        )

    @property
    def is_previewing(self) -> bool:
        return self._preview_inverse is not None

    @property
    def undo_label(self) -> str | None:
        return self._undo_stack[-1].label if self._undo_stack else None

    @property
    def redo_label(self) -> str | None:
        return self._redo_stack[-1].label if self._redo_stack else None

    def edit(self, label: str, edits: Sequence[Edit], clean: bool) -> None:
        """Apply `edits` as one undo step called `label`. `clean` marks the result as unmodified."""
        self.cancel()
        self._push_undo_step(label, self._apply_forward(edits))
        if clean:
            self._clean_revisions.add(self.revision)

    def amend(self, edit: Edit) -> None:
        """Merge `edit` into the last step. After an undo or a save it starts a new step instead."""
        if self._redo_stack or not (self._undo_stack and self.is_modified):
            self.edit(self.undo_label or "", [edit], clean=False)
            return
        inverse, step = edit.apply(self._state), self._undo_stack[-1]
        if not overwrites(step.edits[0], inverse):
            self._undo_stack[-1] = replace(step, edits=[inverse, *step.edits])
        self.revision = self._last_revision = self._last_revision + 1

    def preview(self, edit: Edit) -> None:
        """Apply `edit` provisionally, replacing the previous preview, as for one frame of a drag."""
        if self._preview_inverse and not overwrites(edit, self._preview_inverse):
            self.cancel()
        inverse = edit.apply(self._state)
        self._preview_inverse = self._preview_inverse or inverse

    def commit(self, label: str) -> None:
        """Record the preview as one undo step called `label`."""
        inverse, self._preview_inverse = self._preview_inverse, None
        if inverse:
            self._push_undo_step(label, [inverse])

    def cancel(self) -> None:
        """Revert the preview, if there is one."""
        inverse, self._preview_inverse = self._preview_inverse, None
        if inverse:
            inverse.apply(self._state)

    def undo(self) -> None:
        """Revert the last step. During a preview, only cancel the preview."""
        self._transfer_step(self._undo_stack, self._redo_stack, self._apply_edits)

    def redo(self) -> None:
        """Reapply the last undone step. During a preview, only cancel the preview."""
        self._transfer_step(self._redo_stack, self._undo_stack, self._apply_forward)
        self._trim_undo_stack()

    def mark_saved(self, revision: int) -> None:
        """Make `revision` the only one that counts as unmodified."""
        self._clean_revisions = {revision}

    def clear_undo_stack(self) -> None:
        """Discard all undo steps."""
        self._undo_stack.clear()

    def release_document(self, table: Table) -> None:
        """Remove the document with `table` from `replaced`, after it is restored, saved or discarded."""
        self.replaced_documents = [
            snapshot for snapshot in self.replaced_documents if snapshot.document.table is not table
        ]

    def _apply_edits(self, edits: Sequence[Edit]) -> list[Edit]:
        return [edit.apply(self._state) for edit in edits][::-1]

    def _apply_forward(self, edits: Sequence[Edit]) -> list[Edit]:
        previous = self._state.document
        inverse = self._apply_edits(edits)
        if self._state.document.table is not previous.table and self.is_modified and not previous.is_disposable:
            self.replaced_documents.append(UnsavedDocument(previous, self.revision))
        return inverse

    def _push_undo_step(self, label: str, inverse: list[Edit]) -> None:
        self._undo_stack.append(_UndoStep(label, inverse, self.revision))
        self._redo_stack.clear()
        self.revision = self._last_revision = self._last_revision + 1
        self._trim_undo_stack()

    def _trim_undo_stack(self) -> None:
        """Drop the oldest steps beyond `MAX_UNDO_BYTES`, except the latest and those that restore `replaced` work.

        The latter replace the whole document, so they remain valid without the steps around them.
        """
        if sum(step.byte_count for step in self._undo_stack) <= MAX_UNDO_BYTES:
            return
        unsaved_ids = {id(snapshot.document.table) for snapshot in self.replaced_documents}
        retained, byte_count = list[_UndoStep](), 0
        for step in reversed(self._undo_stack):
            restores_unsaved = not unsaved_ids.isdisjoint(map(id, find_buffers(step.edits)))
            byte_count += 0 if restores_unsaved else step.byte_count
            if restores_unsaved or not retained or byte_count <= MAX_UNDO_BYTES:
                retained.append(step)
        self._undo_stack[:] = reversed(retained)

    def _transfer_step(
        self, source: list[_UndoStep], destination: list[_UndoStep], apply: Callable[[list[Edit]], list[Edit]]
    ) -> None:
        if self.is_previewing:
            self.cancel()
        elif source:
            step = source.pop()
            destination.append(_UndoStep(step.label, apply(step.edits), self.revision))
            self.release_document(self._state.document.table)
            self.revision = step.revision
