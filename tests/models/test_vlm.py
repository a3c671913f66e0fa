"""Tiny random models and the real SmolVLM, against the library's own way of running them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from harness.data.crops import Cropping
from harness.errors import InputError
from harness.models.captioner import Captioner, Confident
from tests.models.support import BLUE, RED, picture, texture
from tests.models.vlms import SMOLVLM, load_vlm, save_tiny

pytestmark = pytest.mark.heavy

IMAGES = [texture(40, 30, 1), texture(17, 50, 2), texture(9, 3, 3)]
PROMPTS = ["Why?", "What is the drone in this picture carrying, if anything?", "Say more."]
CAPTION, WORD = "a drone with a box below", (15, 18)
WEIGHTS = "adapter_model.safetensors"


@pytest.fixture(scope="module")
def paligemma(tmp_path_factory):
    return save_tiny(tmp_path_factory.mktemp("paligemma"))


@pytest.fixture(scope="module")
def llava(tmp_path_factory):
    return save_tiny(tmp_path_factory.mktemp("llava"), "llava")


@pytest.fixture(params=["paligemma", "llava"])
def tiny(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def smolvlm():
    return load_vlm(SMOLVLM, image_size=256, max_new_tokens=16, prompt="What color is the square? Answer briefly.")


def plain_model(folder):
    import transformers

    return transformers.AutoModelForImageTextToText.from_pretrained(folder)


def save_adapter(base, folder="adapter"):
    import peft
    import torch

    torch.manual_seed(1)
    config = peft.LoraConfig(r=2, target_modules=r".*language_model.*\.[qv]_proj", init_lora_weights=False)
    tuned = peft.get_peft_model(plain_model(base), config)
    tuned.save_pretrained(folder)
    return tuned.eval()


def rename_keys(rename):
    from safetensors.torch import load_file, save_file

    path = Path("adapter", WEIGHTS)
    save_file({rename(key): tensor.clone() for key, tensor in load_file(path).items() if rename(key)}, path)


def paligemma_confidence(folder, model, image, prompt):
    """By the library's own suffix and loss."""
    import transformers

    processor = transformers.AutoProcessor.from_pretrained(folder)
    inputs = processor(Image.fromarray(image), f"<image>{prompt}", suffix=CAPTION, return_tensors="pt")
    after_word = len(CAPTION) - WORD[1] + 1
    inputs["labels"][:, : -after_word - 3] = inputs["labels"][:, -after_word:] = -100
    return np.exp(-3 * model(**inputs).loss.item())


def test_prompts_of_different_length_give_the_same_captions_alone_and_batched(tiny):
    model = load_vlm(tiny, max_new_tokens=12)
    alone = [model.answer([image], [prompt])[0] for image, prompt in zip(IMAGES, PROMPTS, strict=True)]
    assert model.answer(IMAGES, PROMPTS) == alone
    assert len(set(alone)) > 1
    assert not any(prompt in caption or len(caption) > 12 for prompt, caption in zip(PROMPTS, alone, strict=True))
    assert isinstance(model, Captioner)
    assert isinstance(model, Confident)
    assert model.cropping is None
    assert model.caption([]) == []


def test_paligemma_confidence_is_the_librarys_and_cannot_see_ahead(paligemma):
    model, plain = load_vlm(paligemma, batch_size=2), plain_model(paligemma)
    expected = [paligemma_confidence(paligemma, plain, image, model.prompt) for image in IMAGES]
    assert model.confidence(IMAGES, CAPTION, WORD) == pytest.approx(expected, rel=1e-3)


def test_the_confidence_of_a_phrase_is_the_product_of_its_parts(tiny):
    model = load_vlm(tiny)
    first, second, both = (model.confidence(IMAGES, CAPTION, span) for span in ((0, 15), WORD, (0, 18)))
    assert np.log(first * second) == pytest.approx(np.log(both), abs=1e-3)


def test_smolvlm_answers_alike_alone_and_batched(smolvlm):
    images = [picture(64, 64, [(12, 12, 40, 40)], colour) for colour in (RED, BLUE)]
    prompts = [smolvlm.prompt, "Look at the square in the middle of this picture. What color is it?"]
    together = smolvlm.answer(images, prompts)
    assert together == [smolvlm.answer([image], [prompt])[0] for image, prompt in zip(images, prompts, strict=True)]
    assert "red" in together[0].lower()
    assert "blue" in together[1].lower()
    assert not any(echo in caption for caption in together for echo in ("What", "Assistant", "<"))


def test_smolvlm_is_as_sure_of_its_caption_as_when_it_wrote_it(smolvlm):
    red, blue = (picture(64, 64, [(12, 12, 40, 40)], colour) for colour in (RED, BLUE))
    [caption] = smolvlm.caption([red])
    network = smolvlm.dialogue.model
    inputs = smolvlm.dialogue.ask([red], [smolvlm.prompt])
    output = network.generate(**inputs, max_new_tokens=16, output_scores=True, return_dict_in_generate=True)
    steps = network.compute_transition_scores(output.sequences, output.scores, normalize_logits=True)[0]
    on_red, on_blue = smolvlm.confidence([red, blue], caption, (0, len(caption)))
    assert on_red == pytest.approx(steps[:-1].sum().exp().item(), rel=1e-3)
    assert on_blue < on_red / 10


