"""The names that a requirement can use, and how each is read from a device."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from ..catalogue.benchmarks import BENCHMARKS
from ..errors import UsageError, suggestion
from ..host.libraries import POCL
from ..properties import query
from ..properties.derived import FEATURES, normalise_pci_address, normalise_uuid, unknown_features
from ..properties.query import KnownProperties
from ..properties.table import QUERIES_BY_NAME
from ..report import Device, Properties
from ..report.health import READINGS
from ..units import MIB
from . import value_types
from .value_types import ValueType

ALIASES = {
    "memory": "CL_DEVICE_GLOBAL_MEM_SIZE",
    "local_memory": "CL_DEVICE_LOCAL_MEM_SIZE",
    "compute_units": "CL_DEVICE_MAX_COMPUTE_UNITS",
    "clock": "CL_DEVICE_MAX_CLOCK_FREQUENCY",
    "driver": "CL_DRIVER_VERSION",
}
TYPES_BY_UNIT = {
    "B": value_types.size(1, MIB),
    "yes/no": value_types.TRUTH,
    "names": value_types.ITEMS,
}
HEALTH_TYPES = {
    name: TYPES_BY_UNIT.get(row.unit) or value_types.number(row.unit) for name, row in READINGS.items()
}
SMALLEST_SIZES = {
    "CL_DEVICE_GLOBAL_MEM_SIZE": MIB,
    "CL_DEVICE_MAX_MEM_ALLOC_SIZE": MIB,
    "CL_DEVICE_GLOBAL_FREE_MEMORY_AMD": MIB,
    "CL_DEVICE_LOCAL_MEM_SIZE": 1024,
    "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE": 1024,
}
NUMERIC_KINDS = (query.UINT, query.ULONG, query.SIZE, query.INTS, query.SIZES, query.POINTERS)


# What a fact gives where the report holds too little, or something that cannot be read.
UNKNOWN = object()


class WatchedProperties(dict[str, Any]):
    """Properties that note which of them are asked for."""

    def __init__(self, properties: Properties) -> None:
        super().__init__(properties)
        self.asked: set[str] = set()

    def get(self, name: str, default: Any = None) -> Any:
        self.asked.add(name)
        return super().get(name, default)


class Fact(NamedTuple):
    """Something that a requirement can name. `read` takes a device, and its and its platform's properties."""

    read: Callable[[Device, KnownProperties], object]
    kind: ValueType
    # The benchmark that gives it, or the feature that it stands for.
    test: str | None = None
    feature: str | None = None
    is_health: bool = False
    is_extension: bool = False

    def look_up(self, device: Device, platform: Properties) -> tuple[object, bool]:
        """Return the value or None, and whether that is certain.

        None is certain where the device cannot have the property, as an AMD card has no warp size.
        """
        properties = platform | device.properties
        watched = WatchedProperties(properties)
        value = self.read(device, watched)
        if value is None:
            is_untold = any(_is_untold(name, properties) for name in watched.asked)
            return None, bool(watched.asked) and not is_untold
        is_version = self.kind is value_types.VERSION
        if value is UNKNOWN or (is_version and not re.search(value_types.DOTTED, str(value))):
            return None, False
        return value, True


def _is_untold(name: str, properties: Properties) -> bool:
    """Return whether a property is absent although the device may have it."""
    if name in properties:
        return False
    watched = WatchedProperties(properties)
    return QUERIES_BY_NAME[name].applies(watched) or any(
        _is_untold(each, properties) for each in watched.asked
    )


def find_fact(name: str, *, is_quantity: bool) -> Fact:
    test = name.replace("_", "-")
    # fp64 and fp16 name both a feature and a benchmark.
    if test in BENCHMARKS and (is_quantity or name not in FEATURES):
        kind = value_types.figure(BENCHMARKS[test].unit)
        return Fact(lambda device, _: (each := device.measurements.get(test)) and each.figure, kind, test)
    if name in FEATURES:
        return Fact(partial(_has_feature, name), value_types.TRUTH, feature=name)
    if name in DERIVED:
        return DERIVED[name]
    if name in HEALTH_TYPES:
        return Fact(lambda device, _: getattr(device.health, name), HEALTH_TYPES[name], is_health=True)
    spellings = (ALIASES.get(name, ""), name.upper(), f"CL_DEVICE_{name.upper()}", f"CL_{name.upper()}")
    if known := next((QUERIES_BY_NAME[each] for each in spellings if each in QUERIES_BY_NAME), None):
        return Fact(lambda _, properties: properties.get(known.name), _kind_of(known))
    if re.match(r"cl(es)?_(?!device|platform|driver)[a-z0-9]+_\w", name):
        feature = name.removeprefix("cl_khr_")
        return Fact(partial(_has_extension, name), value_types.TRUTH, feature=feature, is_extension=True)
    hint = suggestion(query.short_name(name), NAMES)
    raise UsageError(f"{name} is no feature, extension, property, test or health value.{hint}")


def _has_feature(name: str, device: Device, properties: KnownProperties) -> object:
    return UNKNOWN if name in unknown_features(properties) else FEATURES[name](properties)


def _has_extension(name: str, device: Device, properties: KnownProperties) -> object:
    if "CL_DEVICE_EXTENSIONS" not in properties:
        return UNKNOWN
    return name in map(str.lower, query.strings(properties, "CL_DEVICE_EXTENSIONS"))


