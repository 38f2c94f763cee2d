"""Rules about a card that is too slow, judged without a baseline.

Rates measured beside other work are left out.
"""

from collections.abc import Iterator
from statistics import median_high

from ..catalogue.benchmarks import BENCHMARKS
from ..report import Device, Finding, Measurement, Report, kinds
from ..units import MIB, format_figure, format_size
from .rule import rule

SHARE_OF_LIMIT = 0.5
SHARE_OF_SIBLINGS = 0.7
# On less than this, the cost of a command can keep a healthy card under half of its limit.
LARGE_BUFFER = 256 * MIB


def judged_rates(device: Device) -> dict[str, Measurement]:
    """Return the verified rates that say something about the hardware."""
    return {
        test: each
        for test, each in device.measurements.items()
        if each.figure and each.unit != "s" and "busy" not in each.flags and test in BENCHMARKS
    }


def memory_rates(device: Device) -> dict[str, Measurement]:
    """Return the rates of which a healthy card's best reaches half of its memory's limit."""
    large = min(LARGE_BUFFER, device.integer("CL_DEVICE_MAX_MEM_ALLOC_SIZE") // 2)
    return {
        test: each
        for test, each in judged_rates(device).items()
        if BENCHMARKS[test].reaches_limit and each.limit and ((each.size or 0) >= large or each.is_slow_pass)
    }


def slow_tests(device: Device, report: Report) -> dict[str, float]:
    """Return the tests in which a card is far behind the like cards beside it, each with their median."""
    if device.is_cpu or device.is_software or not device.measurements:
        return {}
    siblings = [
        each for each in report.devices if each.measurements and each != device and device.is_same_model(each)
    ]
    theirs = [judged_rates(each) for each in siblings]
    slow = {}
    for test, own in judged_rates(device).items():
        # Like cards may sit in unlike slots.
        if BENCHMARKS[test].crosses_link and not own.limit:
            continue
        peers = (rates[test] for rates in theirs if test in rates)
        values = [
            each.value for each in peers if each.value and each.limit == own.limit and own.compares_with(each)
        ]
        # Interruptions only ever lower a sample, so of noisy ones the best is nearest to the truth.
        best = max(own.value or 0, *own.samples) if "noisy" in own.flags and own.samples else own.value or 0
        if values and best < SHARE_OF_SIBLINGS * median_high(values):
            slow[test] = median_high(values)
    return slow


@rule()
def slow_memory(report: Report) -> Iterator[Finding]:
    for device in report.devices:
        best = max(memory_rates(device).values(), key=lambda each: each.value or 0, default=None)
        if best and best.value and best.limit and best.value < best.limit * SHARE_OF_LIMIT:
            expected, found = (
                format_figure(value, best.unit) for value in (best.limit * SHARE_OF_LIMIT, best.value)
            )
            message = f"Memory bandwidth: expected at least {expected}, half its limit, found {found}"
            yield kinds.SLOW_MEMORY.finding(device.id, f"{message} on {format_size(best.size or 0)}.")


@rule()
def slower_than_siblings(report: Report) -> Iterator[Finding]:
    for device in report.devices:
        if slow := slow_tests(device, report):
            test = min(slow, key=lambda test: (device.measurements[test].value or 0) / slow[test])
            own = device.measurements[test]
            others = ", ".join(each for each in slow if each != test)
            usual, found = (format_figure(each or 0, own.unit) for each in (slow[test], own.value))
            message = (
                f"{test}: expected at least {SHARE_OF_SIBLINGS:.0%} of the {usual} of the like cards "
                f"beside it, found {found}."
            )
            yield kinds.SLOWER_THAN_SIBLINGS.finding(
                device.id, message + (f" It is also behind in {others}." if others else "")
            )
