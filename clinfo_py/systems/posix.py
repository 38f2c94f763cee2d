"""What Linux and macOS have in common."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NoReturn

from .interface import System

if TYPE_CHECKING:
    import ctypes

    from ..report import Host
    from ..report.host import DriverState

assert sys.platform != "win32"

import resource

# By the flag of ulimit: the resource, and the unit in which ulimit counts it.
ULIMITS = {
    "u": (resource.RLIMIT_NPROC, 1),
    "n": (resource.RLIMIT_NOFILE, 1),
    "v": (resource.RLIMIT_AS, 1024),
    "d": (resource.RLIMIT_DATA, 1024),
    "s": (resource.RLIMIT_STACK, 1024),
}


class Posix(System):
    def library_of(self, function: object) -> str:
        import ctypes

        # The first field of a Dl_info is the file's name.
        information = (ctypes.c_char_p * 4)()
        self.c_library().dladdr(function, information)
        return os.fsdecode(information[0] or b"")

    def loaded_library(self, name: str) -> ctypes.CDLL | None:
        import ctypes

        try:
            return ctypes.CDLL(name, os.RTLD_NOLOAD)
        except OSError:
            return None

    def open_driver(self, name: str) -> ctypes.CDLL | tuple[DriverState, str]:
        import ctypes

        from ..host.files import text_of
        from ..host.libraries import is_for_32_bit

        try:
            return ctypes.CDLL(name)
        except OSError as error:
            reason = text_of(str(error))
        if reason.endswith("wrong ELF class: ELFCLASS32") and reason.startswith(f"{name}: "):
            return "32-bit", ""
        if "No such file" not in reason:
            return "unloadable", reason
        absent = reason.partition(": ")[0]
        if absent != name:
            return "missing-dependency", absent
        # A 32-bit library that is named without its folder is not on this program's path.
        return ("32-bit", "") if "/" not in absent and is_for_32_bit(absent) else ("missing", reason)

    def c_library(self) -> ctypes.CDLL:
        import ctypes

        return ctypes.CDLL(None)

    def start_worker(
        self, command: Sequence[str], environment: Mapping[str, str], lifeline: int
    ) -> subprocess.Popen[bytes]:
        pipe = subprocess.PIPE
        return subprocess.Popen(
            command,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            env=environment,
            pass_fds=[lifeline],
            start_new_session=True,
        )

    def kill_worker(self, worker: subprocess.Popen[bytes]) -> None:
        os.killpg(worker.pid, signal.SIGKILL)

    def describe_exit(self, status: int) -> str:
        if status >= 0:
            return super().describe_exit(status)
        names = {member.value: member.name for member in signal.Signals}
        return f"crashed with {names.get(-status, f'signal {-status}')}"

    def prepare_worker(self, lifeline: int, report_exit: Callable[[int], None]) -> None:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        # A parent that ignores SIGCHLD is never told how its children ended. The setting is inherited, so
        # this process can see it, and stays behind to tell the parent while a child of its own does the work.
        if signal.signal(signal.SIGCHLD, signal.SIG_DFL) is signal.SIG_IGN and (child := os.fork()):
            report_exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
            os._exit(0)

    def end_worker(self) -> NoReturn:
        os.killpg(0, signal.SIGKILL)
        os._exit(1)

    def common_facts(self, family: str) -> Host:
        from ..host.facts import common_facts

        kibibytes = self.process_limits().get("v")
        return common_facts(
            family, superuser=os.geteuid() == 0, address_space_limit=kibibytes and kibibytes * 1024
        )

    def process_limits(self) -> dict[str, int]:
        limits = {flag: (resource.getrlimit(name)[0], unit) for flag, (name, unit) in ULIMITS.items()}
        return {
            flag: limit // unit for flag, (limit, unit) in limits.items() if limit != resource.RLIM_INFINITY
        }

    def change_owner(self, descriptor: int, user: int, group: int) -> None:
        os.fchown(descriptor, user, group)
