"""Which device a program should use."""

from collections.abc import Callable, Sequence

from ..errors import UsageError, suggestion
from ..report import Device, Finding, Report
from .gate import unmet
from .requirements import Requirement
from .selection import Selection

# Single-precision lanes in one compute unit, which each vendor defines in its own way.
LANES = {"amd": 64, "intel": 8, "apple": 128, "arm": 32, "qualcomm": 128}
OTHER_GPU_LANES = 32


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
    # AMD's own driver counts two units of its newer cards as one, and says how wide that is.
    told = device.integer("CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD") * device.integer("CL_DEVICE_SIMD_WIDTH_AMD")
    return told or LANES.get(device.vendor_family or "", OTHER_GPU_LANES)


def _bandwidth(device: Device) -> float | None:
    measured = device.measurements.get("read")
    return measured.figure if measured else None


SCORES: dict[str, Callable[[Device], float | None]] = {
    "flops": estimated_flops,
    "memory": lambda device: device.integer("CL_DEVICE_GLOBAL_MEM_SIZE"),
    "bandwidth": _bandwidth,
}


def parse_criterion(text: str) -> str:
    if (name := text.strip().lower()) not in SCORES:
        raise UsageError(f"--by {text!r} is not one of {', '.join(SCORES)}.{suggestion(name, SCORES)}")
    return name


def objection(report: Report, device: Device) -> str | None:
    """Why a program should not be sent to this device, whatever it requires."""
    about = [finding for finding in report.findings if finding.subject == device.id]
    objections = {
        "it is the embedded runtime, which other programs do not see": device.embedded,
        "other work is using it": device.status == "busy" or device.health.is_working,
        "it tells no type": not device.types,
        "it does not work": not report.works(device),
        "PoCL cannot write its cache": any(finding.code == "cache-workaround" for finding in about),
        "it has no compiler": not device.has_compiler and not device.may_lack_compiler,
    }
    return next((reason for reason, holds in objections.items() if holds), None)


def best_device(
    report: Report, selection: Selection, requirements: Sequence[Requirement], by: str
) -> Device | Finding | None:
    """The best, or a finding that says why none suits, or None if there is none to consider."""
    if not (candidates := selection.choose(report)):
        return None
    shortfalls = {finding.subject: finding.message.rstrip(".") for finding in unmet(report, requirements)}
    reasons = {
        device.id: objection(report, device)
        or shortfalls.get(device.id)
        or ("its bandwidth was not measured" if SCORES[by](device) is None else None)
        for device in candidates
    }
    if suitable := [device for device in candidates if not reasons[device.id]]:
        return max(suitable, key=lambda device: (SCORES[by](device) or 0, not device.health.in_use))
    listing = "; ".join(f"{id}: {reason}" for id, reason in reasons.items())
    return Finding("no-match", "warning", "selection", f"No device suits. {listing}.")
