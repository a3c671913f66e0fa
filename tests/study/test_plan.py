import csv
import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
from PIL import Image, ImageEnhance

import harness
from harness.data.catalogue import find_benchmark
from harness.data.formats import coco, yolo
from harness.data.formats.sheet import attributes_csv
from harness.data.load import load_dataset
from harness.errors import InputError
from harness.scoring.verdicts import is_flagged
from harness.study import plan_study
from tests import cases
from tests.study.support import edit_json, write_set


@pytest.fixture
def run(finished):
    return finished[0] / "base" / "val"


@pytest.fixture
def pool(sets):
    return shutil.copytree(sets / "pool", Path("pool"))


def listed(folder):
    return Path(folder, "new-images.txt").read_text().splitlines()


def test_the_papers_rule_flags_the_papers_scenes(test_data):
    with (test_data.parent / "papers" / "aerial-diagnosis-per-scene.csv").open() as file:
        rows = list(csv.DictReader(file))
    flagged = [row["scene"] for row in rows if is_flagged(float(row["ap50"]) / 100, float(row["overall_ap50"]) / 100)]
    assert Counter(flagged) == {"urban": 9, "industrial": 7, "desert": 2}


def test_slices_are_ranked_by_what_they_cost_and_get_advice(pool):
    """A large slice that is somewhat weak costs more than a small one that fails."""
    scenes = {"rural": (200, 10), "urban": (100, 6), "desert": (3, 0), "forest": (100, 10), "plain": (4, 10)}
    images, labels, predictions = [], [], []
    for scene, (count, found) in scenes.items():
        for number in range(len(images), len(images) + count):
            images.append(cases.image(number, scene=scene, file_name=f"held{number}.jpg"))
            labels += [cases.label(box, number) for box in cases.grid(10)]
            predictions += [cases.prediction(box, 0.9, number) for box in cases.grid(found)]
    files = cases.save("found.json", predictions), cases.save("labels.json", cases.document(labels, images))
    plan = plan_study(files[0], data=files[1], pool=pool)
    assert [need.value for need in plan.needs[:2]] == ["urban", "desert"]
    assert {need.value: need.advice for need in plan.needs} == {
        "urban": "collect",
        "desert": "label",
        "plain": "label",
        "rural": "nothing",
        "forest": "nothing",
    }
    assert plan.needs[0].recoverable == pytest.approx(3040 / 3070 - 3640 / 4070, abs=0.01)
    assert plan.targets == ["scene=urban"]


def test_supplements_are_equal_in_size_and_ready_to_train_on(run, sets, cli):
    given = "--pool", sets / "pool", "--train", sets / "train", "--images", 6, "--repeat", 2, "--seeds", 2
    status, out, _ = cli("study", "plan", run, *given, "--out", "plan")
    assert status == 0
    assert "collect training data" in out
    assert max(map(len, out.splitlines())) <= 80
    pool = load_dataset(sets / "pool")
    urban = {str(pool.image_path(row)) for row in range(50, 60)}
    assert set(listed("plan/targeted/seed-0")) < urban
    assert len(set(listed("plan/random/seed-0"))) == len(set(listed("plan/targeted/seed-0"))) == 6
    assert listed("plan/random/seed-0") != listed("plan/random/seed-1")
    for arm in ("continued", "targeted", "random"):
        for labels in ("annotations/instances_train.json", "data.yaml"):
            data = load_dataset(f"plan/{arm}/seed-1/data/{labels}", to_train=True)
            assert (len(data.images), len(data.labels)) == (32, 96)
            for row, (x, y, *_) in zip(data.labels.image, data.labels.boxes, strict=True):
                assert Image.open(data.image_path(row)).getpixel((int(x) + 2, int(y) + 2))[0] >= 250


def test_targets_share_the_supplement_until_one_runs_out(run, pool):
    plan_study(run, pool=pool, targets=["scene=Urban", "scene=rural"], images=30, seeds=1, out="plan")
    assert sum(int(Path(file).stem.removeprefix("tile")) >= 50 for file in listed("plan/targeted/seed-0")) == 10


def test_an_unlabelled_pool_gives_lists_of_what_to_label(run, pool):
    (pool / "labels.json").unlink()
    Path("pool.csv").write_text("file_name,scene\n" + "".join(f"tile{number}.png,urban\n" for number in range(50, 60)))
    plan = plan_study(run, pool=pool, pool_attributes="pool.csv", out="plan")
    assert len(listed("plan/targeted/seed-0")) == plan.supplements[0].images == 6
    assert plan.supplements[0].boxes is None
    assert not Path("plan/targeted/seed-0/data").exists()


def test_without_a_weak_slice_nothing_is_drawn(sets, pool, cli):
    labels = json.loads((sets / "val" / "labels.json").read_text())["annotations"]
    perfect = cases.save("found.json", [label | {"score": 1} for label in labels])
    status, out, _ = cli("study", "plan", perfect, "--data", sets / "val", "--pool", pool, "--out", "plan")
    assert status == 0
    assert "No slice is weak" in out
    assert not Path("plan").exists()


