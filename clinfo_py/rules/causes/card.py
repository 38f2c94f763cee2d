"""Causes that lie in a card or its slot."""

import re

from msgspec.structs import replace

from ...host.libraries import has_library
from ...report import Finding, Gpu, Report, kinds
from ...units import MIB, format_size
from ..health import alarms
from ..serving import get_mesa, label, serves

SMALL_BAR = 256 * MIB
SMALL_BAR_WORDS = re.compile(r"small BAR|Resizable BAR|BAR .*small", re.IGNORECASE)


def off_bus(report: Report, gpu: Gpu) -> Finding | None:
    if not gpu.is_off_bus:
        return None
    how = "has fallen off the bus" if gpu.kernel_driver else "has not answered on the bus since boot"
    evidence = ["its PCI configuration space reads as all ones", *gpu.log_evidence]
    return kinds.GPU_OFF_BUS.finding(gpu.subject, f"The {label(gpu)} {how}.", evidence=evidence)


def unassigned_bar(report: Report, gpu: Gpu) -> Finding | None:
    message = f"The {label(gpu)} has a BAR without an address."
    finding = kinds.BAR_UNASSIGNED.finding(gpu.subject, message, evidence=gpu.log_evidence)
    return finding if gpu.has_unassigned_bar else None


def small_bar(report: Report, gpu: Gpu) -> Finding | None:
    if gpu.vendor != "intel" or gpu.integrated or not has_library(report.host, "intel"):
        return None
    evidence = [line for line in drivers_words(report, gpu) if SMALL_BAR_WORDS.search(line)]
    if gpu.largest_bar and gpu.largest_bar <= SMALL_BAR:
        evidence.append(f"its largest BAR has {format_size(gpu.largest_bar)}")
    message = f"The {label(gpu)} runs without Resizable BAR, which Intel's driver needs."
    return kinds.BAR_TOO_SMALL.finding(gpu.subject, message, evidence=evidence) if evidence else None


def drivers_words(report: Report, gpu: Gpu) -> list[str]:
    """Return what the card's driver printed while it left the card out."""
    drivers = (each for each in report.host.drivers if serves(report.host, each.library, gpu))
    return [line for driver in drivers for line in driver.printed]


def refused_by_kfd(report: Report, gpu: Gpu) -> Finding | None:
    if gpu.parts != 0 or gpu.integrated or not has_library(report.host, "amd"):
        return None
    message = f"AMD's compute driver, KFD, has not taken the {label(gpu)}. The usual reason is its slot."
    evidence = ["KFD's topology has no node for it", *gpu.log_evidence]
    return kinds.SLOT_REFUSED.finding(gpu.subject, message, *get_mesa(report, gpu), evidence=evidence)


def told_by_nvml(report: Report, gpu: Gpu) -> Finding | None:
    if not gpu.health:
        return None
    # Whether a missing card fails is for the check to say.
    errors = (each for each in alarms(gpu.subject, gpu.vendor, gpu.health) if each.severity == "error")
    return next(
        (replace(each, severity="warning", evidence=tuple(gpu.log_evidence)) for each in errors), None
    )
