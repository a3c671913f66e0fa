"""The data set card as the Hub gets it, with the pictures and files that it links."""

import re
from pathlib import Path
from urllib.parse import unquote

import yaml  # type: ignore[import-untyped, unused-ignore]
from huggingface_hub import DatasetCard

from harness.data.benchmark import CARD_FILE, Benchmark
from harness.data.catalogue import shipped
from harness.data.files import read_text
from harness.data.hub.failures import explained
from harness.data.hub.layout import SHARD_FOLDER
from harness.errors import InputError

_PICTURE = re.compile(r"""(?:!\[[^\]]*\]\(|(?<!\\)<img\s[^>]*?src=["'])([^\s)"']+)""")
_LINK = re.compile(r"(?<!\\)\]\(([^\s)]+)\)")


def card_files(benchmark: Benchmark) -> dict[str, Path | bytes]:
    """By their path in the repository. The Hub has approved the card's metadata."""
    own, splits = benchmark.folder / CARD_FILE, benchmark.manifest.splits
    path = own if own.is_file() else shipped("datasets_cards") / f"{benchmark.manifest.name}.md"
    if not path.is_file():
        raise InputError(f"{path}: no such file. Write the card there or in {own}, with the Hub's YAML front matter.")
    text = read_text(path)
    try:
        card = DatasetCard(text)
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise InputError(f"{path}: the front matter cannot be read ({error}). Fix the YAML.") from error
    data_files = [{"split": split, "path": f"{SHARD_FOLDER}/{split}-*"} for split in splits]
    card.data["configs"] = [{"config_name": "default", "data_files": data_files}]
    linked = _pictures(path, card.text) | (_documents(path, card.text) if path == own else {})
    with explained(str(path)):
        card.validate()
    return {**linked, CARD_FILE: card.content.encode()}


def _pictures(card: Path, text: str) -> dict[str, Path]:
    links = [Path(link) for link in _PICTURE.findall(text) if ":" not in link]
    for link in links:
        if link.is_absolute() or ".." in link.parts or not (card.parent / link).is_file():
            raise InputError(f"{card}: links the picture {link}, which is not in its folder. Put it there.")
    return {link.as_posix(): card.parent / link for link in links}


def _documents(card: Path, text: str) -> dict[str, Path]:
    """Files of the benchmark's folder that its card links, such as a licence."""
    folder, links = card.parent.resolve(), (Path(unquote(link)) for link in _LINK.findall(text))
    files = ((folder / link).resolve() for link in links if (folder / link).is_file())
    return {file.relative_to(folder).as_posix(): file for file in files if file.is_relative_to(folder)}
