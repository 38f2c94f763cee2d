"""Reads a value as clinfo writes it in text, and gives it as `clinfo --json` would hold it.

Whatever clinfo would not have written raises ValueError.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache

from ..properties import names
from ..properties.clinfo_values import error_in, is_readable
from ..properties.clinfo_words import WORDS
from ..properties.query import Query, ReplyType
from .draft import Entries

LONGEST_VALUE = 100_000
NOTHING = {"", "(n/a)", "n/a", "(none)", "none", "None", "none specified", "CL_NONE"}
TRUTHS = {
    **dict.fromkeys(("Yes", "CL_TRUE", "1", "Little", "Little-Endian"), True),
    **dict.fromkeys(("No", "CL_FALSE", "0", "Big", "Big-Endian"), False),
}

_HEX = r"0x[0-9a-fA-F]{1,16}"
# After a number can stand its unit, and then a remark in brackets.
_NUMBER = re.compile(
    rf"(?:({_HEX})|([0-9a-f]{{1,8}})h|(\d{{1,20}}))"
    r"(?: ?(?:M[Hh]z|ns|bytes|bits|pixels|images|C))?(?: \([^()]*\))?"
)
_VERSION = re.compile(rf"({_HEX}|0)(?:\s+\(\d+\.\d+\.\d+\))?")
_ERROR = re.compile(r"(<.*>)(?: ?[A-Za-z]{1,6})?")
_EXTENSION = re.compile(r"\w[\w.+-]*")
_ENDS_WHOLE = re.compile(r"(?:\)|M[Hh]z|ns|bytes|pixels|images|Endian|\dh)$")
# Most lists begin with these, so a line that is too long for a window is mostly cut within one of them.
_CUT_EXTENSIONS = {
    name[:length]
    for name in (
        *(
            f"cl_khr_{kind}_{level}_atomics"
            for kind in ("global_int32", "local_int32", "int64")
            for level in ("base", "extended")
        ),
        "cl_khr_byte_addressable_store",
        "cl_khr_3d_image_writes",
    )
    for length in range(len(name))
}
_INTEROP = ReplyType("enums", names.INTEROP)


def read_entries(queries: Sequence[Query], written: str) -> Entries:
    """Return the entries in the value of one line, which these queries share."""
    if len(written) > LONGEST_VALUE:
        raise ValueError(written)
    if written.startswith("<") and (found := _ERROR.fullmatch(written)) and error_in(found[1]):
        return _errors(queries, found[1])
    if len(queries) == 1:
        return {queries[0].name: read_value(queries[0], written)}
    if queries[0].name == "CL_DEVICE_PCI_DOMAIN_ID_NV":
        return _nvidia_address(queries, written)
    parts = re.split(r"[x.,/]", written.partition("(")[0].removesuffix("pixels"))
    return {query.name: read_value(query, part.strip()) for query, part in zip(queries, parts, strict=True)}


def read_value(query: Query, written: str) -> object:
    reader = _READERS_BY_NAME.get(query.name) or _READERS.get(query.kind.shape)
    if not reader or not is_readable(query, value := reader(written, query)):
        raise ValueError(written)
    return value


def ends_whole(query: Query, written: str) -> bool:
    """Return whether a value that was understood cannot be the start of a longer one."""
    shape = query.kind.shape
    if shape in {"uint", "ulong", "size", "version", "intel_ip_version"} and _ENDS_WHOLE.search(
        written[-10:]
    ):
        return True
    return shape in {"bool", "enum", "uuid", "luid"} or bool(error_in(written))


def are_extensions(words: Sequence[str]) -> bool:
    return all("_" in word and _EXTENSION.fullmatch(word) for word in words)


def constant(kind: ReplyType, word: str) -> int:
    """Return the number of a flag or constant, given by its name, clinfo's word or in hexadecimal."""
    if (number := _numbers_by_word(kind).get(word)) is not None:
        return number
    return int(_match(rf"(?:(?:by )?<unknown> \()?({_HEX})\)?", word)[1], 16)


def name_version(written: str) -> tuple[str, dict[str, int]]:
    """Return the name and the version in a line such as "OpenCL C   0xc00000 (3.0.0)"."""
    name, packed, dotted = written.rsplit(None, 2)
    return " ".join(name.split()), {"raw": int(_match(_VERSION, f"{packed} {dotted}")[1], 16)}


def queue_family(written: str) -> tuple[str, Entries]:
    """Return the name and the count in a line such as "ccs   (4)"."""
    name, count = written.rsplit(None, 1)
    return name, {"count": int(_match(r"\((\d{1,9})\)", count)[1])}


def queue_properties(written: str) -> dict[str, int]:
    return _flags(_QUEUE, written)


_QUEUE = ReplyType("bits", names.QUEUE)


@cache
def _numbers_by_word(kind: ReplyType) -> dict[str, int]:
    return {word: number for number, name in kind.names.items() for word in (name, *WORDS.get(name, ()))}


def _match(pattern: str | re.Pattern[str], written: str) -> re.Match[str]:
    if found := re.fullmatch(pattern, written):
        return found
    raise ValueError(written)


def _errors(queries: Sequence[Query], error: str) -> Entries:
    if len(queries) == 1:
        return {queries[0].name: error}
    # clinfo blames the preferred vector width when the native one is refused, too.
    return {each.name: error for each in queries if f" {each.name} " in error and "VECTOR" not in each.name}


def _nvidia_address(queries: Sequence[Query], written: str) -> Entries:
    found = _match(r"PCI-E,\s+(?:([0-9a-f]{4,8}):)?([0-9a-f]{2}):([0-9a-f]{2})\.([0-7])", written)
    domain, bus, slot = (query.name for query in queries)
    entries: Entries = {bus: int(found[2], 16), slot: int(found[3], 16) << 3 | int(found[4])}
    return entries | ({domain: int(found[1], 16)} if found[1] else {})


