"""Enqueues fills and copies within a device.

Some drivers do the work before they return. pyopencl would hold the interpreter's lock all that time, and so
stop the threads of all other cards.
"""

from ctypes import byref, c_void_p
from functools import cache

import pyopencl as cl

from ..drivers import opencl

_function = cache(opencl.function)


def enqueue_fill(
    queue: cl.CommandQueue, buffer: cl.Buffer, pattern: bytes, start: int, stop: int
) -> cl.Event:
    return _enqueue("clEnqueueFillBuffer", queue, buffer.int_ptr, pattern, len(pattern), start, stop - start)


def enqueue_copy(
    queue: cl.CommandQueue, source: cl.Buffer, target: cl.Buffer, start: int, stop: int
) -> cl.Event:
    """Copy a range of one buffer to the same place in another."""
    return _enqueue("clEnqueueCopyBuffer", queue, source.int_ptr, target.int_ptr, start, start, stop - start)


def _enqueue(name: str, queue: cl.CommandQueue, *arguments: object) -> cl.Event:
    event = c_void_p()
    opencl.check(name, _function(name)(queue.int_ptr, *arguments, 0, None, byref(event)))
    return cl.Event.from_int_ptr(event.value or 0, retain=False)
