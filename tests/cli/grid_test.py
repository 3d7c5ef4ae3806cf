import math

from command import CommandTest


class Grids(CommandTest):
    def test_a_derivative_keeps_its_inputs_precision(self):
        x = [k * k / 8 for k in range(5)]
        self.save("x.npy", "<f8", x)
        self.save("f.npy", ">f4", [value * value for value in x for _ in range(2)], shape=(5, 2))
        result = self.json("derivative f.npy --coords x.npy --axis -2 --accuracy 2 -o d.npy")
        self.assertEqual((result["shape"], result["axis"], result["run"]["precision"]), ([5, 2], 0, "f32"))
        for found, place in zip(self.load("d.npy", "<f4", (5, 2))[::2], x, strict=True):
            self.assertAlmostEqual(found, 2 * place, places=5)
        self.assert_refuses("derivative f.npy -o d.npy", "--spacing")
        self.assert_refuses("derivative f.npy --spacing 1 -o d.npy", "f.npy", "axis 1 has 2 points")
        self.assert_refuses("derivative f.npy --coords x.npy -o x.npy", "input of this run")

    def test_timestamps_keep_their_differences(self):
        self.save("t.npy", "<i8", [1_700_000_000_000_000_001 + 1000 * k for k in range(4)])
        self.save("f.npy", "<f8", [1000 * k for k in range(4)])
        self.run_command("derivative f.npy --coords t.npy --accuracy 2 -o d.npy")
        self.assertEqual([round(slope, 12) for slope in self.load("d.npy", "<f8", (4,))], [1] * 4)

    def test_a_convolution_takes_integers(self):
        self.save("x.npy", "<i2", [1, 2, 3])
        self.save("h.npy", "<f4", [1, -1])
        self.assertEqual(self.json("convolve x.npy h.npy --mode Same -o y.npy")["method"], "direct")
        self.assertEqual(self.load("y.npy", "<f8", (3,)), (1, 1, 1))
        self.run_command("convolve x.npy x.npy --method whole -o y.npy")
        self.assertEqual(self.load("y.npy", "<f8", (5,)), (1, 4, 10, 12, 9))

    def test_large_integers_convolve_exactly(self):
        self.save("h.npy", "<i8", [1, -1])
        for kind, first in ("<i8", 1_700_000_000_000_000_001), ("<i8", -(2**63)), ("<u8", 2**64 - 10):
            self.save("x.npy", kind, [first, first + 1, first + 4, first + 9])
            self.assertEqual(self.json("convolve x.npy h.npy --mode valid --method whole -o y.npy")["warnings"], [])
            self.assertEqual(self.load("y.npy", "<f8", (3,)), (1, 3, 5))

    def test_poisson_solves_plots_and_fails_with_the_right_status(self):
        self.save("fixed.npy", "<f8", [0, math.nan, math.nan, 3] * 3, shape=(3, 4))
        result = self.json("poisson --fixed fixed.npy --spacing 2,0.5 --sides periodic,neumann -o u.npy --plot u.png")
        self.assertEqual((result["method"], result["singular"]), ("transforms", False))
        self.assertLess(result["residual"], 1e-14)
        self.assertEqual([round(value, 12) for value in self.load("u.npy", "<f8", (3, 4))], [0, 1, 2, 3] * 3)
        self.assertEqual((self.folder / "u.png").read_bytes()[:4], b"\x89PNG")

        failed = self.run_command("poisson --fixed fixed.npy --method multigrid --max-iterations 1 -o v.npy", status=1)
        self.assertIn("no convergence", failed.stderr)
        self.assertFalse((self.folder / "v.npy").exists())
        self.save("ones.npy", "<f8", [1] * 12, shape=(3, 4))
        self.assert_refuses("poisson --source ones.npy -o v.npy", "ones.npy", "must balance")
        self.assert_refuses("poisson --fixed fixed.npy -o v.npy --plot ./v.npy", "--plot")

    def test_poisson_reports_charges_in_a_dielectric(self):
        self.save("fixed.npy", "<f4", [0, math.nan, math.nan, 3] * 3, shape=(3, 4))
        self.save("c.npy", "<f8", [1, 1, 1e6, 1e6] * 3, shape=(3, 4))
        result = self.json("poisson --fixed fixed.npy --coefficient c.npy --capacitance")
        self.assertAlmostEqual(result["capacitance"][0][1], -2 / (1.5 + 1.5e-6), places=8)
        self.assertAlmostEqual(result["electrodes"][1]["charge"], 6 / (1.5 + 1.5e-6), places=8)
        self.save("left.npy", "<f8", [0, math.nan, math.nan])
        self.run_command("poisson --fixed left.npy --slope 0:end=2 --coefficient 5 -o u.npy")
        self.assertEqual([round(value, 12) for value in self.load("u.npy", "<f8", (3,))], [0, 2, 4])
        self.assert_refuses("poisson --fixed left.npy --slope 2 -o u.npy", "AXIS:start=G")
        self.assert_refuses("poisson --fixed fixed.npy --coefficient c.npy -o c.npy", "input of this run")
