"""A device's rate of arithmetic, from its cores and clock: the peak where those are known, or an estimate."""

import re
from typing import NamedTuple

from ..report import Device
from .benchmarks import Multiplier

# Single-precision lanes in one compute unit, which each vendor defines in its own way.
LANES = {"amd": 64, "apple": 128, "arm": 32, "nvidia": 128, "qualcomm": 128}
OTHER_GPU_LANES = 32
# Intel's Max, Xe2 and later have 16 lanes in a unit. The names are for drivers that tell no IP version.
WIDE_INTEL_VERSIONS = re.compile(r"12\.6[01]\.|[2-9]\d\.")
WIDE_INTEL_NAMES = re.compile(r"GPU Max|\bB\d{2,3}\b|\b1[34]0V\b")
# These do two multiply-adds in each lane and clock.
DUAL_ISSUE_AMD = re.compile(r"gfx(1[12]\d\w|94[0-2]|950)|navi[34]\d", re.IGNORECASE)
# A slice of a card has a share of its memory, and only that share of its bus and cores.
WHOLE_CARD = 0.8


class Lanes(NamedTuple):
    """The multiply-adds of each kind that one compute unit does in a clock. 0 stands for unknown."""

    single: float
    double: float = 0
    integer: float = 0


# By compute capability. Cards of 3.5 and 3.7 differ in double precision, and before 7 integers take several
# instructions.
NVIDIA_LANES = {
    **dict.fromkeys([(3, 0), (3, 2), (3, 5), (3, 7)], Lanes(192)),
    **dict.fromkeys([(5, 0), (5, 2), (5, 3), (6, 1), (6, 2)], Lanes(128, 4)),
    (6, 0): Lanes(64, 32),
    **dict.fromkeys([(7, 0), (8, 0)], Lanes(64, 32, 64)),
    **dict.fromkeys([(7, 2), (7, 5)], Lanes(64, 2, 64)),
    **dict.fromkeys([(8, 6), (8, 7), (8, 9), (10, 3), (12, 0), (12, 1)], Lanes(128, 2, 64)),
    **dict.fromkeys([(9, 0), (10, 0)], Lanes(128, 64, 64)),
}


def is_slice(device: Device) -> bool:
    """Return whether the device is a part of the card that its sensors describe."""
    return device.integer("CL_DEVICE_GLOBAL_MEM_SIZE") < WHOLE_CARD * (device.health.memory_total or 0)


def peak(device: Device, multiplier: Multiplier) -> float | None:
    """Return the operations per second of a GPU whose cores and clock are known."""
    units, health = device.integer("CL_DEVICE_MAX_COMPUTE_UNITS"), device.health
    lanes = _known_lanes(device) or Lanes(0)
    cores = {
        "float": health.cores if health.cores and not is_slice(device) else units * lanes.single,
        "double": units * lanes.double,
        "integer": units * lanes.integer,
        "dot": units * lanes.integer * 4,
    }[multiplier]
    # The driver's clock is the one on the box, which most cards exceed.
    megahertz = health.highest_core_clock or device.integer("CL_DEVICE_MAX_CLOCK_FREQUENCY")
    rate = cores * megahertz * 2e6
    return rate if 0 < rate < 1e30 else None


def estimated_flops(device: Device) -> float:
    """Return a guess at any device's single-precision rate, good enough to rank by."""
    # Some drivers give a clock of 0.
    hertz = (device.integer("CL_DEVICE_MAX_CLOCK_FREQUENCY") or 1000) * 1e6
    lanes = known.single if (known := _known_lanes(device)) else _guessed_lanes(device)
    return device.integer("CL_DEVICE_MAX_COMPUTE_UNITS") * lanes * hertz * 2


def _known_lanes(device: Device) -> Lanes | None:
    if device.is_cpu:
        return None
    if device.vendor_family == "nvidia":
        return NVIDIA_LANES.get(device.compute_capability)
    if device.vendor_family == "intel" and (version := device.text("CL_DEVICE_IP_VERSION_INTEL")):
        return Lanes(16 if WIDE_INTEL_VERSIONS.match(version) or WIDE_INTEL_NAMES.search(device.name) else 8)
    # AMD's own driver counts two units of its newer cards as one, and says how wide that is.
    told = device.integer("CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD") * device.integer("CL_DEVICE_SIMD_WIDTH_AMD")
    return Lanes(told * _issue_width(device)) if told else None


def _guessed_lanes(device: Device) -> float:
    if device.is_cpu:
        # A unit is a thread, which has half of a core, and kernels seldom fill its vectors.
        return max(device.integer("CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT"), 1) / 4
    if device.vendor_family == "intel":
        return 16 if WIDE_INTEL_NAMES.search(device.name) else 8
    return LANES.get(device.vendor_family or "", OTHER_GPU_LANES) * _issue_width(device)


def _issue_width(device: Device) -> int:
    return 2 if device.vendor_family == "amd" and DUAL_ISSUE_AMD.search(device.name) else 1
