"""Runs the executable that GRIDSTRIDE names, in a scratch copy of the examples."""

import ast
import json
import math
import os
import shutil
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"
GRIDSTRIDE = str(Path(os.environ["GRIDSTRIDE"]).resolve())
LETTERS = {"f4": "f", "f8": "d", "i2": "h", "i8": "q", "u8": "Q"}


class CommandTest(unittest.TestCase):
    example = "rates"

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(shutil.copytree(EXAMPLES / self.example, Path(scratch.name) / "job"))

    def run_command(self, line, status=0):
        done = subprocess.run([GRIDSTRIDE, *line.split()], cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def json(self, line):
        return json.loads(self.run_command(line + " --json").stdout)

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def read(self, name):
        return (self.folder / name).read_bytes()

    def save(self, name, kind, values, shape=None):
        header = repr({"descr": kind, "fortran_order": False, "shape": shape or (len(values),)}).encode()
        data = struct.pack(f"{kind[0]}{len(values)}{LETTERS[kind[1:]]}", *values)
        (self.folder / name).write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + data)

    def load(self, name, kind, shape):
        header, _, data = (self.folder / name).read_bytes()[10:].partition(b"\n")
        self.assertEqual(ast.literal_eval(header.decode()), {"descr": kind, "fortran_order": False, "shape": shape})
        return struct.unpack(f"<{math.prod(shape)}{LETTERS[kind[1:]]}", data)

    def assert_refuses(self, line, *words):
        done = self.run_command(line, status=2)
        self.assertEqual(done.stdout, "")
        for word in words:
            self.assertIn(word, done.stderr)
