import csv

import pytest

from mlcore.cli import main
from tests.support import run_json_command, write_files

HOUSES_CSV = "name,size,town,price\n" + "".join(
    f"house {k},{k},{'ab'[k % 2]},{10 + 2.5 * k + 100 * (k % 2)}\n" for k in range(12)
)


@pytest.fixture(autouse=True)
def training_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLCORE_CACHE", str(tmp_path / "cache"))
    write_files(tmp_path, {"houses.csv": HOUSES_CSV})


def run_prediction(tmp_path, command, new_content, *options, separator=","):
    write_files(tmp_path, {"new.csv": new_content})
    assert main([command, "houses.csv", "--predict", "new.csv", "-o", "out.csv", *options]) == 0
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=separator))


def test_output_keeps_every_row_verbatim_and_in_order(tmp_path):
    rows = run_prediction(tmp_path, "regress", "town,zip,size\nb,007,2.0\na,008,NA\nA,Zoë,-4\n")
    assert [row[:3] for row in rows[1:]] == [
        ["b", "007", "2.0"],
        ["a", "008", "NA"],
        ["A", "Zoë", "-4"],
    ]
    assert rows[0] == ["town", "zip", "size", "prediction"] and rows[2][3] == ""
    assert [float(rows[k][3]) for k in (1, 3)] == pytest.approx([115, 0], abs=1e-9)


def test_tree_predicts_rows_with_missing_values(tmp_path):
    assert (
        run_prediction(tmp_path, "tree", "size,town\n3,b\n,a\n", "--task", "regression")[1][2]
        == "117.5"
    )
    rows = run_prediction(tmp_path, "tree", "size,price\n1,112.5\n,10\n", "--target", "town")
    assert [row[2] for row in rows] == ["prediction", "b", "a"]


def test_spreadsheet_formulas_are_escaped(tmp_path):
    rows = run_prediction(tmp_path, "regress", "size,town,=note\n1,a,=1+1\n2,a,@home\n-3,a,-\n")
    assert [row[2] for row in rows] == ["'=note", "'=1+1", "'@home", "-"] and rows[3][0] == "-3"


def test_output_uses_the_decimal_mark_of_the_input(tmp_path):
    rows = run_prediction(tmp_path, "regress", "size;town\n0,5;a\n1,5;a\n", separator=";")
    assert rows[1] == ["0,5", "a", "11,25"]


def test_only_an_unchanged_output_is_replaced(tmp_path, capsys):
    run_prediction(tmp_path, "regress", "size,town\n1,a\n")
    assert len(run_prediction(tmp_path, "regress", "size,town\n1,a\n2,a\n")) == 3
    write_files(tmp_path, {"out.csv": "my notes"})
    assert main(["regress", "houses.csv", "--predict", "new.csv", "-o", "out.csv"]) == 1
    assert "in the way" in capsys.readouterr().err
    assert (tmp_path / "out.csv").read_text() == "my notes"


def test_regress_scores_a_test_table(tmp_path, capsys):
    write_files(tmp_path, {"test.csv": "size,town,price\n0,a,13\n0,b,106\n"})
    result = run_json_command(capsys, "regress", "houses.csv", "--test", "test.csv")
    assert (result["test_rmse"], result["r2"]) == pytest.approx((12.5**0.5, 1))
    assert result["std_errors"] == {"size": 0, "town=b": 0} and result["train_rmse"] == 0
