"""Output files, checked before any work is done and written whole or not at all."""

import os
import re
import stat
from collections.abc import Iterable
from pathlib import Path

from ..errors import UsageError
from ..saved import expand

STREAMS = {"-": 1, "/dev/stdout": 1, "/dev/stderr": 2}


class OutputFile:
    def __init__(self, option: str, name: str, others: Iterable[str | None]) -> None:
        self.option, self.name = option, expand(name)
        if unknown := re.search(r"\{(?!host\})\w+\}", name):
            raise self._error(f"{unknown[0]} is not filled in; only {{host}} is")
        # Opening such a name again, or replacing what it leads to, would wipe the log that it stands for.
        stream = re.fullmatch(r"/(?:dev|proc/self)/fd/([0-9]{1,6})", name)
        self.descriptor = int(stream[1]) if stream else STREAMS.get(name)
        if self.descriptor is not None:
            return
        given = Path(self.name)
        try:
            self.is_special = given.exists() and not given.is_file() and not given.is_dir()
            # A link is followed, so that its target is replaced and the link stays.
            self.path = given if self.is_special else Path(os.path.realpath(given))
            # Many nodes start at once on a shared folder, and none of them is first.
            if "{host}" in name:
                self.path.parent.mkdir(parents=True, exist_ok=True)
            problem = self._problem(others)
        except OSError as error:
            problem = str(error.strerror)
        if problem:
            raise self._error(problem)

    def _problem(self, others: Iterable[str | None]) -> str | None:
        if self.path.is_dir() or self.name.endswith("/"):
            return "it is a folder; name a file"
        if self.path.exists() and not os.access(self.path, os.W_OK):
            return "the file is read-only"
        if self.is_special:
            return None
        taken = [Path(os.path.realpath(expand(other))) for other in others if other]
        if self.path in taken:
            return "this command also reads or writes that file; name another"
        if self.path.suffix.lower() == ".json" and any(map(self.path.is_relative_to, taken)):
            return "this command reads the .json files of that folder; name another"
        if not self.path.parent.is_dir():
            return f"the folder {self.path.parent} does not exist"
        draft = self._draft()
        draft.touch(exist_ok=False)
        draft.unlink()
        return None

    def _draft(self) -> Path:
        return self.path.with_name(f".{self.path.name[:200]}.{os.urandom(4).hex()}.tmp")

    def _error(self, problem: str) -> UsageError:
        return UsageError(f"{self.option} {self.name!r} cannot be written: {problem}.")

    def write(self, data: bytes) -> None:
        try:
            if self.descriptor is not None:
                with open(self.descriptor, "wb", closefd=False) as stream:
                    stream.write(data)
            elif self.is_special:
                self.path.write_bytes(data)
            else:
                self._replace(data)
        except OSError as error:
            raise self._error(str(error.strerror)) from None

    def _replace(self, data: bytes) -> None:
        draft = self._draft()
        try:
            with draft.open("xb") as file:
                if self.path.exists():
                    draft.chmod(stat.S_IMODE(self.path.stat().st_mode))
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self.path)
        finally:
            draft.unlink(missing_ok=True)
