import multiprocessing
import threading

import gridstride as gs
import numpy as np
from support import EXAMPLES, HAS_GPU, Quiet

RATES = EXAMPLES / "rates/job.toml"


def in_child(function):
    """Returns what the function returns in a forked child, or the error that it raises."""
    forking = multiprocessing.get_context("fork")
    reader, writer = forking.Pipe(duplex=False)

    def run():
        try:
            writer.send(function())
        except gs.Error as error:
            writer.send(error)

    child = forking.Process(target=run)
    child.start()
    try:
        return reader.recv() if reader.poll(60) else "the child hung"
    finally:
        child.kill()
        child.join()


class Fork(Quiet):
    def test_a_child_and_its_child_give_the_parents_bits(self):
        context = gs.Context("cpu", threads=3)
        field = self.random.normal(size=(256, 256))

        def work():
            arrays = gs.fft(field, device=context), gs.gemm(field, field, device=context)
            prices = [gs.price(RATES, paths=4096, device=device).price for device in (context, "cpu", "cpu,cpu")]
            return prices, gs.sum(field, device=context), [array.tobytes() for array in arrays]

        expected = work()
        self.assertEqual(in_child(lambda: (work(), in_child(work))), (expected, expected))
        self.assertEqual(work(), expected)

    def test_a_child_refuses_only_the_context_that_another_thread_was_using(self):
        context, started, done = gs.Context("cpu", threads=2), threading.Event(), threading.Event()

        def progress(*_):
            started.set()
            return not done.wait(60)

        thread = threading.Thread(target=lambda: gs.price(RATES, paths=1e11, device=context, progress=progress))
        thread.start()
        self.addCleanup(thread.join)
        self.addCleanup(done.set)
        started.wait(60)
        self.assertIn("make a new one", str(in_child(lambda: gs.sum([1.0], device=context))))
        self.assertEqual(in_child(lambda: gs.sum(np.ones(10**6))), 10**6)

    def test_a_child_refuses_a_gpu_that_had_started_and_takes_the_cpu(self):
        if not HAS_GPU:
            self.skipTest("there is no GPU")
        context = gs.Context("gpu")
        expected = gs.price(RATES, paths=4096, device=context).price
        gs.sum([1.0], device="auto")
        for device in context, "gpu":
            error = in_child(lambda device=device: gs.price(RATES, paths=4096, device=device))
            self.assertIsInstance(error, gs.RunError)
            self.assertIn("spawn", str(error))
        self.assertEqual(in_child(lambda: (gs.Context().device, gs.sum([1.0], device="auto"))), ("cpu", 1))
        self.assertEqual(gs.price(RATES, paths=4096, device=context).price, expected)