def _number(written: str, query: Query | None = None) -> int:
    found = _match(_NUMBER, " ".join(written.split()))
    return int(found[3]) if found[3] else int(found[1] or found[2], 16)


def _numbers(written: str, query: Query) -> list[int]:
    _match(
        r"[-\d,x ]*",
        listed := "" if written in NOTHING else re.sub(r"\([\d.e+]{1,12}[A-Z]?i?B\)", "", written),
    )
    if listed.endswith(("x", ",")):
        raise ValueError(written)
    return [int(each) for each in listed.replace("x", " ").replace(",", " ").split()]


def _ranges(written: str, query: Query) -> int:
    """Return the mask of the bits that "0-2, 8" lists."""
    mask = 0
    for part in _items(written):
        found = _match(r"(\d\d?)(?:-(\d\d?))?", part)
        mask |= (2 << int(found[2] or found[1])) - (1 << int(found[1]))
    return mask


def _truth(written: str, query: Query) -> bool:
    if written not in TRUTHS:
        raise ValueError(written)
    return TRUTHS[written]


def _text(written: str, query: Query) -> str:
    # Other programs put these between like labels and their values, and people shorten lines with dots.
    if written.startswith((":", "= ")) or written.endswith(("...", "…", "...]")):
        raise ValueError(written)
    return "" if written == "(n/a)" else written


def _extensions(written: str, query: Query) -> str:
    words = (listed := _text(written.removesuffix("`"), query)).split()
    if not are_extensions(words) or (words and words[-1] in _CUT_EXTENSIONS):
        raise ValueError(written)
    return listed


def _items(written: str) -> list[str]:
    items = (" ".join(item.split()) for item in written.replace("|", ",").split(","))
    return [] if written in NOTHING else list(items)


def _flags(kind: ReplyType, written: str) -> dict[str, int]:
    mask = 0
    for word in _items(written):
        mask |= constant(kind, word)
    return {"raw": mask}


def _constants(written: str, query: Query) -> list[str]:
    return [hex(constant(query.kind, word)) for word in _items(written) if word not in NOTHING]


def _name_versions(written: str, query: Query) -> dict[str, list[object]]:
    if written in NOTHING:
        return {}
    if written.endswith(")"):
        name, version = name_version(written)
        return {name: [version]}
    *parts, rest = re.split(rf":({_HEX}|0)(?: |$)", written)
    if rest:
        raise ValueError(written)
    versions: dict[str, list[object]] = {}
    for name, packed in zip(parts[::2], parts[1::2], strict=True):
        versions.setdefault(name.strip(), []).append({"raw": int(packed, 16)})
    return versions


def _queue_families(written: str, query: Query) -> Entries:
    """Return the families in the raw layout's "name:count:properties:capabilities"."""
    families = re.findall(r"(?:^| )([^ :]{1,64}):(\d{1,9}):([^:]{0,400}):", written)
    if not families and written not in NOTHING:
        raise ValueError(written)
    return {
        name: {"count": int(count), "properties": queue_properties(flags)} for name, count, flags in families
    }


def _address(written: str, query: Query) -> str:
    if found := re.fullmatch(
        r"PCI\[ B#(-?\d{1,3}), D#(\d{1,3}), F#(\d) \]", written := " ".join(written.split())
    ):
        return f"PCI-E, {int(found[1]) & 0xFF:x}:{int(found[2]):x}.{found[3]}"
    return "" if written in NOTHING else written


def _interop_groups(written: str, query: Query) -> str:
    groups = (re.findall(r"\S+(?: \(\w{1,5}\))?", group) for group in _items(written))
    numbers = ([constant(_INTEROP, word) for word in group] for group in groups)
    return "|".join(" ".join(names.INTEROP.get(each) or hex(each) for each in group) for group in numbers)


def _pointers(written: str, query: Query) -> list[int]:
    words = written.strip("[]").replace("|", " ").replace(",", " ").split()
    return [] if written in NOTHING else [int(word, 16) for word in words]


def _version(written: str, query: Query) -> dict[str, int]:
    return {"raw": int(_match(_VERSION, written)[1], 16)}


_Reader = Callable[[str, Query], object]

_READERS: dict[str, _Reader] = {
    "bool": _truth,
    "uint": _number,
    "ulong": _number,
    "size": _number,
    "ints": _numbers,
    "sizes": _numbers,
    "text": _text,
    "words": _text,
    "semicolon_list": _text,
    "version": _version,
    "intel_ip_version": _version,
    "name_versions": _name_versions,
    "uuid": _text,
    "luid": _text,
    "pci_bus_info": _address,
    "amd_topology": _address,
    "pointers": _pointers,
    "queue_families": _queue_families,
    "interop_groups": _interop_groups,
    "bits": lambda written, query: _flags(query.kind, written),
    "enum": lambda written, query: hex(constant(query.kind, " ".join(written.split()))),
    "enums": _constants,
    "wide_enums": _constants,
}
_READERS_BY_NAME: dict[str, _Reader] = {
    "CL_PLATFORM_EXTENSIONS": _extensions,
    "CL_DEVICE_EXTENSIONS": _extensions,
}

# Where the default text differs from the raw layout in more than its words.
READERS_IN_TEXT: dict[str, _Reader] = {
    "CL_DEVICE_COMPUTE_UNITS_BITFIELD_ARM": _ranges,
    "CL_DEVICE_JOB_SLOTS_ARM": _ranges,
    # clinfo prints the width of an ordinary image here, and only the height is the planar one's.
    "CL_DEVICE_PLANAR_YUV_MAX_HEIGHT_INTEL": lambda written, _: _number(written.partition("x")[2]),
}
