import json
from pathlib import Path

import numpy as np
import pytest

import harness
from harness.api.entries import open_entry
from tests.scoring.payload.frames import DRONE, frame, write_frames

MODELS = """
import numpy as np

def area(image, colour):
    return np.argwhere((image == colour).all(axis=2))

def detect(image):
    blue = area(image, (0, 0, 255))
    return [[*blue.min(0)[::-1], *blue.max(0)[::-1] + 1, 0.6]] if len(blue) else []
detect.classes = ["uav"]

class Looker:
    def __init__(self, blind=False):
        self.blind = blind
    def __call__(self, image):
        return "It carries a parcel." if len(area(image, (255, 0, 0))) else "It carries nothing."
    def confidence(self, images, caption, word):
        assert caption[slice(*word)].endswith("parcel")
        return [1 if self.blind else len(area(image, (255, 0, 0))) / 1000 for image in images]
"""
PIPELINE = '[detector]\nmodel = "python:models.py:detect"\n[captioner]\nmodel = "python:models.py:Looker"\n'


@pytest.fixture
def data():
    Path("own").mkdir()
    Path("own/models.py").write_text(MODELS)
    Path("own/pipe.toml").write_text(PIPELINE)
    at_edge = {"boxes": [("drone", [2, 190, 40, 20]), ("box", [0, 226, 12, 12])]}
    return write_frames([frame("box"), frame(None), at_edge, {"boxes": []}], pictures=True)


def evaluate(model, **options):
    return harness.evaluate(model, data="labels.json", out="run", resamples=0, quiet=True, **options)


def is_red(image):
    return (image == (255, 0, 0)).all(axis=2).any()


def test_droneground_points_at_the_right_frame_pixel_even_in_a_clipped_crop(data):
    result = evaluate("droneground:own/pipe.toml", heatmaps="heat")
    overall = result.overall
    assert (overall.presence_f1, overall.type_f1, overall.pointing, overall.drone_ap50) == (1, 1, 1, 1)
    assert set(result.seconds) == {"detect", "caption", "point"}
    assert sorted(path.name for path in Path("heat").iterdir()) == ["f0.png.heat1.png", "f2.png.heat1.png"]
    assert open_entry("run").claims[2][0].heat.window[::3] == (0, 240)
    assert harness.score("run", resamples=0, heatmaps="again").to_json() == result.to_json()
    assert Path("again/f2.png.heat1.png").read_bytes() == Path("heat/f2.png.heat1.png").read_bytes()


@pytest.mark.parametrize(("args", "pointing"), [({"captioner.blind": True}, 0), ({"occlusion": False}, None)])
def test_a_flat_heatmap_earns_0_and_no_heatmap_null(data, args, pointing):
    assert evaluate("droneground:own/pipe.toml", model_args=args).overall.pointing == pointing


def test_the_margins_decide_what_the_captioner_sees_and_which_run_it_is(data):
    assert evaluate("droneground:own/pipe.toml", model_args={"beta": 0}).overall.recall == 0
    with pytest.raises(harness.InputError, match="differs in its model arguments, captions"):
        evaluate("droneground:own/pipe.toml")


def test_drones_under_the_threshold_are_not_captioned_and_cannot_be_scored_later(data):
    assert evaluate("droneground:own/pipe.toml", threshold=0.7).overall.recall == 0
    with pytest.raises(harness.InputError, match=r"no captions for drones scored under 0\.7"):
        harness.score("run", threshold=0.5)
    with pytest.raises(harness.InputError, match="made on the end-to-end track"):
        harness.score("run", track="given-crop")


@pytest.mark.parametrize(("track", "shown"), [("end-to-end", 4), ("given-crop", 3)])
def test_a_bare_captioner_sees_frames_or_the_labelled_crops(data, track, shown):
    shapes = []

    def caption(image) -> str:
        shapes.append(image.shape[:2])
        return "a box" if is_red(image) else "no payload"

    result = evaluate(caption, track=track)
    assert (result.track, result.overall.presence_f1, result.overall.pointing, result.threshold) == (
        track,
        1,
        None,
        None,
    )
    assert len(shapes) == shown and (set(shapes) == {(240, 320)}) == (track == "end-to-end")


def test_a_python_model_that_returns_boxes_is_a_detector_and_its_unlabelled_classes_count(data):
    def detect(image):
        return {"boxes": [[100, 100, 140, 120], [110, 130, 130, 140]], "scores": [1, 1], "labels": ["drone", "payload"]}

    overall = evaluate(detect).overall
    assert (overall.recall, overall.false_alarms) == (0.5, 3)


def test_an_unanswered_image_is_left_to_be_resumed_and_never_scored(data):
    down, asked = {1}, []

    def caption(image) -> str | None:
        asked.append(image[0, 0, 0])
        return None if asked[-1] in down else "a box" if is_red(image) else "nothing"

    with pytest.raises(harness.InputError, match=r"no reply for 1 image.*f1\.png.*resumes"):
        evaluate(caption, batch_size=2)
    with pytest.raises(harness.InputError, match="unfinished, at 3 of 4"):
        harness.score("run")
    down.clear()
    assert evaluate(caption).overall.presence_f1 == 1
    assert np.bincount(asked).tolist() == [1, 2, 1, 2]  # and one again, to see that it is the same model


