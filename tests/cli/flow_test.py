import math
import re
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

from command import GRIDSTRIDE, CommandTest

STIRRED = """
[domain]
points = [16, 20]
[physics]
viscosity = 0.05
beta = 1
[initial]
random = { peak = 2 }
[forcing]
ring = { wavenumber = 3, power = 0.1 }
[scalar]
diffusivity = 0.05
gradient_y = 1
[time]
end = 1
cfl = 0.5
[output]
every = 0.1
checkpoint_seconds = 0.01
[simulation]
members = 2
"""


class Flows(CommandTest):
    example = "flow"

    def setUp(self):
        super().setUp()
        self.write("job.toml", STIRRED)

    def dumped(self, file, variable):
        text = subprocess.check_output(["ncdump", "-p", "9,17", "-v", variable, self.folder / file], text=True)
        return [float(word) for word in re.findall(r"[-\d][-+.\de]*", text.rpartition(f" {variable} =")[2])]

    def start(self, line, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([GRIDSTRIDE, *line.split()], cwd=self.folder, **pipes, **options)

    def test_training_data_has_its_own_cadences_and_resumes(self):
        output = 'start = 0.5\nevery = 0.25\ndiagnostics_every = 0.2\npoints = [4, 5]\nprecision = "f32"'
        self.write("job.toml", STIRRED.replace("every = 0.1", output))
        self.run_command("flow job.toml -o whole.nc")
        self.assertEqual(self.dumped("whole.nc", "time"), [0.5, 0.75, 1])
        self.assertEqual(len(self.dumped("whole.nc", "vorticity")), 3 * 2 * 4 * 5)
        self.assertEqual(self.dumped("whole.diagnostics.nc", "time"), [0, 0.2, 0.4, 0.6, 0.8, 1])
        self.run_command("flow job.toml -o parts.nc --end 0.75")
        self.assertNotIn("lacks", self.run_command("flow job.toml -o parts.nc --resume").stderr)
        self.assertEqual(self.dumped("parts.nc", "vorticity"), self.dumped("whole.nc", "vorticity"))
        self.write("job.toml", STIRRED)
        self.assert_refuses("flow job.toml -o parts.nc --resume", "on 4 by 5 points in f32")

    def test_a_run_starts_from_anothers_output_on_a_finer_grid(self):
        start = "domain = { points = [16, 24], size = [2, 3] }\ninitial.random.peak = 4\ntime.end = 0.2\n"
        for name, fields in ("w", '["vorticity"]'), ("uv", '["u", "v"]'):
            self.write("job.toml", f"{start}output = {{ every = 0.1, fields = {fields} }}\nphysics.drag = 1")
            self.run_command(f"flow job.toml -o {name}.nc")
            self.write("next.toml", f'domain.points = [32, 48]\ninitial = {{ file = "{name}.nc", time = 0.1 }}')
            result = self.json("flow next.toml --end 0")
            self.assertAlmostEqual(result["energy"], self.dumped(f"{name}.nc", "energy")[1], places=12)
            self.assertEqual(result["warnings"], [])
        self.write("next.toml", 'initial = { file = "w.nc", time = 0.17 }')
        self.assert_refuses("flow next.toml --end 0", "nearest is at 0.2")
        self.write("next.toml", 'domain.points = [24, 16]\ninitial.file = "w.nc"')
        self.assert_refuses("flow next.toml --end 0", "proportions")

    def test_a_laminar_run_says_if_it_is_unstable(self):
        def warns(viscosity, more="", flags=""):
            self.write(
                "shear.toml",
                f"domain.points = [36, 40]\nphysics.viscosity = {viscosity}\ntime.end = 60\n"
                f"forcing.kolmogorov = {{ amplitude = {16 * viscosity}, mode = 4 }}\n{more}",
            )
            return any("laminar" in text for text in self.json(f"flow shear.toml {flags}")["warnings"])

        # The speed nears 1, so the Reynolds number is 1 / (4 viscosity). Meshalkin and Sinai's limit is √2.
        self.assertTrue(warns(0.1))
        self.assertTrue(warns(0.1, flags="--precision f32 --members 2"))
        self.assertFalse(warns(0.18))
        self.assertFalse(warns(0.1, "initial.random = { peak = 2, energy = 1e-6 }"))

    def test_the_output_has_its_times_its_job_and_the_final_field(self):
        result = self.json("flow job.toml -o run.nc --final w.npy --spectrum e.png --end 0.35")
        self.assertEqual(self.dumped("run.nc", "time"), [0, 0.1, 0.2, 0.3, 0.35])
        self.assertEqual(self.dumped("run.nc", "x")[5], math.pi / 2)
        final = self.load("w.npy", "<f8", (2, 16, 20))
        self.assertEqual(self.dumped("run.nc", "vorticity")[-640:], list(final))
        self.assertAlmostEqual(result["enstrophy"], sum(w * w for w in final) / 1280, places=12)
        self.assertEqual(self.dumped("run.nc", "energy")[-2:], [member["energy"] for member in result["members"]])
        self.assertAlmostEqual(sum(result["spectra"]["energy"]), result["energy"], places=12)
        self.assertIn(STIRRED.encode(), self.read("run.nc"))
        self.assertEqual(self.read("e.png")[:4], b"\x89PNG")

    def test_the_examples_run_and_leave_nothing_unasked(self):
        for name in "merger", "forced":
            self.assertEqual(self.json(f"flow {name}.toml --end 0")["steps"], 0)
        self.run_command("flow merger.toml --end 0 --frames frames --precision f32")
        self.assertEqual([file.name for file in self.folder.glob("*/*")], ["vorticity_00000.png"])
        self.assertEqual(list(self.folder.glob("*.checkpoint")), [])

    def test_a_run_that_is_stopped_or_killed_resumes_to_the_same_bytes(self):
        self.run_command("flow job.toml -o whole.nc --end 6")
        output = self.folder / "run.nc"
        self.run_command("flow job.toml -o run.nc --end 0.1")
        for number, status in (signal.SIGINT, 130), (signal.SIGKILL, -9), (signal.SIGTERM, 143):
            size = output.stat().st_size
            with self.start("flow job.toml -o run.nc --resume --end 1000") as run:
                while output.stat().st_size == size and run.poll() is None:
                    time.sleep(0.0005)
                run.send_signal(number)
                self.assertEqual(run.wait(), status, run.stderr.read())
            reached = self.dumped("run.nc", "time")[-1]
        end = max(6, math.ceil(reached) + 1)
        for name in "run", "whole":
            self.run_command(f"flow job.toml -o {name}.nc --resume --end {end}")
        self.assertEqual(self.read("run.nc"), self.read("whole.nc"))
        self.assertEqual(self.read("run.checkpoint"), self.read("whole.checkpoint"))

    def test_a_full_disk_leaves_whole_records_and_a_checkpoint(self):
        self.run_command("flow job.toml -o whole.nc")
        whole = self.dumped("whole.nc", "scalar")
        for limit in range(52_000, 150_000, 31_000):
            with self.start(
                "flow job.toml -o run.nc --overwrite",
                preexec_fn=lambda limit=limit: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
            ) as run:
                self.assertIn("run.nc: cannot write it", run.stderr.read())
                self.assertEqual(run.wait(), 1)
            written = self.dumped("run.nc", "scalar")
            self.assertEqual(written, whole[: max(len(written), 640)])
            self.run_command("flow job.toml -o run.nc --resume")
            self.assertEqual(self.read("run.nc"), self.read("whole.nc"))

    def test_a_blow_up_keeps_the_checkpoint_and_a_shorter_step_goes_on(self):
        job = "[domain]\npoints = 32\n[initial]\nrandom = { peak = 4 }\n[time]\nend = 9\nstep = STEP\n"
        self.write("job.toml", job.replace("STEP", "0.05"))
        self.run_command("flow job.toml -o run.nc --end 0.1")
        good = self.read("run.checkpoint")
        self.write("job.toml", job.replace("STEP", "0.5"))
        self.assertRegex(self.run_command("flow job.toml -o run.nc --resume", status=1).stderr, r"at step \d+")
        self.assertEqual(self.read("run.checkpoint"), good)
        self.write("job.toml", job.replace("STEP", "0.025"))
        self.assertIn("under-resolved", self.run_command("flow job.toml -o run.nc --resume --end 2").stderr)
        self.assertEqual(self.dumped("run.nc", "time"), [0, 0.1, 2])
        self.assertIn(b"step = 0.025", self.read("run.nc"))

    def test_nothing_is_overwritten_or_resumed_by_mistake(self):
        self.assert_refuses("flow job.toml -o run.nc --resume", "no checkpoint")
        self.run_command("flow job.toml -o run.nc")
        before = self.read("run.nc"), self.read("run.checkpoint")
        self.assert_refuses("flow job.toml -o run.nc", "--resume", "--overwrite")
        self.assert_refuses("flow job.toml -o run.nc --resume --seed 2", "seed was 1 and is now 2")
        self.assert_refuses("flow job.toml -o run.nc --resume --end 0.5", "past its end")
        self.write("bad.toml", STIRRED.replace("viscosity = 0.05", "viscosity = -1"))
        self.assert_refuses("flow bad.toml -o run.nc --overwrite", "bad.toml", "viscosity")
        self.write("bad.toml", STIRRED.replace("peak", "peek"))
        self.assert_refuses("flow bad.toml", "bad.toml:8", "did you mean 'peak'")
        self.assertEqual((self.read("run.nc"), self.read("run.checkpoint")), before)
        for damaged, words in (before[1][:-9], "cut short"), (before[1][:-9] + b"damaged!!", "checksum"):
            (self.folder / "run.checkpoint").write_bytes(damaged)
            self.assert_refuses("flow job.toml -o run.nc --resume", "run.checkpoint", words)

    def wait_for(self, name, run):
        while not (self.folder / name).exists() and run.poll() is None:
            time.sleep(0.001)

    def test_a_second_run_on_the_same_files_is_refused(self):
        with self.start("flow job.toml -o run.nc --final w.npy --end 1000") as run:
            self.wait_for("run.nc", run)
            try:
                for flags in "-o run.nc --checkpoint b", "--checkpoint ./run.checkpoint", "--final w.npy":
                    for mode in "", "--overwrite", "--resume":
                        self.assert_refuses(f"flow job.toml {flags} {mode}", "another run")
            finally:
                run.terminate()
        self.run_command(f"flow job.toml -o run.nc --resume --end {self.dumped('run.nc', 'time')[-1] + 1}")
        self.assertEqual(list(self.folder.glob(".*")), [])

    def test_runs_that_name_no_checkpoint_keep_one_each(self):
        self.write("job.toml", STIRRED.replace("checkpoint_seconds = 0.01", ""))
        # Each has started once it has drawn a frame.
        with self.start("flow job.toml --end 1000 --frames a") as first:
            self.wait_for("a/vorticity_00000.png", first)
            with self.start("flow job.toml --end 1000 --frames b --seed 2") as second:
                self.wait_for("b/vorticity_00000.png", second)
                for run, name in (first, "job.toml.checkpoint"), (second, "job.toml.2.checkpoint"):
                    run.terminate()
                    self.assertIn(f"goes on from {name}", run.communicate()[1])
        self.assertEqual(len(list(self.folder.glob("*.checkpoint"))), 2)

    def test_a_second_output_costs_the_first_nothing(self):
        self.run_command("flow job.toml -o run.nc --end 0.2")
        self.run_command("flow job.toml -o more.nc --checkpoint run.checkpoint --resume --end 0.3")
        self.assertIn("lacks some of the output", self.run_command("flow job.toml -o run.nc --resume --end 0.4").stderr)
        self.assertEqual(self.dumped("run.nc", "time"), [0, 0.1, 0.2, 0.4])

    def test_no_checkpoint_is_taken_on_the_way_to_a_blow_up(self):
        job = "domain.points = 32\ninitial.random = { peak = 3, energy = 0.01 }\nforcing.kolmogorov.mode = 2\n"
        self.write("job.toml", job + "time = { end = 9, step = 0.08 }\noutput.checkpoint_seconds = 0")
        self.run_command("flow job.toml -o run.nc", status=1)
        self.write("job.toml", job + "time = { end = 4.5, step = 0.01 }")
        resumed = self.json("flow job.toml -o run.nc --resume")["enstrophy"]
        self.assertAlmostEqual(resumed / self.json("flow job.toml")["enstrophy"], 1, places=4)

    def test_a_checkpoint_of_version_1_resumes(self):
        stored = Path(__file__).parent / "flow_version_1.checkpoint"
        shutil.copy(stored, self.folder / "job.toml.checkpoint")
        self.run_command("flow job.toml --resume --end 0.5")
        numbers = [data.split(b"\n", 3)[3][:-4] for data in (stored.read_bytes(), self.read("job.toml.checkpoint"))]
        self.assertEqual(*numbers)
        resumed = self.json("flow job.toml --resume")
        whole = self.json("flow job.toml --overwrite")
        self.assertEqual(resumed["steps"], whole["steps"])
        # The release that wrote it did not damp the ring's kicks within a step.
        for name, budget in whole["budgets"].items():
            self.assertAlmostEqual(resumed[name], whole[name], delta=0.002 * whole[name])
            for term, value in budget.items():
                self.assertAlmostEqual(resumed["budgets"][name][term], value, delta=0.01 * whole[name])
