"""Reads the values of -I, -D and --options."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import UsageError
from ..host.files import text_of
from ..units import expand_path

# On Windows a backslash before a space is the end of a folder's name.
ESCAPED_SPACE = r"\\( )" if os.sep == "/" else r"(?!)()"
QUOTED = re.compile(rf"""'([^']*)'|"([^"]*)"|{ESCAPED_SPACE}""")
WORD = re.compile(rf"(?:{QUOTED.pattern}|\S)+")
MACRO = re.compile(r"\s*([^\W\d]\w*(?:\([\w\s,.]*\))?)\s*(?:=([^\r\n\0]*))?")
# Every driver splits its options in a way of its own, and some crash on quotes. This much they all take.
PORTABLE = re.compile(r"[\w.+=/:-]+", re.ASCII)


class BuildOptions(NamedTuple):
    """`macros` are names with their values. `others` go to the driver as they are. `text` shows them all."""

    folders: tuple[Path, ...]
    macros: tuple[tuple[str, str], ...]
    others: str
    text: str


def parse_options(includes: Sequence[str], defines: Sequence[str], options: Sequence[str]) -> BuildOptions:
    folders = [Path(expand_path(name)) for name in includes]
    for name, folder in zip(includes, folders, strict=True):
        if not name or not is_folder(folder):
            raise UsageError(f"-I {name!r} is not a folder.")
    given, others = " ".join(options), []
    if "\0" in given:
        raise UsageError("--options cannot hold a null character.")
    words = (found[0] for found in WORD.finditer(given))
    for word in words:
        if not (plain := _unquoted(word)).startswith("-I"):
            others.append(word)
        elif name := plain.removeprefix("-I").lstrip() or _unquoted(next(words, "")):
            folders.append(Path(expand_path(name)))
        else:
            raise UsageError("The -I in --options names no folder.")
    shown = [*(f"-I {name}" for name in includes), *(f"-D {each}" for each in defines), given]
    return BuildOptions(
        tuple(dict.fromkeys(filter(is_folder, folders))),
        tuple(map(_parse_macro, defines)),
        " ".join(others),
        text_of(" ".join(shown).strip()),
    )


def _unquoted(word: str) -> str:
    return QUOTED.sub(r"\1\2\3", word)


def is_folder(path: Path) -> bool:
    try:
        return path.is_dir()
    except OSError:
        return False


def _parse_macro(text: str) -> tuple[str, str]:
    if not (found := MACRO.fullmatch(text)):
        raise UsageError(f"-D {text!r} is not a macro. Write it like NAME or NAME=VALUE, on one line.")
    return found[1], "1" if found[2] is None else found[2]
