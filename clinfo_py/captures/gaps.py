"""Drops what cannot be trusted in text from which lines were taken out, by grep or by hand."""

from ..properties.query import NAME_VERSIONS
from ..properties.table import QUERIES_BY_NAME
from .draft import DEVICE_NAME, EXTENSIONS, Draft, Owner

# Every version of clinfo prints these for every device, in this order.
LANDMARKS = tuple(
    f"CL_DEVICE_{name}"
    for name in (
        *("NAME", "VENDOR_ID", "TYPE", "MAX_COMPUTE_UNITS", "MAX_WORK_GROUP_SIZE", "GLOBAL_MEM_SIZE"),
        *("MEM_BASE_ADDR_ALIGN", "IMAGE_SUPPORT", "LOCAL_MEM_TYPE", "MAX_PARAMETER_SIZE", "EXTENSIONS"),
    )
)


def drop_unsound(draft: Draft) -> None:
    if draft.layout == "text":
        _drop_repeated_names(draft)
        for device in draft.devices:
            if _before_hole(device) is not None:
                draft.has_gaps = True
                _drop_version_lists(device)
            elif not device.entries.keys() >= {DEVICE_NAME, EXTENSIONS}:
                _drop_version_lists(device, longest=1)
        for block in draft.blocks if draft.has_gaps or draft.lacks_start or draft.lacks_end else ():
            listed = str(block.entries.get("CL_PLATFORM_EXTENSIONS", "")).split()
            if len(listed) != 1:
                _drop_version_lists(block, longest=None if draft.has_gaps else 1)
    # A gap that took a device's first line leaves its other lines under the device before it.
    if draft.layout != "raw" and draft.announced is not None and not draft.has_every_device:
        for device in draft.devices:
            ends = (device.before_elision, _before_hole(device) if draft.layout == "text" else None)
            if kept := [each for each in ends if each is not None]:
                device.entries = dict(list(device.entries.items())[: min(kept)])


def _drop_repeated_names(draft: Draft) -> None:
    """Drop the bare names that grep or a gap keeps from the trials of the NULL platform."""
    described = {str(each.entries.get(DEVICE_NAME)) for each in draft.devices if len(each.entries) > 1}
    for section in (each for each in draft.sections if each.announced is None):
        section.devices = [
            each
            for each in section.devices
            if len(each.entries) > 1
            or str((each.entries | each.doubtful).get(DEVICE_NAME, "")) not in described
        ]
    draft.sections = [each for each in draft.sections if each.devices or each.announced is not None]


def _before_hole(device: Owner) -> int | None:
    """Return how many entries reach to the last landmark before a missing one, if a later one is there."""
    present = [index for index, name in enumerate(LANDMARKS) if name in device.entries]
    last = next((index for index in present[:-1] if index + 1 not in present), None)
    return None if last is None else list(device.entries).index(LANDMARKS[last]) + 1


def _drop_version_lists(owner: Owner, longest: int | None = None) -> None:
    """Drop the lists that take a line for each item. grep keeps only the line with the label."""
    for name, value in list(owner.entries.items()):
        is_list = name in QUERIES_BY_NAME and QUERIES_BY_NAME[name].kind is NAME_VERSIONS
        if (
            is_list
            and isinstance(value, dict)
            and value
            and (not longest or sum(map(len, value.values())) <= longest)
        ):
            del owner.entries[name]
