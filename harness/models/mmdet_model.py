"""`mmdet:CONFIG` and `mmyolo:CONFIG`: OpenMMLab's detectors, whose libraries need an environment of their own."""

import contextlib
import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from harness.data.files import expanded, files_sha256
from harness.data.records import Pixels
from harness.errors import InputError
from harness.models import mmdet_worker
from harness.models.detector import LEAST_SCORE, Found, ModelInfo, Request, fraction, name_list, positive

_OVERRIDES = ("model.", "test_dataloader.")
"""The parts of a config that inference reads. Setting a variable that they were made from would change nothing."""
_LAST_WORDS_BYTES, _LAST_WORDS_LINES = 2000, 8
_EXIT_SECONDS = 5


class MmdetDetector:
    def __init__(self, request: Request) -> None:
        overrides = {key: text for key, text in request.args.items() if key.startswith(_OVERRIDES)}
        replace(request, args={key: text for key, text in request.args.items() if key not in overrides}).allow(
            "checkpoint", "python", "classes", "conf", "max_det", "imgsz", *(f"{start}*" for start in _OVERRIDES)
        )
        config = request.file()
        if "checkpoint" not in request.args:
            raise InputError(f"{config}: is only a config. Give its weights with --model-arg checkpoint=FILE.")
        checkpoint = request.arg("checkpoint", _file, Path())
        asked = {
            "config": str(config.absolute()),
            "checkpoint": str(checkpoint),
            "overrides": overrides,
            "device": request.device,
            "classes": request.arg("classes", name_list, None),
            "conf": request.arg("conf", fraction, LEAST_SCORE),
            "max_det": request.arg("max_det", positive, None),
            "imgsz": request.arg("imgsz", positive, None),
        }
        self._worker = _Worker(request.arg("python", _program, sys.executable), str(config))
        try:
            facts = self._worker.ask(asked)
        except InputError:
            self._worker.stop()
            raise
        files = files_sha256([checkpoint, *map(Path, facts["code"])])
        self._answered: dict[int, tuple[Pixels, Found]] = {}
        self.info = ModelInfo(
            facts["classes"],
            hashlib.sha256(f"{files}{facts['config']}".encode()).hexdigest(),
            facts["device"],
            tile=facts["tile"] and tuple(facts["tile"]),
            stretches=facts["stretches"],
            cap=facts["cap"],
            hash_is_complete=False,  # mmdet itself is often a checkout that its user edits
            pacing_args=("python",),
            worker_libraries=facts["libraries"],
        )

    def detect(self, images: Sequence[Pixels], wanted: Sequence[int]) -> list[Found]:
        # A failed batch is asked for again image by image, and a dead worker could not repeat what it had finished.
        for image in images:
            if id(image) not in self._answered:
                reply = self._worker.ask({"shape": image.shape}, image.tobytes())
                self._answered[id(image)] = image, Found.from_corners(reply["bboxes"], reply["scores"], reply["labels"])
        found = [self._answered[id(image)][1] for image in images]
        for image in images:
            self._answered.pop(id(image), None)
        return found


class _Worker:
    """The process that runs `mmdet_worker`. It ends with this object, or with the harness."""

    def __init__(self, python: str, name: str) -> None:
        self._name, self._python = name, python
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115  `stop` closes it
        # A notebook's own plotting back end is not installed over there, and mmdet imports matplotlib.
        environment = os.environ | {"MPLBACKEND": "Agg", "PYTHONUNBUFFERED": "1"}
        try:
            self._process = subprocess.Popen(
                [python, mmdet_worker.__file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                env=environment,
            )
        except OSError as error:
            self._log.close()
            raise InputError(f"--model-arg python={python}: cannot be run ({error.strerror}). Check it.") from error
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        self.stop = weakref.finalize(self, _stop, self._process, self._requests, self._replies, self._log)
        self._death = None if mmdet_worker.GREETING in self._replies else self._cause_of_death()

    def ask(self, request: dict[str, Any], pixels: bytes = b"") -> Any:
        if self._death is None:
            with contextlib.suppress(OSError):  # it has died, and the missing reply says so
                self._requests.writelines([json.dumps(request).encode(), b"\n", pixels])
                self._requests.flush()
            if (line := self._replies.readline()).endswith(b"\n"):
                if "error" in (reply := json.loads(line)):
                    raise InputError(f"{self._name}: {reply['error']}")
                return reply
            self._death = self._cause_of_death()
        raise InputError(self._death)

    def _cause_of_death(self) -> str:
        status = _ended(self._process)
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - _LAST_WORDS_BYTES))
        lines = self._log.read().decode(errors="replace").strip().splitlines()
        words = "".join(f"\n  {line}" for line in lines[-_LAST_WORDS_LINES:])
        how = f"was ended by signal {-status} ({signal.strsignal(-status)})" if status < 0 else f"exited with {status}"
        hint = " It may have run out of memory: try a smaller --tile or imgsz." if status == -9 else ""
        printed = f" The last that it printed:{words}\n" if words else ""
        return f"{self._name}: the worker under {self._python} {how}.{hint}{printed}"


def load(request: Request) -> MmdetDetector:
    return MmdetDetector(request)


def _file(text: str) -> Path:
    if not (path := expanded(text)).is_file():
        raise ValueError("no such file. Give the path of a checkpoint on this computer")
    return path


def _program(text: str) -> str:
    if not (path := shutil.which(expanded(text) if text.startswith("~") else text)):
        raise ValueError("no such program. Give the path of an interpreter, such as ENV/bin/python")
    return str(path)


def _ended(process: subprocess.Popen[bytes]) -> int:
    with contextlib.suppress(subprocess.TimeoutExpired):
        return process.wait(_EXIT_SECONDS)
    process.kill()
    return process.wait()


def _stop(process: subprocess.Popen[bytes], *files: IO[bytes]) -> None:
    for file in files:  # the worker ends when its input does, even behind a wrapper script
        with contextlib.suppress(OSError):
            file.close()
    _ended(process)
