"""Keeps a device under a test's load for as long as others are being measured beside it."""

import threading
import time
from collections.abc import Callable

from ..channel import emit
from .timing import Timing

# Between its samples a device runs the test for this many times as long as it pauses to check one.
LOAD_PER_PAUSE = 20
LONGEST_LOAD = 0.2
LOADED, SAMPLED = 1, 2

_may_proceed = threading.Event()


def proceed() -> None:
    _may_proceed.set()


def sample_under_load(
    collect: Callable[[Callable[[], Timing]], list[Timing]],
    sample: Callable[[], Timing],
    load: Callable[[], object],
) -> list[Timing]:
    """Collect samples once every device is loaded, and go on loading until every device has its own.

    No figure rests on the commands of `load`, so their results are not checked.
    """
    pause = 0.0

    def wait_for_others(stage: int) -> None:
        _may_proceed.clear()
        emit(stage)
        while not _may_proceed.is_set():
            load()

    def load_and_sample() -> Timing:
        nonlocal pause
        end = time.perf_counter() + min(LOAD_PER_PAUSE * pause, LONGEST_LOAD)
        while (start := time.perf_counter()) < end:
            load()
        taken = sample()
        pause = time.perf_counter() - start - taken.wall
        return taken

    wait_for_others(LOADED)
    timings = collect(load_and_sample)
    wait_for_others(SAMPLED)
    return timings
