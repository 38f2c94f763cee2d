"""What the public functions' arguments have in common."""

import os
from collections.abc import Callable, Iterable
from importlib.util import find_spec

from ..errors import UsageError
from ..report import Device, Report
from ..saved import load
from ..units import parse_percent, parse_size, split_quantity

Strings = str | Iterable[str]
DeviceSelectors = str | int | Device | Iterable[str | int | Device]
Profiles = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
Seconds = float | str
Source = Report | str | os.PathLike[str]
Progress = Callable[[str], None] | None


def opened(source: Source) -> Report:
    return source if isinstance(source, Report) else load(source)


def refuse_live_options(**options: object) -> None:
    """Refuse those options that are set, since they steer a run and a saved report is being shown."""
    for name, value in options.items():
        if value is not None and value is not False and value != []:
            option = f"--{name.replace('_', '-')}"
            raise UsageError(f"{option} needs a live run, and --from only shows a saved one. Leave one out.")


def parse_whole_number(value: int | str, option: str, largest: int, *, digits: int) -> int:
    """Return a number from 0 to `largest` that is written with at most that many digits."""
    text = str(value).strip()
    if not text.isdecimal() or len(text) > digits or int(text) > largest:
        raise UsageError(f"{option} {value!r} is not a whole number from 0 to {largest}.")
    return int(text)


def need_extra(module: str, extra: str, option: str) -> None:
    if find_spec(module) is None:
        raise UsageError(f"{option} needs {module}. Run: pip install 'clinfo-py[{extra}]'")


def parse_amount(memory: bool | int | str) -> int | float | None:
    """Return --memory as bytes, as a fraction of what is free, or as None where it gives no amount."""
    if isinstance(memory, bool):
        return None
    if not str(memory).strip().endswith("%"):
        if (quantity := split_quantity(str(memory))) and not quantity[1] and 0 < quantity[0] <= 100:
            raise UsageError(f"--memory {memory} needs a unit, as in {memory}% or {memory}G.")
        return parse_size(memory, "--memory")
    if fraction := parse_percent(memory, "--memory"):
        return fraction
    raise UsageError("--memory 0% would test nothing. Give more than 0%, and up to 100%.")
