"""Units of measurement: parsing them from column headers, conversion factors, and column lookup by name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache

from lsqgui.arrays import Floats
from lsqgui.data.table import Column, find_columns_by_header

_PREFIX_EXPONENTS = {"p": -12, "n": -9, "u": -6, "μ": -6, "m": -3, "c": -2, "d": -1, "h": 2, "k": 3, "M": 6, "G": 9}
_BASE_UNITS = "m s g A K V W J N C F H T S M L Hz Pa Ω mol eV rad AU Nm Wh Ah Bq °C °F ° %"
_UNPREFIXED_UNITS: dict[str, tuple[int | Fraction, str]] = {
    "min": (60, "s"),
    "h": (3600, "s"),
    "sec": (1, "s"),
    "ohm": (1, "Ω"),
    "deg": (1, "°"),
    "l": (1, "L"),
    "ml": (Fraction(1, 1000), "L"),
    "‰": (Fraction(1, 10), "%"),
    "ppm": (Fraction(1, 10**4), "%"),
    "ppb": (Fraction(1, 10**7), "%"),
    "ppt": (Fraction(1, 10**10), "%"),
    "atm": (101_325, "Pa"),
    "psi": (Fraction("4.4482216152605") / Fraction("0.0254") ** 2, "Pa"),
    "mmHg": (Fraction("133.322387415"), "Pa"),
}
_PASCALS_PER_UNIT = {"bar": Fraction(100_000), "Torr": Fraction(101_325, 760), "torr": Fraction(101_325, 760)}
_KELVINS_PER_DEGREE = {"°C": Fraction(1), "°F": Fraction(5, 9)}
_UNITS: dict[str, tuple[Fraction, str]] = {
    **{
        p + name: (scale * Fraction(10) ** exponent, "Pa")
        for p, exponent in {**_PREFIX_EXPONENTS, "": 0}.items()
        for name, scale in _PASCALS_PER_UNIT.items()
    },
    **{
        p + base: (Fraction(10) ** exponent, base)
        for p, exponent in _PREFIX_EXPONENTS.items()
        for base in _BASE_UNITS.split()
    },
    **{base: (Fraction(1), base) for base in _BASE_UNITS.split()},
    **{name: (Fraction(scale), base) for name, (scale, base) in _UNPREFIXED_UNITS.items()},
}
"""The scale and the base unit of each recognized unit."""
_TRAILING_UNIT = re.compile(r"\(([^()]+)\)$|\[([^][]+)\]$|(?: / ?| in )(\S+)$")
_UNIT_BEFORE_RUN_NUMBER = re.compile(r"([^()]+?) \(([^()]+)\) (\w+ #?[0-9]+)")
_UNDERSCORE_SUFFIX = re.compile(r"(.+)_([^_\s]+)")
_UNIT_LETTERS = frozenset("VAsmgKNWJ")
_UNCERTAINTY_NAME = re.compile(r"(?i:.*(?:sd|se|sem|std|stdev|err|error|unc|sigma|σ|delta|Δ))|[usd]")
_TIME_NAME = re.compile(r"t|(?i:.*time)")
_PERCENT_AS_UNIT = re.compile(r"(?<![0-9])(?<![0-9] )%")  # the % of "95 %" belongs to its number


def _split_unit(unit: str) -> list[str]:
    return unicodedata.normalize("NFKC", unit).replace(" ", "").split("/")


def is_known(unit: str) -> bool:
    """Return whether `unit` is a recognized unit or a quotient of such units."""
    return all(part in _UNITS for part in _split_unit(unit))


def _move_unit_to_end(header: str) -> str:
    """Rewrite a data logger's header such as “Time (s) Run #2” as “Time Run #2 (s)”."""
    match = _UNIT_BEFORE_RUN_NUMBER.fullmatch(header)
    return f"{match[1]} {match[3]} ({match[2]})" if match and is_known(re.sub("[²³]", "", match[2])) else header


def get_unit(column: Column) -> str:
    """Return `column.unit`, or else a recognized unit at the end of its header, or else an empty string."""
    match = _TRAILING_UNIT.search(_move_unit_to_end(column.name))
    header_unit = next(filter(None, match.groups())).strip() if match else ""
    return column.unit or (header_unit if is_known(header_unit) else _parse_unit_suffix(column.name))


def _parse_unit_suffix(name: str) -> str:
    """Return the unit in a name such as U_mV. The suffixes of T_min, T_s and sd_V are subscripts, not units."""
    stem, suffix = match.groups() if (match := _UNDERSCORE_SUFFIX.fullmatch(name)) else ("", "")
    if suffix in ("s", "min", "h"):
        return suffix if _TIME_NAME.fullmatch(stem) else ""
    if len(suffix) == 1:
        return suffix if suffix in _UNIT_LETTERS and not _UNCERTAINTY_NAME.fullmatch(stem) else ""
    return suffix if is_known(suffix) else ""


