"""Findings about the tests that a check needs and a report lacks."""

from collections.abc import Collection, Iterator, Sequence

from ..catalogue.needs import first_absence
from ..catalogue.trials import MEMORY, TRIALS, TrialRow, When
from ..defaults import GROUPS
from ..report import Device, Finding, Report, Trial, kinds
from ..units import format_size
from .selection import Selection

# A memory test is rounded down, and the memory that is free moves a little.
NEARLY_ALL = 0.99
SKIPPED = Trial("skipped")
ESSENTIAL_TRIALS = [row for row in TRIALS.values() if row.implied_by]


def trial_findings(report: Report, device: Device, wanted: Sequence[TrialRow]) -> Iterator[Finding]:
    """Yield what a device's status and trials make of a check, where no finding says it yet."""
    errors = [error for error in report.errors if error.subject == device.id]
    if device.status == "failed" and not errors:
        yield kinds.DEVICE_FAILED.finding(
            device.id, f"Expected a context and a queue, found {device.failure}."
        )
    if not device.has_compiler and not device.may_lack_compiler:
        message = "Compiler: expected one, as on every full-profile CPU or GPU, found none."
        yield kinds.COMPILER_MISSING.finding(device.id, message)
    untested = ["context"] if device.status == "unchecked" else []
    untested += [row.name for row in wanted if not _is_covered(device, row)]
    if untested and not errors and device.status != "failed":
        message = f"Expected results for {', '.join(untested)}, found that they were never tested."
        yield kinds.NOT_TESTED.finding(device.id, message)


def missing_selftests(report: Report) -> Iterator[Finding]:
    """Yield a finding for each working device that is not busy and lacks a group of the self-test."""
    for device in report.devices:
        missing = [group for group in GROUPS if group not in device.selftest]
        if missing and device.status != "busy" and report.works(device):
            message = f"Expected the self-test of {', '.join(missing)}, found that it was never run."
            yield kinds.NOT_TESTED.finding(
                device.id, message, advice="Run `clinfo-py check --selftest` on the machine itself."
            )


def _is_covered(device: Device, row: TrialRow) -> bool:
    """Return whether a trial has a result, or an excuse. One that was asked for by name has no excuse."""
    trial = device.trials.get(row.name)
    if trial and trial.outcome != "skipped":
        return True
    if row.when is When.ON_REQUEST:
        return False
    if device.status == "busy" or first_absence(device, row.needs):
        return True
    if trial and trial.refused_allocation:
        return True
    if row.implied_by:
        # The load of `stress` moves data and runs kernels. One that fell short has its own error.
        return device.stress is not None or device.figures.keys() >= set(row.implied_by)
    # A report of another command, or of an earlier release, has no entry. The verdict lists it as not tried.
    return trial is None


def thoroughness(device: Device) -> int:
    """Return 2 if a device has the results that a check needs, 1 if it has some result, and otherwise 0."""
    if all(device.trials.get(row.name, SKIPPED).outcome != "skipped" for row in ESSENTIAL_TRIALS):
        return 2
    if not device.figures and all(each.outcome == "skipped" for each in device.trials.values()):
        return int(any(each.passed or each.failed for each in device.selftest.values()))
    return 2 if all(_is_covered(device, row) for row in ESSENTIAL_TRIALS) else 1


def untested_features(report: Report, features: Collection[str]) -> Iterator[Finding]:
    """Yield a finding for each required feature that a saved report has only the device's word for."""
    # A report without a complete scope predates these trials. Its verdict lists them as not tried.
    required = features if report.scope and report.scope.is_complete else ()
    for row in (row for row in TRIALS.values() if row.needs and row.needs[-1].feature in required):
        for device in report.devices:
            is_shown = row.name in device.trials or row.needs[-1].feature in device.figures
            if not is_shown and device.status == "ok" and not first_absence(device, row.needs):
                message = (
                    f"Expected a result for {row.name}, as it is required, found that it was never tested."
                )
                yield kinds.NOT_TESTED.finding(device.id, message)


def untested_selection(report: Report, selection: Selection) -> Iterator[Finding]:
    """Yield a finding if --device or --type takes in devices that a saved report left out."""
    if (selection.selectors or selection.types) and (
        ids := [each.id for each in report.unselected_devices if selection.admits(each)]
    ):
        message = f"Expected results for {', '.join(ids)} too, found that the saved run left them out."
        yield kinds.NOT_TESTED.finding("selection", message)


def short_memory_tests(report: Report, amount: int | float | None) -> Iterator[Finding]:
    """Yield a finding for each saved memory test of less than a size, or a fraction of what was free."""
    for device in report.devices:
        free = device.integer("CL_DEVICE_GLOBAL_MEM_SIZE") - (device.health.memory_used or 0)
        wanted = int(amount * max(free, 0)) if isinstance(amount, float) else amount or 0
        trial = device.trials.get(MEMORY.name)
        if trial and trial.size and trial.size < wanted * NEARLY_ALL:
            message = f"Expected a memory test of {format_size(wanted)}, found {format_size(trial.size)}."
            yield kinds.NOT_TESTED.finding(device.id, message)
