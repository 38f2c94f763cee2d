"""Reads a card's health: every row of the table in report/health.py, from sysfs and from NVML."""

from functools import cache
from typing import Any

from ..host.sensors import Sensors
from ..protocol import ReadHealth
from ..report import Health
from ..report.health import READINGS
from ..report.nvml_readers import CARD_ERRORS
from ..report.reading import Reading
from ..systems import system
from .channel import step


def read_health(task: ReadHealth) -> Health:
    rows = {
        name: row
        for name, row in READINGS.items()
        if (task.with_slow or not row.is_slow) and not (task.is_repeat and row.is_read_once)
    }
    step("reading sysfs")
    card = Sensors(task.address)
    from_sysfs = {name: row.sysfs(card) for name, row in rows.items() if row.sysfs and system.has_sysfs}
    values = {name: value for name, value in from_sysfs.items() if value is not None}
    for name, value in _read_nvml(task.address, rows).items() if task.vendor_family == "nvidia" else ():
        values[name] = READINGS[name].combine(values[name], value) if name in values else value
    return Health(**values)


@cache
def started_nvml() -> Any:
    """Return the pynvml module once NVML has started, or the error code with which it did not."""
    # Not under the lock for imports, where it would wait for pyopencl's. The two share no module.
    step("importing NVML", own=True)
    import pynvml

    step("nvmlInit")
    try:
        pynvml.nvmlInit()
    except pynvml.NVMLError as error:
        return error.value
    return pynvml


def _read_nvml(address: str, rows: dict[str, Reading]) -> dict[str, Any]:
    if isinstance(nvml := started_nvml(), int):
        return {"nvml_error": nvml}
    values: dict[str, Any] = {}

    def attempt(what: str, read: Any, *arguments: object) -> Any:
        step("NVML", what)
        try:
            return read(*arguments)
        except nvml.NVMLError as error:
            if error.value in CARD_ERRORS:
                values["nvml_error"] = error.value
            return None

    if (gpu := attempt("handle", nvml.nvmlDeviceGetHandleByPciBusId, address)) is None:
        return values
    answers: dict[object, Any] = {None: None}
    for name, row in rows.items():
        if row.nvml not in answers:
            answers[row.nvml] = attempt(name, row.nvml, nvml, gpu)
        if (answer := answers[row.nvml]) is not None:
            values[name] = answer if row.part is None else answer[row.part]
    # For a card that Windows can draw on, NVML counts every program with a window among those that compute.
    if not system.has_sysfs and not attempt("driver model", nvml.nvmlDeviceGetCurrentDriverModel, gpu):
        values.pop("processes", None)
    return values
