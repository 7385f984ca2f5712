import pytest

from mlcore.cli import main
from mlcore.core.errors import collect_notices
from tests.support import run_json_command
from tests.tables.helpers import DATA_DIRECTORY, write_table


def test_label_with_a_final_dot_matches_its_class(capsys):
    train, test = (
        DATA_DIRECTORY / f"test_labels_end_in_dot.{part}.csv" for part in ("train", "test")
    )
    with collect_notices() as notices:
        assert run_json_command(capsys, "tree", train, "--test", test)["test_accuracy"] == 1
    assert "'fail.' as 'fail'" in notices[0]


def build_test_command(tmp_path, test_content):
    training_path = write_table(tmp_path, "f,y\nTRUE,Yes\nFALSE,No\n", "train.csv")
    return ["tree", str(training_path), "--test", str(write_table(tmp_path, test_content))]


def test_values_match_in_any_letter_case(capsys, tmp_path):
    command = build_test_command(tmp_path, "f,y\nTrue,yes\nFalse,no\n")
    assert run_json_command(capsys, *command, "--header")["test_accuracy"] == 1


def test_label_that_replaces_a_class_is_rejected(capsys, tmp_path):
    assert main([*build_test_command(tmp_path, "f,y\nTRUE,1\n"), "--header"]) == 1
    assert "none of the classes" in capsys.readouterr().err


def test_headerless_table_is_matched_by_position(capsys, tmp_path):
    training_path = write_table(tmp_path, "x,y\n1,2.5\n2,4.5\n3,6.5\n", "train.csv")
    test_path = write_table(tmp_path, "4,9.5\n5,11.5\n")
    result = run_json_command(capsys, "regress", training_path, "--test", test_path)
    assert (result["test_rows"], result["test_rmse"]) == pytest.approx((2, 1))
