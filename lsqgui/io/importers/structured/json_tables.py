"""The tables in a JSON or JSON Lines document: arrays, records and columns, at any depth."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, zip_longest
from typing import Any

from lsqgui.data.import_report import ImportNotice
from lsqgui.data.table import MAX_COLUMNS
from lsqgui.errors import UserError
from lsqgui.i18n import _
from lsqgui.io.importers import cells
from lsqgui.io.importers.cells import Cell
from lsqgui.io.importers.options import check_size
from lsqgui.io.importers.sheet import Sheet
from lsqgui.io.importers.structured.table import ParsedTable, build_sheet

# Unlike msgspec, the standard decoder accepts the NaN and Infinity that Python programs write.
_DECODER = json.JSONDecoder(parse_int=float, parse_constant=str)
_SEPARATORS = re.compile(r"[\s,]*")
_MAX_INVALID_LINES = 100
_MAX_VECTOR_LENGTH = 8
"""An array of at most this length in each record is a vector, such as a position, and not a series."""
_MIN_ROW_COUNT = 3
_COLUMN_NAMES_KEY = re.compile(r"(?i)col(?:umn)?s|(?:col(?:umn)?|field)?_?names|fields|headers?|keys|variables")
_VALUES_KEY = re.compile(r"(?i)data|values?")
_INTERVAL_KEY = re.compile(r"(?i)range|lim|bounds|size|shape")
_METADATA_KEY = re.compile(r"(?i)setting|config|^meta|param|option|calibration|setup")
_NAME_KEYS = ("name", "label", "title")


@dataclass(frozen=True)
class _Frame:
    """Columns of equal length. A column that the document does not name has an empty name."""

    path: str
    names: list[str]
    columns: list[Sequence[Cell]]

    @property
    def row_count(self) -> int:
        return len(self.columns[0])

    @property
    def number_count(self) -> int:
        return self.row_count * sum(map(_has_numbers, self.columns))


def read_json(text: str) -> Sheet | None:
    """Return the tables of the JSON or JSON Lines `text`, or None for delimited text after a JSON header."""
    try:
        documents, invalid_offsets = _decode_documents(text)
        if len(invalid_offsets) > min(len(documents), _MAX_INVALID_LINES):
            return None
        frames = _join_columns(list(_find_frames(documents if len(documents) > 1 else documents[0], "", "")), "")
    except (json.JSONDecodeError, RecursionError) as error:
        raise UserError(_("it is not valid {format} ({detail})", format="JSON", detail=error)) from error
    notices: tuple[ImportNotice, ...] = ()
    if invalid_offsets:
        line = text.count("\n", 0, invalid_offsets[0]) + 1
        notices = (ImportNotice("invalid_json_lines", {"count": str(len(invalid_offsets)), "line": str(line)}),)
    tables = [replace(_build_table(frame), notices=notices) for frame in _rank_frames(frames)]
    return build_sheet(tables, "JSON", is_verbatim=False)


def _decode_documents(text: str) -> tuple[list[Any], list[int]]:
    """Return the top-level objects and arrays, and the offsets of the lines after the first that hold neither."""
    documents: list[Any] = []
    invalid_offsets: list[int] = []
    offset = len(text) - len(text.lstrip())
    while offset < len(text) and len(invalid_offsets) <= _MAX_INVALID_LINES:
        try:
            document, end = _DECODER.raw_decode(text, offset)
        except json.JSONDecodeError:
            if not documents:
                raise
            document = None
        if isinstance(document, dict | list):
            documents.append(document)
        else:
            invalid_offsets.append(offset)
            end = text.find("\n", offset) + 1 or len(text)
        offset = separators.end() if (separators := _SEPARATORS.match(text, end)) else end
    return documents, invalid_offsets


def _rank_frames(frames: list[_Frame]) -> list[_Frame]:
    """Metadata often precedes the data, so drop arrays as short as a range, and move small tables to the end."""
    frames = [frame for frame in frames if frame.number_count]
    frames = [frame for frame in frames if frame.row_count >= _MIN_ROW_COUNT] or frames
    max_count = max((frame.number_count for frame in frames), default=0)
    return sorted(frames, key=lambda frame: (4 * frame.number_count < max_count, len(frame.columns) < 2))


def _build_table(frame: _Frame) -> ParsedTable:
    rows = list(zip(*frame.columns, strict=True))
    is_named = any(frame.names)
    row_count, width = len(rows), len(frame.columns)
    is_transposed = not is_named and row_count > 1 and width > (2 if row_count == 2 else 2 * row_count)
    return ParsedTable(frame.path, frame.names if is_named else [], rows, is_transposed=is_transposed)


def _is_scalar(node: Any) -> bool:
    return not isinstance(node, dict | list)


def _convert_to_cell(node: Any) -> Cell:
    return node if isinstance(node, float | str) else json.dumps(node)


def _has_numbers(column: Sequence[Cell]) -> bool:
    return any(cells.classify_cell(cell) == cells.NUMBER for cell in column)


def _are_values(keys: Iterable[str]) -> bool:
    """Whether `keys` are numbers or dates, as an index is."""
    return all(cells.classify_cell(key) in cells.VALUES for key in keys)


def _get_name(node: Any) -> str:
    if isinstance(node, dict):
        return next((node[key] for key in _NAME_KEYS if isinstance(node.get(key), str)), "")
    return cells.format_cell(_convert_to_cell(node)) if _is_scalar(node) else ""


def _find_frames(node: Any, path: str, name: str) -> Iterator[_Frame]:
    """`name` is the column name that `node` gets if it is an array of scalars."""
    if node and isinstance(node, list):
        yield from _find_in_array(node, path, name)
    elif node and isinstance(node, dict):
        yield from _find_in_object(node, path, name)


def _find_in_array(array: list[Any], path: str, name: str) -> Iterator[_Frame]:
    items = [item for item in array if item is not None]
    if all(map(_is_scalar, items)):
        yield _Frame(path, [name], [list(map(_convert_to_cell, array))])
        return
    if all(isinstance(item, list) and all(map(_is_scalar, item)) for item in items):
        yield from _build_from_rows(items, path)
        return
    records = [item for item in items if not _is_scalar(item)]
    max_length = _get_max_vector_length(records)
    nested_frames: list[_Frame] = []
    flat_records = []
    for index, record in enumerate(records):
        fields = dict(_flatten_record(record, "", max_length))
        flat_records.append({key: value for key, value in fields.items() if _is_scalar(value)})
        if len(flat_records[-1]) < len(fields):
            record_name = _get_name(record)
            nested_frames += _find_frames(record, record_name or f"{path}[{index}]", record_name)
    yield from nested_frames
    # Beside a series, a record's scalars are that series' settings.
    if len(records) > 1 and not any(
        frame.number_count and frame.row_count >= _MIN_ROW_COUNT for frame in nested_frames
    ):
        yield from _build_from_records(flat_records, path)


def _get_max_vector_length(records: list[Any]) -> int:
    """Arrays at least as long as `records` are series, unless each unnamed record has just one, as replicates are."""
    first = records[0]
    has_one_array = isinstance(first, dict) and sum(isinstance(value, list) for value in first.values()) == 1
    are_replicates = has_one_array and len(records) >= _MIN_ROW_COUNT and not _get_name(first)
    return _MAX_VECTOR_LENGTH if are_replicates else min(_MAX_VECTOR_LENGTH, len(records) - 1)


def _flatten_record(node: Any, name: str, max_length: int) -> Iterator[tuple[str, Any]]:
    """Yield the dotted name and value of each scalar, and of each array longer than `max_length`."""
    if isinstance(node, dict):
        for key, value in node.items():
            yield from _flatten_record(value, f"{name}.{key}" if name else key, max_length)
    elif isinstance(node, list) and len(node) <= max_length:
        for index, value in enumerate(node):
            yield from _flatten_record(value, f"{name}[{index}]", max_length)
    else:
        yield name, node


def _build_from_rows(rows: list[list[Any]], path: str) -> Iterator[_Frame]:
    check_size(*sorted((len(rows), max(map(len, rows))), reverse=True))
    columns: list[Sequence[Cell]] = list(zip_longest(*(map(_convert_to_cell, row) for row in rows), fillvalue=""))
    if not columns:
        return
    has_header = len(rows) > 1 and all(
        cells.classify_cell(column[0]) in (cells.TEXT, cells.EMPTY) for column in columns
    )
    if has_header:
        yield _Frame(path, [str(column[0]) for column in columns], [column[1:] for column in columns])
    elif len(columns) > MAX_COLUMNS:  # so each row is a variable
        names = [
            row[0] if row and isinstance(row[0], str) and cells.classify_cell(row[0]) == cells.TEXT else ""
            for row in rows
        ]
        yield _Frame(path, names, list(zip(*columns[any(names) :], strict=True)))
    else:
        yield _Frame(path, [""] * len(columns), columns)


def _build_from_records(records: Sequence[dict[str, Any]], path: str) -> Iterator[_Frame]:
    counts = Counter(key for record in records for key in record)
    names = [key for key, count in counts.items() if count > 1]  # a key that one record alone has is metadata
    rows = [record for record in records if any(counts[key] > 1 for key in record)]
    if names:
        check_size(len(rows), len(names))
        yield _Frame(path, names, [[_convert_to_cell(row.get(key, "")) for row in rows] for key in names])


def _find_in_object(members: dict[str, Any], path: str, name: str) -> Iterator[_Frame]:
    if len(members) > 1 and all(map(_is_scalar, members.values())) and _are_values(members):
        yield _Frame(path, ["", name], [list(members), list(map(_convert_to_cell, members.values()))])
        return
    if frame := _build_from_nested_objects(members, path):
        yield frame
        return
    header_key = next((key for key in members if _COLUMN_NAMES_KEY.fullmatch(key)), None)
    header = members.get(header_key) if header_key else None
    header_names = list(map(_get_name, header)) if isinstance(header, list) else []
    frames = []
    for key, value in members.items():
        if isinstance(value, list) and len(value) == 2 and all(map(_is_scalar, value)) and _INTERVAL_KEY.search(key):
            continue
        column_name = (_get_name(members) or name or key) if _VALUES_KEY.fullmatch(key) else key
        frames += [(key, child) for child in _find_frames(value, f"{path}.{key}" if path else key, column_name)]
    for index, (key, child) in enumerate(frames):
        if key != header_key and not any(child.names) and len(child.names) == len(header_names):
            frames[index] = key, replace(child, names=header_names)
            frames = [pair for pair in frames if pair[0] != header_key]
            break
    yield from _join_columns(_move_metadata_last(frames, members), path)


def _move_metadata_last(frames: list[tuple[str, _Frame]], members: dict[str, Any]) -> list[_Frame]:
    """Order `frames`, each with its key in `members`, so that an array of settings does not become x or y.

    A nested object is metadata if its key says so, or if the arrays beside it are a table with an increasing x.
    """
    arrays = [frame.columns[0] for key, frame in frames if isinstance(members[key], list) and len(frame.columns) == 1]
    has_table = len(arrays) > 1 and all(a < b for a, b in pairwise(map(cells.estimate_value, arrays[0][:100])))

    def is_metadata(key: str) -> bool:
        member = members[key]
        is_object = isinstance(member, dict) and not any(map(_VALUES_KEY.fullmatch, member))
        return is_object and (has_table or bool(_METADATA_KEY.search(key)))

    return [frame for _key, frame in sorted(frames, key=lambda pair: is_metadata(pair[0]))]


def _build_from_nested_objects(members: dict[str, Any], path: str) -> _Frame | None:
    """Read {column: {index: value}} or {index: {column: value}}, which are pandas' "columns" and "index" orients."""
    children = list(members.values())
    if not all(isinstance(child, dict) and all(map(_is_scalar, child.values())) for child in children):
        return None
    outer_keys, inner_keys = list(members), list(dict.fromkeys(key for child in children for key in child))
    if 2 * sum(map(len, children)) <= len(outer_keys) * len(inner_keys):
        return None
    outer_is_index, inner_is_index = _are_values(outer_keys), _are_values(inner_keys)
    if outer_is_index == inner_is_index:
        # A few objects with a few named members each are settings.
        if len(outer_keys) < _MIN_ROW_COUNT and (len(outer_keys) < 2 or len(inner_keys) <= _MAX_VECTOR_LENGTH):
            return None
        outer_is_index = len(outer_keys) >= len(inner_keys)
    if outer_is_index:
        columns = [[_convert_to_cell(child.get(key, "")) for child in children] for key in inner_keys]
        return _Frame(path, ["", *inner_keys], [outer_keys, *columns])
    columns = [[_convert_to_cell(child.get(key, "")) for key in inner_keys] for child in children]
    return _Frame(path, ["", *outer_keys], [inner_keys, *columns])


def _join_columns(frames: list[_Frame], path: str) -> list[_Frame]:
    """Join frames of equal length side by side, if any is a single column."""
    groups: dict[int, list[_Frame]] = {}
    for frame in frames:
        groups.setdefault(frame.row_count, []).append(frame)
    joined = []
    for group in groups.values():
        if len(group) > 1 and any(len(frame.columns) == 1 for frame in group):
            names = [name for frame in group for name in frame.names]
            joined.append(_Frame(path, names, [column for frame in group for column in frame.columns]))
        else:
            joined += group
    return joined
