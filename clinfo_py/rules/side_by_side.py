"""The rows of `compare`. A value that a report lacks is never taken for a difference."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from msgspec.structs import replace

from ..catalogue.benchmarks import BENCHMARKS, title_of
from ..catalogue.cores import estimated_flops
from ..catalogue.features import FEATURE_TITLES, shown_features
from ..errors import UsageError
from ..properties.clinfo_values import SHORTENED_BY_RESAVING
from ..properties.clinfo_words import is_same_as_captured, shown_bits
from ..properties.query import short_name, strings
from ..properties.records import in_table_order
from ..properties.table import QUERIES_BY_NAME, VOLATILE
from ..report import Device, Measurement, Report, Value
from ..report.identity import UNNAMED
from ..report.reasons import is_faulty
from ..report.side_by_side import Cell, Column, Comparison, Row, Section
from ..units import format_size
from .property_filter import name_matches

EXTENSIONS = "CL_DEVICE_EXTENSIONS"
# fmt: off
MAIN_PROPERTIES: dict[Section, dict[str, str]] = {
    "device": {
        "CL_DEVICE_VENDOR": "Vendor",
        "CL_DEVICE_VERSION": "Version",
        "CL_DEVICE_OPENCL_C_VERSION": "Language",
        "CL_DRIVER_VERSION": "Driver",
    },
    "size": {
        "CL_DEVICE_MAX_COMPUTE_UNITS": "Compute units",
        "CL_DEVICE_MAX_CLOCK_FREQUENCY": "Clock",
        "CL_DEVICE_GLOBAL_MEM_SIZE": "Memory",
        "CL_DEVICE_GLOBAL_MEM_CACHE_SIZE": "Cache",
        "CL_DEVICE_LOCAL_MEM_SIZE": "Local memory",
    },
    "limits": {
        "CL_DEVICE_MAX_MEM_ALLOC_SIZE": "Largest buffer",
        "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE": "Constant buffer",
        "CL_DEVICE_MAX_WORK_GROUP_SIZE": "Work-group",
        "CL_DEVICE_MAX_WORK_ITEM_SIZES": "Work-item sizes",
        "CL_DEVICE_MAX_PARAMETER_SIZE": "Kernel arguments",
        "CL_DEVICE_IMAGE2D_MAX_WIDTH": "2D image width",
        "CL_DEVICE_IMAGE2D_MAX_HEIGHT": "2D image height",
        "CL_DEVICE_IMAGE3D_MAX_DEPTH": "3D image depth",
        "CL_DEVICE_ADDRESS_BITS": "Addresses",
    },
}
# These tell one card from another of its model, or only repeat another row. --prop still shows them.
UNCOMPARED = VOLATILE | {
    "CL_DEVICE_UUID_KHR", "CL_DRIVER_UUID_KHR", "CL_DEVICE_NODE_MASK_KHR", "CL_DEVICE_PCI_BUS_INFO_KHR",
    "CL_DEVICE_PCI_DOMAIN_ID_NV", "CL_DEVICE_PCI_BUS_ID_NV", "CL_DEVICE_PCI_SLOT_ID_NV",
    "CL_DEVICE_TOPOLOGY_AMD", "CL_DEVICE_NAME", "CL_DEVICE_TYPE",
    "CL_DEVICE_EXTENSIONS_WITH_VERSION", "CL_DEVICE_ILS_WITH_VERSION",
    "CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION",
}
# fmt: on
# What --prop can match.
ROW_NAMES = (*QUERIES_BY_NAME, *FEATURE_TITLES, *BENCHMARKS, "status", "estimated-flops")


class Entry(NamedTuple):
    """A device, and the report that it is from."""

    report: Report
    device: Device


def _status(entry: Entry) -> str | None:
    if is_faulty(entry.report, entry.device):
        return "failed"
    return None if entry.device.status == "unchecked" else entry.device.status


def _known(name: str) -> str | None:
    # A web page collapses the spaces in a name.
    return None if name == UNNAMED else " ".join(name.split())


def _estimate(entry: Entry) -> float | None:
    device = entry.device
    return (device.integer("CL_DEVICE_MAX_CLOCK_FREQUENCY") and estimated_flops(device)) or None


def side_by_side(
    columns: tuple[Column, ...], entries: Sequence[Entry], patterns: Sequence[str], *, all_rows: bool
) -> Comparison:
    """Return the rows that differ, or all, or those whose names match a pattern. One device has them all."""
    rows = list(rows_of(entries, with_uncompared=bool(patterns)))
    if patterns:
        named = [row for row in rows if any(name_matches(each, row.name) for each in patterns)]
        if not named:
            raise UsageError(
                f"--prop {', '.join(patterns)!r} matches nothing that is known of these devices."
            )
        return Comparison(columns, tuple(replace(row, label=_own_name(row)) for row in named))
    if all_rows or len(entries) == 1:
        return Comparison(columns, tuple(rows))
    equal = [row for row in rows if not row.differs]
    incomplete = sum(any(cell.value is None for cell in row.cells) for row in equal)
    return Comparison(columns, tuple(row for row in rows if row.differs), len(equal), incomplete)


def _own_name(row: Row) -> str:
    return short_name(row.name) if row.name.startswith("CL_") else row.label


def rows_of(entries: Sequence[Entry], *, with_uncompared: bool = False) -> Iterator[Row]:
    """Yield every row for which some device has a value, the important first."""

    def row(section: Section, name: str, label: str, read: Callable[[Entry], Value | None]) -> Row:
        return _row(section, name, label, map(read, entries))

    def main(section: Section) -> Iterator[Row]:
        return (_property_row(section, *each, entries) for each in MAIN_PROPERTIES[section].items())

    devices = [each.device for each in entries]
    features = list(map(shown_features, devices))
    shown = {EXTENSIONS, *(name for names in MAIN_PROPERTIES.values() for name in names)}
    others = in_table_order({name: None for each in devices for name in each.properties}).keys() - shown
    rows = [
        row("device", "name", "Name", lambda each: _known(each.device.name)),
        row("device", "status", "Status", _status),
        row("device", "type", "Type", lambda each: each.device.type_text or None),
        row("device", "platform", "Platform", lambda each: _known(each.device.platform)),
        *main("device"),
        *main("size"),
        _estimate_row(entries),
        *main("limits"),
        *(
            _row("features", name, title, (each[name] for each in features))
            for name, title in FEATURE_TITLES.items()
        ),
        *_figure_rows(devices),
        *_item_rows("extensions", EXTENSIONS, entries),
    ]
    for name in in_table_order(dict.fromkeys(others if with_uncompared else others - UNCOMPARED)):
        rows += _other_rows(name, entries)
    rows += [] if with_uncompared else _extension_versions(devices)
    return (each for each in rows if any(cell.value is not None for cell in each.cells))


def _row(
    section: Section, name: str, label: str, values: Iterable[Value | None], item: str = "", unit: str = ""
) -> Row:
    cells = tuple(map(Cell, values))
    return Row(section, name, label, _differ(cells), cells, item, unit)


def _differ(cells: Sequence[Cell]) -> bool:
    known = [cell.value for cell in cells if cell.value is not None]
    return any(each != known[0] for each in known)


def _estimate_row(entries: Sequence[Entry]) -> Row:
    row = _row("size", "estimated-flops", "Peak fp32, estimated", map(_estimate, entries), unit="FLOP/s")
    # Between devices of one size, it differs only where a capture does not tell how wide a unit is.
    sizes = {
        (
            each.device.name,
            *map(each.device.integer, ("CL_DEVICE_MAX_COMPUTE_UNITS", "CL_DEVICE_MAX_CLOCK_FREQUENCY")),
        )
        for each, cell in zip(entries, row.cells, strict=True)
        if cell.value
    }
    return replace(row, differs=row.differs and len(sizes) > 1)


def _property_row(section: Section, name: str, label: str, entries: Sequence[Entry]) -> Row:
    unit = QUERIES_BY_NAME[name].unit if name in QUERIES_BY_NAME else ""
    row = _row(section, name, label, (each.device.properties.get(name) for each in entries), unit=unit)
    if not row.differs:
        return row
    distinct = {
        (repr(device.properties[name]), device.captured_as): device
        for _, device in entries
        if name in device.properties
    }
    is_same = all(
        one.properties[name] == other.properties[name]
        or ((one.captured_as or other.captured_as) and is_same_as_captured(name, one, other))
        for one, other in combinations(distinct.values(), 2)
    )
    return replace(row, differs=not is_same)


def _other_rows(name: str, entries: Sequence[Entry]) -> Iterator[Row]:
    values = [each.device.properties[name] for each in entries if name in each.device.properties]
    if any(values) and all(
        isinstance(each, list) and all(isinstance(one, str) for one in each) for each in values
    ):
        yield from _item_rows("other", name, entries)
    else:
        yield _property_row("other", name, short_name(name), entries)


def _item_rows(section: Section, name: str, entries: Sequence[Entry]) -> Iterator[Row]:
    """Yield a row for each name in a property's lists."""
    values = (each.device.properties.get(name) for each in entries)
    lists = [set(map(str, each)) if isinstance(each, list) else None for each in values]
    for item in sorted({item for each in lists for item in each or ()}):
        has = (
            None if own is None or (item not in own and _may_drop(entry, name, item)) else item in own
            for own, entry in zip(lists, entries, strict=True)
        )
        yield _row(section, name, short_name(name), has, item)


