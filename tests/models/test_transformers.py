"""The real DETR, and tiny random models of other families, against the library's own post-processing."""

import json
import shutil
import string
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from harness.errors import InputError
from tests.models.support import (
    BLUE,
    assert_batching_changes_nothing,
    assert_same_boxes,
    detect,
    load,
    picture,
    texture,
)

pytestmark = pytest.mark.heavy

DETR = "facebook/detr-resnet-50"
LABELS = {"id2label": {0: "person", 1: "car", 2: "truck"}}
PROMPTS = ("car", "small bus")
ENCODER = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
DECODER = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 2, "encoder_ffn_dim": 32, "decoder_ffn_dim": 32}
BY_EDGES = {"size": {"shortest_edge": 96, "longest_edge": 160}}
SQUARE = {"size": {"height": 96, "width": 96}}


def yolos(library):
    config = library.YolosConfig(**ENCODER, **LABELS, image_size=[96, 160], num_detection_tokens=10)
    return library.YolosForObjectDetection(config), library.YolosImageProcessor(**BY_EDGES)


def rt_detr(library):
    backbone = library.RTDetrResNetConfig(
        embedding_size=8, hidden_sizes=[8, 16, 16, 16], depths=[1] * 4, out_indices=[2, 3, 4]
    )
    widths = {"encoder_hidden_dim": 32, "encoder_in_channels": [16] * 3, "decoder_in_channels": [32] * 3}
    config = library.RTDetrConfig(
        backbone_config=backbone, **DECODER, **LABELS, **widths, num_queries=20, initializer_range=0.2
    )
    return library.RTDetrForObjectDetection(config), library.RTDetrImageProcessor(**SQUARE)


def conditional_detr(library):
    backbone = library.ResNetConfig(embedding_size=8, hidden_sizes=[8, 16], depths=[1, 1], out_indices=[2])
    config = library.ConditionalDetrConfig(backbone_config=backbone, **DECODER, **LABELS, num_queries=50, init_std=0.2)
    return library.ConditionalDetrForObjectDetection(config), library.ConditionalDetrImageProcessor(**BY_EDGES)


def owl(library, family):
    letters = [*string.ascii_lowercase, *(f"{letter}</w>" for letter in string.ascii_lowercase)]
    vocabulary = {token: key for key, token in enumerate(["!", *letters, "<|startoftext|>", "<|endoftext|>"])}
    tokenizer = library.CLIPTokenizer(vocab=vocabulary, merges=[], pad_token="!", model_max_length=16)
    config = getattr(library, f"{family}Config")(
        text_config=ENCODER | {"vocab_size": len(vocabulary), "bos_token_id": 53, "eos_token_id": 54},
        vision_config=ENCODER | {"image_size": 96, "patch_size": 16},
        projection_dim=32,
    )
    model = getattr(library, f"{family}ForObjectDetection")(config)
    for head in (model.class_head, model.box_head):  # as initialised, they saturate at 0 and 1
        for weight in head.parameters():
            weight.data *= 0.1
    images = getattr(library, f"{family}ImageProcessor")(**SQUARE)
    return model, getattr(library, f"{family}Processor")(images, tokenizer)


def grounding_dino(library):
    # The model finds its phrases by the ids that BERT gives these tokens.
    fixed = {0: "[PAD]", 100: "[UNK]", 101: "[CLS]", 102: "[SEP]", 103: "[MASK]", 1012: "."}
    words = fixed | {1: "car", 2: "small", 3: "bus"}
    tokenizer = library.BertTokenizer(vocab={words.get(key, f"[unused{key}]"): key for key in range(1030)})
    backbone = library.SwinConfig(embed_dim=8, depths=[1] * 3, num_heads=[1] * 3, window_size=2, out_indices=[2, 3])
    text = ENCODER | {"model_type": "bert", "vocab_size": 1030}
    config = library.GroundingDinoConfig(
        backbone_config=backbone, text_config=text, **DECODER, num_queries=30, num_feature_levels=2
    )
    model = library.GroundingDinoForObjectDetection(config)
    model.model.decoder.layer_norm.weight.data *= 0.1  # as initialised, scores saturate at 1
    return model, library.GroundingDinoProcessor(library.GroundingDinoImageProcessor(**BY_EDGES), tokenizer)


