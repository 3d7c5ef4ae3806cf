import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import gridstride as gs
import numpy as np
from support import EXAMPLES, HAS_GPU, Quiet

RATES = EXAMPLES / "rates/job.toml"


class Threads(Quiet):
    def interrupted(self, call):
        """Another thread sends the signal, which it could not if the call held the GIL."""
        timer = threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT))
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        self.addCleanup(signal.signal, signal.SIGINT, before)
        self.addCleanup(timer.cancel)
        timer.start()
        self.assertRaises(KeyboardInterrupt, call)

    def test_ctrl_c_stops_calls_that_would_take_hours(self):
        self.interrupted(lambda: gs.price(RATES, paths=1e11))
        self.interrupted(lambda: gs.price(RATES, paths=1e11, device="cpu,cpu"))
        self.interrupted(lambda: gs.render(EXAMPLES / "render/box.toml", size=(64, 64), samples=10**9))
        flow = gs.Flow(domain={"points": 32}, initial={"taylor_green": {}}, time={"step": 1e-3})
        self.interrupted(lambda: flow.advance(1e6))
        self.interrupted(lambda: flow.advance(steps=10**9))
        flow.advance(reached := flow.time + 0.01)
        self.assertEqual(flow.time, reached)

    def test_a_callback_may_stop_a_run_or_raise(self):
        result = gs.price(RATES, paths=1e11, progress=lambda done, total: done == 0)
        self.assertTrue(result.run.partial)
        self.assertRaises(ZeroDivisionError, gs.price, RATES, paths=1e11, progress=lambda done, total: 1 / 0)
        self.assertTrue(
            gs.price(RATES, paths=1e11, device="cpu", progress=lambda *_: np.bool(gs.sum([0.0]))).run.partial
        )
        own = gs.Context()
        self.assert_refused("callback", gs.price, RATES, paths=1e11, device=own, progress=lambda *_: own.wait())

    def test_a_daemon_thread_in_a_call_lets_python_exit(self):
        script = """import threading, time, gridstride as gs, numpy as np
threading.Thread(target=lambda: all(gs.sum(np.ones(10**5)) for _ in range(10**9)), daemon=True).start()
time.sleep(0.2)"""
        self.assertEqual(subprocess.run([sys.executable, "-c", script], check=False).returncode, 0)

    def test_threads_may_share_a_context_or_have_their_own(self):
        rows = self.random.normal(size=(64, 5000))
        for device in gs.Context(), None:
            with ThreadPoolExecutor(4) as pool:
                found = list(pool.map(lambda row, device=device: gs.sort(row, device=device), rows))
            np.testing.assert_array_equal(found, np.sort(rows))

    def test_a_list_of_devices_gives_the_answers_of_one(self):
        values = self.random.normal(size=1001)
        job = {"domain": {"points": 24}, "initial": {"random": {"peak": 3}}, "time": {"step": 1e-2}}

        def answers(device):
            flow = gs.Flow(job, device=device)
            flow.advance(steps=3)
            picture = gs.render(EXAMPLES / "render/box.toml", size=(8, 7), samples=2, device=device)
            price = gs.price(RATES, paths=1000, device=device).price
            return flow.read(), (picture.radiance.tobytes(), price, gs.sum(values, device=device))

        for one, several in [("cpu", "cpu,cpu,cpu"), ("gpu", "gpu:0,0,0")][: 1 + HAS_GPU]:
            (field, exact), (spread_field, spread_exact) = answers(one), answers(several)
            self.assertEqual(spread_exact, exact)
            np.testing.assert_allclose(spread_field, field, atol=1e-12)
            self.assertEqual(gs.price(RATES, paths=8, device=several).run.ranks, 3)

    def test_importing_loads_no_library_of_arrays(self):
        loaded = subprocess.check_output(
            [sys.executable, "-c", "import sys, gridstride; print(*sys.modules)"], text=True
        )
        self.assertFalse({"numpy", "pandas", "torch", "cupy", "jax"} & set(loaded.split()))
