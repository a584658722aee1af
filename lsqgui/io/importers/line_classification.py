"""Assigns a `Reason` to every line of a file, and builds the import report."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from lsqgui.arrays import Indices
from lsqgui.data.import_report import ImportNotice, ImportReport, LineReason, LineRole, SkippedLine
from lsqgui.io.importers import cells, summaries
from lsqgui.io.importers.blocks import Block
from lsqgui.io.importers.layout import Layout

_REASONS = tuple(LineReason)
_MAX_LISTED_LINES = 1000


class LineClassification:
    """The reason of each line, for the table `layout` among the file's `tables` and `settings` blocks.

    If `has_selected_range` is set, the lines outside the table are OUTSIDE_RANGE instead of NOTE.
    """

    def __init__(
        self, layout: Layout, tables: Sequence[Block], settings: Sequence[Block], has_selected_range: bool
    ) -> None:
        self._grid, self._block = grid, block = layout.grid, layout.block
        self._codes = np.zeros(len(grid), np.uint8)
        self.set_reason(slice(None), LineReason.OUTSIDE_RANGE if has_selected_range else LineReason.NOTE)
        self.set_reason(
            np.flatnonzero(grid.match_lines(lambda signature: signature.startswith(cells.COMMENT))), LineReason.COMMENT
        )
        for other_blocks, reason in ((settings, LineReason.SETTINGS), (tables, LineReason.OTHER_TABLE)):
            for other in other_blocks:
                self.set_reason(
                    slice(other.top_line, max([other.last_line + 1, *(lines.stop for lines in other.detached_ranges)])),
                    reason,
                )
        block_lines = slice(block.first_line, block.last_line + 1)
        signature_counts = grid.count_signatures(block_lines)
        codes_by_signature = [
            _REASONS.index(layout.classify_line(signature)) if signature in signature_counts else 0
            for signature in grid.signatures
        ]
        self._codes[block_lines] = np.array(codes_by_signature, np.uint8)[grid.signature_ids[block_lines]]
        self.set_reason(slice(block.top_line, block.first_line), LineReason.NOTE)
        for lines in block.detached_ranges:
            self.set_reason(slice(lines.start, lines.stop), LineReason.DETACHED)
        self.set_reason(np.array(block.header.lines, np.intp), LineReason.HEADER)
        self.set_reason(np.flatnonzero(grid.match_lines(cells.is_blank)), LineReason.BLANK)
        self._refine_by_text()

    def set_reason(self, lines: Indices | slice | int, reason: LineReason) -> None:
        self._codes[lines] = _REASONS.index(reason)

    def __getitem__(self, line: int) -> LineReason:
        return _REASONS[int(self._codes[line])]

    def find_lines(self, *reasons: LineReason) -> Indices:
        """Return the indices of the lines that have any of `reasons`."""
        return np.flatnonzero(reduce(np.logical_or, (self._codes == _REASONS.index(reason) for reason in reasons)))

    def _refine_by_text(self) -> None:
        """Reclassify repeated headers and labelled summaries, which signatures cannot identify."""
        grid, header = self._grid, self._block.header
        header_texts = {grid.get_excerpt(line) for line in header.lines}
        for line in self.find_lines(LineReason.MESSAGE)[: 10 * _MAX_LISTED_LINES].tolist():
            if grid.get_excerpt(line) in header_texts:
                self.set_reason(line, LineReason.REPEATED_HEADER)
        for line in self.find_lines(LineReason.NOTE, LineReason.SETTINGS, LineReason.DETACHED)[
            -_MAX_LISTED_LINES:
        ].tolist():
            if line > self._block.first_line and summaries.is_named_summary(grid.get_row(line)):
                self.set_reason(line, LineReason.NAMED_SUMMARY)

    def build_report(self, notices: Sequence[ImportNotice], extra_skipped: Sequence[SkippedLine] = ()) -> ImportReport:
        """Return the report with `notices`. `extra_skipped` are the skipped columns of a transposed table."""
        grid, first_line = self._grid, self._block.first_line
        other_lines = self.find_lines(
            *(reason for reason in LineReason if reason.role not in (LineRole.BLANK, LineRole.DATA, LineRole.HEADER))
        )
        is_message = self._codes[other_lines] == _REASONS.index(LineReason.MESSAGE)
        skipped_lines = other_lines[grid.match_lines(cells.has_values, other_lines) | is_message]
        lines_above, lines_below = skipped_lines[skipped_lines < first_line], skipped_lines[skipped_lines >= first_line]
        blank_lines = self.find_lines(LineReason.BLANK)
        rows = (
            lines_below
            - first_line
            + 1
            - (np.searchsorted(blank_lines, lines_below) - np.searchsorted(blank_lines, first_line))
        )
        entries = [
            SkippedLine(line + 1, self[line], grid.get_excerpt(line))
            for line in lines_above[:_MAX_LISTED_LINES].tolist()
        ]
        for line, row in zip(lines_below[:_MAX_LISTED_LINES].tolist(), rows.tolist(), strict=False):
            entries.append(SkippedLine(line + 1, self[line], grid.get_excerpt(line), row))
        return ImportReport(
            len(lines_above), len(lines_below) + len(extra_skipped), (*entries, *extra_skipped), tuple(notices)
        )
