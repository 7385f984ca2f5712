import re

from mlcore.worked.framework.layout import EquationLine, can_fit_page, format_displays

LONG_SUM = " + ".join(map(str, range(1000, 1040)))


def test_short_chain_occupies_one_row():
    lines = [EquationLine("y", ["= x + x", "= 2x"])]
    assert list(format_displays(lines)) == ["$$ y = x + x = 2x $$"]


def test_long_sum_wraps_without_losing_an_addend():
    (display,) = format_displays([EquationLine("y", [f"= {LONG_SUM}"])])
    assert r"\quad {} +" in display
    assert re.findall(r"\d+", display) == re.findall(r"\d+", LONG_SUM)


def test_sum_in_parentheses_cannot_wrap():
    assert can_fit_page(LONG_SUM, margin=0)
    assert not can_fit_page(f"({LONG_SUM})", margin=0)


def test_many_lines_are_divided_between_displays():
    lines = [EquationLine(f"x_{{{i}}}", [f"= {i}"]) for i in range(20)]
    assert [display.count("&=") for display in format_displays(lines)] == [9, 9, 2]
