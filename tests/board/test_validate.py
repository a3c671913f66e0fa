import json
import os
import shutil
import struct
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness.board.splits import split_labels
from harness.board.submission import Submission
from harness.data.claims import Claim, Heat
from harness.errors import InputError
from harness.runs.packed import Limits, Problems, read_packed, write_packed
from tests.board.submitting import aerial, edit_json, entered, repack, reseal, simulated

FOLDER = Path("submissions/aerial/v1/ada__first")
PREDICTIONS = FOLDER / "predictions.parquet"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    home = tmp_path_factory.mktemp("valid")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home)
        entered("First", simulated(0))
    return home / "submissions"


@pytest.fixture(autouse=True)
def copy(original, isolated):
    shutil.copytree(original, "submissions")


@pytest.fixture
def problems(cli):
    def found(*arguments):
        status, out, _ = cli("validate", *arguments, "--json", "--resamples", 0)
        lines = [problem for one in json.loads(out)["submissions"] for problem in one["problems"]]
        assert status == bool(lines)
        return "\n".join(lines)

    return found


def edit_card(old, new):
    card = FOLDER / "submission.toml"
    card.write_text(card.read_text().replace(old, new))


def with_column(name, change):
    def changed(table):
        values = change(table[name].to_pylist())
        return table.set_column(table.column_names.index(name), name, pa.array(values, pa.int32()))

    return changed


def with_captions(table):
    for name, kind in (("caption", pa.string()), ("points", pa.binary()), ("heat", pa.binary())):
        table = table.append_column(name, pa.nulls(len(table), kind))
    return table


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        ((Claim("a"), Claim("b")), "more than one answer"),
        ((Claim("a", (0, 0, 1, 1)),) * 11, "on average"),
        ((Claim("a", heat=Heat((0, 0, 1 << 30, 9), np.zeros((32, 32), np.uint8))),), "does not lie within"),
    ],
)
def test_captions_have_limits_too(frame, words):
    data = split_labels("payload@v1", "mini")
    write_packed(PREDICTIONS, data, simulated(0).take(np.arange(0)), [frame] * len(data.images))
    with pytest.raises(Problems, match=words):
        read_packed(PREDICTIONS, data)


def test_a_sound_entry_passes_from_anywhere(cli, problems, monkeypatch):
    assert problems() == problems(FOLDER) == ""
    assert cli("validate", "nowhere")[0] == 2
    monkeypatch.chdir(FOLDER)
    assert problems(".") == ""


def test_a_folder_of_submissions_stands_for_them(cli):
    for folder in FOLDER.parents[:3]:
        status, out, _ = cli("validate", folder, "--resamples", 0)
        assert (status, out.splitlines()[0]) == (0, f"{FOLDER}: valid")


def test_an_entry_that_the_build_would_find_misplaced_is_refused(cli):
    FOLDER.rename("submissions/aerial/ada__first")
    status, out, _ = cli("validate")
    assert (status, "is not at BENCHMARK/VERSION" in out) == (1, True)


def test_a_card_may_be_saved_by_a_windows_editor(problems):
    card = FOLDER / "submission.toml"
    card.write_text(f'{card.read_text()}description = "Café"\n', "utf-8-sig", newline="\r\n")
    assert (problems(), Submission.open(FOLDER).card.description) == ("", "Café")


