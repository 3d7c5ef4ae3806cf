"""Runs each page's Python, commands and jobs in order, in an empty folder with the examples."""

import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from manual import PAGES, ROOT, blocks

COMMAND = Path(sys.executable).with_name("gridstride")
# What keeps each quick.
SHORTER = {
    "price": "--paths 1024",
    "exposure": "--paths 256",
    "calibrate": "--paths 256",
    "flow": "--end 0.002",
    "probe": "--memory 2 --repeats 3",
    "render": "--size 8x8 --samples 1",
}
# The command that a page's jobs are for, and the example whose files they name.
JOBS = {
    "equity": ("price", "equity"),
    "equity-walkthrough": ("price", "equity_desk"),
    "exposure-walkthrough": ("exposure", "exposure"),
    "files": ("price", "desk"),
    "jobs": ("price", "rates"),
    "walkthrough": ("price", "desk"),
    "flow": ("flow", "flow"),
    "render": ("render -o job.png", "render"),
}


class Manual(unittest.TestCase):
    def call(self, *words):
        done = subprocess.run(words, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, f"{words}\n{done.stderr}")

    def gridstride(self, line):
        words = shlex.split(line, comments=True)
        self.call(COMMAND, *words, *SHORTER.get(words[0], "").split())

    def job(self, page, text):
        command, example = JOBS[page.stem]
        folder = self.folder / "examples" / example
        shutil.copy(ROOT / "examples/render/vase.obj", folder / "model.obj")
        for name in "omega", "force", "theta", "eta":
            np.save(folder / f"{name}.npy", np.zeros((512, 512)))
        (folder / "manual.toml").write_text(text)
        self.gridstride(f"{command} {folder / 'manual.toml'}")

    def test_every_example_runs(self):
        count = 0
        for page in PAGES:
            with self.subTest(page.name), tempfile.TemporaryDirectory() as folder:
                self.folder = Path(folder)
                shutil.copytree(ROOT / "examples", self.folder / "examples")
                found = blocks(page)
                script = "".join(text for kind, text in found if kind == "python")
                for kind, text in found:
                    if kind == "python" and script:
                        (self.folder / "page.py").write_text(script)  # a function that is a payoff needs its source
                        self.call(sys.executable, "page.py")
                        script = ""
                    if kind == "toml":
                        self.job(page, text)
                    for line in re.findall(
                        r"^(?:\$ )?(?:build/)?gridstride (.*)", text if kind in ("sh", "console") else "", re.MULTILINE
                    ):
                        self.gridstride(line)
                        count += 1
        self.assertGreater(count, 5)
