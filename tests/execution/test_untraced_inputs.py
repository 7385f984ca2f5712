import pytest

from mlcore.execution.untraced_inputs import find_named_inputs, uses_clock
from tests.support import write_files


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("datetime.now()", True),
        ("time.strftime('%H')", True),
        ("Path('a').stat().st_mtime", True),
        ("os.path.getmtime('a')", True),
        ("date.today()", False),  # the date is part of the cache key
        ("now = 1; deadline.strftime('%d')", False),
    ],
)
def test_clock_access_is_detected(code, expected):
    assert uses_clock(code) is expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("""sql("select * from 'runs/*.csv'")""", {"runs", "runs/a.csv", "runs/old/b.csv"}),
        ("read_dataset('./runs/old/')", {"runs/old", "runs/old/b.csv"}),
        ("load(directory / 'c.csv')", {"other/c.csv"}),
        ("load('/shared/d.bin')", {"/shared/d.bin"}),
        ("runs = 3", set()),
    ],
)
def test_named_files_directories_and_patterns_are_inputs(tmp_path, code, expected):
    write_files(tmp_path, dict.fromkeys(["runs/a.csv", "runs/old/b.csv", "other/c.csv"], "1"))
    assert {name for _, name, _ in find_named_inputs(tmp_path, code)} == expected
