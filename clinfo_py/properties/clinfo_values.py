"""Reads the values in `clinfo --json` as `decode` would have given them for the same device."""

import re
from collections.abc import Callable, Mapping
from typing import TypeVar

from .decode import (
    bit_names,
    decode,
    enum_name,
    intel_ip_version_text,
    name_versions,
    pci_text,
    queue_families,
    text,
    version_text,
)
from .query import DecodedValue, Query
from .status_codes import error_name
from .table import QUERIES_BY_NAME

_T = TypeVar("_T")

# clinfo writes these as objects that repeat one key. A tool that re-saves the file keeps only the
# last entry, so from such a file they hold one of the device's versions, not all.
SHORTENED_BY_RESAVING = frozenset({"CL_DEVICE_OPENCL_C_ALL_VERSIONS", "CL_DEVICE_ILS_WITH_VERSION"})

_ONLY_WITH_VALID_LUID = ("CL_DEVICE_LUID_KHR", "CL_DEVICE_NODE_MASK_KHR")
MISSPELT = {
    "CL_DEVICE_PARTITION_BY_NAMES_INTEL_EXT": "CL_DEVICE_PARTITION_BY_NAMES_EXT",
    "CL_EGL_DISPALY_KHR": "CL_EGL_DISPLAY_KHR",
}


class _Unreadable(Exception):
    """A value that clinfo would not have written for its query."""


def from_clinfo(entries: Mapping[str, object]) -> tuple[dict[str, object], dict[str, str]]:
    """The properties and the property errors of one platform or device, in the table's order."""
    dropped = () if entries.get("CL_DEVICE_LUID_VALID_KHR") is True else _ONLY_WITH_VALID_LUID
    known = [name for name in QUERIES_BY_NAME if name in entries]
    unknown = sorted(entries.keys() - QUERIES_BY_NAME.keys())

    properties: dict[str, object] = {}
    errors: dict[str, str] = {}
    for name in known + unknown:
        if name in dropped:
            continue
        saved = entries[name]
        if error := error_in(saved):
            errors[name] = error
        elif query := QUERIES_BY_NAME.get(name):
            try:
                properties[name] = _READERS.get(query.kind.shape, _unreadable)(saved, query)
            except _Unreadable:
                errors[name] = "unreadable in clinfo's output"
        else:
            properties[name] = saved
    return properties, errors


def is_readable(query: Query, saved: object) -> bool:
    """Return whether clinfo could have written this value for the query."""
    try:
        _READERS.get(query.kind.shape, _unreadable)(saved, query)
    except _Unreadable:
        return False
    return True


