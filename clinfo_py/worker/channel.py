"""The worker's ends of its pipes, moved away from anything that a driver reads or prints."""

import contextlib
import os
import threading
from collections.abc import Iterator
from typing import BinaryIO

import msgspec

from ..protocol import Item, Message, Step, encode

_current = threading.local()
_sending = threading.Lock()
_results: BinaryIO
# Two threads that import at once could see half-made modules.
import_lock = threading.Lock()


def connect() -> BinaryIO:
    """Take over standard input and output, and return the stream of requests."""
    global _results
    requests, _results = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return requests


def begin(call: int) -> None:
    """Make this thread's steps and items those of a call."""
    _current.call = call


def send(message: Message) -> None:
    line = encode(message)
    with _sending:
        _results.write(line)
        _results.flush()


def step(function: str, detail: str = "", *, own: bool = False) -> None:
    """Announce what this thread does next. It also restarts the parent's clock."""
    send(Step(_current.call, function, detail, own))


def emit(value: object) -> None:
    """Stream one item of a StreamingTask to the parent."""
    send(Item(_current.call, msgspec.Raw(msgspec.json.encode(value))))


@contextlib.contextmanager
def importing(what: str) -> Iterator[None]:
    """Announce a slow import, and keep other threads from importing meanwhile."""
    step(f"importing {what}", own=True)
    with import_lock:
        yield
