import numpy as np
import pytest

from mlcore.show.tree_tables import format_root_split_table, format_rules_table
from tests.show.helpers import fit_tree


def test_the_products_of_an_abridged_split_table_sum_to_the_gain():
    codes = np.arange(300)
    tree = fit_tree({"town": (codes % 30).astype(str)}, codes % 7 == 0)
    _, root, *branches = format_root_split_table(tree).plain.splitlines()
    assert branches[-1].startswith("11 other branches")
    weighted_impurity = sum(float(line.split()[-1]) for line in branches)
    assert float(root.split()[-1]) - weighted_impurity == pytest.approx(tree.gain(), abs=2e-3)


def test_a_rule_parenthesises_a_condition_that_includes_missing_values():
    columns = {"a": [0, 0, 0, 0, 1, 1, 1, 1], "b": [1, 2, np.nan, np.nan, 1, 2, 2, 2]}
    tree = fit_tree(columns, list("pqqqrrrr"))
    assert "a ≤ 0.5 and (b > 1.5 or missing)" in format_rules_table(tree).plain


def test_the_rules_cover_every_row_once_and_the_largest_is_first():
    random = np.random.RandomState(0)
    tree = fit_tree(random.rand(200, 3), random.randint(0, 2, 200))
    _, *rows = format_rules_table(tree, tree.leaves).plain.splitlines()
    row_counts = [int(row.split()[-3]) for row in rows]
    assert sum(row_counts) == 200 and row_counts == sorted(row_counts, reverse=True)
