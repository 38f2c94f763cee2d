"""What the public functions' arguments have in common."""

import os
from collections.abc import Callable, Iterable
from importlib.util import find_spec
from typing import TYPE_CHECKING, Literal

from ..errors import UsageError
from ..report import Device, Report
from ..units import listed, parse_seconds

if TYPE_CHECKING:
    from ..probe.machine import Probe
    from ..rules.requirements import Requirement

Words = str | Iterable[str]
Devices = str | int | Device | Iterable[str | int | Device]
Seconds = float | str
Source = Report | str | os.PathLike[str]
Progress = Callable[[str], None] | None


def opened(source: Source) -> Report:
    from ..saved import load

    return source if isinstance(source, Report) else load(source)


def requirements_of(require: Words) -> "list[Requirement]":
    from ..rules.requirements import parse_requirement

    return [parse_requirement(text) for text in listed(require)]


def need_extra(module: str, extra: str, option: str) -> None:
    if find_spec(module) is None:
        raise UsageError(f"{option} needs {module}. Run: pip install 'clinfo-py[{extra}]'")


def start_probe(
    command: str,
    depth: Literal["summary", "applicable", "all"],
    timeout: Seconds,
    progress: Progress,
    *,
    deadline: Seconds | None = None,
    runs_kernels: bool = True,
) -> "Probe":
    from ..probe.machine import Probe
    from ..probe.patience import Patience

    limit = None if deadline is None else parse_seconds(deadline, "--deadline")
    patience = Patience(parse_seconds(timeout, "--timeout"), limit)
    return Probe(command, depth, patience, progress, runs_kernels=runs_kernels)