def _may_drop(entry: Entry, name: str, item: str) -> bool:
    """Return whether a capture of clinfo's may lack an item of a list, although the device has it."""
    if not entry.device.captured_as or name not in QUERIES_BY_NAME:
        return False
    query = QUERIES_BY_NAME[name]
    mask = shown_bits(query, entry.device.captured_as)
    is_unshown = mask is not None and all(
        flag != item for bit, flag in query.kind.names.items() if bit & mask
    )
    return is_unshown or name in SHORTENED_BY_RESAVING


def _extension_versions(devices: Sequence[Device]) -> list[Row]:
    """Return a row for each extension that devices have in different versions."""
    name = f"{EXTENSIONS}_WITH_VERSION"
    versions = [
        dict(each.partition(" ")[::2] for each in strings(device.properties, name)) for device in devices
    ]
    extensions = sorted({item for each in versions for item in each})
    rows = (
        _row("other", name, f"{item} version", (each.get(item) for each in versions)) for item in extensions
    )
    return [row for row in rows if row.differs]


def _figure_rows(devices: Sequence[Device]) -> Iterator[Row]:
    for test in dict.fromkeys([*BENCHMARKS, *(test for each in devices for test in each.measurements)]):
        results = [each.measurements.get(test) for each in devices]
        if not (measured := [each for each in results if each and (each.figure or each.failed)]):
            continue
        unit = measured[0].unit
        figures = [each for each in measured if each.figure and each.unit == unit]
        cells = tuple(_figure_cell(each, figures) for each in results)
        yield Row(
            "figures", test, title_of(test), _differ(cells), cells, unit=unit, lower_is_better=unit == "s"
        )


def _figure_cell(own: Measurement | None, figures: Sequence[Measurement]) -> Cell:
    if own is None or not own.figure or own not in figures:
        return Cell("failed" if own and own.failed else None)
    first, values = figures[0], [each.figure or 0 for each in figures]
    best = min(values) if own.unit == "s" else max(values)
    is_small = own.limiting_size and not all(map(own.compares_with, figures)) and "cached" not in own.flags
    notes = (*own.flags, *([f"on {format_size(own.size or 0)}"] if is_small else []))
    ratio = min(own.figure / (first.figure or 1), 1e30) if len(figures) > 1 else None
    return Cell(own.figure, ratio, own.figure == best and len(set(values)) > 1, notes)
