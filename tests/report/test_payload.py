import shutil

import numpy as np

import harness
from tests.cases import prediction, save
from tests.models.support import BLUE
from tests.report.support import (
    DRONE,
    HOSTILE,
    PAYLOAD,
    Report,
    colour_under,
    report_of,
    run_drones,
    text,
    write_drones,
)


def test_a_captioners_report_has_its_baselines_confusion_mistakes_and_heatmaps(tmp_path):
    run_drones()
    report = Report("run/report.html")
    assert "presence F1 66.7 0.0 66.7 66.7" in text(report.section("metrics"))
    assert [text(row) for row in report.section("confusion").iter("tr")][1:] == [
        "truth box none",
        "box 4 2",
        "none 1 5",
    ]
    assert [text(row).split()[0] for row in report.section("time").iter("tr")] == ["stage", "caption", "point"]

    (misses,) = report.galleries(report.panels["#weather=fog"])
    assert "Box: said unloaded “a drone with no payload”" in text(misses[0])
    assert np.abs(colour_under(misses[0], "miss") - BLUE).max() < 30
    (alarm,), *heatmaps = report.galleries(report.panels["#weather=clear"])
    assert HOSTILE in text(alarm)
    assert alarm.find(".//circle[@class='pointed']") is not None
    assert sum(map(len, heatmaps)) == 4
    assert report.source.count("<script") == 1
    assert tmp_path.name not in report.source


def test_heatmaps_outlive_the_images():
    run_drones()
    shutil.rmtree("drones")
    harness.score("run", resamples=0, report="report.html")
    report = Report()
    misses, _, *heatmaps = report.galleries(report.section("mistakes-and-heatmaps"))
    assert misses[0].find(".//image") is None
    assert heatmaps[0][0].find(".//image") is not None
    assert "7 images not found" in text(report.section("mistakes-and-heatmaps"))


def test_a_detectors_report_shows_lost_drones_and_claims_about_nothing():
    write_drones()
    bird, under = [5, 70, 20, 10], [10, 85, 8, 8]
    found = [prediction(DRONE, 0.9, 0, 1), prediction(PAYLOAD, 0.8, 0, 2)]
    found += [prediction(bird, 0.7, 1, 1), prediction(under, 0.6, 1, 2)]
    _, report = report_of(save("dt.json", found), data="drones", box_format="xywh")
    misses, (alarm,) = report.galleries(report.section("worst-mistakes"))
    assert len(misses) == 5
    assert "Box: drone not found" in text(misses[0])
    assert "No drone: said box drone score 0.7" in text(alarm)
    assert report.section("time") is None


def test_captions_of_whole_frames_have_a_report():
    write_drones()
    captions = [{"file_name": f"{row}.png", "caption": "a drone carrying a bag"} for row in range(12)]
    _, report = report_of(save("captions.json", captions), data="drones")
    alarms, misnamed = report.galleries(report.section("worst-mistakes"))
    assert (len(alarms), len(misnamed)) == (6, 6)
