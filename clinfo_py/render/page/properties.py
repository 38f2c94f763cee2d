"""The page's tables of properties. Devices of one model share a table, so that 64 cards are not 64 tables."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...properties.query import short_name
from ...report import Device, Platform, Report
from ..blocks import Span
from ..dumping import health_rows, image_format_rows, property_sections

Cell = Span | str


class Property(NamedTuple):
    """Each value with the ids of the devices that have it, which are left out if all do."""

    name: str
    values: Sequence[tuple[str, Cell]]


class PropertyTable(NamedTuple):
    title: str
    owners: str
    sections: dict[str, list[Property]]


def property_tables(report: Report) -> Iterator[PropertyTable]:
    for platform in report.platforms:
        models: dict[str, list[Device]] = {}
        for device in platform.devices:
            models.setdefault(device.full_name, []).append(device)
        for name, devices in models.items():
            yield PropertyTable(name, ", ".join(each.id for each in devices), _merged(devices))
        yield PropertyTable(platform.name, f"platform {platform.index}", _merged([platform]))


def _sections(owner: Device | Platform) -> dict[str, list[tuple[str, Cell]]]:
    """Return the sections of `dump`, with each property under its full name, which is what people search."""
    names = {short_name(name): name for name in (*owner.properties, *owner.property_errors)}
    sections = {
        title: [(names.get(label, label), cell) for label, cell in rows]
        for title, rows in property_sections(owner).items()
    }
    if isinstance(owner, Platform):
        return sections
    return {"Health": health_rows(owner.health), **sections, "Image formats": image_format_rows(owner)}


def _merged(owners: Sequence[Device | Platform]) -> dict[str, list[Property]]:
    holders: dict[str, dict[str, dict[Cell, list[str]]]] = {}
    for owner in owners:
        for title, rows in _sections(owner).items():
            for name, cell in rows:
                holders.setdefault(title, {}).setdefault(name, {}).setdefault(cell, []).append(owner.id)
    return {
        title: [
            Property(
                name,
                [("" if len(ids) == len(owners) else ", ".join(ids), cell) for cell, ids in cells.items()],
            )
            for name, cells in rows.items()
        ]
        for title, rows in holders.items()
    }
