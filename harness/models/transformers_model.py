"""`hf:ID[@REV]`: transformers detectors, with fixed classes or zero-shot."""

import hashlib
import inspect
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from harness.data.files import expanded
from harness.data.records import Pixels
from harness.errors import InputError, listing, needs_extra
from harness.models.detector import (
    LEAST_SCORE,
    MOST_BOXES,
    PADDING_GREY,
    Found,
    ModelInfo,
    Request,
    batches_of_one_size,
    fraction,
    name_list,
    positive,
)

with needs_extra("hf"):
    import torch
    import transformers

    from harness.models.torch_tools import tensors_sha256, torch_device


class TransformersDetector:
    def __init__(self, request: Request) -> None:
        self._name = f"hf:{request.target}"
        self._model, self._processor, self._zero_shot = _pretrained(request.target)
        request.allow("conf", "max_det", *(["classes"] if self._zero_shot else []))
        self._least_score = request.arg("conf", fraction, LEAST_SCORE)
        self._most = request.arg("max_det", positive, MOST_BOXES)
        config = self._model.config
        if self._zero_shot:
            classes = request.arg("classes", name_list, list(request.data_classes))
        else:
            classes = [config.id2label.get(index, str(index)) for index in range(max(config.id2label) + 1)]

        image_processor = getattr(self._processor, "image_processor", self._processor)
        size = image_processor.size
        self._options = {"do_resize": False} if request.keep_scale and size.get("shortest_edge") else {}
        self._patch = getattr(config, "patch_size", None) if self._options else None
        if self._zero_shot:
            self._post_process = self._processor.post_process_grounded_object_detection
        else:
            self._post_process = self._processor.post_process_object_detection
        # Deformable DETR and its kin score every pair of query and class, and keep 100 unless told otherwise.
        self._top_k = {"top_k": self._most} if "top_k" in inspect.signature(self._post_process).parameters else {}
        queries = getattr(config, "num_queries", None) or getattr(config, "num_detection_tokens", None)
        weights = tensors_sha256(self._model.state_dict()) + image_processor.to_json_string()
        device = torch_device(request.device)
        self._model.to(device).eval()
        self.info = ModelInfo(
            classes,
            hashlib.sha256(weights.encode()).hexdigest(),
            device,
            ("transformers", "torch"),
            _tile(size),
            stretches=size.get("height") is not None,
            cap=min(self._most, queries) if queries and not self._top_k else self._most,
        )

    def detect(self, images: Sequence[Pixels], wanted: Sequence[int]) -> list[Found]:
        # On a CPU a batch is no faster, and attention over it can need gigabytes.
        batches = batches_of_one_size(images, 1 if self.info.device == "cpu" else None)
        return [found for batch in batches for found in self._detect(batch)]

    def _detect(self, images: Sequence[Pixels]) -> list[Found]:
        if isinstance(self._patch, int):
            images = [_in_whole_patches(image, self._patch) for image in images]
        # A full stop separates Grounding DINO's phrases.
        prompts = [[name.replace(".", " ") for name in self.info.classes] for _ in images]
        text = {"text": prompts} if self._zero_shot else {}
        inputs = self._processor(
            images=list(images), return_tensors="pt", input_data_format="channels_last", **text, **self._options
        ).to(self._model.device)
        with torch.inference_mode():
            outputs = self._model(**inputs)
        # A NaN score fails every threshold, and would pass for an image with nothing in it.
        if any(outputs[key].isnan().any() for key in ("logits", "decoder_class_logits") if key in outputs):
            raise InputError(f"{self._name}: its output is not finite. Check the weights.")
        # Every box is asked for, so that rows still line up with the model's queries.
        sizes = [image.shape[:2] for image in images]
        results = self._post_process(outputs, threshold=-1.0, target_sizes=sizes, **self._top_k)
        if "grounding-dino" in self._model.config.model_type:
            for result, tokens, logits in zip(results, inputs["input_ids"], outputs.logits, strict=True):
                result["labels"] = self._class_of_best_token(tokens, logits)
        return [self._found(result) for result in results]

    def _class_of_best_token(self, tokens: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        """Grounding DINO scores the tokens of "car. bus.", and its own labels are loose words from all over it."""
        is_stop = tokens == self._processor.tokenizer.convert_tokens_to_ids(".")
        phrase = (is_stop.cumsum(0) - is_stop.long()).clamp(max=len(self.info.classes) - 1)
        classes: torch.Tensor = phrase[logits[:, : len(tokens)].argmax(-1)]
        return classes

    def _found(self, result: Any) -> Found:
        plain = dict(result.items())  # Grounding DINO's kind of dict warns about "labels"
        columns = (plain[key].float().cpu().numpy() for key in ("boxes", "scores", "labels"))
        found = Found.from_corners(*columns)
        found = found.take(found.scores > self._least_score)
        return found.take(np.argsort(-found.scores, kind="stable")[: self._most])


def load(request: Request) -> TransformersDetector:
    return TransformersDetector(request)


def _tile(size: Any) -> tuple[int, int] | None:
    """The input that the model is used to, whichever way its processor states that."""
    for width, height in ("width", "height"), ("max_width", "max_height"):
        if size.get(width) and size.get(height):
            return size[width], size[height]
    if shortest := size.get("shortest_edge"):
        side = math.isqrt(shortest * (size.get("longest_edge") or shortest))  # as many pixels as its largest input
        return side, side
    return None


def _in_whole_patches(image: Pixels, patch: int) -> Pixels:
    """YOLOS drops a last partial patch, and its boxes would be scaled as if it had seen it."""
    height, width = image.shape[:2]
    return np.pad(image, ((0, -height % patch), (0, -width % patch), (0, 0)), constant_values=PADDING_GREY)


def _pretrained(target: str) -> tuple[Any, Any, bool]:
    folder = expanded(target)
    name, _, revision = (str(folder), "", "") if folder.is_dir() else target.partition("@")
    source = {"revision": revision or None, "trust_remote_code": False}
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()  # its table of unused weights alarms; missing ones are refused below
    try:
        config = transformers.AutoConfig.from_pretrained(name, **source)
        zero_shot = type(config) in transformers.MODEL_FOR_ZERO_SHOT_OBJECT_DETECTION_MAPPING
        if not zero_shot and type(config) not in transformers.MODEL_FOR_OBJECT_DETECTION_MAPPING:
            raise ValueError(f"{config.model_type} is not an object detector")
        kind = (
            transformers.AutoModelForZeroShotObjectDetection if zero_shot else transformers.AutoModelForObjectDetection
        )
        model, report = kind.from_pretrained(name, dtype=torch.float32, output_loading_info=True, **source)
        processor = transformers.AutoProcessor if zero_shot else transformers.AutoImageProcessor
        loaded = model, processor.from_pretrained(name, **source), zero_shot
    except ImportError as error:
        reason = " ".join(str(error).split()).partition(". ")[0]
        raise InputError(f'hf:{target}: {reason}. Install it; timm comes with: pip install -e ".[hf]"') from error
    except Exception as error:  # the Hub, safetensors and transformers each raise their own
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"hf:{target}: cannot be loaded ({reason}). Check the name or folder, the revision and the network."
        ) from error
    finally:
        transformers.logging.set_verbosity(verbosity)
    if missing := sorted(report["missing_keys"]):
        raise InputError(
            f"hf:{target}: has no weights for {listing(missing, 3)}, which would be left random. "
            "Use a checkpoint that was trained for detection."
        )
    return loaded
