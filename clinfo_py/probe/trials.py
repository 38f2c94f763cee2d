"""Runs rows of the table of trials on one device, and records their results."""

from collections.abc import Iterable

from ..catalogue.benchmarks import DEFAULT_TESTS
from ..catalogue.needs import first_absence
from ..catalogue.trials import TRIALS, TrialRow, When, trials_for
from ..protocol import RunTrial
from ..report import Trial
from ..units import count, format_size
from . import sizing
from .device import DeviceProbe
from .faults import Fault


def run_core_trials(probe: DeviceProbe) -> None:
    """Run the trials of `doctor` and `pick`, with which `check` begins too."""
    run_trials(probe, trials_for(When.ALWAYS))


def run_trials(probe: DeviceProbe, rows: Iterable[TrialRow], memory: int | float | None = None) -> None:
    """Run trials in turn. `memory` is a size for the memory test, a fraction of what is free, or None."""
    for row in rows:
        if trial := _outcome(probe, row, memory):
            found = {**probe.device.trials, row.name: trial}
            probe.update(trials={name: found[name] for name in TRIALS if name in found})


def _outcome(probe: DeviceProbe, row: TrialRow, memory: int | float | None) -> Trial | None:
    """Return the trial's result, or None if it concerns an optional feature that the device lacks."""
    if absence := first_absence(probe.device, row.needs):
        return Trial("skipped", absence) if row.implied_by or row.when is When.ON_REQUEST else None
    if not row.code and (summary := _benchmark_summary(probe)):
        return summary
    if loss := probe.first_loss(row.needs):
        return Trial("skipped", loss, is_fault=True)
    if not row.code:
        return Trial("skipped", "no benchmark ran")
    size = _size(probe, row, memory)
    task = RunTrial(probe.task_device(), probe.can_run_kernels, row.name, size, may_shrink=memory is None)
    outcome = probe.run(task, row.name, row.needs)
    if not isinstance(outcome, Fault):
        if outcome.refused_allocation:
            probe.update(refused_allocation=outcome.refused_allocation)
        return outcome
    if row.needs and not outcome.is_ours:
        probe.lose(row.needs[-1], outcome)
    return Trial("skipped" if probe.device.status == "busy" else "failed", outcome.text, is_fault=True)


def _size(probe: DeviceProbe, row: TrialRow, memory: int | float | None) -> int:
    if row.size != "--memory":
        return sizing.largest_safe_buffer(probe.device) if row.size else 0
    size = memory if isinstance(memory, int) else sizing.memory_test_size(probe.device, memory)
    probe.notify(f"testing {format_size(size)} of memory")
    return size


def _benchmark_summary(probe: DeviceProbe) -> Trial | None:
    device = probe.device
    if failed := [test for test, each in device.measurements.items() if each.failed]:
        return Trial("failed", f"no figure for {', '.join(failed)}")
    if device.figures.keys().isdisjoint(DEFAULT_TESTS):
        return None
    return Trial("passed", f"{count(len(device.figures), 'figure')} verified")
