"""What drones and payloads are made of."""

from ...engine.arrays import srgb
from ...engine.material import Material

COLOURS = (0x2A2B2E, 0x2A2B2E, 0x5E6268, 0x565E3C, 0xA8946C, 0xE4E2DA, 0xB82E26, 0xE07A20, 0x2D559A, 0xDDBB30, 0x2F7048)
NATURAL = (0xB8935F, 0xA57C4C, 0xC7A877, 0x8C6A45, 0xDDD8CA)


def plastic(code: int, gloss: float = 0.55) -> Material:
    return Material(srgb(code), mottle=0.04, gloss=gloss)


def cloth(code: int) -> Material:
    return Material(srgb(code), mottle=0.13, grain=0.07)


def metal(code: int) -> Material:
    return Material(srgb(code), mottle=0.07, gloss=0.8, metallic=0.45)


CARBON, RUBBER, GLASS = plastic(0x2A2B2E, 0.6), plastic(0x232324, 0.15), plastic(0x101828, 1.6)
STEEL, GUNMETAL, PAPER = metal(0xB4B7BB), metal(0x4A4D52), plastic(0xECEAE2, 0.1)
BRASS = metal(0xB8964A)
