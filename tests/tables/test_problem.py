import pytest

from mlcore.core.errors import collect_notices
from mlcore.tables.problem import read_problem
from tests.support import SHARED_DATA_DIRECTORY, run_json_command
from tests.tables.helpers import write_table

PEOPLE_CSV = "Id,name,year,x,y\n" + "".join(
    f"{i},person {i},{i + 2000},{i % 3},{i % 2}\n" for i in range(12)
)


def test_ids_and_names_are_excluded_with_notices(tmp_path):
    with collect_notices() as notices:
        assert list(read_problem(write_table(tmp_path, PEOPLE_CSV)).X) == ["year", "x"]
    assert "'Id'" in notices[0] and "'name'" in notices[1]


def test_keep_drop_and_categorical_override_the_defaults(tmp_path):
    path = write_table(tmp_path, PEOPLE_CSV)
    X = read_problem(path, keep=["Id"], drop=["year"], categorical=["x"]).X
    assert list(X) == ["Id", "x"] and X.x.dtype == "str"


def test_single_feature_is_kept_even_if_named_id(tmp_path):
    assert list(read_problem(write_table(tmp_path, "id,y\n1,0\n2,1\n")).X) == ["id"]


def test_only_regression_drops_rows_with_a_missing_feature(tmp_path):
    path = write_table(tmp_path, "x,y\n1,0\n,1\n3,\n4,1\n")
    with collect_notices() as notices:
        assert len(read_problem(path, "classification").y) == 3
        assert len(read_problem(path, "regression").y) == 2
    assert notices[-1] == "Dropped 1 row with a missing value in 'x'."


def test_regression_drops_a_mostly_missing_column_and_keeps_the_rows(tmp_path):
    rows = [f"{k % 7},{k if k < 3 else ''},{'pool' if k % 9 else ''},{k % 5}.5" for k in range(30)]
    (tmp_path / "t.csv").write_text("\n".join(["x,frontage,extra,y", *rows]))
    X = read_problem(tmp_path / "t.csv").X
    assert (len(X), list(X), set(X.extra)) == (30, ["x", "extra"], {"pool", "missing"})


def test_empty_columns_share_one_notice(capsys, tmp_path):
    (tmp_path / "t.csv").write_text("x,a,b,c,d,y\n1,,,,,p\n2,,,,,q\n")
    with collect_notices() as notices:
        assert run_json_command(capsys, "tree", tmp_path / "t.csv")["features"] == ["x"]
    assert notices == ["Left out 4 empty columns: 'a', 'b', 'c' and 1 more."]


@pytest.mark.skipif(
    not SHARED_DATA_DIRECTORY.is_dir(), reason="the courses' files are not available"
)
def test_course_file_with_r_row_names():
    problem = read_problem(SHARED_DATA_DIRECTORY / "other" / "datatest.txt")
    assert problem.X.shape == (2665, 5)
    assert (problem.X.columns[0], problem.y.name) == ("Temperature", "Occupancy")
