"""The most that a device could do in each benchmark."""

import re

from ..report import Device
from .benchmarks import BENCHMARKS
from .cores import is_slice, peak

# Bytes per second in one lane and one direction, after the line code.
PCIE_LANE_RATES = {1: 0.25e9, 2: 0.5e9, 3: 8e9 / 8.125, 4: 16e9 / 8.125, 5: 32e9 / 8.125, 6: 64e9 / 8}
C2C_MODELS = re.compile(r"\b(GH200|GB[23]00|GB10)\b")


def uses_c2c(device: Device) -> bool:
    """Return whether the card's data travels over NVLink-C2C, so that its PCIe link says nothing."""
    return bool(device.health.c2c or C2C_MODELS.search(device.name))


def limit_of(device: Device, test: str) -> float | None:
    """Return the rate that the hardware cannot exceed in a test, if its sensors tell enough."""
    health, kind = device.health, BENCHMARKS[test].limit
    if kind in ("float", "double", "integer", "dot"):
        return peak(device, kind)
    if kind == "memory" and health.memory_bus_width and health.memory_clock:
        # Two transfers in each cycle.
        return None if is_slice(device) else health.memory_bus_width / 8 * health.memory_clock * 2e6
    lane = PCIE_LANE_RATES.get(health.pcie_max_generation or 0)
    if (
        kind in {"link", "duplex"}
        and device.is_discrete
        and lane
        and health.pcie_max_width
        and not uses_c2c(device)
    ):
        return round(lane * health.pcie_max_width * (2 if kind == "duplex" else 1), 0)
    return None
