import sys

import pytest

from harness.errors import InputError
from harness.synthesis.generative import matching
from harness.synthesis.generative.matching import Matcher
from harness.synthesis.generative.taxonomy import DEFAULT, MOST_VALUES, Taxonomy

heavy = pytest.mark.heavy
DENIALS = [
    "not {}", "Not very {}.", "non-{}", "no {}", "isn't {}", "isn\N{RIGHT SINGLE QUOTATION MARK}t {}", "never {}",
    "hardly {}", "anything but {}", "far from {}", "no longer {}", "without {}", "{}-free", "not_{}", "{}: no",
    "the opposite of {}", "less {}", "formerly {}", "lacking {}",
]  # fmt: skip


@pytest.fixture
def no_encoder(monkeypatch):
    matching._loaded.cache_clear()
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)


@pytest.mark.usefixtures("no_encoder")
@pytest.mark.parametrize(
    ("said", "value", "how"),
    [
        (" Sunny. ", "sunny", "exact"),
        ("dry weather", "dry", "exact"),
        ("Overcast", "cloudy", "alias"),
        ("snow covered", "snowy", "alias"),
        ("no snow", "no snow", "new"),
        *((said, "unknown", "unknown") for said in ("", "other", "N/A", "not sure", "===", "sun " * 40)),
    ],
)
def test_names_and_aliases_need_no_encoder(said, value, how):
    match = Matcher(DEFAULT).match("weather", said)
    assert (match.value, match.how, match.needs_review) == (value, how, how in ("new", "unknown"))


@pytest.mark.usefixtures("no_encoder")
def test_a_missing_encoder_gives_its_install_line():
    with pytest.raises(InputError, match=r'pip install -e "\.\[tag\]"'):
        Matcher(DEFAULT).match("weather", "foggy")


@pytest.mark.parametrize("denial", DENIALS)
def test_no_denial_becomes_any_value(denial):
    matcher = Matcher(DEFAULT)
    spellings = [
        (name, text) for name in DEFAULT.names for v, more in DEFAULT.aliases[name].items() for text in (v, *more)
    ]
    assert [text for name, text in spellings if matcher.match(name, denial.format(text)).how != "new"] == []


def test_a_denial_meets_only_the_same_denial():
    matcher = Matcher(Taxonomy.of({"ground": ["snow", "snow-free"]}, "here"))
    values = [matcher.match("ground", said).value for said in ("no snow", "snowless", "no ice", "not snow-free")]
    assert values == ["snow-free", "snow-free", "no ice", "not snow free"]


def test_growth_has_a_limit():
    matcher = Matcher(DEFAULT)
    hows = [matcher.match("scene", f"not {number}").how for number in range(MOST_VALUES + 1)]
    assert hows == ["new"] * MOST_VALUES + ["unknown"]


@heavy
@pytest.mark.parametrize(
    ("attribute", "said", "value"),
    [
        ("weather", "mostly cloudy", "cloudy"),
        ("weather", "heavily overcast", "cloudy"),
        ("weather", "snowfall", "snowy"),
        ("weather", "bright sunshine", "sunny"),
        ("weather", "very dry", "dry"),
        ("season", "late summer", "summer"),
        ("season", "autumnal", "fall"),
        ("scene", "industrial area", "industrial"),
        ("scene", "residential neighborhood", "residential"),
        ("scene", "pine forest", "forest"),
        ("scene", "city centre", "urban"),
    ],
)
def test_near_words_are_matched_and_marked(attribute, said, value):
    matcher = Matcher(DEFAULT)
    match = matcher.match(attribute, said)
    assert (match.value, match.how, match.needs_review) == (value, "similar", True)
    assert match.similarity >= matching.THRESHOLD
    assert matcher.taxonomy == DEFAULT


@heavy
@pytest.mark.parametrize(
    ("attribute", "said"),
    [
        *(("weather", said) for said in ("wet", "very wet", "wetter", "damp", "humid", "rainy", "unsunny", "sunless")),
        *(("weather", said) for said in ("not sunny", "no snow", "sunny or cloudy", "snowy and sunny", "foggy")),
        *(("scene", said) for said in ("sparse", "deforested", "nonresidential", "sparse urban", "harbour")),
        ("season", "wet season"),
    ],
)
def test_other_words_grow_the_taxonomy(attribute, said):
    matcher = Matcher(DEFAULT)
    assert matcher.match(attribute, said).how == "new"
    assert matcher.taxonomy.values(attribute) == [*DEFAULT.values(attribute), said]


@heavy
@pytest.mark.parametrize(
    "case",
    [
        "weather/dry/wet", "tide/high/low", "surface/clean/dirty", "road/paved/unpaved", "light/dusk/daylight",
        "season/summer/spring", "rain/light rain/heavy rain", "density/high density/low density", "count/0-5/5-10",
        "altitude/50 m/500 m", "slope/north-facing/south-facing", "field/irrigated/unirrigated", "roof/red/blue",
        "lot/full/empty", "crop/young/old", "water/frozen/thawed", "cars/moving/parked", "shadows/long/short",
        "river/upstream/downstream", "time/weekday/weekend", "traffic/peak/off-peak", "trees/oak forest/elm forest",
    ],
)  # fmt: skip
def test_opposites_stay_apart_both_ways_in_any_taxonomy(case):
    attribute, *pair = case.split("/")
    for value, said in (pair, pair[::-1]):
        matcher = Matcher(Taxonomy.of({attribute: [value, "xylophone"]}, "here"))
        assert matcher.match(attribute, said).how == "new"


@heavy
def test_later_words_join_a_value_that_has_grown():
    matcher = Matcher(DEFAULT)
    matches = [matcher.match("scene", said) for said in ("Harbour", "harbor", "harbour")]
    assert [(match.value, match.how) for match in matches] == [("harbour", how) for how in ("new", "similar", "new")]
