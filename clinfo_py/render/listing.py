"""What `list` prints."""

from collections.abc import Iterator

from ..properties.records import opencl_version_text
from ..report import Device, Report
from ..units import count, format_size
from .blocks import BAD, Block, Canvas, Grid, RightAligned, Span, line
from .common import STATUS_STYLES, device_name, embedded_mark, platform_heading

HEADINGS = (
    "P:D",
    RightAligned("#"),
    "Name",
    "Vendor",
    "Type",
    "OpenCL",
    "Driver",
    RightAligned("Units"),
    RightAligned("Memory"),
    "Status",
)


def plain_view(report: Report) -> Iterator[Block]:
    """Yield the devices in the layout of `clinfo -l`."""
    for platform in report.platforms:
        yield line(f"Platform #{platform.index}: {platform.name}")
        for device in platform.devices:
            branch = "`--" if device is platform.devices[-1] else "+--"
            failure = (
                f" [failed: {device.failure or 'no context or queue'}]" if device.status == "failed" else ""
            )
            yield line(
                f" {branch} Device #{device.position[1]}: {device.name}{embedded_mark(device)}{failure}"
            )


def view(report: Report, canvas: Canvas) -> Iterator[Block]:
    # A row that would have to be folded reads better as two lines.
    fits = Grid(HEADINGS, [_row(device) for device in report.devices], 2).width <= (canvas.width or 1 << 30)
    for platform in report.platforms:
        yield platform_heading(platform)
        if not platform.devices:
            yield line(Span("no devices", "dim"), indent=2)
        elif fits:
            yield Grid(HEADINGS, [_row(device) for device in platform.devices], indent=2)
        for device in platform.devices:
            if not fits:
                yield from _two_lines(device)
            if device.failure:
                yield line(
                    Span(f"{device.id} {device.failure}", BAD if device.status == "failed" else ""), indent=4
                )


def _row(device: Device) -> list[Span | str]:
    memory = device.integer("CL_DEVICE_GLOBAL_MEM_SIZE")
    return [
        Span(device.id, "bold"),
        str(device.number),
        device_name(device),
        device.text("CL_DEVICE_VENDOR") or "?",
        "/".join(device.types) or "?",
        opencl_version_text(device) or device.text("CL_DEVICE_VERSION") or "?",
        device.text("CL_DRIVER_VERSION") or "?",
        str(device.integer("CL_DEVICE_MAX_COMPUTE_UNITS") or "?"),
        format_size(memory) if memory else "?",
        Span(device.status, STATUS_STYLES[device.status]),
    ]


def _two_lines(device: Device) -> Iterator[Block]:
    id, number, name, vendor, kind, version, driver, _, memory, status = _row(device)
    units = count(device.integer("CL_DEVICE_MAX_COMPUTE_UNITS"), "unit")
    yield line(id, "  ", name, "  ", status, indent=2)
    yield line(f"#{number}, {kind}, {units}, {memory}, OpenCL {version}", indent=len(device.id) + 4)
    yield line(f"{vendor}, driver {driver}", indent=len(device.id) + 4)
