"""Turns the bytes that a driver answered into a plain value."""

import struct
from collections.abc import Callable, Iterable, Mapping
from itertools import groupby

from . import names
from .query import DecodedValue, Query

IMAGE_TYPES: dict[str, int] = {
    "CL_MEM_OBJECT_IMAGE1D": 0x10F4,
    "CL_MEM_OBJECT_IMAGE1D_BUFFER": 0x10F6,
    "CL_MEM_OBJECT_IMAGE1D_ARRAY": 0x10F5,
    "CL_MEM_OBJECT_IMAGE2D": 0x10F1,
    "CL_MEM_OBJECT_IMAGE2D_ARRAY": 0x10F3,
    "CL_MEM_OBJECT_IMAGE3D": 0x10F2,
}
IMAGE_TYPES_SINCE_1_2: frozenset[str] = frozenset(IMAGE_TYPES) - {
    "CL_MEM_OBJECT_IMAGE2D",
    "CL_MEM_OBJECT_IMAGE3D",
}

_PADDING = " \t\r\n"
_AMD_TOPOLOGY_PCIE = 1


class MalformedReply(ValueError):
    """A reply whose size cannot be that of its type."""


def decode(query: Query, raw: bytes) -> DecodedValue:
    """The value of a reply. Raises MalformedReply and nothing else."""
    shape = query.kind.shape
    if shape in _NAMING_DECODERS:
        return _NAMING_DECODERS[shape](raw, query.kind.names)
    return _DECODERS[shape](raw)


def image_format(order: int, channel_type: int) -> str:
    return f"{enum_name(order, names.CHANNEL_ORDER)} {enum_name(channel_type, names.CHANNEL_TYPE)}"


def enum_name(value: int, known: Mapping[int, str]) -> str:
    return known.get(value) or hex(value)


def bit_names(value: int, known: Mapping[int, str]) -> list[str]:
    return [enum_name(1 << bit, known) for bit in range(value.bit_length()) if value >> bit & 1]


def version_text(packed: int) -> str:
    return f"{packed >> 22}.{packed >> 12 & 0x3FF}.{packed & 0xFFF}"


def name_versions(pairs: Iterable[tuple[str, int]]) -> list[str]:
    # Sorted, because clinfo saves these as a JSON object, whose order need not survive.
    return [f"{name} {version_text(packed)}" for name, packed in sorted(pairs)]


def queue_families(families: Iterable[tuple[str, int, int]]) -> list[str]:
    # Each family's capabilities are left out: clinfo saves its properties a second time in their
    # place, so no capture of an Intel GPU could ever equal a live report.
    return [
        " ".join([f"{name} x{count}", *bit_names(properties, names.QUEUE)])
        for name, count, properties in sorted(families)
    ]


def pci_text(domain: int, bus: int, device: int, function: int) -> str:
    # AMD keeps the bus in a signed char, which arrives sign-extended from 0x80 up.
    return f"{domain:04x}:{bus & 0xFF:02x}:{device & 0xFF:02x}.{function & 0xFF:x}"


def text(raw: bytes) -> str:
    return raw.partition(b"\0")[0].decode("utf-8", "backslashreplace").strip(_PADDING)


def _wrong_size(raw: bytes, expected: object) -> MalformedReply:
    return MalformedReply(f"{len(raw)} byte{'' if len(raw) == 1 else 's'} where {expected} were expected")


def _exactly(raw: bytes, size: int) -> bytes:
    if len(raw) != size:
        raise _wrong_size(raw, size)
    return raw


def _fields(raw: bytes, layout: str) -> tuple[int, ...]:
    return struct.unpack(layout, _exactly(raw, struct.calcsize(layout)))


def _whole_items(raw: bytes, item_size: int) -> bytes:
    if len(raw) % item_size:
        raise _wrong_size(raw, f"items of {item_size}")
    return raw


