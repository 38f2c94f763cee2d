"""The rows of `compare`. A value that a report lacks is never taken for a difference."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ..catalogue.benchmarks import BENCHMARKS, title_of
from ..catalogue.features import EXTENSIONS, SHOWN_FEATURES, has_feature
from ..catalogue.peaks import estimated_flops
from ..properties.clinfo_values import SHORTENED_BY_RESAVING
from ..properties.query import short_name
from ..properties.records import in_table_order
from ..properties.table import QUERIES_BY_NAME, VOLATILE
from ..report import Device, Measurement, Report, Value
from ..report.side_by_side import Cell, Row, Section
from ..units import format_size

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
    "CL_DEVICE_TOPOLOGY_AMD", "CL_DEVICE_NAME", "CL_DEVICE_BOARD_NAME_AMD", "CL_DEVICE_TYPE",
    "CL_DEVICE_ILS_WITH_VERSION", "CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION",
}
# fmt: on


class Entry(NamedTuple):
    """A device, and the report that it is from."""

    report: Report
    device: Device


def _status(entry: Entry) -> str | None:
    if not entry.report.works(entry.device):
        return "failed"
    return None if entry.device.status == "unchecked" else entry.device.status


def _estimate(entry: Entry) -> float | None:
    return (entry.device.integer("CL_DEVICE_MAX_CLOCK_FREQUENCY") and estimated_flops(entry.device)) or None


def rows_of(entries: Sequence[Entry], *, with_uncompared: bool = False) -> Iterator[Row]:
    """Yield every row for which some device has a value, the important first."""

    def row(section: Section, name: str, label: str, read: Callable[[Entry], Value | None]) -> Row:
        return _row(section, name, label, map(read, entries))

    def main(section: Section) -> Iterator[Row]:
        return (_property_row(section, *each, entries) for each in MAIN_PROPERTIES[section].items())

    devices = [each.device for each in entries]
    shown = {EXTENSIONS, *(name for names in MAIN_PROPERTIES.values() for name in names)}
    others = in_table_order({name: None for each in devices for name in each.properties}).keys() - shown
    rows = [
        row("device", "name", "Name", lambda each: each.device.full_name),
        row("device", "status", "Status", _status),
        row("device", "type", "Type", lambda each: "/".join(each.device.types).upper() or None),
        row("device", "platform", "Platform", lambda each: each.device.platform),
        *main("device"),
        *main("size"),
        _row("size", "estimated-flops", "Peak fp32, estimated", map(_estimate, entries), unit="FLOP/s"),
        *main("limits"),
        *(_feature_row(name, devices) for name in SHOWN_FEATURES),
        *_figure_rows(devices),
        *_item_rows("extensions", EXTENSIONS, entries),
    ]
    for name in in_table_order(dict.fromkeys(others if with_uncompared else others - UNCOMPARED)):
        rows += _other_rows(name, entries)
    return (each for each in rows if any(cell.value is not None for cell in each.cells))


def _row(
    section: Section, name: str, label: str, values: Iterable[Value | None], item: str = "", unit: str = ""
) -> Row:
    cells = tuple(map(Cell, values))
    return Row(section, name, label, _differ(cells), cells, item, unit)


def _differ(cells: Sequence[Cell]) -> bool:
    known = [cell.value for cell in cells if cell.value is not None]
    return any(each != known[0] for each in known)


def _property_row(section: Section, name: str, label: str, entries: Sequence[Entry]) -> Row:
    unit = QUERIES_BY_NAME[name].unit if name in QUERIES_BY_NAME else ""
    return _row(section, name, label, (each.device.properties.get(name) for each in entries), unit=unit)


def _feature_row(name: str, devices: Sequence[Device]) -> Row:
    return _row("features", name, SHOWN_FEATURES[name].title, (has_feature(each, name) for each in devices))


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
    may_be_short = [name in SHORTENED_BY_RESAVING and each.report.coverage == "clinfo" for each in entries]
    for item in sorted({item for each in lists for item in each or ()}):
        has = [
            None if own is None or (is_short and item not in own) else item in own
            for own, is_short in zip(lists, may_be_short, strict=True)
        ]
        yield _row(section, name, short_name(name), has, item)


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
    ratio = own.figure / (first.figure or 1) if len(figures) > 1 else None
    return Cell(own.figure, ratio, own.figure == best and len(set(values)) > 1, notes)
