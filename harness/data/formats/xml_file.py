"""XML files, without the entities through which one could name other files or swell in memory."""

from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from harness.data.files import read_bytes
from harness.errors import InputError


class _WithoutDoctype(ElementTree.TreeBuilder):
    def doctype(self, name: str, pubid: str | None, system: str | None) -> None:
        raise ValueError("it has a DOCTYPE, which labels do not need")


def read_xml(path: Path) -> Element:
    content, parser = read_bytes(path), ElementTree.XMLParser(target=_WithoutDoctype())
    try:
        return ElementTree.fromstring(content.lstrip(), parser)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path}: cannot be read as XML ({error}). Fix it, or export it again as UTF-8.") from error


def numbers(place: str, fields: Iterable[tuple[str, str | None]]) -> list[float]:
    """Some tools write the decimal comma of their user's language."""
    values = []
    for name, text in fields:
        try:
            values.append(float((text or "").replace(",", ".").replace("_", " ")))
        except ValueError:
            problem = "has no" if text is None else f"has {text.strip()[:40]!r}, not a number, as its"
            raise InputError(f"{place}: {problem} {name}. Fix it.") from None
    return values
