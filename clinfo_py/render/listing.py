"""What `list` prints."""

from collections.abc import Iterator, Sequence

from ..properties.records import opencl_version_text
from ..report import Device, Report
from ..report.identity import group_by_hardware
from ..units import format_size
from .blocks import BAD, CAUTION, Block, Canvas, Grid, RightAligned, Span, line, text_of
from .common import STATUS_STYLES, addresses_of_namesakes, device_name, embedded_mark

HEADINGS = (
    *("P:D", "Name", "PCI address", "Same card", "Type"),
    *(RightAligned("Units"), RightAligned("Memory")),
    *("OpenCL", "Driver", "Vendor", "Status"),
)
# The columns that a narrow terminal leaves to the table of platforms, in the order in which they go.
LESSER = ("Vendor", "Driver", "OpenCL", "Units")
USUAL_WIDTH = 80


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
    shown = device_table(report, canvas)
    if report.devices:
        yield shown
        yield line()
    yield from _platforms(report, shown.headings)
    failures: dict[tuple[str, str], list[str]] = {}
    for device in (each for each in report.devices if each.failure):
        failures.setdefault((device.status, str(device.failure)), []).append(device.id)
    for (status, failure), ids in failures.items():
        yield line(Span(f"{', '.join(ids)} {status}", BAD if status == "failed" else CAUTION), f": {failure}")


def device_table(report: Report, canvas: Canvas) -> Grid:
    """Return a row for each device, with as many columns as leave it one line."""
    grid = _whole_table(report)
    *others, last = LESSER
    narrow = grid.fitted(canvas, *others)
    narrowest = narrow.fitted(canvas, last)
    # The last of them stays if the names need lines of their own even without it.
    is_no_gain = narrowest.long_rows(canvas) == narrow.long_rows(canvas)
    return narrow if is_no_gain and (canvas.width or 0) >= USUAL_WIDTH else narrowest


def _platforms(report: Report, shown: Sequence[str]) -> Iterator[Block]:
    """Yield a line for each platform, with the columns that the devices' table had no room for."""
    whole = _whole_table(report)
    moved = [index for index, each in enumerate(whole.headings) if each not in shown]
    by_id = {device.id: row for device, row in zip(report.devices, whole.rows, strict=True)}
    rows = []
    for platform in report.platforms:
        lack = "" if platform.devices else ", no devices" + " in the capture" * report.may_lack_devices
        title = f"{platform.index}: {platform.name}{embedded_mark(platform)}{lack}"
        values = (
            dict.fromkeys(text_of(by_id[each.id][index]) for each in platform.devices) for index in moved
        )
        rows.append([title, *(", ".join(filter(None, each)) for each in values)])
    if moved:
        yield Grid(["Platform", *(str(whole.headings[index]) for index in moved)], rows, flowing=0)
    else:
        yield from (line(f"Platform {title}") for (title,) in rows)


def _whole_table(report: Report) -> Grid:
    addresses, twins = addresses_of_namesakes(report), _twins(report)
    rows = [_row(each, addresses.get(each.id, ""), twins.get(each.id, "")) for each in report.devices]
    return Grid(HEADINGS, rows, flowing=1).without_empty_columns()


def _twins(report: Report) -> dict[str, str]:
    """Return, for each entry of a card that is offered more than once, the ids of its other entries."""
    groups = group_by_hardware([each for each in report.with_unselected().devices if not each.is_cpu])
    return {
        device.id: " ".join(other.id for other in entries if other is not device)
        for entries in groups
        for device in entries
    }


def _row(device: Device, address: str, twins: str) -> list[Span | str]:
    memory = device.integer("CL_DEVICE_GLOBAL_MEM_SIZE")
    return [
        Span(device.id, "bold"),
        device_name(device),
        address,
        Span(twins and f"= {twins}", CAUTION),
        device.type_text,
        str(device.integer("CL_DEVICE_MAX_COMPUTE_UNITS") or ""),
        format_size(memory) if memory else "",
        opencl_version_text(device) or device.text("CL_DEVICE_VERSION"),
        device.text("CL_DRIVER_VERSION"),
        device.text("CL_DEVICE_VENDOR"),
        Span(device.status, STATUS_STYLES[device.status]),
    ]
