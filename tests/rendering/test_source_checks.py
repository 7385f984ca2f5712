import pytest

from mlcore.rendering.source_checks import find_source_errors

TABLE = "| a | b |\n|---|--:|\n"


def check_source(directory, source):
    (directory / "c.qmd").write_text(f"# Title\n\n{source}")
    return find_source_errors(directory, "c.qmd")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (f"{TABLE}| 1 | 2 |\n| P(a|b) | 2 |", "c.qmd:6: this row has 3 cells"),
        ("Text.\n\n[^lost]: A note.\n", "c.qmd:5: nothing refers to the footnote [^lost]"),
        ('```{python}\n#| fig-cap: "Is `{python} x`"\n```\n', "c.qmd:4: inline code does not run"),
    ],
)
def test_text_that_would_be_lost_is_reported_at_its_line(tmp_path, source, expected):
    [message] = check_source(tmp_path, source)
    assert message.startswith(expected)


@pytest.mark.parametrize(
    "source",
    [
        f"{TABLE}| $|x|$ | `a|b` |\n| a \\| b | 2 | |\n| 1 |\n",
        f"```\n{TABLE}| 1 | 2 | 3 |\n```\n\n<!--\n[^old]: A note.\n-->\n",
        "Text.[^used]\n\n[^used]: A note.\n\n---\nA | B | C\n",
    ],
)
def test_valid_markdown_is_accepted(tmp_path, source):
    assert check_source(tmp_path, source) == []
