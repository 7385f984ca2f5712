"""Decoding of text files."""

import re
from pathlib import Path

import chardet

from mlcore.core.errors import MlcoreError, log_notice

# A table has too few words to tell the other Latin code pages from these.
_CANDIDATE_ENCODINGS = (
    "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 "
    "cp1252 cp1254 cp1251 gb18030 cp932 cp949 big5hkscs"
)
_MIN_CONFIDENCE = 0.02
_NUMERIC_CHARACTERS = b"0123456789.,\r\n"  # they would dominate chardet's statistics
_DOS_END_OF_FILE = re.compile(rb"\x1a\x1a*\s*\Z")


def read_text(path: Path, encoding: str | None = None) -> str:
    """Return the text of the file at `path`, with line feeds and no byte-order mark.

    Args:
        path: The file.
        encoding: A codec name, or None to let chardet choose.

    Raises:
        MlcoreError: The file is binary, is invalid in `encoding`, or has an ambiguous encoding.
    """
    content = _DOS_END_OF_FILE.sub(b"", path.read_bytes())
    codec = encoding or _detect_encoding(content)
    try:
        text = content.decode(codec) if codec else None
    except (UnicodeError, LookupError) as error:
        raise MlcoreError(
            f"Cannot decode the file as {codec} ({error}). Pass its encoding with --encoding."
        ) from None
    if text is None or "\0" in text:
        raise MlcoreError(
            "The file has NUL or other binary bytes, so it is not a text file; expected CSV, TSV, "
            "ARFF or xlsx."
        )
    if codec and not encoding and not codec.startswith(("utf", "ascii")):
        log_notice(f"{path.name}: read as {codec}. If its letters look wrong, name its --encoding.")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _detect_encoding(content: bytes) -> str | None:
    """Return the codec that chardet finds for `content`, or None if it is binary."""
    result = chardet.detect(
        content.translate(None, _NUMERIC_CHARACTERS),
        max_bytes=len(content) + 1,
        compat_names=False,
        include_encodings=_CANDIDATE_ENCODINGS.split(),
    )
    if result["confidence"] < _MIN_CONFIDENCE:
        raise MlcoreError(
            "The file is not UTF-8, and its encoding is ambiguous. Save it as UTF-8, or pass "
            "--encoding, such as cp1252 (Western), cp1250 (Central European), cp1251 or gb18030."
        )
    return result["encoding"]
