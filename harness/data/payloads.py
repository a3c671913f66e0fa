"""The payload task's vocabulary, and what a data set's labels say about each drone."""

DRONE, BIRD, GUN = "drone", "bird", "gun"
KINDS = ("bag", "box", "camera", GUN, "tank", "other")
HELD_OUT = (GUN,)
SEEN_KINDS = tuple(kind for kind in KINDS if kind not in HELD_OUT)
UNNAMED = "payload"
"""The class of a payload whose kind is not told."""
CLASSES = (DRONE, BIRD, *KINDS)

PROMPT = "What is the drone carrying?"


def caption_for(kind: str | None) -> str:
    """The caption that a model is taught for a payload of this kind, or for none."""
    if kind is None:
        return "a drone with no visible payload"
    return f"a drone carrying {dict(other='an object', payload='a payload').get(kind, f'a {kind}')}"
