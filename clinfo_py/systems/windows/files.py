"""Windows's names of files and devices, its locks, and its console."""

import ctypes
import errno
import io
import re
import sys
from pathlib import Path

assert sys.platform == "win32"

from . import api

WRITABLE_DEVICE = re.compile(r"(\\\\\.\\)?(NUL|CON):?|CONOUT\$|\\\\\.\\pipe\\.+", re.IGNORECASE)
# Before Windows 11 these mean a device in any folder and with any suffix, so what is written is lost.
RESERVED = re.compile(r"(CON|CONIN\$|CONOUT\$|PRN|AUX|NUL|(COM|LPT)[1-9¹²³]) *(\..*)?", re.IGNORECASE)
# After a colon, the rest would name a hidden stream of another file.
FORBIDDEN = re.compile(r'[<>:"|?*\x00-\x1f]')
WRITE, SHARE_ALL, OPEN_EXISTING = 0x40000000, 7, 3
SHARING_VIOLATION, INVALID_HANDLE = 32, -1
STANDARD_OUTPUT, STANDARD_ERROR = -11, -12
ESCAPE_SEQUENCES = 4


def is_device_name(name: str) -> bool:
    return bool(WRITABLE_DEVICE.fullmatch(name))


def name_problem(name: str) -> str | None:
    path = Path(name)
    for part in path.parts[bool(path.anchor) :]:
        if found := FORBIDDEN.search(part):
            return f"Windows allows no {found[0]!r} in a name"
        if found := RESERVED.fullmatch(part):
            return f"{found[1].upper()} is the name of a device on Windows; name another file"
    return None


def is_locked(path: Path) -> bool:
    handle = api.call("CreateFileW", str(path), WRITE, SHARE_ALL, None, OPEN_EXISTING, 0, None)
    if handle == INVALID_HANDLE:
        return ctypes.get_last_error() == SHARING_VIOLATION
    api.call("CloseHandle", handle)
    return False


def replace_file(path: Path, new: Path) -> None:
    """Put `new` in the place of `path`, which keeps its permissions. A plain rename would lose those."""
    if not api.call("ReplaceFileW", str(path), str(new), None, 0, None, None):
        error = ctypes.WinError(ctypes.get_last_error())
        if path.exists():
            raise PermissionError(errno.EACCES, error.strerror)
        new.replace(path)


def prepare_standard_streams() -> None:
    """Have pipes take UTF-8 as files do, and the console obey escape sequences and not print them."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    mode = api.DWORD()
    for handle in (api.call("GetStdHandle", each) for each in (STANDARD_OUTPUT, STANDARD_ERROR)):
        if api.call("GetConsoleMode", handle, ctypes.byref(mode)):
            api.call("SetConsoleMode", handle, mode.value | ESCAPE_SEQUENCES)
