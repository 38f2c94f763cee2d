"""Tells whether a capture in text is whole, from what clinfo always prints."""

from collections.abc import Sequence

from ..properties.query import opencl_version
from .draft import (
    DEVICE_NAME,
    EXTENSIONS,
    PLATFORM_NAME,
    VERSIONED_EXTENSIONS,
    Draft,
    Owner,
    may_be_one_platform,
)

# Every version and layout prints these for every device, from the first line to the last.
ALWAYS_PRINTED = frozenset(
    {
        DEVICE_NAME,
        "CL_DEVICE_VENDOR_ID",
        "CL_DEVICE_MAX_COMPUTE_UNITS",
        "CL_DEVICE_GLOBAL_MEM_SIZE",
        EXTENSIONS,
    }
)
_FIRST_RELEASE = 1 << 22


def ends_with_whole_device(draft: Draft, owner: Owner, name: str, following: Sequence[str]) -> bool:
    """Return whether the last property of a capture is whole, and is one that clinfo ends with.

    `following` are the next two lines. With none, the text ends without a line break.
    """
    if _is_of_some_properties(draft):
        return bool(following)
    if name == VERSIONED_EXTENSIONS:
        return _lists_agree(owner, is_line_whole=bool(following) or draft.layout == "text")
    if name != EXTENSIONS:
        return False
    if not following:
        return draft.layout == "amd" and _has_twin(draft, owner)
    is_full_text = draft.layout == "text" and draft.announced is not None
    if len(following) == 2 and not following[0]:
        # A closing fence looks like clinfo's blank line. The versions would have come before that.
        lacks_versions = (
            "CL_DEVICE_NUMERIC_VERSION" in owner.entries and VERSIONED_EXTENSIONS not in owner.entries
        )
        return not (lacks_versions or (is_full_text and _ends_in_cut_word(draft, owner)))
    # clinfo's full text has a blank line here. Other forms may end here, unless the last word is cut.
    has_versions = draft.layout != "amd" and (
        opencl_version(owner.entries.get("CL_DEVICE_VERSION")) or (0, 0)
    ) >= (3, 0)
    lacks_devices = draft.announced is not None and not draft.has_every_device
    return not (has_versions or is_full_text or lacks_devices or _ends_in_cut_word(draft, owner))


def _has_twin(draft: Draft, device: Owner) -> bool:
    """Return whether another device of the same name has the very same extensions."""
    return any(
        each is not device
        and all(each.entries.get(key) == device.entries.get(key) for key in (DEVICE_NAME, EXTENSIONS))
        for each in draft.devices
    )


def _ends_in_cut_word(draft: Draft, device: Owner) -> bool:
    """Return whether a device's last extension is no whole name, as far as the capture's other lists tell."""
    last = "".join(str(device.entries.get(EXTENSIONS)).split()[-1:])
    lists = (
        each.entries.get(name, "")
        for each in (*draft.blocks, *draft.devices)
        for name in (EXTENSIONS, "CL_PLATFORM_EXTENSIONS")
        if each is not device
    )
    known = {word for each in lists for word in str(each).split()}
    if not last or last in known:
        return False
    return last.count("_") < 2 or last.endswith("_") or any(word.startswith(last) for word in known)


def _is_of_some_properties(draft: Draft) -> bool:
    """Return whether it has the form of --prop: raw lines without any heading or count."""
    has_headings = any(each.entries or each.announced is not None for each in draft.sections)
    return draft.layout == "raw" and draft.announced is None and not has_headings


def _lists_agree(device: Owner, *, is_line_whole: bool) -> bool:
    """Return whether the list of extensions with versions has got to the last extension."""
    versions, listed = (
        device.entries.get(VERSIONED_EXTENSIONS),
        str(device.entries.get(EXTENSIONS, "")).split(),
    )
    if not isinstance(versions, dict):
        return isinstance(versions, str)
    if EXTENSIONS not in device.entries or len(versions) < len(set(listed)):
        return False
    # In the raw layout, a version that is cut short is a smaller number.
    return is_line_whole or (bool(versions) and [*versions.values()][-1][-1]["raw"] >= _FIRST_RELEASE)


def settle(draft: Draft) -> None:
    """Note what a capture lacks, now that all of it has been read, and drop what that leaves unsound."""
    if _is_of_some_properties(draft):
        draft.is_excerpt, draft.lacks_start = True, False
        return
    if draft.announced is None and draft.sections and not draft.blocks:
        # With -d, each section has a name and no count.
        draft.is_selective = all(each.entries and each.announced is None for each in draft.sections)
        draft.lacks_start = not draft.is_selective
    while draft.blocks and _is_last_block_a_heading(draft):
        draft.blocks.pop()
        draft.lacks_end = True
    # --null-platform adds a block that repeats one of the others.
    if draft.announced == len(draft.blocks) - 1 and draft.blocks[-1] in draft.blocks[:-1]:
        draft.blocks.pop()
    devices = draft.devices
    for device in devices:
        sizes = device.entries.get("CL_DEVICE_MAX_WORK_ITEM_SIZES")
        dimensions = device.entries.get("CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS", 3)
        if draft.layout == "amd" and isinstance(sizes, list) and len(sizes) != dimensions:
            del device.entries["CL_DEVICE_MAX_WORK_ITEM_SIZES"]
    if (
        devices
        and EXTENSIONS not in devices[-1].entries
        and not draft.has_footer
        and draft.sections[-1].devices
    ):
        draft.lacks_end = True
    is_short = draft.announced is not None and len(draft.sections) < draft.announced
    if is_short or not all(each.is_full for each in draft.sections if each.announced is not None):
        draft.has_gaps |= draft.has_footer
        draft.lacks_end |= not draft.has_footer
    if draft.announced == len(draft.sections) == len(draft.blocks):
        pairs = zip(draft.blocks, draft.sections, strict=True)
        draft.has_gaps |= not all(may_be_one_platform(*pair) for pair in pairs)
    inner = devices[draft.lacks_start : len(devices) - draft.lacks_end]
    draft.has_gaps |= not all(each.entries.keys() >= ALWAYS_PRINTED for each in inner)


def _is_last_block_a_heading(draft: Draft) -> bool:
    """Return whether the capture ends with the name of a platform whose devices were about to follow."""
    *earlier, last = draft.blocks
    if not last.entries.keys() <= {PLATFORM_NAME}:
        return False
    if draft.sections or not last.entries:
        return True
    if draft.announced is not None:
        return len(earlier) >= draft.announced
    return bool(earlier)
