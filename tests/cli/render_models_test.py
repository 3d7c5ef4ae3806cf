"""PLY, STL, compressed glTF and lights, each in a picture whose pixels are known."""

import base64
import ctypes
import ctypes.util
import json
import math
import struct

from command import CommandTest

# An L in the plane z = 0, which leaves the top right quarter of the view empty.
ELL = [(1, 0, 0), (0, 0, 0), (0, 1, 0), (-1, 1, 0), (-1, -1, 0), (1, -1, 0)]
ELL_TRIANGLES = [(1, 2, 3), (1, 3, 4), (1, 4, 5), (1, 5, 0)]
SQUARE = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
CAMERA = "[camera]\nfrom = [0, 0, 3]\nheight = 2\n"
# The sRGB bytes 255, 128 and 0.
ORANGE = [1, 0.2159, 0]
# SQUARE with the colour bytes 255, 51 and 0, from draco_encoder 1.5.5.
DRACO = base64.b64decode(
    "RFJBQ08CAgEBAAAABAIBAgAAAR//ARH/AREC/wAAAAAAAQAJAwAAAgECAgMBAQEBAQEAAwMBMAEQAwAogpgAAAAAAP8HAAAAAAAAAAAAAAAAAAAA"
    "AIA/CwEBAQECZ1k1VQX/j1UFBLvIjYAAAAAA/wAAAA=="
)


def in_ell(color):
    return [*color, 0, 0, 0, *color, *color]


def in_square(color):
    return [0, 0, 0, *color, *[0] * 6]


def ply(form, *elements, comment="made for a test"):
    """Each element is its name, its properties, the struct codes of a row, and its rows."""
    header, body = f"ply\nformat {form} 1.0\ncomment {comment}\n", b""
    for name, properties, codes, rows in elements:
        header += f"element {name} {len(rows)}\n" + "".join(f"property {each}\n" for each in properties.split(", "))
        for row in rows:
            order = ">" if "big" in form else "<"
            body += (" ".join(map(str, row)) + "\n").encode() if form == "ascii" else struct.pack(order + codes, *row)
    return (header + "end_header\n").encode() + body


XYZ = "float x, float y, float z"
RGB = "uchar red, uchar green, uchar blue"
INDICES = "list uchar int vertex_indices"
VERTICES = ("vertex", XYZ, "3f", ELL)
FACE = ("face", INDICES, "B6i", [(6, *range(6))])


def binary_stl(title, bits=0):
    facets = (struct.pack("<12fH", 0, 0, 0, *(x for k in each for x in ELL[k]), bits) for each in ELL_TRIANGLES)
    return title.ljust(80) + struct.pack("<I", 4) + b"".join(facets)


def text_stl():
    loops = ("".join("  vertex {:e} {} {}\n".format(*ELL[k]) for k in each) for each in ELL_TRIANGLES)
    facets = "".join(f"facet normal 0 0 nan\n outer loop\n{loop} endloop\nendfacet\n" for loop in loops)
    return f"solid vertex model\n{facets}endsolid vertex model\n".encode()


def glb(document, data):
    text = json.dumps({"asset": {"version": "2.0"}, "nodes": [{"mesh": 0}]} | document).encode()
    text, data = text + b" " * (-len(text) % 4), data + b"\0" * (-len(data) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(data), b"BIN") + data
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def draco_glb(data=DRACO):
    attributes = {"POSITION": 0, "COLOR_0": 1}
    coding = {"KHR_draco_mesh_compression": {"bufferView": 0, "attributes": attributes}}
    document = {
        "extensionsRequired": list(coding),
        "buffers": [{"byteLength": len(data)}],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "accessors": [
            {"componentType": 5126, "count": 4, "type": "VEC3"},
            {"componentType": 5121, "count": 4, "type": "VEC3", "normalized": True},
            {"componentType": 5123, "count": 6, "type": "SCALAR"},
        ],
        "meshes": [{"primitives": [{"attributes": attributes, "indices": 2, "extensions": coding}]}],
    }
    return glb(document, data)


def encoded(kind, data, *sizes):
    """Calls one of meshoptimizer's encoders."""
    encode = ctypes.CDLL(ctypes.util.find_library("meshoptimizer"))[f"meshopt_encode{kind}"]
    into = ctypes.create_string_buffer(4096)
    length = encode(into, ctypes.c_size_t(4096), data, *map(ctypes.c_size_t, sizes))
    return into.raw[:length]


