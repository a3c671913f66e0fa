"""What a camera sees at every pixel, before any colour or light."""

from dataclasses import dataclass

import numpy as np

from .arrays import Array, Vector
from .camera import Camera
from .jit import dot, grid_indices, inlined, kernel, normalised
from .raster import rasterise, transform
from .scene import BACKGROUND, Scene


@dataclass(frozen=True)
class View:
    scene: Scene
    camera: Camera
    triangle_ids: Array
    positions: Array
    normals: Array  # facing the camera

    @classmethod
    def of(cls, scene: Scene, camera: Camera) -> "View":
        ids, depth = rasterise(scene.triangles, camera)
        positions, normals = np.zeros((2, *ids.shape, 3), np.float32)
        inverse = np.linalg.inv(camera.matrix)
        _locate(scene.triangles, scene.normals, ids, depth, inverse, camera.eye, positions, normals)
        return cls(scene, camera, ids, positions, normals)

    def instance_mask(self) -> Array:
        return self.scene.instances_of(self.triangle_ids)

    def sample_points(self, step: int = 8) -> Array:
        """A thinned set of the visible points, enough to frame a shadow map."""
        points: Array = self.positions[::step, ::step][self.triangle_ids[::step, ::step] != BACKGROUND]
        return points.astype(np.float64) if len(points) else np.zeros((1, 3))


@inlined
def vector_at(vectors: Array, first: int, second: int) -> Vector:
    return (
        np.float64(vectors[first, second, 0]),
        np.float64(vectors[first, second, 1]),
        np.float64(vectors[first, second, 2]),
    )


@inlined
def store(vectors: Array, row: int, column: int, vector: Vector) -> None:
    vectors[row, column, 0], vectors[row, column, 1], vectors[row, column, 2] = vector


@inlined
def towards_eye(eye: Array, point: Vector) -> Vector:
    return eye[0] - point[0] * eye[3], eye[1] - point[1] * eye[3], eye[2] - point[2] * eye[3]


@inlined
def _minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inlined
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def _normal(triangles: Array, corner_normals: Array, index: int, point: Vector) -> Vector:
    origin = vector_at(triangles, index, 0)
    first, second = _minus(vector_at(triangles, index, 1), origin), _minus(vector_at(triangles, index, 2), origin)
    flat = _cross(first, second)
    a = vector_at(corner_normals, index, 0)
    if dot(a, a) == 0:
        return flat
    b, c = vector_at(corner_normals, index, 1), vector_at(corner_normals, index, 2)
    offset = _minus(point, origin)
    of_b, of_c = dot(_cross(offset, second), flat), dot(_cross(first, offset), flat)
    area = dot(flat, flat)
    weights = (1 - (of_b + of_c) / area, of_b / area, of_c / area)
    return dot(weights, (a[0], b[0], c[0])), dot(weights, (a[1], b[1], c[1])), dot(weights, (a[2], b[2], c[2]))


@kernel
def _locate(
    triangles: Array,
    corner_normals: Array,
    ids: Array,
    depth: Array,
    inverse: Array,
    eye: Array,
    positions: Array,
    normals: Array,
) -> None:
    for row, column in grid_indices(*ids.shape):
        index = ids[row, column]
        if index == BACKGROUND:
            continue
        x, y, z, w = transform(inverse, column + 0.5, row + 0.5, depth[row, column])
        point = (x / w, y / w, z / w)
        normal = _normal(triangles, corner_normals, index, point)
        side = 1.0 if dot(normal, towards_eye(eye, point)) >= 0 else -1.0
        store(positions, row, column, point)
        store(normals, row, column, normalised(normal[0] * side, normal[1] * side, normal[2] * side))
