"""The vocabulary of the property table: a query, the kind of its reply, and when it applies."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

DecodedValue = bool | int | str | list[int] | list[str]
KnownProperties = Mapping[str, object]
Condition = Callable[[KnownProperties], bool]

ASSUMED_VERSION = (1, 2)


class ReplyType:
    """The shape of a reply, with the names of its bits or values where it has any."""

    __slots__ = ("names", "shape")

    def __init__(self, shape: str, names: Mapping[int, str] | None = None) -> None:
        self.shape = shape
        self.names = names or {}

    def __repr__(self) -> str:
        return f"ReplyType({self.shape!r})"


BOOL = ReplyType("bool")
UINT = ReplyType("uint")
ULONG = ReplyType("ulong")
SIZE = ReplyType("size")
INTS = ReplyType("ints")
SIZES = ReplyType("sizes")
TEXT = ReplyType("text")
WORDS = ReplyType("words")
SEMICOLON_LIST = ReplyType("semicolon_list")
VERSION = ReplyType("version")
INTEL_IP_VERSION = ReplyType("intel_ip_version")
NAME_VERSIONS = ReplyType("name_versions")
UUID = ReplyType("uuid")
LUID = ReplyType("luid")
PCI_BUS_INFO = ReplyType("pci_bus_info")
AMD_TOPOLOGY = ReplyType("amd_topology")
HANDLE = ReplyType("handle")
POINTERS = ReplyType("pointers")
DOT_PRODUCT_FLAGS = ReplyType("dot_product_flags")
QUEUE_FAMILIES = ReplyType("queue_families")
INTEROP_GROUPS = ReplyType("interop_groups")


def bits(names: Mapping[int, str]) -> ReplyType:
    return ReplyType("bits", names)


def bits_array(names: Mapping[int, str]) -> ReplyType:
    return ReplyType("bits_array", names)


def enum(names: Mapping[int, str]) -> ReplyType:
    return ReplyType("enum", names)


def enums(names: Mapping[int, str]) -> ReplyType:
    return ReplyType("enums", names)


def wide_enums(names: Mapping[int, str]) -> ReplyType:
    """An array of pointer-sized constants, as partition properties are."""
    return ReplyType("wide_enums", names)


class Labels(NamedTuple):
    """What stands before a property's value in clinfo's text, and in that of AMD's own clinfo.

    In the label of a list that takes a line for each item, [] stands for the item's index.
    """

    text: tuple[str, ...] = ()
    amd: tuple[str, ...] = ()


def labels(*text: str, amd: str | tuple[str, ...] = ()) -> Labels:
    return Labels(text, (amd,) if isinstance(amd, str) else amd)


class Query(NamedTuple):
    """One clGetPlatformInfo or clGetDeviceInfo parameter.

    `unit` belongs to an integer, or to each integer of a list. It is "" (a plain number), "B",
    "KiB", "bit", "px", "MHz", "ns", "degC", "hex" (an identifier or mask, best shown in
    hexadecimal) or "entries" (the length of a list of pointers).

    `applies` receives the properties decoded so far: for a device, its platform's and its own.
    """

    name: str
    id: int
    kind: ReplyType
    section: str
    unit: str
    applies: Condition
    labels: Labels = Labels()


def short_name(name: str) -> str:
    """The MAX_COMPUTE_UNITS in CL_DEVICE_MAX_COMPUTE_UNITS, however that is written."""
    return re.sub(r"^(cl[-_])?(device[-_])?", "", name, flags=re.IGNORECASE)


def opencl_version(text: object) -> tuple[int, int] | None:
    """The (3, 0) in "OpenCL 3.0 CUDA"."""
    found = re.match(r"\s*OpenCL\s*([0-9]{1,4})\.([0-9]{1,4})", text) if isinstance(text, str) else None
    return (int(found[1]), int(found[2])) if found else None


def strings(properties: KnownProperties, name: str) -> list[str]:
    """The strings in a list-valued property; none if it is missing or is something else."""
    value = properties.get(name)
    return [item for item in value if isinstance(item, str)] if isinstance(value, list | tuple) else []


def integer(properties: KnownProperties, name: str) -> int | None:
    value = properties.get(name)
    return value if type(value) is int else None


def always(properties: KnownProperties) -> bool:
    return True


def either(*conditions: Condition) -> Condition:
    return lambda p: any(condition(p) for condition in conditions)


def both(first: Condition, second: Condition) -> Condition:
    return lambda p: first(p) and second(p)


def since(major: int, minor: int) -> Condition:
    return _version_at_least("CL_DEVICE_VERSION", (major, minor))


def before(major: int, minor: int) -> Condition:
    reached = since(major, minor)
    return lambda p: not reached(p)


def platform_since(major: int, minor: int) -> Condition:
    return _version_at_least("CL_PLATFORM_VERSION", (major, minor))


def extension(*names: str) -> Condition:
    """The device advertises any of these extensions."""
    return contains("CL_DEVICE_EXTENSIONS", *names)


def extension_since(name: str, *version: int) -> Condition:
    def holds(properties: KnownProperties) -> bool:
        for entry in strings(properties, "CL_DEVICE_EXTENSIONS_WITH_VERSION"):
            if entry.startswith(f"{name} "):
                return tuple(map(int, re.findall("[0-9]{1,4}", entry[len(name) :]))) >= version
        return False

    return holds


def platform_extension(name: str) -> Condition:
    """The platform advertises this extension, or one that builds on it and so extends its name."""
    return lambda p: any(offered.startswith(name) for offered in strings(p, "CL_PLATFORM_EXTENSIONS"))


def contains(name: str, *wanted: str) -> Condition:
    def holds(properties: KnownProperties) -> bool:
        value = properties.get(name)
        return isinstance(value, list | tuple) and any(item in value for item in wanted)

    return holds


def is_true(name: str) -> Condition:
    return lambda p: p.get(name) is True


def is_not(name: str, value: str) -> Condition:
    return lambda p: p.get(name) != value


def is_positive(name: str) -> Condition:
    return lambda p: (integer(p, name) or 0) > 0


def has_any(name: str) -> Condition:
    return lambda p: bool(strings(p, name))


def _version_at_least(name: str, version: tuple[int, int]) -> Condition:
    return lambda p: (opencl_version(p.get(name)) or ASSUMED_VERSION) >= version
