"""Escaping text for Markdown."""

import string

# A backslash before a bracket would be a delimiter of LaTeX maths, so brackets become entities.
_ESCAPES = {
    ord(character): f"&#{ord(character)};" if character in "()[]" else f"\\{character}"
    for character in string.punctuation
}


def escape_markdown(text: str) -> str:
    """Return Markdown that prints as `text`, whatever punctuation it has."""
    return text.translate(_ESCAPES)
