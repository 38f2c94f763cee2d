"""Parses --require: a name such as fp64, or a comparison such as memory>=8GiB."""

import re
from collections.abc import Callable
from typing import NamedTuple

from ..catalogue.benchmarks import BENCHMARKS
from ..errors import UsageError, suggestion
from ..properties import query
from ..properties.derived import FEATURES, normalise_pci_address, normalise_uuid
from ..properties.records import opencl_version_text
from ..properties.table import QUERIES_BY_NAME
from ..report import Device, Properties
from ..report.health import READINGS
from . import comparisons
from .comparisons import ValueType

LONGEST = 500
ALIASES = {
    "memory": "CL_DEVICE_GLOBAL_MEM_SIZE",
    "local_memory": "CL_DEVICE_LOCAL_MEM_SIZE",
    "compute_units": "CL_DEVICE_MAX_COMPUTE_UNITS",
    "clock": "CL_DEVICE_MAX_CLOCK_FREQUENCY",
    "driver": "CL_DRIVER_VERSION",
    "platform": "CL_PLATFORM_NAME",
}
TYPES_BY_UNIT = {
    "B": comparisons.size(1, is_large=True),
    "yes/no": comparisons.TRUTH,
    "names": comparisons.ITEMS,
}
HEALTH_TYPES = {
    name: TYPES_BY_UNIT.get(row.unit) or comparisons.number(row.unit) for name, row in READINGS.items()
}
LARGE_SIZES = {
    "CL_DEVICE_GLOBAL_MEM_SIZE",
    "CL_DEVICE_MAX_MEM_ALLOC_SIZE",
    "CL_DEVICE_GLOBAL_FREE_MEMORY_AMD",
}
NUMERIC_KINDS = (query.UINT, query.ULONG, query.SIZE, query.INTS, query.SIZES, query.POINTERS)


class Fact(NamedTuple):
    """Something that a requirement can name. `read` takes a device and its platform's properties."""

    read: Callable[[Device, Properties], object]
    kind: ValueType
    # The benchmark that gives it, or the feature that it stands for.
    test: str | None = None
    feature: str | None = None


class Requirement(NamedTuple):
    text: str
    fact: Fact
    holds: Callable[[object], bool]

    def shortfall(self, device: Device, platform: Properties) -> str | None:
        """Return None if the device meets it, and otherwise what was found. An unknown value never does."""
        value = self.fact.read(device, platform)
        if value is None:
            measurement = device.measurements.get(self.fact.test or "")
            return (
                f"no figure ({measurement.reason})" if measurement and measurement.reason else "no such value"
            )
        return None if self.holds(value) else self.fact.kind.show(value)


def parse_requirement(text: str) -> Requirement:
    if len(text) > LONGEST:
        raise UsageError(f"--require takes at most {LONGEST} characters.")
    spelt = text.replace("\N{GREATER-THAN OR EQUAL TO}", ">=").replace("\N{LESS-THAN OR EQUAL TO}", "<=")
    found = re.fullmatch(
        r"([\w-]+)\s*(?:(>=|<=|==|!=|=|>|<)\s*([^\s<>=].*))?", spelt.strip(), re.ASCII | re.DOTALL
    )
    if not found:
        raise UsageError(
            f"--require {text!r} is neither a name (fp64) nor a comparison (memory>=8GiB) "
            "with >=, <=, >, <, = or !=. For several, repeat the option."
        )
    name, operator, wanted = found[1].lower().replace("-", "_"), found[2], found[3] or ""
    try:
        fact = _fact(
            name, is_quantity=bool(operator) and wanted.strip("'\"").lower() not in comparisons.TRUTHS
        )
        if not operator and fact.kind.compare is not comparisons.TRUTH.compare:
            raise UsageError(
                f"{name} needs a comparison, as in '{name}{fact.kind.example}'. Quote it for the shell."
            )
        holds = fact.kind.compare((operator or "=").replace("==", "="), wanted if operator else "true")
    except UsageError as error:
        raise UsageError(f"--require {text!r}: {error}") from None
    return Requirement(text.strip(), fact, holds)


def _fact(name: str, *, is_quantity: bool) -> Fact:
    test = name.replace("_", "-")
    # fp64 and fp16 name both a feature and a benchmark.
    if test in BENCHMARKS and (is_quantity or name not in FEATURES):
        kind = comparisons.figure(BENCHMARKS[test].unit)
        return Fact(lambda device, _: (each := device.measurements.get(test)) and each.figure, kind, test)
    if name in FEATURES:
        return Fact(
            lambda device, platform: FEATURES[name](device.properties), comparisons.TRUTH, feature=name
        )
    if name in DERIVED:
        return DERIVED[name]
    if name in HEALTH_TYPES:
        return Fact(lambda device, _: getattr(device.health, name), HEALTH_TYPES[name])
    spellings = (ALIASES.get(name, ""), name.upper(), f"CL_DEVICE_{name.upper()}", f"CL_{name.upper()}")
    if known := next((QUERIES_BY_NAME[each] for each in spellings if each in QUERIES_BY_NAME), None):
        return Fact(lambda device, platform: (platform | device.properties).get(known.name), _kind_of(known))
    if re.match(r"cl(es)?_(?!device|platform|driver)[a-z0-9]+_\w", name):
        return Fact(
            lambda device, platform: _has_extension(name, device, platform),
            comparisons.TRUTH,
            feature=name.removeprefix("cl_khr_"),
        )
    hint = suggestion(query.short_name(name), NAMES)
    raise UsageError(f"{name} is no feature, extension, property, test or health value.{hint}")


def _has_extension(name: str, device: Device, platform: Properties) -> bool | None:
    if "CL_DEVICE_EXTENSIONS" not in device.properties:
        return None
    return name in {each.lower() for each in query.strings(device.properties, "CL_DEVICE_EXTENSIONS")}


def _kind_of(known: query.Query) -> ValueType:
    if known.kind is query.BOOL:
        return comparisons.TRUTH
    if known.unit in {"B", "KiB"}:
        return comparisons.size(1024 if known.unit == "KiB" else 1, is_large=known.name in LARGE_SIZES)
    if known.kind in NUMERIC_KINDS:
        return comparisons.number(known.unit)
    if known.kind is query.VERSION or (known.kind is query.TEXT and known.name.endswith("_VERSION")):
        return comparisons.VERSION
    if known.kind.names:
        return comparisons.constants(known.kind.names.values())
    if known.kind is query.UUID:
        return comparisons.identifier(normalise_uuid)
    if known.kind in {query.PCI_BUS_INFO, query.AMD_TOPOLOGY}:
        return comparisons.identifier(normalise_pci_address)
    if known.name.endswith(("_EXTENSIONS", "_EXTENSIONS_WITH_VERSION")):
        return comparisons.EXTENSIONS
    if known.kind is query.TEXT:
        return comparisons.VENDOR_TEXT if known.name.endswith("_VENDOR") else comparisons.TEXT
    return comparisons.ITEMS


DERIVED = {
    "version": Fact(lambda device, _: opencl_version_text(device) or None, comparisons.VERSION),
    "vendor": Fact(
        lambda device, _: (
            [each for each in (device.vendor_family, device.text("CL_DEVICE_VENDOR")) if each] or None
        ),
        comparisons.VENDOR,
    ),
    "throttling": Fact(lambda device, _: device.health.throttling, comparisons.THROTTLING),
    "uuid": Fact(lambda device, _: device.uuid, comparisons.identifier(normalise_uuid)),
    "pci_address": Fact(lambda device, _: device.pci_address, comparisons.identifier(normalise_pci_address)),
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
