"""A real OpenCL driver (an ICD) whose faults are chosen per test, and a stand-in for NVML.

`build` compiles the driver once. `install` makes a copy with settings of its own; any number of copies
can share a process with each other and with real drivers.

Platforms, devices, contexts and queues need nothing else. Buffers, images and kernels live on the
`backend`, the library of a real driver; without one they fail with CL_OUT_OF_RESOURCES. Every command has
ended when its enqueue call returns, unless a user event holds it, and its event is timed by the host's clock.
A call that the driver does not implement (see opencl.h) aborts with a message.

Replies
-------
A healthy device is an OpenCL 1.2 GPU with 1 GiB of memory, 64 MiB at most in one buffer, work-groups of
up to 256, images, fp64, and out-of-order and profiling queues; replies.py has the rest. `properties` maps
`query` (all devices) or `(device index, query)` to the raw reply, and `platform_properties` maps `query`.
A reply is any bytes, or None for CL_INVALID_VALUE. `text`, `uint`, `ulong` and `size` make well-formed ones.

The driver obeys its replies on type, availability, compiler, queue properties, image support, work-group
size, largest allocation and global memory; where such a reply is None or of the wrong length, it behaves
as a healthy device. With a device or platform version of "OpenCL 1.1" or "OpenCL 1.0", the queries of 1.2
are refused and its calls abort; the platform says 1.1 when all its devices do. The default device is the
first with that bit in its type, or else the first.

Faults
------
A fault is a string, and an unknown one raises ValueError. Numbers are decimal or 0x hexadecimal. A final
` on N` confines a fault to device N. A context of several devices takes the faults of its buffers, image
formats and `short-kernel` from the first.

`ACTION at PLACE` acts on every call there. The faults of one place run in order, up to the first that
ends the call.

    load                     the library's constructor; an `error` comes from clIcdGetPlatformIDsKHR (*)
    devices                  clGetDeviceIDs, which ocl-icd also calls to sort platforms (*)
    platform-property QUERY  clGetPlatformInfo; QUERY is a number or `any` (*)
    property QUERY           clGetDeviceInfo
    context                  clCreateContext, clCreateContextFromType
    queue                    the creation of any queue
    out-of-order-queue       the creation of a queue with that property, after `queue`
    profiling-queue          the same, after both
    release                  the release of the last reference to a context; its objects each hold one
    formats                  clGetSupportedImageFormats
    build                    clBuildProgram; an `error` leaves a build log
    source TEXT              the same, for sources that contain TEXT
    binary                   clGetProgramInfo for the binaries, where some drivers finish compiling
    wait                     clWaitForEvents, clFinish, blocking reads
    exit                     the library's destructor; an `error` becomes the exit status (*)

    crash                    SIGSEGV (+)
    abort                    SIGABRT (+)
    overflow                 recurses until the stack ends (+)
    trap                     an illegal instruction (+)
    recover                  reads a bad address, handles that itself, and goes on
    exit                     exit(0) (+)
    hang                     never returns (+)
    spin                     never returns, and keeps a processor busy (+)
    hang-locked              hangs holding a lock that the driver's other calls take (+)
    stubborn                 ignores SIGTERM, forks a grandchild that ignores it too and keeps every inherited
                             pipe for 120 s, appends both pids as lines to `<library>.pids`, and hangs (+)
    error CODE               returns that code
    sleep MILLISECONDS       waits, then goes on
    chatter BYTES            writes that much to stdout and as much to stderr, then goes on
    huge                     claims a reply of 2**60 bytes; for properties only

    (*) takes no ` on N`
    (+) first prints `<name>: about to <action> at <place>` to stderr

The other faults have no place.

    clash                    aborts at load if another driver with `clash` is in the process (*)
    log-contexts             appends a line with the device's index to `<library>.contexts` for every
                             attempt to create a context
    log-commands             appends to `<library>.commands`, for each command that `throttle` concerns: the
                             device's index, the command's type, its bytes, and its start and end in ns
    log-pinning              appends to `<library>.pinning`, for each buffer with CL_MEM_ALLOC_HOST_PTR, a bit
                             mask of the processors on which the calling thread may run
    idle-fill                clEnqueueFillBuffer succeeds at once, with a valid event, and does nothing
    idle-byte-fill           the same, for one-byte patterns only
    idle-copy                the same for clEnqueueCopyBuffer
    idle-kernel [NAME]       the same for kernels; with NAME, for those whose name starts with it
    short-kernel [NAME]      runs only the first half of the work-groups along the first dimension
    flip-read                flips bit 4 of the middle byte of every buffer read of 4096 bytes or more
    drop COMMAND N%          each copy, fill, read, write or kernel does nothing, with a chance of N in 100
    corrupt COMMAND N%       with that chance, one bit of what the command wrote is flipped
    rewrite OLD => NEW       the compiler sees NEW wherever a source or its options have OLD
    substitute REGEX => NEW  the same in sources, for a POSIX extended expression; NEW may hold \\1 to \\9
    prelude WORD => TEXT     a source that contains WORD has TEXT put before it, such as a faulty builtin
    only-when-optimising     those three leave a build with -cl-opt-disable alone
    mishandle WHAT           gets one detail of the API wrong, without an error:
        sub-buffer               the origin is rounded down to a page
        rectangle                a write ignores the slice pitch of the host
        long-pattern             a fill repeats only the first 16 bytes of its pattern
        map-offset               the offset of a map is rounded down to 16 bytes
        host-pointer             CL_MEM_USE_HOST_PTR copies
        image-layer              a copy between images ignores the third coordinate of its source
        mirrored-sampler         CL_ADDRESS_MIRRORED_REPEAT repeats without mirroring
        user-event               commands do not wait for user events
        third-offset             a launch ignores its offset in the third dimension
    timer zero               event times are all 0
    timer negative           event times run backwards
    timer fast, timer slow   durations are 40 times too short, or too long
    kernel-group-limit N     every kernel allows work-groups of only N items, and says so
    throttle RATE            a buffer fill, copy, read or write lasts at least its size over RATE (bytes per
                             second), by the wall clock and by its event; a copy's size counts once
    allocation-limit BYTES   clCreateBuffer fails above that size with CL_MEM_OBJECT_ALLOCATION_FAILURE
    lazy-allocation-limit BYTES
                             creation succeeds, and every command that uses the buffer fails that way
    stuck-bit OFFSET BIT     in every buffer that has such a byte, that bit is 1 between any two commands;
                             may be given several times
    alias OFFSET LENGTH      in every buffer large enough, the ranges at 0 and at OFFSET are equal between any
                             two commands: the one that changed wins, the upper if both did
    alias-buffers BYTES      a device's buffers of equal size, if at least that large, are the same memory

`ACTION from launch N of KERNEL` begins at a device's Nth launch of the kernel of that name. A flip is of
bit 5 in one byte, and happens once.

    hang, crash              that launch never returns, or aborts
    vanish                   it and every later command fail with CL_OUT_OF_RESOURCES
    drop                     that one launch does nothing
    pace MICROSECONDS        it and the later launches take at least that long for each work-group
    flip-first OFFSET        after it, in the first buffer among its arguments
    flip-last OFFSET         the same in the last
    flip-newest OFFSET       the same in the device's newest buffer that has such a byte
    flip-upload              in the middle of the next write of 64 KiB or more
    flip-download            the same for a read

NVML
----
`install_nvml` takes one dict per GPU, with its `pci` address and any of `NVML_READINGS` as integers
(`processes` is a count). A missing reading answers NVML_ERROR_NOT_SUPPORTED; memory needs both of its
two. A list gives the answer for each call in turn, and then stays at its last. Its `fault` is
"hang" or "crash", in nvmlInit.
"""

