import pytest

from tests.cases import document, grid, image, label, prediction, scored

BOX = [100, 100, 40, 16]


def moved(dx, dy):
    return [BOX[0] + dx, BOX[1] + dy, *BOX[2:]]


@pytest.mark.parametrize(("dx", "dy", "hit"), [(14.1, 0, 1), (14.2, 0, 0), (0, -14.1, 1), (7.7, 7.7, 1), (7.9, 7.9, 0)])
def test_centre_forgives_14_px_along_an_axis_and_11_diagonally(dx, dy, hit):
    result = scored(document([label(BOX)]), [prediction(moved(dx, dy))], protocol="centre")
    assert result.overall.ap50 == pytest.approx(hit)


def test_centre_scales_with_the_resolution():
    case = document([label(BOX)]), [prediction(moved(20, 0))]
    scores = [scored(*case, protocol="centre", metres_per_px=size).overall.ap50 for size in (0.125, 0.05)]
    assert scores == pytest.approx([0, 1])


@pytest.mark.parametrize("protocol", ["box", "centre", "coco"])
def test_an_ignored_label_is_neither_a_miss_nor_a_false_alarm(protocol):
    lorry = [500, 500, 120, 20]
    labels = document([label(BOX), label(lorry, iscrowd=1), label([700, 700, 9, 9], iscrowd=1)])
    predictions = [prediction(BOX, 0.5), prediction([500, 500, 40, 20]), prediction([570, 500, 40, 20])]
    overall = scored(labels, predictions, protocol=protocol).overall
    assert (overall.ap50, overall.labels, overall.false_alarms) == (pytest.approx(1), 1, 0)


class TestThreshold:
    boxes = grid(6)
    labels = document(
        [label(box, 1 + row % 2) for row, box in enumerate(boxes[:4])], [image(1, a="x"), image(2, a="y")]
    )
    predictions = (
        prediction(boxes[0], 0.9, 1),
        prediction(boxes[1], 0.8, 2),
        prediction(boxes[4], 0.7, 2),
        prediction(boxes[2], 0.6, 1),
        prediction(boxes[5], 0.1, 1),
    )

    def test_is_that_of_the_best_overall_f1_in_every_slice(self):
        result = scored(self.labels, self.predictions)
        assert result.threshold == 0.6
        assert [(entry.recall, entry.false_alarms_per_image) for entry in result.slices] == [(1, 0), (0.5, 1)]

    def test_can_be_set(self):
        result = scored(self.labels, self.predictions, threshold=0.85)
        assert [(entry.recall, entry.false_alarms) for entry in result.slices] == [(0.5, 0), (0, 0)]
