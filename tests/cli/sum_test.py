import random
from fractions import Fraction

from command import CommandTest


class Sums(CommandTest):
    def test_a_sum_and_a_dot_are_exact(self):
        draw = random.Random(1)
        x = [draw.uniform(-1, 1) * 2.0 ** draw.randint(-400, 400) for _ in range(500)]
        x += [-value for value in x[5:]]
        self.save("x.npy", ">f8", x)
        self.save("y.npy", "<i2", range(len(x)), shape=(len(x), 1))
        self.assertEqual(self.json("sum x.npy")["value"], float(sum(map(Fraction, x))))
        self.assertEqual(self.json("dot x.npy y.npy")["value"], float(sum(k * Fraction(v) for k, v in enumerate(x))))

    def test_the_result_has_the_inputs_precision_unless_a_flag_says(self):
        self.save("x.npy", "<f4", [2.0**24, 1])
        self.assertEqual(self.json("sum x.npy")["value"], 2**24)
        result = self.json("sum x.npy --precision f64")
        self.assertEqual((result["value"], result["run"]["precision"]), (2**24 + 1, "f64"))

    def test_integers_past_f64_are_not_rounded_first(self):
        self.save("x.npy", "<i8", [2**62 + 1, -(2**62)])
        self.save("y.npy", "<u8", [2**62 - 1, 2**62])
        self.assertEqual(self.json("sum x.npy")["value"], 1)
        self.assertEqual(self.json("dot x.npy y.npy")["value"], -1)

    def test_json_stays_valid_for_an_infinite_sum(self):
        self.save("x.npy", "<f8", [-1e308, -1e308])
        self.assertEqual(self.json("sum x.npy")["value"], "-Infinity")

    def test_refusals_name_the_file(self):
        self.save("x.npy", "<f8", range(6), shape=(2, 3))
        self.save("y.npy", "<f8", range(6), shape=(3, 2))
        self.assert_refuses("dot x.npy y.npy", "x.npy has the shape (2, 3)", "(3, 2)")
        self.assert_refuses("sum book.csv", "book.csv", "not a NumPy")
        self.assert_refuses("sum x.npy -o x.npy", "input of this run")
