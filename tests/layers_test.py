"""A tier includes only the tiers above it, a solver no other solver, and the public API only itself."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).parent.parent
SOLVERS = {"finance", "integration", "grid", "flow", "render", "probe"}
TIERS = [{"gridstride"}, {"core"}, {"runtime"}, {"parallel", "random", "fft", "linalg"}, SOLVERS]
TIERS += [{"bench"}, {"io"}, {"cli"}]
RANK = {part: rank for rank, parts in enumerate(TIERS) for part in parts}


def includes(file, brackets):
    return re.findall(rf"^\s*#include {brackets[0]}(.*?){brackets[1]}", file.read_text(), re.MULTILINE)


class Layers(unittest.TestCase):
    def test_includes_go_upward(self):
        files = [
            (file.relative_to(top).parts[0], file)
            for top in (ROOT / "src", ROOT / "include")
            for file in top.glob("*/**/*.*")
        ]
        self.assertGreater(len(files), 50)
        for own, file in files:
            for header in includes(file, '""'):
                other = header.split("/")[0]
                self.assertTrue(other == own or RANK[other] < RANK[own], f"{file} includes {header}")

    def test_the_public_api_needs_only_the_standard_library(self):
        for file in ROOT.glob("include/gridstride/*.hpp"):
            for header in includes(file, "<>"):
                self.assertRegex(header, r"^[a-z_]+$", file)

    def test_solvers_read_no_files_and_print_nothing(self):
        for file in (file for solver in SOLVERS for file in ROOT.glob(f"src/{solver}/**/*.*")):
            self.assertFalse({"iostream", "fstream", "cstdio", "filesystem"} & set(includes(file, "<>")), file)


if __name__ == "__main__":
    unittest.main()
