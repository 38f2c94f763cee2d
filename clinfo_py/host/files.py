"""Reads files under /sys, /proc, /dev and /etc. A file that cannot be read counts as empty.

CLINFO_PY_ROOT names a folder that stands in for the root: a captured machine, or a container's host.
"""

import os
from pathlib import Path


def root() -> Path:
    return Path(os.environ.get("CLINFO_PY_ROOT") or "/")


def at(path: str) -> Path:
    """Return where the host's file `path` is found."""
    return root() / path.lstrip("/")


def outside(path: Path) -> str:
    """Return the path as the host itself names it. This is the reverse of `at`."""
    return "/" + path.relative_to(root()).as_posix()


def find(pattern: str) -> list[Path]:
    return sorted(root().glob(pattern.lstrip("/")))


def exists(path: str | Path) -> bool:
    return os.access(path, os.F_OK)


def text_of(raw: str | bytes | Path) -> str:
    return os.fsencode(raw).decode(errors="backslashreplace")


def read(path: Path) -> str:
    try:
        return text_of(path.read_bytes()).strip()
    except OSError:
        return ""


def read_integer(path: Path, base: int = 10) -> int | None:
    try:
        return int(read(path), base)
    except ValueError:
        return None


def read_fields(path: Path, separator: str) -> dict[str, str]:
    lines = (line.partition(separator) for line in read(path).splitlines())
    return {name.strip(): value.strip() for name, _, value in lines}