def meshopt_glb(index_mode="TRIANGLES", **changes):
    """SQUARE, with a filter on each attribute: its normal is (0.6, 0, 0.8), and its colour (0.6, 0, 0)."""
    positions = struct.pack("<12I", *((0xFE << 24) | (4 * x) for corner in SQUARE for x in corner))  # 4 x 2^-2
    normals = struct.pack("<4h", 3000, 0, 7000, 0) * 4
    colors = struct.pack("<4h", round(0.6 * math.sqrt(2) * 32767), 0, 0, 32767) * 4
    indices = struct.pack("<6I", 0, 1, 2, 0, 2, 3)
    data, views = b"", []
    for part, mode, count, stride, name in (
        (encoded("VertexBuffer", positions, 4, 12), "ATTRIBUTES", 4, 12, "EXPONENTIAL"),
        (encoded("VertexBuffer", normals, 4, 8), "ATTRIBUTES", 4, 8, "OCTAHEDRAL"),
        (encoded("VertexBuffer", colors, 4, 8), "ATTRIBUTES", 4, 8, "QUATERNION"),
        (
            encoded("IndexBuffer" if index_mode == "TRIANGLES" else "IndexSequence", indices, 6),
            index_mode,
            6,
            2,
            "NONE",
        ),
    ):
        coding = {"buffer": 0, "byteOffset": len(data), "byteLength": len(part), "byteStride": stride, "count": count}
        coding |= {"mode": mode, "filter": name} | changes
        view = {"buffer": 1, "byteLength": count * stride, "extensions": {"EXT_meshopt_compression": coding}}
        views.append(view | ({"byteStride": stride} if mode == "ATTRIBUTES" else {}))
        data += part
    fractions = {"componentType": 5122, "count": 4, "type": "VEC3", "normalized": True}
    document = {
        "extensionsRequired": ["EXT_meshopt_compression", "KHR_mesh_quantization"],
        "buffers": [{"byteLength": len(data)}, {"byteLength": 10**12}],
        "bufferViews": views,
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
            {"bufferView": 1} | fractions,
            {"bufferView": 2} | fractions,
            {"bufferView": 3, "componentType": 5123, "count": 6, "type": "SCALAR"},
        ],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "NORMAL": 1, "COLOR_0": 2}, "indices": 3}]}],
    }
    return glb(document, data)


def lamp_glb(light):
    """A light 2 in front of the origin, which points at it."""
    nodes = [{"translation": [0, 0, 2], "children": [1]}, {"extensions": {"KHR_lights_punctual": {"light": 0}}}]
    return glb({"nodes": nodes, "extensions": {"KHR_lights_punctual": {"lights": [light]}}}, b"none")


