"""Formats values as Markdown and as plain text. Any text that is not `Markup` is escaped."""

import math
import os
import re
from collections.abc import (
    Collection,
    ItemsView,
    Iterable,
    KeysView,
    Mapping,
    Sequence,
    Set,
    ValuesView,
)
from decimal import Decimal
from numbers import Complex, Integral, Number, Rational, Real
from typing import Any

import numpy as np
lazy import pandas as pd

from mlcore.core.markdown import escape_markdown
from mlcore.show.bidi import isolate_rtl_runs

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
# Code blocks of any other kind hold source code, which must run as it is when it is copied.
_OUTPUT_KINDS = ("text", "outline")


class Markup(str):
    """Markdown that is inserted without escaping.

    Attributes:
        plain: The equivalent text for a terminal. The default is the Markdown itself.
    """

    plain: str

    def __new__(cls, markdown: str, plain: str | None = None) -> Markup:
        markup = super().__new__(cls, markdown)
        markup.plain = markdown if plain is None else plain
        return markup

    def __repr__(self) -> str:
        return self.plain

    def _repr_markdown_(self) -> str:
        return str(self)


def to_printable(value: Any) -> str:
    """Return the name or label `value` as one line of text, with no control characters."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+", " ", str(value))


def to_markup(value: Any) -> Markup:
    """Return `value` as it reads in prose.

    Text is escaped. A list, or an array of names, becomes "a, b and c". A tuple or an array of
    numbers becomes "(1, 2)", a set "{1, 2}", and a dict or a labelled Series "a: 1, b: 2". An empty
    collection becomes "none".
    """
    if not is_collection(value):
        return _format_scalar(value)
    collection = _to_builtin_collection(value)
    if not collection:
        return Markup("none")
    if isinstance(collection, dict):
        return _format_pairs(collection)
    if not isinstance(collection, list):
        return _format_nested(collection)
    *leading, last = (
        _format_nested(item) if is_collection(item) else _format_scalar(item) for item in collection
    )
    return join_markup([join_markup(leading, ", "), last], " and ") if leading else last


def is_collection(value: Any) -> bool:
    """Return whether `to_markup` formats `value` item by item."""
    if isinstance(value, str | bytes | Number | np.generic):
        return False
    if isinstance(value, Sequence | Set | Mapping | ValuesView):
        return True
    return hasattr(type(value), "tolist") and getattr(value, "ndim", 1) > 0


def _to_builtin_collection(value: Any) -> Collection[Any]:
    """Convert `value` to a dict, a tuple, a set or a list, whichever it reads as."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence | KeysView | ValuesView | ItemsView):
        return value if isinstance(value, tuple) else list(value)
    if isinstance(value, Set):
        return value
    if isinstance(value, pd.Series) and not isinstance(value.index, pd.RangeIndex):
        return dict(value.items()) if value.index.is_unique else list(value.items())
    # For dates in nanoseconds, `tolist` returns integers.
    is_temporal = isinstance(value, np.ndarray) and value.dtype.kind in "mM"
    items = list(value) if is_temporal else value.tolist()
    return items if all(isinstance(item, str) for item in items) else tuple(items)


def _format_nested(value: Any) -> Markup:
    """Format `value` for use inside brackets, where a comma separates only items."""
    if not is_collection(value):
        text = _format_scalar(value)
        if isinstance(value, Number):
            return Markup(text.replace(",", ""), text.plain.replace(",", ""))
        return text
    collection = _to_builtin_collection(value)
    if isinstance(collection, dict):
        return join_markup(["{", _format_pairs(collection), "}"])
    if isinstance(collection, Set):
        items = [_format_nested(item) for item in sorted(collection, key=_get_sort_key)]
        return join_markup(["{", join_markup(items, ", "), "}"])
    body = join_markup([_format_nested(item) for item in collection], ", ")
    # At the start of a paragraph, "(1)" would begin a numbered list.
    opening = "&#40;" if len(collection) == 1 else "("
    return Markup(f"{opening}{body})", f"({body.plain})")


def _format_pairs(mapping: Mapping[Any, Any]) -> Markup:
    pairs = [
        join_markup([_format_nested(key), _format_nested(item)], ": ")
        for key, item in mapping.items()
    ]
    return join_markup(pairs, ", ")


def _get_sort_key(item: Any) -> tuple[bool, Any]:
    """Order numbers by value, before everything else by its text."""
    return (False, item) if isinstance(item, Real) else (True, to_markup(item).plain)


