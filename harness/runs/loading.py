"""From a model spec to something that answers images, and the settings that its answers depend on."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from harness.data.claims import DEFAULT_THRESHOLD, least_score
from harness.data.classes import map_model_classes, payload_class
from harness.data.crops import Cropping
from harness.data.drones import Drones, has_drone_class
from harness.data.payloads import DRONE
from harness.data.progress import Progress
from harness.data.rasters.scales import at_resolution, looks_of
from harness.data.records import Dataset, Pixels
from harness.errors import InputError, listing
from harness.models import droneground, python_captioner
from harness.models.captioner import Captioner, Confident
from harness.models.detector import Detector, ModelInfo, Request
from harness.models.occlusion import Occlusion
from harness.models.python_model import PythonDetector
from harness.models.spec import BASELINE, PIPELINE, Spec
from harness.models.user_code import UserCode, imported
from harness.runs.baselines import Baseline
from harness.runs.captioning import Captioning
from harness.runs.decoding import decoded
from harness.runs.inference import Inference, Predictor
from harness.runs.options import RunOptions
from harness.runs.pieces import RASTER_TILE, must_be_tiled
from harness.runs.record import Captions, Settings, library_versions, sha256_of
from harness.runs.stopwatch import Stopwatch
from harness.runs.tiling import default_overlap

Model = str | Path | Callable[..., Any]


@dataclass(frozen=True)
class Loaded:
    spec: str
    args: dict[str, str]
    predictor: Predictor
    settings: Settings
    threshold: float | None
    clock: Stopwatch


def is_captioner_spec(model: Model) -> bool:
    return isinstance(model, str) and Spec.parse(model).describes


def load_model(
    model: Model,
    data: Dataset,
    options: RunOptions,
    progress: Progress,
    supply_images: Callable[[Dataset], None] | None,
) -> Loaded:
    loader = _Loader(data, options, progress, Stopwatch())
    request = loader.request(options.model_args)

    def first_image() -> Pixels:
        if supply_images:
            supply_images(data.take(np.arange(1)))
        return decoded(data, 0)[1]

    if isinstance(model, str | Path):
        name, spec = str(model), Spec.parse(str(model), has_drone_class(data))
        if spec.backend in (BASELINE, PIPELINE) and data.task != "payload":
            raise InputError(
                f"--model {name}: describes drones' payloads. Add --benchmark payload, or --data with a drone class."
            )
        if spec.backend == BASELINE:
            return loader.baseline(name, Baseline(spec.target))
        if spec.backend == PIPELINE:
            return loader.pipeline(name, droneground.read_pipeline(replace(request, target=spec.target)))
        if spec.describes and data.task == "payload":
            return loader.captioning(name, options.model_args, spec.load_captioner(request))
        if spec.backend != "python":
            return loader.detecting(name, spec.load(request))
        target, model = spec.target, imported(spec.target)
    else:
        target = getattr(model, "__name__", type(model).__name__)
        name = f"python:{target}"
    request = replace(request, target=target)
    code = UserCode(model, request)
    if has_drone_class(data) and python_captioner.gives_captions(code, first_image):
        if data.task != "payload":
            raise InputError(f"--model {name}: gives captions, which only the payload task scores. Add --task payload.")
        return loader.captioning(name, options.model_args, python_captioner.of_code(code, request))
    return loader.detecting(name, PythonDetector(code, request))


@dataclass(frozen=True)
class _Loader:
    data: Dataset
    options: RunOptions
    progress: Progress
    clock: Stopwatch

    @property
    def tiled(self) -> bool:
        if self.options.tile == "auto":
            return self.data.rules.protocol == "centre" or must_be_tiled(self.data)
        return self.options.tile != "off"

    def request(self, args: dict[str, str]) -> Request:
        return Request("", args, self.options.device, self.options.batch_size, self.data.classes, self.tiled)

    def detecting(self, name: str, detector: Detector) -> Loaded:
        suited = self._with_rasters_for(detector.info)
        inference = suited._inference(detector)
        threshold = self._threshold(detector.info.threshold) if self.data.task == "payload" else None
        settings = suited._settings(inference, inference)
        return Loaded(name, self.options.model_args, inference, settings, threshold, self.clock)

    def baseline(self, name: str, baseline: Baseline) -> Loaded:
        if self.options.track != "given-crop" or self.options.model_args:
            raise InputError(
                f"--model {name}: needs the drones' boxes, and takes no --model-arg. Add --track given-crop."
            )
        settings = self._settings(baseline, None)
        settings.captions = Captions("given crops", given_boxes_sha256=_boxes_sha256(Drones.of(self.data)))
        return Loaded(name, {}, baseline, settings, None, self.clock)

    def pipeline(self, name: str, pipeline: droneground.Pipeline) -> Loaded:
        inference = threshold = None
        if self.options.track == "end-to-end":
            detector = Spec.parse(pipeline.detector.model, True).load(self.request(pipeline.detector.texts()))
            inference = self._inference(detector)
            if not any(
                row is not None and payload_class(self.data.classes[row]) == DRONE for row in inference.class_map
            ):
                raise InputError(f"{name}: its detector has no class for drones. Map one with --class-map NAME=drone.")
            threshold = self._threshold(pipeline.threshold, detector.info.threshold)
        captioner = Spec.parse(pipeline.captioner.model).load_captioner(self.request(pipeline.captioner.texts()))
        occlusion = pipeline.occlusion if isinstance(captioner, Confident) else None
        cropping = pipeline.cropping(_own_cropping(captioner))
        return self.captioning(name, pipeline.flattened(), captioner, cropping, occlusion, inference, threshold)

    def captioning(
        self,
        name: str,
        args: dict[str, str],
        captioner: Captioner,
        cropping: Cropping | None = None,
        occlusion: Occlusion | None = None,
        inference: Inference | None = None,
        threshold: float | None = None,
    ) -> Loaded:
        given = Drones.of(self.data) if self.options.track == "given-crop" else None
        cropping = cropping or _own_cropping(captioner)
        predictor = Captioning(
            captioner,
            inference,
            least_score(threshold or 0.0),
            given is not None,
            cropping,
            occlusion,
            self.options.batch_size,
            self.clock,
            self.progress,
        )
        settings = self._settings(predictor, inference)
        settings.captions = Captions("frames")
        if inference or given is not None:
            settings.captions = Captions(
                "detected crops" if given is None else "given crops",
                cropping.alpha,
                cropping.beta,
                asdict(occlusion) if occlusion else None,
                threshold,
                None if given is None else _boxes_sha256(given),
            )
        return Loaded(name, args, predictor, settings, threshold, self.clock)

    def _with_rasters_for(self, model: ModelInfo) -> Self:
        """At the resolution and in the tiles that the model states, unless the user has chosen others."""
        if not looks_of(self.data):
            return self
        options = self.options
        if model.raster_tile and options.tile == "auto":
            options = replace(options, tile=model.raster_tile)
        return replace(self, data=at_resolution(self.data, options.resolution, model.metres_per_px), options=options)

    def _inference(self, detector: Detector) -> Inference:
        options, tiled = self.options, self.tiled
        class_map = map_model_classes(detector.info.classes, self.data, options.class_map)
        tile = (options.tile, options.tile) if isinstance(options.tile, int) else detector.info.tile if tiled else None
        if tile is None and tiled and must_be_tiled(self.data):
            tile = RASTER_TILE
        if tile is None and options.tile == "on":
            raise InputError("--tile on: this model does not say how large its input is. Pass --tile PIXELS.")
        overlap = 0 if tile is None else default_overlap(tile) if options.overlap is None else options.overlap
        if tile and overlap > (most := min(tile) * 3 // 4):
            raise InputError(f"--overlap must be at most {most}, three quarters of the tile, not {overlap}.")
        return Inference(detector, class_map, tile, overlap, options.batch_size, self.clock)

    def _threshold(self, *defaults: float | None) -> float:
        return next(one for one in (self.options.threshold, *defaults, DEFAULT_THRESHOLD) if one is not None)

    def _settings(self, predictor: Predictor, inference: Inference | None) -> Settings:
        info = predictor.info
        device_kind = info.device.partition(":")[0]
        libraries = library_versions(info.libraries) | info.worker_libraries
        if inference is None:
            return Settings({}, None, 0, False, device_kind, libraries)
        pairs = zip(info.classes, inference.class_map, strict=True)
        class_map = {name: self.data.classes[target] for name, target in pairs if target is not None}
        self.progress.say(_class_line(class_map, len(info.classes)))
        if looks := looks_of(self.data) or None:
            shown = listing(dict.fromkeys(map(str, looks.values())), 2)
            self.progress.say(f"Rasters: {shown}. Change with --bands, --stretch and --resolution.")
        return Settings(class_map, inference.tile, inference.overlap, self.tiled, device_kind, libraries, rasters=looks)


def _boxes_sha256(given: Drones) -> str:
    return sha256_of([given.image.tolist(), given.boxes.tolist()])


def _own_cropping(captioner: Captioner) -> Cropping:
    """A fine-tuned model knows the margins that it was trained on."""
    return getattr(captioner, "cropping", None) or Cropping()


def _class_line(class_map: dict[str, str], model_classes: int) -> str:
    by_target: dict[str, list[str]] = {}
    for name, target in class_map.items():
        by_target.setdefault(target, []).append(name)
    pairs = "; ".join(
        target if names == [target] else f"{', '.join(names)} → {target}" for target, names in by_target.items()
    )
    dropped = model_classes - len(class_map)
    rest = f" ({dropped} more {'is' if dropped == 1 else 'are'} dropped)" if dropped else ""
    return f"Classes: {pairs}{rest}. Change with --class-map."
