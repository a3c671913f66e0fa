"""Text for the cards of generated and imported sets."""

import re


def escaped(text: object) -> str:
    """A user's or a model's words on one line, which Markdown must not take for links, pictures or HTML."""
    return re.sub(r"([\\`*\[\]<>#|&]|(?<!\w)_|_(?!\w))", r"\\\1", " ".join(str(text).split()))
