"""The most that a device could do: its estimated arithmetic rate, and the limits of its memory and link."""

import re

from ..report import Device
from .benchmarks import BENCHMARKS

# Single-precision lanes in one compute unit, which each vendor defines in its own way.
LANES = {"amd": 64, "apple": 128, "arm": 32, "qualcomm": 128}
OTHER_GPU_LANES = 32
# Intel's Max, Xe2 and later have 16 lanes in a unit. The names are for drivers that tell no IP version.
WIDE_INTEL_VERSIONS = re.compile(r"12\.6[01]\.|[2-9]\d\.")
WIDE_INTEL_NAMES = re.compile(r"GPU Max|\bB\d{2,3}\b|\b1[34]0V\b")
# These do two multiply-adds in each lane and clock.
DUAL_ISSUE_AMD = re.compile(r"gfx(1[12]\d\w|94[0-2]|950)|navi[34]\d", re.IGNORECASE)
# Bytes per second in one lane and one direction, after the line code.
PCIE_LANE_RATES = {1: 0.25e9, 2: 0.5e9, 3: 8e9 / 8.125, 4: 16e9 / 8.125, 5: 32e9 / 8.125, 6: 64e9 / 8}
# A slice of a card has a share of its memory, and only that share of its bus.
WHOLE_CARD = 0.8
C2C_MODELS = re.compile(r"\b(GH200|GB[23]00|GB10)\b")


def estimated_flops(device: Device) -> float:
    # Some drivers give a clock of 0.
    hertz = (device.integer("CL_DEVICE_MAX_CLOCK_FREQUENCY") or 1000) * 1e6
    return device.integer("CL_DEVICE_MAX_COMPUTE_UNITS") * _lanes(device) * hertz * 2


def _lanes(device: Device) -> float:
    if device.is_cpu:
        # A unit is a thread, which has half of a core, and kernels seldom fill its vectors.
        return max(device.integer("CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT"), 1) / 4
    if device.vendor_family == "nvidia":
        capability = tuple(
            device.integer(f"CL_DEVICE_COMPUTE_CAPABILITY_{part}_NV") for part in ("MAJOR", "MINOR")
        )
        return (
            192 if capability[0] == 3 else 64 if capability[0] == 7 or capability in {(6, 0), (8, 0)} else 128
        )
    if device.vendor_family == "intel":
        version = device.text("CL_DEVICE_IP_VERSION_INTEL")
        is_wide = WIDE_INTEL_VERSIONS.match(version) or WIDE_INTEL_NAMES.search(device.name)
        return 16 if is_wide else 8
    # AMD's own driver counts two units of its newer cards as one, and says how wide that is.
    told = device.integer("CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD") * device.integer("CL_DEVICE_SIMD_WIDTH_AMD")
    lanes = told or LANES.get(device.vendor_family or "", OTHER_GPU_LANES)
    return 2 * lanes if device.vendor_family == "amd" and DUAL_ISSUE_AMD.search(device.name) else lanes


def uses_c2c(device: Device) -> bool:
    """Return whether the card's data travels over NVLink-C2C, so that its PCIe link says nothing."""
    return bool(device.health.c2c or C2C_MODELS.search(device.name))


def limit_of(device: Device, test: str) -> float | None:
    """Return the rate that the hardware cannot exceed in a test, if its sensors tell enough."""
    health, kind = device.health, BENCHMARKS[test].limit
    if kind == "memory" and health.memory_bus_width and health.memory_clock:
        is_slice = device.integer("CL_DEVICE_GLOBAL_MEM_SIZE") < WHOLE_CARD * (health.memory_total or 0)
        # Two transfers in each cycle.
        return None if is_slice else health.memory_bus_width / 8 * health.memory_clock * 2e6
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
