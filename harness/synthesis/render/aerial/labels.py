"""Labels, measured from the same geometry that is drawn."""

import math
from collections.abc import Sequence

import numpy as np

from ..engine.arrays import Array
from ..engine.raster import rasterise
from ..engine.scene import BACKGROUND
from ..engine.view import View
from .layout.site import Vehicle
from .taxonomy import TILE_PX, VehicleLabel


def label_vehicles(vehicles: Sequence[Vehicle], view: View, casters: Array) -> tuple[VehicleLabel, ...]:
    """Vehicle `n` must be instance `n` of the view's scene. `casters` holds the triangle that shades each pixel."""
    seen, shaded_by = view.instance_mask(), view.scene.instances_of(casters)
    labels = (_label(vehicle, instance, view, seen, shaded_by) for instance, vehicle in enumerate(vehicles))
    return tuple(label for label in labels if label is not None)


def _label(vehicle: Vehicle, instance: int, view: View, seen: Array, shaded_by: Array) -> VehicleLabel | None:
    camera, scale = view.camera, view.camera.width / TILE_PX
    triangles = np.concatenate([part.triangles for part in vehicle.mesh], dtype=np.float32)
    points = camera.project(triangles.reshape(-1, 3))[:, :2]
    low, high = points.min(axis=0), points.max(axis=0)
    left, top = np.clip(np.floor(low), 0, camera.width).astype(int).tolist()
    right, bottom = np.clip(np.ceil(high), 0, camera.width).astype(int).tolist()
    alone = rasterise(triangles, camera.cropped(left, top, right - left, bottom - top)).triangle_ids != BACKGROUND
    if not alone.any():
        return None
    showing = seen[top:bottom, left:right] == instance
    shaders = shaded_by[top:bottom, left:right][showing]
    visible = round(min(int(showing.sum()) / int(alone.sum()), 1.0), 2)
    shadow = int(((shaders != BACKGROUND) & (shaders != instance)).sum()) / max(len(shaders), 1)
    x, y, width, height = (round(float(value) / scale, 1) for value in (*low, *(high - low)))
    inside = 0 <= x + width / 2 < TILE_PX and 0 <= y + height / 2 < TILE_PX
    footprint = vehicle.footprint
    tail, nose = camera.project(np.array([(*footprint.at(u, 0), 0.0) for u in (0, 1)]))
    heading = round(math.degrees(math.atan2(nose[0] - tail[0], tail[1] - nose[1])) % 360, 1) % 360
    ignored = vehicle.type == "other" or visible < 0.5 or not inside
    return VehicleLabel(
        (x, y, width, height), vehicle.type, vehicle.colour, heading, visible, round(shadow, 2), ignored
    )
