"""The `gridstride` command. It stands outside the package, so that it starts without importing NumPy."""

import os
import signal
import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec


def main() -> int:
    package = find_spec("gridstride")
    native = package and PathFinder.find_spec("_native", package.submodule_search_locations)
    assert native and native.loader
    module = module_from_spec(native)
    native.loader.exec_module(module)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the command would leave it so.
    return int(module.run_command_line([os.fsencode(word) for word in sys.argv[1:]]))
