"""The two things that every application does first: use a buffer, and run a kernel."""

import numpy as np

from ...properties.query import since
from ...protocol import RunTrial
from ...report import Trial
from ...units import KIB, format_size
from ..channel import step
from ..runtime.commands import enqueue_fill
from ..runtime.damage import damage_on_host
from ..runtime.patterns import CONSTANT, Pattern
from ..runtime.session import Session

SIZE = 256 * KIB


def try_buffer(session: Session, task: RunTrial) -> Trial:
    # New memory is often zero already, so something else goes in first.
    buffers, pattern = session.buffers, Pattern.random()
    buffer = buffers.holding(pattern.words(0, SIZE))
    damage_on_host(buffers.read(buffer), pattern).raise_if_any(SIZE)
    if since(1, 2)(task.device.properties):
        step("clEnqueueFillBuffer")
        enqueue_fill(session.queue, buffer, bytes(4), 0, SIZE)
    else:
        buffers.write(buffer, np.zeros(SIZE // 4, np.uint32))
    damage_on_host(buffers.read(buffer), Pattern(CONSTANT, 0)).raise_if_any(SIZE)
    return Trial("passed", f"{format_size(SIZE)} written, zeroed and read back")


def try_kernel(session: Session, task: RunTrial) -> Trial:
    pattern = Pattern.random()
    buffer = session.buffers.holding(pattern.inverse().words(0, SIZE))
    session.kernel_verifier.put(buffer, pattern, SIZE)
    damage_on_host(session.buffers.read(buffer), pattern).raise_if_any(SIZE)
    return Trial("passed", "built, run and compared")