class Models(CommandTest):
    example = "render"

    def assert_close(self, found, expected, within=1e-3):
        for one, other in zip(found, expected, strict=True):
            self.assertAlmostEqual(one, other, delta=within, msg=found)

    def shown(self, scene, flags="", image="i"):
        self.write("s.toml", scene)
        done = self.run_command(f"render s.toml --size 2x2 --samples 16 --passes albedo,normal -o i.npy {flags}")
        self.stderr = done.stderr
        return self.load(f"{image}.npy", "<f4", (2, 2, 3))

    def albedo(self, name, data, keys=""):
        (self.folder / name).write_bytes(data)
        return self.shown(f'{CAMERA}[sky]\n[[mesh]]\nfile = "{name}"\n{keys}', image="i.albedo")

    def assert_model_refused(self, name, data, *words):
        (self.folder / name).write_bytes(data)
        self.assert_refuses(f"render {name} -o i.png", name, *words)

    def test_a_ply_is_the_same_in_every_format(self):
        rows = [(*corner, 7, 0.6, 0, 0.8, 255, 128, 0) for corner in ELL]
        painted = ("vertex", f"{XYZ}, short quality, double nx, double ny, double nz, {RGB}", "3fh3d3B", rows)
        edges = ("edge", "int vertex1, int vertex2", "2i", [(0, 1)])
        for form in "ascii", "binary_little_endian", "binary_big_endian":
            self.assert_close(self.albedo("m.ply", ply(form, FACE, edges, painted)), in_ell(ORANGE))
            self.assert_close(self.load("i.normal.npy", "<f4", (2, 2, 3)), in_ell([0.6, 0, 0.8]))
            self.assertIn("ignored: 'edge' elements", self.stderr)

    def test_a_ply_has_colours_of_any_kind(self):
        (self.folder / "paint.ppm").write_bytes(b"P6\n1 2\n255\n" + bytes([0, 0, 255, 255, 128, 0]))
        reals = [(*corner, *ORANGE) for corner in ELL]
        strip = ("tristrips", "list int int vertex_indices", "10i", [(9, 2, 3, 1, 4, 5, -1, 1, 5, 0)])
        for elements in (
            [("vertex", f"{XYZ}, float red, float green, float blue", "6f", reals), strip],
            [VERTICES, ("face", f"{INDICES}, {RGB}", "B6i3B", [(6, *range(6), 255, 128, 0)])],
        ):
            self.assert_close(self.albedo("m.ply", ply("binary_big_endian", *elements)), in_ell(ORANGE))
        for elements in (
            [("vertex", f"{XYZ}, float s, float t", "", [(*corner, 0.5, 0.25) for corner in ELL]), FACE],
            [VERTICES, ("face", f"{INDICES}, list uchar float texcoord", "", [(6, *range(6), 12, *[0.5, 0.25] * 6)])],
        ):
            data = ply("ascii", *elements, comment="TextureFile paint.ppm").replace(b"\n", b"\r\n")
            self.assert_close(self.albedo("m.ply", data), in_ell(ORANGE))

    def test_a_survey_keeps_its_digits(self):
        far = ("vertex", XYZ.replace("float", "double"), "3d", [(x + 1e9, y, z) for x, y, z in ELL])
        found = self.albedo("m.ply", ply("binary_little_endian", far, FACE), "translate = [-1e9, 0, 0]")
        self.assert_close(found, in_ell([0.8] * 3))

    def test_a_bad_ply_is_refused(self):
        text, binary = ply("ascii", VERTICES, FACE), ply("binary_little_endian", VERTICES, FACE)
        for data, words in (
            (ply("ascii", VERTICES), "point cloud"),
            (binary[:-1], "face 1 of 1: the file is cut short"),
            (binary.replace(b"vertex 6", b"vertex 4000000000"), "cut short"),
            (text.replace(b"4 5\n", b"4 6\n"), "line 17, face 1 of 1: it uses vertex 6"),
            (text.replace(b"0 1 0\n", b"0 1 0 1\n"), "more numbers"),
            (text + b"3 0 1 2\n", "more data"),
            (text.replace(b"float y", b"real y"), "line 6: 'real'"),
        ):
            self.assert_model_refused("m.ply", data, words)

    def test_an_stl_is_the_same_as_text_and_as_bytes(self):
        for data in text_stl(), text_stl().upper().replace(b"\n", b"\r\n") * 2, binary_stl(b"solid facet vertex\n"):
            self.assert_close(self.albedo("m.STL", data), in_ell([0.8] * 3))
        for data, color in (
            (binary_stl(b"VisCAM", 0x8000 | 31), [0, 0, 1]),
            (binary_stl(b"COLOR=\xff\x80\0\xff", 31), [1, 0, 0]),
            (binary_stl(b"COLOR=\xff\x80\0\xff", 0x8000), ORANGE),
        ):
            self.assert_close(self.albedo("m.stl", data), in_ell(color))

    def test_a_bad_stl_is_refused(self):
        for data, words in (
            (binary_stl(b"solid")[:-1], "cut short"),
            (text_stl().partition(b"endsolid")[0], "cut short"),
            (text_stl().replace(b" 1 0\n", b" one 0\n"), "line 5: 'one'"),
            (b"solid\nendsolid\n", "no triangles"),
        ):
            self.assert_model_refused("m.stl", data, words)

    def test_draco_is_decoded(self):
        self.assert_close(self.albedo("m.glb", draco_glb()), in_square([1, 0.2, 0]))
        self.assertEqual(self.stderr, "")
        self.assert_model_refused("m.glb", draco_glb(DRACO[:60]), "Draco data of mesh 0", "cut short")
        self.assert_model_refused("m.glb", draco_glb(DRACO[:13] + b"\xff\xff\xff\x7f" + DRACO[14:]), "more faces")

    def test_meshopt_is_decoded_in_every_mode_and_filter(self):
        for mode in "TRIANGLES", "INDICES":
            self.assert_close(self.albedo("m.glb", meshopt_glb(mode)), in_square([0.6, 0, 0]))
            self.assert_close(self.load("i.normal.npy", "<f4", (2, 2, 3)), in_square([0.6, 0, 0.8]))
            self.assertEqual(self.stderr, "")
        for changes, words in (
            ({"count": 10**9}, "cannot hold"),
            ({"byteStride": 6}, "cannot hold"),
            ({"byteOffset": 1}, "damaged"),
            ({"byteLength": 4000}, "past the end"),
        ):
            self.assert_model_refused("m.glb", meshopt_glb(**changes), "meshopt data of buffer view 0", words)

    def wall(self, rest, material="{ color = 1 }", flags=""):
        """Returns the red radiance at the origin, on a wall that faces z."""
        wall = f'[[mesh]]\nfile = "square.obj"\nrotate = [90, 0, 0]\nmaterial = {material}\n'
        return self.shown(f"{rest}\n[camera]\nfrom = [0, 0, 1]\nheight = 1e-4\n{wall}", flags)[0]

    def test_lights_are_read_from_a_scene(self):
        for keys, irradiance in (
            ('type = "point"\nposition = [0, 3, 4]\nintensity = 50\ncolor = [0.5, 1, 1]', 0.8),
            ('type = "spot"\nposition = [0, 3, 4]\nat = [0, 0, 0]\nintensity = 25', 0.8),
            ('type = "spot"\nposition = [0, 3, 4]\nouter_angle = 50', 0),
            ('type = "directional"\ndirection = [0, -4, -3]', 0.6),
            ('type = "sun"\nelevation = 60\nazimuth = 180', 0.5),
        ):
            self.assertAlmostEqual(self.wall(f"[[light]]\n{keys}") * math.pi, irradiance, delta=2e-3)
        self.write("s.toml", '[[light]]\ntype = "point"\nposition = [0, 0, 0]\ndiameter = 1')
        self.assert_refuses("render s.toml -o i.png", "s.toml:4", "diameter")

    def test_lights_are_read_from_gltf(self):
        for light, keys, irradiance in (
            ({"type": "point", "intensity": 8, "color": [0.5, 1, 1]}, "", 1),
            ({"type": "point", "intensity": 4, "range": 4}, "scale = 3", 15 / 16),
            ({"type": "spot", "intensity": 4, "spot": {"outerConeAngle": 0.1}}, "light_scale = 2", 2),
            ({"type": "spot", "spot": {"outerConeAngle": 0.1}}, "translate = [0.21, 0, 0]", 0),
            ({"type": "directional"}, "rotate = [60, 0, 0]", 0.5),
            ({"type": "directional", "intensity": 1e5}, "", 1e5),
        ):
            (self.folder / "m.glb").write_bytes(lamp_glb(light))
            found = self.wall(f'[[mesh]]\nfile = "m.glb"\n{keys}') * math.pi
            self.assertAlmostEqual(found, irradiance, delta=1e-3 * irradiance)
        # Daylight in lux is exposed as a camera would expose it, so that a grey wall is still grey.
        self.write("s.toml", (self.folder / "s.toml").read_text().replace("color = 1", "color = 0.2159"))
        self.run_command("render s.toml --size 1x1 -o i.ppm")
        self.assertEqual(self.read("i.ppm")[-1], 128)

    def test_a_material_or_else_the_scene_chooses_the_sides_of_a_lamp(self):
        for scene, material, flags, radiance in (
            ("", "", "", 1),
            ("lamp_sides = 1", "", "", 0),
            ("", "", "--lamp-sides 1", 0),
            ("", ", lamp_sides = 1", "", 0),
            ("lamp_sides = 1", ", lamp_sides = 2", "--lamp-sides 1", 1),
        ):
            back = '[[mesh]]\nfile = "square.obj"\nrotate = [-90, 0, 0]\nscale = 9\n'
            back += f"material = {{ color = 0, emission = 1{material} }}"
            self.assertEqual(self.shown(f"{scene}\n{CAMERA}{back}", flags)[0], radiance)
        self.assert_refuses("render box.toml --lamp-sides 3 -o i.png", "--lamp-sides must be 1 or 2")

    def test_glass_is_rough_from_a_scene_or_an_mtl(self):
        sun = '[[light]]\ntype = "directional"\ndirection = [0, 0, 1]\nintensity = 0.0016'
        peak = 0.96 / 0.25 / math.pi  # (1 - F) D / (ior - 1)^2, where D = 1 / (pi roughness^4)
        self.assertAlmostEqual(self.wall(sun, '{ type = "glass", roughness = 0.2 }'), peak, delta=0.01)
        self.write("m.mtl", "newmtl frosted\nillum 7\nNi 1.5\nPr 0.2")
        self.write("m.obj", "mtllib m.mtl\nusemtl frosted\nv -9 -9 0\nv 9 -9 0\nv 0 9 0\nf 1 2 3")
        self.assertAlmostEqual(self.shown(f'{sun}\n{CAMERA}[[mesh]]\nfile = "m.obj"')[0], peak, delta=0.01)

    def test_a_listed_mesh_has_vertex_colours(self):
        mesh = f"{CAMERA}[sky]\n[[mesh]]\nvertices = {json.dumps(SQUARE)}\ntriangles = [[0, 1, 2], [0, 2, 3]]\n"
        self.assert_close(self.shown(f"{mesh}colors = {[ORANGE] * 4}", image="i.albedo"), in_square(ORANGE))
        for colors, words in ([ORANGE] * 3, "each of the 4 vertices"), ([[255, 0, 0]] * 4, "from 0 to 1"):
            self.write("s.toml", f"{mesh}colors = {colors}")
            self.assert_refuses("render s.toml -o i.png", "s.toml:8", words)
