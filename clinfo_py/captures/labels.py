"""Splits a line of clinfo's text into its label and its value."""

import re
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from ..properties.query import Query
from ..properties.table import QUERIES_BY_NAME
from ..report.device import Layout


class Mark(Enum):
    """The meaning of a label that is no property's."""

    PLATFORMS = auto()
    DEVICES = auto()
    OFFLINE_DEVICES = auto()
    # It says nothing that the lines around it do not say.
    HEADING = auto()
    # It begins the trials of the NULL platform, or the account of the loader, which follow the last device.
    FOOTER = auto()
    LOADER_NAME = auto()
    LOADER_VERSION = auto()
    UNKNOWN_PROPERTY = auto()


_NULL_PLATFORM = [
    "NULL platform behavior",
    *(
        f"cl{call}(NULL,"
        for call in ("GetPlatformInfo", "GetDeviceIDs", "CreateContext", "CreateContextFromType")
    ),
]
_TEXT_MARKS = {
    Mark.PLATFORMS: ["Number of platforms"],
    Mark.DEVICES: ["Number of devices"],
    Mark.OFFLINE_DEVICES: ["Number of offine devices (AMD)", "Number of offline devices (AMD)"],
    Mark.HEADING: [
        "Device Partition",
        "Preferred / native vector sizes",
        "Preferred alignment for atomics",
        "Unified Shared Memory (USM)",
        "Local thread execution (Intel)",
        "Intel local thread execution",
        # clinfo prints the flags for global memory twice, and never those for local memory.
        *(f"{kind}-precision Floating-point atomic capabilities" for kind in ("Half", "Single", "Double")),
        *("Global Load/Store", "Global Add", "Global Min/Max"),
    ],
    Mark.FOOTER: [
        *_NULL_PLATFORM,
        *("ICD loader properties", "ICD loader Vendor", "ICD loader Profile"),
        *("NOTE: your OpenCL library", "but it seems to support", "but some installed platforms"),
        *("Programs using", "or behave unexpectedly", "or behave unexepectedly"),
    ],
    Mark.LOADER_NAME: ["ICD loader Name"],
    Mark.LOADER_VERSION: ["ICD loader Version"],
}
_AMD_MARKS = {
    Mark.PLATFORMS: ["Number of platforms:"],
    Mark.DEVICES: ["Number of devices:"],
    Mark.HEADING: ["Platform ID:", "Plaform ID:"],
}
_RAW_MARKS = {
    Mark.PLATFORMS: ["#PLATFORMS"],
    Mark.DEVICES: ["#DEVICES"],
    Mark.OFFLINE_DEVICES: ["#OFFDEVICES"],
    Mark.HEADING: [f"CL_DEVICE_{kind}_FP_ATOMIC_CAPABILITIES_EXT" for kind in ("HALF", "SINGLE", "DOUBLE")],
    Mark.FOOTER: [*_NULL_PLATFORM, "CL_ICDL_VENDOR", "CL_ICDL_OCL_VERSION"],
    Mark.LOADER_NAME: ["CL_ICDL_NAME"],
    Mark.LOADER_VERSION: ["CL_ICDL_VERSION"],
}
# AMD's clinfo ends with one of these where it would have counted none.
_AMD_ERRORS = {
    "ERROR: clGetPlatformIDs(-1001)": "Number of platforms: 0",
    "ERROR: clGetDeviceIDs(-1)": "Number of devices: 0",
}
_TAG = re.compile(r"\[([^][]{0,64})/(\*|-?\d{1,5})\]\s*")
_INDEX = re.compile(r"(Max work items?(?: size)?\[)(\d{1,2})(\].*)")
# A sentence, a backtick or a message without a line break can stand before a capture's first line.
_HEAD = re.compile(r"Number of platforms:?\s{2,80}\d{1,4}$")
_UNKNOWN_NAME = re.compile(r"CL_(?:DEVICE|PLATFORM|DRIVER|KERNEL)_\w{1,100}")

Meaning = Mark | tuple[Query, ...]


class Statement(NamedTuple):
    """One line. In the raw layout, `tag` names its platform and `device` is the number of its device.

    `item` is the index of a list's item. It `is_aligned` if more than a space follows the label.
    """

    label: str
    meaning: Meaning
    written: str
    tag: str | None = None
    device: int | None = None
    item: int | None = None
    is_aligned: bool = False


def split_line(line: str, layout: Layout) -> Statement | None:
    """Return what a line says, if it begins with a label of this layout."""
    meanings, lengths = _vocabulary(layout)
    tag = device = item = None
    if layout == "raw" and (found := _TAG.match(line)):
        tag, device, line = found[1], None if found[2] == "*" else int(found[2]), line[found.end() :]
    elif line.startswith("Max work item") and (found := _INDEX.fullmatch(line)):
        item, line = int(found[2]), found[1] + found[3]
    elif layout == "amd" and line.startswith("ERROR"):
        line = _AMD_ERRORS.get(line, line)
    elif "Number of platforms" in line and (found := _HEAD.search(line[-120:])):
        line = found[0]
    first = line.split(None, 1)[0] if line else ""
    # Spaces may have been collapsed, so only the longest label tells where the value begins.
    for length in lengths.get(first, ()):
        words = line.split(None, length)
        if meaning := meanings.get(label := " ".join(words[:length])):
            written = "".join(words[length:])
            return Statement(label, meaning, written, tag, device, item, line != f"{label} {written}")
    if tag is not None and _UNKNOWN_NAME.fullmatch(first):
        return Statement(first, Mark.UNKNOWN_PROPERTY, line[len(first) :].lstrip(), tag, device)
    return None


@cache
def _vocabulary(layout: Layout) -> tuple[dict[str, Meaning], dict[str, list[int]]]:
    """Return what each label means, and by first word the lengths of the labels, the longest first."""
    queries: dict[str, list[Query]] = {}
    for query in QUERIES_BY_NAME.values():
        for label in (
            (query.name,) if layout == "raw" else query.labels.amd if layout == "amd" else query.labels.text
        ):
            queries.setdefault(label, []).append(query)
    marks = _RAW_MARKS if layout == "raw" else _AMD_MARKS if layout == "amd" else _TEXT_MARKS
    meanings: dict[str, Meaning] = {label: tuple(sharers) for label, sharers in queries.items()}
    meanings |= {label: mark for mark, labels in marks.items() for label in labels}
    lengths: dict[str, set[int]] = {}
    for words in map(str.split, meanings):
        lengths.setdefault(words[0], set()).add(len(words))
    return meanings, {first: sorted(each, reverse=True) for first, each in lengths.items()}
