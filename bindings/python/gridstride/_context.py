import os
import threading
from collections.abc import Callable
from typing import TypeAlias

from . import _native
from ._errors import InputError

NO_STREAM = -1


class Context:
    """Where calls run, and the stream and scratch memory that they reuse.

    `device` is "auto" (a usable GPU, else the CPU), "cpu", "gpu" or "gpu:N". A list such as "gpu:0,1" spreads prices,
    flows, pictures and sums over those GPUs, and does all else on the first. With 0 `threads` there is one a core.
    A context keeps its device, however short a job is, and calls on it take turns. Where a function is given only a
    device's name, it uses a context that belongs to the calling thread.
    """

    def __init__(self, device: str = "auto", threads: int = 0, instruction_set: str = "auto") -> None:
        self._session = _native.Session(device, threads, instruction_set)
        self.device: str = self._session.device
        """Either "cpu", "gpu:N" or a list."""
        self.description: str = self._session.description
        """The GPU's name, or the CPU's instruction set and threads."""
        self._gpu = int(self.device.partition(":")[2].partition(",")[0] or -1)

    def wait(self) -> None:
        """Returns when all its work has ended. Only a timer needs this."""
        _native.wait(self._session, NO_STREAM)

    def __repr__(self) -> str:
        return f"<gridstride.Context on {self.device} ({self.description})>"


Device: TypeAlias = str | Context | None
Progress: TypeAlias = Callable[[int, int], object]
"""Called several times a second with the work done and the work in all. False stops the run, with its result so far."""


class _Defaults(threading.local):
    def __init__(self) -> None:
        self.contexts: dict[str, Context] = {}


_defaults = _Defaults()
_inherited: list[dict[str, Context]] = []


def _start_afresh() -> None:
    """A forked child makes its own default contexts. It keeps its parent's, since it cannot free a GPU's memory."""
    _inherited.append(_defaults.contexts)
    _defaults.contexts = {}


os.register_at_fork(after_in_child=_start_afresh)


def is_automatic(device: Device) -> bool:
    """Such a job is read on the CPU, and stays there if it would end before a GPU had started."""
    return device in (None, "auto")


def _default(device: str) -> Context:
    contexts = _defaults.contexts
    if device not in contexts:
        made = Context(device)
        contexts[device] = contexts.setdefault(made.device, made)
    return contexts[device]


def context_for(device: Device, gpu: int = -1, otherwise: str = "auto") -> Context:
    """`gpu` is the one that the call's arrays are on, if any."""
    if gpu >= 0 and device in (None, "auto", "gpu"):
        return _default(f"gpu:{gpu}")
    context = device if isinstance(device, Context) else _default(otherwise if device is None else str(device))
    if gpu >= 0 and context._gpu != gpu:
        raise InputError(f"an array is on gpu:{gpu}, and the call is on {context.device}")
    return context


def as_callback(progress: Progress | None) -> Progress | None:
    """While it runs, the thread has other default contexts, since one of its own is in use."""
    if progress is None:
        return None
    own: dict[str, Context] = {}

    def callback(done: int, total: int) -> bool:
        outer, _defaults.contexts = _defaults.contexts, own
        try:
            answer = progress(done, total)
        finally:
            _defaults.contexts = outer
        return answer is None or bool(answer)

    return callback
