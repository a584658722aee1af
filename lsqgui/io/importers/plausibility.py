"""Checks that a detected table is the file's data, and not settings or a misparsed column."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.data.import_report import ImportNotice
from lsqgui.errors import UserError
from lsqgui.i18n import _
from lsqgui.io.importers import cells
from lsqgui.io.importers.blocks import Block
from lsqgui.io.importers.cells import NUMBER, TEXT
from lsqgui.io.importers.grid import Grid
from lsqgui.io.importers.options import Ambiguity, ImportOptions

_MIN_SHARE = 1 / 4
_MIN_HEADED_SHARE = 1 / 20
"""For one of several complete tables, such as calibration standards before their samples."""
_MIN_HEADED_ROW_COUNT = 5
_MIN_SINGLE_COLUMN_SHARE = 2 / 3
_MIN_DECIMAL_ROW_COUNT = 4
_MIN_RANK_CORRELATION = 2 / 3
_MAX_SETTINGS_ROW_COUNT = 12
_MAX_ANSWERS = 3
_MIN_WRAPPED_WIDTH = 5
_SAMPLE_LINE_COUNT = 200
_SETTINGS_INDEX_NAME = re.compile(r"(?i)step|stage|segment|channel|ch|schritt|kanal|步骤|通道")
_SETTING_KEY = re.compile(r"[^\W\d][^:=,;]*[:=]")
_DECIMAL_COMMA_NUMBER = re.compile(r"-?\d+,(\d+)(?:[eE][-+]?\d+)?")


def find_ambiguities(
    grid: Grid, block: Block, tables: Sequence[Block], settings: Sequence[Block], options: ImportOptions
) -> Iterator[Ambiguity]:
    """Yield the questions about `block` that `options` does not answer. Naming a column chooses its table."""
    if not options.delimiter:
        yield from _find_comma_ambiguities(grid, block)
    if not options.table and all(name.strip().startswith("@") for name in options.requested_columns):
        share_ambiguities = list(_find_share_ambiguities(grid, block, tables, settings))
        if _has_setting_keys(grid, block) or (not share_ambiguities and _is_settings_table(grid, block, tables)):
            yield Ambiguity(ImportNotice("like_settings"), "table", _list_table_answers(grid, block, tables))
        yield from share_ambiguities


def _count_values(grid: Grid, block: Block) -> int:
    counts = grid.count_signatures(slice(block.first_line, block.last_line + 1))
    return sum(count * len(cells.find_value_columns(signature)) for signature, count in counts.items())


def _find_share_ambiguities(
    grid: Grid, block: Block, tables: Sequence[Block], settings: Sequence[Block]
) -> Iterator[Ambiguity]:
    """Ask which table to read if `block` holds a small share of the file's numbers.

    Outside the tables, lines with more text than numbers are settings or notes, and do not count.
    """
    is_single_column = len(block.value_columns) == 1
    max_text_count = 0 if is_single_column and block.has_row_labels else 1
    is_counted = grid.match_lines(
        lambda signature: len(cells.find_value_columns(signature)) > max_text_count * signature.count(TEXT)
    )
    for table in tables:
        is_counted[table.first_line : table.last_line + 1] = True
    is_counted[block.top_line : block.first_line] = False
    total = sum(
        line_count * len(cells.find_value_columns(signature))
        for signature, line_count in grid.count_signatures(np.flatnonzero(is_counted)).items()
    )
    count = block.row_count if is_single_column else _count_values(grid, block)
    min_share = _MIN_SHARE
    if is_single_column:
        # Rows of numbers above a single column may hold its x axis or scale factors.
        min_share = 1 if settings else _MIN_SINGLE_COLUMN_SHARE
    elif not block.header.names and any(
        len(table.value_columns) == 1 and table.row_count > block.row_count for table in tables
    ):
        min_share = 1
    elif (
        block.header.names and not block.has_row_labels and block.row_count >= _MIN_HEADED_ROW_COUNT and len(tables) > 1
    ):
        min_share = _MIN_HEADED_SHARE
    if count < min_share * total:
        notice = ImportNotice("which_table", {"count": str(count), "total": str(total)})
        yield Ambiguity(notice, "table", _list_table_answers(grid, block, tables))


def _is_settings_table(grid: Grid, block: Block, tables: Sequence[Block]) -> bool:
    """Whether `block` is a short table before a much longer one and, unlike calibration standards, has no trend."""
    if block.row_count > _MAX_SETTINGS_ROW_COUNT or block.is_wide or len(block.value_columns) < 2:
        return False
    if not any(table.first_line > block.last_line and table.row_count >= 2 * block.row_count for table in tables):
        return False
    if block.header.names and _SETTINGS_INDEX_NAME.fullmatch(block.header.names[0]):
        return True
    rows = [grid.get_row(line) for line in _sample_lines(block) if grid.get_signature(line) == block.usual_signature]
    columns = np.array([[cells.estimate_value(row[column]) for row in rows] for column in block.value_columns])
    return not (_has_trend(*columns[:2]) and _has_trend(*columns[-2:]))


def _has_setting_keys(grid: Grid, block: Block) -> bool:
    """Whether `block` has no header, and each line starts with a different key, such as "Gain:" or "rate ="."""
    if block.header.names or block.is_wide or not block.has_row_labels:
        return False
    keys = [
        _SETTING_KEY.match(grid.get_excerpt(line))
        for line in _sample_lines(block)
        if grid.get_signature(line) == block.usual_signature
    ]
    return len({key[0] for key in keys if key}) == len(keys)


def _list_table_answers(grid: Grid, block: Block, tables: Sequence[Block]) -> dict[int, str]:
    """Describe `block` and the largest other tables, by their numbers."""
    ranked = sorted(enumerate(tables, 1), key=lambda pair: (pair[1] is not block, -_count_values(grid, pair[1])))
    answers = {}
    for number, table in sorted(ranked[:_MAX_ANSWERS]):
        lines = _("lines {first}–{last}", first=table.top_line + 1, last=table.last_line + 1)
        answers[number] = f"{lines}: {table.name}" if table.name else lines
    return answers


def _find_comma_ambiguities(grid: Grid, block: Block) -> Iterator[Ambiguity]:
    """Ask whether lines such as 2,15 are two columns or one, if the header or the digits suggest one."""
    if grid.delimiter != "," or block.usual_signature != NUMBER * 2 or any(block.header.names[1:]):
        return
    start = block.first_line
    while start > 0 and grid.get_signature(start - 1) == NUMBER:  # whole numbers have no comma
        start -= 1
    lines = [line for line in _sample_lines(block) if NUMBER in grid.get_signature(line)]
    matches = [match for line in lines if (match := _DECIMAL_COMMA_NUMBER.fullmatch(grid.get_excerpt(line)))]
    if not matches or any(
        "," in grid.get_excerpt(line) for line in lines if grid.get_signature(line) != block.usual_signature
    ):
        return
    if len(matches) < sum(grid.get_signature(line) == block.usual_signature for line in lines):
        return
    has_one_name = (
        start > 0 and grid.get_signature(start - 1) == TEXT and not re.search(r"\d", grid.get_excerpt(start - 1))
    )
    steps = set(np.diff([cells.estimate_value(match[0].partition(",")[0]) for match in matches]).tolist())
    is_x_axis = len(steps) == 1 and 0 not in steps  # then the name is a title
    has_leading_zero = any(len(match[1]) > 1 and match[1].startswith("0") for match in matches)
    if has_leading_zero or (not is_x_axis and (has_one_name or _resemble_decimals(matches))):
        answers = {"comma": _("two columns"), "semicolon": _("one column with decimal commas")}
        yield Ambiguity(ImportNotice("which_comma", {"cell": matches[0][0]}), "delimiter", answers)


def _resemble_decimals(matches: Sequence[re.Match[str]]) -> bool:
    """Whether the digits after each comma are formatted as decimals are, and are unrelated to those before it."""
    fractions = [match[1] for match in matches]
    is_formatted = len(set(map(len, fractions))) == 1 or not any(digits.endswith("0") for digits in fractions)
    pairs = np.array([[float(match[0].partition(",")[0]), float(match[1])] for match in matches])
    return len(matches) >= _MIN_DECIMAL_ROW_COUNT and is_formatted and not _has_trend(*pairs.T)


def _has_trend(x: Floats, y: Floats) -> bool:
    """Whether y rises or falls with x, by Goodman and Kruskal's gamma: (concordant − discordant) / untied pairs."""
    signs = np.sign(x[:, None] - x) * np.sign(y[:, None] - y)
    return bool(signs.any() and abs(signs.sum()) >= _MIN_RANK_CORRELATION * np.count_nonzero(signs))


