from pathlib import Path

import numpy as np
import pytest

from harness.data.catalogue import find_benchmark
from harness.data.images import read_image
from harness.errors import InputError
from harness.models.captioner import Unanswered
from harness.models.detector import Request
from harness.synthesis.generative.extraction import Question
from harness.synthesis.generative.readers import load_reader
from harness.synthesis.generative.taxonomy import DEFAULT, Taxonomy
from tests.models.support import texture
from tests.models.vlms import SMOLVLM, load_vlm, save_tiny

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
