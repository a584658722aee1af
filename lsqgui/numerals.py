"""Parses and formats numbers. Files, table cells, fields and options all use this grammar."""

import math
import re
import unicodedata
from decimal import Decimal
from typing import Literal, NamedTuple

from lsqgui.i18n import _

DecimalMark = Literal["point", "comma"]
DECIMAL_MARKS: tuple[DecimalMark, DecimalMark] = ("point", "comma")
MAX_MAGNITUDE = 1e300
ROUND_TRIP_DIGITS = 17
DECIMAL_LITERAL_PATTERN = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3}(?![0-9]))?"
"""The pattern of an unsigned decimal literal, as formulas use it."""

_ASCII_SYMBOLS = str.maketrans(
    {"≤": "<=", "≥": ">=", "⩽": "<=", "⩾": ">=", "−": "-", "–": "-", "×": "*", "·": "*", "。": "."}
)
_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽]|CHF|EUR|USD|GBP|RMB|CNY)"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\b"
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"
_SYMBOL = rf"√?(?:°?[^\W\d_{_SUPERSCRIPTS}]{{1,10}}+|[%‰°])"
_EXPONENT = rf"[{_SUPERSCRIPTS}]++|\^(?:-?[0-9]|\(-?[0-9]\))"


def _build_unit_pattern(exponent: str, separator: str) -> str:
    """Return a pattern for products and quotients of symbols, with one level of parentheses: J/(mol·K)."""
    factor = rf"{_SYMBOL}(?:{exponent})?"
    term = rf"(?:{factor}|√?\({factor}(?:(?:{separator}){factor})++\)(?:{exponent})?)"
    return rf"(?:1/)?{term}(?:(?:{separator}){term})*"


# Without an uncertainty before it, "3A-1" is an ID and "2 loose wires" a note, so those forms are units only after one.
_UNIT_AFTER_ERROR = _build_unit_pattern(rf"{_EXPONENT}|-?[1-9]", "[*/ ]")
_COMPOUND_UNIT = _build_unit_pattern(_EXPONENT, "[*/]| (?=.*[⁻^])")
_UNIT = rf"[%‰]|(?!{_MONTH})°?[^\W\d_][^\s\d()*†‡#]{{0,7}}[23]?|°|(?!{_MONTH}|[(1]){_COMPOUND_UNIT}"
_DIGITS = r"[0-9]+(?:[ '’.,][0-9]{3}(?![0-9])|,[0-9]{2}(?=,))*(?:\.[0-9]*|,[0-9]+)?|[.,][0-9]+"
_POWER = r"(?:[eE]|[dD](?=[-+])| ?[*x] ?10[\^↑])\{?([-+]?[0-9]{1,4})\}?"
_FOOTNOTE = r"[*†‡#]+|[(\[][a-z][)\]]|(?: ?\[(?i:(?:foot)?notes?|yr) ?[0-9][0-9, ]*\])+"
_PLAIN_NUMERAL = re.compile(r"(-?)([0-9]+(?:\.[0-9]+)?)")
# Compiling _NUMERAL and _SHARED_POWER takes about 15 ms, so it is left to their first use.
_NUMERAL = (
    rf"([-+])? ?{_CURRENCY}? ?([-+])?({_DIGITS})(?:{_POWER})?"
    rf"(?: ?(?:±|\+/?-) ?({_DIGITS})(?:{_POWER})?( ?%)?|\(([0-9]{{1,3}})\))?"
    rf"(?:(-)| ?{_CURRENCY}| ?((?(5)(?:{_UNIT}|(?<= ){_UNIT_AFTER_ERROR})|(?:{_UNIT}))))?(?: ?(?:{_FOOTNOTE}))?"
)
_VALUE_WITH_UNIT_AND_ERROR = re.compile(r"([^±+]*[^\s0-9±.,+]) ?(?:±|\+/?-) ?([^±+]+)")
_ACCOUNTING_NEGATIVE = re.compile(rf"{_CURRENCY} *(\(.+\))|(\(.+\)) ?{_CURRENCY}")
_SHARED_POWER = rf"\((.+?)\) ?(?:{_POWER})? ?({_UNIT}|{_UNIT_AFTER_ERROR})?"
_UNIT_EXPONENT = re.compile(rf"(?<=[^\W\d{_SUPERSCRIPTS}]|\))([{_SUPERSCRIPTS}]+)")
_DIGIT_PATTERNS: dict[DecimalMark, re.Pattern[str]] = {
    "point": re.compile(r"[1-9][0-9]{0,2}(?:,[0-9]{2,3})*,[0-9]{3}(?:\.[0-9]*)?|[0-9]*\.?[0-9]*"),
    "comma": re.compile(r"[1-9][0-9]{0,2}(?:\.[0-9]{3})+(?:,[0-9]*)?|[0-9]*,?[0-9]*"),
}
_TO_FLOAT_SYNTAX: dict[DecimalMark, dict[int, str | None]] = {
    "point": {ord(","): None},
    "comma": {ord("."): None, ord(","): "."},
}
_REMOVE_GROUP_SEPARATORS = str.maketrans("", "", " '’")


