import pytest
from fontTools.fontBuilder import FontBuilder

from mlcore.core.errors import collect_notices
from mlcore.show import fonts
from mlcore.show.drawings import draw_tree
from mlcore.show.fonts import describe_missing_fonts
from tests.show.helpers import MRO_LETTERS, fit_tree, run_python

pytestmark = pytest.mark.usefixtures("no_system_fonts")


def test_covered_text_does_not_import_matplotlib():
    output = run_python("""
        import sys
        from mlcore.show.fonts import describe_missing_fonts
        messages = describe_missing_fonts("é Ж θ ≤ ✓ 𝐻 ⊤ │ ₿ Ꭰ درجة גובה \\u2060\\ufe0f\\n")
        print(messages, "matplotlib" in sys.modules)
    """)
    assert output == "[] False\n"


def test_each_missing_script_has_one_message():
    devanagari, thai, han = describe_missing_fonts("abc 温度 तापमान ไทย 温")
    assert "Devanagari" in devanagari and "Noto Sans Devanagari" in devanagari
    assert "ท (U+0E17)" in thai and "Noto Sans Thai" in thai
    assert han == (
        "No installed font has the Han characters 度 (U+5EA6), 温 (U+6E29). "
        "Install a font that has them, such as Noto Sans CJK."
    )


def test_a_system_font_covers_its_characters_and_a_corrupt_one_is_skipped(tmp_path, monkeypatch):
    builder = FontBuilder(1000)
    builder.setupGlyphOrder([".notdef", "letter"])
    builder.setupCharacterMap({ord("温"): "letter"})
    builder.setupMaxp()
    builder.save(tmp_path / "han.ttf")
    (tmp_path / "corrupt.ttf").write_text("not a font")
    monkeypatch.setattr(fonts, "findSystemFonts", lambda: sorted(tmp_path.iterdir()))
    (message,) = describe_missing_fonts("温度")
    assert "度" in message and "温" not in message


def test_a_drawing_reports_a_missing_font():
    with collect_notices() as notices:
        draw_tree(fit_tree({MRO_LETTERS: [1, 2]}, ["a", "b"])).render("svg")
    assert notices == describe_missing_fonts(MRO_LETTERS) != []


def test_in_a_render_a_font_problem_is_an_audit_event_and_no_notice(quarto_render, monkeypatch):
    events = []
    monkeypatch.setattr(fonts.sys, "audit", lambda *event: events.append(event))
    with collect_notices() as notices:
        fonts.report_font_problem("message")
    assert (events, notices) == ([("mlcore.note", "font", "message")], [])
