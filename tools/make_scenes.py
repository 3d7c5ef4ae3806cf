"""Writes the generated files of examples/render: the field of spheres, and a vase with its glaze."""

import math
import random
import struct
import zlib
from collections.abc import Callable
from pathlib import Path

FOLDER = Path(__file__).parent.parent / "examples/render"
MADE = "# Written by tools/make_scenes.py."
STAGE = """
[camera]
from = [13, 2, 3]
at = [0, 0, 0]
fov = 20
aperture = 0.1
focus = 10

[sky]
bottom = [1, 1, 1]
top = [0.5, 0.7, 1]

[image]
size = "1200x800"
samples = 100
"""


def spheres() -> str:
    """The classic arrangement from Shirley's Ray Tracing in One Weekend."""
    draw = random.Random(5).random
    balls: list[tuple[tuple[float, ...], float, str]] = [
        ((0, -1000, 0), 1000, "color = 0.5"),
        ((0, 1, 0), 1, 'type = "glass"'),
        ((-4, 1, 0), 1, "color = [0.4, 0.2, 0.1]"),
        ((4, 1, 0), 1, 'type = "metal", color = [0.7, 0.6, 0.5]'),
    ]
    for cell in range(22 * 22):
        x = z = 0.0
        while min(math.hypot(x - big, z) for big in (-4, 0, 4)) < 0.9:
            x, z = cell // 22 - 11 + 1.2 * draw() - 0.15, cell % 22 - 11 + 1.2 * draw() - 0.15
            if any(math.hypot(x - other[0], z - other[2]) < 0.4 for other, *_ in balls[4:]):
                x = z = 0.0
        kind = draw()
        if kind < 0.8:
            material = f"color = {[round(draw() * draw(), 2) for _ in range(3)]}"
        elif kind < 0.95:
            color = [round(0.5 + draw() / 2, 2) for _ in range(3)]
            material = f'type = "metal", color = {color}, roughness = {draw() / 2:.2f}'
        else:
            material = 'type = "glass"'
        balls.append(((round(x, 2), round(math.sqrt(1000.2**2 - x * x - z * z) - 1000, 3), round(z, 2)), 0.2, material))
    lines = (
        f"  {{ center = {list(at)}, radius = {radius}, material = {{ {rest} }} }},\n" for at, radius, rest in balls
    )
    return f"{MADE}\nsphere = [\n{''.join(lines)}]\n{STAGE}"


def vase(around: int = 24, rings: int = 16) -> str:
    lines = [MADE, "mtllib vase.mtl", "usemtl glaze", "s 1"]
    for ring in range(rings + 1):
        y = ring / rings
        radius = 0.25 + 0.12 * math.sin(5.6 * y - 0.35)
        turns = [2 * math.pi * k / around for k in range(around)]
        lines += [f"v {radius * math.sin(turn):.3f} {y:.4g} {radius * math.cos(turn):.3f}" for turn in turns]
        lines += [f"vt {k / 3:.4g} {3 * y:.4g}" for k in range(around + 1)]
    for ring in range(rings):
        for k in range(around):
            quad = (ring, k), (ring, k + 1), (ring + 1, k + 1), (ring + 1, k)
            lines.append("f " + " ".join(f"{r * around + c % around + 1}/{r * (around + 1) + c + 1}" for r, c in quad))
    return "\n".join(lines) + "\n"


def png(texel: Callable[[float, float], tuple[float, ...]], size: int = 64) -> bytes:
    """Of texel(x, y), for x and y from -1 to 1, with y up."""
    places = [(2 * k + 1) / size - 1 for k in range(size)]
    rows = b"".join(b"\0" + bytes(round(255 * part) for x in places for part in texel(x, -y)) for y in places)
    chunks = b"IHDR" + struct.pack(">IIBBBBB", size, size, 8, 2, 0, 0, 0), b"IDAT" + zlib.compress(rows), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in chunks)


def flower(x: float, y: float) -> tuple[float, ...]:
    petal = 0.25 + 0.6 * abs(math.cos(3 * math.atan2(x, y))) - math.hypot(x, y)
    blue = min(max(20 * min(petal, math.hypot(x, y) - 0.15), 0), 1)
    return 0.93 - 0.83 * blue, 0.92 - 0.7 * blue, 0.88 - 0.3 * blue


def dimple(x: float, y: float) -> tuple[float, ...]:
    slope = -0.5 * max(1 - x * x - y * y, 0)
    return 0.5 + slope * x, 0.5 + slope * y, 1


if __name__ == "__main__":
    (FOLDER / "spheres.toml").write_text(spheres())
    (FOLDER / "vase.obj").write_text(vase())
    (FOLDER / "flower.png").write_bytes(png(flower))
    (FOLDER / "dimple.png").write_bytes(png(dimple))