def normalize_symbols(text: str) -> str:
    """Replace full-width and typographic characters with their ASCII equivalents."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_ASCII_SYMBOLS)


class Numeral(NamedTuple):
    """A parsed number, ±digits × 10^power. `digits` keeps its separators, since the decimal mark may be unknown."""

    digits: str
    power: int = 0
    negative: bool = False
    unit: str = ""
    error: Numeral | None = None
    """The uncertainty. Its unit is % if it is relative, and empty if it is the unit of the value."""

    def evaluate_with_mark(self, mark: DecimalMark) -> float | None:
        """Return the value with decimal mark `mark`, or None if `digits` is invalid with that mark."""
        if not _DIGIT_PATTERNS[mark].fullmatch(self.digits):
            return None
        magnitude = float(f"{self.digits.translate(_TO_FLOAT_SYNTAX[mark])}e{self.power}")
        return -magnitude if self.negative else magnitude

    def evaluate(self, mark: DecimalMark = "point") -> float:
        """Return the value with `mark`, else with the other mark; NaN if both are invalid or the value overflows."""
        value = self.evaluate_with_mark(mark)
        if value is None:
            value = self.evaluate_with_mark("comma" if mark == "point" else "point")
        return math.nan if value is None or math.isinf(value) else value

    @property
    def is_ambiguous(self) -> bool:
        """Whether the two decimal marks give different valid values, as for 1,234."""
        point, comma = map(self.evaluate_with_mark, DECIMAL_MARKS)
        return point is not None and comma is not None and point != comma and not self.power

    @property
    def implied_mark(self) -> DecimalMark | None:
        """The decimal mark, if only one is consistent with `digits`."""
        valid_marks = [mark for mark in DECIMAL_MARKS if self.evaluate_with_mark(mark) is not None]
        if self.power and len(valid_marks) == 2 and not self.digits.isdigit():
            return "comma" if "," in self.digits else "point"  # a mantissa has no thousands separator
        return valid_marks[0] if len(valid_marks) == 1 else None


def parse_numeral(text: str) -> Numeral | None:
    """Parse a number with an optional sign, currency, exponent, uncertainty, unit and footnote; None if invalid."""
    if not text.isascii():
        parts = _UNIT_EXPONENT.split(re.sub("(?<=[0-9])(?=[⁰¹²³⁴-⁹⁻])", "↑", text))  # 10² is not 102
        parts[::2] = map(normalize_symbols, parts[::2])  # s⁻¹ keeps its superscripts
        text = "".join(parts)
    text = text.strip()
    if plain_match := _PLAIN_NUMERAL.fullmatch(text):
        return Numeral(plain_match[2], negative=bool(plain_match[1]))
    if not re.search("[0-9]", text):
        return None
    if text.startswith("10^"):
        text = f"1*{text}"
    if accounting_match := "(" in text and _ACCOUNTING_NEGATIVE.fullmatch(text):
        text = accounting_match[1] or accounting_match[2]
    if parenthesized := text.startswith("(") and re.fullmatch(_SHARED_POWER, text):
        return _parse_parenthesized(*parenthesized.groups())
    if not (match := re.fullmatch(_NUMERAL, text)):
        return _parse_with_two_units(text)
    (
        sign,
        sign_after_currency,
        digits,
        power,
        error_digits,
        error_power,
        percent,
        concise_error,
        trailing_minus,
        unit,
    ) = match.groups()
    digits, error = digits.translate(_REMOVE_GROUP_SEPARATORS), None
    if error_digits:
        error = Numeral(
            error_digits.translate(_REMOVE_GROUP_SEPARATORS), int(error_power or 0), unit="%" if percent else ""
        )
    elif concise_error:  # 2.15(3) is 2.15 ± 0.03
        error = Numeral(concise_error, int(power or 0) - _count_decimals(digits))
    numeral = Numeral(
        digits, int(power or 0), "-" in (sign, sign_after_currency, trailing_minus), _format_unit(unit), error
    )
    if error and error_power and not power and not re.search("[eEdD]", text[match.end(5) : match.start(6)]):
        return _resolve_trailing_power(numeral, error)
    return numeral


def _count_decimals(digits: str) -> int:
    return 0 if digits.isdigit() else len(re.split("[.,]", digits)[-1])


def _resolve_trailing_power(numeral: Numeral, error: Numeral) -> Numeral | None:
    """Decide whether the power in "a ± b × 10ⁿ" also scales a. Return None if that is ambiguous.

    A value is written to the precision of its error: 2.1 ± 0.1 × 10⁻³ shares the power, and 2.150 ± 3 × 10⁻³ does not.
    """
    extra_decimals = _count_decimals(numeral.digits) - _count_decimals(error.digits)
    if error.power > 0 and numeral.digits.isdigit() and abs(numeral.evaluate()) > error.evaluate():
        return numeral
    if extra_decimals <= 0 or error.power > 0:
        return numeral._replace(power=error.power)
    return numeral if extra_decimals >= -error.power - 1 else None


def _parse_with_two_units(text: str) -> Numeral | None:
    """Parse a value that has a unit before its error, such as 2.1 V ± 100 mV."""
    if not (match := _VALUE_WITH_UNIT_AND_ERROR.fullmatch(text)):
        return None
    numeral, error = map(parse_numeral, match.groups())
    if not (numeral and error) or numeral.error or error.error or error.negative:
        return None
    is_same_unit = error.unit == numeral.unit
    return numeral._replace(error=error._replace(unit="") if is_same_unit else error)


def _format_unit(unit: str | None) -> str:
    return (unit or "").replace("*", "·")


def _parse_parenthesized(inner_text: str, power: str | None, unit: str | None) -> Numeral | None:
    """Parse (2.1 ± 0.2)e3 mV, or the accounting notation (2.1) for a negative number."""
    numeral = None if inner_text.startswith("(") else parse_numeral(inner_text)
    if numeral is None or numeral.error is None:
        return numeral._replace(negative=True) if numeral and not (power or unit or numeral.negative) else None
    shared_power = int(power or 0)
    error = numeral.error._replace(power=numeral.error.power + shared_power)
    return numeral._replace(power=numeral.power + shared_power, unit=_format_unit(unit) or numeral.unit, error=error)


def parse_quantity(text: str, allowed_units: tuple[str, ...] | None = ("",)) -> tuple[float, str]:
    """Return the value and the unit of user input. `allowed_units` of None accepts any unit.

    Raise ValueError if `text` is invalid or ambiguous, or has an uncertainty.
    """
    numeral = parse_numeral(text)
    if numeral and numeral.is_ambiguous and "," in numeral.digits:
        raise ValueError(_("“{text}” could be a decimal or a thousand. Use a point, or no comma.", text=text))
    if (
        not numeral
        or numeral.error
        or not abs(numeral.evaluate()) < MAX_MAGNITUDE
        or (allowed_units and numeral.unit not in allowed_units)
    ):
        raise ValueError(_("“{text}” is not {wanted}", text=text, wanted=_("a number")))
    return numeral.evaluate(), numeral.unit


def parse_number(text: str) -> float:
    """Parse user input without a unit. Raise ValueError if it is invalid."""
    return parse_quantity(text)[0]


def format_significant(value: float, digits: int) -> str:
    """Format `value` with at most `digits` significant figures. `ROUND_TRIP_DIGITS` gives the shortest exact text."""
    if not value or not math.isfinite(value):
        return str(value) if value else "0"
    rounded = Decimal(repr(float(value)) if digits >= ROUND_TRIP_DIGITS else f"{value:.{digits - 1}e}").normalize()
    power, significant_count = rounded.adjusted(), len(rounded.as_tuple().digits)
    if 0 <= power < 7 and significant_count <= power and digits <= power:
        return f"{value:.0f}"  # placeholder zeros would be mistaken for significant digits
    return f"{rounded:f}" if -5 < power < max(7, significant_count + 3) else f"{rounded:e}".replace("e+", "e")
