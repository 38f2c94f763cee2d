"""Builds a user's program, and asks what each of its kernels gets on the device. Nothing is launched."""

import contextlib
import ctypes
import sys
import time
from ctypes import byref, c_char_p, c_int32, c_size_t, c_void_p, sizeof
from functools import partial

from ...host.files import text_of
from ...host.libraries import POCL
from ...properties.decode import MalformedReply
from ...properties.query import since, strings
from ...properties.table import KERNEL_QUERIES
from ...protocol import Answer, AskKernelMultiple, BuildProgram, BuiltProgram, LogPart
from ...report.builds import BuiltKernel
from ...units import KIB, MIB
from ..channel import emit, step
from ..failures import Refused
from . import loading, opencl, ptxas
from .contexts import PROGRAM_BUILD_LOG, Context, context_of
from .opencl import PROGRAM_BINARY_SIZES

PROGRAM_NUM_KERNELS, PROGRAM_KERNEL_NAMES, KERNEL_FUNCTION_NAME = 0x1167, 0x1168, 0x1190
WORK_GROUP_SIZE, COMPILE_WORK_GROUP_SIZE, LOCAL_MEM_SIZE = 0x11B0, 0x11B1, 0x11B2
PREFERRED_WORK_GROUP_SIZE_MULTIPLE, PRIVATE_MEM_SIZE, SPILL_MEM_SIZE_INTEL = 0x11B3, 0x11B4, 0x4109
INVALID_VALUE, INVALID_OPERATION = -30, -59
LONGEST_LOG, LOG_PART = 256 * MIB, MIB
# Beyond these, PoCL takes minutes for machine code that no program waits for when it builds.
MOST_POCL_KERNELS, MOST_POCL_SOURCE = 8, 64 * KIB
PLAIN_KERNEL = b"__kernel void add(__global float *a) { a[get_global_id(0)] += 1; }"


def build_program(task: BuildProgram) -> BuiltProgram:
    context, start, program = context_of(task.device), time.perf_counter(), 0
    try:
        program = _create(context, task)
        built = _build(context, program, task, start)
    except Refused as error:
        built = BuiltProgram(error.code, error.failure, time.perf_counter() - start)
    if program:
        opencl.call("clReleaseProgram", program)
    return built


def _build(context: Context, program: int, task: BuildProgram, start: float) -> BuiltProgram:
    extensions = strings(task.device.properties, "CL_DEVICE_EXTENSIONS")
    has_ptxas = "cl_nv_compiler_options" in extensions
    tells_spills = "cl_intel_required_subgroup_size" in extensions and not task.device.is_cpu
    options = task.options + (b" -cl-nv-verbose" if has_ptxas else b"")
    try:
        opencl.call("clBuildProgram", program, 1, byref(context.device_handle), options, None, None)
    finally:
        _send_log(context, program)
    kernels = tuple(_describe(context, each, tells_spills) for each in _create_kernels(context, program))
    is_large = len(kernels) > MOST_POCL_KERNELS or task.size > MOST_POCL_SOURCE
    is_deferred = bool(kernels) and is_large and task.device.platform == POCL
    if kernels and not is_deferred:
        _generate_code(program)
    seconds, warnings = time.perf_counter() - start, ""
    if has_ptxas:
        kernels, warnings = ptxas.with_figures(kernels, context, program, options, partial(_log_of, context))
    _send_log(context, program, warnings)
    return BuiltProgram(0, None, seconds, kernels, is_deferred)


def _create_kernels(context: Context, program: int) -> list[int]:
    """Create each kernel by its name where that can be asked, so that a refusal tells which it is."""
    name = "clGetProgramInfo"
    if since(1, 2)(context.device.properties):
        get = opencl.function(name)
        if not any(opencl.read_info(name, get, program, PROGRAM_NUM_KERNELS)):
            return []
        names = opencl.read_info(name, get, program, PROGRAM_KERNEL_NAMES, longest=LONGEST_LOG)
        return [
            opencl.create("clCreateKernel", program, each, detail=text_of(each))
            for each in filter(None, names.partition(b"\0")[0].split(b";"))
        ]
    name = "clCreateKernelsInProgram"
    return opencl.read_list(name, opencl.function(name), program)


