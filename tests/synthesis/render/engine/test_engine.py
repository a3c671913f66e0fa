import math

import numpy as np
import pytest

from harness.synthesis.render.engine.arrays import unit
from harness.synthesis.render.engine.camera import orthographic, perspective
from harness.synthesis.render.engine.decal import Decal
from harness.synthesis.render.engine.filters import blur, shrink
from harness.synthesis.render.engine.ground import paint_ground
from harness.synthesis.render.engine.lighting import Light, shade
from harness.synthesis.render.engine.material import Material
from harness.synthesis.render.engine.mesh import Mesh, box, fan
from harness.synthesis.render.engine.plane import Path, Rect
from harness.synthesis.render.engine.scene import BACKGROUND, Scene
from harness.synthesis.render.engine.shadows import sky_openness, sun_shadows
from harness.synthesis.render.engine.surfaces import texture_view
from harness.synthesis.render.engine.view import View

GREY, RED = Material((0.5, 0.5, 0.5)), Material((0.8, 0.0, 0.0))
AREA = Rect(0, 0, 0, 20, 20)
FROM_ABOVE = orthographic(AREA, 100, 100)


def floor(size: float = 30.0) -> Mesh:
    return [fan([(x, y, 0.0) for x, y in Rect(0, 0, 0, size, size).corners()], GREY)]


def pillar(height: float, size: float = 4.0) -> Mesh:
    return [box(Rect(0, 0, 0, size, size), 0, height, RED)]


def test_an_orthographic_view_has_north_up_and_leans_with_height() -> None:
    assert np.allclose(FROM_ABOVE.project(np.array([[-10, 10, 0], [4, -2, 9]]))[:, :2], [[0, 0], [70, 60]])
    leaning = orthographic(AREA, 100, 100, lean=(0.2, 0.0))
    assert np.allclose(leaning.project(np.array([0, 0, 10]))[:2], [60, 50])


def test_a_perspective_view_spans_its_field_and_shrinks_with_distance() -> None:
    camera = perspective((0, 0, 2), (0, 10, 2), 60, 1280, 720)
    edge = 10 * math.tan(math.radians(30))
    points = camera.project(np.array([[edge, 10, 2], [edge, 20, 2], [0, 10, 3]]))
    assert np.allclose(points[:2, :2], [[1280, 360], [960, 360]])
    assert points[0, 2] < points[1, 2]
    assert points[2, 1] < 360


@pytest.mark.parametrize("tall", [0, 1])
def test_the_nearer_surface_wins_whatever_the_order(tall: int) -> None:
    meshes = [pillar(2, size=8)]
    meshes.insert(tall, pillar(5))
    view = View.of(Scene.of(meshes), FROM_ABOVE)
    mask = view.instance_mask()
    assert (mask == tall).sum() == 20 * 20
    assert (mask == 1 - tall).sum() == 40 * 40 - 20 * 20
    assert mask[0, 0] == BACKGROUND
    assert np.allclose(view.positions[50, 50], [0.1, -0.1, 5], atol=1e-4)


def test_ground_that_passes_behind_the_camera_ends_at_the_horizon() -> None:
    view = View.of(Scene.of([floor(20000)]), perspective((0, 0, 2), (0, 10, 2), 60, 64, 36))
    assert (view.instance_mask()[:18] == BACKGROUND).all()
    assert (view.instance_mask()[18:] == 0).all()
    assert np.allclose(view.positions[18:, :, 2], 0, atol=1e-2)


def test_shadows_fall_away_from_the_sun_and_name_their_caster() -> None:
    view = View.of(Scene.of([floor(), pillar(5)]), FROM_ABOVE)
    shadows = sun_shadows(view, unit((1, 0, 1)), 0.05)
    shaded = np.flatnonzero(shadows.lit[50] < 0.5)
    assert (shaded.min(), shaded.max()) == pytest.approx((15, 39), abs=1)
    assert view.scene.instances_of(shadows.casters)[50, 30] == 1
    assert (shadows.lit[:, 42:] == 1).all()


def test_the_foot_of_a_wall_sees_less_sky() -> None:
    openness = sky_openness(View.of(Scene.of([floor(), pillar(5)]), FROM_ABOVE), 0.2)
    assert openness[50, 50] == pytest.approx(1)
    assert openness[45:55, 38].mean() < 0.75 < openness[45:55, 5].mean()


def test_higher_layers_are_painted_over_lower_ones() -> None:
    decals = [Decal((Rect(5, 0, 0, 4, 4),), RED, layer=2), Decal((AREA.grown(1),), GREY, layer=1)]
    texels = paint_ground(decals, AREA, 0.2, (0.0, 0.0)).texels
    assert np.allclose(texels[50, [75, 25], :3], [RED.colour, GREY.colour])


def test_a_translucent_decal_mixes_with_what_is_under_it() -> None:
    decals = [Decal((AREA.grown(1),), GREY, layer=1), Decal((AREA.grown(1),), RED._replace(opacity=0.25), layer=1)]
    assert np.allclose(paint_ground(decals, AREA, 1.0, (0.0, 0.0)).texels[..., :3], [0.575, 0.375, 0.375])


def test_filters_keep_the_light_in_its_channel() -> None:
    image = np.zeros((8, 12, 3), np.float32)
    image[4, 7, 1] = 8
    blurred = blur(image, 0.7)
    assert np.allclose(blurred.sum(axis=(0, 1)), [0, 8, 0])
    assert 0 < blurred[3, 7, 1] == pytest.approx(blurred[4, 8, 1])
    assert shrink(image, 2)[2, 3].tolist() == [0, 2, 0]


def test_a_thing_in_the_air_is_shaded_against_a_backdrop() -> None:
    camera = perspective((0, -20, 2), (0, 0, 10), 60, 64, 36)
    view = View.of(Scene.of([[box(Rect(0, 0, 0, 4, 4), 9, 11, RED)]]), camera)
    light = Light((0.0, -0.6, 0.8), sun=(1.0, 1.0, 1.0), sky=(0.2, 0.2, 0.2), bounce=(0.1, 0.1, 0.1))
    surfaces = texture_view(view, view.scene.materials, paint_ground([], AREA, 1.0, (0.0, 0.0)), (0.0, 0.0))
    sunlit = sun_shadows(view, np.array(light.direction), 0.05).lit
    image = shade(view, surfaces, light, sunlit, sky_openness(view, 0.2), np.full((36, 64, 3), 0.7))
    assert np.allclose(image[0, 0], 0.7)
    assert image[17, 32, 0] > 0.4
    assert image[17, 32, 1] == 0


def test_a_path_is_measured_from_its_start() -> None:
    path = Path([(0, 0), (10, 0), (10, 10)])
    assert path.at(15, offset=2)[:3] == pytest.approx((8, 5, math.pi / 2))
    assert path.nearest(4, -3)[:2] == pytest.approx((4, 0))
    assert path.distance_to(13, 14) == pytest.approx(5)
