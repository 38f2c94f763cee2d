"""What `check` prints: a line for each device, one for each finding, and the verdict."""

from collections.abc import Iterator

from ..catalogue.benchmarks import BENCHMARKS
from ..catalogue.needs import first_absence
from ..catalogue.trials import TRIALS, When
from ..report import Device, Report
from ..units import count, format_figure
from .blocks import BAD, CAUTION, GOOD, Block, Canvas, Span, line
from .common import consequence_blocks, device_name, evidence_blocks
from .selftest import counts

PASS, FAIL, WARN, BUSY = Span("PASS", GOOD), Span("FAIL", BAD), Span("WARN", CAUTION), Span("BUSY", CAUTION)


def view(report: Report, canvas: Canvas) -> Iterator[Block]:
    for device in report.devices:
        label = FAIL if not report.works(device) else BUSY if device.status == "busy" else PASS
        yield line(label, f" {device.id} {device_name(device)}: {device_outcome(device)}")
    yield from findings_and_verdict(report)


def findings_and_verdict(report: Report) -> Iterator[Block]:
    for finding in sorted(report.findings, key=lambda each: each.severity != "error"):
        if finding.is_failure or finding.severity == "warning":
            advice = f" {finding.advice}" if finding.is_failure and finding.advice else ""
            text = f" {finding.subject}: {finding.message}{advice} "
            yield line(FAIL if finding.is_failure else WARN, text, Span(f"({finding.code})", "dim"))
            if finding.kind.quotes_driver:
                yield from evidence_blocks(finding)
            yield from consequence_blocks(finding)
        elif finding.kind.is_verdict or finding.kind.is_noted:
            yield line(Span("NOTE", "dim"), f" {finding.subject}: {finding.message}")
            yield from evidence_blocks(finding)
    yield last_line(report)


def last_line(report: Report) -> Block:
    """Return the verdict.

    That of a failure holds the first reason, so that it can serve as a drain message.
    """
    warnings = sum(each.severity == "warning" and not each.is_failure for each in report.findings)
    tally = f"{count(len(report.errors), 'error')}, {count(warnings, 'warning')}"
    devices = count(len(report.devices), "device")
    if report.passed:
        busy = sum(device.status == "busy" for device in report.devices)
        return line(
            Span("Passed", GOOD), f": {devices}{f' ({busy} busy and not tested)' if busy else ''}, {tally}."
        )
    reason = next(
        (f"{each.subject}: {each.message.rstrip('.')}" for each in report.failures), "there is no device"
    )
    passed = (
        f"{sum(map(report.works, report.devices))} of {devices} passed"
        if report.devices
        else "no device checked"
    )
    return line(Span("Failed", BAD), f": {reason} ({tally}; {passed}).")


def device_outcome(device: Device) -> str:
    trials = device.trials
    passed = [name for name, trial in trials.items() if trial.outcome == "passed"]
    if device.status != "ok" and not passed:
        return device.failure or "not tested"
    parts = [f"{', '.join(['context', 'queue', *passed])} ok"]
    if not trials and (figures := len(device.figures)):
        parts.append(f"{count(figures, 'figure')} verified")
    for name, trial in trials.items():
        if trial.outcome == "failed":
            parts.append(f"{name} failed")
        elif trial.outcome == "skipped" and not trial.is_fault:
            parts.append(f"{name} skipped ({trial.detail})")
        elif trial.outcome == "passed" and name in TRIALS and TRIALS[name].when is When.ON_REQUEST:
            parts.append(f"{name}: {trial.detail}")
    if results := device.selftest.values():
        parts.append(f"selftest: {counts(results)}")
    for test, each in device.figures.items():
        if test in BENCHMARKS and BENCHMARKS[test].is_headline:
            busy = " (busy)" if "busy" in each.flags and device.health.in_use else ""
            parts.append(f"{test} {format_figure(each.value or 0, each.unit)}{busy}")
    if device.health.temperature is not None:
        parts.append(f"{device.health.temperature:.0f} C")
    if untried := ", ".join(_untried(device)):
        parts.append(f"not tried: {untried}")
    return "; ".join(parts)


def _untried(device: Device) -> Iterator[str]:
    for name, row in TRIALS.items():
        if trial := device.trials.get(name):
            if trial.outcome == "skipped" and trial.is_fault:
                yield name
        elif row.when is When.ON_REQUEST:
            yield f"--{name}"
        elif not (row.implied_by and device.figures.keys() >= set(row.implied_by)):
            absence = first_absence(device, row.needs)
            yield f"{name} (does not apply)" if absence else name
    if not device.selftest:
        yield "--selftest"
