"""A device in a dozen rows: what it is, and whether it is any good."""

from collections.abc import Iterable

from ..catalogue.cores import estimated_flops
from ..catalogue.features import FEATURE_TITLES, shown_features
from ..catalogue.peaks import limit_of
from ..properties.records import opencl_version_text
from ..report import Device, Report
from ..report.reasons import gist, is_faulty, joined_by_cause
from ..units import count, format_figure, format_size, link_text
from .blocks import BAD, CAUTION, Span
from .common import STATUS_STYLES, reading_text

STATUS_WORDS = {
    "ok": "ok: it gives a context and a queue",
    "unchecked": "unchecked: nothing was tried on it",
}
SHOWN_FINDINGS = 3
# Any of these is the size of group that fills the device's lanes.
GROUP_MULTIPLES = (
    "CL_DEVICE_WARP_SIZE_NV",
    "CL_DEVICE_WAVEFRONT_WIDTH_AMD",
    "CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE",
)


def device_summary(report: Report, device: Device) -> list[tuple[str, Span]]:
    """Return the rows, each a label and a value. What the report does not tell is left out."""
    features = {FEATURE_TITLES[name]: has for name, has in shown_features(device).items()}
    texts = {
        "Type": _type(device),
        "Driver": _driver(device),
        "Compute": _compute(device),
        "Memory": _memory(device),
        "Work-groups": _work_groups(device),
        "Has": _joined(title for title, has in features.items() if has),
        "Lacks": _joined(title for title, has in features.items() if has is False),
        "Measured": _joined(
            f"{test} {format_figure(each.value or 0, each.unit)}" for test, each in device.figures.items()
        ),
        "Health": _health(device),
        "PCI": _place(device),
        "UUID": device.uuid or "",
    }
    return [*_verdict(report, device), *((label, Span(text)) for label, text in texts.items() if text)]


def _joined(parts: Iterable[object]) -> str:
    return ", ".join(str(part) for part in parts if part)


def _verdict(report: Report, device: Device) -> list[tuple[str, Span]]:
    own = [each for each in report.findings if each.subject == device.id and each.severity != "info"]
    causes = joined_by_cause(sorted(own, key=lambda each: each.severity != "error"))
    if device.status != "failed" and is_faulty(report, device):
        status = Span("failed", BAD)
    else:
        words = f"{device.status}: {device.failure}" if device.failure else STATUS_WORDS.get(device.status)
        status = Span(words or device.status, STATUS_STYLES[device.status])
    findings = [
        each.finding for each in causes if not (device.failure and each.finding.stage in {"context", "queue"})
    ]
    rows = [
        (each.severity.capitalize(), Span(gist(each), BAD if each.severity == "error" else CAUTION))
        for each in findings[:SHOWN_FINDINGS]
    ]
    more = len(findings) - len(rows)
    return [("Status", status), *rows, *([("", Span(f"and {more} more", "dim"))] if more else [])]


def _type(device: Device) -> str:
    vendor, family = device.text("CL_DEVICE_VENDOR"), device.vendor_family or ""
    major, minor = device.compute_capability
    return _joined(
        [
            device.type_text,
            device.is_software and "imitated in software",
            vendor if family in vendor.lower() else f"{vendor} ({family})".strip(),
            major and f"compute capability {major}.{minor}",
            (version := device.text("CL_DEVICE_IP_VERSION_INTEL")) and f"IP version {version}",
        ]
    )


def _driver(device: Device) -> str:
    version, language = opencl_version_text(device), device.text("CL_DEVICE_OPENCL_C_VERSION").split()[:3]
    platform = f"{device.platform} {device.text('CL_DRIVER_VERSION')}".strip()
    return _joined([platform, version and f"OpenCL {version}", " ".join(language)])


def _compute(device: Device) -> str:
    units, clock = (
        device.integer("CL_DEVICE_MAX_COMPUTE_UNITS"),
        device.integer("CL_DEVICE_MAX_CLOCK_FREQUENCY"),
    )
    if not units or not clock:
        return count(units, "unit") if units else ""
    return (
        f"{count(units, 'unit')} at {clock} MHz, an estimated {rough_flops(estimated_flops(device))} in fp32"
    )


def rough_flops(rate: float) -> str:
    """Format an estimated rate with two significant digits."""
    rounded = float(f"{rate:.2g}")
    return f"{rounded / 1e12:g} TFLOP/s" if rounded >= 1e12 else f"{rounded / 1e9:g} GFLOP/s"


def _memory(device: Device) -> str:
    size, largest = (
        device.integer("CL_DEVICE_GLOBAL_MEM_SIZE"),
        device.integer("CL_DEVICE_MAX_MEM_ALLOC_SIZE"),
    )
    limit = limit_of(device, "read")
    return _joined(
        [
            size and format_size(size),
            largest and f"{format_size(largest)} in one buffer",
            limit and f"at most {format_figure(limit, 'B/s')}",
        ]
    )


def _work_groups(device: Device) -> str:
    size, local = device.integer("CL_DEVICE_MAX_WORK_GROUP_SIZE"), device.integer("CL_DEVICE_LOCAL_MEM_SIZE")
    multiple = next(filter(None, map(device.integer, GROUP_MULTIPLES)), 0)
    return _joined(
        [
            size and f"up to {count(size, 'item')}",
            multiple > 1 and f"best in {multiple}s",
            local and f"{format_size(local)} of local memory",
        ]
    )


def _health(device: Device) -> str:
    health = device.health
    return _joined(
        [
            health.text("temperature"),
            reading_text(health, "power"),
            health.memory_used is not None and f"{health.text('memory_used')} in use",
            health.processes and f"other processes: {health.processes}",
        ]
    )


def _place(device: Device) -> str:
    health = device.health
    link = health.pcie_max_width and f"up to {link_text(health.pcie_max_generation, health.pcie_max_width)}"
    return _joined([device.pci_address, link])
