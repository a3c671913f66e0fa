import pytest

from harness.models.captioner import Unanswered
from harness.synthesis.generative.extraction import Question, Reading
from harness.synthesis.generative.taxonomy import Taxonomy

QUESTION = Question(Taxonomy.of({"land use": ["farm", "town"], "light": ["day", "night"]}, "here"))


def test_the_schema_allows_the_taxonomy_and_one_escape():
    fields = QUESTION.schema["properties"]
    assert fields["light"]["enum"] == ["day", "night", "other"]
    assert fields["light_other"] == {"type": "string"}
    assert QUESTION.schema["required"] == ["top_down", "land use", "light"]


@pytest.mark.parametrize(
    ("raw", "top_down", "use", "light"),
    [
        (QUESTION.reply(False, {"land use": "farm", "light": "dusk"}), False, "farm", "dusk"),
        ('Sure:\n```json\n{"Top-Down": "Yes", "Land_Use": ["town"], "light": "day"}\n``` {', True, "town", "day"),
        ('{"top_down": true, "light": "day", "light_other": "n/a", "land use": null}', True, "", "day"),
        ('{"top_down": "false", "land use": ["farm", "town"], "light": "other"}', False, "", "other"),
    ],
)
def test_replies_are_read(raw, top_down, use, light):
    assert QUESTION.parse(raw) == Reading(top_down, {"land use": use, "light": light})


@pytest.mark.parametrize(
    "raw",
    ["", "A farm.", '{"top_down": true, "light": "da', '{"light": "day"}', '{"top_down": "maybe"}', '{"a":' * 9999],
)
def test_a_reply_that_is_unfinished_or_silent_on_the_view_is_not_guessed_at(raw):
    reading = QUESTION.parse(raw)
    assert isinstance(reading, Unanswered)
    assert reading.final
