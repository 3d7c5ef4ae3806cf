import math
import pickle

import gridstride as gs
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from support import Quiet, library, on_every_library


class Arrays:
    def test_derivatives_of_a_wave_keep_its_type(self):
        y, x = np.linspace(0, 1, 40) ** 2, np.arange(64) * 2 * np.pi / 64
        f = y[:, None] ** 2 * np.sin(x)
        for dtype in np.float32, np.float64, np.complex64:
            found = self.get(gs.derivative(self.put(f.astype(dtype)), x[1], periodic=True))
            self.assertEqual(found.dtype, dtype)
            assert_allclose(found, y[:, None] ** 2 * np.cos(x), atol=1e-5)
        grid = {"spacing": (self.put(y), x[1]), "periodic": (False, True)}
        assert_allclose(self.get(gs.gradient(self.put(f), **grid))[0], 2 * y[:, None] * np.sin(x), atol=1e-8)
        assert_allclose(self.get(gs.laplacian(self.put(f), **grid)), 2 * np.sin(x) - f, atol=1e-6)

    def test_views_with_gaps_and_integers_are_converted(self):
        squares = np.arange(600).reshape(20, 30) ** 2
        found = gs.derivative(self.put(squares).T[::2], axis=0, accuracy=2)
        assert_allclose(self.get(found), 4 * np.arange(600).reshape(20, 30).T[::2], atol=1e-7)

    def test_poisson_finds_a_parabola_and_a_wave(self):
        y, x = np.mgrid[:17, :33] * np.array([0.5, 0.25])[:, None, None]
        fixed = y**2 + 3 * x**2
        fixed[1:-1, 1:-1] = np.nan
        result = gs.poisson(self.put(fixed), self.put(np.full_like(fixed, 8)), spacing=(0.5, 0.25), method="multigrid")
        assert_allclose(self.get(result.u), y**2 + 3 * x**2, atol=1e-7)
        self.assertLess(result.residual, 1e-10)
        wave = np.sin(np.arange(32) * np.pi / 16)
        result = gs.poisson(source=self.put(wave), sides="periodic")
        assert_allclose(self.get(result.u), wave / (2 * np.cos(np.pi / 16) - 2), atol=1e-10)
        self.assertTrue(result.singular)
        with self.assertRaises(gs.NotConverged) as caught:
            gs.poisson(self.put(fixed), max_iterations=1, method="multigrid")
        self.assertEqual(caught.exception.iterations, 1)

    def test_transforms_and_convolution_agree_with_numpy(self):
        x = self.random.normal(size=(3, 10, 15))
        assert_allclose(self.get(gs.fft(self.put(x), dimensions=2)), np.fft.fft2(x), atol=1e-12)
        assert_allclose(self.get(gs.ifft(self.put(x + 1j))), np.fft.ifft(x + 1j), atol=1e-12)
        half = gs.rfft(self.put(x))
        assert_allclose(self.get(half), np.fft.rfft(x), atol=1e-12)
        assert_allclose(self.get(gs.irfft(half, 15)), x, atol=1e-12)
        signal = x.ravel().astype(np.float32)
        smooth = self.get(gs.convolve(self.put(signal), [0.25, 0.5, 0.25], "valid"))
        self.assertEqual(smooth.dtype, np.float32)
        assert_allclose(smooth, np.convolve(signal, [0.25, 0.5, 0.25], "valid"), atol=1e-6)

    def test_integers_convolve_exactly(self):
        x, h = (self.random.integers(-(2**22), 2**22, size, dtype=np.int32) for size in (3000, 400))
        found = self.get(gs.convolve(self.put(x), self.put(h), method="whole"))
        self.assertEqual(found.tolist(), np.convolve(x.astype(np.int64), h).tolist())

    def test_sums_are_exact(self):
        x = self.random.normal(size=1000) * 10.0 ** self.random.integers(-20, 20, 1000)
        self.assertEqual(gs.sum(self.put(x)), math.fsum(x))
        self.assertEqual(gs.dot(self.put([1e100, 3, -1e100]), self.put([1.0, 1, 1])), 3)
        assert_array_equal(self.get(gs.segmented_sum(self.put(x), [0, 0, 999])), [0, math.fsum(x[:999])])
        assert_array_equal(self.get(gs.segmented_sum(self.put(x.reshape(2, -1))))[1], math.fsum(x[500:]))
        first = pickle.loads(pickle.dumps(gs.ExactSum().add(self.put(x[:300]))))
        self.assertEqual(float(first + gs.ExactSum().add(self.put(x[300:]))), math.fsum(x))
        self.assert_refused("float64 cannot", gs.sum, self.put([2**53 + 1, -(2**53)]))

    def test_blocks_agree_with_numpy(self):
        keys, x = self.random.integers(-50, 50, 999), self.random.normal(size=999)
        given, values = self.put(keys), self.put(x)
        assert_array_equal(self.get(gs.sort(given)), np.sort(keys))
        assert_array_equal(self.get(gs.sort_by_key(given, values)[1]), x[np.argsort(keys, kind="stable")])
        assert_array_equal(self.get(gs.scan(given, exclusive=True)), np.cumsum(keys) - keys)
        assert_array_equal(self.get(gs.compact(values, given > 0)), x[keys > 0])
        assert_array_equal(self.get(gs.histogram(values, 7, (-1, 2))), np.histogram(x, 7, (-1, 2))[0])
        assert_array_equal(self.get(gs.axpy(3, values, values)), 3 * x + x)
        assert_array_equal(self.get(gs.add(given, given)), 2 * keys)
        cube = x.reshape(3, 9, 37)
        assert_array_equal(self.get(gs.transpose(self.put(cube), (1, -1, 0))), cube.transpose(1, 2, 0))
        assert_array_equal(self.get(gs.copy_strided(values, [2, 5], [0, 3])), [x[:15:3]] * 2)
        assert_array_equal(self.get(given), keys)
        self.assertEqual(self.get(gs.sort(given[:0])).size, 0)

    def test_a_hash_table_counts(self):
        table = gs.HashTable(4, np.int32, "int64")
        self.assertEqual(table.insert(self.put([5, -7, 5]), self.put([1, 2, 3]), add=True), 2)
        values, found = table.find(self.put([5, 6]), default=-1)
        self.assertEqual((self.get(values).tolist(), self.get(found).tolist()), ([4, -1], [True, False]))
        self.assertRaises(gs.TableFull, table.insert, [1, 2, 3], [0, 0, 0])
        self.assert_refused("int32 cannot", table.erase, self.put([2**32 + 5]))
        self.assertEqual((table.erase([5]), len(table)), (1, 1))
        self.assertEqual([self.get(part).tolist() for part in table.items(like=self.put([0]))], [[-7], [2]])

    def test_linear_algebra_agrees_with_numpy(self):
        a, b = self.random.normal(size=(2, 5, 5)), self.random.normal(size=(2, 5, 3))
        assert_allclose(self.get(gs.gemm(self.put(a[0]), self.put(b), transpose_a=True)), a[0].T @ b)
        assert_allclose(self.get(gs.contract("bij,bjk->ki", self.put(a), self.put(b))), (a @ b).sum(0).T)
        assert_allclose(self.get(gs.lu_solve(self.put(a), self.put(b))), np.linalg.solve(a, b))
        assert_allclose(self.get(gs.cholesky_solve(self.put(a @ a.mT), self.put(b))), np.linalg.solve(a @ a.mT, b))
        with self.assertRaises(gs.SingularMatrix) as caught:
            gs.lu_solve(self.put(a * [[[1]], [[0]]]), self.put(b))
        self.assertEqual(caught.exception.matrix, 1)
        sparse = gs.SparseMatrix(3, [0, 2, 3], self.put([0, 2, 1]), self.put([1.0, 2, 3]))
        assert_array_equal(self.get(sparse @ self.put([1.0, 10, 100])), [201, 30])

    def test_out_is_written_in_place(self):
        x, y = self.put([1.0, 2, 3, 4]), self.put([1.0, 1, 1, 1])
        if not self.writable:
            return self.assert_refused("out must", gs.axpy, 2, x, y, out=y)
        self.assertIs(gs.axpy(2, x, y, out=y), y)
        assert_array_equal(self.get(y), [3, 5, 7, 9])
        self.assert_refused("out must", gs.scan, x[:2], out=y[::2])
        self.assert_refused("f32", gs.scan, x, out=self.put(np.zeros(4, np.float32)))
        return assert_array_equal(self.get(y), [3, 5, 7, 9])

    def test_a_flow_decays_and_stays_with_its_start(self):
        x = np.arange(16) * np.pi / 8
        cells = (np.sin(x) * np.sin(x[:, None])).astype(np.float32)
        flow = gs.Flow(vorticity=self.put(cells), physics={"viscosity": 0.1}, time={"step": 0.05})
        flow.advance(steps=10)
        self.assertAlmostEqual(flow.time, 0.5)
        found = self.get(flow.read())
        self.assertEqual(found.dtype, np.float32)
        assert_allclose(found, cells * math.exp(-0.1), atol=1e-6)


