"""What the results of all tasks offer: JSON, a table, and a view in a notebook."""

from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

import msgspec

if TYPE_CHECKING:
    import pandas


class _Located(Protocol):
    where: dict[str, str]


S = TypeVar("S", bound=_Located)


class Document(msgspec.Struct):
    def to_dict(self) -> dict[str, Any]:
        """The document that `--json` prints."""
        document: dict[str, Any] = msgspec.json.decode(self.to_json())
        return document

    def to_json(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self), indent=2).decode()


class SlicedResult(Document, Generic[S], kw_only=True):
    if TYPE_CHECKING:  # subclasses declare these as fields, in the order of their JSON
        model: str = ""
        data: str
        overall: S
        slices: list[S]

    def slice(self, **where: str) -> S:
        """One slice, as in `result.slice(weather="snow")`."""
        for candidate in (self.overall, *self.slices):
            if candidate.where == where:
                return candidate
        raise KeyError(where)

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for the whole data set and for each slice."""
        import pandas

        return pandas.DataFrame(
            {"attribute": " × ".join(entry.where) or "overall", "value": " × ".join(entry.where.values()) or "all"}
            | self._columns(entry)
            for entry in (self.overall, *self.slices)
        )

    def __repr__(self) -> str:
        name, score = self._headline()
        shown = "undefined" if score is None else f"{score:.1%}"
        return f"<{type(self).__name__}: {self.model} on {self.data}, {name} {shown}, {len(self.slices)} slices>"

    def _repr_html_(self) -> str:
        table = self.to_pandas()[[len(entry.where) < 2 for entry in (self.overall, *self.slices)]]
        shares, counts = self._shown()
        table = table[["attribute", "value", *shares, *counts, "verdict"]]
        table = table.assign(**{name: table[name].astype(float) * 100 for name in shares}).fillna({"verdict": ""})
        return str(table.to_html(index=False, na_rep="", float_format="{:.1f}".format))

    def _columns(self, entry: S) -> dict[str, Any]:
        raise NotImplementedError

    def _headline(self) -> tuple[str, float | None]:
        raise NotImplementedError

    def _shown(self) -> tuple[list[str], list[str]]:
        """The columns that a notebook shows: those that are shares, and the others."""
        raise NotImplementedError