def test_given_crops_are_captioned_anew_when_the_labelled_boxes_move(data):
    evaluate("python:own/models.py:Looker", track="given-crop")
    Path(data).write_text(Path(data).read_text().replace(json.dumps(DRONE), "[90, 90, 40, 20]"))
    with pytest.raises(harness.InputError, match="differs in its captions"):
        evaluate("python:own/models.py:Looker", track="given-crop")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "captioner"),
        ("alpha = ", "pipe.toml"),
        (f"alfa = 1\n{PIPELINE}", "alfa"),
        (f"beta = -1\n{PIPELINE}", "beta"),
        (f"{PIPELINE}[occlusion]\npatch = 3", "no setting 'patch'"),
        (PIPELINE.replace("python:models.py:Looker", "a.onnx"), "is not a captioner"),
        (PIPELINE.replace("python:models.py:detect", "baseline:x"), "is not a detector"),
    ],
)
def test_a_bad_pipeline_file_is_refused(data, text, message):
    Path("own/pipe.toml").write_text(text)
    with pytest.raises(harness.InputError, match=message):
        evaluate("droneground:own/pipe.toml")


def test_the_command_prints_every_metric_within_80_columns(data, cli):
    status, out, _ = cli("eval", "--model", "droneground:own/pipe.toml", "--data", data, "--out", "run")
    assert status == 0 and max(map(len, out.splitlines())) <= 80
    assert all(name in out for name in ("presence F1 100.0", "type F1", "unseen-gun", "gun-naming", "Pointing", "AP50"))
    document = json.loads(cli("score", "run", "--json")[1])
    assert (document["task"], document["overall"]["unseen_gun_f1"], document["slices"]) == ("payload", None, [])
    assert len(document["overall"]["intervals"]["presence_f1"]) == 2


def test_a_captioner_on_the_aerial_benchmark_is_refused(cli):
    status, _, err = cli("eval", "--model", "droneground:pipe.toml")
    assert status == 2 and "--benchmark payload" in err


def test_a_score_that_equals_the_threshold_counts_though_it_is_stored_in_32_bits(data):
    def detect(image):
        return [[100, 100, 140, 120, 0.7, "drone"], [110, 130, 130, 140, 0.7, "box"]]

    assert evaluate(detect, threshold=0.7).overall.recall == 0.5
    Path("own/models.py").write_text(MODELS.replace("0.6", "0.7"))
    assert evaluate("droneground:own/pipe.toml", threshold=0.7, overwrite=True).overall.recall == 1


def test_a_pipeline_that_captions_no_drone_still_reports_its_threshold(data):
    assert evaluate("droneground:own/pipe.toml", threshold=0.9).threshold == 0.9


def test_a_python_captioner_on_drones_alone_is_told_which_task_scores_it(data):
    write_frames([frame(None)], ("drone", "bird"))
    with pytest.raises(harness.InputError, match="Add --task payload"):
        evaluate(lambda image: "a box")
    assert evaluate(lambda image: "a box", task="payload").overall.false_alarms == 1


def test_a_split_alone_does_not_send_a_run_on_own_data_to_the_default_benchmark(data):
    evaluate("python:own/models.py:Looker")
    with pytest.raises(harness.InputError, match="made on your own data"):
        harness.score("run", split="val")


def test_a_models_option_without_its_stage_is_told_its_spelling(data):
    with pytest.raises(harness.InputError, match=r"--model-arg.*captioner\.adapter"):
        evaluate("droneground:own/pipe.toml", model_args={"adapter": "lora"})


def test_a_run_scored_on_other_pictures_of_the_same_names_says_so(data, monkeypatch):
    evaluate("python:own/models.py:Looker")
    assert harness.score("run", data=data, resamples=0).notes == []
    monkeypatch.chdir("own")
    write_frames([frame("box"), frame("bag")], pictures=True)
    [note] = harness.score("../run", data=data, resamples=0).notes
    assert "other files under these names: f1.png." in note


def test_slices_show_false_alarms_where_no_drone_is_loaded(data, cli):
    write_frames([frame(None, site="a"), frame(None, site="b"), frame(None, site="b")])
    out = cli("eval", "--model", "python:own/models.py:Looker", "--data", data, "--out", "run")[1]
    rows = [line.split() for line in out.splitlines()]
    start = rows.index(["site", "false", "alarms", "images"])
    assert rows[start + 1 : start + 3] == [["a", "1", "1"], ["b", "1", "2"]]


def test_the_recorded_options_make_the_same_run(data):
    evaluate("droneground:own/pipe.toml", model_args={"beta": 1.5, "occlusion.grid": 5})
    before = json.loads(Path("run/run.json").read_text())
    evaluate("droneground:own/pipe.toml", model_args=before["model"]["args"], overwrite=True)
    assert json.loads(Path("run/run.json").read_text())["settings"] == before["settings"]


def test_the_captioner_does_not_see_what_the_detector_draws_on_a_frame(data):
    Path("own/models.py").write_text(MODELS.replace("    return [[*blue", "    image[:] = 0\n    return [[*blue"))
    assert evaluate("droneground:own/pipe.toml").overall.presence_f1 == 1
