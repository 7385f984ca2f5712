"""Draws the characters that a figure's own fonts lack in any system font that has them."""

import logging
import warnings
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.backend_bases import RendererBase
from matplotlib.category import StrCategoryFormatter
from matplotlib.figure import Figure
from matplotlib.text import Text

from mlcore.show.bidi import isolate_rtl_runs
from mlcore.show.fonts import describe_missing_characters, needs_glyph, report_font_problem

FONT_FAMILIES = ("STIXGeneral", "DejaVu Sans")


class FontFallbackFigure(Figure):
    """A figure that adds the font families that its labels need, each time it is drawn."""

    def draw(self, renderer: RendererBase) -> None:
        """Choose the fonts of each label, then draw the figure with `renderer`."""
        for axes in self.axes:
            for axis in (axes.xaxis, axes.yaxis):
                if isinstance(axis.get_major_formatter(), StrCategoryFormatter):
                    axis.get_ticklabels()  # sets their text, which drawing would do too late
        for label in self.findobj(Text):
            if not label.get_text().isascii():
                _add_fallback_families(label)
        super().draw(renderer)


def enable_font_fallback(figure: Figure) -> None:
    """Give `figure` font fallback. pyplot calls this for each figure that it creates."""
    if type(figure) is Figure:
        figure.__class__ = FontFallbackFigure


def install_font_handlers() -> None:
    """Give pyplot's figures font fallback, and keep matplotlib's glyph warnings off the page."""
    hook = f"{__name__}:{enable_font_fallback.__name__}"
    mpl.rcParams["figure.hooks"] = [*mpl.rcParams["figure.hooks"], hook]
    # The figure reports each missing font itself.
    warnings.filterwarnings("ignore", r"Glyph \d+ .* missing from font")
    warnings.filterwarnings("ignore", "Matplotlib currently does not support .* natively")
    logging.getLogger("matplotlib.mathtext").addFilter(_filter_mathtext_warning)


def escape_missing_glyphs(text: str) -> str:
    """Return `text` with `<U+XXXX>` for each character that would be drawn as an empty box."""
    missing = _report_missing_characters(text)
    return text.translate({ord(character): f"<U+{ord(character):X}>" for character in missing})


def _filter_mathtext_warning(record: logging.LogRecord) -> bool:
    """Report a glyph that is missing from a label with TeX, where there is no font fallback."""
    if "does not have a glyph" not in record.getMessage():
        return True
    report_font_problem(f"A figure's label with $…$ can use only one font. {record.getMessage()}")
    return False


def _add_fallback_families(label: Text) -> None:
    text = label.get_text()
    _report_missing_characters(text)
    families = list(label.get_fontfamily())
    needed = {_find_family(character) for character in text if needs_glyph(character)}
    if additions := sorted(family for family in needed if family and family not in families):
        label.set_fontfamily([*families, *additions])
    if not mpl.cbook.is_math_text(text):  # mathtext would draw the marks
        label.set_text(isolate_rtl_runs(text))


def _report_missing_characters(text: str) -> set[str]:
    """Report and return the characters of `text` that no font has."""
    missing = {
        character for character in text if needs_glyph(character) and not _find_family(character)
    }
    for message in describe_missing_characters(missing):
        report_font_problem(message)
    return missing


@cache
def _find_family(character: str) -> str | None:
    """Return the first font family that has `character`, preferring the book's own."""
    return _search_families(FONT_FAMILIES, character) or _search_families(
        _list_system_families(), character
    )


def _search_families(families: Iterable[str], character: str) -> str | None:
    for family in families:
        path = font_manager.findfont(font_manager.FontProperties(family=[family]))
        if font_manager.get_font(path).get_char_index(ord(character)):
            return family
    return None


@cache
def _list_system_families() -> list[str]:
    """Return the regular font families, except the last-resort font, which draws only boxes."""
    manager = font_manager.fontManager
    # matplotlib's cache lacks the fonts that were installed after it was written.
    cached_paths = {font.fname for font in manager.ttflist}
    for path in sorted(set(font_manager.findSystemFonts()) - cached_paths):
        with suppress(OSError, RuntimeError):  # such as a bitmap font
            manager.addfont(path)
    names = {font.name for font in manager.ttflist if font.style == "normal" and font.weight == 400}
    return sorted(name for name in names if not name.startswith("Last Resort"))
