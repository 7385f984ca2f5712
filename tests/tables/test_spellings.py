import string

import pytest

from mlcore import read_table
from mlcore.core.errors import collect_notices
from mlcore.tables.problem import read_problem
from tests.tables.helpers import DATA_DIRECTORY, read_columns


def read_categories(tmp_path, values, **options):
    content = "c,n\n" + "".join(f"{value},{index}.5\n" for index, value in enumerate(values))
    return read_columns(tmp_path, content, **options)["c"]


def test_labels_that_differ_by_case_are_one_class():
    with collect_notices() as notices:
        labels = read_problem(DATA_DIRECTORY / "label_case.csv").y
    assert labels.tolist() == ["no", "yes", "yes", "no", "yes", "no"]
    assert notices == ["label_case.csv: in 'play', read 'No' as 'no', 'Yes' as 'yes'."]


@pytest.mark.parametrize(
    "variant",
    [
        "SÃO PAULO",
        "São  Paulo",
        "São\u00a0Paulo",
        "Sa\u0303o Paulo",
        "Ｓão Paulo",
        "São Paulo\u200b",
        "São Paulo.",
    ],
)
def test_feature_takes_its_most_frequent_spelling(tmp_path, variant):
    values = read_categories(tmp_path, [variant, "Rio", "São Paulo", "São Paulo"])
    assert values == ["São Paulo", "Rio", "São Paulo", "São Paulo"]


@pytest.mark.parametrize(
    "values", [["AA", "Aa", "aa"], ["RrYy", "rryy", "RRYY"], list(string.ascii_letters)]
)
def test_genotypes_and_alphabets_keep_their_case(tmp_path, values):
    assert read_categories(tmp_path, values) == values


def test_single_letter_answers_are_merged(tmp_path):
    assert read_categories(tmp_path, "YYyNNn") == list("YYYNNN")


def test_categorical_column_is_read_verbatim():
    table = read_table(DATA_DIRECTORY / "label_case.csv", categorical=["play"])
    assert set(table.play) == {"no", "No", "yes", "Yes"}


def test_column_name_matches_in_either_normal_form(tmp_path):
    columns = read_columns(tmp_path, "anne\u0301e,y\n1,2\n3,4\n", categorical=["anne\u0301e"])
    assert columns["année"] == ["1", "3"]
