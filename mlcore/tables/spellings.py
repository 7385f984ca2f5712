"""Categories that are one value typed in several ways, such as `Yes`, `yes` and `yes.`."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping

import pandas as pd

from mlcore.core.errors import log_notice

_ZERO_WIDTH_CHARACTERS = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_MAX_CASELESS_LETTERS = 6
_MAX_REPORTED_REPLACEMENTS = 3


def normalize_spelling(value: str) -> str:
    """Return `value` in NFKC form, with single spaces and no zero-width character or final dot."""
    if not value.isascii():
        value = unicodedata.normalize("NFKC", _ZERO_WIDTH_CHARACTERS.sub("", value))
    return " ".join(value.split()).removesuffix(".")


def merge_spellings(
    table: pd.DataFrame, file_name: str, verbatim_columns: Collection[str] = ()
) -> pd.DataFrame:
    """Replace each category by its most frequent spelling in its column, with a notice.

    Spellings are merged if they differ only by letter case or by what `normalize_spelling`
    removes.

    Args:
        table: Numeric and text columns.
        file_name: The name that starts each notice.
        verbatim_columns: The columns to leave unchanged.

    Returns:
        A table of the same shape.
    """
    merged = table.copy(deep=False)
    for name in table.select_dtypes(exclude="number"):
        if name not in verbatim_columns and (replacements := _find_replacements(table[name])):
            merged[name] = replace_spellings(table[name], replacements, file_name)
    return merged


def replace_spellings(
    column: pd.Series, replacements: Mapping[str, str], file_name: str
) -> pd.Series:
    """Return `column` with `replacements` applied, and log them in a notice on `file_name`."""
    if not replacements:
        return column
    pairs = [f"{old!r} as {new!r}" for old, new in replacements.items()]
    suffix = " and so on" if len(pairs) > _MAX_REPORTED_REPLACEMENTS else ""
    listed = ", ".join(pairs[:_MAX_REPORTED_REPLACEMENTS])
    log_notice(f"{file_name}: in {column.name!r}, read {listed}{suffix}.")
    return column.map(replacements).fillna(column).astype(column.dtype)


def _find_replacements(column: pd.Series) -> dict[str, str]:
    values = column.value_counts().index.tolist()  # most frequent first
    keys = [normalize_spelling(value) for value in values]
    caseless_keys = [key.casefold() for key in keys]
    if len(set(caseless_keys)) == len(values):
        return {}
    if not _is_case_significant(set(keys), set(caseless_keys)):
        keys = caseless_keys
    spellings = defaultdict(list)
    for key, value in zip(keys, values, strict=True):
        spellings[key].append(value)
    return {value: group[0] for group in spellings.values() for value in group[1:]}


def _is_case_significant(keys: set[str], caseless_keys: set[str]) -> bool:
    """Return whether the values are genotypes (`AA`, `Aa`, `aa`) or the letters of an alphabet."""
    is_alphabet = len(caseless_keys) > _MAX_CASELESS_LETTERS and all(len(key) == 1 for key in keys)
    return is_alphabet or all(re.fullmatch(r"(?:([a-z])\1)+", key) for key in caseless_keys)
