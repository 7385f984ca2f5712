"""Keeps right-to-left labels from reordering the numbers and labels next to them.

Under the Unicode bidirectional algorithm, the digits and punctuation after an Arabic or Hebrew word
join its run, so `[0, 1]` is displayed as `[1 ,0]`. A left-to-right mark ends the run. Marks are
used because every text shaper supports them, which is not true of isolates.
"""

import re
from functools import cache

LEFT_TO_RIGHT_MARK = "\N{LEFT-TO-RIGHT MARK}"
# The blocks that Unicode reserves for right-to-left scripts.
_RTL_CHARACTER = (
    "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
)
# What may join two words of one label. Separators such as ", ", " : " and " = " may not.
_CONNECTOR = r"""(?: \d+(?:[-.]\d+)? |[.:?!]? |[-_./'"’\d\u200c\u200d\u200f]+ ?)"""


@cache
def _compile_run_pattern() -> re.Pattern[str]:
    run = f"{_RTL_CHARACTER}+(?:{_CONNECTOR}{_RTL_CHARACTER}+)*"
    return re.compile(f"{LEFT_TO_RIGHT_MARK}?({run}){LEFT_TO_RIGHT_MARK}?")


def isolate_rtl_runs(text: str) -> str:
    """Return `text` with a left-to-right mark on each side of each right-to-left run."""
    if text.isascii():
        return text
    return _compile_run_pattern().sub(rf"{LEFT_TO_RIGHT_MARK}\1{LEFT_TO_RIGHT_MARK}", text)
