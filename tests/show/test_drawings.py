import numpy as np
import pytest

from mlcore.core.errors import MlcoreError
from mlcore.core.solution_marker import SOLUTION_MARKER
from mlcore.show import drawings
from mlcore.show.drawings import Drawing, draw_top, draw_tree
from tests.show.helpers import fit_tree, get_svg_texts
from tests.support import SPECIAL_CHARACTER_NAMES

DRAWING = Drawing("digraph { a }")


@pytest.mark.parametrize("name", [*SPECIAL_CHARACTER_NAMES, "\\N", "<table>"])
def test_special_characters_are_escaped_in_labels(name):
    texts = get_svg_texts(draw_tree(fit_tree({name: [name, "z"]}, [name, "z"])))
    assert texts.count(name) == 2 and f"= {name}" in texts


def test_leaves_of_one_class_are_separate_nodes_and_every_edge_has_a_label():
    texts = get_svg_texts(draw_tree(fit_tree({"x": [1, 2, 3]}, list("aba"))))
    assert texts.count("a") == 2 and {"≤ 1.5", "> 1.5", "≤ 2.5", "> 2.5", "[2, 1]"} <= set(texts)


def test_the_top_of_a_large_tree_fits_a_page():
    random = np.random.RandomState(0)
    drawing = draw_top(fit_tree(random.rand(2500, 3), random.randint(0, 2, 2500)))
    assert (
        drawing.can_fit_page()
        and sum(text.endswith("leaves") for text in get_svg_texts(drawing)) > 1
    )


def test_a_tree_with_too_many_leaves_is_rejected(monkeypatch):
    monkeypatch.setattr(drawings, "MAX_LEAVES", 2)
    with pytest.raises(MlcoreError, match="has 3 leaves"):
        draw_tree(fit_tree({"x": [1, 2, 3]}, list("aba")))


def test_in_a_render_only_the_svg_of_a_solution_is_marked(quarto_render):
    assert SOLUTION_MARKER in DRAWING.as_solution().svg
    assert SOLUTION_MARKER.encode() not in DRAWING.render("svg")
    assert DRAWING.as_solution().render("png") == DRAWING.render("png")


def test_outside_a_render_a_solution_is_not_marked():
    assert DRAWING.as_solution().render("svg") == DRAWING.render("svg")
