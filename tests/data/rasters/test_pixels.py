"""What a model is shown of a raster."""

import http.server
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import harness
from harness.errors import InputError
from harness.models.spec import REFERENCE_WEIGHTS
from tests.data.rasters.support import utm_grid, watching, write_coco, write_raster, write_scene
from tests.models.support import picture, red_onnx, texture
from tests.runs.support import boxes_in, evaluate, find_red, record

CAR = (20, 30, 40, 16)
heavy = pytest.mark.heavy


def deep(pixels, low=300, high=4000):
    return (low + pixels * ((high - low) / 255)).round().astype(np.uint16)


def scene(width=96, height=64):
    """With black and white in it, so that the right stretch gives these very pixels back."""
    pixels = texture(width, height)
    pixels[:2], pixels[-2:] = 0, 255
    return pixels


def shown(*rasters, options=None, **written):
    for row, pixels in enumerate(rasters):
        write_raster(f"data/{row}.tif", pixels, **written)
    write_coco("data/labels.json", {f"{row}.tif": [CAR] for row in range(len(rasters))})
    evaluate(watching(seen := []), overwrite=True, report=False, **options or {})
    return seen


def look():
    return record()["settings"]["rasters"]["0.tif"]


@heavy
@pytest.mark.parametrize("crs", [None, "EPSG:32633"])
def test_16_bits_from_300_to_4000_get_a_recorded_stretch(crs):
    np.testing.assert_array_equal(shown(deep(scene()), crs=crs), [scene()])
    assert look() == {"bands": [1, 2, 3], "stretch": [300, 4000], "scale": [1, 1]}


@heavy
@pytest.mark.parametrize("crs", [None, "EPSG:32633"])
@pytest.mark.parametrize("depth", [deep, np.asarray])
def test_four_bands_get_a_recorded_choice_and_near_infrared_masks_nothing(crs, depth):
    infrared = np.random.default_rng(0).integers(0, 256, (64, 96, 1), np.uint8)
    np.testing.assert_array_equal(shown(depth(np.dstack([scene(), infrared])), crs=crs), [scene()])
    assert look()["bands"] == [1, 2, 3]


@heavy
def test_a_grey_16_bit_tiff_from_pillow():
    Path("data").mkdir()
    Image.fromarray(deep(scene())[..., 0]).save("data/0.tif")
    write_coco("data/labels.json", {"0.tif": [CAR]})
    evaluate(watching(seen := []))
    np.testing.assert_array_equal(seen[0], scene()[..., [0, 0, 0]])
    assert look()["bands"] == [1]


@heavy
@pytest.mark.parametrize("stated_by", ["colorinterp", "descriptions"])
def test_bands_follow_what_the_file_says(stated_by):
    import rasterio

    names = ["blue", "green", "red", "undefined"]
    write_raster("data/0.tif", deep(scene()[..., [2, 1, 0, 0]]))
    with rasterio.open("data/0.tif", "r+") as raster:
        kinds = [rasterio.enums.ColorInterp[name] for name in names]
        setattr(raster, stated_by, kinds if stated_by == "colorinterp" else [name.title() for name in names])
    write_coco("data/labels.json", {"0.tif": [CAR]})
    evaluate(watching(seen := []))
    np.testing.assert_array_equal(seen, [scene()])
    assert look()["bands"] == [3, 2, 1]


@heavy
def test_bands_and_stretch_can_be_chosen_and_make_another_run():
    seen = shown(deep(scene()), options={"bands": "3,2,1", "stretch": (300, 7700)})
    assert np.abs(seen[0] - scene()[..., ::-1] / 2).max() < 0.6
    evaluate(find_red, overwrite=True)
    with pytest.raises(InputError, match="differs in its rasters' bands, stretch or resolution"):
        evaluate(find_red, bands="3,2,1")
    folders = {evaluate(find_red, out=None, **options).run for options in ({}, {"bands": 1}, {"stretch": "0,9"}, {})}
    assert len(folders) == 3


@heavy
def test_one_stretch_serves_every_window_of_a_scene_and_every_chip():
    pixels = scene(600, 64)
    pixels[:, 300:] //= 4
    windows = shown(deep(pixels), options={"tile": 300, "overlap": 0})
    np.testing.assert_array_equal(np.hstack(windows), pixels)
    np.testing.assert_array_equal(np.hstack(shown(*np.hsplit(deep(pixels), 2))), pixels)


@heavy
@pytest.mark.parametrize(("kind", "nodata"), [("float32", None), ("float32", -3e38), ("int16", -9999)])
def test_nodata_is_grey_and_stays_out_of_the_stretch(kind, nodata):
    values = (deep(scene()) / (10_000 if kind == "float32" else 1)).astype(kind)
    values[:, 48:] = np.nan if nodata is None else nodata
    (seen,) = shown(values, nodata=nodata)
    np.testing.assert_array_equal(seen[:, :48], scene()[:, :48])
    assert (seen[:, 48:] == 114).all()


