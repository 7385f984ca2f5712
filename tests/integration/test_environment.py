"""The commands work with a restricted terminal or file system."""

import os
import shutil
import subprocess
import sys

import pytest

from mlcore.core.directories import get_cache_directory
from tests.support import (
    ROOT,
    create_small_book,
    format_cell,
    read_pdf_text,
    run_mlcore,
    write_files,
)

IRIS = ROOT / "data" / "embedded" / "data.csv"


def test_output_is_utf8_in_a_legacy_locale():
    environment = os.environ | {"PYTHONIOENCODING": "cp1252", "LC_ALL": "C", "PYTHONUTF8": "0"}
    assert "petal_length ≤ 2.45" in run_mlcore("tree", IRIS, env=environment).stdout


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it needs /proc")
def test_installation_and_home_directory_may_be_read_only(tmp_path):
    """Neither `__pycache__` nor the home directory can be created, even by the superuser."""
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "mlcore", tmp_path / "site" / "mlcore", ignore=ignored)
    write_files(tmp_path, {"site/mlcore/trees/__pycache__": "", "tmp/keep": ""})
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "MLCORE_"))}
    environment |= {"HOME": "/proc/no-home", "TMPDIR": str(tmp_path / "tmp")}
    command = [sys.executable, "-m", "mlcore", "tree", IRIS]
    process = subprocess.run(command, cwd=tmp_path / "site", env=environment, capture_output=True)
    assert b"9 leaves" in process.stdout, process.stderr
    assert list((tmp_path / "tmp").rglob("*.nbi"))

    root = create_small_book(
        tmp_path / "book", {"chapters/c.qmd": "# C" + format_cell("print(6 * 7)")}
    )
    run_mlcore("render", cwd=root, env=environment | {"MLCORE_CACHE": str(get_cache_directory())})
    assert "42" in read_pdf_text(root / "_output" / "writeup.pdf")
