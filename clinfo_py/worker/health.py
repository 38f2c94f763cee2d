"""A card's health, from sysfs and, for NVIDIA's cards, from NVML."""

from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any

from ..host.sensors import read_sensors
from ..protocol import ReadHealth
from ..report import Health
from .channel import step

# The reasons that tell of a limit being hit. Being idle, or a clock that was asked for, is no throttling.
THROTTLE_REASONS = {
    0x4: "power-cap",
    0x8: "hardware",
    0x20: "thermal",
    0x40: "thermal",
    0x80: "power-brake",
}

NVML_READINGS: dict[str, Callable[[Any, Any], object]] = {
    "temperature": lambda nv, gpu: nv.nvmlDeviceGetTemperature(gpu, nv.NVML_TEMPERATURE_GPU),
    # The second version leaves the driver's reserve out of what is used, as nvidia-smi does.
    "memory_used": lambda nv, gpu: nv.nvmlDeviceGetMemoryInfo(gpu, nv.nvmlMemory_v2).used,
    "memory_total": lambda nv, gpu: nv.nvmlDeviceGetMemoryInfo(gpu).total,
    "utilization": lambda nv, gpu: nv.nvmlDeviceGetUtilizationRates(gpu).gpu,
    "power": lambda nv, gpu: nv.nvmlDeviceGetPowerUsage(gpu) / 1000,
    "power_limit": lambda nv, gpu: nv.nvmlDeviceGetEnforcedPowerLimit(gpu) / 1000,
    "throttling": lambda nv, gpu: _throttling(nv.nvmlDeviceGetCurrentClocksEventReasons(gpu)),
    "ecc_corrected": lambda nv, gpu: nv.nvmlDeviceGetTotalEccErrors(
        gpu, nv.NVML_MEMORY_ERROR_TYPE_CORRECTED, nv.NVML_VOLATILE_ECC
    ),
    "ecc_uncorrected": lambda nv, gpu: nv.nvmlDeviceGetTotalEccErrors(
        gpu, nv.NVML_MEMORY_ERROR_TYPE_UNCORRECTED, nv.NVML_VOLATILE_ECC
    ),
    "pcie_generation": lambda nv, gpu: nv.nvmlDeviceGetCurrPcieLinkGeneration(gpu) or None,
    "pcie_max_generation": lambda nv, gpu: nv.nvmlDeviceGetMaxPcieLinkGeneration(gpu) or None,
    "pcie_width": lambda nv, gpu: nv.nvmlDeviceGetCurrPcieLinkWidth(gpu) or None,
    "pcie_max_width": lambda nv, gpu: nv.nvmlDeviceGetMaxPcieLinkWidth(gpu) or None,
    "memory_bus_width": lambda nv, gpu: nv.nvmlDeviceGetMemoryBusWidth(gpu) or None,
    "memory_clock": lambda nv, gpu: nv.nvmlDeviceGetMaxClockInfo(gpu, nv.NVML_CLOCK_MEM) or None,
    "processes": lambda nv, gpu: len(nv.nvmlDeviceGetComputeRunningProcesses(gpu)),
    "exclusive": lambda nv, gpu: nv.nvmlDeviceGetComputeMode(gpu) == nv.NVML_COMPUTEMODE_EXCLUSIVE_PROCESS,
    "display": lambda nv, gpu: bool(nv.nvmlDeviceGetDisplayActive(gpu)),
}


def read_health(task: ReadHealth) -> Health:
    step("reading sysfs")
    readings = read_sensors(task.address)
    from_nvml = _read_nvml(task.address) if task.vendor_family == "nvidia" else {}
    # NVML does not always know of a slot that offers less than the card can take.
    for name in {"pcie_max_generation", "pcie_max_width"} & readings.keys() & from_nvml.keys():
        from_nvml[name] = min(from_nvml[name], readings[name])
    return Health(**readings | from_nvml)


def _throttling(reasons: int) -> tuple[str, ...]:
    return tuple(sorted({name for bit, name in THROTTLE_REASONS.items() if reasons & bit}))


@cache
def _started_nvml() -> ModuleType | None:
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
    if (nvml := _started_nvml()) is None:
        return {}

    def attempt(what: str, read: Callable[..., object], *arguments: object) -> object:
        step(f"NVML ({what})")
        try:
            return read(*arguments)
        except nvml.NVMLError:
            return None

    if (gpu := attempt("handle", nvml.nvmlDeviceGetHandleByPciBusId, address)) is None:
        return {}
    readings = {name: attempt(name, read, nvml, gpu) for name, read in NVML_READINGS.items()}
    return {name: value for name, value in readings.items() if value is not None}
