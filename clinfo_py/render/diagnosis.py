"""What `doctor` prints: the verdict, the findings, and then the chain from loader to kernel."""

from collections.abc import Iterator

from ..report import Device, Finding, Report, kinds
from ..report.reasons import Cause, joined_by_cause, named
from ..units import count
from .blocks import BAD, CAUTION, GOOD, Block, Canvas, Field, Line, Span, line
from .common import device_name, finding_blocks, loader_text

DRIVER_STYLES = {"loaded": "", "broken": BAD, "unread": "dim", "no-platform": "dim", "32-bit": "dim"}


def view(report: Report, canvas: Canvas) -> Iterator[Block]:
    yield from findings_view(report)
    yield line()
    yield from chain_view(report)


def _problems(report: Report) -> list[Cause]:
    return joined_by_cause(
        each for each in report.findings if each.severity != "info" and each.kind is not kinds.NO_DEVICE
    )


def headline(report: Report) -> Line:
    problems = _problems(report)
    working = sum(device.status == "ok" and report.works(device) for device in report.devices)
    if report.devices and all(device.embedded for device in report.devices):
        return line(
            Span("There is only the embedded runtime, so other applications have no device.", CAUTION)
        )
    if report.devices and not problems:
        return line(Span("All clear", GOOD), f": {count(working, 'device')} working.")
    if any(each.finding.kind is kinds.NO_MATCH for each in problems):
        return line(Span("No device matches the selection.", BAD))
    total = count(len(report.devices), "device")
    devices = f"{working} of {total} working" if report.devices else "No OpenCL device"
    devices += " in the capture" * report.may_lack_devices
    causes = count(len(problems), "problem") + " found" if problems else "no cause is known"
    return line(Span(f"{devices}; {causes}.", BAD if report.exit_status else CAUTION))


def findings_view(report: Report) -> Iterator[Block]:
    yield headline(report)
    notable = [each for each in report.findings if each.severity == "info" and _is_worth_showing(each)]
    for cause in sorted(
        (*_problems(report), *joined_by_cause(notable)), key=lambda each: _urgency(each.finding)
    ):
        yield line()
        yield from finding_blocks(named(report, cause), repeats=cause.repeats)
    if any(each.kind.quotes_driver for each in report.errors):
        yield line()
        yield line("The option --report writes all this down for the driver's bug tracker.")


def _is_worth_showing(info: Finding) -> bool:
    return info.kind is not kinds.DRIVER_IDLE or bool(info.evidence)


def _urgency(finding: Finding) -> tuple[bool, bool, bool, bool]:
    """Return the key that puts causes first, and the bare fact that nothing matches after its reasons."""
    is_no_match, severity = finding.kind is kinds.NO_MATCH, finding.severity
    return is_no_match, severity != "error", severity == "info", not finding.consequences


def chain_view(report: Report) -> Iterator[Block]:
    host = report.host
    rows: list[tuple[str, Span | str]] = [("Loader", loader_text(host.loader))] if host.loader else []
    for driver in host.drivers:
        if driver.state != "unread" or report.exit_status:
            text = f"{driver.state}: {driver.library or 'nothing'}, from {driver.source}"
            rows.append(("Driver", Span(text, DRIVER_STYLES.get(driver.state, CAUTION))))
    for platform in report.platforms:
        rows.append(
            ("Platform", f"{platform.index} {platform.name}: {count(len(platform.devices), 'device')}")
        )
        rows += [
            ("Device", Span(_steps(device), "" if report.works(device) else BAD))
            for device in platform.devices
        ]
    for gpu in host.gpus:
        name = f"{gpu.address or ''} {gpu.vendor}".strip()
        nodes = ", ".join(f"{node.path} {node.access}" for node in gpu.nodes) or "no device node"
        if host.family == "windows":
            nodes = f"{gpu.name or 'no name'}{f', code {gpu.problem}' if gpu.problem else ''}"
        rows.append(("GPU", f"{name}: kernel driver {gpu.kernel_driver or 'none'}; {nodes}"))
    return (Field(label, value, width=8) for label, value in rows)


def _steps(device: Device) -> str:
    steps = ["context and queue ok", *(f"{name} {trial.outcome}" for name, trial in device.trials.items())]
    outcome = ", ".join(steps) if device.status == "ok" else device.failure or device.status
    return f"{device.id} {device_name(device)}: {outcome}"
