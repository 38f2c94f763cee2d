"""Reads the files to build, and the headers that they include."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..errors import UsageError
from ..host.files import text_of
from ..units import MIB, expand_path
from .options import is_folder
from .spirv import Module, read_module

LARGEST_FILE = 64 * MIB
STANDARD_INPUT = "<stdin>"
CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x1f]")
DIRECTIVE = r"(?:^|(?<=\r))(?:[ \t]|/\*[^\n*]*\*/)*#[ \t]*include"
LITERAL_INCLUDE = re.compile(rf'{DIRECTIVE}[ \t]*("[^"\r\n\0]+"|<[^>\r\n\0]+>)'.encode(), re.MULTILINE)
# What only the compiler can follow, such as a header that a macro names.
COMPUTED_INCLUDE = re.compile(rf'{DIRECTIVE}(?![ \t]*["<])|__has_include'.encode(), re.MULTILINE)


class Text(NamedTuple):
    """A file of OpenCL C, as bytes that a compiler reads. `is_recoded` marks one that was UTF-16 or UTF-32.

    `includes` gives the real path of each header that was found, by its name with the quotes or brackets.
    """

    name: str
    content: bytes
    is_recoded: bool
    includes: dict[bytes, Path]


class KernelFile(NamedTuple):
    """A file to build: a `text`, with the `headers` that it reaches through `folders`, or a `module`."""

    name: str
    text: Text | None = None
    headers: dict[Path, Text] = {}  # noqa: RUF012
    folders: tuple[Path, ...] = ()
    module: Module | None = None

    @property
    def size(self) -> int:
        """The bytes of the file and its headers."""
        return sum(len(each.content) for each in (self.text, self.module, *self.headers.values()) if each)


def read_files(names: Sequence[str], folders: Sequence[Path]) -> list[KernelFile]:
    """Read each file once, however often it is named. Raise UsageError for one that is no kernel."""
    if not names:
        raise UsageError("Name at least one file to build.")
    if "" in names or any("\0" in name for name in names):
        raise UsageError("A file's name is empty, or holds a null character.")
    distinct: dict[object, str] = {}
    for name in names:
        path = Path(expand_path(name))
        # A link in another folder has other headers beside it.
        distinct.setdefault(name if name == "-" else (os.path.realpath(path.parent), path.name), name)
    finder = HeaderFinder()
    return [_read_file(name, folders, finder) for name in distinct.values()]


def _read_file(given: str, folders: Sequence[Path], finder: "HeaderFinder") -> KernelFile:
    path = None if given == "-" else Path(expand_path(given))
    name = text_of(expand_path(given)) if path else STANDARD_INPUT
    if path and is_folder(path):
        raise UsageError(f"{name}: it is a folder. Name its files, as in {text_of(path / '*.cl')}.")
    try:
        content = _read(path)
    except OSError as error:
        raise UsageError(f"{name}: {error.strerror}.") from None
    if len(content) > LARGEST_FILE:
        raise UsageError(f"{name}: it is over the limit of 64 MiB.")
    if module := read_module(content):
        return KernelFile(name, module=module)
    if not (text := _decoded(name, content)):
        raise UsageError(f"{name}: it is a binary file, and neither OpenCL C nor SPIR-V.")
    if not text.content.strip():
        raise UsageError(f"{name}: it is empty.")
    beside = path.parent if path and _is_file(path) else Path()
    return finder.with_headers(text, tuple(dict.fromkeys((beside, *folders))))


def _read(path: Path | None) -> bytes:
    with open(path or 0, "rb", closefd=bool(path)) as file:
        return file.read(LARGEST_FILE + 1)


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113


def _decoded(name: str, content: bytes) -> Text | None:
    """Return the text without a byte order mark, or None if it is binary. Latin-1 keeps its bytes."""
    encoding = json.detect_encoding(content)
    try:
        text = content.decode(encoding, "surrogateescape")
    except UnicodeError:
        return None
    if "\0" in text or len(CONTROL_CHARACTER.findall(text)) > 4 + len(text) // 20:
        return None
    return Text(name, text.encode(errors="surrogateescape"), not encoding.startswith("utf-8"), {})


class HeaderFinder:
    """Follows #include lines as a compiler does, whatever the conditions around them."""

    def __init__(self) -> None:
        self._read_header = cache(_read_header)

    def with_headers(self, main: Text, folders: tuple[Path, ...]) -> KernelFile:
        headers: dict[Path, Text] = {}
        waiting = [(main, folders[0])]
        for includer, beside in waiting:
            for spelling, path, header in self._included_by(includer, beside, folders):
                real = includer.includes[spelling] = path.resolve()
                if real not in headers:
                    headers[real] = header._replace(includes={})
                    waiting.append((headers[real], path.parent))
        return KernelFile(main.name, main, headers, folders)

    def _included_by(
        self, includer: Text, beside: Path, folders: tuple[Path, ...]
    ) -> Iterator[tuple[bytes, Path, Text]]:
        for spelling in LITERAL_INCLUDE.findall(includer.content):
            name = spelling[1:-1].decode(errors="surrogateescape")
            places = (beside, *folders) if spelling.startswith(b'"') else (*folders[1:], folders[0])
            path = next(filter(_is_file, (place / name for place in places)), None)
            if path and (header := self._read_header(path)):
                yield spelling, path, header


def _read_header(path: Path) -> Text | None:
    """Return a header's text, or None to leave it to the compiler, which may never reach it."""
    try:
        content = _read(path)
    except OSError:
        return None
    return _decoded(shown_path(path), content) if len(content) <= LARGEST_FILE else None


def shown_path(path: Path) -> str:
    """Return the path without its detours through "..", unless a link makes that another file."""
    short = os.path.normpath(path)
    return text_of(short if os.path.realpath(short) == os.path.realpath(path) else path)