def keep_duplicates(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """An `object_pairs_hook` for `json.loads` that gathers the versions of one name into a list.

    Any other repeated key keeps its last value, as it does without the hook.
    """
    merged = dict(pairs)
    if len(merged) == len(pairs) or not all(isinstance(v, dict) and "version" in v for _, v in pairs):
        return merged
    versions: dict[str, list[object]] = {}
    for name, version in pairs:
        versions.setdefault(name, []).append(version)
    return {name: found if len(found) > 1 else found[0] for name, found in versions.items()}


def error_in(saved: object) -> str | None:
    """Return the error that clinfo wrote in place of a value, if it did."""
    if not (isinstance(saved, str) and saved.startswith("<")):
        return None
    if found := re.search(r" : error (-?[0-9]{1,10})>$", saved):
        return error_name(int(found[1]))
    if found := re.search(r" : size mismatch \(requested ([0-9]+), we offer ([0-9]+)\)>$", saved):
        return f"{found[1]} bytes where {found[2]} were expected"
    return None


def _unreadable(saved: object, query: Query) -> DecodedValue:
    raise _Unreadable


def _expect(wanted: type[_T], saved: object) -> _T:
    if not isinstance(saved, wanted):
        raise _Unreadable
    return saved


def _integer(saved: object, lowest: int = 0) -> int:
    if type(saved) is not int or not lowest <= saved < 1 << 64:
        raise _Unreadable
    return saved


def _raw(saved: object) -> int:
    fields = _expect(dict, saved)
    # A device's versions have spaces inside the key's quotes.
    return _integer(fields.get("raw", fields.get(" raw ")))


def _bytes(saved: object) -> bytes:
    # JSON can spell a lone surrogate, which UTF-8 cannot.
    return _expect(str, saved).encode("utf-8", "backslashreplace")


def _text(saved: object, query: Query) -> DecodedValue:
    return decode(query, _bytes(saved))


def _identifier(saved: object, query: Query) -> DecodedValue:
    try:
        return decode(query, bytes.fromhex(_expect(str, saved).replace("-", "")))
    except ValueError:
        raise _Unreadable from None


def _name_versions(saved: object, query: Query) -> DecodedValue:
    return name_versions(
        (text(_bytes(name)), _raw(version))
        for name, versions in _expect(dict, saved).items()
        for version in (versions if isinstance(versions, list) else [versions])
    )


def _queue_families(saved: object, query: Query) -> DecodedValue:
    families = []
    for name, family in _expect(dict, saved).items():
        fields = _expect(dict, family)
        properties = fields.get("proprerties", fields.get("properties"))  # sic
        families.append((text(_bytes(name)), _integer(fields.get("count")), _raw(properties)))
    return queue_families(families)


def _pci_address(saved: object, query: Query) -> DecodedValue:
    written = _expect(str, saved)
    if found := re.fullmatch(r"PCI-E, (?:([0-9a-f]+):)?([0-9a-f]+):([0-9a-f]+)\.([0-9]{1,10})", written):
        return pci_text(int(found[1] or "0", 16), int(found[2], 16), int(found[3], 16), int(found[4]))
    if query.kind.shape == "amd_topology" and (not written or written.startswith("<unknown")):
        return ""
    raise _Unreadable


def _constant(saved: object, query: Query) -> str:
    written = text(_bytes(saved))
    # A constant that clinfo does not know is a number, alone or in a phrase; we may have its name.
    if found := re.search(r"\b0x[0-9a-f]{1,16}\b", written):
        return enum_name(int(found[0], 16), query.kind.names)
    return MISSPELT.get(written, written)


def _constants(saved: object, query: Query) -> DecodedValue:
    constants = (_constant(item, query) for item in _expect(list, saved))
    return [name for name in constants if name not in ("CL_NONE", "0")]


def _interop_groups(saved: object, query: Query) -> DecodedValue:
    groups = (group.split() for group in text(_bytes(saved)).split("|"))
    return [" ".join(MISSPELT.get(name, name) for name in group) for group in groups if group]


_READERS: dict[str, Callable[[object, Query], DecodedValue]] = {
    "bool": lambda saved, _: _expect(bool, saved),
    "uint": lambda saved, _: _integer(saved),
    "ulong": lambda saved, _: _integer(saved),
    "size": lambda saved, _: _integer(saved),
    "ints": lambda saved, _: [_integer(item, lowest=-(1 << 31)) for item in _expect(list, saved)],
    "sizes": lambda saved, _: [_integer(item) for item in _expect(list, saved)],
    "text": _text,
    "words": _text,
    "semicolon_list": _text,
    "version": lambda saved, _: version_text(_raw(saved)),
    "intel_ip_version": lambda saved, _: intel_ip_version_text(_raw(saved)),
    "name_versions": _name_versions,
    "uuid": _identifier,
    "luid": _identifier,
    "pci_bus_info": _pci_address,
    "amd_topology": _pci_address,
    "pointers": lambda saved, _: len(_expect(list, saved)),
    "queue_families": _queue_families,
    "interop_groups": _interop_groups,
    # clinfo's own lists of names lack some bits and misname others; the number beside them is right.
    "bits": lambda saved, query: bit_names(_raw(saved), query.kind.names),
    "enum": _constant,
    "enums": _constants,
    "wide_enums": _constants,
}
