"""Wording that several views share."""

from collections.abc import Iterable, Iterator, Sequence

from ..properties.table import QUERIES_BY_NAME
from ..report import Device, Finding, Health, Loader, Platform, Report, Value, kinds
from ..report.finding import InCheck
from ..report.health import READINGS
from ..report.reasons import joined_by_cause, named
from ..units import format_size
from .blocks import ACCENT, BAD, CAUTION, GOOD, Block, Line, Span, line

SEVERITY_STYLES = {"error": BAD, "warning": CAUTION, "info": "dim"}
SHOWN_CONSEQUENCES = 3
STATUS_STYLES = {"ok": GOOD, "failed": BAD, "busy": CAUTION, "unchecked": "dim"}


def embedded_mark(owner: Device | Platform) -> str:
    return " [embedded]" if owner.embedded else ""


def device_name(device: Device) -> str:
    return f"{device.full_name}{embedded_mark(device)}"


def addresses_of_namesakes(report: Report) -> dict[str, str]:
    """Return each device's PCI address by its id, if some name repeats, and otherwise nothing."""
    placed = [each for each in report.with_unselected().devices if each.pci_address]
    repeats = len({each.name for each in placed}) < len(placed)
    return {each.id: each.pci_address or "" for each in placed if repeats}


def device_heading(device: Device) -> Line:
    return line(Span(f"{device.id} {device_name(device)}", "bold"))


def platform_heading(platform: Platform) -> Line:
    return line(Span(f"Platform {platform.index}: {platform.name}{embedded_mark(platform)}", "bold"))


def loader_text(loader: Loader) -> str:
    identity = " ".join(
        filter(None, [loader.name, loader.version, "from pyopencl" if loader.bundled else ""])
    )
    return f"{loader.path} ({identity})" if loader.path and identity else loader.path or identity


def raw_value(value: Value) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{name}={raw_value(item)}" for name, item in value.items())
    if isinstance(value, list):
        items = [raw_value(item) for item in value]
        return ("; " if any(" " in item for item in items) else " ").join(items)
    return str(value).lower() if isinstance(value, bool) else str(value)


def human_value(name: str, value: Value) -> str:
    unit = QUERIES_BY_NAME[name].unit if name in QUERIES_BY_NAME else ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list) and (unit or not value):
        return ", ".join(human_value(name, item) for item in value) or "none"
    if not isinstance(value, int) or not unit:
        return raw_value(value)
    if unit in {"B", "KiB"}:
        return format_size(value * (1024 if unit == "KiB" else 1))
    return hex(value) if unit == "hex" else f"{value} {unit.replace('degC', 'C')}"


def reading_text(health: Health, name: str) -> str:
    """Return a health reading as `dump` shows it, or "" if it was not read."""
    show = READINGS[name].show
    return show(health) if show else health.text(name)


def finding_blocks(
    finding: Finding, *, with_advice: bool = True, repeats: Sequence[Finding] = ()
) -> Iterator[Block]:
    label = Span(finding.severity, SEVERITY_STYLES[finding.severity])
    subject = "" if finding.kind.in_check is InCheck.NO_DEVICE else f"{finding.subject}: "
    yield line(label, f": {subject}{finding.message} ", Span(f"({finding.code})", "dim"))
    yield from evidence_blocks(finding)
    yield from repeat_blocks(finding, repeats)
    yield from consequence_blocks(finding)
    if with_advice and finding.advice:
        yield line(finding.advice, indent=2)
    if with_advice and finding.command:
        yield Line([Span("$ ", "dim"), Span(finding.command, ACCENT)], indent=2, verbatim=True)


def cause_blocks(findings: Iterable[Finding], report: Report | None = None) -> Iterator[Block]:
    """Yield the findings with each cause once. With their report, cards are named by their addresses too."""
    for cause in joined_by_cause(findings):
        yield from finding_blocks(named(report, cause), repeats=cause.repeats)


def repeat_blocks(finding: Finding, repeats: Sequence[Finding]) -> Iterator[Block]:
    """Yield the other tests that a cause broke, and how, if in another way."""
    stages: dict[str, dict[str, None]] = {}
    for each in repeats:
        # Wrong data is wrong in another place in each test.
        is_same = each.fault == finding.fault or each.kind is kinds.WRONG_DATA
        how = each.message if not each.stage else "" if is_same else each.fault
        stages.setdefault(how, {})[each.stage] = None
    stages.pop(finding.message, None)
    for how, tests in list(stages.items())[:SHOWN_CONSEQUENCES]:
        where = f" in {', '.join(tests)}" if any(tests) else ""
        yield line(Span(f"Also{where}: {how}" if how else f"Also{where}.", "dim"), indent=2)
    if (more := len(stages) - SHOWN_CONSEQUENCES) > 0:
        yield line(Span(f"And {more} more.", "dim"), indent=2)


def evidence_blocks(finding: Finding) -> Iterator[Block]:
    return _quoted(finding.evidence)


def _quoted(lines: Iterable[str]) -> Iterator[Block]:
    return (line(Span(f"| {text}", "dim"), indent=2) for text in lines)


def consequence_blocks(finding: Finding) -> Iterator[Block]:
    distinct = list(
        {each.message: each for each in finding.consequences if each.message != finding.message}.values()
    )
    for each in distinct[:SHOWN_CONSEQUENCES]:
        yield line(Span(f"Also: {each.message}", "dim"), indent=2)
        if each.kind.quotes_driver or each.kind is kinds.DRIVER_IDLE:
            yield from _quoted(text for text in each.evidence if text not in finding.evidence)
    if (more := len(distinct) - SHOWN_CONSEQUENCES) > 0:
        yield line(Span(f"And {more} more.", "dim"), indent=2)


def notes(report: Report) -> Iterator[Block]:
    """Yield the findings for standard error: all but the lesser warnings about the host."""
    ids = {device.id for device in report.devices}
    others = report.scope.unselected if report.scope else ()
    platforms = (*others, *report.platforms)
    unselected = {each.id for each in platforms} | {
        each.id for platform in platforms for each in platform.devices
    }
    warnings = [
        each for each in report.findings if each.severity == "warning" and not each.kind.is_about_capture
    ]
    about_devices = [
        each for each in warnings if each.subject in ids or each.kind in (kinds.NO_MATCH, kinds.NONE_SUITS)
    ]
    about_host = [each for each in warnings if each not in about_devices]
    yield from cause_blocks((*report.capture_notes, *report.errors, *about_devices), report)
    if report.command == "doctor":
        yield from cause_blocks(about_host)
    elif about_host:
        first = next((each for each in about_host if each.kind is kinds.NO_DEVICE), about_host[0])
        subject = f"{first.subject}: " if first.subject in unselected else ""
        more = (
            f" and {len(about_host) - 1} more"
            if len(about_host) > 1 and first.kind is not kinds.NO_DEVICE
            else ""
        )
        yield line(
            Span("warning", CAUTION), f": {subject}{first.message} Run `clinfo-py doctor` about this{more}."
        )
