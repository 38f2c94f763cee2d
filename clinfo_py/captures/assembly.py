"""Makes a report of a capture's draft."""

import json
from collections.abc import Iterator

import msgspec

from ..properties import derived
from ..properties.clinfo_values import from_clinfo
from ..properties.records import device_facts, platform_name
from ..report import FORMAT_VERSION, Device, Host, Loader, Platform, Properties, Report, Value
from ..report.device import Layout
from ..report.identity import UNNAMED
from .draft import DEVICE_NAME, EXTENSIONS, PLATFORM_NAME, Draft, Entries, Owner, Section, may_be_one_platform

_SUFFIX = "CL_PLATFORM_ICD_SUFFIX_KHR"
_value_decoder = msgspec.json.Decoder(Value)


def assemble(draft: Draft) -> Report:
    platforms: list[Platform] = []
    number = 0
    for position, (block, section) in enumerate(_platforms(draft)):
        index = position if section.number is None else section.number
        properties, errors = _values(section.entries | block.entries)
        # A list has nothing but names, so there even one that may be cut short is better than none.
        shown = section.doubtful.get(PLATFORM_NAME) if draft.layout == "list" else None
        name = _plain(str(shown)) if shown else platform_name(properties)
        captured = [each for each in section.devices if each.entries or any(each.doubtful.values())]
        captured = [each for each in captured if each.entries or draft.layout == "list"]
        devices = tuple(
            _device(
                each,
                draft.layout,
                f"{index}:{at if each.number is None else abs(each.number)}",
                number + at,
                name,
            )
            for at, each in enumerate(captured)
        )
        number += len(devices)
        if devices or properties or errors or shown:
            platforms.append(Platform(index, name, None, False, properties, errors, devices))
    loader, version = (draft.loader.get(f"CL_ICDL_{key}") for key in ("NAME", "VERSION"))
    return Report(
        format_version=FORMAT_VERSION,
        tool="clinfo",
        command="dump",
        coverage="clinfo",
        host=Host(
            loader=Loader("", _plain(str(loader)), _plain(str(version)) if version else None)
            if loader
            else None
        ),
        platforms=tuple(platforms),
        may_lack_devices=not draft.has_every_device or number < len(draft.devices),
    )


def _platforms(draft: Draft) -> Iterator[tuple[Owner, Section]]:
    """Yield each platform's block of properties with its section of devices. Either may be empty."""
    blocks, sections = draft.blocks, draft.sections
    offset = _offset(draft)
    if offset is not None:
        for position in range(max(len(sections), offset + len(blocks))):
            block = blocks[position - offset] if 0 <= position - offset < len(blocks) else Owner()
            yield block, sections[position] if position < len(sections) else Section()
        return
    unused = [each for each in blocks if each.entries]
    for section in sections:
        fitting = [each for each in unused if _names_agree(each, section)]
        namesakes = sum(each.entries == section.entries and each.tag == section.tag for each in sections)
        block = fitting[0] if len(fitting) == namesakes == 1 else Owner()
        unused = [each for each in unused if each is not block]
        yield block, section
    # A block that fits no section may be that of a nameless one, and would then be a platform too many.
    if all(each.entries for each in sections) and len(sections) != draft.announced:
        names = {str(each.entries.get(PLATFORM_NAME)) for each in sections} | {"None"}
        yield from ((each, Section()) for each in unused if str(each.entries.get(PLATFORM_NAME)) not in names)


def _offset(draft: Draft) -> int | None:
    """Return how many platforms come before the first block, if the blocks can be paired by their order."""
    blocks, sections = draft.blocks, draft.sections
    if not sections or not blocks:
        return 0
    if draft.lacks_start:
        has_every_section = draft.has_footer or (draft.layout == "json" and not draft.lacks_end)
        offset = len(sections) - len(blocks) if has_every_section else -1
    else:
        offset = 0 if len(blocks) == (len(sections) if draft.announced is None else draft.announced) else -1
    if offset < 0 or (
        draft.has_gaps
        and len(sections) != offset + len(blocks)
        and not all(each.entries for each in sections)
    ):
        return None
    return offset if all(map(may_be_one_platform, blocks, sections[offset:])) else None


def _names_agree(block: Owner, section: Section) -> bool:
    if section.entries:
        return block.entries.get(PLATFORM_NAME) == section.entries.get(PLATFORM_NAME)
    return section.tag is not None and block.entries.get(_SUFFIX) == section.tag


def _device(captured: Owner, layout: Layout, id: str, number: int, platform: str) -> Device:
    properties, errors = _values(captured.entries)
    facts = device_facts(properties, errors)
    # The words before the last of a list that is cut short still show features.
    seen = {EXTENSIONS: str(captured.doubtful.get(EXTENSIONS, "")).split()[:-1]}
    facts["features"] = tuple(
        each for each in derived.FEATURES if each in facts["features"] or derived.FEATURES[each](seen)
    )
    unknown = (each for each in derived.unknown_features(properties) if each not in facts["features"])
    if layout == "list" and captured.doubtful:
        facts["name"] = _plain(str(captured.doubtful[DEVICE_NAME]))
    # A processor's vendor id may be another vendor's, and NVIDIA's address has its domain last.
    if not facts["types"]:
        facts["vendor_family"] = derived.vendor_family(properties | {"CL_DEVICE_VENDOR_ID": 0})
    if "CL_DEVICE_PCI_SLOT_ID_NV" in [*captured.entries][-1:] and layout != "text":
        facts["pci_address"] = None
    # Devices of nameless platforms must not pass for entries of the same hardware.
    ordinal = number if platform == UNNAMED else 0
    return Device(id, number, **facts, ordinal=ordinal, unknown_features=tuple(unknown), captured_as=layout)


def _values(entries: Entries) -> tuple[Properties, dict[str, str]]:
    properties, errors = from_clinfo(entries)
    return {name: _as_value(value) for name, value in properties.items()}, errors


def _as_value(saved: object) -> Value:
    """Return a property's value, or its JSON text if a report has no type for it."""
    if isinstance(saved, int):
        return saved
    text = json.dumps(saved, sort_keys=True)
    try:
        value: Value = _value_decoder.decode(text)
    except msgspec.DecodeError:
        return text
    return value


def _plain(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
