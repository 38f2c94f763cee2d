"""The worker's ends of its pipes, out of the way of anything that a driver reads or prints."""

import os
import signal
import sys
import threading
from typing import BinaryIO, NoReturn

from ..protocol import Answer, Message, Step, encode
from ..report import Value

_current = threading.local()
_sending = threading.Lock()
_results: BinaryIO


def connect(lifeline: int) -> BinaryIO:
    """Take over standard input and output, and return the stream of requests."""
    global _results
    requests, _results = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        import fcntl

        # When the parent's end closes, the kernel kills this group. No code of ours has to run for that,
        # so it works while a driver hangs holding the interpreter's lock.
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpgrp())
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    return requests


def abandon() -> NoReturn:
    """End at once, with any children, because the parent has gone."""
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


def begin(call: int) -> None:
    _current.call = call


def send(message: Message) -> None:
    line = encode(message)
    with _sending:
        _results.write(line)
        _results.flush()


def step(name: str, *, own: bool = False) -> None:
    """Announce what this thread does next. It also restarts the parent's clock."""
    send(Step(_current.call, name, own))


def answer(name: str, value: Value | None = None, error: str = "") -> None:
    send(Answer(_current.call, name, value, error))
