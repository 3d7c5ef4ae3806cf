"""The tests here run on the installed package, once for each library of arrays. One that is absent is skipped."""

import importlib
import json
import os
import subprocess
import sys
import unittest
import warnings
from pathlib import Path

import gridstride
import numpy as np

EXAMPLES = Path(__file__).parents[2] / "examples"
COMMAND = os.environ.get("GRIDSTRIDE", str(Path(sys.executable).with_name("gridstride")))
HAS_GPU = bool(gridstride.devices().gpus) or "GRIDSTRIDE_REQUIRE_GPU" in os.environ
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("JAX_ENABLE_X64", "true")


def command(*words):
    return json.loads(subprocess.run([COMMAND, *map(str, words), "--json"], capture_output=True, check=True).stdout)


def library(name, gpu=False):
    if gpu and not HAS_GPU:
        raise unittest.SkipTest("there is no GPU")
    try:
        return importlib.import_module(name)
    except ImportError as error:
        if "GRIDSTRIDE_REQUIRE_GPU" in os.environ:
            raise
        raise unittest.SkipTest(str(error)) from error


class Quiet(unittest.TestCase):
    def setUp(self):
        warnings.simplefilter("ignore", gridstride.GridstrideWarning)
        self.random = np.random.default_rng(7)

    def assert_refused(self, words, call, *arguments, **keywords):
        with self.assertRaisesRegex(gridstride.InputError, words):
            call(*arguments, **keywords)


class OnNumPy:
    """`put` takes a NumPy array to the library, and `get` brings one back after checking whose it is and where."""

    writable = True

    def put(self, array):
        return np.array(array)

    def place(self, array):
        return type(array), str(array.device)

    def get(self, array):
        self.assertEqual(self.place(array), self.place(self.put(np.zeros(1))))
        return self.fetch(array)

    def fetch(self, array):
        return np.asarray(array)


class OnCuPy(OnNumPy):
    def put(self, array):
        return library("cupy", gpu=True).array(array)

    def fetch(self, array):
        return array.get()


class OnTorch(OnNumPy):
    device = "cpu"

    def put(self, array):
        return library("torch", self.device != "cpu").tensor(np.asarray(array), device=self.device)

    def fetch(self, array):
        return array.numpy(force=True)


class OnTorchGpu(OnTorch):
    device = "cuda"


class OnJax(OnNumPy):
    writable = False
    device = "cpu"

    def put(self, array):
        jax = library("jax", self.device != "cpu")
        return jax.device_put(np.asarray(array), jax.devices(self.device)[0])


class OnJaxGpu(OnJax):
    device = "gpu"


def on_every_library(tests, namespace):
    for kind in OnNumPy, OnCuPy, OnTorch, OnTorchGpu, OnJax, OnJaxGpu:
        name = tests.__name__ + kind.__name__
        namespace[name] = type(name, (tests, kind, Quiet), {"__module__": tests.__module__})
