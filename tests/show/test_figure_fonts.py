import io
import warnings

import matplotlib as mpl
import pytest
from matplotlib import pyplot as plt

from mlcore.core.errors import collect_notices
from mlcore.show import plots
from mlcore.show.figure_fonts import install_font_handlers
from tests.show.helpers import MRO_LETTERS

pytestmark = pytest.mark.usefixtures("no_system_fonts")


@pytest.fixture
def axes():
    """A pyplot figure's axes, set up as in a chapter. Any warning that is shown fails the test."""
    with mpl.rc_context({"font.family": "DejaVu Sans"}), warnings.catch_warnings(action="error"):
        install_font_handlers()
        yield plt.subplots()[1]
        plt.close()


def save_and_collect_notices(axes):
    with collect_notices() as notices:
        axes.figure.savefig(io.BytesIO(), format="svg")
    return notices


def test_a_name_shows_the_code_point_of_a_missing_glyph():
    with collect_notices() as notices:
        assert plots.name(f"é {MRO_LETTERS}") == "é <U+16A40><U+16A41>"
    assert len(notices) == 1 and "Noto Sans Mro" in notices[0]


def test_a_missing_font_is_a_notice_and_no_warning(axes):
    axes.set_xlabel(MRO_LETTERS)
    (notice,) = save_and_collect_notices(axes)
    assert "Noto Sans Mro" in notice


def test_the_categories_of_an_axis_are_checked(axes):
    axes.bar(["a", MRO_LETTERS], [1, 2])
    assert "Noto Sans Mro" in save_and_collect_notices(axes)[0]


def test_a_label_with_tex_logs_no_matplotlib_warning(axes, caplog):
    axes.set_xlabel(f"$x$ {MRO_LETTERS}")
    assert any("only one font" in notice for notice in save_and_collect_notices(axes))
    assert not caplog.records


def test_a_pyplot_label_falls_back_to_a_font_that_has_its_characters(axes):
    label = axes.set_xlabel("\N{MATHEMATICAL ITALIC CAPITAL H}")
    assert save_and_collect_notices(axes) == []
    assert label.get_fontfamily() == ["DejaVu Sans", "STIXGeneral"]
