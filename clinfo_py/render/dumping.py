"""What `dump` prints."""

from collections.abc import Iterator

from ..properties.query import short_name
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

Row = tuple[str, Span | str]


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
    for platform in report.platforms:
        yield platform_heading(platform)
        yield from _sections(
            {"": [row for rows in property_sections(platform).values() for row in rows]}, canvas
        )
        for device in platform.devices:
            sections = property_sections(device)
            if is_whole:
                sections = {"Summary": _derived(device), "Health": health_rows(device.health), **sections}
            yield line()
            yield device_heading(device)
            yield from _sections({**sections, "Image formats": image_format_rows(device)}, canvas)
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


def property_sections(owner: Device | Platform) -> dict[str, list[Row]]:
    cells: dict[str, Span | str] = {
        name: human_value(name, value) for name, value in owner.properties.items()
    }
    cells |= {name: Span(f"<error: {error}>", CAUTION) for name, error in owner.property_errors.items()}
    sections: dict[str, list[Row]] = {}
    for name, cell in in_table_order(cells).items():
        section = QUERIES_BY_NAME[name].section if name in QUERIES_BY_NAME else "Other"
        sections.setdefault(section, []).append((short_name(name), cell))
    return sections


def _derived(device: Device) -> list[Row]:
    advertised = {"fp16": "fp16", "fp64": "fp64", "OpenGL sharing advertised": "gl_sharing"}
    return [
        ("Status", f"{device.status} ({device.failure})" if device.failure else device.status),
        ("Vendor family", device.vendor_family or "unknown"),
        ("PCI address", device.pci_address or "none"),
        ("UUID", device.uuid or "none"),
        *((label, "yes" if feature in device.features else "no") for label, feature in advertised.items()),
    ]


def health_rows(health: Health) -> list[Row]:
    texts = ((row.label, reading_text(health, name)) for name, row in READINGS.items())
    return [(label, text) for label, text in texts if label and text]


def image_format_rows(device: Device) -> list[Row]:
    return [(kind, "; ".join(formats) or "none") for kind, formats in device.image_formats.items()]


def host_rows(report: Report) -> list[Row]:
    loader = [("Loader", loader_text(report.host.loader))] if report.host.loader else []
    return [*loader, *((f"${name}", value) for name, value in sorted(report.host.environment.items()))]
