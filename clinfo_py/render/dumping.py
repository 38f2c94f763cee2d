"""What `dump` prints."""

from collections.abc import Iterator

from ..properties.query import short_name, strings
from ..properties.records import in_table_order
from ..properties.table import QUERIES_BY_NAME
from ..report import Device, Health, Platform, Report
from ..report.health import READINGS
from .blocks import ACCENT, CAUTION, Block, Canvas, Field, Span, line
from .common import (
    device_heading,
    embedded_mark,
    human_value,
    loader_text,
    platform_heading,
    raw_value,
    reading_text,
)
from .listing import device_table
from .summary import device_summary

Row = tuple[str, Span | str]
# Each of these has a twin, whose name ends in _WITH_VERSION.
NAME_LISTS = ("CL_PLATFORM_EXTENSIONS", "CL_DEVICE_EXTENSIONS", "CL_DEVICE_BUILT_IN_KERNELS")
DEVICE_EXTENSIONS = ("CL_DEVICE_EXTENSIONS", "CL_DEVICE_EXTENSIONS_WITH_VERSION")
ANSWERS = {True: "yes", False: "no", None: "unknown"}
FIRST_VERSION = "1.0.0"


def plain_view(report: Report) -> Iterator[Block]:
    """Yield one line for each property, under its full name."""
    is_whole = report.coverage != "filtered"
    for platform in report.platforms:
        vendor, version = (platform.properties.get(f"CL_PLATFORM_{part}") for part in ("VENDOR", "VERSION"))
        yield _title(f"Platform {platform.index}:", vendor, platform.name, version)
        yield from _plain_properties(platform)
        for device in platform.devices:
            name = device.name + embedded_mark(device)
            yield _title(f"Device {device.position[1]}:", device.text("CL_DEVICE_VENDOR"), name)
            yield from _plain_properties(device)
            rows = [
                *(_derived(device) + health_rows(device.health) if is_whole else ()),
                *image_format_rows(device),
            ]
            yield from (line(f"{label}: ", value) for label, value in rows)
    yield from (line(f"{label}: ", value) for label, value in host_rows(report) if is_whole)


def _title(*words: object) -> Block:
    return line(" ".join(str(word) for word in words if word))


def _plain_properties(owner: Device | Platform) -> Iterator[Block]:
    values = {name: raw_value(value) for name, value in owner.properties.items()}
    errors = {name: f"<error: {error}>" for name, error in owner.property_errors.items()}
    return (line(f"{name}: {text}") for name, text in in_table_order(values | errors).items())


def view(report: Report, canvas: Canvas) -> Iterator[Block]:
    is_whole = report.coverage != "filtered"
    if is_whole and len(report.devices) > 1:
        yield device_table(report, canvas)
        yield line()
    first_with: dict[str, str] = {}
    for device in report.devices:
        yield device_heading(device)
        first = first_with.setdefault(repr([*map(device.properties.get, DEVICE_EXTENSIONS)]), device.id)
        sections = property_sections(device, same_extensions_as=first if first != device.id else "")
        if is_whole:
            summary = device_summary(report, device)
            width = max(len(label) for label, _ in summary)
            yield from (Field(label, value, width, indent=2) for label, value in summary)
            yield line()
            sections = {"Health": health_rows(device.health), **sections}
        yield from _sections({**sections, "Image formats": image_format_rows(device)}, canvas)
        yield line()
    for platform in report.platforms:
        if (rows := [row for rows in property_sections(platform).values() for row in rows]) or is_whole:
            yield platform_heading(platform)
            yield from _sections({"": rows}, canvas)
            yield line()
    if is_whole and (rows := host_rows(report)):
        yield line(Span("Host", "bold"))
        yield from _sections({"": rows}, canvas)


def _sections(sections: dict[str, list[Row]], canvas: Canvas) -> Iterator[Block]:
    longest = max((len(label) for rows in sections.values() for label, _ in rows), default=0)
    width = min(longest, (canvas.width or 200) * 2 // 5)
    for title, rows in sections.items():
        if rows and title:
            yield line(Span(title, ACCENT), indent=2)
        yield from (Field(label, value, width, indent=4) for label, value in rows)


def property_sections(owner: Device | Platform, same_extensions_as: str = "") -> dict[str, list[Row]]:
    """Return the properties by section, with no extension or built-in kernel twice.

    `same_extensions_as` is the id of a device whose extensions have been shown, and are this one's too.
    """
    cells: dict[str, Span | str] = {
        name: human_value(name, value) for name, value in owner.properties.items()
    }
    for name in NAME_LISTS:
        if strings(owner.properties, name):
            cells |= _names_once(owner, name)
    if same_extensions_as and strings(owner.properties, DEVICE_EXTENSIONS[0]):
        cells |= {name: f"the same as {same_extensions_as}" for name in DEVICE_EXTENSIONS if name in cells}
    cells |= {name: Span(f"<error: {error}>", CAUTION) for name, error in owner.property_errors.items()}
    sections: dict[str, list[Row]] = {}
    for name, cell in in_table_order(cells).items():
        section = QUERIES_BY_NAME[name].section if name in QUERIES_BY_NAME else "Other"
        sections.setdefault(section, []).append((short_name(name), cell))
    return sections


def _names_once(owner: Device | Platform, name: str) -> dict[str, str]:
    """Return the texts of a list of names and of its twin with versions, which then repeats no name."""
    twin = f"{name}_WITH_VERSION"
    versions = {
        item: version
        for item, _, version in (each.partition(" ") for each in strings(owner.properties, twin))
    }
    devices = owner.devices if isinstance(owner, Platform) else ()
    listed = {item for device in devices for item in strings(device.properties, DEVICE_EXTENSIONS[0])}
    items = dict.fromkeys([*strings(owner.properties, name), *versions])
    own = [
        item if versions.get(item, FIRST_VERSION) == FIRST_VERSION else f"{item}({versions[item]})"
        for item in items
        if item not in listed
    ]
    shared = [f"{len(items) - len(own)} that its devices list"] if len(own) < len(items) else []
    texts = {name: ", and ".join(filter(None, [" ".join(own), *shared]))}
    return texts | ({twin: f"{FIRST_VERSION}, unless given above"} if versions else {})


def _derived(device: Device) -> list[Row]:
    advertised = {"fp16": "fp16", "fp64": "fp64", "OpenGL sharing advertised": "gl_sharing"}
    return [
        ("Status", f"{device.status} ({device.failure})" if device.failure else device.status),
        ("Vendor family", device.vendor_family or "unknown"),
        ("PCI address", device.pci_address or "none"),
        ("UUID", device.uuid or "none"),
        *((label, ANSWERS[device.has_feature(feature)]) for label, feature in advertised.items()),
    ]


def health_rows(health: Health) -> list[Row]:
    texts = ((row.label, reading_text(health, name)) for name, row in READINGS.items())
    return [(label, text) for label, text in texts if label and text]


def image_format_rows(device: Device) -> list[Row]:
    return [(kind, "; ".join(formats) or "none") for kind, formats in device.image_formats.items()]


def host_rows(report: Report) -> list[Row]:
    loader = [("Loader", loader_text(report.host.loader))] if report.host.loader else []
    return [*loader, *((f"${name}", value) for name, value in sorted(report.host.environment.items()))]
