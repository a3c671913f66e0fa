"""Attribute sheets as people save them."""

from pathlib import Path

import pytest

from harness import InputError
from harness.data.load import load_dataset
from tests.cases import document, image, save

CLEAN = "file_name,scene,group\ntile1.jpg,urban,a\ntile2.jpg,urban,a\ntile3.jpg,forest,b\n"
SPELLINGS = {
    "byte order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " , "),
    "a title": "Survey of May, by scene\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,\n\n"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "headings in another case": CLEAN.replace("file_name,scene,group", "File Name,Scene,GROUP"),
    "a value in another case": CLEAN.replace("tile2.jpg,urban", "TILE2.JPG,Urban"),
    "a full stop": CLEAN.replace("tile2.jpg,urban", "tile2.jpg,urban."),
    "a full-width letter": CLEAN.replace("forest", "\uff46orest"),
    "Windows paths": CLEAN.replace("tile", "D:\\survey\\tile"),
    "no suffixes": CLEAN.replace(".jpg", ""),
    "a repeated row": CLEAN + "tile1.jpg,urban,a\n",
    "a sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "details of the export": "Name,Survey,\nFile,May,\n" + CLEAN,
    "a heading in another language": CLEAN.replace("file_name", "Datei"),
    "file names as a pandas index": CLEAN.replace("file_name", ""),
    "the labels' ids": CLEAN.replace("file_name", "image_id").replace("tile", "").replace(".jpg", ""),
    "file names under image_id": CLEAN.replace("file_name", "image_id"),
    "a zero-width space": CLEAN.replace("tile2.jpg,urban", "tile2.jpg,urban\u200b"),
    "two sheets joined": CLEAN + CLEAN,
    "a code fence": f"```csv\n{CLEAN}```\n",
    "a pandas index saved twice": "\n".join(f"{n or 'Unnamed: 0'},{line}" for n, line in enumerate(CLEAN.splitlines())),
    "a pandas index": "\n".join(f"{n or ''},{line}" for n, line in enumerate(CLEAN.splitlines())),
}


def with_sheet(text, count=3):
    Path("sheet.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_dataset(save("gt.json", document([], [image(n + 1) for n in range(count)])), "sheet.csv")


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_clean_result(spelling):
    data = with_sheet(SPELLINGS[spelling])
    assert {name: column.to_list() for name, column in data.images.attributes.items()} == {
        "scene": ["urban", "urban", "forest"]
    }
    assert (data.images.groups.to_list(), data.notes) == (["a", "a", "b"], ())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("file_name,scene\n", "a header but no rows"),
        ("tile1.jpg,urban\ntile2.jpg,forest\n", "no header row has a file_name column"),
        (CLEAN.encode("utf-16"), "Save the file as UTF-8"),
        ("file_name\ntile1.jpg\n", "no column beside the file names"),
        (CLEAN + "tile1.jpg,forest,a\n", "lines 2 and 5: disagree about 'tile1.jpg'"),
        (CLEAN.replace("forest", "forest,wet"), "line 4: has more cells than the header"),
        (CLEAN.replace("group", "Scene"), "has the column 'scene' twice"),
        (CLEAN.replace("tile", "other"), "names none of the labelled images"),
        (CLEAN.replace("forest", '"forest'), "Check its quotes"),
        (CLEAN.replace("forest", "forêt").encode("cp1252"), "Save the file as UTF-8"),
    ],
)
def test_an_unclear_sheet_is_refused_with_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        with_sheet(text)


def test_an_image_without_a_row_is_unknown_and_reported():
    data = with_sheet(CLEAN, count=4)
    assert data.images.attributes["scene"].to_list()[3] == "unknown"
    assert "no row for 1 image (tile4.jpg)" in data.notes[0]


def test_a_column_of_many_numbers_is_binned_into_quartiles():
    data = with_sheet("file_name;sun\n" + "".join(f"tile{n}.jpg;{n},5\n" for n in range(1, 17)), count=16)
    assert set(data.images.attributes["sun"].values) == {"1.5 to 4.5", "5.5 to 8.5", "9.5 to 12.5", "13.5 to 16.5"}


@pytest.mark.parametrize("mark", [",", ".", " "])
def test_thousands_marks_are_not_decimal_points(mark):
    heights = [f"{100 * n:,}".replace(",", mark) for n in range(1, 17)]
    data = with_sheet("file_name;height\n" + "".join(f"tile{n + 1}.jpg;{h}\n" for n, h in enumerate(heights)), 16)
    assert data.images.attributes["height"].to_list()[-1] == "1300 to 1600"


def test_a_column_of_numeric_ids_is_not_sliced():
    data = with_sheet("file_name,image_id\n" + "".join(f"tile{n}.jpg,{n}\n" for n in range(1, 31)), 30)
    assert (data.images.attributes, "looks like an id" in data.notes[0]) == ({}, True)


def column(cells):
    data = with_sheet(
        "file_name;it\n" + "".join(f"tile{n}.jpg;{cell}\n" for n, cell in enumerate(cells, 1)), len(cells)
    )
    return data.images.attributes["it"].to_list(), data.notes


@pytest.mark.parametrize(
    "spell",
    [
        lambda n: f"{n}".replace("-", "\u2212"),
        lambda n: f"({-n})" if n < 0 else n,
        lambda n: f"{-n}-" if n < 0 else n,
        lambda n: f"{n}°".replace(".", ","),
        lambda n: f"{n} m/s",
        lambda n: f"{n}%" if n > 3 else n,
        lambda n: f"{n:e}",
    ],
)
def test_every_spelling_of_a_measurement_gives_the_same_bins(spell):
    angles = [n + 0.5 for n in range(-4, 20)]
    assert column([spell(n) for n in angles]) == column(angles)


@pytest.mark.parametrize("cell", ["#DIV/0!", "N/A", "NaN", "inf", "-", "Unknown"])
def test_a_missing_measurement_is_unknown(cell):
    assert column([cell, *range(24)]) == column(["", *range(24)])


@pytest.mark.parametrize("cell", ["about 5", "5 ft"])
def test_a_stray_word_or_unit_among_measurements_is_reported(cell):
    values, notes = column([cell, *(f"{n} m" for n in range(24))])
    assert (values[:2], repr(cell) in notes[0]) == (["unknown", "0 to 5"], True)


def test_a_point_that_is_taken_for_a_thousands_mark_is_reported():
    assert "1.000 is read as 1000" in column([f"{100 * n:,}".replace(",", ".") for n in range(1, 17)])[1][0]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["0,125", "0,3", "NaN"], ["0.125", "0.3", "unknown"]),
        (["12", "12.0", "1.10", "007"], ["12", "12", "1.10", "007"]),
        (["1,000", "2,000"], ["1,000", "2,000"]),
        (["TRUE", "False"], ["true", "false"]),
        (["NA", "EU", "#N/A", "UNKNOWN"], ["NA", "EU", "unknown", "unknown"]),
    ],
)
def test_a_column_of_few_values_keeps_them(cells, values):
    assert column(cells) == (values, ())


def test_a_workbook_is_refused_with_the_way_to_save_it():
    Path("sheet.xlsx").write_bytes(b"PK\x03\x04\xff")
    with pytest.raises(InputError, match='Save its sheet as "CSV UTF-8"'):
        load_dataset(save("gt.json", document([])), "sheet.xlsx")
