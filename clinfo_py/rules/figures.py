"""What a measurement means beside the hardware's limits."""

from collections.abc import Iterator

from msgspec.structs import replace

from ..catalogue import BENCHMARKS
from ..report import Device, Finding, Measurement, Report
from ..report.device import Flag
from ..units import MIB, format_figure, format_size

# Bytes per second in one lane and one direction, after the line code.
PCIE_LANE_RATES = {1: 0.25e9, 2: 0.5e9, 3: 8e9 / 8.125, 4: 16e9 / 8.125, 5: 32e9 / 8.125, 6: 64e9 / 8}
NOISY_SPREAD = 0.1
# GPUs report a small part of their caches: 4 MiB on a chip that has 60 MB.
LARGEST_GPU_CACHE = 128 * MIB
# A slice of a card has a share of its memory, and only that share of its bus.
WHOLE_CARD = 0.8

FLAG_FINDINGS: dict[Flag, Finding] = {
    "noisy": Finding("noisy", "warning", "", "The samples vary widely", "Stop other work, or raise --time."),
    "busy": Finding(
        "measured-while-busy",
        "warning",
        "",
        "Other work was using the device",
        "Measure again when it is idle.",
    ),
    "above-limit": Finding(
        "above-limit",
        "warning",
        "",
        "Faster than the hardware's limit",
        "Try a larger --size before quoting it.",
    ),
    "cached": Finding(
        "cached", "info", "", "Small enough to sit in a cache", "A larger --size measures memory."
    ),
}


def limit_of(device: Device, test: str) -> float | None:
    health, kind = device.health, BENCHMARKS[test].limit
    if kind == "memory" and health.memory_bus_width and health.memory_clock:
        is_slice = device.integer("CL_DEVICE_GLOBAL_MEM_SIZE") < WHOLE_CARD * (health.memory_total or 0)
        # Two transfers in each cycle.
        return None if is_slice else health.memory_bus_width / 8 * health.memory_clock * 2e6
    lane = PCIE_LANE_RATES.get(health.pcie_max_generation or 0)
    if kind in {"link", "duplex"} and device.is_discrete and lane and health.pcie_max_width:
        return round(lane * health.pcie_max_width * (2 if kind == "duplex" else 1), 0)
    return None


def _sits_in_cache(device: Device, test: str, size: int) -> bool:
    row = BENCHMARKS[test]
    if row.group == "transfer" and device.is_discrete:
        return False
    touched = size * (2 if row.group == "transfer" or test == "copy" else 1)
    reported = device.integer("CL_DEVICE_GLOBAL_MEM_CACHE_SIZE")
    return touched <= max(reported, 8 * MIB if device.is_cpu else LARGEST_GPU_CACHE)


def annotate(device: Device) -> Device:
    def marked(test: str, measurement: Measurement) -> Measurement:
        if measurement.value is None:
            return measurement
        limit = limit_of(device, test)
        marks: dict[Flag, object] = {
            "noisy": (measurement.spread or 0) > NOISY_SPREAD,
            "busy": "busy" in measurement.flags,
            "cached": measurement.size and _sits_in_cache(device, test, measurement.size),
            "above-limit": limit and measurement.value > limit,
        }
        return replace(measurement, limit=limit, flags=tuple(flag for flag, holds in marks.items() if holds))

    return replace(
        device,
        measurements={test: marked(test, each) for test, each in device.measurements.items()},
        sweeps={test: tuple(marked(test, each) for each in points) for test, points in device.sweeps.items()},
    )


def doubt_about(measurement: Measurement | None) -> str:
    """A sentence, with a leading space, for a poor figure that the hardware may not be to blame for."""
    flags = measurement.flags if measurement else ()
    if "busy" in flags:
        return " The device was busy with other work, so this says nothing about the hardware."
    if "noisy" in flags:
        return " The samples were too noisy to say anything about the hardware."
    return ""


def flagged_figures(report: Report) -> Iterator[Finding]:
    for device in report.devices:
        for flag, finding in FLAG_FINDINGS.items():
            if tests := [test for test, each in device.measurements.items() if flag in each.flags]:
                yield replace(finding, subject=device.id, message=f"{finding.message}: {', '.join(tests)}.")


def slow_memory(report: Report) -> Iterator[Finding]:
    for device in report.devices:
        figures = [
            each
            for test in ("read", "write", "copy")
            if (each := device.measurements.get(test))
            and each.figure
            and each.limit
            and "busy" not in each.flags
        ]
        best = max(figures, key=lambda each: each.figure or 0, default=None)
        if best and best.figure and best.limit and best.figure < best.limit / 2:
            expected, found = (format_figure(value, best.unit) for value in (best.limit / 2, best.figure))
            message = f"Memory bandwidth: expected at least {expected}, half its limit, found {found}"
            advice = "Look at the card's clocks, temperature and power limit."
            yield Finding(
                "slow-memory", "warning", device.id, f"{message} on {format_size(best.size or 0)}.", advice
            )
