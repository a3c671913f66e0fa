from pathlib import Path

import numpy as np
import pytest

from harness.data.benchmark import Benchmark
from harness.data.catalogue import find_benchmark
from harness.data.images import read_image
from harness.errors import InputError
from harness.models.captioner import Unanswered
from harness.models.detector import Request
from harness.models.spec import Spec
from harness.synthesis.generative.extraction import Question
from harness.synthesis.generative.pipeline import generate
from harness.synthesis.generative.readers import load_reader
from harness.synthesis.generative.taxonomy import DEFAULT, Taxonomy
from tests.models.support import texture
from tests.models.vlms import SMOLVLM, load_vlm, save_tiny
from tests.synthesis.generative.configs import FILE, toy_config

pytestmark = pytest.mark.heavy

IMAGE = texture(40, 30)


@pytest.fixture(scope="module", params=["paligemma", "llava"])
def tiny(request, tmp_path_factory):
    return save_tiny(tmp_path_factory.mktemp(request.param), request.param)


def load_writer(target, **args):
    from harness.synthesis.generative import local_writer

    return local_writer.load_writer(Request(str(target), args, "cpu"))


def test_choices_are_scored_as_separate_passes_would_with_the_image_encoded_once(tiny):
    from harness.models.vlm_interview import Interview

    dialogue = load_vlm(tiny).dialogue
    answers = ["so a", "so ab", "so acre", "so dry"]
    rows = [[*dialogue.tokens(answer)[0], *dialogue.end] for answer in answers]
    logs = dialogue.log_probabilities(dialogue.ask([IMAGE] * 4, ["What?"] * 4), rows).numpy()
    encodings = []
    dialogue.model.model.vision_tower.register_forward_hook(lambda *_: encodings.append(1))
    interview = Interview(dialogue, IMAGE)
    assert np.allclose(interview.likelihoods("What?", answers), [*logs[:3, 3:5].sum(1), logs[3, 3]], atol=1e-4)
    said = interview.reply("Why?", 5)
    assert len(encodings) == 1
    assert [said] == dialogue.reply(dialogue.ask([IMAGE], ["Why?"]), 5)


def test_even_a_random_model_keeps_to_the_taxonomy_unless_left_to_write_json(tiny):
    question = Question(Taxonomy.of({"roof": ["red", "red tile", "reed"], "light": ["day", "night"]}, "here"))
    read = {
        method: question.parse(load_reader(f"vlm:{tiny}", Request("", args, "cpu")).read(IMAGE, question))
        for method in ("choice", "words", "json")
        for args in [{"method": method, "max_new_tokens": "4"}]
    }
    assert all(value in question.taxonomy.values(name) for name, value in read["choice"].values.items())
    assert list(read["words"].values) == ["roof", "light"]
    assert isinstance(read["json"], Unanswered)


def test_smolvlm_tells_snow_from_its_absence():
    data = find_benchmark("aerial").split("mini")
    cells = list(zip(*(data.images.attributes[name].to_list() for name in DEFAULT.names), strict=True))
    reader, question = load_reader(f"vlm:{SMOLVLM}", Request("", {}, "cpu")), Question(DEFAULT)
    for cell in (("residential", "winter", "snowy"), ("residential", "summer", "sunny")):
        reading = question.parse(reader.read(read_image(data.image_path(cells.index(cell))), question))
        assert (reading.values["weather"] == "snowy") == (cell[2] == "snowy")


def test_a_language_model_writes_the_same_for_the_same_seed():
    instruction = "Write one short sentence about a forest."
    writer = load_writer("HuggingFaceTB/SmolLM2-135M-Instruct")
    first, again, other = (writer.write(instruction, seed) for seed in (1, 1, 2))
    assert first == again != other
    assert "forest" in first
    assert instruction not in first


def test_an_image_text_model_can_write_and_an_unfinished_prompt_is_not_used():
    assert "cut off" in load_writer(save_tiny(Path("llava"), "llava"), max_new_tokens="3").write("Say", 0).reason
    with pytest.raises(InputError, match="no chat template"):
        load_writer(save_tiny(Path("paligemma")))


def test_local_models_write_read_and_annotate_a_whole_set(monkeypatch):
    import torch
    import transformers

    chat, pointer = (f"vlm:{save_tiny(Path(family), family)}" for family in ("llava", "paligemma"))
    tokenizer = transformers.AutoProcessor.from_pretrained("paligemma").tokenizer
    tokenizer.add_tokens(["<loc0256>", "<loc0512>", "<loc0768>"])
    tokenizer.save_pretrained("paligemma")
    box = torch.tensor([tokenizer.encode("<loc0256><loc0512><loc0512><loc0768> boat<eos>", add_special_tokens=False)])
    monkeypatch.setattr(  # random weights would draw no box
        transformers.PaliGemmaForConditionalGeneration,
        "generate",
        lambda _, input_ids, **__: torch.cat([input_ids, box], 1),
    )
    models = {
        "writer": {"model": chat, "args": {"max_new_tokens": 3}},
        "reader": {"model": f"vlm:{SMOLVLM}", "args": {"image_size": 64}},
        "annotators": [{"model": pointer}, {"model": chat, "args": {"max_new_tokens": 3}}],
    }
    outcome = generate(toy_config(images=4, edits=0, size=128, device="cpu", **models))
    assert [(one.step, one.new) for one in outcome.calls[:3]] == [("prompts", 4), ("images", 4), ("attributes", 4)]
    assert outcome.calls[-1].refused.total() == outcome.generated.kept > 0
    monkeypatch.delattr(Spec, "load")
    generate(FILE, freeze=True)
    data = Benchmark.open(Path(outcome.folder)).split("test")
    assert data.labels.boxes.tolist() == [[64, 24, 32, 24]] * outcome.generated.kept
    assert set(data.images.attributes["water"].values) <= {"calm", "choppy", "icy"}
