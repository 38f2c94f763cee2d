"""Many small commands of each kind, each with its own data, to catch a fault that strikes only some."""

from collections.abc import Callable

import numpy as np
import pyopencl as cl

from ...properties.query import since
from ...protocol import RunTrial
from ...report import Trial
from ...units import KIB
from ..channel import step
from ..runtime.commands import enqueue_copy, enqueue_fill
from ..runtime.damage import compare
from ..runtime.patterns import Pattern, Words
from ..runtime.session import Session
from ..runtime.tuning import spans

PIECE, SIZE = 16 * KIB, 256 * KIB
# With these 128 commands of a kind, a fault that strikes one in ten escapes once in 700,000 checks.
ROUNDS = 8


def try_repetition(session: Session, task: RunTrial) -> Trial:
    queue, buffers = session.queue, session.buffers
    first, second = buffers.allocate(SIZE), buffers.allocate(SIZE)

    def run(
        function: str, enqueue: Callable[[int, int], object], result: Callable[[], Words], expected: Words
    ) -> None:
        step(function)
        # pyopencl waits for a transfer when its event is dropped.
        events = [enqueue(start, stop) for start, stop in spans(SIZE, PIECE)]
        session.finish()
        del events
        compare(result(), expected).raise_if_any(SIZE, f"after a series of {function}, ")

    def one_round(pattern: Pattern) -> None:
        data, received = pattern.words(0, SIZE), pattern.inverse().words(0, SIZE)
        fills = data[:: PIECE // 4]

        def write(start: int, stop: int) -> cl.Event:
            return cl.enqueue_copy(
                queue, first, data[start // 4 : stop // 4], dst_offset=start, is_blocking=False
            )

        def read(start: int, stop: int) -> cl.Event:
            return cl.enqueue_copy(
                queue, received[start // 4 : stop // 4], first, src_offset=start, is_blocking=False
            )

        def copy(start: int, stop: int) -> cl.Event:
            return enqueue_copy(queue, first, second, start, stop)

        def fill(start: int, stop: int) -> cl.Event:
            return enqueue_fill(queue, second, fills[start // PIECE].tobytes(), start, stop)

        def launch(start: int, stop: int) -> cl.Event:
            return session.kernel_verifier.launch_tiles(
                "write_pattern", (start, stop), PIECE, first, *pattern.inverse()
            )

        run("clEnqueueWriteBuffer", write, lambda: buffers.read(first), data)
        run("clEnqueueReadBuffer", read, lambda: received, data)
        run("clEnqueueCopyBuffer", copy, lambda: buffers.read(second), data)
        if since(1, 2)(task.device.properties):
            run("clEnqueueFillBuffer", fill, lambda: buffers.read(second), np.repeat(fills, PIECE // 4))
        if session.use_kernels:
            run("clEnqueueNDRangeKernel", launch, lambda: buffers.read(first), ~data)

    for _ in range(ROUNDS):
        one_round(Pattern.random())
    return Trial("passed", f"{ROUNDS * SIZE // PIECE} commands of each kind, each one checked")
