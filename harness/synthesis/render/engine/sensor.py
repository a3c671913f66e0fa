"""From radiance to a photograph: haze, optics, noise, tone and compression."""

import io
from dataclasses import dataclass

import numpy as np
from PIL import Image

from .arrays import Array, Colour
from .draws import Draws
from .filters import blur

_LUMA = np.array([0.3, 0.59, 0.11], np.float32)
_SHOULDER = 0.6  # highlights roll off above this
_SATURATES = 3.0  # a photosite clips here, which bounds how far a glint can bloom


@dataclass(frozen=True)
class Sensor:
    blur: float = 0.5  # pixels
    colour_blur: float = 0.8  # pixels; colour is resolved less well than brightness
    exposure: float = 1.0
    balance: Colour = (1.0, 1.0, 1.0)
    noise: float = 0.01  # standard deviation at full brightness
    gamma: float = 2.2  # higher lifts the shadows
    contrast: float = 1.0
    saturation: float = 1.0
    sharpening: float = 0.4
    quality: int = 88


def hazed(radiance: Array, colour: Colour, share: float | Array) -> Array:
    """Veil the image; `share` may differ from pixel to pixel, with distance for instance."""
    veiled: Array = radiance * np.float32(1 - share) + np.array(colour, np.float32) * np.float32(share)
    return veiled


def brightness(radiance: Array) -> float:
    """What a light meter reads: a mean that favours the bright parts, which must not burn out."""
    return float(np.sqrt(np.mean(np.minimum(radiance[::2, ::2] @ _LUMA, 1.5) ** 2)))


def expose(radiance: Array, sensor: Sensor, draws: Draws) -> Array:
    """8-bit RGB pixels."""
    light = radiance * (np.array(sensor.balance, np.float32) * sensor.exposure)
    light = np.clip(light, 0.0, _SATURATES)
    over = np.maximum(light - _SHOULDER, 0.0) / (1.08 - _SHOULDER)
    light = np.minimum(light, _SHOULDER) + (1.08 - _SHOULDER) * np.tanh(over)
    # Blurring halfway between linear and display values stands for optics followed by resampling.
    encoded = blur(light ** np.float32(0.7), sensor.blur) ** np.float32(1 / sensor.gamma / 0.7)
    # Shot noise grows as the root of the light, so it is nearly even once encoded.
    encoded += draws.bells(*encoded.shape).astype(np.float32) * sensor.noise
    luma = (encoded @ _LUMA)[..., None]
    chroma = blur(encoded - luma, sensor.colour_blur)
    luma += (luma - blur(luma, 0.6 + sensor.blur)) * sensor.sharpening
    graded = (luma - 0.5) * sensor.contrast + 0.5 + chroma * sensor.saturation
    pixels: Array = np.clip(graded * 255 + 0.5, 0, 255).astype(np.uint8)
    return pixels


def encode_jpeg(pixels: Array, quality: int) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=quality, optimize=True)
    return buffer.getvalue()
