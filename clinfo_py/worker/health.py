"""Reads a card's health: every row of the table in report/health.py, from sysfs and from NVML."""

from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any

from ..host.sensors import Sensors
from ..protocol import ReadHealth
from ..report import Health
from ..report.health import READINGS
from .channel import step


def read_health(task: ReadHealth) -> Health:
    step("reading sysfs")
    card = Sensors(task.address)
    from_sysfs = {name: row.sysfs(card) for name, row in READINGS.items() if row.sysfs}
    values = {name: value for name, value in from_sysfs.items() if value is not None}
    for name, value in _read_nvml(task.address).items() if task.vendor_family == "nvidia" else ():
        values[name] = READINGS[name].combine(values[name], value) if name in values else value
    return Health(**values)


@cache
def started_nvml() -> ModuleType | None:
    """Return the pynvml module once NVML has started, or None if it cannot."""
    # Not under the lock for imports, where it would wait for pyopencl's. The two share no module.
    step("importing NVML", own=True)
    import pynvml

    step("nvmlInit")
    try:
        pynvml.nvmlInit()
    except pynvml.NVMLError:
        return None
    module: ModuleType = pynvml
    return module


def _read_nvml(address: str) -> dict[str, Any]:
    if (nvml := started_nvml()) is None:
        return {}

    def attempt(what: str, read: Callable[..., object], *arguments: object) -> object:
        step("NVML", what)
        try:
            return read(*arguments)
        except nvml.NVMLError:
            return None

    if (gpu := attempt("handle", nvml.nvmlDeviceGetHandleByPciBusId, address)) is None:
        return {}
    values = {name: attempt(name, row.nvml, nvml, gpu) for name, row in READINGS.items() if row.nvml}
    return {name: value for name, value in values.items() if value is not None}
