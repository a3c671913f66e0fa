"""Finds the rasters among a data set's images."""

from harness.data.records import Dataset

RASTER_SUFFIXES = (".tif", ".tiff", ".jp2")


def with_rasters(data: Dataset) -> Dataset:
    """The data set with its rasters surveyed. Without any, neither Pillow nor rasterio is loaded."""
    rows = [row for row, file in enumerate(data.images.files) if file.lower().endswith(RASTER_SUFFIXES)]
    if not rows:
        return data
    from harness.data.rasters.header import needs_rasterio

    if not (rows := [row for row in rows if needs_rasterio(data.image_path(row))]):
        return data
    from harness.data.rasters.survey import surveyed

    return surveyed(data, rows)
