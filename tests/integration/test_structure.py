import re
import subprocess
import sys

from tests.support import ROOT


def run_python(code, cwd=None):
    return subprocess.run(
        [sys.executable, "-c", code], cwd=cwd, check=True, capture_output=True, text=True
    ).stdout


def test_only_the_programs_name_a_course_or_a_data_set():
    names = (
        r"(?i)\b(cs ?486|cs ?6140|pa3|a3|ml.a2|iris|occupancy|newsgroups?|fish|cars|marketing)\b"
    )
    for path in (ROOT / "mlcore").rglob("*"):
        if path.is_file() and not {"assignments", "__pycache__"} & set(path.parts):
            assert not re.search(names, path.read_text()), path


def test_importing_the_cli_loads_no_numeric_library():
    assert (
        run_python("import sys, mlcore.cli; print({'numpy', 'pandas', 'numba'} & set(sys.modules))")
        == "set()\n"
    )


def test_algorithms_run_without_sklearn_sympy_or_matplotlib(embedded):
    code = """
import sys
sys.modules.update(sklearn=None, sympy=None, matplotlib=None)
from mlcore import *
from mlcore.tables import datasets
from mlcore.assignments import cs6140, pa3
from mlcore.neural import network, perceptron
iris, fish = datasets.iris(), datasets.fish()
print(DecisionTree().fit(iris.X, iris.y).n_leaves_, len(s_fold_rmse(fish.X, fish.y)))
"""
    assert run_python(code) == "9 20\n"


def test_pinned_requirements_have_no_urls():
    assert not re.search(r"://|^-", (ROOT / "requirements.txt").read_text(), re.MULTILINE)