def _kind_of(known: query.Query) -> ValueType:
    if known.kind is query.BOOL:
        return value_types.TRUTH
    if known.unit in {"B", "KiB"}:
        return value_types.size(1024 if known.unit == "KiB" else 1, SMALLEST_SIZES.get(known.name, 0))
    if known.kind in NUMERIC_KINDS:
        return value_types.number(known.unit)
    if known.kind in (query.VERSION, query.INTEL_IP_VERSION) or (
        known.kind is query.TEXT and known.name.endswith("_VERSION")
    ):
        return value_types.VERSION
    if known.kind.names:
        return value_types.constants(known.kind.names.values())
    if known.kind is query.UUID:
        return value_types.identifier(normalise_uuid)
    if known.kind in {query.PCI_BUS_INFO, query.AMD_TOPOLOGY}:
        return value_types.identifier(normalise_pci_address)
    if known.name.endswith(("_EXTENSIONS", "_EXTENSIONS_WITH_VERSION")):
        return value_types.EXTENSIONS
    if known.kind is query.TEXT:
        return value_types.VENDOR_TEXT if known.name.endswith("_VENDOR") else value_types.TEXT
    return value_types.ITEMS


def _version_after(word: str, name: str) -> Fact:
    """Return the fact of the version that follows a word in a property's text."""

    def read(device: Device, properties: KnownProperties) -> str | None:
        found = re.search(rf"(?i)\b{word} ({value_types.DOTTED})", str(properties.get(name)))
        return found[1] if found else None

    return Fact(read, value_types.VERSION)


def _names(device: Device, properties: KnownProperties) -> object:
    """Return the device's name, and that of its board too, since AMD's driver names only the chip."""
    name, board = properties.get("CL_DEVICE_NAME"), device.text("CL_DEVICE_BOARD_NAME_AMD")
    return [name, board] if name and board and board != name else name


def _platform(device: Device, properties: KnownProperties) -> object:
    """Return the platform's name, with the one by which people know it if that is not part of it."""
    name = properties.get("CL_PLATFORM_NAME")
    if name == POCL:
        return f"{name} (PoCL)"
    if name == "AMD Accelerated Parallel Processing" and "HSA" in device.text("CL_DRIVER_VERSION"):
        return f"{name} (ROCm)"
    return name


def _opencl(device: Device, properties: KnownProperties) -> object:
    version = query.opencl_version(properties.get("CL_DEVICE_VERSION"))
    return f"{version[0]}.{version[1]}" if version else UNKNOWN


def _newest_opencl_c(device: Device, properties: KnownProperties) -> object:
    def newest(*texts: object) -> str:
        versions = (re.match(r"OpenCL C ([0-9]\.[0-9])", str(text)) for text in texts)
        return max((found[1] for found in versions if found), default="")

    stated = newest(properties.get("CL_DEVICE_OPENCL_C_VERSION"))
    if not query.since(3, 0)(properties):
        return stated or None
    # From OpenCL 3.0 on, that query usually says 1.2 whatever the compiler takes.
    listed = newest(*query.strings(properties, "CL_DEVICE_OPENCL_C_ALL_VERSIONS"))
    # clinfo's JSON gives every version the same key, so a tool that rewrites it keeps only one.
    return UNKNOWN if listed and listed < stated else listed or None


def _compute_capability(device: Device, properties: KnownProperties) -> str | None:
    parts = [
        query.integer(properties, f"CL_DEVICE_COMPUTE_CAPABILITY_{each}_NV") for each in ("MAJOR", "MINOR")
    ]
    return None if None in parts else f"{parts[0]}.{parts[1]}"


def _work_items_x(device: Device, properties: KnownProperties) -> object:
    sizes = properties.get("CL_DEVICE_MAX_WORK_ITEM_SIZES")
    return sizes[0] if isinstance(sizes, list) and sizes else None


DERIVED = {
    "name": Fact(_names, value_types.TEXT),
    "platform": Fact(_platform, value_types.PLATFORM),
    "version": Fact(_opencl, value_types.SHORT_VERSION),
    "version_text": Fact(lambda _, properties: properties.get("CL_DEVICE_VERSION"), value_types.TEXT),
    "opencl_c": Fact(_newest_opencl_c, value_types.SHORT_VERSION),
    "compute_capability": Fact(_compute_capability, value_types.SHORT_VERSION),
    "pocl_version": _version_after("PoCL", "CL_PLATFORM_VERSION"),
    "llvm_version": _version_after("LLVM", "CL_PLATFORM_VERSION"),
    "work_items_x": Fact(_work_items_x, value_types.number("")),
    "vendor": Fact(
        lambda device, _: (
            [each for each in (device.vendor_family, device.text("CL_DEVICE_VENDOR")) if each] or None
        ),
        value_types.VENDOR,
    ),
    "throttling": Fact(lambda device, _: device.health.throttling, value_types.THROTTLING, is_health=True),
    "uuid": Fact(lambda device, _: device.uuid, value_types.identifier(normalise_uuid)),
    "pci_address": Fact(lambda device, _: device.pci_address, value_types.identifier(normalise_pci_address)),
}
NAMES = sorted(
    {
        *ALIASES,
        *DERIVED,
        *FEATURES,
        *HEALTH_TYPES,
        *BENCHMARKS,
        *(query.short_name(name).lower() for name in QUERIES_BY_NAME),
    }
)