FAMILIES = {
    "yolos": yolos,
    "rt-detr": rt_detr,
    "conditional-detr": conditional_detr,
    "owlv2": lambda library: owl(library, "Owlv2"),
    "owl-vit": lambda library: owl(library, "OwlViT"),
    "grounding-dino": grounding_dino,
}


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """A family's model, its processor, and the folder that they are saved in."""
    import torch
    import transformers

    @cache
    def build(family):
        torch.manual_seed(0)
        model, processor = FAMILIES[family](transformers)
        folder = tmp_path_factory.mktemp(family)
        model.save_pretrained(folder)
        processor.save_pretrained(folder)
        return model.eval().requires_grad_(False), processor, folder

    return build


def own_boxes(model, processor, image, resize=True, **options):
    outputs = model(**processor(images=Image.fromarray(image), return_tensors="pt", do_resize=resize))
    [own] = processor.post_process_object_detection(outputs, 0.001, [image.shape[:2]], **options)
    return own["boxes"], own["scores"], own["labels"]


def test_the_real_detr_gives_the_librarys_own_boxes():
    import transformers

    model = transformers.AutoModelForObjectDetection.from_pretrained(DETR).eval().requires_grad_(False)
    processor = transformers.AutoImageProcessor.from_pretrained(DETR)
    detector, image = load(f"hf:{DETR}@main", keep_scale=True), texture(256, 192)
    assert_same_boxes(detect(detector, image)[0], *own_boxes(model, processor, image, resize=False))
    assert (detector.info.classes[3], detector.info.cap, detector.info.tile) == ("car", 100, (1032, 1032))


@pytest.mark.parametrize(
    ("family", "options", "cap"), [("yolos", {}, 10), ("rt-detr", {}, 20), ("conditional-detr", {"top_k": 300}, 300)]
)
def test_fixed_class_models_give_the_librarys_own_boxes(tiny, family, options, cap):
    model, processor, folder = tiny(family)
    detector, image = load(f"hf:{folder}"), texture(300, 170)
    assert_same_boxes(detect(detector, image)[0], *own_boxes(model, processor, image, **options))
    assert (detector.info.classes, detector.info.cap) == (["person", "car", "truck"], cap)
    assert (detector.info.tile, detector.info.stretches) == (
        ((96, 96), True) if "rt" in family else ((123, 123), False)
    )


@pytest.mark.parametrize("family", ["owlv2", "owl-vit"])
def test_owl_gives_the_librarys_own_boxes(tiny, family):
    model, processor, folder = tiny(family)
    image = texture(300, 170)
    outputs = model(**processor(images=Image.fromarray(image), text=[list(PROMPTS)], return_tensors="pt"))
    [own] = processor.post_process_grounded_object_detection(outputs, 0.001, [(170, 300)])
    assert_same_boxes(detect(load(f"hf:{folder}", PROMPTS), image)[0], own["boxes"], own["scores"], own["labels"])


def test_grounding_dino_gives_the_librarys_own_boxes_and_the_class_of_the_best_token(tiny):
    model, processor, folder = tiny("grounding-dino")
    image = texture(300, 170)
    outputs = model(**processor(images=Image.fromarray(image), text="car. small bus.", return_tensors="pt"))
    [own] = processor.post_process_grounded_object_detection(outputs, threshold=0.001, target_sizes=[(170, 300)])
    class_of_token = np.array([0, 0, 0, 1, 1, 1, 1])  # [CLS] car . small bus . [SEP]
    classes = class_of_token[outputs.logits[0].argmax(-1)]
    assert set(classes) == {0, 1}
    assert_same_boxes(detect(load(f"hf:{folder}", PROMPTS), image)[0], own["boxes"], own["scores"], classes)


def test_only_zero_shot_models_take_classes(tiny):
    assert load(f"hf:{tiny('owlv2')[2]}", classes="car,van").info.classes == ["car", "van"]
    with pytest.raises(InputError, match="--model-arg classes is not an option"):
        load(f"hf:{tiny('yolos')[2]}", classes="car,van")


@pytest.mark.parametrize("family", FAMILIES)
def test_mixed_sizes_give_the_same_boxes_alone_and_in_batches_as_on_a_gpu(tiny, family, monkeypatch):
    from harness.models import detector, transformers_model

    monkeypatch.setattr(
        transformers_model, "batches_of_one_size", lambda images, _: detector.batches_of_one_size(images)
    )
    assert_batching_changes_nothing(load(f"hf:{tiny(family)[2]}", PROMPTS))


