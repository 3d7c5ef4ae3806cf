"""The grid solvers against SciPy, with xarray's labels, and on the files that NumPy and xarray write."""

import subprocess
import tempfile
from pathlib import Path

import gridstride as gs
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from support import COMMAND, Quiet, command, library


class Science(Quiet):
    def setUp(self):
        super().setUp()
        self.xarray = library("xarray")
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        y, x = np.linspace(3, 1, 21, dtype="float32"), np.geomspace(1, 4, 30)
        values = np.linspace(3, 1, 21)[:, None] ** 2 * x**3
        self.field = self.xarray.DataArray(values, {"y": y, "x": x, "level": 5}, ("y", "x"), "t", {"units": "K"})

    def refusal(self, *words):
        done = subprocess.run([COMMAND, *map(str, words)], capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 2, done.stderr)
        return done.stderr

    def test_edge_rules_are_those_of_ndimage(self):
        ndimage = library("scipy.ndimage")
        x, taps, block = (self.random.normal(size=shape) for shape in ((6, 7, 8), 5, (3, 5, 3)))
        for edge in "reflect", "nearest", "wrap", "mirror":
            assert_allclose(gs.convolve(x, block, "same", edge=edge), ndimage.convolve(x, block, mode=edge), atol=1e-12)
            found = gs.convolve(x, taps, "same", axis=1, edge=edge)
            assert_allclose(found, ndimage.convolve1d(x, taps, 1, mode=edge), atol=1e-12)

    def test_derivatives_use_and_keep_coordinates(self):
        field = self.field
        self.xarray.testing.assert_allclose(gs.derivative(field, axis="x"), 3 * field / field.x)
        both = gs.gradient(field)
        self.assertEqual((both.dims, both.name), (("direction", "y", "x"), "t"))
        assert_allclose(both.sel(direction="y"), 2 * field / field.y, rtol=1e-6)
        days = np.datetime64("2020-01-01") + np.arange(12)
        assert_allclose(gs.derivative(self.xarray.DataArray(np.arange(12.0), {"time": days})), 1 / 86400)
        self.assert_refused("no axis named 'z'", gs.derivative, field, axis="z")

    def test_a_filter_keeps_the_coordinates_of_its_centres(self):
        taps = self.xarray.DataArray([0, 1.0, 0], dims="y")
        self.xarray.testing.assert_identical(gs.convolve(self.field, taps, "valid"), self.field[1:-1])
        self.assertEqual(set(gs.convolve(self.field, taps).coords), {"x", "level"})

    def test_poisson_takes_its_grid_from_coordinates(self):
        r = np.linspace(1, 2, 101)
        fixed = self.xarray.DataArray(np.full((4, 101), np.nan), {"z": [0, 1, 2, 3], "r": r})
        fixed[:, 0], fixed[:, -1] = 1, 0
        c = (2 + 0 * fixed.z + 0 * fixed.r).T
        result = gs.poisson(fixed, coefficient=c, axisymmetric=True, capacitance=True)
        assert_allclose(result.u.sel(z=2), 1 - np.log2(r), atol=1e-5)
        assert_allclose(result.capacitance, 12 * np.pi / np.log(2) * np.array([[1, -1], [-1, 1]]), rtol=1e-4)
        self.assertEqual(result.electrodes[1][:4], (2, (0, 100), 4, 0))
        assert_allclose(gs.poisson(fixed, spacing=(1, 0.01), axisymmetric=True).u, result.u, atol=1e-9)
        fixed.to_netcdf(self.folder / "u.nc")
        c.T[::-1].to_netcdf(self.folder / "c.nc")
        given = ("poisson", "--fixed", self.folder / "u.nc", "--axisymmetric", "--charges")
        self.assertAlmostEqual(command(*given, "--spacing", "1,0.01")["electrodes"][0]["charge"], 27.194, places=2)
        self.assertIn("different coordinates along 'z'", self.refusal(*given, "--coefficient", self.folder / "c.nc"))
        bare = gs.poisson(fixed.drop_vars(["z", "r"]), coefficient=c, axisymmetric=True)
        self.xarray.testing.assert_allclose(bare.u, result.u)
        fixed[:, -1] = np.nan
        u = np.zeros(fixed.shape)
        self.assert_refused("share memory", gs.poisson, fixed, slopes={(0, "end"): u[-1]}, out=u)
        assert_allclose(gs.poisson(fixed, slopes={("r", "end"): 2}).u[0], 2 * r - 1)
        self.assert_refused("not evenly spaced", gs.poisson, self.field)

    def test_commands_read_a_variable_of_npz_and_netcdf(self):
        out, archive, netcdf = (self.folder / name for name in ("d.npy", "a.npz", "a.nc"))
        np.savez_compressed(archive, t=np.asfortranarray(self.field), n=np.array([2**62 + 1, -(2**62)]))
        self.assertEqual(command("sum", f"{archive}:n")["value"], 1)
        self.assertIn("n, t", self.refusal("sum", archive))
        command("convolve", f"{archive}:t", f"{archive}:n", "--axis", 0, "-o", out)
        self.assertEqual(np.load(out).shape, (22, 30))

        holed = self.field.where(self.field < 500).assign_attrs(units="K")
        packed = {"dtype": "int16", "scale_factor": 0.01, "add_offset": 250.0, "_FillValue": -32767}
        dataset = self.xarray.Dataset({"t": self.field, "packed": holed})
        dataset.to_netcdf(netcdf, format="NETCDF3_64BIT", encoding={"packed": packed})
        command("derivative", f"{netcdf}:t", "--axis", "y", "-o", out)
        assert_allclose(np.load(out), 2 * self.field / self.field.y, rtol=1e-6)
        np.save(self.folder / "one.npy", [[1.0]])
        command("convolve", f"{netcdf}:packed", self.folder / "one.npy", "-o", out)
        assert_allclose(np.load(out), holed, atol=0.0051)
        self.assertIn("has no array 'q'", self.refusal("sum", f"{netcdf}:q"))
        self.xarray.DataArray([1.0, -999], attrs={"valid_min": 0.0}).to_netcdf(self.folder / "b.nc")
        self.assertEqual(command("sum", self.folder / "b.nc")["value"], "NaN")
        for file, cut, words in (archive, 2000, "not a whole .npz"), (netcdf, 8, "cut short"):
            file.write_bytes(file.read_bytes()[:-cut])
            self.assertIn(words, self.refusal("sum", f"{file}:t"))

    def test_two_layers_give_training_data(self):
        job = {
            "domain": {"points": 24},
            "physics": {"deformation_radius": 0.3, "viscosity": 0.02, "topography": np.cos(np.eye(12))},
            "layers": {"shear": 1},
            "time": {"end": 0.4, "step": 0.02},
        }
        output = {"start": 0.2, "every": 0.2, "diagnostics_every": 0.1, "points": 8, "precision": "f32"}
        run = gs.flow(job, initial={"random": {"peak": 2}}, output=output)
        fields = run.to_xarray().vorticity
        self.assertEqual((dict(fields.sizes), fields.dtype), ({"time": 2, "layer": 2, "y": 8, "x": 8}, np.float32))
        assert_array_equal(run.to_pandas().index, [0, 0.1, 0.2, 0.3, 0.4])
        wider = fields[-1, 0].assign_coords(x=np.arange(8.0))
        self.assertEqual(float(gs.flow(vorticity=wider, time={"end": 0}).to_xarray().x[1]), 1)
        self.assert_refused(r"must be \(y, x\)", gs.Flow, vorticity=wider.T)
        self.assert_refused("another field", gs.Flow, initial={"u": wider, "v": fields[-1, 0]})
        self.assert_refused("axis 'time'", gs.Flow, vorticity=fields[:, 0])
        flow = gs.Flow(job, vorticity=run.vorticity)
        assert_allclose(flow.read(points=8), fields[-1], atol=1e-6)
        again = gs.Flow(job, initial={"u": flow.read("u", points=48), "v": flow.read("v", points=48)})
        assert_allclose(again.read(), run.vorticity, atol=1e-12)
