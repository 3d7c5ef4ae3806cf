import re
import subprocess

from command import EXAMPLES, GRIDSTRIDE, CommandTest

# What keeps each example quick.
SHORTER = {
    "price": "--paths 256",
    "exposure": "--paths 256",
    "calibrate": "--paths 0",
    "flow": "--end 0",
    "render": "--size 4x4 --samples 1",
    "probe": "--memory 1 --repeats 3 fma",
    "bench": "--memory 1 --repeats 3",
}


class Flags(CommandTest):
    example = "arrays"

    def test_every_command_has_an_example_that_runs(self):
        (self.folder / "examples").symlink_to(EXAMPLES)
        commands = re.findall(r"^  (\w+) {2,}", self.run_command("help").stdout.partition("Subcommands")[2], re.M)
        self.assertEqual(len(commands), 15)
        for command in set(commands) - {"completion"}:
            lines = re.findall(r"^  gridstride (.*)", self.run_command(f"help {command}").stdout, re.M)
            self.assertTrue(lines[0].startswith(command))
            for line in lines:
                self.run_command(f"{line} {SHORTER.get(command, '')}")

    def test_a_slip_names_what_was_meant(self):
        self.assert_refuses("smu wave.npy", "unknown command 'smu'", "'sum'")
        self.assert_refuses("derivative wave.npy --spcing=1 -o d.npy", "'--spcing'", "'--spacing'")
        self.assert_refuses("sum wave.npy filter.npy", "'filter.npy'", "too many")
        self.assert_refuses("derivative wave.npy --spacing 1 --order 9 -o d.npy", "--order", "1 to 4")
        self.assert_refuses("sum wave.npy -o -", "/dev/stdout")

    def test_numbers_and_words_are_read_alike(self):
        line = "derivative wave.npy -o d.npy --instruction-set AUTO --axis -1 --spacing"
        self.assertEqual(self.json(f"{line} 1_000 --accuracy 010")["accuracy"], 10)
        slopes = self.read("d.npy")
        self.run_command(f"{line} 1e3 --accuracy 1e1")
        self.assertEqual(self.read("d.npy"), slopes)
        self.assert_refuses(f"{line} 1,000", "could be 1 or 1000")

    def test_the_last_of_a_switch_counts(self):
        line = f"price {EXAMPLES}/equity/job.toml --paths 8 --greeks none"
        self.assertTrue(self.json(f"{line} --no-antithetic --antithetic")["run"]["antithetic"])
        self.assertFalse(self.json(f"{line} --antithetic --no-antithetic")["run"]["antithetic"])

    def test_a_name_of_another_format_gets_a_warning(self):
        self.assertIn("writes .npy", self.run_command("convolve wave.npy filter.npy -o y.png").stderr)
        self.assertEqual(self.run_command("sum wave.npy -o total.txt").stderr, "")

    def test_pictures_need_no_display(self):
        words = [GRIDSTRIDE, "poisson", "--fixed", "plates.npy", "--plot", "u.png"]
        done = subprocess.run(words, cwd=self.folder, env={"LD_DEBUG": "files"}, capture_output=True, check=True)
        self.assertEqual(self.read("u.png")[:4], b"\x89PNG")
        self.assertNotRegex(done.stderr, b"libX11|libGL|wayland")
