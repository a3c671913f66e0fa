import json
from pathlib import Path

import pytest

import harness
from harness.api import evaluation
from harness.report.html.provenance import public_name, public_notes
from tests.report.support import Report, text, write_streets
from tests.runs.support import evaluate, find_red, one_car_each

EVAL = ("eval", "--model", "python:tests.runs.support:find_red", "--data", "data", "--out", "run", "--resamples", 0)


def test_eval_writes_a_report_and_says_where(cli):
    one_car_each()
    status, out, _ = cli(*EVAL)
    assert (status, out.splitlines()[-1]) == (0, f"Report: {Path('run/report.html')}")
    assert "AP50 100.0" in text(Report("run/report.html").root.find(".//header"))
    _, out, err = cli(*EVAL, "--json")
    assert json.loads(out)["overall"]["ap50"] == 1
    assert "report.html" in err


def test_no_report_removes_the_earlier_one(cli):
    one_car_each()
    cli(*EVAL, "--limit", 2)
    _, out, err = cli(*EVAL, "--no-report")
    assert not Path("run/report.html").exists()
    assert "Report" not in out + err


def test_a_run_that_breaks_off_leaves_no_old_report():
    def fails(image):
        raise KeyboardInterrupt

    fails.classes = ["vehicle"]
    one_car_each()
    evaluate(find_red)
    with pytest.raises(KeyboardInterrupt):
        evaluate(fails, overwrite=True)
    assert not Path("run/report.html").exists()


def test_a_report_is_dropped_if_the_run_was_replaced_meanwhile(monkeypatch):
    def overtaken(*arguments, write=evaluation.write_report):
        evaluate(find_red, limit=2, overwrite=True, report=False)
        write(*arguments)

    one_car_each()
    monkeypatch.setattr(evaluation, "write_report", overtaken)
    assert evaluate(find_red).overall.images == 6
    assert not Path("run/report.html").exists()


def test_a_report_that_cannot_be_written_does_not_lose_the_result(monkeypatch):
    def blocked(entry, result, path, write=evaluation.write_report):
        write(entry, result, Path("data/labels.json/report.html"))

    one_car_each()
    monkeypatch.setattr(evaluation, "write_report", blocked)
    result = evaluate(find_red)
    assert result.overall.ap50 == 1
    assert "the report cannot be written" in result.notes[-1]


def test_somebody_elses_report_is_never_replaced():
    one_car_each()
    Path("run").mkdir()
    Path("run/report.html").write_text("mine")
    with pytest.raises(harness.InputError, match="Choose another --out"):
        evaluate(find_red, overwrite=True)
    assert Path("run/report.html").read_text() == "mine"


def test_score_writes_a_report_only_when_asked(cli):
    write_streets()
    assert "Report" not in cli("score", "dt.json", "--data", "gt.json")[1]
    assert not list(Path().glob("*.html"))
    status, out, err = cli("score", "dt.json", "--data", "gt.json", "--report", "new/page.html", "--json")
    assert (status, json.loads(out)["model"]) == (0, "dt.json")
    assert "Report: new/page.html" in err
    assert Report("new/page.html").cards


@pytest.mark.parametrize("name", ["gt.json", "folder.html", ""])
def test_a_report_must_be_an_html_file(cli, name):
    write_streets()
    Path("folder.html").mkdir()
    status, _, err = cli("score", "dt.json", "--data", "gt.json", "--report", name)
    assert status == 2
    assert "--report" in err


def test_a_report_names_no_local_folder(tmp_path):
    one_car_each()
    model = tmp_path / "secret place" / "model.py"
    model.parent.mkdir()
    model.write_text("class Model:\n def __init__(self, weights): pass\n def __call__(self, image): return []")
    evaluate(f"python:{model}:Model", data=tmp_path / "data", out=tmp_path / "run", model_args={"weights": model})
    report = Report("run/report.html")
    assert "python:model.py:Model" in text(report.section("provenance"))
    assert "weights=model.py" in text(report.section("provenance"))
    assert "secret" not in report.source
    assert tmp_path.name not in report.source


@pytest.mark.parametrize(
    ("spec", "shown"),
    [
        ("hf:facebook/detr-resnet-50@refs/pr/1", "hf:facebook/detr-resnet-50@refs/pr/1"),
        ("hf:/home/ann/models/detr/", "hf:detr"),
        ("runs/detect/my train/best.pt", "best.pt"),
        (r"C:\Users\Ann Lee\best.pt", "best.pt"),
        (r"onnx:\\server\share\model.onnx", "onnx:model.onnx"),
        ("python:~/code/model.py:detect", "python:model.py:detect"),
        ("Answer yes/no for the drone", "Answer yes/no for the drone"),
    ],
)
def test_paths_in_names_are_cut_to_their_last_part(spec, shown):
    assert public_name(spec) == shown


def test_paths_in_notes_are_cut_to_their_last_part():
    notes = ["/home/ann lee/dt.json: Try xyxy.", "out/ann/dt.json: Try xyxy.", "It is 1/2 done (/mnt/ann/1.jpg)."]
    assert public_notes(notes) == ["dt.json: Try xyxy.", "dt.json: Try xyxy.", "It is 1/2 done (1.jpg)."]
    assert public_notes(["See ~ada/sets/a.json", "See [/home/ada/a.json]"]) == ["See a.json", "See [a.json]"]