@pytest.fixture
def red_detector(tiny, monkeypatch):
    """YOLOS with its network replaced by one that boxes red pixels, with a score just above a thousandth."""
    import torch
    from transformers.models.yolos import modeling_yolos

    def forward(_, pixel_values, **__):
        height, width = (side // 16 * 16 for side in pixel_values.shape[2:])  # it sees whole patches alone
        red = (pixel_values[0, 0] - pixel_values[0, 2] > 2)[:height, :width]
        pixels = (red if red.any() else ~red).nonzero().flip(1)
        size = torch.tensor(red.shape[::-1])
        low, high = pixels.amin(0) / size, (pixels.amax(0) + 1) / size
        scores = torch.tensor([[[0, 0.0011 if red.any() else 0.0009, 0, 0.999]]])
        box = torch.cat([(low + high) / 2, high - low])
        return modeling_yolos.YolosObjectDetectionOutput(logits=scores.log(), pred_boxes=box[None, None])

    folder = tiny("yolos")[2]
    detectors = {keep_scale: load(f"hf:{folder}", keep_scale=keep_scale) for keep_scale in (False, True)}
    monkeypatch.setattr(modeling_yolos.YolosForObjectDetection, "forward", forward)
    return detectors


def test_faint_red_is_found_and_blue_is_not(red_detector):
    box = (11, 20, 31, 12)
    red, blue = detect(red_detector[True], picture(70, 50, [box]), picture(70, 50, [box], BLUE))
    np.testing.assert_allclose(red.boxes, [box], atol=0.01)
    assert len(blue) == 0


def test_resizing_is_undone_near_the_bottom_of_a_full_hd_image(red_detector):
    box = (1440, 945, 240, 135)  # on the pixel grid of the shrunken image
    np.testing.assert_allclose(detect(red_detector[False], picture(1920, 1080, [box]))[0].boxes, [box], atol=0.5)


def altered(folder, change):
    from safetensors.torch import load_file, save_file

    shutil.copytree(folder, "altered")
    save_file(change(load_file(folder / "model.safetensors")), "altered/model.safetensors", {"format": "pt"})
    return "hf:altered"


def test_nan_weights_are_an_error_not_an_empty_list(tiny):
    spec = altered(tiny("yolos")[2], lambda tensors: {name: tensor * np.nan for name, tensor in tensors.items()})
    with pytest.raises(InputError, match="hf:altered: its output is not finite"):
        detect(load(spec), texture(96, 96))


def test_a_checkpoint_without_its_head_is_refused(tiny):
    spec = altered(tiny("yolos")[2], lambda tensors: {name: tensors[name] for name in tensors if "bbox" not in name})
    with pytest.raises(InputError, match="hf:altered: has no weights for bbox_predictor"):
        load(spec)


def test_the_hash_covers_weights_and_preprocessing_but_not_the_folder(tiny):
    folder = tiny("yolos")[2]
    original = load(f"hf:{folder}").info.weights_sha256
    spec = altered(folder, lambda tensors: {name: tensor + 0.01 for name, tensor in tensors.items()})
    assert load(spec).info.weights_sha256 != original
    settings = Path(shutil.copytree(folder, "copy"), "preprocessor_config.json")
    assert load("hf:copy").info.weights_sha256 == original
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"do_normalize": False}))
    assert load("hf:copy").info.weights_sha256 != original


def test_a_model_that_is_not_a_detector_is_refused():
    import transformers

    transformers.BertConfig().save_pretrained("bert")
    with pytest.raises(InputError, match=r"hf:bert: cannot be loaded \(bert is not an object detector"):
        load("hf:bert")


def test_a_python_models_tensors_are_read_and_hashed():
    Path("net.py").write_text("""
import torch

class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.score = torch.nn.Parameter(torch.rand(1))

    def forward(self, image):
        return {"boxes": torch.tensor([[1.0, 2, 4, 8]]), "scores": self.score, "labels": torch.tensor([0])}
""")
    import torch

    torch.manual_seed(0)
    first, second = load("python:net.py:Net"), load("python:net.py:Net")
    assert detect(first, picture(8, 8))[0].boxes.tolist() == [[1, 2, 3, 6]]
    assert first.info.weights_sha256 != second.info.weights_sha256
