"""Which cells and inline expressions count as visible. These tests run Pandoc, but no kernel."""

import pytest

from mlcore.execution.events import CELL_START, INLINE_START, TRUE_CONDITIONS
from mlcore.submission.execution_record import ExecutionRecord
from mlcore.submission.visible_content import AnswerBlock, find_visible_content

CONDITIONS = [["format", "typst"], ["profile", "student"], ["meta", "show.hints"]]
# The text before and after a cell and an inline expression, and whether they are visible.
WRAPPERS = [
    ("", "", True),
    ("::: solution", ":::", True),
    ("::: {.solution .content-hidden}", ":::", False),
    ("::: content-hidden", ":::", False),
    ("::: hidden", ":::", False),
    (":::: hidden\n::: question", ":::\n::::", False),
    ("<!--", "-->", False),
    ('<div class="hidden">', "</div>", False),
    ('::: {when="False"}', ":::", False),
    ('::: {when="True"}', ":::", True),
    ('::: {.content-visible when-profile="key"}', ":::", False),
    ('::: {.content-visible when-profile="student"}', ":::", True),
    ('::: {.content-visible when-profile="key" when-profile="student"}', ":::", True),
    ('::: {.content-visible unless-profile="student"}', ":::", False),
    ('::: {.content-hidden when-profile="student"}', ":::", False),
    ('::: {.content-hidden when-format="html"}', ":::", True),
    ('::: {.content-visible when-format="html"}', ":::", False),
    ('::: {.content-visible when-meta="show.hints"}', ":::", True),
    ('::: {.content-visible when-meta="show.key"}', ":::", False),
]


def create_markdown_cell(source, *values):
    results = [{"result": {"data": {"text/plain": value}}} for value in values]
    return {"cell_type": "markdown", "source": source, "metadata": {"user_expressions": results}}


def create_code_cell(source):
    return {"cell_type": "code", "source": source, "metadata": {}}


def find_content(directory, *cells):
    record = ExecutionRecord("c.qmd", [], [[TRUE_CONDITIONS, CONDITIONS]], {"cells": cells})
    return find_visible_content(directory, record)


@pytest.fixture(scope="module")
def wrapped_scopes(tmp_path_factory):
    cells = []
    for opening, closing, _ in WRAPPERS:
        cells += [create_markdown_cell(opening), create_code_cell("#| echo: false\nx")]
        cells.append(create_markdown_cell(f"It is `{{python}} x`.\n\n{closing}", "1"))
    return find_content(tmp_path_factory.mktemp("pandoc"), *cells).scopes


@pytest.mark.parametrize("index", range(len(WRAPPERS)), ids=[row[0] for row in WRAPPERS])
def test_enclosing_block_decides_visibility(wrapped_scopes, index):
    expected = WRAPPERS[index][2]
    assert ((CELL_START, index) in wrapped_scopes) == expected
    assert ((INLINE_START, index) in wrapped_scopes) == expected


def test_computed_condition_decides_visibility(tmp_path):
    content = find_content(
        tmp_path,
        create_markdown_cell('::: {when="`{python} x > 1`"}', "False"),
        create_code_cell("hidden()"),
        create_markdown_cell(':::\n\n::: {when="`{python} x < 1`"}', "True"),
        visible_cell := create_code_cell("visible()"),
        create_markdown_cell('::: {.answer question="2"}\nIt is `{python} x`.\n:::\n:::', "0"),
    )
    assert content.blocks == [visible_cell, AnswerBlock("Answer 2:", ["x < 1"], ["x"])]
    assert content.scopes == {(CELL_START, 1), (INLINE_START, 1), (INLINE_START, 2)}


def test_inline_code_is_classified_within_one_paragraph(tmp_path):
    text = "`{python} a` [`{python} b`]{.content-hidden} <!-- `{python} c` --> $y = `{python} d`$"
    content = find_content(tmp_path, create_markdown_cell(text, *"1234"))
    assert content.scopes == {(INLINE_START, 0), (INLINE_START, 3)}


def test_cell_with_a_hidden_class_is_not_visible(tmp_path):
    assert find_content(tmp_path, create_code_cell("#| classes: hidden\nx")).blocks == []