import os
import shutil
import subprocess
from pathlib import Path

from .faults import parse_fault
from .replies import reply_settings, size, text, uint, ulong
from .settings import Setting, write_settings

__all__ = ["NVML_READINGS", "build", "install", "install_nvml", "size", "text", "uint", "ulong"]

SOURCES = Path(__file__).parent
# Whether to build for Windows. tools/legs/windows.sh sets it.
FOR_WINDOWS = bool(os.environ.get("TEST_WINDOWS"))
SUFFIX = ".dll" if FOR_WINDOWS else ".so"
NVML_READINGS = {
    *("memory_temperature", "memory_temperature_limit", "default_power_limit_mw", "pcie_replays"),
    *("remapped_rows", "remap_pending", "remap_failed", "retired_pages", "retirement_pending"),
    *("sram_uncorrected", "sram_threshold_exceeded", "repair_pending", "unrepairable", "recovery_action"),
    *("inforom_status", "nvlinks", "nvlinks_up", "fabric_state", "c2c", "mig", "persistence"),
    # The code that every reading returns, and for the first GPU the code with which NVML fails to start.
    *("error", "start_error"),
    "temperature",
    "slowdown_temperature",
    "memory_used",
    "memory_total",
    "utilization",
    "power_mw",
    "power_limit_mw",
    "throttle_reasons",
    "ecc_corrected",
    "ecc_uncorrected",
    "pcie_generation",
    "pcie_max_generation",
    "pcie_width",
    "pcie_max_width",
    "bus_width",
    "memory_clock_mhz",
    "core_clock_mhz",
    "highest_core_clock_mhz",
    "cores",
    "compute_mode",
    "processes",
    "display_active",
    "driver_model",
}


