"""The two things that every application does first: use a buffer, and run a kernel."""

import numpy as np

from ..properties.query import since
from ..protocol import TryBuffer, TryKernel
from ..report import Trial
from ..units import KIB, format_size
from . import contents
from .channel import step
from .patterns import CONSTANT, Pattern
from .workbench import Workbench

SIZE = 256 * KIB


def try_buffer(bench: Workbench, task: TryBuffer) -> Trial:
    # New memory is often zero already, so something else goes in first.
    pattern = Pattern.random()
    buffer = bench.holding(pattern.words(0, SIZE))
    contents.damage_on_host(bench.read(buffer), pattern).raise_if_any(SIZE)
    if since(1, 2)(task.device.properties):
        step("clEnqueueFillBuffer")
        bench.fill(buffer, bytes(4), 0, SIZE)
    else:
        bench.write(buffer, np.zeros(SIZE // 4, np.uint32))
    contents.damage_on_host(bench.read(buffer), Pattern(CONSTANT, 0)).raise_if_any(SIZE)
    return Trial("passed", f"{format_size(SIZE)} written, zeroed and read back")


def try_kernel(bench: Workbench, task: TryKernel) -> Trial:
    pattern = Pattern.random()
    buffer = bench.holding(pattern.inverse().words(0, SIZE))
    contents.put(bench, buffer, pattern, SIZE)
    contents.damage_on_host(bench.read(buffer), pattern).raise_if_any(SIZE)
    return Trial("passed", "built, run and compared")
