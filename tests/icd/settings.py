"""The file that settings.c reads."""

from pathlib import Path
from typing import NamedTuple

ANY = -1


class Setting(NamedTuple):
    key: str
    place: str = "-"
    device: int = ANY
    first: int = 0
    second: int = 0
    text: bytes = b""


def write_settings(library, settings):
    Path(f"{library}.settings").write_bytes(
        b"".join(
            f"{key} {place} {device} {first} {second} {len(text)}\n".encode() + text + b"\n"
            for key, place, device, first, second, text in settings
        )
    )
