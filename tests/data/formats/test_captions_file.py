from pathlib import Path

import pytest

import harness
from tests.scoring.payload.frames import frame, write_frames

SAME = {
    "a.json": '[{"image_id": 0, "caption": "a box, brown"}, {"image_id": 1, "caption": "no payload"}]',
    "b.json": '{"f0.png": "a box, brown", "f1.png": "no payload"}',
    "c.jsonl": '{"image": "x/F0.png", "Caption": "a box"}\r\n\r\n{"image": "f1.png", "caption": "no payload"}\r\n',
    "d.csv": 'file_name,caption\nf0.png,"a box, brown"\nf1.png,no payload\n',
    "e.CSV": "\ufeffMy captions\n\nImage ID;Caption\n0;a box, brown\n;\n1;no payload\n",
    "f.tsv": "file\tcaption\tx\ty\tw\th\tscore\nf0\ta box\t100\t100\t40\t20\t0,9\nf1\tnothing\t100\t100\t40\t20\t0,9\n",
    "g.json": '{"f0": "a box", "f1": "no payload"}',
    "h.json": '[{"filename": "f0.png", "caption": "a box"}, {"filename": "f1.png", "caption": "no payload"}]',
    "own_ids.json": '{"images": [{"id": 1, "file_name": "f0.png"}, {"id": 0, "file_name": "f1.png"}], '
    '"annotations": [{"image_id": 1, "caption": "a box"}, {"image_id": 0, "caption": "no payload"}]}',
}
BAD = {
    "a.json": ('{"f0.png": "a box"}', r"no caption for 1 image.*f1\.png"),
    "b.json": ('[{"image_id": 0, "caption": "a box"}, {"image_id": 1, "caption": null}]', r"at \[1\].*null"),
    "c.csv": ("file_name,caption\nf0.png,a box\nf0.png,a bag\nf1.png,no\n", "line 3: is a second caption"),
    "d.csv": ("file_name,text\nf0.png,a box\n", "no caption column"),
    "e.jsonl": (
        '{"image_id": 0, "caption": "a", "bbox": [1, 1, 2, 2]}\n{"image_id": 1, "caption": ""}',
        "line 2: has no bbox",
    ),
    "f.jsonl": ('{"image_id": 0, "caption": "a", "points": [[NaN, 1]]}', "finite"),
    "g.csv": ("file_name,caption\nf9.png,a box\n", "'f9.png' is not in"),
    "h.csv": ("file_name,caption,x1,y1,x2,y2\nf0.png,a box,1,1,2,2\n", "x, y, width and height"),
    "i.json": ('{"f0.png": null, "f1.png": "a box"}', r"at 'f0\.png'.*null"),
    "j.csv": ("file_name,caption,x_min,y_min,x_max,y_max\nf0.png,a box,1,1,2,2\n", "x, y, width and height"),
}


def score(name, text):
    Path(name).write_text(text)
    return harness.score(name, data=write_frames([frame("box"), frame(None)]), resamples=0)


@pytest.mark.parametrize("name", SAME)
def test_every_form_gives_the_same_scores(name):
    overall = score(name, SAME[name]).overall
    assert (overall.presence_f1, overall.type_f1, overall.no_answer_rate) == (1, 1, 0)


@pytest.mark.parametrize("name", BAD)
def test_bad_captions_are_refused_with_their_place(name):
    with pytest.raises(harness.InputError, match=BAD[name][1]):
        score(name, BAD[name][0])


def test_points_given_as_fractions_are_remarked_on():
    result = score("a.csv", "file_name,caption,point_x,point_y\nf0.png,a box,0.4,0.6\nf1.png,no,,\n")
    assert result.overall.pointing == 0 and "not as fractions" in result.notes[0]
