import hashlib
import io
import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from harness.synthesis.render.aerial.labels import label_vehicles
from harness.synthesis.render.aerial.layout.site import Vehicle
from harness.synthesis.render.aerial.taxonomy import TILE_PX, Layout, Tile, VehicleLabel
from harness.synthesis.render.aerial.tiles import render_tiles
from harness.synthesis.render.engine.arrays import Array, unit
from harness.synthesis.render.engine.camera import orthographic
from harness.synthesis.render.engine.material import BLACK, Material
from harness.synthesis.render.engine.mesh import Mesh, box
from harness.synthesis.render.engine.plane import Rect
from harness.synthesis.render.engine.scene import Scene
from harness.synthesis.render.engine.shadows import sun_shadows
from harness.synthesis.render.engine.view import View

LAYOUT = Layout(2**63 - 5, "residential", 9, False)
CONDITIONS = [("summer", "sunny"), ("winter", "cloudy"), ("summer", "snowy"), ("winter", "dry")]


@pytest.fixture(scope="module")
def twins() -> list[Tile]:
    return render_tiles(LAYOUT, CONDITIONS)


def pixels(tile: Tile) -> Array:
    return np.asarray(Image.open(io.BytesIO(tile.jpeg)), dtype=float)


def run(code: str) -> str:
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.strip()


def test_a_tile_is_the_same_alone_in_another_process(twins: list[Tile]) -> None:
    digest = run(
        "import hashlib; from harness.synthesis.render.aerial.tiles import Layout, render_tiles;"
        f"print(hashlib.sha256(repr(render_tiles({LAYOUT!r}, {CONDITIONS[-1:]})[0]).encode()).hexdigest())"
    )
    assert digest == hashlib.sha256(repr(twins[-1]).encode()).hexdigest()


def test_the_taxonomy_and_draws_load_without_the_compiler() -> None:
    modules = "harness.synthesis.render.aerial.taxonomy, harness.synthesis.render.engine.draws"
    assert run(f"import sys, {modules}; print('numba' in sys.modules)") == "False"


def test_twins_keep_their_vehicles_and_change_their_pixels(twins: list[Tile]) -> None:
    kept = {tuple(replace(label, visible=0, shadow=0, ignored=False) for label in tile.vehicles) for tile in twins}
    assert len(kept) == 1
    assert len({tile.jpeg for tile in twins}) == len(twins)
    assert pixels(twins[0]).shape == (TILE_PX, TILE_PX, 3)
    assert pixels(twins[2]).mean() > pixels(twins[0]).mean() + 20


def test_the_count_is_of_centres_in_the_tile(twins: list[Tile]) -> None:
    boxes = [label.xywh for label in twins[0].vehicles if label.type != "other"]
    assert sum(0 <= x + w / 2 < TILE_PX and 0 <= y + h / 2 < TILE_PX for x, y, w, h in boxes) == LAYOUT.vehicles


def test_nothing_is_in_shadow_under_cloud(twins: list[Tile]) -> None:
    assert {label.shadow for label in twins[1].vehicles} == {0.0}


def test_labels_sit_on_the_vehicles() -> None:
    """Paint shows through the middle of a box and along its heading, so every white car outshines every black one."""
    (tile,) = render_tiles(Layout(3, "desert", 15, False), [("summer", "cloudy")])
    image = pixels(tile).mean(axis=2)

    def spines(colour: str) -> list[float]:
        return [spine(image, label) for label in tile.vehicles if not label.ignored and label.colour == colour]

    assert min(spines("white")) > 1.5 * max(spines("black"))


def spine(image: Array, label: VehicleLabel) -> float:
    x, y, width, height = label.xywh
    steps, heading = np.arange(-10, 11), math.radians(label.heading)
    rows = np.clip(y + height / 2 - steps * math.cos(heading), 0, TILE_PX - 1).astype(int)
    columns = np.clip(x + width / 2 + steps * math.sin(heading), 0, TILE_PX - 1).astype(int)
    return float(np.quantile(image[rows, columns], 0.75))


def label_of(footprint: Rect, scenery: Mesh) -> tuple[VehicleLabel, ...]:
    vehicle = Vehicle([box(footprint, 0, 1, Material(BLACK))], footprint, "car", "brick", "black")
    view = View.of(Scene.of([vehicle.mesh, scenery]), orthographic(Rect(0, 0, 0, 48, 48), TILE_PX, TILE_PX))
    return label_vehicles([vehicle], view, sun_shadows(view, unit((1, 0, 1)), 0.05).casters)


def test_a_label_measures_box_heading_cover_and_shadow() -> None:
    canopy = [box(Rect(2, 0, 0, 2, 4), 1.9, 2, Material(BLACK))]
    (label,) = label_of(Rect(0, 0, 0, 4, 2), canopy)
    assert (label.xywh, label.heading, label.visible, label.ignored) == ((176, 184, 32, 16), 90, 0.75, False)
    assert label.shadow == pytest.approx(1 / 3, abs=0.05)


def test_hidden_and_straddling_vehicles_are_ignored_and_distant_ones_dropped() -> None:
    canopy = [box(Rect(1, 0, 0, 4, 4), 1.9, 2, Material(BLACK))]
    assert [label.ignored for label in label_of(Rect(0, 0, 0, 4, 2), canopy)] == [True]
    assert [(label.ignored, label.visible) for label in label_of(Rect(25, 0, 0, 4, 2), canopy)] == [(True, 1.0)]
    assert label_of(Rect(30, 0, 0, 4, 2), canopy) == ()


def test_an_unknown_condition_is_refused() -> None:
    with pytest.raises(ValueError, match="foggy"):
        render_tiles(LAYOUT, [("summer", "foggy")])


def test_crowns_partly_cover_some_cars_but_hide_few() -> None:
    tiles = [render_tiles(Layout(seed, "forest", 15, False), [("summer", "sunny")])[0] for seed in range(3)]
    visible = np.array([label.visible for tile in tiles for label in tile.vehicles])
    assert (visible < 0.95).mean() > 0.15 > (visible < 0.5).mean()
