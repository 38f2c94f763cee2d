"""The largest buffer that the driver advertises."""

import pyopencl as cl

from ...protocol import RunTrial
from ...report import Trial
from ...units import format_size
from ..failures import OUT_OF_MEMORY_CODES
from ..runtime.damage import damage_on_host
from ..runtime.patterns import BLOCK_BYTES, Pattern
from ..runtime.session import Session

END = 4096


def try_allocation(session: Session, task: RunTrial) -> Trial:
    """Allocate `task.size` bytes and use both ends. A refusal is no failure, since smaller buffers may do."""
    size, pattern = max(task.size // BLOCK_BYTES, 1) * BLOCK_BYTES, Pattern.random()
    try:
        buffer = session.buffers.allocate(size)
        for start in (0, size - END):
            session.buffers.write(buffer, pattern.words(start, start + END), start)
        for start in (0, size - END):
            damage_on_host(session.buffers.read(buffer, start, start + END), pattern, start).raise_if_any(
                size
            )
    except cl.Error as error:
        if error.code not in OUT_OF_MEMORY_CODES:
            raise
        return Trial("skipped", f"the driver refused {format_size(size)}", refused_allocation=size)
    return Trial("passed", f"a buffer of {format_size(size)}", size)
