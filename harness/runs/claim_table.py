"""The rows of a run's table that hold claims. They have a caption and no class."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from harness.data.claims import HEAT_SIDE, Claim, Heat
from harness.runs.answer import Answer

_BOX = ("x", "y", "width", "height")
_TEXT = pa.dictionary(pa.int32(), pa.string())
_SCHEMA = pa.schema(
    {
        "image": _TEXT,
        **dict.fromkeys([*_BOX, "score"], pa.float32()),
        "image_digest": pa.string(),
        "cut_at": pa.float32(),
        "caption": pa.string(),
        "points": pa.list_(pa.float32()),
        "heat_window": pa.list_(pa.int32()),
        "heat": pa.binary(),
    }
)


def claim_rows(answers: Sequence[Answer]) -> pa.Table:
    rows = [
        {
            "image": answer.file,
            **dict(zip(_BOX, claim.box or (), strict=False)),
            "score": claim.score,
            "image_digest": answer.digest,
            "cut_at": answer.cut_at,
            "caption": claim.caption.encode(errors="replace").decode(),
            "points": None if claim.points is None else claim.points.ravel().tolist(),
            "heat_window": claim.heat and claim.heat.window,
            "heat": claim.heat and claim.heat.levels.tobytes(),
        }
        for answer in answers
        for claim in answer.claims
    ]
    return pa.Table.from_pylist(rows, _SCHEMA)


def read_claims(table: pa.Table) -> dict[str, list[Claim]]:
    """By file name. Raises `ValueError` or `TypeError` on rows that were not written as above."""
    claims: dict[str, list[Claim]] = {}
    if "caption" not in table.column_names:
        return claims
    for row in table.filter(table["caption"].is_valid()).to_pylist():
        box = None if row["x"] is None else (row["x"], row["y"], row["width"], row["height"])
        points = None if row["points"] is None else np.array(row["points"], np.float64).reshape(-1, 2)
        if not np.isfinite([*(box or ()), row["score"], *(row["points"] or ())]).all():
            raise ValueError("a claim has a number that is not finite")
        heat = None
        if row["heat"]:
            heat = Heat(tuple(row["heat_window"]), np.frombuffer(row["heat"], np.uint8).reshape(HEAT_SIDE, HEAT_SIDE))
        claims.setdefault(row["image"], []).append(Claim(row["caption"], box, row["score"], points, heat))
    return claims
