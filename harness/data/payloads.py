"""The payload task's vocabulary."""

DRONE, BIRD, GUN = "drone", "bird", "gun"
KINDS = ("bag", "box", "camera", GUN, "tank", "other")
HELD_OUT = (GUN,)
SEEN_KINDS = tuple(kind for kind in KINDS if kind not in HELD_OUT)
UNNAMED = "payload"
"""The class of a payload whose kind is not told."""
CLASSES = (DRONE, BIRD, *KINDS)

SYNONYMS = {
    "bag": "bag sack backpack rucksack knapsack duffel duffle handbag pouch satchel tote purse sandbag holdall",
    "box": "box package parcel carton crate case suitcase briefcase container cooler packet toolbox bin",
    "camera": "camera gimbal camcorder dslr gopro lens cam webcam",
    GUN: "gun rifle pistol firearm weapon handgun shotgun carbine revolver machinegun ak47",
    "tank": "tank canister cylinder jerrycan barrel drum sprayer reservoir bottle jug keg",
    "other": "loudspeaker speaker megaphone searchlight spotlight floodlight lifebuoy buoy lifering coil banner "
    "bucket basket sensor lidar radar tyre tire cone pipe",
}
"""Everyday words for each kind, in the singular. Scores depend on them: see `captions.PARSER_VERSION`."""
KIND_OF_WORD = {word: kind for kind, words in SYNONYMS.items() for word in words.split()}
DRONE_WORDS = frozenset({DRONE, "uav", "uas", "quadcopter", "quadrotor", "multirotor", "hexacopter", "octocopter"})
PAYLOAD_WORDS = frozenset({UNNAMED, "cargo", "load", "freight"})

_PHRASES = {"other": "some other payload", UNNAMED: "a payload"}

PROMPT = "What is the drone carrying?"


def caption_for(kind: str | None) -> str:
    """The caption that a model is taught for a payload of this kind, or for none."""
    if kind is None:
        return "a drone with no visible payload"
    return f"a drone carrying {_PHRASES.get(kind, f'a {kind}')}"
