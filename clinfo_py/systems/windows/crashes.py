"""Makes a driver's crash end the worker with the exception's code, and names that code.

Three things would hide a crash. ctypes turns one into an OSError, and Windows carries on after one in a
DLL's entry point, both when it loads the DLL and when the process exits.
"""

import ctypes
import re
import signal
import sys
from typing import NoReturn

assert sys.platform == "win32"

from . import api

ACCESS_VIOLATION, ILLEGAL_INSTRUCTION = 0xC0000005, 0xC000001D
DIVIDE_BY_ZERO, STACK_OVERFLOW = 0xC0000094, 0xC00000FD
EXCEPTIONS = {
    0x80000002: "STATUS_DATATYPE_MISALIGNMENT",
    0x80000003: "STATUS_BREAKPOINT",
    ACCESS_VIOLATION: "STATUS_ACCESS_VIOLATION",
    0xC0000006: "STATUS_IN_PAGE_ERROR",
    0xC0000008: "STATUS_INVALID_HANDLE",
    0xC0000017: "STATUS_NO_MEMORY",
    ILLEGAL_INSTRUCTION: "STATUS_ILLEGAL_INSTRUCTION",
    0xC000008E: "STATUS_FLOAT_DIVIDE_BY_ZERO",
    0xC0000090: "STATUS_FLOAT_INVALID_OPERATION",
    DIVIDE_BY_ZERO: "STATUS_INTEGER_DIVIDE_BY_ZERO",
    0xC0000095: "STATUS_INTEGER_OVERFLOW",
    0xC0000096: "STATUS_PRIVILEGED_INSTRUCTION",
    STACK_OVERFLOW: "STATUS_STACK_OVERFLOW",
    0xC0000135: "STATUS_DLL_NOT_FOUND",
    0xC0000139: "STATUS_ENTRYPOINT_NOT_FOUND",
    0xC000013A: "STATUS_CONTROL_C_EXIT",
    0xC0000142: "STATUS_DLL_INIT_FAILED",
    0xC0000374: "STATUS_HEAP_CORRUPTION",
    0xC0000409: "abort() or a failed security check",
    0xC0000417: "STATUS_INVALID_CRUNTIME_PARAMETER",
    0xC0000602: "STATUS_FAIL_FAST_EXCEPTION",
    0xC06D007E: "a missing DLL that it loads on demand",
    0xC06D007F: "a missing function that it loads on demand",
    0xE06D7363: "an uncaught C++ exception",
}
ABORT_STATUS = 3
FIRST_EXCEPTION = 0x80000000
# The errors with which LoadLibrary tells of an exception. It passes on the codes of most others unchanged.
BY_LOAD_ERROR = {998: ACCESS_VIOLATION, 1001: STACK_OVERFLOW}
# In faulthandler's words. It also notes the exceptions with which COM reports errors, which are no crashes.
BY_NOTE = {
    b"access violation": ACCESS_VIOLATION,
    b"stack overflow": STACK_OVERFLOW,
    b"int divide by zero": DIVIDE_BY_ZERO,
    b"code 0xc000001d": ILLEGAL_INSTRUCTION,
}
# Python 3.12 renamed it.
CAUGHT_BY_CTYPES = {"ctypes.seh_exception", "ctypes.set_exception"}
NO_DIALOGS = 0x8003
FOR_EVER = -1


def describe(status: int) -> str | None:
    """Return how a process ended, if its status tells more than a number."""
    if status == ABORT_STATUS:
        return "ended the process with exit status 3, as abort() does"
    if status < FIRST_EXCEPTION:
        return None
    if status not in EXCEPTIONS:
        return f"ended the process with the code 0x{status:08X}"
    return f"crashed with {EXCEPTIONS[status]} (0x{status:08X})"


def terminate(status: int) -> NoReturn:
    """End this process without running any driver's code."""
    while True:
        api.call("TerminateProcess", api.THIS_PROCESS, status)


def make_fatal() -> None:
    """Have an exception in any call through ctypes end this process, and have no dialog wait for a click."""

    def audit(event: str, arguments: tuple[int, ...]) -> None:
        if event in CAUGHT_BY_CTYPES:
            terminate(arguments[0])

    api.call("SetErrorMode", NO_DIALOGS)
    sys.addaudithook(audit)


def end_if_crashed(load_error: int) -> None:
    """End this process with the exception that made LoadLibrary fail, if one did."""
    if (status := BY_LOAD_ERROR.get(load_error, load_error & 0xFFFFFFFF)) >= FIRST_EXCEPTION:
        terminate(status)


def leave() -> None:
    """Exit as an application does, with any exception noted on standard error for `exception_in`."""
    import faulthandler

    faulthandler.enable(2, all_threads=False)
    signal.signal(signal.SIGABRT, signal.SIG_DFL)
    # In a thread that Python does not know, since ctypes could not report a crash once exit is under way.
    thread = api.checked("CreateThread", None, 0, ctypes.CDLL("ucrtbase").exit, None, 0, None)
    api.call("WaitForSingleObject", thread, FOR_EVER)


def exception_in(output: bytes) -> int:
    """Return the code of the first crash that `leave` has noted in a worker's output, or 0."""
    notes = re.findall(rb"Windows fatal exception: ([\w ]+)", output)
    return next((BY_NOTE[note] for note in notes if note in BY_NOTE), 0)