def _sample_lines(block: Block) -> range:
    return range(block.first_line, block.last_line + 1)[:_SAMPLE_LINE_COUNT]


def reject_wrapped_values(grid: Grid, block: Block) -> None:
    """Raise UserError if `block` is one series written several values to a line, as diffractometers write counts."""
    width = len(block.usual_signature.rstrip(cells.EMPTY))
    if (
        width < _MIN_WRAPPED_WIDTH
        or block.usual_signature[:width] != NUMBER * width
        or len(block.header.names) >= width
    ):
        return
    if _matches_scan_range(grid, block) or _continues_across_lines(grid, block, width):
        message = _(
            "from line {line} its values are one series wrapped {width} to a line, not columns; "
            "export it as x and y columns, or choose cells with --range"
        )
        raise UserError(message.format(line=block.first_line + 1, width=width))


def _matches_scan_range(grid: Grid, block: Block) -> bool:
    """Whether a line above `block` has a start, step and end that give its number of values."""
    count = _count_values(grid, block)
    for line in range(max(0, block.first_line - _SAMPLE_LINE_COUNT), block.first_line):
        numbers = [cells.estimate_value(word) for word in grid.get_excerpt(line).replace(", ", " ").split()]
        for start, second, third in zip(numbers, numbers[1:], numbers[2:], strict=False):
            for step, end in ((second, third), (third, second)):
                if step > 0 and abs((end - start) / step + 1 - count) < 1.01:
                    return True
    return False


def _continues_across_lines(grid: Grid, block: Block, width: int) -> bool:
    """Whether no column is an x axis, and the step from a line's end to the next line is like the steps within one."""
    rows = [
        grid.get_row(line)[:width] for line in _sample_lines(block) if grid.get_signature(line) == block.usual_signature
    ]
    if len(rows) < 3:
        return False
    values = np.array([list(map(cells.estimate_value, row)) for row in rows])
    first_column_steps = np.diff(values[:, 0])
    if np.allclose(first_column_steps, first_column_steps[0], rtol=0.01, atol=0):
        return False
    step_within = np.median(np.abs(np.diff(values)))
    step_across = np.median(np.abs(values[1:, 0] - values[:-1, -1]))
    step_down = np.median(np.abs(np.diff(values, axis=0)))
    has_short_last_line = len(cells.find_value_columns(grid.get_signature(block.last_line))) < width
    are_counts = width >= 8 and not (values % 1).any()
    return bool(step_across <= 2 * step_within and (2 * step_across < step_down or has_short_last_line or are_counts))
