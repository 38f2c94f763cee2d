"""Builds programs for one device, keeps them, and launches their kernels."""

from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl

from ...units import power_of_two_below
from ..channel import step
from ..drivers.contexts import Context
from ..pyopencl_adapter import program_from_handle
from .tuning import Tuning

KERNELS = Path(__file__).parent.parent / "kernels"


class Kernel:
    """A kernel that is launched in work-groups of `group` work-items."""

    def __init__(self, program: Any, name: str, group: int) -> None:
        step("clCreateKernel")
        self.raw, self.group = cl.Kernel(program, name), group
        self._numbers: dict[int, int] = {}

    def largest_group(self, queue: cl.CommandQueue) -> int:
        """Return the most work-items that the driver allows in a group of this kernel."""
        step("clGetKernelWorkGroupInfo")
        return int(self.raw.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, queue.device))

    def launch(self, queue: cl.CommandQueue, groups: tuple[int, int], *arguments: Any) -> cl.Event:
        """Enqueue a grid of work-groups. A Python int among the arguments is passed as a uint."""
        for index, argument in enumerate(arguments):
            if not isinstance(argument, int):
                self.raw.set_arg(index, argument)
            # Setting a number takes pyopencl longer than the launch does.
            elif self._numbers.get(index) != argument:
                self.raw.set_arg(index, np.uint32(argument))
                self._numbers[index] = argument
        return cl.enqueue_nd_range_kernel(
            queue, self.raw, (groups[0] * self.group, groups[1]), (self.group, 1)
        )


class Programs:
    def __init__(self, context: Context, queue: cl.CommandQueue, tuning: Tuning) -> None:
        self._context, self._queue, self._tuning = context, queue, tuning
        self._programs: dict[tuple[tuple[str, ...], str], Any] = {}
        self._kernels: dict[tuple[tuple[str, ...], str, str], Kernel] = {}

    def build(self, source: bytes, options: str = "") -> Any:
        """Build any source, without keeping it. The result can be given to `Kernel` or `cl.Kernel`."""
        return program_from_handle(self._context.build(source, options))

    def kernel(self, name: str, *files: str, options: str = "", **macros: object) -> Kernel:
        """Return a kernel from the named files of kernels/, which follow common.cl in one program.

        Its `group` is the device's usual one, or smaller if the driver allows this kernel less.
        """
        options += "".join(f" -D{macro}={value}" for macro, value in macros.items())
        key = (files, options, name)
        if key not in self._kernels:
            kernel = self._make(name, files, self._tuning.group, options)
            while kernel.group > 1 and 0 < (allowed := kernel.largest_group(self._queue)) < kernel.group:
                kernel = self._make(name, files, power_of_two_below(allowed), options)
            self._kernels[key] = kernel
        return self._kernels[key]

    def _make(self, name: str, files: tuple[str, ...], group: int, options: str) -> Kernel:
        options = f"-DGROUP={group} -DWIDTH={self._tuning.width} {options.strip()}".strip()
        if (files, options) not in self._programs:
            source = b"".join((KERNELS / f"{file}.cl").read_bytes() for file in ("common", *files))
            self._programs[files, options] = self.build(source, options)
        return Kernel(self._programs[files, options], name, group)
