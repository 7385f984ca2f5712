from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from mlcore.show.inline_values import install_value_formatters
from mlcore.show.text import Markup


class MarkdownValue:
    def _repr_markdown_(self):
        return "*own*"


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(InteractiveShell, "init_sys_modules", lambda self: None)  # keeps __main__
        shell = InteractiveShell(
            ipython_dir=str(tmp_path_factory.mktemp("ipython")),
            config=Config({"HistoryManager": {"enabled": False}}),
        )
    install_value_formatters(shell)
    return shell


def format_inline(shell, value):
    shell.user_ns["value"] = value
    return shell.user_expressions({"0": "value"})["0"]["data"].get("text/markdown")


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (np.array([1.5, 1.5]), "(1.5, 1.5)"),
        ((np.float64(6.5), 2), "(6.5, 2)"),
        (pd.Series({"a": 0.5}), "a: 0.5"),
        (Fraction(1, 3), "1/3"),
        (False, "False"),
        (Markup("**x**"), "**x**"),
        (MarkdownValue(), "*own*"),
        (pd.DataFrame({"a": [1]}), None),
        (None, None),
    ],
)
def test_inline_value(shell, value, expected):
    assert format_inline(shell, value) == expected


def test_a_large_inline_array_is_not_truncated(shell):
    assert format_inline(shell, np.arange(2000)) == str(tuple(range(2000)))


@pytest.mark.parametrize("value", [np.eye(3), np.arange(2000), pd.Series([1.5, 2])])
def test_an_array_that_is_a_cell_value_keeps_its_layout(shell, value):
    format_inline(shell, value)
    assert shell.display_formatter.format(value)[0] == {"text/plain": repr(value)}


def test_a_cell_value_hides_the_types_of_numpy_scalars(shell):
    value = {"a": (np.float64(6.5), np.int64(2), np.True_)}
    assert shell.display_formatter.format(value)[0] == {"text/plain": "{'a': (6.5, 2, True)}"}
