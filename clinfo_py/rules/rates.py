"""Rules about a card that is too slow, judged without a baseline.

Rates measured beside other work are left out.
"""

from collections.abc import Iterator, Sequence

from ..catalogue.benchmarks import BENCHMARKS
from ..report import Device, Finding, Measurement, Report, kinds
from ..units import MIB, format_figure, format_size, link_text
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
        if each.figure and each.unit != "s" and not each.is_shared and test in BENCHMARKS
    }


def memory_rates(device: Device) -> dict[str, Measurement]:
    """Return the rates of which a healthy card's best reaches half of its memory's limit."""
    large = min(LARGE_BUFFER, device.integer("CL_DEVICE_MAX_MEM_ALLOC_SIZE") // 2)
    return {
        test: each
        for test, each in judged_rates(device).items()
        if BENCHMARKS[test].reaches_limit and each.limit and ((each.size or 0) >= large or each.is_slow_pass)
    }


def _siblings(device: Device, report: Report) -> list[Device]:
    if device.runs_on_processor:
        return []
    return [each for each in report.devices if each != device and device.is_same_model(each)]


def slow_tests(device: Device, report: Report) -> dict[str, Device]:
    """Return the tests in which a card is far behind its siblings, each with the one that sets the mark."""
    theirs = [(each, judged_rates(each)) for each in _siblings(device, report)]
    slow = {}
    for test, own in judged_rates(device).items():
        crosses_link = BENCHMARKS[test].crosses_link
        peers = [
            (rates[test].value or 0, sibling)
            for sibling, rates in theirs
            if test in rates
            and own.compares_with(rates[test])
            # Like cards may sit in unlike slots. The clocks behind their peaks of arithmetic differ too
            # little to matter.
            and (rates[test].limit == own.limit or own.unit != "B/s")
        ]
        if not peers or (crosses_link and not own.limit):
            continue
        peers.sort(key=lambda peer: peer[0])
        # A card cannot be too fast, so the best sets the mark. But half of a server's cards may hang off
        # the far socket, so for transfers it is the lower middle one.
        mark, sibling = peers[max(len(peers) // 2 - 1, 0) if crosses_link else -1]
        # Interruptions only ever lower a sample, so noisy ones are judged by their upper quartile.
        upper = sorted(own.samples)[len(own.samples) * 3 // 4] if "noisy" in own.flags and own.samples else 0
        if max(own.value or 0, upper) < SHARE_OF_SIBLINGS * mark:
            slow[test] = sibling
    return slow


def _behind_any(devices: Sequence[Device]) -> Iterator[Device]:
    """Yield the devices that are far behind some other in a test. `fleet` needs this short cut."""
    fastest: dict[str, float] = {}
    for device in devices:
        for test, each in device.measurements.items():
            if (each.value or 0) > fastest.get(test, 0):
                fastest[test] = each.value or 0
    for device in devices:
        for test, each in device.measurements.items():
            if each.value and each.value < SHARE_OF_SIBLINGS * fastest[test]:
                yield device
                break


@rule()
def slow_memory(report: Report) -> Iterator[Finding]:
    for device in report.devices:
        if not any(
            each.limit and (each.value or 0) < each.limit * SHARE_OF_LIMIT
            for each in device.measurements.values()
        ):
            continue
        best = max(memory_rates(device).values(), key=lambda each: each.value or 0, default=None)
        if best and best.value and best.limit and best.value < best.limit * SHARE_OF_LIMIT:
            expected, found = (
                format_figure(value, best.unit) for value in (best.limit * SHARE_OF_LIMIT, best.value)
            )
            message = f"Memory bandwidth: expected at least {expected}, half its limit, found {found}"
            yield kinds.SLOW_MEMORY.finding(device.id, f"{message} on {format_size(best.size or 0)}.")


@rule()
def slower_than_siblings(report: Report) -> Iterator[Finding]:
    for device in _behind_any(report.devices):
        if slow := slow_tests(device, report):
            marks = {test: sibling.measurements[test].value or 1 for test, sibling in slow.items()}
            test = min(slow, key=lambda test: (device.measurements[test].value or 0) / marks[test])
            own, others = device.measurements[test], ", ".join(each for each in slow if each != test)
            usual, found = (format_figure(each or 0, own.unit) for each in (marks[test], own.value))
            message = (
                f"{test}: expected at least {SHARE_OF_SIBLINGS:.0%} of the {usual} of the like card "
                f"{slow[test].id}, found {found}."
            ) + (f" It is also behind in {others}." if others else "")
            yield kinds.SLOWER_THAN_SIBLINGS.finding(device.id, message)


@rule()
def slower_slots(report: Report) -> Iterator[Finding]:
    """Warn of a card whose slot offers less than a sibling's.

    Some boards are built so, and some misconfigured.
    """
    slots = {
        each.id: (each.health.pcie_max_generation, each.health.pcie_max_width) for each in report.devices
    }
    for device in report.devices if len(set(slots.values())) > 1 else ():
        own = slots[device.id]
        for sibling in _siblings(device, report):
            other = slots[sibling.id]
            if any(mine and theirs and mine < theirs for mine, theirs in zip(own, other, strict=True)):
                message = (
                    f"PCIe slot: expected {link_text(*other)} as for {sibling.id}, found {link_text(*own)}."
                )
                yield kinds.LINK_DEGRADED.finding(device.id, message)
                break
