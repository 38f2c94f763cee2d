"""Output files: checked before any work is done, and written whole or not at all."""

import contextlib
import errno
import os
import re
import shutil
import stat
import time
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO, TextIO

from ..errors import UsageError
from ..systems import system
from ..units import expand_path
from .waiting import Deadline

STREAMS = {"-": 1, "/dev/stdout": 1, "/dev/stderr": 2}
MOST_LINKS = 40
# Why a new file cannot take the old one's place: the folder is not ours, the owner cannot be given or is
# unknown in this container, or the file is a mount point.
CANNOT_REPLACE = {errno.EACCES, errno.EPERM, errno.EINVAL, errno.EROFS, errno.EBUSY}


class OutputFile:
    """The file that an option names. `others` are the files and folders that it must not overwrite."""

    def __init__(self, option: str, name: str, others: Iterable[str | None]) -> None:
        self.option, self.name = option, expand_path(name)
        self.descriptor: int | None
        if unknown := re.search(r"\{(?!host\})\w+\}", name):
            raise self._error(f"{unknown[0]} is not filled in; only {{host}} is")
        if system.is_device_name(name):
            self.path, self.is_stream, self.descriptor = Path(name), True, None
            return
        if problem := system.name_problem(self.name):
            raise self._error(problem)
        try:
            self.path = _follow_links(Path(self.name))
            # Opening or replacing the file behind one of our descriptors would wipe the log in it.
            self.descriptor = STREAMS.get(name) or _own_descriptor(self.path)
            is_special = self.path.exists() and not self.path.is_file() and not self.path.is_dir()
            self.is_stream = self.descriptor is not None or is_special or _is_descriptor_link(self.path)
            # Many nodes start at once on a shared folder, so each may have to make it.
            if "{host}" in name:
                self.path.parent.mkdir(parents=True, exist_ok=True)
            problem = self._problem([other for other in others if other]) if name not in STREAMS else None
        except OSError as error:
            problem = str(error.strerror)
        if problem:
            raise self._error(problem)

    def _problem(self, others: list[str]) -> str | None:
        if self.descriptor is not None:
            # A descriptor that was not inherited is this process's own, such as a pipe to a worker.
            return None if os.get_inheritable(self.descriptor) else "that descriptor is not open"
        if self.path.is_dir() or self.name.endswith(("/", os.sep)):
            return "it is a folder; name a file"
        if self.path.exists() and not os.access(self.path, os.W_OK):
            return "the file is read-only"
        if self.is_stream:
            return None
        if system.is_locked(self.path):
            return "another program has it open; close it there"
        taken = [Path(os.path.realpath(expand_path(other))) for other in others if other != "-"]
        is_input = "-" in others and _is_same_file(self.path, 0)
        if is_input or any(other == self.path or _is_same_file(self.path, other) for other in taken):
            return "this command also reads or writes that file; name another"
        if self.path.suffix.lower() == ".json" and any(map(self.path.is_relative_to, taken)):
            return "this command reads the .json files of that folder; name another"
        if (
            self.path.suffix.lower() == ".txt"
            and any(map(self.path.is_relative_to, taken))
            and _is_report(self.path)
        ):
            return "this command reads that file as a node's report; name another"
        if not self.path.parent.is_dir():
            return f"the folder {self.path.parent} does not exist"
        if not self.path.exists():
            draft = self._draft()
            draft.touch(exist_ok=False)
            draft.unlink()
        return None

    def _draft(self) -> Path:
        return self.path.with_name(f".{self.path.name[:50]}.{os.urandom(4).hex()}.tmp")

    def _error(self, problem: str) -> UsageError:
        return UsageError(f"{self.option} '{self.name}' cannot be written: {problem}.")

    def write(self, data: bytes, deadline: Deadline) -> None:
        try:
            if self.is_stream:
                deadline.wait_for(lambda: self._append(data))
            elif not self._replace(data):
                self._overwrite(data)
        except OSError as error:
            raise self._error(str(error.strerror)) from None

    def _append(self, data: bytes) -> None:
        if self.descriptor is None:
            with self.path.open("ab", buffering=0) as stream:
                _write_all(stream, data)
        else:
            with open(self.descriptor, "wb", buffering=0, closefd=False) as stream:
                _write_all(stream, data)

    def _replace(self, data: bytes) -> bool:
        """Rename a new file over the old. Return False where that would change its owner or hard links."""
        old = self.path.stat() if self.path.exists() else None
        if old and old.st_nlink > 1:
            return False
        draft = self._draft()
        try:
            draft.touch(0o600 if old else 0o666, exist_ok=False)
            with draft.open("wb") as file:
                if old:
                    _copy_owner(old, file.fileno())
                    shutil.copystat(self.path, draft)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            system.replace_file(self.path, draft)
        except OSError as error:
            if old and error.errno in CANNOT_REPLACE:
                return False
            raise
        finally:
            with contextlib.suppress(OSError):
                draft.unlink()
        return True

    def _overwrite(self, data: bytes) -> None:
        """Write into the file itself. It grows first, so that a full disk leaves the old content."""
        with self.path.open("r+b", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            try:
                _write_all(file, data[size:])
                os.fsync(file.fileno())
                file.seek(0)
                head, size = data[:size], len(data)
                _write_all(file, head)
            finally:
                file.truncate(size)
            os.fsync(file.fileno())


def write_stream(stream: TextIO | None, data: bytes, deadline: Deadline) -> None:
    """Write to standard output or standard error, past Python's buffer."""
    if stream and data:
        raw: BinaryIO = getattr(stream.buffer, "raw", stream.buffer)
        try:
            deadline.wait_for(lambda: _write_all(raw, data))
        except OSError as error:
            raise (
                BrokenPipeError(error.errno, error.strerror) if system.is_closed_pipe(error) else error
            ) from None


def _write_all(stream: BinaryIO, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        if written := stream.write(rest):
            rest = rest[written:]
        else:
            # The parent made the pipe non-blocking, and it is full.
            time.sleep(0.01)


def _copy_owner(old: os.stat_result, descriptor: int) -> None:
    new = os.fstat(descriptor)
    if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
        system.change_owner(descriptor, old.st_uid, old.st_gid)


def _follow_links(path: Path) -> Path:
    """Return the file that `path` leads to, or the first link on the way that stands for a descriptor."""
    for _ in range(MOST_LINKS):
        path = Path(os.path.realpath(path.parent), path.name)
        if _is_descriptor_link(path) or not path.is_symlink():
            return path
        path = path.parent / path.readlink()
    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))


def _is_descriptor_link(path: Path) -> bool:
    return bool(re.fullmatch(r"/(dev|proc/[0-9]+(/task/[0-9]+)?)/fd/[0-9]{1,6}", str(path)))


def _own_descriptor(path: Path) -> int | None:
    """Return the descriptor of this process that `path` names, or that is redirected to it."""
    if _is_descriptor_link(path) and path.parts[2] in {"fd", str(os.getpid())}:
        return int(path.name)
    return next((each for each in (1, 2) if _is_same_file(path, each)), None)


def _is_report(path: Path) -> bool:
    from ..saved import load

    with contextlib.suppress(UsageError):
        return bool(load(path))
    return False


def _is_same_file(path: Path, other: Path | int) -> bool:
    try:
        found = path.stat()
        return stat.S_ISREG(found.st_mode) and os.path.samestat(found, os.stat(other))  # noqa: PTH116
    except OSError:
        return False