def test_every_problem_is_listed_at_once(problems):
    edit_card('licence = "MIT"', 'licence = "Mine"\nlinks = ["javascript:alert(1)"]\nscore = 99\nparameters = -1')
    edit_card("trained_on_guns = false", "")
    repack(FOLDER, lambda table: with_column("class_row", lambda rows: [4, *rows[1:]])(table.slice(50)))
    edit_json(FOLDER / "run.json", labels_sha256="0" * 64, files={})
    (FOLDER / "setup.py").touch()
    wanted = ["SPDX", "https://", "`score`", "`parameters`", "`trained_on_guns` is missing", "`labels_sha256`"]
    wanted += ["setup.py: does not belong", "checksum", "a class that", "no answer for"]
    found = problems()
    assert [words for words in wanted if words not in found] == []


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda: edit_card('"First"', '"a\\u202eb"'), "invisible character"),
        (lambda: edit_card('"First"', '"First"\nweights = "https://example.org/w?token=1"'), "without a user name"),
        (lambda: edit_card("format_version = 1", "format_version = 2"), "`format_version`"),
        (lambda: edit_card('"First"', "[" * 5000), "cannot be read"),
        (lambda: edit_card('"First"', f'"{"x" * 70_000}"'), "The limits are"),
        (lambda: (FOLDER / "submission.toml").write_bytes(b"\xff"), "Save it as UTF-8"),
        (lambda: edit_card('"First"', '"First"\nlinks = ["https://example.org/w?key=1"]'), "without a user name"),
        (lambda: edit_card('"First"', '"First"\nmodel = "reference"'), "`trained_on_renders` must be true"),
        (lambda: edit_json(FOLDER / "run.json", submitted="0001-01-01T00:00:00+14:00"), "not a likely date"),
        (lambda: (FOLDER / "run.json").write_text("[]"), "not a table"),
        (lambda: edit_json(FOLDER / "run.json", benchmark="../../.."), "has no leaderboard"),
        (lambda: edit_json(FOLDER / "run.json", split="val"), "Submit a run on test, mini"),
        (lambda: edit_json(FOLDER / "run.json", track="given-crop"), "does not fit"),
        (lambda: edit_json(FOLDER / "run.json", verified=True), "`verified` is not a field"),
        (lambda: PREDICTIONS.unlink(), "is missing"),
        (lambda: os.truncate(PREDICTIONS, 1 << 40), "The limits are"),
        (lambda: os.truncate(PREDICTIONS, 500), "checksum"),
        (lambda: PREDICTIONS.symlink_to(PREDICTIONS.rename("elsewhere").absolute()), "is a link"),
        (lambda: FOLDER.symlink_to(FOLDER.rename("elsewhere").absolute()), "behind a link"),
        (lambda: (FOLDER / "more").mkdir(), "is a link or a folder"),
        (lambda: FOLDER.rename(FOLDER.with_name("Ada__<b>")), "must be named"),
        (lambda: FOLDER.parent.rename("submissions/aerial/v2"), "Move it"),
    ],
)
def test_a_damaged_folder_is_refused_and_cannot_be_opened(problems, damage, words):
    damage()
    assert words in problems()
    with pytest.raises(InputError):
        Submission.open(next(Path("submissions").glob("*/*/*")))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda table: table.slice(0, 900), "no answer for"),
        (lambda table: pa.concat_tables([table, table.slice(0, 1)]), "more than one answer for 1 image"),
        (lambda table: table.take([0] * 101 + list(range(len(table)))), "more than 100 boxes for 1 image"),
        (with_column("image_row", lambda rows: [*rows[:-1], 288]), "names an image"),
        (with_column("score_e5", lambda rows: [None, *rows[1:]]), "a missing value"),
        (with_column("width_tenths", lambda rows: [-1, *rows[1:]]), "a negative width"),
        (lambda table: table.set_column(6, "score_e5", pa.array(np.full(len(table), np.nan))), "32-bit integers"),
        (with_captions, "only the payload task"),
        (lambda table: table.take(np.zeros(200_000, int)), "200,000 rows, and the limit"),
    ],
)
def test_bad_rows_are_refused_even_with_a_fitting_checksum(problems, change, words):
    repack(FOLDER, change)
    assert words in problems()
    with pytest.raises(InputError, match=words):
        Submission.open(FOLDER).entry("mini")


@pytest.mark.parametrize(
    "options",
    [
        {"use_dictionary": True},
        {"column_encoding": "DELTA_BINARY_PACKED"},
        {"compression": "gzip"},
        {"row_group_size": 9},
    ],
)
def test_what_could_expand_is_refused_unread(problems, monkeypatch, options):
    repack(FOLDER, **options)
    monkeypatch.delattr(pq.ParquetFile, "read")
    assert "cannot be read" in problems()


def test_a_footer_that_understates_its_pages_is_refused_unread(problems, monkeypatch):
    def varint(number):
        return bytes([2 * number & 0x7F | 0x80, 2 * number >> 7 & 0x7F | 0x80, 2 * number >> 14])

    repack(FOLDER, lambda table: table.take(np.zeros(1_000_000, int)))
    content = PREDICTIONS.read_bytes()
    start = len(content) - 8 - struct.unpack("<i", content[-8:-4])[0]
    PREDICTIONS.write_bytes(content[:start] + content[start:].replace(varint(1_000_000), varint(9000)))
    reseal(FOLDER)
    assert pq.read_metadata(PREDICTIONS).num_rows == 9000
    monkeypatch.delattr(pq.ParquetFile, "read")
    assert "not of the size that the footer states" in problems()


def test_the_unpacked_size_is_limited():
    with pytest.raises(Problems, match="unpacks to"):
        read_packed(PREDICTIONS, aerial(), Limits(unpacked_bytes=1000))


def test_any_damaged_byte_gives_a_refusal_or_the_same_boxes():
    content, boxes = PREDICTIONS.read_bytes(), read_packed(PREDICTIONS, aerial()).detections.boxes
    refused = 0
    for at in [*range(40), *range(len(content) - 1500, len(content), 5)]:
        PREDICTIONS.write_bytes(content[:at] + bytes([content[at] ^ 0x55]) + content[at + 1 :])
        try:
            assert np.array_equal(read_packed(PREDICTIONS, aerial()).detections.boxes, boxes)
        except Problems:
            refused += 1
    assert refused > 100


def test_users_text_stays_text_in_the_summary(cli):
    entered("<img src=x> | [a](b) `c` @bo", simulated(1), "bo")
    (FOLDER / "x\n```\n::error::<h1>").touch()
    status, out, _ = cli("validate", "--summary", "summary.md")
    summary = Path("summary.md").read_text()
    outside_code = "".join(summary.split("\n```")[::2])
    assert (status, "| <code>mini</code> | <code>AP50</code> |" in summary) == (1, True)
    assert not any(markup in outside_code for markup in ("<img", "<h1", "[a]", "`c`", "@bo"))
    assert not any(line.lstrip().startswith("::") for line in out.splitlines())
