"""Rectangles and paths on the ground plane. Lengths are metres; angles are radians, anticlockwise from +x."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

Point = tuple[float, float]
QUARTER_TURN = math.pi / 2


class Rect(NamedTuple):
    """A rectangle, and a local frame: `u` runs along its length and `v` to the left of that."""

    x: float = 0.0
    y: float = 0.0
    angle: float = 0.0
    length: float = 0.0
    width: float = 0.0

    def at(self, u: float, v: float) -> Point:
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return self.x + u * cos - v * sin, self.y + u * sin + v * cos

    def local(self, x: float, y: float) -> Point:
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return (x - self.x) * cos + (y - self.y) * sin, (y - self.y) * cos - (x - self.x) * sin

    def part(self, u: float, v: float, length: float = 0.0, width: float = 0.0, turn: float = 0.0) -> "Rect":
        """A rectangle given in this one's frame."""
        return Rect(*self.at(u, v), self.angle + turn, length, width)

    def sized(self, length: float, width: float) -> "Rect":
        return Rect(self.x, self.y, self.angle, length, width)

    def grown(self, margin: float) -> "Rect":
        return self.sized(self.length + 2 * margin, self.width + 2 * margin)

    def turned(self) -> "Rect":
        """The same ground, with the frame a quarter turn on."""
        return Rect(self.x, self.y, self.angle + QUARTER_TURN, self.width, self.length)

    def corners(self) -> list[Point]:
        return [self.at(u * self.length / 2, v * self.width / 2) for u, v in ((-1, -1), (1, -1), (1, 1), (-1, 1))]

    def distance_to(self, x: float, y: float) -> float:
        """Zero inside the rectangle."""
        u, v = self.local(x, y)
        return math.hypot(max(abs(u) - self.length / 2, 0.0), max(abs(v) - self.width / 2, 0.0))

    def sides(self) -> list["Rect"]:
        """The four edges as rectangles of no width, each with the inside on its left."""
        corners = self.corners()
        return [between(start, end) for start, end in pairwise([*corners, corners[0]])]

    def cells(self, columns: int, rows: int) -> list["Rect"]:
        length, width = self.length / columns, self.width / rows
        return [
            self.part((column + 0.5 - columns / 2) * length, (row + 0.5 - rows / 2) * width, length, width)
            for column in range(columns)
            for row in range(rows)
        ]

    def grid(self, length: float, width: float) -> list["Rect"]:
        """Equal cells that fill the rectangle, each at least the given size if the rectangle is."""
        return self.cells(max(1, int(self.length / length)), max(1, int(self.width / width)))


def between(start: Point, end: Point, width: float = 0.0) -> Rect:
    angle = math.atan2(end[1] - start[1], end[0] - start[0])
    return Rect((start[0] + end[0]) / 2, (start[1] + end[1]) / 2, angle, math.dist(start, end), width)


class Path:
    """A polyline measured by distance from its start."""

    def __init__(self, points: Iterable[Point]) -> None:
        self.points = list(points)
        self.segments = [between(start, end) for start, end in pairwise(self.points)]
        self._starts = [0.0, *accumulate(segment.length for segment in self.segments)]
        self.length = self._starts[-1]

    @classmethod
    def traced(cls, curve: Callable[[float], Point], start: float, end: float, steps: int) -> "Path":
        return cls(curve(start + (end - start) * step / steps) for step in range(steps + 1))

    @classmethod
    def arc(cls, centre: Rect, radius: float, sweep: float = math.tau) -> "Path":
        """Anticlockwise around `centre`, starting in the direction that it faces."""
        return cls.traced(lambda turn: centre.at(radius * math.cos(turn), radius * math.sin(turn)), 0, sweep, 28)

    def at(self, distance: float, offset: float = 0.0) -> Rect:
        """The frame that faces along the path, `offset` to its left."""
        index = min(max(bisect_left(self._starts, distance) - 1, 0), len(self.segments) - 1)
        segment = self.segments[index]
        return segment.part(distance - self._starts[index] - segment.length / 2, offset)

    def every(self, step: float, offset: float = 0.0, start: float = 0.0) -> Iterator[Rect]:
        for index in range(int((self.length - start) / step) + 1):
            yield self.at(start + index * step, offset)

    def distance_to(self, x: float, y: float) -> float:
        return min(segment.distance_to(x, y) for segment in self.segments)

    def nearest(self, x: float, y: float) -> Rect:
        """The frame on the path that is closest to a point."""
        segment = min(self.segments, key=lambda segment: segment.distance_to(x, y))
        return segment.part(min(max(segment.local(x, y)[0], -segment.length / 2), segment.length / 2), 0)

    def shifted(self, offset: float) -> "Path":
        first, last = self.segments[0], self.segments[-1]
        middles = [segment.at(0, offset) for segment in self.segments]
        return Path([first.at(-first.length / 2, offset), *middles, last.at(last.length / 2, offset)])
