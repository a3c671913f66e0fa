"""SAHI on one image, with the harness's tiles and threshold: `python -m tests.speed.sahi_slices WEIGHTS IMAGE SIDE`.

It writes `sahi.json`, and leaves out its extra pass over the whole image, which the harness does not make.
"""

import json
import os
import sys
from pathlib import Path

from harness.models.ultralytics_import import import_ultralytics


def main(weights, image, side):
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import_ultralytics()
    from sahi import AutoDetectionModel
    from sahi.predict import get_sliced_prediction

    model = AutoDetectionModel.from_pretrained(
        "ultralytics", weights, confidence_threshold=0.001, image_size=side, device="cpu"
    )
    result = get_sliced_prediction(image, model, side, side, perform_standard_pred=False)
    Path("sahi.json").write_text(json.dumps(result.to_coco_predictions(image_id=1), default=float))


if __name__ == "__main__":
    main(*sys.argv[1:3], int(sys.argv[3]))
