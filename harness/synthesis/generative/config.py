"""The file that `harness data generate` follows."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import msgspec
from msgspec import Meta, field

from harness.data.benchmark import Word
from harness.data.files import expanded, write_whole
from harness.data.formats.toml_file import decode_toml_file
from harness.data.records import Rules
from harness.errors import InputError, listing
from harness.models.detector import LEAST_TILE
from harness.models.droneground import Stage
from harness.synthesis.generative.calls import Pacing
from harness.synthesis.generative.matching import ENCODER, THRESHOLD
from harness.synthesis.generative.prompts import Objects, Templates
from harness.synthesis.generative.taxonomy import STARTER, Taxonomy

MOST_IMAGES = 100_000
MOST_SIDE = 2048
"""Larger images are shrunk to this, at which a PNG fits in one request to Gemini."""
REVIEW = "review"
"""The field of a label that holds its review state."""

_Share = Annotated[float, Meta(ge=0, le=1)]
_NOT_IN_THE_RECIPE = ("description", "licence", "out", "work", "device", "calls")
_Folder = Annotated[str, Meta(pattern=r"^[^\x00-\x1f]+\Z")]
_SECRET = re.compile(r"(^|[_-])(api_?key|key|token|secret|password)$", re.IGNORECASE)


class Table(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    """A misspelt key is refused, not ignored."""


class Model(Stage):
    paid: bool = False
    """Whether a `python:` model's calls count against the budget, and run at once as Gemini's do."""

    def __post_init__(self) -> None:
        if secret := next(filter(_SECRET.search, self.args), None):
            raise ValueError(f"`args.{secret}` would be published with the set: read it from the environment instead")
        if self.backend == "gemini" and (own := sorted(set(self.args) & set(Pacing.__struct_fields__))):
            raise ValueError(f"`{own[0]}` belongs in [calls], not in `args`")

    @property
    def backend(self) -> str:
        return self.model.partition(":")[0].lower()

    @property
    def is_paid(self) -> bool:
        return self.paid or self.backend == "gemini"


class Annotator(Model):
    name: str | None = None
    least_score: _Share = 0.25
    class_map: dict[str, str] = {}  # noqa: RUF012
    tile: Annotated[int, Meta(ge=LEAST_TILE)] | Literal["auto", "on", "off"] = "auto"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.is_paid or self.answers_in_words:  # each tile would be a call that the budget does not see
            if self.tile not in ("auto", "off"):
                raise ValueError("a paid or language model sees each image whole: remove `tile`")
            self.tile = "off"

    @property
    def title(self) -> str:
        return self.name or self.model

    @property
    def answers_in_words(self) -> bool:
        return self.backend in ("gemini", "vlm")


class Matching(Table):
    encoder: str = ENCODER
    threshold: Annotated[float, Meta(gt=0, le=1)] = THRESHOLD


class Merging(Table):
    overlap: Annotated[float, Meta(gt=0, le=1)] = 0.5
    least_votes: Annotated[int, Meta(ge=1)] = 1


class Config(Table, kw_only=True):
    name: Word
    version: Word = "v1"
    description: str = ""
    licence: Word = "other"
    out: _Folder | None = None
    work: _Folder | None = None
    images: Annotated[int, Meta(ge=1, le=MOST_IMAGES)]
    edits: Annotated[int, Meta(ge=0, le=MOST_IMAGES)] = 0
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    size: Annotated[int, Meta(ge=LEAST_TILE, le=MOST_SIDE)] | None = None
    device: str = "auto"
    taxonomy: dict[str, Any]
    objects: Objects
    prompts: Templates = field(default_factory=Templates)
    writer: Model | None = None
    generator: Model
    editor: Model | None = None
    reader: Model
    annotators: Annotated[list[Annotator], Meta(min_length=1, max_length=16)]
    matching: Matching = field(default_factory=Matching)
    merging: Merging = field(default_factory=Merging)
    calls: Pacing = field(default_factory=Pacing)
    rules: Rules = field(default_factory=Rules)

    def __post_init__(self) -> None:
        if self.edits and not self.editor:
            raise ValueError("`edits` needs an [editor]")
        if len({one.title for one in self.annotators}) < len(self.annotators):
            raise ValueError("two [[annotators]] have the same model: give each a `name`")
        if self.merging.least_votes > len(self.annotators):
            raise ValueError("`merging.least_votes` is above the number of [[annotators]]")

    def recipe(self) -> bytes:
        """As JSON, all that decides what the set holds."""
        facts = {key: one for key, one in msgspec.to_builtins(self).items() if key not in _NOT_IN_THE_RECIPE}
        return msgspec.json.format(msgspec.json.encode(facts))


@dataclass(frozen=True)
class Job:
    """A checked config. Its paths start from its own folder."""

    file: Path
    config: Config
    taxonomy: Taxonomy
    out: Path
    work: Path

    @classmethod
    def read(cls, file: Path, budget: int | None = None) -> Self:
        if not file.exists():
            raise InputError(f"{file}: no such file. To write a starter config there, add --init.")
        try:
            config: Config = decode_toml_file(file, Config)
        except msgspec.DecodeError as error:
            raise InputError(f"{file}: {_explained(str(error))}. docs/generate.md describes the file.") from error
        if budget is not None:
            if budget < 0:
                raise InputError(f"--budget must be at least 0, not {budget}.")
            config.calls = msgspec.structs.replace(config.calls, budget=budget)
        taxonomy = Taxonomy.of(config.taxonomy, f"{file}, [taxonomy]")
        config.prompts.check(taxonomy.names, f"{file}, [prompts]")
        _check_rules(config.rules, taxonomy.names, f"{file}, [rules]")
        out, work = (
            file.parent / expanded(given or default)
            for given, default in (
                (config.out, f"{config.name}/{config.version}"),
                (config.work, f"{config.name}.work"),
            )
        )
        if work.resolve().is_relative_to(out.resolve()) or out.resolve().is_relative_to(work.resolve()):
            raise InputError(
                f"{file}: of `work` ({work}) and `out` ({out}), one lies in the other. Give each its own folder."
            )
        return cls(file, config, taxonomy, out, work)

    @property
    def journal(self) -> Path:
        return self.work / "journal.sqlite"

    @property
    def title(self) -> str:
        return f"{self.config.name}@{self.config.version}"


def in_config_terms(complaint: str) -> str:
    """The adapters word their complaints for the command line."""
    words = complaint.replace("--model-arg ", "args.").replace("--model ", "").replace("--model", "`model`")
    return words.replace("--class-map", "`class_map`")


def write_starter(file: str | Path) -> None:
    """A config with the aerial paper's taxonomy, and Gemini in every role."""
    if Path(file).exists():
        raise InputError(f"{file}: already exists. Choose another name.")
    write_whole(Path(file), STARTER.read_bytes())


