"""Classifies cells. A line's signature has one type code per cell: "tnn" is a text and two numbers."""

import re
from collections.abc import Sequence
from functools import lru_cache

from lsqgui import numerals
from lsqgui.data import units
from lsqgui.io.importers import calendar

Cell = str | float
"""Workbooks and structured formats yield floats. Delimited text yields only strings."""
Row = Sequence[Cell]

NUMBER, DATE, TEXT, MISSING, EMPTY = "ndt?."
VALUES = NUMBER + DATE
COMMENT = "#"
"""The prefix of the signature of a line that is commented out."""

_MAX_VALUE_LENGTH = 100
_DIGIT_MASK = str.maketrans("0123456789", "1" * 10)
_MASKED_BASE = re.compile(r"(?<![0-9.,])11(?=\^|[⁰¹²³⁴-⁹⁻])")  # the 10 of 10³, after its digits are masked
_HORIZONTAL_RULE = re.compile(r"[-=_:+─═ ]{3,}|:-+:?|-+:|")
_MISSING = re.compile(
    r"(?i)[-—*?./_: ]*|n/?a|n\.[ad]\.?|nd|[-+]?nan|null|none|nil|missing|[-+]?inf(?:inity)?|#[a-z/1!?]+|无|缺失"
)
_FORMULA = re.compile(r"=\.\.\.$|=.*[A-Z]\$?[0-9]")  # an uncalculated formula is classified as a number
_COMMENT = re.compile(r"\s*(?:#(?![A-Z][A-Z/01!?]+$)|%|//|;|!)")
_UNIT_WORD = re.compile(
    r"\[.*\]|\(.*\)|[%‰]|a\.u\.|[毫微千厘]?[秒米克升伏安牛欧]|分钟|小时|摄氏度|dB|rpm|cps|[Dd]eg ?[CFK]"
    r"|(?i:(?:milli|micro|kilo)?(?:sec(?:ond)?|volt|amp(?:ere)?|watt|met(?:er|re)|gram|degree|unit)s?|days|hours)"
)


def mask_digits(text: str) -> str:
    """Replace every digit with 1. A cell's type does not depend on its digits, so the result is a cache key."""
    return text.translate(_DIGIT_MASK)


@lru_cache(maxsize=1 << 14)
def _classify_text(text: str) -> str:
    if len(text) > _MAX_VALUE_LENGTH:
        return TEXT if text.strip() else EMPTY
    normalized = numerals.normalize_symbols(text).strip()
    if _HORIZONTAL_RULE.fullmatch(normalized):
        return EMPTY
    if _MISSING.fullmatch(normalized):
        return MISSING
    numeral = numerals.parse_numeral(_MASKED_BASE.sub("10", text))
    if (not numeral or numeral.unit) and calendar.DATETIME_PATTERN.fullmatch(normalized):
        return DATE
    return NUMBER if numeral or _FORMULA.match(normalized) else TEXT


def classify_cell(cell: Cell) -> str:
    """Return the type code of `cell`: NUMBER, DATE, TEXT, MISSING or EMPTY."""
    return _classify_text(mask_digits(cell)) if isinstance(cell, str) else NUMBER


def compute_signature(row: Row) -> str:
    """Return the type codes of `row`, prefixed with COMMENT if the line is commented out."""
    is_comment = bool(row) and isinstance(row[0], str) and _COMMENT.match(row[0])
    return (COMMENT if is_comment else "") + "".join(map(classify_cell, row))


def find_value_columns(signature: str) -> list[int]:
    """Return the indices of the numbers and dates in `signature`. A comment has none."""
    return [] if signature.startswith(COMMENT) else [index for index, code in enumerate(signature) if code in VALUES]


def is_blank(signature: str) -> bool:
    """Whether every cell of `signature` is empty."""
    return not signature.strip(EMPTY)


def has_values(signature: str) -> bool:
    """Whether `signature` has a number or a date, even in a comment."""
    return NUMBER in signature or DATE in signature


def format_cell(cell: Cell) -> str:
    """Return `cell` as a string with normalized whitespace."""
    return " ".join(cell.split()) if isinstance(cell, str) else repr(cell).removesuffix(".0")


def is_unit(word: str) -> bool:
    """Whether `word` is a unit symbol, a unit name or any text in brackets."""
    normalized = numerals.normalize_symbols(word).strip()
    first_symbol = re.sub(r"\^?-?[0-9]$", "", re.split("[/*]", normalized)[0])  # the m of m2/s
    return bool(_UNIT_WORD.fullmatch(normalized)) or units.is_known(first_symbol)


def estimate_value(cell: Cell) -> float:
    """Parse `cell` without its column's decimal mark or date order, for heuristics. Return NaN if it has no value."""
    if not isinstance(cell, str):
        return cell
    if classify_cell(cell) == DATE:
        return calendar.estimate_days(cell)
    numeral = numerals.parse_numeral(cell)
    return numeral.evaluate("comma" if "." not in numeral.digits else "point") if numeral else float("nan")
