"""Installs the build that GRIDSTRIDE_BUILD names outside the checkout, and uses it from there."""

import importlib.metadata
import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from manual import ROOT, all_in, write_programs

BUILD = Path(os.environ["GRIDSTRIDE_BUILD"]).resolve()


class Installed(unittest.TestCase):
    @classmethod
    def call(cls, *words, status=0):
        done = subprocess.run(list(map(str, words)), cwd=cls.folder, capture_output=True, text=True, check=False)
        if done.returncode != status:
            raise AssertionError(f"{words} gave {done.returncode}\n{done.stdout}{done.stderr}")
        return done.stdout + done.stderr

    @classmethod
    def build(cls, source, into, *settings):
        cls.call("cmake", "-S", source, "-B", into, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={cls.prefix}", *settings)
        cls.call("cmake", "--build", into)

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.call("cmake", "--install", BUILD, "--prefix", cls.folder / "first")
        cls.prefix = (cls.folder / "first").rename(cls.folder / "moved")
        examples = shutil.copytree(cls.prefix / "share/gridstride/examples", cls.folder / "examples")
        cls.job = examples / "rates/job.toml"
        cls.price = cls.price_by(cls.prefix / "bin/gridstride")
        write_programs(cls.folder)
        source = shutil.copytree(ROOT / "tests/packages/consumer", cls.folder / "consumer")
        cls.build(source, "built", f"-DEXAMPLES={examples}", f"-DMANUAL={cls.folder}")

    @classmethod
    def price_by(cls, command):
        return (
            f"price {json.loads(cls.call(command, 'price', cls.job, '--paths', 20000, '--json'))['price']['value']:.6g}"
        )

    def test_c_and_cxx_price_the_example_book_as_the_command_does(self):
        for program in "price_in_c", "price_in_cxx":
            self.assertIn(self.price, self.call(f"built/{program}", self.job))
        self.assertIn("absent.toml", self.call("built/price_in_c", "absent.toml", status=2))

    def test_the_port_of_laplace_agrees_with_the_original_and_the_series(self):
        plain, ported = (
            re.search(r"is (\S+)", self.call(f"built/{name}"))[1] for name in ("laplace", "laplace_ported")
        )
        self.assertAlmostEqual(float(plain), float(ported), 6)
        self.assertAlmostEqual(float(ported), 0.37747, 4)  # sinh(pi / 4) / sinh(pi / 2)

    def test_fortran_arrays_are_column_major(self):
        self.assertIn("passed", self.call("built/arrays_in_fortran", self.job))

    def test_the_manuals_programs_run(self):
        self.assertIn("x[42] = 42", self.call("built/manual_in_cxx"))
        self.assertIn("sum 1", self.call("built/manual_in_c"))
        self.assertIn("price", self.call("built/manual_in_fortran"))

    def test_the_manuals_project_needs_only_c(self):
        project = self.folder / "project"
        project.mkdir()
        (project / "CMakeLists.txt").write_text(*all_in("cmake"))
        shutil.copy(self.folder / "manual.c", project / "main.c")
        self.build(project, project / "built")
        self.assertIn("sum 1", self.call(project / "built/main"))

    def test_the_c_library_shows_just_its_header(self):
        shown = self.call("nm", "-D", "--defined-only", "-j", BUILD / "libgridstride_c.so").split()
        declared = re.findall(r"\b(gridstride_\w+)\(", (self.prefix / "include/gridstride.h").read_text())
        self.assertEqual({name.partition("@")[0] for name in shown}, {*declared, "GRIDSTRIDE_1"})

    def test_bash_completes_commands_flags_and_choices(self):
        script = self.prefix / "share/bash-completion/completions/gridstride"
        ask = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _gridstride "$1"; echo "${COMPREPLY[@]}"'
        for typed, offered in {
            "pr": "price probe",
            "price --gr": "--greeks",
            "price --sampler ": "philox sobol",
            "poisson --method m": "multigrid",
            "probe --json str": "stride streams",
            "probe --save s": "",
        }.items():
            self.assertEqual(
                self.call("bash", "-c", ask, script, self.prefix / "bin/gridstride", *typed.split(" ")).strip(), offered
            )

    def test_the_install_and_the_wheel_have_the_notices_of_what_they_are_built_with(self):
        (in_wheel,) = (file for file in importlib.metadata.files("gridstride") if file.name == "NOTICES.txt")
        for file in self.prefix / "share/doc/gridstride/NOTICES.txt", in_wheel:
            for words in "== eigen3 ", "== libcsv ", "GNU LESSER GENERAL PUBLIC LICENSE":
                self.assertTrue(words in file.read_text(), f"{file} lacks {words}")

    def test_the_deb_names_its_needs_and_prices_the_example_book(self):
        self.call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", "deb")
        (package,) = self.folder.glob("deb/gridstride_*.deb")
        self.assertRegex(self.call("dpkg-deb", "--field", package, "Depends"), "libfftw3.*libgomp")
        self.call("dpkg-deb", "--extract", package, "root")
        self.assertEqual(self.price_by("root/usr/bin/gridstride"), self.price)