@pytest.mark.parametrize(
    ("edit", "evidence"),
    [
        (None, "is a copy of"),
        (lambda image: image.resize((96, 96)), "looks like"),
        (lambda image: ImageEnhance.Brightness(image).enhance(0.7), "looks like"),
        (lambda image: image.transpose(Image.Transpose.TRANSVERSE), "looks like"),
    ],
)
@pytest.mark.parametrize("held_out", ["val", "test"])
def test_a_held_out_image_is_refused_under_any_name(run, sets, pool, held_out, edit, evidence):
    source = sets / held_out / "tile7.png"
    shutil.copy(source, pool / "tile3.png")
    if edit:
        edit(Image.open(source)).save(pool / "tile3.png", "JPEG")
    with pytest.raises(InputError, match=f"shares 1 image with {held_out}.*tile3.png {evidence} tile7.png"):
        plan_study(run, pool=pool, test=sets / "test", resamples=10)


def test_a_run_on_ones_own_test_set_is_not_planned_on(finished, sets, pool):
    with pytest.raises(InputError, match="shares 60 images with --test"):
        plan_study(finished[0] / "base" / "test", pool=pool, test=sets / "test")


def test_a_pool_without_new_images_is_refused(run, sets):
    with pytest.raises(InputError, match="has no image that the base set lacks"):
        plan_study(run, pool=sets / "train", train=sets / "train")


def test_a_held_out_group_is_refused(run, pool):
    edit_json(pool / "labels.json", lambda document: document["images"][2].update(group="3-11"))
    with pytest.raises(InputError, match=r"tile2.png is of the same group, '3-11'"):
        plan_study(run, pool=pool)


def test_a_name_counts_where_the_image_is_absent(run, pool):
    (pool / "tile5.png").unlink()
    with pytest.raises(InputError, match=r"shares 1 image.*tile5.png has the name of tile5.png"):
        plan_study(run, pool=pool)


def test_pool_images_of_the_base_set_are_left_out(run, sets, pool):
    shutil.copy(sets / "train" / "tile0.png", pool / "tile55.png")
    plan = plan_study(run, pool=pool, train=sets / "train")
    assert plan.in_pool["scene=urban"] == 9
    assert "left out 1 image" in plan.notes[0]


def test_a_benchmarks_test_images_are_neither_planned_on_nor_trained_on(pool):
    aerial = find_benchmark("aerial")
    harness.evaluate(lambda image: [], limit=2, out="mini", resamples=0, quiet=True)
    with pytest.raises(InputError, match=r"mini images.*--split val"):
        plan_study("mini", pool=pool)

    mini = aerial.split("mini")
    Path("copy.json").write_bytes(coco.labels_json(mini))
    found = cases.save("found.json", [cases.prediction([9, 9, 20, 20], 0.5, mini.images.ids[0])])
    with pytest.raises(InputError, match="--split val"):
        plan_study(found, data="copy.json", pool=pool)

    cases.save(found, [cases.prediction([9, 9, 20, 20], 0.5, aerial.split("val").images.ids[0])])
    shutil.copy(mini.image_path(0), pool / "tile0.png")
    with pytest.raises(InputError, match=f"tile0.png is a copy of {mini.images.files[0]}"):
        plan_study(found, split="val", pool=pool)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"images": 11}, "has 10 images of scene=urban.*at most 10"),
        ({"images": 60}, "too few to choose 60 from"),
        ({"images": 0}, "at least 1 image"),
        ({"targets": ["scene=forest"]}, "no image of the target scene=forest; it has only rural, urban"),
        ({"targets": ["urban"]}, "no slice 'urban'"),
        ({"by": "weather"}, "no attribute 'weather'"),
        ({"weakest": 3}, "below the 3 slices"),
        ({"seeds": 0}, "--seeds must be"),
        ({"resamples": 0}, "--resamples 0"),
        ({"out": "pool"}, "not an empty folder"),
        ({"other_pools": {"../up": "pool"}}, "letters, digits"),
    ],
)
def test_impossible_requests_are_refused(run, pool, options, message):
    with pytest.raises(InputError, match=message):
        plan_study(run, pool=pool, **{"resamples": 50} | options)


def test_a_pool_with_other_classes_is_refused(run, sets):
    def add_class(document):
        document["categories"].append({"id": 2, "name": "boat"})
        document["annotations"][0]["category_id"] = 2

    edit_json(write_set("mixed", 8, urban=4), add_class)
    with pytest.raises(InputError, match="has labels of boat"):
        plan_study(run, pool="mixed", train=sets / "train")


def test_options_that_read_labels_apply_to_the_pool_and_leave_the_run_alone(run, pool, cli):
    data = load_dataset(pool)
    yolo.write_labels(Path("labels"), data)
    Path("scenes.csv").write_text(attributes_csv(data.images))
    command = "study", "plan", run, "--pool", "labels", "--pool-attributes", "scenes.csv"
    assert "--image-size" in cli(*command)[2]
    assert "images/ beside its labels" in cli(*command, "--images", pool)[2]
    pool.rename("images")
    assert cli(*command, "--format", "yolo", "--classes", data.classes[0], "--out", "plan")[0] == 0
    assert load_dataset("plan/random/seed-0/data/data.yaml", to_train=True).classes == data.classes
