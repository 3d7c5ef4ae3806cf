"""A tier includes only the tiers above it, a solver no other solver, and the public API only itself."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).parent.parent
SOLVERS = {"finance", "integration", "grid", "flow", "render", "probe"}
# For a folder, its subfolders in tiers. One may include itself and those in earlier tiers.
TIERS = {
    (): [
        {"gridstride"},
        {"core"},
        {"runtime"},
        {"parallel", "random", "fft", "linalg"},
        {"montecarlo"},
        SOLVERS,
        {"bench"},
        {"io"},
        {"cli"},
    ],
    ("finance",): [
        {"market", "exercise"},
        {"marks", "pricing"},
        {"script"},
        {"rates", "equity"},
        {"assets"},
        {"exposure"},
    ],
    ("io",): [{"text"}, {"pages"}, {"jobs"}, {"machine", "scene", "turbulence"}],
}
# These are divided by subject alone, and count as one with the folder named.
JOINED = {"files": "text", "arrays": "jobs", "books": "jobs", "markets": "jobs", "reports": "jobs"}


def includes(file, brackets):
    return re.findall(rf"^\s*#include {brackets[0]}(.*?){brackets[1]}", file.read_text(), re.MULTILINE)


def may_include(file, header):
    """Compares two paths at the first folder in which they differ."""
    for depth, pair in enumerate(zip(Path(file).parts, Path(header).parts, strict=False)):
        tiers = TIERS.get(Path(file).parts[:depth])
        own, other = (JOINED.get(part, part) for part in pair)
        if tiers and own != other:
            rank = {part: rank for rank, parts in enumerate(tiers) for part in parts}
            return rank[other] < rank[own]
    return True


class Layers(unittest.TestCase):
    def test_the_rule_sees_subfolders(self):
        self.assertTrue(may_include("finance/rates/kernel/a.hpp", "finance/pricing/b.hpp"))
        self.assertFalse(may_include("finance/rates/kernel/a.hpp", "finance/equity/b.hpp"))
        self.assertFalse(may_include("io/text/a.hpp", "io/reports/b.hpp"))
        self.assertFalse(may_include("montecarlo/a.hpp", "finance/market/b.hpp"))

    def test_includes_go_upward(self):
        files = [(top, file) for top in (ROOT / "src", ROOT / "include") for file in top.glob("*/**/*.*")]
        self.assertGreater(len(files), 50)
        for top, file in files:
            for header in includes(file, '""'):
                self.assertTrue(may_include(file.relative_to(top), header), f"{file} includes {header}")

    def test_the_tests_mirror_the_source(self):
        files = [file for file in ROOT.glob("tests/*/**/*_test.c*") if file.suffix != ".pyc"]
        folders = {file.parent.relative_to(ROOT / "tests") for file in files}
        apart = {"bindings", "packages", "ranks", "support"}
        for folder in folders:
            self.assertTrue(folder.parts[0] in apart or (ROOT / "src" / folder).is_dir(), folder)

    def test_the_public_api_needs_only_the_standard_library(self):
        for file in ROOT.glob("include/gridstride/*.hpp"):
            for header in includes(file, "<>"):
                self.assertRegex(header, r"^[a-z_]+$", file)

    def test_solvers_read_no_files_and_print_nothing(self):
        for file in (file for solver in SOLVERS for file in ROOT.glob(f"src/{solver}/**/*.*")):
            self.assertFalse({"iostream", "fstream", "cstdio", "filesystem"} & set(includes(file, "<>")), file)


if __name__ == "__main__":
    unittest.main()
