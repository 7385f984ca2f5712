"""Generation, normalization and validation of column names."""

import unicodedata
from collections import Counter
from collections.abc import Iterable

from mlcore.core.errors import MlcoreError, quote_names

UNNAMED_PREFIX = "unnamed"  # followed by the column's number, where its header cell is empty


def generate_column_names(column_count: int) -> list[str]:
    """Return `column_count` names for a table without a header: column1, column2 and so on."""
    return [f"column{j + 1}" for j in range(column_count)]


def normalize_column_name(name: str) -> str:
    """Return `name` in NFC form, with single spaces."""
    return unicodedata.normalize("NFC", " ".join(name.split()))


def check_unique_names(names: Iterable[str]) -> None:
    """Raise `MlcoreError` if `names` has a duplicate."""
    if duplicates := [name for name, count in Counter(names).items() if count > 1]:
        raise MlcoreError(
            f"Two columns are named {quote_names(duplicates)}; expected unique names."
        )
