"""A world flattened into arrays, ready to draw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .arrays import Array
from .material import Material
from .mesh import Mesh

BACKGROUND = -1


@dataclass(frozen=True)
class Scene:
    """Every array has one entry a triangle."""

    triangles: Array
    normals: Array  # zero where the triangle is flat
    tints: Array
    material_ids: Array
    instance_ids: Array
    materials: tuple[Material, ...]

    @classmethod
    def of(cls, instances: Sequence[Mesh]) -> "Scene":
        """Each mesh becomes the instance numbered by its position."""
        parts = [part for mesh in instances for part in mesh]
        counts = [len(part.triangles) for part in parts]
        triangles = np.concatenate([part.triangles for part in parts], dtype=np.float32)
        normals, tints = np.zeros_like(triangles), np.ones((len(triangles), 3), np.float32)
        start = 0
        for part, count in zip(parts, counts, strict=True):
            if part.normals is not None:
                normals[start : start + count] = part.normals
            if part.tints is not None:
                tints[start : start + count] = part.tints
            start += count
        materials: dict[Material, int] = {}
        material_ids = np.array([materials.setdefault(part.material, len(materials)) for part in parts], np.int32)
        instance_ids = np.array([index for index, mesh in enumerate(instances) for _ in mesh], np.int32)
        return cls(triangles, normals, tints, material_ids.repeat(counts), instance_ids.repeat(counts), (*materials,))

    def instances_of(self, triangle_ids: Array) -> Array:
        """Turn a map of triangles into an instance mask."""
        mask: Array = np.append(self.instance_ids, np.int32(BACKGROUND))[triangle_ids]
        return mask
