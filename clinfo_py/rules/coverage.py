"""Findings about trials that failed, and about those that a check needs and a report lacks."""

from collections.abc import Iterator, Sequence

from ..catalogue.needs import first_absence
from ..catalogue.trials import MEMORY, TRIALS, TrialRow, When
from ..defaults import GROUPS
from ..report import Device, Finding, Report, kinds
from ..units import format_size

# A memory test is rounded down, and the memory that is free moves a little.
NEARLY_ALL = 0.99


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
    for name, trial in device.trials.items():
        kind = TRIALS[name].failure if name in TRIALS else kinds.DEVICE_FAILED
        # A trial with a kind of its own is reported beside other errors, unless a fault of it already is.
        is_told = errors and (
            kind is kinds.DEVICE_FAILED or trial.is_fault or any(each.kind is kind for each in errors)
        )
        if trial.outcome == "failed" and not is_told:
            yield kind.finding(device.id, f"{name}: expected to pass, found {trial.detail}.")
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
    if row.implied_by:
        return device.figures.keys() >= set(row.implied_by)
    # A report of another command, or of an earlier release, has no entry. The verdict lists it as not tried.
    return trial is None


def is_tested(device: Device) -> bool:
    """Return whether any data was moved or computed on the device."""
    has_trial = any(each.outcome != "skipped" for each in device.trials.values())
    return (
        has_trial
        or bool(device.figures)
        or any(each.passed or each.failed for each in device.selftest.values())
    )


def short_memory_tests(report: Report, amount: int | float | None) -> Iterator[Finding]:
    """Yield a finding for each saved memory test of less than a size, or a fraction of what was free."""
    for device in report.devices:
        free = device.integer("CL_DEVICE_GLOBAL_MEM_SIZE") - (device.health.memory_used or 0)
        wanted = int(amount * max(free, 0)) if isinstance(amount, float) else amount or 0
        trial = device.trials.get(MEMORY.name)
        if trial and trial.size and trial.size < wanted * NEARLY_ALL:
            message = f"Expected a memory test of {format_size(wanted)}, found {format_size(trial.size)}."
            yield kinds.NOT_TESTED.finding(device.id, message)
