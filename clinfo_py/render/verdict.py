"""What `check` prints: a line for each device, one for each failure, and the verdict."""

from collections.abc import Iterator

from ..report import ABSENCES, Device, Report
from ..units import count, format_figure
from .blocks import BAD, CAUTION, GOOD, Block, Canvas, Span, line
from .common import device_name, evidence_blocks

HEADLINE_TESTS = ("copy", "h2d")
PASS, FAIL, WARN = Span("PASS", GOOD), Span("FAIL", BAD), Span("WARN", CAUTION)


def view(report: Report, canvas: Canvas) -> Iterator[Block]:
    for device in report.devices:
        label = (
            FAIL if not report.works(device) else Span("BUSY", CAUTION) if device.status == "busy" else PASS
        )
        yield line(label, f" {device.id} {device_name(device)}: {_summary(device)}")
    for finding in sorted(report.findings, key=lambda each: each.severity != "error"):
        is_failure = finding.severity == "error" or finding.code in ABSENCES
        if is_failure or finding.severity == "warning":
            advice = f" {finding.advice}" if is_failure and finding.advice else ""
            text = f" {finding.subject}: {finding.message}{advice} "
            yield line(FAIL if is_failure else WARN, text, Span(f"({finding.code})", "dim"))
            if finding.code.startswith(("driver-", "build-", "worker-")):
                yield from evidence_blocks(finding)
        elif finding.code == "replayed":
            yield line(finding.message)
    warnings = sum(
        finding.severity == "warning" and finding.code not in ABSENCES for finding in report.findings
    )
    tally = f"{count(len(report.errors), 'error')}, {count(warnings, 'warning')}"
    devices = count(len(report.devices), "device")
    if report.exit_status == 0:
        yield line(Span("Passed", GOOD), f": {devices}, {tally}.")
    elif report.devices:
        yield line(
            Span("Failed", BAD), f": {tally}; {sum(map(report.works, report.devices))} of {devices} passed."
        )
    else:
        yield line(Span("Failed", BAD), ": there is no device to check.")


def _summary(device: Device) -> str:
    if device.status != "ok" and not any(trial.outcome == "passed" for trial in device.trials.values()):
        return device.failure or "not tested"
    passed = [
        "context",
        "queue",
        *(name for name, trial in device.trials.items() if trial.outcome == "passed"),
    ]
    parts = [f"{', '.join(passed)} ok"]
    if not device.trials and (figures := len(device.figures)):
        parts.append(f"{count(figures, 'figure')} verified")
    for name, trial in device.trials.items():
        if trial.outcome == "failed":
            parts.append(f"{name} failed")
        elif trial.outcome == "skipped":
            parts.append(
                f"{name} skipped" + ("" if trial.detail.startswith("not tried") else f" ({trial.detail})")
            )
        elif name in {"memory", "gl-sharing"}:
            parts.append(f"{name}: {trial.detail}")
    for test in HEADLINE_TESTS:
        if (each := device.measurements.get(test)) and each.figure:
            parts.append(f"{test} {format_figure(each.figure, each.unit)}")
    if device.health.temperature is not None:
        parts.append(f"{device.health.temperature:.0f} C")
    return "; ".join(parts)
