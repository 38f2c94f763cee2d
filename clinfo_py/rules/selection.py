"""Which devices and properties a command is about."""

import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from ..defaults import DEVICE_TYPES
from ..errors import UsageError, suggestion
from ..properties.derived import normalise_pci_address, normalise_uuid
from ..properties.query import short_name
from ..properties.table import QUERIES_BY_NAME
from ..report import Device, Finding, Platform, Report
from ..units import split_words

LISTED_DEVICES = 16

Owner = TypeVar("Owner", Device, Platform)


class Selector(NamedTuple):
    text: str
    matches: Callable[[Device], bool]


class Selection(NamedTuple):
    selectors: tuple[Selector, ...] = ()
    types: frozenset[str] = frozenset()

    def admits(self, device: Device) -> bool:
        is_named = not self.selectors or any(selector.matches(device) for selector in self.selectors)
        return is_named and self.admits_type(device)

    def admits_type(self, device: Device) -> bool:
        # A device that would not tell its type may be of the one that is wanted.
        is_unknown = not device.types and "CL_DEVICE_TYPE" not in device.properties
        kinds = {*device.types, *(["default"] if device.default else [])}
        return not self.types or is_unknown or bool(self.types & kinds)

    def unmatched(self, report: Report) -> list[Selector]:
        return [selector for selector in self.selectors if not any(map(selector.matches, report.devices))]

    def choose(self, report: Report) -> tuple[Device, ...]:
        """None at all if a selector matches nothing: part of what was asked for must not pass for all."""
        return () if self.unmatched(report) else tuple(filter(self.admits, report.devices))


def parse_selection(devices: object, types: object) -> Selection:
    kinds = {word.lower().removeprefix("cl_device_type_") for word in split_words(types)}
    for kind in kinds - set(DEVICE_TYPES):
        raise UsageError(
            f"--type {kind!r} is not one of {', '.join(DEVICE_TYPES)}.{suggestion(kind, DEVICE_TYPES)}"
        )
    selectors = tuple(Selector(word, _matcher(word)) for word in split_words(devices))
    return Selection(selectors, frozenset(() if "all" in kinds else kinds))


def _matcher(text: str) -> Callable[[Device], bool]:
    word = text.casefold()
    if word.startswith("name:") and (part := word[5:].strip()):
        return lambda device: any(
            part in name.casefold() for name in (device.name, device.text("CL_DEVICE_BOARD_NAME_AMD"))
        )
    if re.fullmatch(r"\d{1,9}", word):
        return lambda device: device.number == int(word)
    if found := re.fullmatch(r"(\d{1,9}) *: *(\d{1,9}|\*)", word):
        position = tuple(int(number) for number in found.groups() if number != "*")
        return lambda device: device.position[: len(position)] == position
    if address := normalise_pci_address(word):
        return lambda device: device.pci_address == address
    if digits := normalise_uuid(word):
        return lambda device: normalise_uuid(device.uuid or "") == digits
    raise UsageError(
        f"--device {text!r} is not a selector. Write P:D (0:1), P:* (0:*), a number (3), a UUID, "
        "a PCI address (0000:c1:00.0) or name:TEXT."
    )


def narrow(report: Report, selection: Selection, chosen: Sequence[Device]) -> Report:
    """Only the chosen devices, under their own numbers. Faults of the others become warnings."""
    ids = {device.id for device in chosen}
    if not selection.selectors and not selection.types and len(ids) == len(report.devices):
        return report
    trimmed = (
        replace(platform, devices=tuple(device for device in platform.devices if device.id in ids))
        for platform in report.platforms
    )
    platforms = tuple(platform for platform in trimmed if platform.devices)
    others = {device.id for device in report.devices if device.id not in ids}
    # A platform that failed to list its devices is out of the question only if they were named.
    if chosen and selection.selectors:
        others |= {platform.id for platform in report.platforms} - {platform.id for platform in platforms}
    findings = [
        replace(finding, severity="warning") if is_other else finding
        for finding in report.findings
        for is_other in [finding.subject in others or _is_idle_driver(finding, selection, chosen)]
        if not is_other or finding.severity != "info"
    ]
    if report.devices and not chosen:
        findings.append(_no_match(report, selection))
    return replace(report, platforms=platforms, findings=tuple(findings))


def _is_idle_driver(finding: Finding, selection: Selection, chosen: Sequence[Device]) -> bool:
    """A driver that only returned an error offers nothing, and harms none of the devices named."""
    return finding.code == "driver-failed" and bool(chosen and selection.selectors)


def _no_match(report: Report, selection: Selection) -> Finding:
    selectors = selection.unmatched(report) or selection.selectors
    wanted = [f"--device {selector.text}" for selector in selectors]
    if not selection.unmatched(report):
        wanted += [f"--type {kind}" for kind in sorted(selection.types)]
    present = [f"{device.id} {device.name} ({'/'.join(device.types)})" for device in report.devices]
    more = len(present) - LISTED_DEVICES
    listing = ", ".join(present[:LISTED_DEVICES]) + (f" and {more} more" if more > 0 else "")
    return Finding(
        "no-match", "warning", "selection", f"No device matches {' '.join(wanted)}. There is: {listing}."
    )


def name_matches(pattern: str, name: str) -> bool:
    """A substring in any case, with - for _ and the shell's wildcards."""
    return fnmatchcase(name.upper().replace("-", "_"), f"*{pattern.upper().replace('-', '_')}*")


def _word(name: str) -> str:
    return short_name(name).lower().replace("_", "-")


PROPERTY_WORDS = tuple(map(_word, QUERIES_BY_NAME))


def check_property_patterns(patterns: Sequence[str], names: Iterable[str] = QUERIES_BY_NAME) -> None:
    known = list(names)
    for pattern in patterns:
        if not any(name_matches(pattern, name) for name in known):
            if any(name_matches(pattern, name) for name in QUERIES_BY_NAME):
                raise UsageError(
                    f"--prop {pattern!r} matches no property that applies to these devices. "
                    "On the machine itself, --all asks regardless."
                )
            raise UsageError(
                f"--prop {pattern!r} matches no property.{suggestion(_word(pattern), PROPERTY_WORDS)}"
            )


def keep_properties(report: Report, patterns: Sequence[str]) -> Report:
    def trim(owner: Owner) -> Owner:
        def is_kept(name: str) -> bool:
            return any(name_matches(pattern, name) for pattern in patterns)

        return replace(
            owner,
            properties={name: value for name, value in owner.properties.items() if is_kept(name)},
            property_errors={name: error for name, error in owner.property_errors.items() if is_kept(name)},
        )

    if not patterns:
        return report
    if report.devices and not report.errors:
        owners: list[Platform | Device] = [*report.platforms, *report.devices]
        check_property_patterns(
            patterns, {name for each in owners for name in each.properties | each.property_errors}
        )
    trimmed = report.with_devices(trim)
    return replace(trimmed, platforms=tuple(map(trim, trimmed.platforms)), coverage="filtered")
