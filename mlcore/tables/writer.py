"""Writing of CSV files in which a spreadsheet evaluates no cell as a formula."""

import pandas as pd

from mlcore.tables.number_notation import is_number

_FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")


def encode_csv(cells: pd.DataFrame, decimal_mark: str) -> bytes:
    """Return the string `cells` as a CSV file, with semicolons if `decimal_mark` is a comma."""
    escaped = cells.map(_escape_formula).rename(columns=_escape_formula)
    separator = ";" if decimal_mark == "," else ","
    text: str = escaped.to_csv(index=False, sep=separator, lineterminator="\n")
    # Without a byte-order mark, Excel decodes UTF-8 with the local code page.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _escape_formula(cell: str) -> str:
    is_formula = cell.lstrip(" ").startswith(_FORMULA_PREFIXES) and len(cell.strip()) > 1
    return f"'{cell}" if is_formula and not is_number(cell.strip()) else cell
