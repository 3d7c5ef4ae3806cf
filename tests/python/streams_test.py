"""Each input is still being made, behind a slow kernel, when gridstride is called; and each result is read at once."""

import gridstride as gs
import numpy as np
from support import Quiet, library

N = 1 << 24
CYCLES = 100_000_000


class Streams(Quiet):
    def test_pytorch_on_any_stream(self):
        torch = library("torch", gpu=True)
        for stream in [torch.cuda.default_stream(), torch.cuda.Stream()] * 2:
            with torch.cuda.stream(stream):
                x = torch.zeros(N, dtype=torch.int32, device="cuda")
                torch.cuda._sleep(CYCLES)
                x += torch.arange(N, 0, -1, dtype=torch.int32, device="cuda")
                ordered = gs.sort(x)
                x.zero_()
                self.assertTrue(bool((ordered == torch.arange(1, N + 1, device="cuda")).all()))

    def test_a_call_does_not_make_the_host_wait(self):
        torch = library("torch", gpu=True)
        x = torch.ones(1000, device="cuda")
        gs.add(x, x)
        torch.cuda._sleep(10 * CYCLES)
        total = gs.add(x, x)
        self.assertFalse(torch.cuda.current_stream().query())
        self.assertEqual(float(total.sum()), 2000)

    def test_cupy_on_any_stream(self):
        cupy = library("cupy", gpu=True)
        spin = cupy.RawKernel(
            f'extern "C" __global__ void spin() {{ for (auto t = clock64(); clock64() < t + {CYCLES};); }}', "spin"
        )
        for stream in [cupy.cuda.Stream.null, cupy.cuda.Stream(non_blocking=True), cupy.cuda.Stream.ptds] * 2:
            with stream:
                x = cupy.zeros(N, np.int32)
                spin((1,), (1,), ())
                x += cupy.arange(N, 0, -1, dtype=np.int32)
                ordered = gs.sort(x)
                x.fill(0)
                self.assertTrue(bool((ordered == cupy.arange(1, N + 1)).all()))

    def test_jax_while_it_is_still_computing(self):
        jax = library("jax", gpu=True)
        count = jax.jit(lambda x: jax.lax.fori_loop(0, 1000, lambda _, y: y[::-1] + 1, x))
        for _ in range(3):
            doubled = gs.add(x := count(jax.numpy.zeros(N, np.int32)), x)
            self.assertTrue(bool((doubled == 2000).all()))
        self.assert_refused("jit", jax.jit(gs.sort), doubled)

    def test_two_libraries_in_one_call(self):
        torch, cupy = library("torch", gpu=True), library("cupy", gpu=True)
        for _ in range(2):
            with torch.cuda.stream(torch.cuda.Stream()):
                late = torch.zeros(N, device="cuda")
                torch.cuda._sleep(CYCLES)
                late += 2
                total = gs.add(cupy.ones(N, np.float32), late)
            self.assertTrue(bool((total == 3).all()))
        self.assert_refused("on gpu:0", gs.sum, late, device="cpu")

    def test_host_arrays_can_be_sent_to_the_gpu(self):
        library("numpy", gpu=True)
        x = self.random.normal(size=1000)
        np.testing.assert_array_equal(gs.sort(x, device="gpu"), np.sort(x))