def find_ambiguous_unit(sigma_column: Column, variable: Column) -> str:
    """Return the suffix of `sigma_column` if it is read as a subscript but would rescale the σ as a unit, else "".

    An example is sd_V for the `variable` U_mV.
    """
    match = _UNDERSCORE_SUFFIX.fullmatch(sigma_column.name)
    if not match or get_unit(sigma_column) or match[2] == re.split(r"[\W_]", variable.name)[0]:
        return ""
    return match[2] if get_conversion_factor(match[2], get_unit(variable)) not in (1, None) else ""


def is_percentage(column: Column) -> bool:
    """Return whether the label of `column` has % as a unit."""
    return bool(_PERCENT_AS_UNIT.search(unicodedata.normalize("NFKC", column.label)))


def _reduce_to_base_units(unit: str) -> tuple[Fraction, list[str]]:
    (scale, base), *divisors = (_UNITS.get(part, (Fraction(1), part)) for part in _split_unit(unit))
    for divisor, _base in divisors:
        scale /= divisor
    return scale, [base, *(name for _scale, name in divisors)]


def get_conversion_factor(source: str, target: str) -> Fraction | None:
    """Return the factor from unit `source` to `target`: None if they are incompatible, 1 if either is empty."""
    if not (source and target):
        return Fraction(1)
    if "ppt" in (source, target) and {source, target} & {"%", "‰"}:
        return None  # ppt is ambiguous here: parts per trillion or per thousand
    (scale, bases), (target_scale, target_bases) = _reduce_to_base_units(source), _reduce_to_base_units(target)
    return scale / target_scale if bases == target_bases else None


def get_difference_factor(source: str, target: str) -> Fraction | None:
    """Return the conversion factor for a difference such as a σ, for which K, °C and °F are also convertible."""
    (scale, bases), (target_scale, target_bases) = _reduce_to_base_units(source), _reduce_to_base_units(target)
    if {*bases, *target_bases} <= {"K", *_KELVINS_PER_DEGREE} and len(bases) == len(target_bases) == 1:
        return (
            scale * _KELVINS_PER_DEGREE.get(bases[0], 1) / (target_scale * _KELVINS_PER_DEGREE.get(target_bases[0], 1))
        )
    return get_conversion_factor(source, target)


def scale_values(values: Floats, multiplier: Fraction) -> Floats:
    """Return `values` times `multiplier`, dividing by its denominator because 0.001, unlike 1000, is inexact."""
    return values if multiplier == 1 else values * float(multiplier.numerator) / float(multiplier.denominator)


_BRACKETED_UNIT = re.compile(r"(.+?) ?(?:\(([^()]{1,16})\)|\[([^][]{1,16})\])")


def split_name_and_unit(column: Column) -> tuple[str, str]:
    """Return the name of `column` without its unit, and the unit: “T (s)” gives (“T”, “s”)."""
    return _split_header(column.name, column.unit)


@lru_cache(maxsize=8192)
def _split_header(header: str, stated_unit: str) -> tuple[str, str]:
    column = Column(header, unit=stated_unit)
    if match := _BRACKETED_UNIT.fullmatch(_move_unit_to_end(column.label)):
        return match[1], match[2] or match[3]
    unit = get_unit(column)
    slash_match = unit and re.fullmatch(rf"(.+?) ?/ ?{re.escape(unit)}", column.name)
    return slash_match[1] if slash_match else column.name, unit


class ColumnIndex:
    """A lookup of columns by header, with or without the unit: U and U (mV) both match U (V)."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = columns
        self._by_header: defaultdict[str, list[int]] = defaultdict(list)
        self._by_bare_name: defaultdict[str, list[int]] = defaultdict(list)
        for index, column in enumerate(columns):
            for header in {column.name, column.label}:
                self._by_header[header].append(index)
            self._by_bare_name[split_name_and_unit(column)[0]].append(index)

    def find(self, name: str, limit: int | None = None) -> list[int]:
        """Return the indices of the columns that `name` matches best, among the first `limit`."""
        bare_name, count = split_name_and_unit(Column(name))[0], len(self.columns) if limit is None else limit
        for matches in (self._by_header.get(name, ()), self._by_bare_name.get(bare_name, ())):
            if indices := [index for index in matches if index < count]:
                return indices
        columns = self.columns[:count]
        return find_columns_by_header(columns, name) or find_columns_by_header(
            [Column(split_name_and_unit(c)[0]) for c in columns], bare_name
        )

    @property
    def bare_names(self) -> frozenset[str]:
        """The column names without their units."""
        return frozenset(self._by_bare_name)


def find_matching_columns(columns: Sequence[Column], name: str) -> list[int]:
    """Return the indices of the `columns` that match `name` best; see `ColumnIndex`."""
    return ColumnIndex(columns).find(name)