def test_an_adapter_acts_as_under_peft_and_changes_the_hash(paligemma):
    tuned = save_adapter(paligemma)
    base, model = load_vlm(paligemma), load_vlm(paligemma, adapter="adapter")
    expected = paligemma_confidence(paligemma, tuned, IMAGES[0], model.prompt)
    assert model.confidence(IMAGES[:1], CAPTION, WORD) == pytest.approx([expected], rel=1e-3)
    assert base.confidence(IMAGES[:1], CAPTION, WORD) != pytest.approx([expected], rel=1e-2)
    assert model.info.weights_sha256 != base.info.weights_sha256 == load_vlm(paligemma).info.weights_sha256


def test_an_adapter_with_the_key_names_of_transformers_4_loads(paligemma):
    save_adapter(paligemma)
    expected = load_vlm(paligemma, adapter="adapter").info.weights_sha256
    rename_keys(lambda key: key.replace("model.model.language_model", "model.language_model.model"))
    assert load_vlm(paligemma, adapter="adapter").info.weights_sha256 == expected


@pytest.mark.parametrize(
    ("rename", "message"),
    [
        (lambda key: key.replace("language_model", "text_model"), "has no place for .*text_model"),
        (lambda key: "layers.1" not in key and key, "has no weights for .*layers.1"),
    ],
)
def test_an_adapter_whose_keys_do_not_match_is_refused(paligemma, rename, message):
    save_adapter(paligemma)
    rename_keys(rename)
    with pytest.raises(InputError, match=message):
        load_vlm(paligemma, adapter="adapter")


@pytest.mark.parametrize("other", [{"num_hidden_layers": 3}, {"num_hidden_layers": 1}, {"head_dim": 8}])
def test_the_adapter_of_another_model_is_refused(paligemma, other):
    save_adapter(save_tiny("other", **other))
    with pytest.raises(InputError, match="Give the model that it was trained on"):
        load_vlm(paligemma, adapter="adapter")


def test_smolvlm_refuses_a_paligemma_adapter(paligemma):
    save_adapter(paligemma)
    with pytest.raises(InputError, match="cannot be applied"):
        load_vlm(SMOLVLM, adapter="adapter", dtype="bfloat16")


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        (WEIGHTS, None, "Save it as safetensors"),
        (WEIGHTS, "cut short", "cannot be applied"),
        ("adapter_config.json", None, "has no adapter_config.json"),
        ("adapter_config.json", '{"peft_type": "PROMPT_TUNING"}', "not a plain LoRA"),
        ("harness.json", '{"format_version": 2, "prompt": "?"}', "format_version"),
        ("harness.json", '{"format_version": 1, "prompt": "?", "crop": {"alpha": -1, "beta": 1}}', "alpha"),
    ],
)
def test_a_damaged_adapter_is_refused(paligemma, file, content, message):
    save_adapter(paligemma)
    if content is None:
        Path("adapter", file).rename("adapter/adapter_model.bin")
    else:
        Path("adapter", file).write_text(content)
    with pytest.raises(InputError, match=message):
        load_vlm(paligemma, adapter="adapter")


def test_an_adapters_note_gives_the_defaults(paligemma):
    save_adapter(paligemma)
    note = {"format_version": 1, "prompt": "Load?", "image_size": 32, "crop": {"alpha": 0.5, "beta": 2}}
    Path("adapter/harness.json").write_text(json.dumps(note))
    model = load_vlm(paligemma, adapter="adapter")
    assert (model.prompt, model.cropping) == ("Load?", Cropping(0.5, 2))
    other = load_vlm(paligemma, adapter="adapter", prompt="Cargo?")
    assert other.prompt == "Cargo?"
    assert other.info.weights_sha256 != model.info.weights_sha256


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ({"dtype": "int8"}, "must be one of"),
        ({"image_size": 64}, "sets its own size"),
        ({"prompt": "<image> caption"}, "reserves"),
        ({"adapter": ""}, "has no adapter_config.json"),
        ({"temperature": 1}, "It takes"),
    ],
)
def test_bad_options_are_refused(paligemma, args, message):
    with pytest.raises(InputError, match=message):
        load_vlm(paligemma, **args)


def test_smolvlm_refuses_a_size_that_is_no_whole_number_of_tokens():
    with pytest.raises(InputError, match="multiple of 64 up to 512"):
        load_vlm(SMOLVLM, image_size=200)


def test_a_checkpoint_that_is_partial_broken_or_no_vlm_is_refused(paligemma):
    import transformers
    from safetensors.torch import load_file, save_file

    shutil.copytree(paligemma, "model")
    weights = load_file(paligemma / "model.safetensors")
    save_file({key: tensor * np.nan for key, tensor in weights.items()}, "model/model.safetensors")
    with pytest.raises(InputError, match="not finite"):
        load_vlm("model").caption(IMAGES)
    save_file({key: tensor for key, tensor in weights.items() if "projector" not in key}, "model/model.safetensors")
    with pytest.raises(InputError, match="would be left random"):
        load_vlm("model")
    transformers.BertConfig().save_pretrained("model")
    with pytest.raises(InputError, match="not an image-text model"):
        load_vlm("model")