def _create(context: Context, task: BuildProgram) -> int:
    if not task.is_spirv:
        return opencl.create(
            "clCreateProgramWithSource", context.handle, 1, byref(c_char_p(task.content)), None
        )
    if since(2, 1)(task.device.properties):
        return opencl.create("clCreateProgramWithIL", context.handle, task.content, len(task.content))
    name, platform = "clCreateProgramWithILKHR", loading.platforms()[task.device.position[0]]
    step(name)
    address = opencl.function("clGetExtensionFunctionAddressForPlatform")(platform, name.encode())
    opencl.check(name, 0 if address else INVALID_OPERATION)
    create, code = ctypes.CFUNCTYPE(*opencl.SIGNATURES["clCreateProgramWithIL"])(address), c_int32()
    program: int = create(context.handle, task.content, len(task.content), byref(code))
    opencl.check(name, code.value)
    return program


def _log_of(context: Context, program: int) -> str:
    name = "clGetProgramBuildInfo"
    arguments = (program, context.device_handle, PROGRAM_BUILD_LOG)
    try:
        return text_of(opencl.read_info(name, opencl.function(name), *arguments, longest=LONGEST_LOG))
    except Refused as error:
        return f"warning: the driver gave no log: {error.failure.text}"
    except MalformedReply as error:
        return f"warning: the log was not read: it is {error}"


def _send_log(context: Context, program: int, addition: str = "") -> None:
    log = _log_of(context, program) + addition
    for start in range(0, len(log), LOG_PART):
        emit(LogPart(start, log[start : start + LOG_PART]))


def _generate_code(program: int) -> None:
    """Ask for the binary's size, so that a driver which would compile at the first launch does so now."""
    name = "clGetProgramInfo"
    step(name, "CL_PROGRAM_BINARY_SIZES")
    code = opencl.function(name)(program, PROGRAM_BINARY_SIZES, sizeof(c_size_t), byref(c_size_t()), None)
    if code not in {INVALID_VALUE, INVALID_OPERATION}:
        opencl.check(name, code, "CL_PROGRAM_BINARY_SIZES")


def ask_kernel_multiple(task: AskKernelMultiple) -> Answer:
    context, (query,) = context_of(task.device), KERNEL_QUERIES
    try:
        program = context.build(PLAIN_KERNEL, "")
        kernel = opencl.create("clCreateKernel", program, b"add")
    except Refused as error:
        return Answer(query.name, error=error.failure.text)
    multiple = kernel_figure(context, kernel, query.id)
    opencl.call("clReleaseKernel", kernel)
    opencl.call("clReleaseProgram", program)
    return Answer(query.name, multiple, "the driver does not tell it")


def kernel_figure(context: Context, kernel: int, query: int) -> int | None:
    """Return a number of clGetKernelWorkGroupInfo, or None if the driver does not tell it."""
    reply = _ask(context, kernel, query)
    return int.from_bytes(reply, sys.byteorder) if len(reply) in {4, 8} else None


def _ask(context: Context, kernel: int, query: int) -> bytes:
    name = "clGetKernelWorkGroupInfo"
    with contextlib.suppress(Refused, MalformedReply):
        return opencl.read_info(name, opencl.function(name), kernel, context.device_handle, query)
    return b""


def _describe(context: Context, kernel: int, tells_spills: bool) -> BuiltKernel:
    """Return a kernel's figures, and release it."""
    name = opencl.read_info(
        "clGetKernelInfo", opencl.function("clGetKernelInfo"), kernel, KERNEL_FUNCTION_NAME
    )
    sides = _ask(context, kernel, COMPILE_WORK_GROUP_SIZE).ljust(3 * sizeof(c_void_p), b"\0")
    required = tuple((c_size_t * 3).from_buffer_copy(sides))
    described = BuiltKernel(
        text_of(name.rstrip(b"\0")),
        kernel_figure(context, kernel, WORK_GROUP_SIZE),
        kernel_figure(context, kernel, PREFERRED_WORK_GROUP_SIZE_MULTIPLE),
        required if all(required) else (),
        kernel_figure(context, kernel, LOCAL_MEM_SIZE),
        kernel_figure(context, kernel, PRIVATE_MEM_SIZE),
        spills=kernel_figure(context, kernel, SPILL_MEM_SIZE_INTEL) if tells_spills else None,
    )
    opencl.call("clReleaseKernel", kernel)
    return described
