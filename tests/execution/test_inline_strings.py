import pytest

from mlcore.execution.inline_strings import escape_inline_strings


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("f(x)", "f&#40;x&#41;"),
        ("it's [a=b]", r"it\'s &#91;a\=b&#93;"),
        ("no brackets", None),
        (["a(b)", "c"], None),
    ],
)
def test_only_a_string_with_brackets_gets_markdown(value, expected):
    mime_bundle = {"text/plain": repr(value)}
    escape_inline_strings({"metadata": {"user_expressions": [{"result": {"data": mime_bundle}}]}})
    assert mime_bundle.get("text/markdown") == expected
