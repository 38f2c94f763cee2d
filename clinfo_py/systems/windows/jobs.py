"""Runs a worker in a job object, which Windows ends when the command's handle to it closes."""

import ctypes
import subprocess
import sys
from collections.abc import Mapping, Sequence

assert sys.platform == "win32"

from . import api

CREATE_SUSPENDED = 4
EXTENDED_LIMITS = 9
DIE_ON_UNHANDLED_EXCEPTION, KILL_ON_JOB_CLOSE = 0x400, 0x2000


class Limits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION of a 64-bit process."""

    _fields_ = (("times", ctypes.c_int64 * 2), ("flags", api.DWORD), ("rest", ctypes.c_uint64 * 15))


class JobProcess(subprocess.Popen[bytes]):
    """A process with three pipes. `kill` also ends whatever it started, and may be called once."""

    def __init__(self, command: Sequence[str], environment: Mapping[str, str]) -> None:
        # It is suspended until it is in the job, since a virtual environment's python.exe starts another
        # process at once. A group of its own keeps Ctrl-C from it.
        flags, pipe = CREATE_SUSPENDED | subprocess.CREATE_NEW_PROCESS_GROUP, subprocess.PIPE
        super().__init__(command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment, creationflags=flags)
        process, limits = (
            int(vars(self)["_handle"]),
            Limits(flags=DIE_ON_UNHANDLED_EXCEPTION | KILL_ON_JOB_CLOSE),
        )
        try:
            self._job = api.checked("CreateJobObjectW", None, None)
            size = ctypes.sizeof(limits)
            api.checked("SetInformationJobObject", self._job, EXTENDED_LIMITS, ctypes.byref(limits), size)
            api.checked("AssignProcessToJobObject", self._job, process)
        except BaseException:
            self.terminate()
            raise
        api.call("NtResumeProcess", process)

    def kill(self) -> None:
        api.call("TerminateJobObject", self._job, 1)
        api.call("CloseHandle", self._job)
