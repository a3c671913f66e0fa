"""Importing ultralytics without its side effects."""

import contextlib
import importlib
import os
from types import ModuleType

from PIL import Image

from harness.data.machine import cache_folder


def import_ultralytics() -> ModuleType:
    """Left alone, it looks up hosts, reports usage, installs packages, and rewrites the user's saved settings."""
    settings = cache_folder() / "ultralytics"
    with contextlib.suppress(OSError):  # it falls back to a temporary folder
        settings.mkdir(parents=True, exist_ok=True)
    quiet = {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_CONFIG_DIR": str(settings)}
    before = {name: os.environ.get(name) for name in (*quiet, "OMP_NUM_THREADS")}
    os.environ.update(quiet)
    open_image = Image.open  # its own asks for a HEIF plug-in whenever a file is damaged
    try:
        ultralytics = importlib.import_module("ultralytics")
        # The variables come too late if the user's own code has imported it already.
        importlib.import_module("ultralytics.utils.events").events.enabled = False
    finally:
        Image.open = open_image
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
    return ultralytics
