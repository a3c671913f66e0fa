"""The features of a GeoJSON file: their vertices, their CRS and their properties."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np

from harness.data.formats.json_file import read_json
from harness.data.records import Flags, Floats, Ints
from harness.errors import InputError, listing

_HINT = "GeoJSON labels are a FeatureCollection of polygons or points. In QGIS, use Export, Save Features As."
_DEPTHS = {"Point": 0, "MultiPoint": 1, "LineString": 1, "MultiLineString": 2, "Polygon": 2, "MultiPolygon": 3}


class _Geometry(msgspec.Struct, gc=False):
    type: str
    coordinates: list[Any] = []
    geometries: list["_Geometry"] = []


class _Feature(msgspec.Struct, gc=False):
    geometry: _Geometry | None
    properties: dict[str, Any] | None = None


class _Crs(msgspec.Struct):
    type: str = ""
    properties: dict[str, Any] = {}


class _Collection(msgspec.Struct):
    features: list[_Feature]
    crs: _Crs | str | None = None


@dataclass(frozen=True)
class Features:
    """A row for each object: a feature, or one point of a MultiPoint."""

    path: Path
    crs: str | None
    """Its name, if the file gives one."""
    vertices: Floats
    starts: Ints
    """Row `i` has the vertices from `starts[i]` to `starts[i + 1]`."""
    numbers: list[int]
    """Each row's position among the file's features."""
    properties: list[dict[str, Any]]
    """With their names in lower case."""
    shapeless: int
    """How many features have no geometry."""

    @classmethod
    def read(cls, path: Path) -> Self:
        document: _Collection = read_json(path, _Collection, _HINT)
        shapes = [
            (number, shape)
            for number, feature in enumerate(document.features)
            for shape in _shapes(feature.geometry, f"{path}, at features[{number}]")
        ]
        numbers = [number for number, _ in shapes]
        given = (document.features[number].properties or {} for number in numbers)
        return cls(
            path,
            _crs_name(document.crs),
            np.vstack([np.empty((0, 2)), *(shape for _, shape in shapes)]),
            np.cumsum([0, *(len(shape) for _, shape in shapes)]),
            numbers,
            [{name.strip().casefold(): value for name, value in own.items()} for own in given],
            len(document.features) - len(set(numbers)),
        )

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def is_point(self) -> Flags:
        single: Flags = np.diff(self.starts) == 1
        return single

    def place(self, row: int) -> str:
        return f"{self.path}, at features[{self.numbers[row]}]"

    def property_names(self) -> list[str]:
        return list(dict.fromkeys(itertools.chain.from_iterable(self.properties)))

    def column(self, usual: Sequence[str], asked: str | None = None) -> list[Any] | None:
        """The property that was asked for, or else the first of the usual ones that has any value."""
        for name in [asked.strip().casefold()] if asked else usual:
            if any(own.get(name) not in (None, "") for own in self.properties):
                return [own.get(name) for own in self.properties]
        if asked and len(self):
            raise InputError(
                f"{self.path}: no feature has the property {asked!r}, only {listing(self.property_names())}. "
                "Pass one of them to --class-property."
            )
        return None


def _shapes(geometry: _Geometry | None, place: str) -> Iterator[Floats]:
    if geometry is None:
        return
    if geometry.type == "GeometryCollection":
        if members := [shape for member in geometry.geometries for shape in _shapes(member, place)]:
            yield np.vstack(members)
        return
    if geometry.type not in _DEPTHS:
        raise InputError(f"{place}: {geometry.type!r} is not a GeoJSON geometry. {_HINT}")
    positions: Any = [geometry.coordinates] if geometry.coordinates else []
    try:
        for _ in range(_DEPTHS[geometry.type]):
            positions = [inner for outer in positions for inner in outer]
        vertices = np.array([(x, y) for x, y, *_ in positions], np.float64).reshape(len(positions), 2)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{place}: the coordinates are not those of a {geometry.type}. Fix them.") from None
    if not np.isfinite(vertices).all():
        raise InputError(f"{place}: the coordinates must be finite numbers. Fix or remove the feature.")
    if len(vertices):
        yield from vertices[:, None] if geometry.type == "MultiPoint" else [vertices]


def _crs_name(crs: _Crs | str | None) -> str | None:
    """The 2008 specification named a CRS or linked to it, and its drafts gave a code."""
    if crs is None or isinstance(crs, str):
        return crs
    if "code" in crs.properties:
        return f"{crs.type}:{crs.properties['code']}"
    return str(crs.properties.get("name") or crs.properties.get("href") or "")