def _array(raw: bytes, item: str) -> list[int]:
    return [value for (value,) in struct.iter_unpack(item, _whole_items(raw, struct.calcsize(item)))]


def _uint(raw: bytes) -> int:
    return _fields(raw, "I")[0]


def _either_width(raw: bytes) -> int:
    if len(raw) not in (4, 8):
        raise _wrong_size(raw, "4 or 8")
    return _fields(raw, "I" if len(raw) == 4 else "Q")[0]


def _semicolon_list(raw: bytes) -> list[str]:
    items = (item.strip(_PADDING) for item in text(raw).split(";"))
    return [item for item in items if item]


def _name_versions(raw: bytes) -> list[str]:
    records = struct.iter_unpack("I64s", _whole_items(raw, 68))
    return name_versions((text(name), packed) for packed, name in records)


def _queue_families(raw: bytes) -> list[str]:
    records = struct.iter_unpack("QQI64s4x", _whole_items(raw, 88))
    return queue_families((text(name), count, properties) for properties, _, count, name in records)


def _uuid(raw: bytes) -> str:
    digits = _exactly(raw, 16).hex()
    return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"


def _luid(raw: bytes) -> str:
    digits = _exactly(raw, 8).hex()
    return f"{digits[:4]}-{digits[4:]}"


def _amd_topology(raw: bytes) -> str:
    topology, bus, device, function = _fields(raw, "I17x3B")
    return pci_text(0, bus, device, function) if topology == _AMD_TOPOLOGY_PCIE else ""


def _dot_product_flags(raw: bytes) -> list[str]:
    return [name for name, flag in zip(names.DOT_PRODUCT_FLAGS, _fields(raw, "6I"), strict=True) if flag]


def _interop_groups(raw: bytes) -> list[str]:
    runs = groupby(_array(raw, "I"), key=bool)
    return [" ".join(enum_name(value, names.INTEROP) for value in run) for nonzero, run in runs if nonzero]


def _enum_names(values: list[int], known: Mapping[int, str]) -> list[str]:
    # A zero ends such a list, or stands alone for "none".
    return [enum_name(value, known) for value in values if value]


def _bits_array(raw: bytes, known: Mapping[int, str]) -> list[str]:
    # An unsupported entry keeps its place, since the index is what a program passes to the driver.
    return [" ".join(bit_names(value, known)) or "CL_NONE" for value in _array(raw, "Q")]


_DECODERS: dict[str, Callable[[bytes], DecodedValue]] = {
    "bool": lambda raw: bool(_uint(raw)),
    "uint": _uint,
    "ulong": lambda raw: _fields(raw, "Q")[0],
    "size": _either_width,
    "ints": lambda raw: _array(raw, "i"),
    "sizes": lambda raw: _array(raw, "N"),
    "text": text,
    "words": lambda raw: text(raw).split(),
    "semicolon_list": _semicolon_list,
    "version": lambda raw: version_text(_uint(raw)),
    "name_versions": _name_versions,
    "uuid": _uuid,
    "luid": _luid,
    "pci_bus_info": lambda raw: pci_text(*_fields(raw, "4I")),
    "amd_topology": _amd_topology,
    # Addresses differ in every process; only their presence and number say something lasting.
    "handle": lambda raw: "non-null" if _either_width(raw) else "null",
    "pointers": lambda raw: len(_array(raw, "P")),
    "dot_product_flags": _dot_product_flags,
    "queue_families": _queue_families,
    "interop_groups": _interop_groups,
}

_NAMING_DECODERS: dict[str, Callable[[bytes, Mapping[int, str]], DecodedValue]] = {
    "bits": lambda raw, known: bit_names(_either_width(raw), known),
    "bits_array": _bits_array,
    "enum": lambda raw, known: enum_name(_uint(raw), known),
    "enums": lambda raw, known: _enum_names(_array(raw, "I"), known),
    "wide_enums": lambda raw, known: _enum_names(_array(raw, "N"), known),
}
