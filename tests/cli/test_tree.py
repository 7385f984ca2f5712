import pytest

from tests.support import run_json_command
from tests.tables.helpers import DATA_DIRECTORY, IRIS_PATH


def test_full_tree_on_iris(capsys):
    result = run_json_command(capsys, "tree", IRIS_PATH, "--test", IRIS_PATH)
    expected = {"rows": 150, "depth": 5, "leaves": 9, "train_accuracy": 1, "test_accuracy": 1}
    assert {key: result[key] for key in expected} == expected
    assert result["root"] == {
        "feature": "petal_length",
        "threshold": 2.45,
        "gain": pytest.approx(0.9182958),
    }


def test_draw_writes_an_svg_with_the_class_names(capsys, tmp_path):
    run_json_command(capsys, "tree", IRIS_PATH, "--draw", tmp_path / "tree.svg")
    assert "setosa" in (tmp_path / "tree.svg").read_text()


def test_cross_validation_selects_the_depth(capsys):
    result = run_json_command(capsys, "tree", IRIS_PATH, "--max-depth", "cv", "--criterion", "gini")
    assert 2 <= result["depth"] <= result["max_depth"] <= 5


def test_single_leaf_has_a_null_threshold(capsys):
    assert (
        run_json_command(capsys, "tree", IRIS_PATH, "--max-depth", "0")["root"]["threshold"] is None
    )


@pytest.mark.parametrize("option", ["--max-depth", "--ccp-alpha"])
def test_duplicate_rows_add_a_grouped_score(capsys, option):
    result = run_json_command(capsys, "tree", DATA_DIRECTORY / "duplicate_rows.csv", option, "cv")
    assert result["validation_accuracy"] > 0.9 and result["grouped_accuracy"] < 0.65
