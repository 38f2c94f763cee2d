"""Prepares a file so that every driver finds its headers, and gives the user's names back to its log.

Drivers split -I at spaces, look in the current folder before the file's own, and read no UTF-16. So the
headers are copied, and each #include names its copy in full, on the same line as before. Only where a macro
names a header does the compiler search the user's folders itself.
"""

import contextlib
import os
import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from ..host.files import text_of
from ..report.builds import LogEntry
from .files import COMPUTED_INCLUDE, LITERAL_INCLUDE, KernelFile, Text, shown_path
from .logs import parse_log
from .options import PORTABLE, BuildOptions, is_folder

# What drivers call the source that they are handed.
DRIVERS_NAMES = re.compile(
    r"<(?:kernel|source|stdin|program source)>"  # NVIDIA, Arm, Apple
    r"|input\.cl|program_source|BC-src-code"  # Mesa and Oclgrind, Apple, Qualcomm
    r"|[0-9]+"  # Intel
    r"|.*[/\\]tempfile[-_][\w-]+\.cl"  # PoCL
    r"|.*[/\\](?:input[/\\]Compile\w*Source\w*(?:\.cl)?|OCL\w+\.cl)"  # AMD
)
# Where clang's messages name a file: a type without a name, and a header without a guard.
UNNAMED_TYPE = re.compile(r"(\((?:unnamed|anonymous|lambda)(?: \w+)? at )(.+?):([0-9]{1,9})(?=:[0-9]+\))")
REPEATED_HEADER = re.compile(r"(?<=^').+(?=' included multiple times)")


class StagedFile:
    """The `content` and the `options` to give a driver. `make_folder` returns a temporary folder."""

    def __init__(self, file: KernelFile, given: BuildOptions, make_folder: Callable[[], Path]) -> None:
        self.file, self.given = file, given
        self._make_folder = make_folder
        self._token = os.urandom(6).hex()
        self._names = {self._token: file.name}
        self._folders: dict[str, Path] = {}
        self._preamble: list[str] = []
        self.options = given.others
        if file.module:
            self.content = file.module.content
        elif file.text:
            self._stage(file.text)

    def _stage(self, main: Text) -> None:
        texts = [main, *self.file.headers.values()]
        must_search = "-include" in self.given.others or any(
            COMPUTED_INCLUDE.search(each.content) for each in texts
        )
        targets = {path: path for path in self.file.headers}
        # A header that is reached both as a copy and as itself would get past its #pragma once.
        if targets and (not must_search or any(each.is_recoded for each in texts[1:])):
            try:
                targets = self._copy_headers()
            except OSError:
                must_search = True
        self._names |= {text_of(targets[path]): each.name for path, each in self.file.headers.items()}
        words, lines = [], []
        for name, value in self.given.macros:
            if PORTABLE.fullmatch(f"{name}={value}"):
                words.append(f"-D {name}={value}")
            else:
                # A final backslash would join the next line to this one.
                lines.append(f"#define {name} {value}" + ("/**/\n" if value.endswith("\\") else "\n"))
        # A driver whose cache is on has never seen this option.
        words.append(f"-D CLINFO_PY_BUILD_{self._token}")
        if must_search or b"include" in main.content:
            folders = (self._for_driver(each, must_search) for each in self.file.folders)
            words += [f"-I {folder}" for folder in folders if folder]
        self._preamble = [*lines, f'#line 1 "{self._token}"\n'] if lines else []
        self.content = "".join(self._preamble).encode(errors="surrogateescape") + _redirected(main, targets)
        self.options = " ".join(filter(None, [*words, self.given.others]))

    def _copy_headers(self) -> dict[Path, Path]:
        folder = self._make_folder().absolute()
        copies = {path: folder / f"{self._token}-{number}.h" for number, path in enumerate(self.file.headers)}
        for path, header in self.file.headers.items():
            copies[path].write_bytes(_redirected(header, copies))
            self._names[copies[path].name] = header.name
        return copies

    def _for_driver(self, folder: Path, is_needed: bool) -> str | None:
        """Return a name for -I that every driver takes, or else the folder in quotes, which only some do."""
        paths = [folder.absolute(), folder]
        if is_needed and not any(PORTABLE.fullmatch(each.as_posix()) for each in paths):
            with contextlib.suppress(OSError):
                link = self._make_folder().absolute() / f"{self._token}-{len(self._folders)}"
                link.symlink_to(paths[0], target_is_directory=True)
                paths += filter(is_folder, [link])
        portable = next(filter(PORTABLE.fullmatch, (each.as_posix() for each in paths)), None)
        name = portable or paths[0].as_posix()
        self._folders[text_of(name).rstrip("/") + "/"] = folder
        return portable or (f'"{name}"' if is_needed else None)

    def read_log(self, log: str) -> tuple[LogEntry, ...]:
        """Return the entries of a compiler's log, as they are for the user's own files."""
        return tuple(map(self._restored, parse_log(log, self.locate)))

    def _restored(self, entry: LogEntry) -> LogEntry:
        message = UNNAMED_TYPE.sub(
            lambda found: "{}{}:{}".format(found[1], *self.locate(found[2], int(found[3]))), entry.message
        )
        message = REPEATED_HEADER.sub(lambda found: self.locate(found[0], 0)[0], message)
        if entry.line and (entry.file, entry.line) in self._redirected_lines:
            return replace(entry, message=message, column=0, excerpt="")
        return replace(entry, message=message)

    @cached_property
    def _redirected_lines(self) -> set[tuple[str, int]]:
        """The #include lines whose text and columns are not the user's when the compiler reads them."""
        return {
            (text.name, number)
            for text in (self.file.text, *self.file.headers.values())
            if text and text.includes
            for number, line in enumerate(text.content.splitlines(), 1)
            if (found := LITERAL_INCLUDE.match(line)) and found[1] in text.includes
        }

    def locate(self, logged: str, line: int) -> tuple[str, int]:
        """Return the file and the line by which the user knows a place that a log names."""
        name = logged.replace("\\", "/")
        if known := self._names.get(logged) or self._names.get(name.rpartition("/")[2]):
            return known, line
        if DRIVERS_NAMES.fullmatch(logged):
            # If there is a preamble, this driver has not heeded its #line.
            added = len(self._preamble)
            return ("<command line>", line) if 0 < line <= added else (self.file.name, max(line - added, 0))
        for start, folder in self._folders.items():
            if name.startswith(start):
                return self._names.setdefault(logged, shown_path(folder / name.removeprefix(start))), line
        return logged, line


def _redirected(text: Text, targets: dict[Path, Path]) -> bytes:
    """Return the text with the full path of its target in each #include whose header was found."""

    def redirect(found: re.Match[bytes]) -> bytes:
        header = text.includes.get(found[1])
        target = os.fsencode(targets[header].as_posix()) if header else b""
        if not target or re.search(rb'["\r\n]', target):
            return found[0]
        return found[0].removesuffix(found[1]) + b'"' + target + b'"'

    return LITERAL_INCLUDE.sub(redirect, text.content)
