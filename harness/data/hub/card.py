"""The data set card as the Hub gets it, with the pictures that it links."""

import re
from collections.abc import Iterable
from pathlib import Path

import yaml  # type: ignore[import-untyped, unused-ignore]
from huggingface_hub import DatasetCard

from harness.data.catalogue import shipped
from harness.data.files import read_text
from harness.data.hub.failures import explained
from harness.data.hub.layout import CARD_FILE, SHARD_FOLDER
from harness.errors import InputError

_PICTURE = re.compile(r"""(?:!\[[^\]]*\]\(|<img\s[^>]*?src=["'])([^\s)"']+)""")


def card_files(name: str, splits: Iterable[str]) -> dict[str, Path | bytes]:
    """By their path in the repository. The Hub has approved the card's metadata."""
    path = shipped("datasets_cards") / f"{name}.md"
    if not path.is_file():
        raise InputError(f"{path}: no such file. Write the data set's card there, with the Hub's YAML front matter.")
    text = read_text(path)
    try:
        card = DatasetCard(text)
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise InputError(f"{path}: the front matter cannot be read ({error}). Fix the YAML.") from error
    data_files = [{"split": split, "path": f"{SHARD_FOLDER}/{split}-*"} for split in splits]
    card.data["configs"] = [{"config_name": "default", "data_files": data_files}]
    pictures = _pictures(path, card.text)
    with explained(str(path)):
        card.validate()
    return {**pictures, CARD_FILE: card.content.encode()}


def _pictures(card: Path, text: str) -> dict[str, Path]:
    links = [Path(link) for link in _PICTURE.findall(text) if ":" not in link]
    for link in links:
        if link.is_absolute() or ".." in link.parts or not (card.parent / link).is_file():
            raise InputError(f"{card}: links the picture {link}, which is not in its folder. Put it there.")
    return {link.as_posix(): card.parent / link for link in links}
