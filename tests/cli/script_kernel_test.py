"""Compiled scripts against interpreted ones, on a GPU. A process remembers its kernels, so each run is a new one."""

import os
from unittest import mock

from command import CommandTest


class CompiledScripts(CommandTest):
    example = "scripts"

    def setUp(self):
        super().setUp()
        if "GRIDSTRIDE_REQUIRE_GPU" not in os.environ and not self.json("devices")["gpus"]:
            self.skipTest("there is no GPU")

    def priced(self, job, **environment):
        with mock.patch.dict(os.environ, GRIDSTRIDE_CACHE=str(self.folder / "cache" / job), **environment):
            result = self.json(f"price {job} --device gpu --paths 3000")
        interpreted = any("interpreted" in warning for warning in result["warnings"])
        return interpreted, [result[field] for field in ("price", "trades", "greeks")]

    def test_the_interpreter_warns_and_has_the_bits_of_a_kernel_that_is_compiled_or_cached(self):
        missing = str(self.folder / "missing.so")
        for job in "autocallable.toml", "range_accrual.toml":
            with self.subTest(job):
                interpreted, numbers = self.priced(job, GRIDSTRIDE_NVRTC=missing)
                self.assertTrue(interpreted)
                self.assertEqual(self.priced(job), (False, numbers))
                self.assertEqual(self.priced(job, GRIDSTRIDE_NVRTC=missing), (False, numbers))
