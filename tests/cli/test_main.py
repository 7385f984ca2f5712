import os
from pathlib import Path

import pytest
from jupyter_client.manager import start_new_kernel
from jupyter_client.provisioning import KernelProvisionerFactory

from mlcore import MlcoreError
from mlcore.cli import main
from mlcore.project import toolchain
from tests.tables.helpers import IRIS_PATH


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tree", "absent.csv", "--draw", "new.pdf"], "absent.csv"),
        (["tree", IRIS_PATH, "--target", "colour"], "no column 'colour'"),
        (["tree", IRIS_PATH, "--target", "sepal_width", "--task", "classification"], "continuous"),
        (["tree", IRIS_PATH, "--target", "sepal_width", "--criterion", "gini"], "for classes"),
        (["tree", IRIS_PATH, "--max-depth", "cv", "--ccp-alpha", "cv"], "not both"),
        (["tree", IRIS_PATH, "--min-samples-leaf", "0"], "min_samples_leaf"),
        (["tree", IRIS_PATH, "--predict", IRIS_PATH], "--predict requires -o"),
        (["tree", IRIS_PATH, "--predict", IRIS_PATH, "-o", IRIS_PATH], "is an input"),
        (["tree", IRIS_PATH, "--encoding", "klingon"], "--encoding"),
        (["tree", IRIS_PATH, "--draw", "old.doc"], ".pdf"),
        (["regress", IRIS_PATH], "is text"),
        (["regress", "."], "Cannot read"),
        (["report", "absent.csv", "-o", "new.pdf"], "absent.csv"),
        (["report", IRIS_PATH, "-o", "old.pdf"], "in the way"),
        (["report", IRIS_PATH, "-o", "old.docx"], ".html"),
        (["render"], "no book here"),
        (["render", "--data", "absent"], "does not exist"),
    ],
)
def test_usage_error_prints_one_line_and_changes_no_file(
    arguments, message, capsys, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", os.environ.copy())
    Path("old.pdf").write_text("original")
    assert main(list(map(str, arguments))) == 1
    out, error = capsys.readouterr()
    assert message in error and error.count("\n") == 1 and not out
    assert Path("old.pdf").read_text() == "original" and not Path("new.pdf").exists()


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "index.qmd").write_text("mine")
    assert main(["init", str(tmp_path)]) == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_failed_install_removes_its_partial_files(tmp_path, monkeypatch):
    def install_partially(spec, prefix):
        (prefix / "bin").mkdir(parents=True)
        (prefix / "bin" / "quarto").touch()
        raise OSError("No space left on device")

    monkeypatch.setenv("MLCORE_CACHE", str(tmp_path))
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(toolchain, "_run_installer", install_partially)
    with pytest.raises(MlcoreError, match=r"No space left.*run the command again"):
        toolchain.find_quarto()
    assert not list(tmp_path.glob("*/bin"))


def test_kernel_uses_unix_sockets_and_removes_them(monkeypatch):
    monkeypatch.setattr(
        KernelProvisionerFactory.instance(), "default_provisioner_name", "mlcore-encrypted"
    )
    manager, client = start_new_kernel()
    sockets = [Path(f"{manager.ip}-{port}") for port in manager.ports]
    try:
        assert client.execute_interactive("1 + 1")["content"]["status"] == "ok"
        assert manager.curve_publickey and all(path.is_socket() for path in sockets)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert not any(path.exists() for path in sockets)
