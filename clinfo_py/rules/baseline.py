"""Devices and figures set against those of an earlier report."""

from collections.abc import Iterator

from ..report import Device, Finding, Measurement, Report
from ..report.identity import pair_devices
from ..units import format_figure, format_size
from .figures import doubt_about
from .selection import Selection


def baseline_figures(baseline: Report | None, device: Device) -> dict[str, Measurement]:
    twins = [each for each in (baseline.devices if baseline else ()) if each == device]
    return twins[0].figures if twins else {}


def is_miss(found: Measurement | None, expected: Measurement, tolerance: float) -> bool:
    gain = found.gain_over(expected.figure) if found and expected.figure else None
    return gain is None or gain < -tolerance or not (found and found.compares_with(expected))


def against_baseline(
    whole: Report, report: Report, baseline: Report, selection: Selection, tolerance: float
) -> Iterator[Finding]:
    chosen = {device.id for device in report.devices}
    if chosen and not any(baseline_figures(baseline, each) for each in report.devices):
        message = (
            "Expected figures for a selected device in the baseline, found none, so nothing was compared."
        )
        yield Finding("baseline-measurement-missing", "error", "baseline", message, "Save a new baseline.")
    for old, new in pair_devices(baseline.devices, whole.devices):
        if old and not new and selection.admits(old):
            place = old.pci_address or old.uuid or f"{old.id} in the baseline"
            message = f"Expected {old.name} ({place}) on {old.platform}, found it missing."
            yield Finding("baseline-device-missing", "error", place, message, "Run `clinfo-py doctor`.")
        elif old and new and new.id in chosen:
            for test, expected in old.figures.items():
                if is_miss(new.measurements.get(test), expected, tolerance):
                    yield _miss(new, test, expected, tolerance)


def _miss(device: Device, test: str, expected: Measurement, tolerance: float) -> Finding:
    found = device.measurements.get(test)
    wanted = (
        f"{test}: expected {format_figure(expected.figure or 0, expected.unit)} within {tolerance * 100:g}%"
    )
    if found is None or found.figure is None:
        message = f"{wanted}, found no figure{f' ({found.reason})' if found and found.reason else ''}."
        return Finding("baseline-measurement-missing", "error", device.id, message)
    if not found.compares_with(expected):
        sizes = [format_size(each.size or 0) for each in (expected, found)]
        message = (
            f"{test}: expected a figure for {sizes[0]}, found one for {sizes[1]}, which does not compare."
        )
        return Finding("baseline-measurement-missing", "error", device.id, message)
    worse = -(found.gain_over(expected.figure or 1) or 0)
    message = f"{wanted}, found {format_figure(found.figure, found.unit)}, {worse:.0%} worse."
    if doubt := doubt_about(found):
        return Finding(
            "baseline-inconclusive", "error", device.id, message + doubt, "Check again when it is idle."
        )
    return Finding(
        "baseline-regression", "error", device.id, message, "Look at its clocks, cooling and link."
    )
