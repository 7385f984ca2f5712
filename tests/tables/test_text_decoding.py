import pytest

from mlcore import MlcoreError, read_table
from mlcore.tables.text_decoding import read_text
from tests.tables.helpers import DATA_DIRECTORY, read_columns, write_table


def create_csv_text(words, row_count):
    rows = (f"{words[index % len(words)]},{index * 1.5}\n" for index in range(row_count))
    return "city,y\n" + "".join(rows)


def test_polish_code_page_must_be_given():
    path = DATA_DIRECTORY / "polish_cp1250.csv"
    with pytest.raises(MlcoreError, match="--encoding"):
        read_table(path)
    assert read_table(path, encoding="cp1250")["miejscowość"][0] == "Łódź"


@pytest.mark.parametrize("row_count", [8, 300])
@pytest.mark.parametrize(
    "words",
    [
        ["très bon", "moyen", "élevé"],
        ["Zürich", "São Paulo"],
        ["año", "sí", "no"],
    ],
)
def test_windows_1252_needs_no_option(tmp_path, words, row_count):
    text = create_csv_text(words, row_count)
    assert read_text(write_table(tmp_path, text.encode("cp1252"))) == text


@pytest.mark.parametrize(
    ("encoding", "header"),
    [("cp1252", "Fläche m²,Preis €"), ("cp1252", "année,coût"), ("cp1251", "площадь,цена")],
)
def test_header_above_many_numeric_rows_is_decoded(tmp_path, encoding, header):
    text = f"{header}\n" + "".join(f"{index},{index * 1.37:.2f}\n" for index in range(3000))
    assert read_text(write_table(tmp_path, text.encode(encoding))) == text


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1250", ["Plzeň", "Třebíč", "Brno"]),
        ("cp1250", ["Győr", "Pécs"]),
        ("cp1250", ["Wrocław", "Opole"]),
        ("cp1252", ["Århus", "København"]),
        ("cp1252", ["£200 a week", "free"]),
        ("cp1252", ["area m²", "Temp °C"]),
        ("cp1253", ["Αθήνα", "Πάτρα"]),
        ("cp1254", ["evet", "hayır"]),
        ("cp1255", ["חיפה", "ירושלים"]),
        ("cp1257", ["Rīga", "Liepāja"]),
        ("gbk", ["是", "否"]),
        ("mac-roman", ["Zürich", "Genève"]),
    ],
)
def test_ambiguous_code_page_is_decoded_or_rejected(tmp_path, encoding, words):
    text = create_csv_text(words, 8)
    path = write_table(tmp_path, text.encode(encoding))
    assert read_text(path, encoding) == text
    try:
        assert read_text(path) == text
    except MlcoreError as error:
        assert "--encoding" in str(error)


@pytest.mark.parametrize("ending", [b"\x1a", b"\r\n\x1a", b"\r\n\x1a\r\n", b"\n\x1a\x1a\x1a"])
def test_dos_end_of_file_marker_is_ignored(tmp_path, ending):
    assert read_columns(tmp_path, b"x,y\r\n1,2\r\n3,4" + ending) == {"x": [1, 3], "y": [2, 4]}


def test_utf8_with_two_scripts_is_decoded_as_utf8():
    assert "Malmö" in set(read_table(DATA_DIRECTORY / "utf8_two_scripts.csv").city)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", ["город", "Москва", "Новосибирск", "Екатеринбург"]),
        ("gbk", ["城市名称", "北京市", "上海市", "广州市"]),
        ("shift_jis", ["都市の名前", "東京です", "大阪です", "さいたま"]),
    ],
)
def test_non_latin_encoding_is_detected_or_given(tmp_path, encoding, words):
    rows = [f"{words[0]},n", *(f"{word},{k}" for k, word in enumerate(words[1:]))]
    (tmp_path / "t.csv").write_bytes("\n".join(rows).encode(encoding))
    for encoding_option in (None, encoding):
        assert (
            read_table(tmp_path / "t.csv", encoding=encoding_option)[words[0]].tolist() == words[1:]
        )


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        ("température", "cp1252"),
        ("Größe der Häuser", "cp1252"),
        ("Привет", "utf-16"),
        ("é", "utf-8"),
    ],
)
def test_short_file_in_a_common_encoding_is_decoded(tmp_path, word, encoding):
    assert list(read_columns(tmp_path, f"{word},y\n1,2\n3,4\n".encode(encoding))) == [word, "y"]
