"""Numbers as tables write them: decimal marks, digit groups, currencies and units."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice, tee

from mlcore.core.errors import MlcoreError

SYMBOLS = "$€£¥₹₩₽₺₪₫%"
UNIT_SUFFIX = re.compile(r"(?<=\d)(?:\s+[^\W\d]|\s*°)[\w/°²³]*$")
_GROUP_SEPARATORS = " \u00a0\u202f'’"  # in addition to the point or comma
_DECIMAL_MARK_SAMPLE_SIZE = 2_000


def _compile_number_pattern(decimal_mark: str, thousands_mark: str) -> re.Pattern[str]:
    group_separator = f"[{thousands_mark}{_GROUP_SEPARATORS}]"
    integer_part = rf"[1-9]\d{{0,2}}(?:{group_separator}\d{{3}})+|\d+"
    mantissa = rf"(?:{integer_part})(?:[{decimal_mark}]\d*)?|[{decimal_mark}]\d+"
    magnitude = rf"(?:(?:{mantissa})(?:e[+-]?\d+)?|inf(?:inity)?)"
    symbol = rf"(?:[ \u00a0]?[{SYMBOLS}][ \u00a0]?)?"
    signed = rf"(?:[+−–-]{symbol}|{symbol}[−–-]?){magnitude}{symbol}"
    parenthesized = rf"{symbol}\({symbol}{magnitude}{symbol}\){symbol}"  # negative, in accounting
    return re.compile(f"{signed}|{parenthesized}", re.IGNORECASE | re.ASCII)


def _make_float_translation(decimal_mark: str, thousands_mark: str) -> dict[int, str | None]:
    removed = dict.fromkeys(f"{thousands_mark}){_GROUP_SEPARATORS}{SYMBOLS}")
    return str.maketrans({decimal_mark: "."} | dict.fromkeys("−–(", "-") | removed)


# Both are keyed by the decimal mark.
NUMBER_PATTERNS = {".": _compile_number_pattern(".", ","), ",": _compile_number_pattern(",", ".")}
_FLOAT_TRANSLATIONS = {
    ".": _make_float_translation(".", ","),
    ",": _make_float_translation(",", "."),
}


def is_number(cell: str) -> bool:
    """Return whether `cell` is a number with either decimal mark."""
    return any(pattern.fullmatch(cell) for pattern in NUMBER_PATTERNS.values())


def parse_numbers(cells: Iterable[str], decimal_mark: str) -> list[float]:
    """Return the values of `cells`, each of which matches `NUMBER_PATTERNS[decimal_mark]`."""
    translation = _FLOAT_TRANSLATIONS[decimal_mark]
    return [float(cell.translate(translation)) for cell in cells]


def find_majority_decimal_mark(cells: Iterable[str]) -> str | None:
    """Return the mark of most unambiguous numbers in `cells`, or None if there are none.

    `1,234` and `1.234` are ambiguous.
    """
    marks = (options[0] for options in map(_list_possible_marks, cells) if len(options) == 1)
    counts = Counter(islice(marks, _DECIMAL_MARK_SAMPLE_SIZE))
    return counts.most_common(1)[0][0] if counts else None


def infer_decimal_mark(cells: Iterable[str], separator: str) -> str:
    """Return the decimal mark of `cells`, from a file with the field `separator`.

    Raises:
        MlcoreError: Every number with a mark is ambiguous, and a point is no safe default.
    """
    first_pass, second_pass = tee(cells)
    if mark := find_majority_decimal_mark(first_pass):
        return mark
    for cell in filter(_list_possible_marks, second_pass):
        if separator == ";" or "," in cell:
            raise MlcoreError(
                f"{cell!r} has either a decimal mark or a thousands separator, and no other number "
                "shows which. Pass the decimal mark with --decimal."
            )
    return "."


def _list_possible_marks(cell: str) -> list[str]:
    """Return the decimal marks under which `cell` is a number, if it has a point or a comma."""
    if "." not in cell and "," not in cell:
        return []
    number = UNIT_SUFFIX.sub("", cell)
    return [mark for mark, pattern in NUMBER_PATTERNS.items() if pattern.fullmatch(number)]