@heavy
@pytest.mark.parametrize("value", [0, 4000, 65535])
def test_a_flat_raster_is_not_white(value):
    assert np.abs(shown(np.full((64, 96, 3), value, np.uint16))[0] - 127.5).max() < 1


@heavy
def test_a_palette_and_jpeg_2000():
    import rasterio

    write_raster("data/0.tif", picture(96, 64, [CAR])[..., :1] // 255)
    with rasterio.open("data/0.tif", "r+") as raster:
        raster.write_colormap(1, {0: (90, 90, 90), 1: (255, 0, 0)})
    write_raster("data/1.jp2", deep(picture(96, 64, [CAR])), driver="JP2OpenJPEG", reversible=True, quality=100)
    write_coco("data/labels.json", {"0.tif": [CAR], "1.jp2": [CAR]})
    evaluate(find_red)
    assert boxes_in() == [CAR, CAR]


@heavy
@pytest.mark.parametrize("metres", [0.04, 0.3])
def test_the_model_sees_its_resolution_and_boxes_return_in_the_rasters_pixels(metres):
    car = tuple(round(side / metres) for side in (21, 9, 4.8, 2.1))
    write_scene(picture(round(48 / metres), round(24 / metres), [car]), [car], grid=utm_grid(metres))
    seen = []
    result = evaluate(lambda image: seen.append(image.shape) or find_red(image), resolution=0.125)
    assert seen == [(192, 384, 3)]
    assert result.overall.ap50 == 1
    np.testing.assert_allclose(boxes_in(), [car], atol=0.25 / metres)


@heavy
@pytest.mark.parametrize(
    ("model", "options", "scale", "tile"),
    [
        ("reference", {}, 2, [512, 512]),
        (REFERENCE_WEIGHTS, {}, 2, [512, 512]),
        ("reference", {"resolution": "native", "model_args": {"imgsz": 256}, "protocol": "centre"}, 1, [256, 256]),
        (find_red, {}, 1, None),
    ],
)
def test_the_scale_and_tile_are_the_models_own_unless_chosen(model, options, scale, tile):
    write_scene(picture(96, 64), [CAR], grid=utm_grid(0.25))
    evaluate(model, report=False, **options)
    assert record()["settings"]["rasters"]["ortho.tif"]["scale"] == pytest.approx([scale] * 2, rel=1e-3)
    assert record()["settings"]["tile"] == tile


@heavy
def test_an_onnx_file_states_the_resolution_that_it_is_shown():
    write_scene(picture(96, 64, [CAR]), [CAR], grid=utm_grid(0.25))
    assert evaluate(red_onnx("red.onnx", shape=(1, 3, 256, 256), metres_per_px=0.1), report=False).overall.ap50 == 1
    assert record()["settings"]["rasters"]["ortho.tif"]["scale"] == pytest.approx([2.5, 2.5], rel=1e-3)
    with pytest.raises(InputError, match="'metres_per_px' is not a number above 0"):
        evaluate(red_onnx("red.onnx", metres_per_px=0))


@heavy
@pytest.mark.parametrize(("blank", "nodata", "is_noted"), [(0, None, True), (255, None, True), (0, 0, False)])
def test_a_collar_that_is_not_marked_as_nodata_gets_a_note(blank, nodata, is_noted):
    pixels = picture(96, 64, [CAR])
    pixels[:, -20:] = blank
    write_scene(pixels, [CAR], nodata=nodata)
    notes = evaluate(find_red, report=False).notes
    assert any(f"gdal_edit -a_nodata {blank} " in note for note in notes) == is_noted


@heavy
@pytest.mark.parametrize("scale", [(0.37, 0.37), (2.4, 1.2)])
def test_resampled_windows_fit_without_a_seam(scale, monkeypatch):
    from harness.data.rasters import pixels
    from harness.data.rasters.records import Look, Raster

    monkeypatch.setattr(pixels, "PIXELS_AT_ONCE", 2000)
    stored = texture(300, 200) // 2 + 64  # so that the filter's overshoot is never clipped
    path, raster = write_raster("a.tif", stored), Raster((300, 200), look=Look((1, 2, 3)))
    width, height = raster.size_at(scale)
    halves = [pixels.read_window(path, raster, (a, 0, b, height), scale) for a, b in ((0, 50), (50, width))]
    box = 0, 0, width / scale[0], height / scale[1]
    whole = Image.fromarray(stored).resize((width, height), Image.Resampling.BICUBIC, box)
    assert np.abs(np.hstack(halves).astype(int) - whole).max() <= 2  # each of two passes rounds


@heavy
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bands": "1,2"}, "--bands 1,2: give those of red, green and blue"),
        ({"bands": "0,1,2"}, "--bands 0,1,2: give"),
        ({"bands": "r,g,b"}, "--bands r,g,b: give"),
        ({"bands": [4, 3, 2]}, r"ortho\.tif: has no band 4, only 3"),
        ({"stretch": "9,1"}, "--stretch 9,1: give the values of black and white"),
        ({"stretch": "0,nan"}, "--stretch 0,nan: give"),
        ({"bands": 1, "stretch": "0,1,0,1,0,1"}, "--stretch takes one LOW,HIGH"),
        ({"resolution": "fine"}, "--resolution fine: give metres a pixel"),
        ({"resolution": 12.5}, "can be enlarged only 8 times or shrunk 64"),
    ],
)
def test_bad_options(options, message):
    write_scene(picture(96, 64), [CAR])
    with pytest.raises(InputError, match=message):
        evaluate(find_red, **options)


