"""The fenced blocks of the README and the docs."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*/*.md"))]


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def all_in(language):
    return [text for page in PAGES for kind, text in blocks(page) if kind == language]


def write_programs(folder):
    """C and Fortran each have one whole program. A snippet of C++ may take a `context` as given."""
    for language, ending in ("c", "c"), ("fortran", "f90"):
        (program,) = all_in(language)
        (folder / f"manual.{ending}").write_text(program)
    headers = ["cstdio", *(f"gridstride/{name}.hpp" for name in ("gridstride", "device/for_each", "device/integrate"))]
    snippets = "".join(f"{{\n{text}}}\n" for text in all_in("cpp"))
    (folder / "manual.cpp").write_text(
        "".join(f"#include <{header}>\n" for header in headers)
        + f"int main() {{\nauto context = gridstride::Context::best();\n{snippets}}}\n"
    )
