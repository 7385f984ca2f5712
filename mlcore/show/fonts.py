"""Finds the characters that no font covers, and names a font to install."""

import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

lazy from fontTools.ttLib import TTFont, TTLibError
lazy from fontTools.unicodedata import script, script_name
lazy from matplotlib.font_manager import findSystemFonts

from mlcore.core.errors import log_notice
lazy from mlcore.show.text import is_quarto_render

# Each font's package, and its path in that package.
_BUNDLED_FONTS = (
    ("matplotlib", "mpl-data/fonts/ttf/DejaVuSans.ttf"),
    ("ziamath", "fonts/STIXTwoMath-Regular.ttf"),
    ("matplotlib", "mpl-data/fonts/ttf/STIXGeneral.ttf"),
    ("matplotlib", "mpl-data/fonts/ttf/DejaVuSansMono.ttf"),
)
# What the fonts inside Typst's executable add to those: Hebrew accents, Cherokee, Coptic, currency
# signs and arrows. Their Devanagari does not count, as it is in a maths font and has no conjuncts.
_TYPST_EMBEDDED_CHARACTERS = (
    "[\u0591-\u05af\u13a0-\u13fd\uab70-\uabbf\u2c80-\u2cff\u20b6-\u20c0\u2b4d-\u2bff"
    "\U0001f780-\U0001f8b1]"
)
_CJK_SCRIPTS = {"Han", "Hiragana", "Katakana", "Hangul", "Bopomofo"}
_SYMBOL_SCRIPTS = {"Common", "Inherited", "Unknown"}
_MAX_EXAMPLES = 5


def describe_missing_fonts(text: str) -> list[str]:
    """Return one message for each script of `text` that no bundled or system font covers."""
    characters = set(re.sub(_TYPST_EMBEDDED_CHARACTERS, "", text))
    missing = set(filter(needs_glyph, characters))
    font_paths = _iter_font_paths()
    while missing and (path := next(font_paths, None)):
        code_points = _read_code_points(path)
        missing = {character for character in missing if ord(character) not in code_points}
    return describe_missing_characters(missing)


def describe_missing_characters(characters: Iterable[str]) -> list[str]:
    """Return one message for each script of `characters`, with examples and a font to install."""
    characters_by_script = defaultdict(list)
    for character in sorted(characters):
        name = script_name(script(character))
        characters_by_script["symbol" if name in _SYMBOL_SCRIPTS else name].append(character)
    return [
        f"No installed font has the {name} characters {_format_examples(examples)}. "
        f"Install a font that has them, such as {_suggest_font(name)}."
        for name, examples in characters_by_script.items()
    ]


def report_font_problem(message: str) -> None:
    """Send `message` to the terminal. In a render, a notice would be printed on the page."""
    if is_quarto_render():
        sys.audit("mlcore.note", "font", message)
    else:
        _log_notice_once(message)


@cache
def _log_notice_once(message: str) -> None:
    """Log `message` only once, since a figure is drawn several times."""
    log_notice(message)


def needs_glyph(character: str) -> bool:
    """Return whether `character` is visible and not ASCII, so that a font may lack it."""
    is_variation_selector = "VARIATION SELECTOR" in unicodedata.name(character, "")
    return character.isprintable() and not character.isascii() and not is_variation_selector


def _format_examples(characters: list[str]) -> str:
    # The code points identify the characters in a terminal that lacks the font too.
    examples = [f"{character} (U+{ord(character):04X})" for character in characters[:_MAX_EXAMPLES]]
    return ", ".join(examples) + (", …" if len(characters) > _MAX_EXAMPLES else "")


def _suggest_font(script_label: str) -> str:
    if script_label == "symbol":
        return "Noto Emoji or Noto Sans Symbols 2"
    if script_label in ("Latin", "Greek", "Cyrillic"):
        return "Noto Sans"
    return "Noto Sans CJK" if script_label in _CJK_SCRIPTS else f"Noto Sans {script_label}"


def _iter_font_paths() -> Iterator[Path]:
    """Yield the bundled fonts first: listing the system's fonts imports matplotlib."""
    for package, relative_path in _BUNDLED_FONTS:
        spec = find_spec(package)
        assert spec and spec.origin
        yield Path(spec.origin).parent / relative_path
    for path in map(Path, findSystemFonts()):
        if "lastresort" not in path.name.lower():  # it maps every character to a box
            yield path


@cache
def _read_code_points(path: Path) -> frozenset[int]:
    """Return the code points that the font at `path` maps, or none if it is unreadable."""
    try:
        with path.open("rb") as file:
            font = TTFont(file, fontNumber=0, lazy=True)
            font.setGlyphOrder([])  # the glyphs' names are slow to load, and not needed
            return frozenset(font.getBestCmap() or ())
    except OSError, TTLibError, KeyError:
        return frozenset()
