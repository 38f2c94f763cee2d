"""Sets devices and their figures against those of an earlier report."""

from collections.abc import Iterator
from typing import NamedTuple

from ..report import Device, Finding, Measurement, Report, kinds
from ..report.identity import pair_devices
from ..units import count, format_figure, format_size
from .figures import doubt_about
from .selection import Selection


class Expectation(NamedTuple):
    """The figures that a device is held to, and in words where they come from."""

    figures: dict[str, Measurement]
    origin: str = ""


def is_beside_job(device: Device) -> bool:
    """Return whether another process is on the card, so that its rates say nothing about the hardware."""
    return device.status == "busy" or device.health.in_use


def usable_figures(device: Device) -> dict[str, Measurement]:
    """Return the figures of a baseline's device that others can be held to."""
    alone = {test: each for test, each in device.figures.items() if "together" not in each.flags}
    return {} if is_beside_job(device) else alone


def expectation_for(baseline: Report | None, device: Device) -> Expectation:
    """Return the figures of the same device in the baseline, or else the median ones of its model there."""
    measured = [each for each in (baseline.devices if baseline else ()) if usable_figures(each)]
    # Another model in the same slot is another device.
    if twin := next((each for each in measured if each == device and each.name == device.name), None):
        return Expectation(usable_figures(twin), f"the device in the same place ({twin.id})")
    alike = [each for each in measured if each.is_same_model(device)]
    by_test: dict[str, list[Measurement]] = {}
    for test, measurement in (item for each in alike for item in usable_figures(each).items()):
        by_test.setdefault(test, []).append(measurement)
    medians = {
        test: sorted(found, key=lambda each: each.value or 0)[len(found) // 2]
        for test, found in by_test.items()
    }
    return Expectation(
        medians, f"{'the median of ' * (len(alike) > 1)}{count(len(alike), 'device')} of its model"
    )


def is_miss(found: Measurement | None, expected: Measurement, tolerance: float) -> bool:
    """Return whether a figure is absent, does not compare, or is worse than the tolerance allows."""
    gain = found.gain_over(expected.figure) if found and expected.figure else None
    return gain is None or gain < -tolerance or not (found and found.compares_with(expected))


def against_baseline(
    report: Report, baseline: Report, selection: Selection, tolerance: float
) -> Iterator[Finding]:
    yield from _missing_devices(report, baseline, selection)
    source = f" of {baseline.host.name} at {baseline.created}" if baseline.created else ""
    for device in report.devices:
        figures, origin = expectation_for(baseline, device)
        if not figures:
            message = (
                f"Expected figures for {device.name} in the baseline, found none, so nothing was compared."
            )
            advice = "Save a baseline that has this model, or select other devices."
            yield kinds.BASELINE_MEASUREMENT_MISSING.finding(device.id, message, advice=advice)
        elif not is_beside_job(device):
            tests, margin = ", ".join(figures), f"{tolerance * 100:g}%"
            message = f"Compared {tests} with {origin} in the baseline{source}, allowing {margin}."
            yield kinds.BASELINE_COMPARED.finding(device.id, message)
            for test, expected in figures.items():
                if is_miss(device.measurements.get(test), expected, tolerance):
                    yield _miss(device, test, expected, tolerance)


def _missing_devices(report: Report, baseline: Report, selection: Selection) -> Iterator[Finding]:
    """Find the baseline's devices that are gone.

    A card of the same model in another slot stands in for one.
    """
    pairs = pair_devices(baseline.devices, report.with_unselected().devices)
    newcomers = [new for old, new in pairs if new and not old]
    for old in (old for old, new in pairs if old and not new):
        if stand_in := next(
            (each for each in newcomers if (each.platform, each.name) == (old.platform, old.name)), None
        ):
            newcomers.remove(stand_in)
        elif selection.admits(old) and not report.may_lack_devices:
            place = old.pci_address or old.uuid or f"{old.id} in the baseline"
            message = f"Expected {old.name} ({place}) on {old.platform}, found it missing."
            yield kinds.BASELINE_DEVICE_MISSING.finding(place, message)


def _miss(device: Device, test: str, expected: Measurement, tolerance: float) -> Finding:
    found = device.measurements.get(test)
    wanted = (
        f"{test}: expected {format_figure(expected.figure or 0, expected.unit)} within {tolerance * 100:g}%"
    )
    if found is None or found.figure is None:
        message = f"{wanted}, found no figure{f' ({found.reason})' if found and found.reason else ''}."
        return kinds.BASELINE_MEASUREMENT_MISSING.finding(device.id, message)
    if not found.compares_with(expected):
        sizes = [format_size(each.size or 0) for each in (expected, found)]
        message = (
            f"{test}: expected a figure for {sizes[0]}, found one for {sizes[1]}, which does not compare."
        )
        return kinds.BASELINE_MEASUREMENT_MISSING.finding(device.id, message)
    worse = -(found.gain_over(expected.figure or 1) or 0)
    message = f"{wanted}, found {format_figure(found.figure, found.unit)}, {worse:.0%} worse."
    if doubt := doubt_about(found):
        return kinds.BASELINE_INCONCLUSIVE.finding(device.id, message + doubt)
    return kinds.BASELINE_REGRESSION.finding(device.id, message)
