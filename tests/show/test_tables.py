import html

import numpy as np
import pandas as pd

from mlcore.show.tables import columns_table, table
from tests.show.helpers import convert_markdown
from tests.support import SPECIAL_CHARACTER_NAMES


def test_the_cells_of_a_column_have_equal_precision():
    assert table({"x": [1234.5, 0.25]}).plain.split() == ["x", "1,234.50", "0.25"]


def test_a_cell_may_hold_a_collection_or_any_missing_value():
    cells = [(1, 2), np.array([1.5, 1.5]), None, np.nan, pd.NA]
    assert table({"x": cells}).plain.splitlines() == ["x", "(1, 2)", "(1.5, 1.5)", "–", "–", "–"]


def test_special_characters_are_escaped_in_headings_and_cells():
    page = html.unescape(
        convert_markdown(table({name: [name] for name in SPECIAL_CHARACTER_NAMES}), "html")
    )
    assert [page.count(f">{name}</") for name in SPECIAL_CHARACTER_NAMES] == [2] * len(
        SPECIAL_CHARACTER_NAMES
    )


def test_columns_table_omits_the_middle_of_many_columns():
    frame = pd.DataFrame({name: [1, 2] for name in "abcde"})
    rows = columns_table(frame, most=3).plain.splitlines()[1:]
    assert [row.split("  ")[0] for row in rows] == ["a", "b", "… 2 more", "e"]
