"""`tag`: attributes for images that have none."""

from collections.abc import Mapping
from pathlib import Path

import msgspec

from harness.api.sources import AnyPath, as_texts
from harness.data.formats.toml_file import decode_toml_file
from harness.data.progress import Progress
from harness.errors import InputError
from harness.models.detector import Request
from harness.synthesis.generative.matching import ENCODER, THRESHOLD, Matcher
from harness.synthesis.generative.tagging import Tags, tag_images
from harness.synthesis.generative.taxonomy import DEFAULT, Taxonomy


def tag(
    images: AnyPath,
    *,
    model: str,
    out: AnyPath = "attributes.csv",
    taxonomy: AnyPath | Mapping[str, object] | None = None,
    model_args: Mapping[str, object] | None = None,
    device: str = "auto",
    encoder: str = ENCODER,
    similarity: float = THRESHOLD,
    budget: int | None = None,
    dry_run: bool = False,
    overwrite: bool = False,
    quiet: bool = False,
) -> Tags:
    """Have a model give each image a scene, season and weather, and write them as a sheet. A repeated call resumes.

    `images` is a folder or a label file. `taxonomy` is a TOML file with a `[taxonomy]` table, or such a table.

    >>> tags = tag("images", model="gemini:gemini-2.5-flash", out="attributes.csv", budget=500)
    >>> evaluate("best.pt", data="labels.json", attributes=tags.out)

    If the budget is spent or calls fail, the sheet has the finished images and `.stopped` says why.
    Raises `InputError` on bad input.
    """
    request = Request("", as_texts(model_args), device)
    matcher = Matcher(_taxonomy(taxonomy), encoder, similarity)
    return tag_images(Path(images), model, Path(out), request, matcher, budget, dry_run, overwrite, Progress(quiet))


def _taxonomy(given: AnyPath | Mapping[str, object] | None) -> Taxonomy:
    if given is None:
        return DEFAULT
    if isinstance(given, Mapping):
        return Taxonomy.of(given, "taxonomy")
    try:
        document: dict[str, object] = decode_toml_file(Path(given))
    except msgspec.DecodeError as error:
        raise InputError(f"{given}: {error}. Write it as TOML.") from error
    if not isinstance(table := document.get("taxonomy"), dict):
        raise InputError(f'{given}: has no [taxonomy] table. Add one, with lines such as season = ["wet", "dry"].')
    return Taxonomy.of(table, f"{given}, [taxonomy]")
