import tomllib

import pytest

from harness.data.catalogue import find_benchmark
from harness.errors import InputError
from harness.synthesis.generative.taxonomy import DEFAULT, Taxonomy


def test_lists_and_tables_of_aliases_are_read():
    text = 'Light = ["Day", "night"]\ntilt = ["<5", ">5", "-5", "5"]\n[season]\nwet = ["monsoon"]\ndry = []'
    taxonomy = Taxonomy.of(tomllib.loads(text), "here")
    assert taxonomy.table() == {"light": ["Day", "night"], "tilt": ["<5", ">5", "-5", "5"], "season": ["wet", "dry"]}
    assert [taxonomy.named("season", text) for text in (" **Monsoon.** ", "DRY", "not dry")] == ["wet", "dry", None]
    assert taxonomy.grown("light", "dusk").values("light") == ["Day", "night", "dusk"]
    assert taxonomy.values("light") == ["Day", "night"]


def test_the_default_is_that_of_the_aerial_benchmark():
    shipped = find_benchmark("aerial").manifest.taxonomy
    assert DEFAULT.table() == {name: list(shipped[name]) for name in ("scene", "season", "weather")}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({}, "has 0 attributes"),
        ({"scene": "urban"}, "write a list"),
        ({"scene": {"a": "b", "c": []}}, "write a list"),
        ({"scene": ["urban"]}, "2 to 64 values, not 1"),
        ({"scene": ["urban", "Urban."]}, "names two values"),
        ({"scene": {"urban": ["town"], "rural": ["town"]}}, "'town' names two values"),
        ({"scene": [1, 2]}, "Put it in quotes"),
        ({"scene": ["a", " "]}, "must be words"),
        ({"scene": ["a", "b\x1b[2J"]}, "must be words"),
        ({"scene": ["a", "Unknown"]}, "missing value"),
        ({"Group": ["a", "b"]}, "is taken"),
        ({"scene_other": ["a", "b"]}, "is taken"),
        ({"scene": ["a", "b"], "Scene": ["a", "b"]}, "is taken"),
    ],
)
def test_a_bad_taxonomy_is_refused_with_its_place(table, message):
    with pytest.raises(InputError, match=f"^config.toml.*{message}"):
        Taxonomy.of(table, "config.toml")
