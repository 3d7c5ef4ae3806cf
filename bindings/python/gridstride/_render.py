"""The path tracer."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

from . import _native
from ._context import Device, Progress, as_callback
from ._errors import InputError, warn
from ._jobs import Job, Path, prepared, settings
from ._libraries import Array
from ._records import Report


class Picture(Report):
    """The keys of `gridstride render --json`, with `radiance` and `passes` as NumPy's [row, column, rgb].

    Radiance is linear and unclamped, with the top row first. The depth pass is [row, column].
    """

    width: int
    height: int
    samples: int
    noise: float | None

    def __init__(self, reported: _native.Reported, picture: _native.Picture, passes: Sequence[str]) -> None:
        super().__init__(reported)

        def taken(name: str | None) -> Array:
            values = picture.take(name).reshape(self.height, self.width, -1)
            return values[..., 0] if values.shape[2] == 1 else values

        self._display = picture.display
        self.radiance: Array = taken(None)
        self.passes: dict[str, Array] = {name: taken(name) for name in passes}

    def save(self, file: Path) -> None:
        """As .png or .ppm in sRGB, with the scene's exposure and tone map, or as .exr or .npy in radiance."""
        _native.save_picture(file, self.radiance, *self._display)


def _linear_colors(colors: Any) -> Any:
    """Vertex colours as a scene has them. An array of bytes is sRGB, and a fourth column is alpha."""
    if getattr(colors, "ndim", None) != 2:
        return colors
    rows = colors.tolist()
    is_bytes = str(colors.dtype).endswith("uint8")
    if colors.shape[1] == 4:
        if any(row[3] < (255 if is_bytes else 1) for row in rows):
            raise InputError("vertex colours cannot be transparent; give colors[:, :3], and the material an opacity")
        rows = [row[:3] for row in rows]
    if not is_bytes:
        return rows
    linear = [k / 255 / 12.92 if k <= 10 else ((k / 255 + 0.055) / 1.055) ** 2.4 for k in range(256)]
    return [[linear[byte] for byte in row] for row in rows]


def _with_linear_colors(tables: Mapping[str, Any]) -> dict[str, Any]:
    def painted(mesh: Any) -> Any:
        if not isinstance(mesh, Mapping) or mesh.get("colors") is None:
            return mesh
        return {**mesh, "colors": _linear_colors(mesh["colors"])}

    meshes = tables.get("mesh")
    if meshes is None:
        return dict(tables)
    return {
        **tables,
        "mesh": [*map(painted, meshes)] if isinstance(meshes, Iterator | list | tuple) else painted(meshes),
    }


def render(
    scene: Job | None = None,
    *,
    size: tuple[int, int] | None = None,
    samples: int | None = None,
    depth: int | None = None,
    seed: int | None = None,
    passes: Sequence[Literal["normal", "albedo", "depth"]] = (),
    camera: int | Mapping[str, Any] | None = None,
    progress: Progress | None = None,
    device: Device = None,
    **tables: Any,
) -> Picture:
    """Traces a .toml scene, a dictionary with the same tables, or a .obj, .ply, .stl, .gltf or .glb model.

    `size` is the width and the height. `camera` is a table, or the number of one of a glTF model's. Further `tables`,
    such as `sky={"color": 1}` or `image={"tone_map": "aces"}`, are laid over the scene's, and so is `lamp_sides=1`.

    A mesh's `vertices`, `triangles`, `normals`, `uvs` and `colors` may be arrays. Colours are linear and from 0 to 1,
    or sRGB in an array of uint8.
    """
    numbered = None if isinstance(camera, Mapping) else camera
    tables = _with_linear_colors(settings(**tables, camera=camera if numbered is None else None))
    if isinstance(scene, Mapping):
        scene = _with_linear_colors(scene)
    image = settings(size=size, samples=samples, depth=depth, seed=seed)
    names = list(dict.fromkeys(name.strip().lower() for name in ([passes] if isinstance(passes, str) else passes)))
    call, native = prepared(scene, device, tables, {"image": image})
    reported, picture = call(_native.render, native, names, numbered, as_callback(progress))
    warn(reported.warnings)
    return Picture(reported, picture, names)
