import json

import numpy as np
import pandas as pd
import pytest

from mlcore.chapter import guard, show
from tests.show.helpers import MRO_LETTERS, run_python


@pytest.mark.parametrize("condition", [True, [1, np.True_], np.ones((2, 2)), {"a": True}])
def test_a_satisfied_guard_prints_nothing(condition, capsys):
    guard(condition, "it holds")
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("condition", [False, [], np.nan, pd.Series([True, False]), {"a": False}])
def test_a_failed_guard_asks_for_a_rewrite(condition, capsys):
    guard(condition, "it holds")
    assert capsys.readouterr().out.startswith("Rewrite this paragraph. It assumes that it holds,")


def test_show_prints_plain_text_in_a_script(capsys):
    show(1234.5678)
    show("a_b")
    assert capsys.readouterr().out == "1,235\na_b\n"


def test_importing_in_a_shell_formats_inline_values_and_silences_figure_warnings():
    output = run_python(f"""
        import json, os
        from IPython.core.interactiveshell import InteractiveShell
        from IPython.utils.capture import capture_output
        from traitlets.config import Config

        os.environ["QUARTO_DOCUMENT_PATH"] = "."
        shell = InteractiveShell.instance(config=Config(HistoryManager=dict(enabled=False)))
        shell.enable_gui = lambda gui: None
        with capture_output() as captured:
            shell.run_cell("from mlcore.chapter import *; import matplotlib.pyplot as plt")
            shell.run_cell("plt.title({MRO_LETTERS!r}); plt.tight_layout(); plt.show()")
        inline = shell.user_expressions(dict(value="np.array([1.5, 1.5])"))["value"]["data"]
        print(json.dumps([inline["text/markdown"], len(captured.outputs), captured.stderr]))
    """)
    assert json.loads(output) == ["(1.5, 1.5)", 1, ""]