@heavy
def test_a_raster_without_georeferencing_is_resampled_only_from_a_stated_resolution():
    with pytest.raises(InputError, match=r"0\.tif: is not georeferenced.*--metres-per-px"):
        shown(deep(scene()), crs=None, options={"resolution": 0.125})
    (seen,) = shown(deep(scene()), crs=None, options={"resolution": 0.125, "metres_per_px": 0.25})
    assert seen.shape == (128, 192, 3)


@heavy
@pytest.mark.parametrize("share", [0.001, 0.6])
def test_a_cut_off_raster_is_refused(share):
    write_scene(texture(400, 300), [CAR])
    path = Path("data/ortho.tif")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=r"ortho\.tif: (cannot be read|is not georeferenced)"):
        evaluate(find_red)


@heavy
def test_no_file_makes_gdal_fetch_anything():
    import rasterio

    requests = []

    class Recorder(http.server.BaseHTTPRequestHandler):
        def parse_request(self):
            requests.append(self.raw_requestline)

    with http.server.HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"/vsicurl/http://127.0.0.1:{server.server_port}/a.tif"
        virtual = (
            '<VRTDataset rasterXSize="96" rasterYSize="64"><VRTRasterBand dataType="Byte" band="1"><SimpleSource>'
            f"<SourceFilename>{address}</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>"
        )
        write_scene(picture(96, 64, [CAR]), [CAR], nodata=0)
        for sidecar in ("ovr", "msk"):
            Path(f"data/ortho.tif.{sidecar}").write_text(virtual)
        assert evaluate(find_red, resolution=0.25).overall.labels == 1

        with rasterio.open(write_raster("pointer.tif", picture(96, 64)), "r+") as raster:
            raster.update_tags(ns="OVERVIEWS", OVERVIEW_FILE=address)
        with pytest.raises(InputError, match="points to another file"):
            evaluate(find_red, images="pointer.tif")
        Path("virtual.tif").write_text(virtual)
        with pytest.raises(InputError, match=r"virtual\.tif: cannot be read as a raster"):
            evaluate(find_red, images="virtual.tif")
        write_coco("remote.json", {address: [CAR]})
        with pytest.raises(InputError, match="Put the image there"):
            evaluate(find_red, data="remote.json", overwrite=True)
        text = Path("data/labels.geojson").read_text()
        for crs in (f'"{address[9:]}"', f'{{"type": "link", "properties": {{"href": "{address[9:]}"}}}}'):
            Path("data/labels.geojson").write_text(f'{{"crs": {crs}, {text[1:]}')
            with pytest.raises(InputError, match="is not a known code"):
                evaluate(find_red)
        server.shutdown()
    assert requests == []


def test_plain_tiffs_need_no_rasterio_and_others_give_the_install_line(monkeypatch):
    for name in [name for name in sys.modules if name.startswith("harness.data.rasters.")]:
        if name.rpartition(".")[2] in ("gdal", "bands", "places", "survey"):
            monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "rasterio", None)
    Path("data").mkdir()
    Image.fromarray(picture(96, 64, [CAR])).save("data/0.tif")
    write_coco("data/labels.json", {"0.tif": [CAR]})
    assert evaluate(find_red).overall.ap50 == 1
    assert "rasters" not in record()["settings"]
    with pytest.raises(InputError, match="--bands is for detection on TIFFs that"):
        evaluate(find_red, bands="3,2,1")
    assert harness.score("run", resamples=0).overall.km2 is None

    Image.fromarray(deep(scene())[..., 0]).save("data/0.tif")
    with pytest.raises(InputError, match=r'pip install -e "\.\[rasters\]"'):
        evaluate(find_red)
