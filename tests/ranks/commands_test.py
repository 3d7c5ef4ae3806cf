"""The commands under mpirun, on the device that GRIDSTRIDE_DEVICE names or else the CPU."""

import json
import math
import os
import signal
import subprocess
import time
import unittest
from pathlib import Path

from command import EXAMPLES, GRIDSTRIDE, CommandTest
from flow_test import STIRRED

MPIRUN = str(EXAMPLES.parent / "scripts/mpirun-here")
DEVICE = os.environ.get("GRIDSTRIDE_DEVICE", "cpu")
BERMUDANS = """
trade = [
  { type = "bermudan", side = "payer", expiry = 1, tenor = 3, strike = 0.05 },
  { type = "cap", expiry = 0.5, tenor = 2, strike = 0.05 },
  { type = "bermudan", side = "receiver", expiry = 2, tenor = 2, strike = 0.045 },
]
curve = { forwards = 0.05 }
model = { type = "lmm", periods = 8, accrual = 0.5, volatility = 0.2, factors = 2, correlation_decay = 0.1 }
simulation = { training_paths = 8192 }
"""


class UnderMpi(CommandTest):
    example = "equity"

    def setUp(self):
        super().setUp()
        self.write("flow.toml", STIRRED)

    def start(self, *parts, **environment):
        """Each part is a number of ranks, their command, and any more flags for mpirun."""
        words = [MPIRUN]
        for count, line, *flags in parts:
            words += [*flags, "-n", str(count), GRIDSTRIDE, *line.split(), "--device", DEVICE, ":"]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(words[:-1], cwd=self.folder, env=os.environ | environment, **pipes)

    def launch(self, *parts, status=0, **environment):
        with self.start(*parts, **environment) as process:
            try:
                output, errors = process.communicate(timeout=120)
            finally:
                process.terminate()
        if status and len(parts) > 1 and process.returncode == -signal.SIGSEGV:
            self.skipTest("mpirun crashed, as that of Open MPI 5.0.7 does when any job of several commands fails")
        self.assertEqual(process.returncode, status, errors)
        return output, errors

    def result(self, count, line):
        result = json.loads(self.launch((count, line + " --json"))[0])
        self.assertEqual(result.pop("run")["ranks"], count)
        return result

    def assert_fails_once(self, parts, status, *words):
        before = set(self.folder.iterdir())
        output, errors = self.launch(*parts, status=status)
        self.assertEqual((output, errors.count("gridstride: "), set(self.folder.iterdir())), ("", 1, before), errors)
        for word in words:
            self.assertIn(word, errors)

    def test_any_number_of_ranks_gives_the_same_bits(self):
        self.write("rates.toml", BERMUDANS)
        self.write("sets.toml", BERMUDANS + "netting_set = [{ id = 'bank', cds = { 5Y = 0.01 }, collateral = true }]")
        self.save("x.npy", "<f8", [math.sin(k) * 10.0 ** (k % 40) for k in range(1001)], (7, 143))
        self.save("y.npy", ">i8", [2**60 + 1] + [k - 500 for k in range(1000)], (7, 143))
        (self.folder / "f.npy").write_bytes(self.read("y.npy").replace(b"False", b"True "))
        lines = [
            "price rates.toml --target-error 1.2e-4",
            "exposure sets.toml --paths 1001",
            "price job.toml --paths 9001 --sampler sobol --greeks delta",
            f"render {EXAMPLES}/render/box.toml --size 16x11 --samples 3 -o box.npy",
            "sum y.npy",
            "dot x.npy f.npy",
        ]
        seen = []
        for count in 1, 2, 3, 5:
            results = [self.result(count, line) for line in lines]
            seen.append((results, self.read("box.npy")))
            self.assertEqual(seen[-1], seen[0], count)

    def test_a_flow_passes_from_one_number_of_ranks_to_another(self):
        self.save("w.npy", "<f8", [math.sin(0.1 * k * k) for k in range(320)], (16, 20))
        self.write("flow.toml", STIRRED.replace("[initial]", '[initial]\nfile = "w.npy"'))
        whole = self.result(1, "flow flow.toml -o whole.nc --final whole.npy --end 0.4")
        self.result(3, "flow flow.toml -o run.nc --frames frames --end 0.1")
        for count, end in (5, 0.2), (1, 0.3), (2, 0.4):
            last = self.result(count, f"flow flow.toml -o run.nc --final run.npy --resume --end {end}")
        self.assertEqual(last["steps"], whole["steps"])
        self.assertEqual(len(self.read("run.nc")) // 1000, len(self.read("whole.nc")) // 1000)
        fields = [self.load(name, "<f8", (2, 16, 20)) for name in ("whole.npy", "run.npy")]
        self.assertLess(max(abs(a - b) for a, b in zip(*fields, strict=True)), 1e-12)

    def test_bad_input_gives_one_message(self):
        self.assert_fails_once([(3, "price job.toml --pahts 5")], 2, "--pahts")
        self.assert_fails_once([(3, "price job.toml -o absent/x.csv")], 2, "absent/x.csv")
        self.assert_fails_once([(2, "price job.toml --seed 1"), (1, "price job.toml --seed 2")], 2, "ranks 0 and 2")
        os.mkfifo(self.folder / "pipe.npy")
        self.assert_fails_once([(2, "sum pipe.npy")], 2, "not a pipe")

    def test_an_error_on_one_rank_ends_all(self):
        other = self.folder / "other"
        other.mkdir()
        parts = [(2, "price job.toml -o out.csv"), (1, "price job.toml -o out.csv", "--wdir", str(other))]
        self.assert_fails_once(parts, 2, "rank 2: job.toml: cannot open it")
        (other / "job.toml").write_bytes(self.read("job.toml"))
        (other / "book.csv").write_bytes(self.read("book.csv").replace(b"105", b"106"))
        self.assert_fails_once(parts, 2, "book.csv", "different copies")
        self.assertEqual(self.launch((3, "price job.toml --paths 9 -o /dev/full"), status=1)[1].count("error"), 1)

    def signalled(self, number):
        """The status of a long flow, one of whose ranks gets that signal."""
        with self.start((3, "flow flow.toml -o run.nc --overwrite --end 1000")) as process:
            try:
                output = self.folder / "run.nc"
                while process.poll() is None and not (output.exists() and output.stat().st_size > 50_000):
                    time.sleep(0.01)
                tasks = Path(f"/proc/{process.pid}/task").glob("*/children")
                os.kill(max(int(child) for task in tasks for child in task.read_text().split()), number)
                process.communicate(timeout=60)
            finally:
                process.terminate()
        subprocess.run(["ncdump", "-v", "time", output], check=True, stdout=subprocess.DEVNULL)
        checkpoint = json.loads(self.read("run.checkpoint").split(b"\n")[2])
        self.result(2, f"flow flow.toml -o run.nc --resume --end {checkpoint['output_time'] + 1}")
        output.unlink()
        return process.returncode

    def test_a_rank_that_is_stopped_or_killed_ends_all_and_leaves_a_run_to_resume(self):
        self.assertEqual(self.signalled(signal.SIGTERM), 143)
        self.assertEqual(self.signalled(signal.SIGKILL), 137)

    def test_other_commands_run_once(self):
        self.save("x.npy", "<f8", [1, 2, 3])
        output, errors = self.launch((3, "convolve x.npy x.npy -o y.npy --json"))
        self.assertEqual((json.loads(output)["run"]["ranks"], errors.count("alone")), (1, 1))
        findings = self.result(2, "probe fma ranks --repeats 3 --memory 1")["experiments"]
        self.assertEqual([finding["outcome"] for finding in findings], ["measured"] * 2)

    def test_a_shell_of_srun_starts_no_mpi_but_its_tasks_do(self):
        self.save("x.npy", "<f8", [1, 2, 3])
        step = {"SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "4", "SLURM_PTY_PORT": "40000", "SLURM_TASK_PID": "1"}
        master, terminal = os.openpty()
        self.addCleanup(os.close, master)
        self.addCleanup(os.close, terminal)

        def loads_mpi(*launcher, **more):
            words = ["setsid", "--wait", *launcher, GRIDSTRIDE, "sum", "x.npy"]
            environment = os.environ | step | more | {"LD_DEBUG": "files"}
            done = subprocess.run(
                words, cwd=self.folder, env=environment, stdin=terminal, capture_output=True, check=False
            )
            return b"libmpi" in done.stderr, done.returncode

        self.assertEqual(loads_mpi("--ctty"), (False, 0))
        self.assertEqual(loads_mpi("--ctty", PMI_RANK="0", PMI_SIZE="4"), (False, 0))
        # An srun in that shell passes on its variables but not its terminal. Or the command is itself task zero.
        self.assertTrue(loads_mpi()[0])
        self.assertTrue(loads_mpi("--ctty", "sh", "-c", 'SLURM_TASK_PID=$$ exec "$@"', "sh")[0])

    def test_mpi_can_be_left_alone(self):
        self.save("x.npy", "<f8", [1, 2, 3])
        self.assertEqual(self.launch((2, "sum x.npy"), GRIDSTRIDE_MPI="off")[0].count("The exact sum"), 2)
        words = [GRIDSTRIDE, "sum", "x.npy"]
        environment = os.environ | {"LD_DEBUG": "files"}
        loaded = subprocess.run(words, cwd=self.folder, env=environment, capture_output=True, check=True)
        self.assertIn(b"libfmt", loaded.stderr)
        self.assertNotIn(b"libmpi", loaded.stderr)


if __name__ == "__main__":
    unittest.main()