def build(folder):
    """Compile the driver into `folder`, and return the library for `install` to copy."""
    sources = sorted(source for source in SOURCES.glob("*.c") if source.name != "nvml.c")
    return _compile(sources, Path(folder, f"test-driver{SUFFIX}"))


def install(
    library, folder, name, *, backend=None, devices=1, faults=(), properties=None, platform_properties=None
):
    """Make the driver `folder/lib<name>.so`, and return that path for an .icd file to name."""
    settings = [
        Setting("driver", first=devices, text=os.fsencode(name)),
        *([Setting("backend", text=os.fsencode(backend))] if backend else []),
        *(parse_fault(fault, devices) for fault in faults),
        *reply_settings(name, devices, properties or {}, platform_properties or {}),
    ]
    copy = Path(folder, f"lib{name}{SUFFIX}").absolute()
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(library, copy)
    write_settings(copy, settings)
    return copy


def install_nvml(folder, gpus, fault=None):
    """Make `folder/nvml/libnvidia-ml.so.1`, and return the folder that holds it, for LD_LIBRARY_PATH."""
    if fault not in {None, "hang", "crash"}:
        raise ValueError(f"unknown NVML fault {fault!r}")
    settings = [Setting(fault)] if fault else []
    for index, gpu in enumerate(gpus):
        if unknown := gpu.keys() - NVML_READINGS - {"pci"}:
            raise ValueError(f"unknown NVML readings {sorted(unknown)}")
        settings.append(Setting("pci", device=index, text=gpu["pci"].encode()))
        for key in gpu.keys() & NVML_READINGS:
            values = gpu[key] if isinstance(gpu[key], list) else [gpu[key]]
            settings += [Setting(key, device=index, first=int(value)) for value in values]
    sources = [SOURCES / "nvml.c", SOURCES / "settings.c"]
    library = _compile(sources, Path(folder, "nvml", "libnvidia-ml.so.1").absolute())
    write_settings(library, settings)
    return library.parent


def compile_dll(library, *arguments):
    options = ["-shared", "-static", "-pipe", "-Wall", "-Wno-attributes"]
    subprocess.run(["x86_64-w64-mingw32-gcc", *options, "-o", library, *arguments], check=True)
    return library


def _compile(sources, library):
    library.parent.mkdir(parents=True, exist_ok=True)
    if FOR_WINDOWS:
        return compile_dll(library, *sources, SOURCES / "systems/windows.c", "-pthread")
    sources = [*sources, SOURCES / "systems/linux.c"]
    # Without nodelete, a loader that closes a driver would set off the faults meant for the process's exit.
    options = ["-shared", "-fPIC", "-pthread", "-Wall", "-Wextra", "-Wl,-z,nodelete"]
    subprocess.run(["cc", *options, "-o", library, *sources, "-ldl"], check=True)
    return library
