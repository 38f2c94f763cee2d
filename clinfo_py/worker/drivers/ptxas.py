"""Gets each kernel's registers and spills from ptxas, the assembler in NVIDIA's driver.

The driver keeps only 4 KiB of ptxas's log, which is about a dozen kernels, and none of it for code that is in
its cache. So the other kernels are assembled again, a few at a time, from the binary, which is PTX text.
"""

import contextlib
import ctypes
import os
import re
from collections.abc import Callable, Sequence
from ctypes import byref, c_char_p, c_size_t, sizeof

from msgspec.structs import replace

from ...report.builds import BuiltKernel
from ..failures import Refused
from . import opencl
from .contexts import Context
from .opencl import PROGRAM_BINARIES, PROGRAM_BINARY_SIZES

KERNELS_IN_LOG = 8
# The words after each number show that the log was not cut within it.
FIGURES = re.compile(
    r"^ptxas info +: Function properties for (?P<name>\S+)"
    r"\s[^\n]*?(?P<spills>[0-9]+) bytes spill stores[^\n]*\n"
    r"ptxas info +: Used (?P<registers>[0-9]+) registers",
    re.MULTILINE,
)
WARNING = re.compile(r"^ptxas warning.*", re.MULTILINE)
ENTRY = re.compile(
    rb"^(?:\.visible )?\.entry ([\w$]+)\s*\([^)]*\)[^{;]*\{.*?^\}\r?$", re.MULTILINE | re.DOTALL
)


def figures_in(log: str) -> dict[str, tuple[int, int]]:
    """Return the registers, and the bytes of spilled stores, of each kernel that a log tells of."""
    return {each["name"]: (int(each["registers"]), int(each["spills"])) for each in FIGURES.finditer(log)}


def with_entries(ptx: bytes, names: Sequence[str]) -> bytes:
    """Return PTX without the other kernels."""
    kept = {name.encode() for name in names}
    return ENTRY.sub(lambda entry: entry[0] if entry[1] in kept else b"", ptx)


def with_figures(
    kernels: Sequence[BuiltKernel],
    context: Context,
    program: int,
    options: bytes,
    log_of: Callable[[int], str],
) -> tuple[tuple[BuiltKernel, ...], str]:
    """Return a program's kernels with their registers and spills, and the warnings that its log lacks."""
    log = log_of(program)
    figures, warnings = figures_in(log), list[str]()
    missing = [each.name for each in kernels if each.name not in figures]
    with contextlib.suppress(Refused):
        ptx = _binary(program) if missing else b""
        for start in range(0, len(missing), KERNELS_IN_LOG):
            # The comment keeps it out of the driver's cache.
            part = with_entries(ptx, missing[start : start + KERNELS_IN_LOG])
            part += f"\n// {os.urandom(8).hex()}\n".encode()
            device, size = byref(context.device_handle), byref(c_size_t(len(part) + 1))
            again = opencl.create(
                "clCreateProgramWithBinary", context.handle, 1, device, size, byref(c_char_p(part)), None
            )
            opencl.call("clBuildProgram", again, 1, device, options, None, None)
            further = log_of(again)
            figures = figures_in(further) | figures
            warnings += (line for line in WARNING.findall(further) if line not in log)
            opencl.call("clReleaseProgram", again)
    completed = tuple(
        replace(each, registers=found[0], spills=found[1]) if (found := figures.get(each.name)) else each
        for each in kernels
    )
    return completed, "".join(f"\n{line}" for line in dict.fromkeys(warnings))


def _binary(program: int) -> bytes:
    size = c_size_t()
    opencl.call("clGetProgramInfo", program, PROGRAM_BINARY_SIZES, sizeof(size), byref(size), None)
    binary = ctypes.create_string_buffer(size.value + 1)
    address = ctypes.pointer(binary)
    opencl.call("clGetProgramInfo", program, PROGRAM_BINARIES, sizeof(address), byref(address), None)
    return binary.value
