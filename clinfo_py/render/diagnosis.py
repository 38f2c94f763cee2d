"""What `doctor` prints: the verdict, the findings, and then the chain from loader to kernel."""

from collections.abc import Iterator

from ..report import Device, Report, kinds
from ..units import count
from .blocks import BAD, CAUTION, GOOD, Block, Canvas, Field, Span, line
from .common import device_name, finding_blocks, loader_text

DRIVER_STYLES = {"loaded": GOOD, "broken": BAD, "unread": "dim", "no-platform": "dim"}


def view(report: Report, canvas: Canvas) -> Iterator[Block]:
    yield from findings_view(report)
    yield line()
    yield from chain_view(report)


def findings_view(report: Report) -> Iterator[Block]:
    problems = [
        each for each in report.findings if each.severity != "info" and each.kind is not kinds.NO_DEVICE
    ]
    working = sum(device.status == "ok" and report.works(device) for device in report.devices)
    if report.devices and all(device.embedded for device in report.devices):
        yield line(Span("There is only the embedded runtime, so other applications have no device.", CAUTION))
    elif report.devices and not problems:
        yield line(Span("All clear", GOOD), f": {count(working, 'device')} working.")
    elif any(each.kind is kinds.NO_MATCH for each in problems):
        yield line(Span("No device matches the selection.", BAD))
    else:
        devices = (
            f"{working} of {count(len(report.devices), 'device')} working"
            if report.devices
            else "No OpenCL device"
        )
        causes = count(len(problems), "problem") + " found" if problems else "no cause is known"
        yield line(Span(f"{devices}; {causes}.", BAD if report.exit_status else CAUTION))
    notable = [
        each for each in report.findings if each.severity == "info" and each.kind is not kinds.DRIVER_IDLE
    ]
    for finding in (*sorted(problems, key=lambda each: each.severity != "error"), *notable):
        yield line()
        yield from finding_blocks(finding)


def chain_view(report: Report) -> Iterator[Block]:
    host = report.host
    rows: list[tuple[str, Span | str]] = [("Loader", loader_text(host.loader))] if host.loader else []
    for driver in host.drivers:
        if driver.state != "unread" or report.exit_status:
            text = f"{driver.state}: {driver.library or 'nothing'}, from {driver.source}"
            rows.append(
                (
                    "Driver",
                    Span(text, "" if driver.state == "loaded" else DRIVER_STYLES.get(driver.state, CAUTION)),
                )
            )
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
        rows.append(("GPU", f"{name}: kernel driver {gpu.kernel_driver or 'none'}; {nodes}"))
    return (Field(label, value, width=8) for label, value in rows)


def _steps(device: Device) -> str:
    steps = ["context and queue ok", *(f"{name} {trial.outcome}" for name, trial in device.trials.items())]
    outcome = ", ".join(steps) if device.status == "ok" else device.failure or device.status
    return f"{device.id} {device_name(device)}: {outcome}"
