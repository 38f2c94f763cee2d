"""Expands * and ? in the names of files, which the shells of Windows leave to each program."""

import glob
import re
from collections.abc import Iterator

import typer

from ..units import expand_path


def expanded(app: typer.Typer, arguments: list[str]) -> list[str]:
    """Return a command line with the files that each argument matches. An option's value stays as it is."""
    command = vars(typer.main.get_command(app))["commands"][arguments[0]]
    options = (each for each in command.params if each.param_type_name == "option")
    take_values = {name for each in options if not each.is_flag for name in each.opts}

    def words() -> Iterator[str]:
        for before, word in zip(["", *arguments], arguments, strict=False):
            is_pattern = before not in take_values and not word.startswith("-") and re.search(r"[*?]", word)
            # Brackets are common in the names of folders, and no wildcard on Windows.
            pattern = expand_path(word).replace("[", "[[]") if is_pattern else ""
            yield from sorted(glob.glob(pattern)) or [word]  # noqa: PTH207

    return list(words())
