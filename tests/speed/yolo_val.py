"""`yolo val` on a CPU: `python -m tests.speed.yolo_val WEIGHTS DATA.yaml SIDE [save]`. Prints its AP50.

All is at its default but `rect`, which would pad a `.pt`'s input by 32 px and so give the peer more work.
"""

import os
import shutil
import sys
from pathlib import Path

from harness.models.ultralytics_import import import_ultralytics

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def offline_yolo(weights):
    """With a font in place, which it would otherwise download."""
    ultralytics = import_ultralytics()
    if not (font := ultralytics.utils.USER_CONFIG_DIR / "Arial.ttf").exists():
        import matplotlib

        shutil.copyfile(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), font)
    return ultralytics.YOLO(weights, task="detect")


def main(weights, data, side, save=False):
    place = {"project": Path.cwd(), "name": "val", "exist_ok": True, "save_json": bool(save)}
    print(offline_yolo(weights).val(data=data, imgsz=int(side), device="cpu", rect=False, **place).box.map50)


if __name__ == "__main__":
    main(*sys.argv[1:])
