"""The earth's size, which scoring needs without rasterio."""

import math

_EQUATOR_METRES, _ECCENTRICITY_SQUARED = 6_378_137.0, 0.00669437999014  # WGS 84


def metres_per_degree(latitude: float) -> tuple[float, float]:
    """Of longitude and of latitude."""
    squash = 1 - _ECCENTRICITY_SQUARED * math.sin(math.radians(latitude)) ** 2
    across = math.radians(_EQUATOR_METRES) / math.sqrt(squash)
    return across * math.cos(math.radians(latitude)), across * (1 - _ECCENTRICITY_SQUARED) / squash
