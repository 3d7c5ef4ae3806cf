"""What Python adds to a call on a GPU array, and the time of `import gridstride`.

Usage: python3 bench/python_calls.py build/libgridstride_c.so    (with the package installed)
The base is the same call through the C interface, less what ctypes takes for a call that does nothing.
"""

import ctypes
import importlib
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import gridstride

POINTS = 1024


def microseconds(call: Callable[[], object]) -> float:
    """The host's time for each of a run of calls, few enough that no queue fills."""
    times = []
    for _ in range(41):
        start = time.perf_counter()
        for _ in range(100):
            call()
        times.append(1e4 * (time.perf_counter() - start))
        time.sleep(0.005)
    return statistics.median(times)


def bases(file: str, x: Any, y: Any) -> tuple[float, float]:
    library = ctypes.CDLL(file)
    context, total, spacing = ctypes.c_void_p(), ctypes.pointer(ctypes.c_double()), ctypes.c_double(1)
    f, slope = ((ctypes.c_int64 * 18)(array.data.ptr, 1 + (1 << 32), POINTS) for array in (x, y))  # one axis of f32
    if library.gridstride_context_create(b"gpu", 0, ctypes.byref(context)) or library.gridstride_sum(context, f, total):
        sys.exit("the C interface cannot use a GPU")
    nothing = library.gridstride_version

    def less_ctypes(function: Any, *arguments: object) -> float:
        return microseconds(lambda: function(*arguments)) - microseconds(lambda: nothing(*arguments))

    derivative = less_ctypes(library.gridstride_derivative, context, f, slope, 0, spacing, None, 1, 8, 0)
    return derivative, less_ctypes(library.gridstride_sum, context, f, total)


def added(x: Any, y: Any, derivative: float, total: float) -> list[str]:
    """JAX's arrays cannot be written to."""
    return [
        f"{microseconds(lambda: gridstride.sum(x)) - total:.0f}",
        f"{microseconds(lambda: gridstride.derivative(x)) - derivative:.0f}",
        "" if y is None else f"{microseconds(lambda: gridstride.derivative(x, out=y)) - derivative:.0f}",
    ]


def main() -> None:
    cupy, torch, jax = map(importlib.import_module, ("cupy", "torch", "jax.numpy"))
    x, y = cupy.ones(POINTS, "float32"), cupy.ones(POINTS, "float32")
    derivative, total = bases(sys.argv[1], x, y)
    print(f"In C, sum takes {total:.1f} us and derivative {derivative:.1f} us.\n")
    print("| Added, us | `sum` | `derivative` | The same with `out` |\n|---|--:|--:|--:|")
    tensors = [torch.ones(POINTS, device="cuda") for _ in range(2)]
    for name, (given, out) in {"CuPy": (x, y), "PyTorch": tensors, "JAX": (jax.ones(POINTS), None)}.items():
        print("|", " | ".join([name, *added(given, out, derivative, total)]), "|")
    own, stream = jax.ones(POINTS), cupy.cuda.Stream()
    print(
        f"\nJAX itself takes {microseconds(lambda: own.__dlpack__(stream=stream.ptr)):.0f} us to export an array,",
        end=" ",
    )
    print(f"and {microseconds(lambda: jax.from_dlpack(x)):.0f} us to import one.")
    timed = "import time; start = time.perf_counter(); import gridstride; print(time.perf_counter() - start)"
    imports = [float(subprocess.check_output([sys.executable, "-c", timed])) for _ in range(11)]
    print(f"import gridstride takes {1e3 * statistics.median(imports):.0f} ms.")


if __name__ == "__main__":
    main()