def _explained(complaint: str) -> str:
    """Adds what would have been accepted, which msgspec leaves out."""
    kind: Any = msgspec.inspect.type_info(Config)
    for key in re.findall(r"\.(\w+)", complaint.partition(" - at `$")[2]):
        kind = next((one.type for one in getattr(kind, "fields", ()) if one.name == key), None)
        kind = getattr(kind, "types", [getattr(kind, "item_type", kind)])[0]  # of an optional table, or a list of them
    complaint = complaint.replace("`$.", "`")
    if isinstance(kind, msgspec.inspect.StructType) and "unknown field" in complaint:
        return f"{complaint}. The keys there are: {listing((one.name for one in kind.fields), 30)}"
    if isinstance(kind, msgspec.inspect.LiteralType):
        return f"{complaint}. Choose among: {listing(kind.values)}"
    if kind == msgspec.inspect.type_info(Word):
        return f"{complaint.rpartition(' - at ')[2]} must be one word in quotes, of letters, digits and _.+-"
    return complaint


def _check_rules(rules: Rules, attributes: list[str], place: str) -> None:
    for key in ("crossing", "twins", "by_recall", "objects"):
        known = [REVIEW] if key == "objects" else attributes
        if unknown := [name for name in getattr(rules, key) or () if name not in known]:
            raise InputError(f"{place}: `{key}` names {unknown[0]!r}. Choose among: {listing(known)}.")
    for key in ("cap", "metres_per_px"):
        if (value := getattr(rules, key)) is not None and not 0 < value < float("inf"):
            raise InputError(f"{place}: `{key}` must be above 0, not {value}.")
