import pytest

from mlcore.submission.chapter_code import LibraryDependencyError, build_program
from mlcore.submission.visible_content import AnswerBlock

STAR_IMPORT = "from mlcore.chapter import *"


def create_cell(source, *outputs):
    return {"cell_type": "code", "source": source, "outputs": list(outputs)}


def run_program(capsys, *blocks):
    source, _ = build_program([create_cell(STAR_IMPORT), *blocks])
    assert "mlcore" not in source
    exec(source, {})
    return capsys.readouterr().out


def test_display_statements_are_removed_and_reexports_are_imported(capsys):
    source = "x = np.sqrt(9)\nguard(x > 0,\n  'positive')\nw = worked.tree(x, x)\nw\nprint(x)"
    assert run_program(capsys, create_cell(source)) == "3.0\n"


def test_cell_result_is_printed(capsys):
    result = {"output_type": "execute_result", "data": {"text/plain": "42"}}
    assert run_program(capsys, create_cell("#| echo: true\n6 * 7", result)) == "42\n"


def test_unevaluated_cell_is_omitted(capsys):
    assert run_program(capsys, create_cell("#| eval: false\nprint(1)")) == ""


def test_authors_variable_may_shadow_a_library_name(capsys):
    assert run_program(capsys, create_cell("table = [1]\nprint(table)")) == "[1]\n"


def test_answer_prints_its_unformatted_values_if_its_condition_holds(capsys):
    answers = [AnswerBlock("A:", ["x < 1"], ["percent(x)"]), AnswerBlock("B:", ["x > 1"], ["x"])]
    assert run_program(capsys, create_cell("x = 0.5"), *answers) == "A: 0.5\n"


@pytest.mark.parametrize("line", ["error = rmse(1, 2)", "x = 1; guard(x, 'true')", "%time 1"])
def test_line_that_needs_mlcore_or_ipython_is_named(line):
    with pytest.raises(LibraryDependencyError) as raised:
        build_program([create_cell(STAR_IMPORT), create_cell(line)])
    assert str(raised.value) and str(raised.value) in line