def _format_scalar(value: Any) -> Markup:
    if isinstance(value, Markup):
        return value
    if isinstance(value, np.ndarray):  # of 0 dimensions
        return to_markup(value[()])
    if isinstance(value, Number) and not isinstance(value, bool | np.timedelta64):
        return _format_number(value)
    text = to_printable(value)
    return Markup(escape_markdown(isolate_rtl_runs(text)), text)


def _format_number(value: Any) -> Markup:
    """Format a fraction or a Decimal exactly, and any other number as `number` does."""
    if isinstance(value, Rational):
        numerator = number(int(value.numerator))
        denominator = number(int(value.denominator))
        return numerator if denominator == "1" else Markup(f"{numerator}/{denominator}")
    if isinstance(value, Decimal) and value.is_finite():
        return Markup(f"{value:,f}".replace("-", "−"))
    if isinstance(value, Complex) and not isinstance(value, Real):
        sign = "−" if complex(value).imag < 0 else "+"
        return Markup(f"{number(value.real)} {sign} {number(abs(value.imag))}i")
    return number(value)


def join_markup(parts: Iterable[Any], separator: str = "") -> Markup:
    """Convert each of `parts` with `to_markup`, and join them with the unescaped `separator`."""
    markups = [to_markup(part) for part in parts]
    return Markup(separator.join(markups), separator.join(markup.plain for markup in markups))


def number(value: Any, digits: int = 4) -> Markup:
    """Return `value` to `digits` significant digits.

    An integer is exact. Any other number is in scientific notation below 10⁻⁴ and from 10⁷, and
    between those its integer part keeps all its digits.
    """
    if isinstance(value, Integral):
        return Markup(f"{value:,}".replace("-", "−"))
    value = float(value)
    if not math.isfinite(value):
        return Markup(str(value).replace("inf", "∞").replace("nan", "undefined").replace("-", "−"))
    scientific = f"{value:.{digits - 1}e}"
    mantissa, exponent = scientific.split("e")
    if not -5 < int(exponent) < 7:
        power = str(int(exponent)).translate(_SUPERSCRIPTS)
        return Markup(f"{float(mantissa):.{digits}g}\u00a0×\u00a010{power}".replace("-", "−"))
    text = fixed(value, max(0, digits - 1 - int(exponent)))
    # Trailing zeros are significant only if the value was rounded.
    is_exact = float(scientific) == float(f"{value:.12e}")
    return Markup(text.rstrip("0").rstrip(".")) if is_exact and "." in text else text


def fixed(value: Any, places: int) -> Markup:
    """Return `value` to `places` decimal places.

    A non-zero value that would round to zero, or one from 10⁹, gets 3 significant digits instead.
    """
    if not math.isfinite(value) or abs(value) >= 1e9 or (value and not round(value, places)):
        return number(float(value), 3)
    return Markup(f"{value + 0.0:,.{places}f}".replace("-", "−"))


def percent(share: Any, places: int = 2) -> Markup:
    """Return `share` as a percentage to `places` decimals, or enough not to round to 0 or 100."""
    while 0 < share < 1 and round(100 * share, places) in (0, 100):
        places += 1
    return Markup(f"{100 * share:.{0 if share in (0, 1) else places}f}%")


def linear_equation(
    target: Any, intercept: float, slopes: Iterable[float], names: Iterable[Any]
) -> Markup:
    """Return a linear model as text, which wraps between its terms.

    Args:
        target: The name of the predicted variable.
        intercept: The constant term.
        slopes: The coefficient of each feature.
        names: The name of each feature, in the order of `slopes`.
    """
    terms = [
        join_markup(["−" if slope < 0 else Markup("+"), number(abs(slope), 5), "×", name], "\u00a0")
        for slope, name in zip(slopes, names, strict=True)
    ]
    return join_markup([target, Markup("="), number(intercept, 5), *terms], " ")


def is_quarto_render() -> bool:
    """Return whether Quarto is running this code, so that the book's filters see its output."""
    return "QUARTO_DOCUMENT_PATH" in os.environ


def code_block(text: str, kind: str = "text") -> Markup:
    """Return `text` as a code block of the language `kind`. Its fences and shortcodes are inert."""
    longest_backtick_run = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest_backtick_run + 1)
    language = f'{{.{kind} shortcodes="false"}}' if is_quarto_render() else kind
    displayed = isolate_rtl_runs(text) if kind in _OUTPUT_KINDS else text
    return Markup(f"\n{fence}{language}\n{displayed}\n{fence}\n", text)
