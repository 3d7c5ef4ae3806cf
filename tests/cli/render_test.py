import base64
import json
import math
import signal
import struct
import subprocess
import time
from pathlib import Path

from command import GRIDSTRIDE, CommandTest

# An L in the plane z = 0, which covers three quarters of the square from -1 to 1.
ELL = "v 1 0 0\nv 0 0 0\nv 0 1 0\nv -1 1 0\nv -1 -1 0\nv 1 -1 0\nusemtl red #1\nf 1 2 3 4 5 6\n"
FACING = '[camera]\nfrom = [0, 0, 3]\nheight = 2\n[[mesh]]\nfile = "{}"\n'


def gltf(**changes):
    """A strip that covers the top right quarter of its camera's view, once its sparse corner is in place."""
    data = struct.pack("<12f3fI", 0, 0, 0, 1, 0, 0, 0, 1, 0, 9, 9, 9, 1, 1, 0, 3)
    sparse = {
        "count": 1,
        "indices": {"bufferView": 0, "byteOffset": 60, "componentType": 5125},
        "values": {"bufferView": 0, "byteOffset": 48},
    }
    glow = {"KHR_materials_emissive_strength": {"emissiveStrength": 4}}
    return json.dumps(
        {
            "asset": {"version": "2.0"},
            "buffers": [
                {"uri": "data:application/octet-stream;base64," + base64.b64encode(data).decode(), "byteLength": 64}
            ],
            "bufferViews": [{"buffer": 0, "byteLength": 64}],
            "accessors": [{"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3", "sparse": sparse}],
            "materials": [{"emissiveFactor": [0, 0.5, 0], "extensions": glow}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": 5, "material": 0}]}],
            "cameras": [{"type": "orthographic", "orthographic": {"xmag": 2, "ymag": 2, "znear": 0.1, "zfar": 9}}],
            "nodes": [
                {"children": [1, 2], "rotation": [0, 1, 0, 1], "translation": [5, 6, 7]},
                {"mesh": 0, "scale": [2, 2, 2]},
                {"camera": 0, "translation": [0, 0, 3]},
            ],
        }
        | changes
    )


class Renders(CommandTest):
    example = "render"

    def picture(self, scene, size=2):
        self.stderr = self.run_command(f"render {scene} --size {size}x{size} --samples 4 -o i.npy").stderr
        return list(self.load("i.npy", "<f4", (size, size, 3)))

    def test_the_examples_render_with_their_passes(self):
        for name in "spheres", "box", "vases", "lights":
            result = self.json(f"render {name}.toml --size 6x4 --samples 2 --passes depth,normal -o {name}.npy")
            self.assertEqual((result["width"], result["samples"], result["run"]["partial"]), (6, 2, False))
            self.assertGreater(sum(self.load(f"{name}.npy", "<f4", (4, 6, 3))), 1)
            self.assertGreater(max(self.load(f"{name}.depth.npy", "<f4", (4, 6))), 3)

    def test_each_format_holds_the_same_sky(self):
        self.write("sky.toml", "[sky]\ncolor = [0.2159, 0.5, 3]")
        for ending in "ppm", "png", "exr":
            self.run_command(f"render sky.toml --size 2x1 --samples 1 -o sky.{ending}")
        self.assertEqual(self.read("sky.ppm"), b"P6\n2 1\n255\n" + bytes([128, 188, 255] * 2))
        for ending, expected in ("png", (0.2159, 0.5029, 1)), ("exr", (0.2159, 0.5, 3)):
            for found, value in zip(self.picture(f"sky.toml --sky sky.{ending}", 1), expected, strict=True):
                self.assertAlmostEqual(found, value, places=3)
        self.run_command("render sky.toml --size 1x1 --exposure 1 --tone-map reinhard -o sky.ppm")
        self.assertEqual(self.read("sky.ppm")[-2], 188)

    def test_an_obj_is_the_same_however_it_was_saved(self):
        self.write("s.toml", FACING.format("m.obj"))
        self.write("my looks.mtl", "newmtl red #1\nkd 0\nKe 2 0 0\nmap_Kd -s 2 C:\\gone.png\nmap_Ns x.png\n")
        clean = "mtllib my looks.mtl\n" + ELL
        for text in (
            clean,
            "\ufeff" + clean.replace("\n", " # note\r\n\r\n"),
            clean.replace("v ", "V\t").replace(" 0\n", " 0,0\n").replace("3 4", "3 \\\n4"),
            clean + "f 1 1 2\nf -1 -2 -1\nl 1 2",
        ):
            self.write("m.obj", text)
            self.assertEqual(self.picture("s.toml"), [2, 0, 0, 0, 0, 0, 2, 0, 0, 2, 0, 0])
        self.assertRegex(self.stderr, r"m.obj: missing: C:\\gone.png\n.*ignored: 'l' lines; 'map_ns' in materials")

    def test_an_mtl_is_the_same_however_it_was_saved(self):
        self.write("s.toml", FACING.format("m.obj"))
        self.write("sky.toml", "[sky]\ncolor = [1, 0, 0]")
        self.run_command("render sky.toml --size 1x1 --samples 1 -o red.png")
        (self.folder / "red.png").rename(self.folder / "red paint.png")
        self.write("other.mtl", "newmtl blue")
        for library, lines in (
            ("my\\ looks.mtl", "map_Ke red\\ paint.png"),
            ('other.mtl "my looks.mtl"', "map_Ke red paint.png -bm 1 -s 2 2 -clamp on"),
            ("my looks.mtl other.mtl", "map_Ke -blendu off -cc on -o 0.5 red paint.png\nTr 1.000000"),
        ):
            self.write("m.obj", f"mtllib {library}\n{ELL}")
            self.write("my looks.mtl", f"newmtl red #1\nKd 0\nKe 2 2 2\n{lines}\n")
            self.assertEqual(self.picture("s.toml"), [2, 0, 0, 0, 0, 0, 2, 0, 0, 2, 0, 0])
            self.assertEqual(self.stderr, "")

    def test_a_camera_that_sees_nothing_gets_a_warning(self):
        self.write("m.obj", f"mtllib m.mtl\n{ELL}")
        self.write("s.toml", "[sky]\ncolor = [1, 1, 1]\n" + FACING.format("m.obj"))
        for lines, is_unseen in ("d 0", True), ("Kd 0", False), ("Tr 1\nd 0", True):
            self.write("m.mtl", f"newmtl red #1\n{lines}")
            self.picture("s.toml --depth 0")
            self.assertEqual("no ray from the camera" in self.stderr, is_unseen)

    def test_a_bad_obj_is_refused_by_its_line(self):
        for text, words in (
            (ELL.replace("v 0 1", "v nan 1"), "m.obj:3: 'nan'"),
            (ELL.replace("5 6", "5 7"), "m.obj:8: the index '7'"),
            (ELL.replace("5 6", "5 6/1"), "'vt'"),
            ("v 0 0 0", "no triangles"),
        ):
            self.write("m.obj", text)
            self.assert_refuses("render m.obj -o i.png", words)
        self.assertFalse((self.folder / "i.png").exists())

    def test_a_gltf_keeps_its_camera_hierarchy_and_extensions(self):
        self.write("m.gltf", gltf(extensionsUsed=["KHR_materials_sheen"]))
        self.assertEqual(self.picture("m.gltf"), [0, 0, 0, 0, 2, 0] + [0] * 6)
        self.assertIn("ignored: KHR_materials_sheen", self.stderr)

    def test_a_bad_gltf_is_refused(self):
        for changes, words in (
            ({"bufferViews": [{"buffer": 0, "byteLength": 40}]}, "past the end"),
            ({"nodes": [{"children": [0]}], "scenes": [{"nodes": [0]}]}, "own ancestor"),
            ({"materials": []}, "material 0"),
            ({"extensionsRequired": ["KHR_meshopt_compression"]}, "compressed with KHR_meshopt"),
        ):
            self.write("m.gltf", gltf(**changes))
            self.assert_refuses("render m.gltf -o i.png", "m.gltf", words)
        self.write("m.gltf", '{"extras": ' + "[" * 10_000)
        self.assert_refuses("render m.gltf -o i.png", "nested")

    def test_a_bad_scene_or_flag_is_refused(self):
        self.write("s.toml", "[[sphere]]\ncenter = [0, 0, 0]\nradius = 1\nmaterial = { colour = 0.5 }")
        self.assert_refuses("render s.toml -o i.png", "s.toml:4", "did you mean 'color'")
        self.assert_refuses("render box.toml -o i.jpg", ".png")
        self.assert_refuses("render box.toml --size 0x4 -o i.png", "size")
        self.assert_refuses("render vases.toml -o flower.png", "input of this run")

    def test_an_image_that_is_cut_short_is_refused(self):
        scanline = b"\2\2\0\x40" + (b"\x40" + b"\x80" * 64) * 4
        for name, whole in (
            ("sky.hdr", b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 64\n" + scanline * 2),
            ("sky.ppm", b"P6\n64 2\n255\n" + b"\xbc" * 384),
        ):
            (self.folder / name).write_bytes(whole)
            self.write("sky.toml", f'[sky]\nfile = "{name}"')
            self.assertAlmostEqual(self.picture("sky.toml")[0], 0.5, places=2)
            (self.folder / name).write_bytes(whole[:-70])
            self.assert_refuses("render sky.toml -o i.png", name, "cut short")

    def test_an_exr_compression_that_cannot_be_read_is_named(self):
        self.run_command("render box.toml --size 2x1 --samples 1 -o sky.exr")
        attribute = b"compression\0compression\0\1\0\0\0"
        (self.folder / "dwab.exr").write_bytes(self.read("sky.exr").replace(attribute + b"\3", attribute + b"\x09"))
        self.assert_refuses("render box.toml --sky dwab.exr -o i.png", "dwab.exr", "DWAB", "ZIP")

    def test_an_exr_is_upright_in_either_order_of_lines(self):
        self.run_command("render box.toml --size 8x4 --samples 1 -o down.exr")
        attribute = b"lineOrder\0lineOrder\0\1\0\0\0"
        (self.folder / "up.exr").write_bytes(self.read("down.exr").replace(attribute + b"\0", attribute + b"\1"))
        self.assertNotEqual(self.read("up.exr"), self.read("down.exr"))
        self.write("sky.toml", "[sky]\ncolor = [1, 1, 1]")
        self.assertEqual(self.picture("sky.toml --sky up.exr"), self.picture("sky.toml --sky down.exr"))

    def test_ctrl_c_writes_the_picture_so_far(self):
        with subprocess.Popen(
            [GRIDSTRIDE, "render", "box.toml", "--size=2x2", "--samples=2e9", "--json", "-o", "i.npy"],
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as run:
            status = Path(f"/proc/{run.pid}/status")
            while not int(status.read_text().partition("SigCgt:")[2].split()[0], 16) & 2 and run.poll() is None:
                time.sleep(0.01)
            run.send_signal(signal.SIGINT)
            self.assertTrue(json.load(run.stdout)["run"]["partial"])
            self.assertEqual(run.wait(), 130)
        self.assertTrue(all(map(math.isfinite, self.load("i.npy", "<f4", (2, 2, 3)))))