on_every_library(Arrays, globals())


class HostArrays(Quiet):
    def test_any_layout_that_numpy_has_is_read(self):
        x = self.random.normal(size=(6, 20))
        unaligned = np.frombuffer(b"\0" + x.tobytes(), offset=1).reshape(x.shape)
        for other in x.astype(">f8"), np.asfortranarray(x), unaligned, x.tolist(), np.broadcast_to(x, x.shape):
            assert_array_equal(gs.derivative(other), gs.derivative(x))

    def test_an_array_in_c_order_is_not_copied(self):
        import tracemalloc

        x, y = np.ones(1 << 20), np.empty(1 << 20)
        gs.scan(x[:9])
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        gs.scan(x, out=y)
        self.assertLess(tracemalloc.get_traced_memory()[1], 100_000)

    def test_lists_are_not_rounded_on_the_way(self):
        table = gs.HashTable(9, "uint64")
        table.insert([2**63 + 1, 1], [1, 2])
        self.assertEqual(table.items()[0].tolist(), [1, 2**63 + 1])
        self.assertEqual(gs.dot(np.ones(2, np.float32), [2.0**24 + 1, -(2**24)]), 1)
        self.assert_refused("cannot", gs.sum, [2**60 + 1, 0.0])
        self.assert_refused("cannot", gs.sum, np.array([1, 3], np.longdouble) / 3)
        self.assertTrue(math.isnan(gs.sum([math.nan, 1])))

    def test_jax_without_64_bits_cuts_nothing(self):
        jax = library("jax")
        with jax.enable_x64(False):
            ones, table = jax.numpy.ones(2), gs.HashTable(9)
            self.assertEqual(gs.dot(ones, np.array([1e8 + 1, -1e8])), 1)
            self.assertEqual(gs.segmented_sum(ones, jax.numpy.array([0, 2])).tolist(), [2])
            self.assertEqual(gs.histogram(ones, 2, (0, 4)).tolist(), [2, 0])
            table.insert(keys := jax.numpy.array([1]), [2**40])
            self.assert_refused("jax_enable_x64", table.find, keys)

    def test_autograd_notices_an_output(self):
        torch = library("torch")
        x = torch.ones(3)
        loss = (torch.ones(3, requires_grad=True) * x).sum()
        gs.axpy(5, x, x, out=x)
        self.assertRaisesRegex(RuntimeError, "modified", loss.backward)

    def test_bad_input_is_an_ordinary_exception(self):
        x = np.zeros(20)
        self.assert_refused("numbers", gs.sum, ["a"])
        self.assert_refused("mask", gs.sum, np.ma.masked_equal(x, 0))
        self.assert_refused("did you mean 'spectral'", gs.derivative, x, method="spectrl")
        self.assert_refused("axis", gs.derivative, x, axis=3)
        self.assert_refused("written", gs.scan, x, out=np.broadcast_to(x, x.shape))
        self.assert_refused("unknown device", gs.sum, x, device="tpu")
        self.assertTrue(issubclass(gs.InputError, ValueError))
        self.assertRaises(gs.RunError, gs.Context, "gpu:999")
