import json
import subprocess
import sys

import pytest

import harness
from tests.cases import document, grid, image, label, prediction, random_case, save

SCORE = ("score", "dt.json", "--data", "gt.json")


@pytest.fixture(autouse=True)
def files(isolated):
    for name, content in zip(("gt.json", "dt.json"), random_case(3), strict=True):
        save(name, content)


def test_json_is_one_document_with_the_promised_fields(cli):
    status, out, _ = cli(*SCORE, "--protocol", "coco", "--json")
    result = json.loads(out)
    assert (status, result["task"], result["protocol"]) == (0, "detection", "coco")
    assert {"ap50", "interval", "images", "labels"} <= result["overall"].keys()
    assert {"where", "ap50", "interval", "images", "labels", "flagged", "verdict"} <= result["slices"][0].keys()
    assert " ".join(result["coco"]) == "AP AP50 AP75 APs APm APl AR1 AR10 AR100 ARs ARm ARl"
    assert result == harness.score("dt.json", data="gt.json", protocol="coco").to_dict()


def test_without_resamples_there_are_no_intervals(cli):
    result = json.loads(cli(*SCORE, "--resamples", 0, "--json")[1])
    assert "coco" not in result
    assert {entry["interval"] for entry in (result["overall"], *result["slices"])} == {None}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("score", "dt.json"), "Pass --data LABELS"),
        (("score", "absent.json", "--data", "gt.json"), "absent.json: no such file"),
        (("score", "."), "has no run.json"),
        ((*SCORE, "--attributes", "absent.csv"), "absent.csv: No such file"),
        ((*SCORE, "--protocol", "voc"), "must be one of box, centre, coco"),
        ((*SCORE, "--resamples", "-1"), "--resamples must be between"),
        ((*SCORE, "--threshold", "nan"), "--threshold must be a finite"),
        ((*SCORE, "--metres-per-px", "0.1"), "Add --protocol centre"),
        ((*SCORE, "--split", "val"), "has no splits"),
        ((*SCORE, "--benchmark", "aerial"), "cannot go with"),
        ((*SCORE, "--class-map", "car"), "write it as FROM=TO"),
        (("eval", "--model", "reference", "--benchmark", "lunar"), "lunar: no such benchmark"),
        (("eval", "--model", "weights.bin", "--data", "gt.json"), "is not a model spec"),
    ],
)
def test_bad_input_exits_2_with_a_remedy_and_no_output(cli, arguments, message):
    status, out, err = cli(*arguments)
    assert (status, out) == (2, "")
    assert message in err


def test_the_summary_fits_80_columns_and_keeps_users_text_as_text(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    names = ["[red]x[/red]", "\x1b[2Jwipe", "很长的名字" * 9]
    images = [image(number, **{"a long name " * 5: names[number % 3]}) for number in range(90)]
    save("gt.json", document([label(box, number) for number in range(90) for box in grid(2)], images))
    save("dt.json", [prediction(box, 0.9, number) for number in range(90) for box in grid(2 if number % 3 else 1)])
    out = cli(*SCORE, "--protocol", "coco")[1]
    rows = [line for line in out.splitlines() if "━" in line]
    assert max(map(len, out.splitlines())) <= 80
    assert "\x1b" not in out
    assert rows[0].startswith(" [red]x[/red]")
    assert rows[0].endswith("weak")
    assert "more than noise" in " ".join(out.split())


def test_a_result_is_a_table_and_shows_in_a_notebook():
    save("gt.json", document([label(grid(1)[0])], [image(1, scene="<b>")]))
    result = harness.score(save("dt.json", [prediction(grid(1)[0])]), data="gt.json")
    assert result.to_pandas()[["attribute", "value", "labels"]].values.tolist() == [
        ["overall", "all", 1],
        ["scene", "<b>", 1],
    ]
    assert "&lt;b&gt;" in result._repr_html_()


@pytest.mark.parametrize(("arguments", "absent"), [(["--help"], "numpy"), (SCORE, "pyarrow|numba|onnxruntime|pandas")])
def test_commands_import_only_what_they_need(arguments, absent):
    command = [sys.executable, "-X", "importtime", "-m", "harness", *arguments]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    assert not {line.rpartition("|")[2].strip() for line in imports} & set(absent.split("|"))


def test_the_finding_names_a_slice_that_has_only_false_alarms(cli):
    images = [image(number, scene="sea" if number < 3 else "town") for number in range(9)]
    save("gt.json", document([label(grid(1)[0], number) for number in range(3, 9)], images))
    save("dt.json", [prediction(grid(1)[0], 0.9, number) for number in range(9)])
    assert "scene=sea has no labels, but 100% of the false alarms" in " ".join(cli(*SCORE)[1].split())


def test_a_submission_is_not_mistaken_for_a_damaged_run(cli, tmp_path):
    (tmp_path / "submission.toml").touch()
    status, _, err = cli("score", tmp_path)
    assert status == 2 and "is a submission, not a run" in err
