"""What is kept for one device between tasks: its queues, programs and buffers."""

import contextlib
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import pyopencl as cl

from ...protocol import SessionTask
from ..channel import step
from ..drivers.contexts import QUEUE_PROFILING, Context, context_of
from ..failures import Refused
from .buffers import Buffers
from .programs import Programs
from .tuning import Tuning
from .verification import HostVerifier, KernelVerifier


class Session:
    def __init__(self, context: Context) -> None:
        self._raw_context = context
        self.device = context.device
        self.context = cl.Context.from_int_ptr(context.handle)
        self.queue = self._timed_queue()
        self.tuning = Tuning.for_device(self.device)
        self.programs = Programs(context, self.queue, self.tuning)
        self.buffers = Buffers(self.context, self.queue, self.device)
        self.kernel_verifier = KernelVerifier(self.buffers, self.programs, self.queue, self.tuning)
        self._host_verifier = HostVerifier(self.buffers)
        self.use_kernels = True

    @property
    def verifier(self) -> HostVerifier:
        """The verifier that uses kernels, or else the host's, if the device's compiler cannot be used."""
        return self.kernel_verifier if self.use_kernels else self._host_verifier

    @cached_property
    def second_queue(self) -> cl.CommandQueue:
        return self._timed_queue()

    def new_queue(self, properties: int = 0) -> cl.CommandQueue:
        return cl.CommandQueue.from_int_ptr(self._raw_context.create_queue(properties), retain=False)

    def finish(self) -> None:
        step("clFinish")
        self.queue.finish()

    def _timed_queue(self) -> cl.CommandQueue:
        """Return a profiling queue, or a plain one where the device refuses that."""
        if "profiling" in self.device.features:
            with contextlib.suppress(Refused):
                return self.new_queue(QUEUE_PROFILING)
        return self.new_queue()


_sessions: dict[Context, Session] = {}


@contextlib.contextmanager
def session_for(task: SessionTask[Any]) -> Iterator[Session]:
    """Give the session of a task's device, made at first use, and turn pyopencl's errors into Refused."""

    def close() -> None:
        step("clReleaseMemObject")
        del _sessions[context]

    context = context_of(task.device)
    try:
        if context not in _sessions:
            _sessions[context] = Session(context)
            context.on_close.append(close)
        session = _sessions[context]
        session.device, session.use_kernels = task.device, task.use_kernels
        yield session
    except cl.Error as error:
        raise Refused(error.routine, error.code) from None
