"""Messages for the user: one exception type, and notices on standard error."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

_logger = logging.getLogger("mlcore")


class MlcoreError(ValueError):
    """An error that the user can correct. The message gives the cause in one line."""


def log_notice(message: str) -> None:
    """Log `message`, which reports progress or a decision that was made automatically."""
    _logger.warning(message)


@contextmanager
def collect_notices() -> Iterator[list[str]]:
    """Yield a list that receives each notice, which is then not printed."""
    messages: list[str] = []

    def capture_record(record: logging.LogRecord) -> bool:
        messages.append(record.getMessage())
        return False

    _logger.filters.insert(0, capture_record)
    try:
        yield messages
    finally:
        _logger.removeFilter(capture_record)


def quote_names(names: Iterable[object], max_count: int = 8) -> str:
    """Return the first `max_count` of `names`, quoted and joined, and the number of the others."""
    quoted = [repr(str(name)) for name in names]
    suffix = f" and {len(quoted) - max_count:,} more" if len(quoted) > max_count else ""
    return ", ".join(quoted[:max_count]) + suffix


def format_count(count: int, noun: str, plural: str = "") -> str:
    """Return `count` with `noun` or its `plural` (by default with an s): "1 row", "2 rows"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
