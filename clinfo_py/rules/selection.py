"""Which devices a command is about: --device and --type."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ..defaults import DEVICE_TYPES
from ..errors import UsageError, suggestion
from ..properties.derived import normalise_pci_address, normalise_uuid
from ..report import Device, Finding, Gpu, Health, Platform, Report, Scope, kinds
from ..units import split_words

LISTED_DEVICES = 16


class Selector(NamedTuple):
    """One value of --device. It `is_open` if it stands for any number of devices, as `0:*` does."""

    text: str
    matches: Callable[[Device], bool]
    is_open: bool = False


class Selection(NamedTuple):
    """The values of --device and --type.

    With `wants_hardware`, software counts as a CPU unless it is named.
    """

    selectors: tuple[Selector, ...] = ()
    types: frozenset[str] = frozenset()
    wants_hardware: bool = False

    def with_believed_type(self, device: Device) -> Device:
        """Return the device, as a CPU if it is software that must not pass for other hardware."""
        if not self.wants_hardware or self.selectors or not device.is_software:
            return device
        return replace(
            device, types=("cpu",), properties=device.properties | {"CL_DEVICE_TYPE": ["CL_DEVICE_TYPE_CPU"]}
        )

    def admits(self, device: Device) -> bool:
        is_named = not self.selectors or any(selector.matches(device) for selector in self.selectors)
        return is_named and self._admits_type(self.with_believed_type(device))

    def _admits_type(self, device: Device) -> bool:
        # A device that would not tell its type may be of the one that is wanted.
        is_unknown = not device.types and "CL_DEVICE_TYPE" not in device.properties
        types = {*device.types, *(["default"] if device.default else [])}
        return not self.types or is_unknown or bool(self.types & types)

    def could_name(self, gpu: Gpu, chosen: Sequence[Device]) -> bool:
        """Return whether the selectors might have chosen a GPU that OpenCL lacks, had it been offered."""
        is_open = any(selector.is_open for selector in self.selectors)
        return is_open and any(each.vendor_family == gpu.vendor and not each.is_cpu for each in chosen)

    def unmatched(self, report: Report) -> list[Selector]:
        return [selector for selector in self.selectors if not any(map(selector.matches, report.devices))]

    def choose(self, report: Report) -> tuple[Device, ...]:
        """Return the admitted devices, or none if a selector matches nothing, lest a part pass for all."""
        return () if self.unmatched(report) else tuple(filter(self.admits, report.devices))


def parse_selection(devices: object, types: object) -> Selection:
    names = {word.lower().removeprefix("cl_device_type_") for word in split_words(types)}
    for name in names - set(DEVICE_TYPES):
        raise UsageError(
            f"--type {name!r} is not one of {', '.join(DEVICE_TYPES)}.{suggestion(name, DEVICE_TYPES)}"
        )
    return Selection(tuple(map(_selector, split_words(devices))), frozenset(() if "all" in names else names))


def saved_selection(report: Report) -> Selection:
    """Return the selection by which a report was narrowed, without the means to match devices again."""
    scope = report.scope or Scope()
    selectors = (Selector(text, lambda device: False, scope.is_open) for text in scope.devices)
    return Selection(tuple(selectors), frozenset(scope.types))


def _selector(text: str) -> Selector:
    word = text.casefold()
    if word.startswith("name:") and (part := word[5:].strip()):

        def has_name(device: Device) -> bool:
            return any(
                part in name.casefold() for name in (device.name, device.text("CL_DEVICE_BOARD_NAME_AMD"))
            )

        return Selector(text, has_name, is_open=True)
    if re.fullmatch(r"\d{1,9}", word):
        return Selector(text, lambda device: device.number == int(word))
    if found := re.fullmatch(r"(\d{1,9}) *: *(\d{1,9}|\*)", word):
        position = tuple(int(number) for number in found.groups() if number != "*")
        return Selector(text, lambda device: device.position[: len(position)] == position, len(position) == 1)
    if address := normalise_pci_address(word):
        return Selector(text, lambda device: device.pci_address == address)
    if digits := normalise_uuid(word):
        return Selector(text, lambda device: normalise_uuid(device.uuid or "") == digits)
    raise UsageError(
        f"--device {text!r} is not a selector. Write P:D (0:1), P:* (0:*), a number (3), a UUID, "
        "a PCI address (0000:c1:00.0) or name:TEXT."
    )


def narrow(report: Report, selection: Selection, chosen: Sequence[Device]) -> Report:
    """Return the report with only the chosen devices, under their numbers, and the others in its scope."""
    ids = {device.id for device in chosen}
    if not selection.selectors and not selection.types and len(ids) == len(report.devices):
        return report
    platforms, unselected = [], []
    for platform in report.with_unselected().platforms:
        kept = tuple(device for device in platform.devices if device.id in ids)
        outlines = tuple(_outline(device) for device in platform.devices if device.id not in ids)
        if kept:
            platforms.append(replace(platform, devices=kept))
        if outlines or not kept:
            unselected.append(
                Platform(platform.index, platform.name, embedded=platform.embedded, devices=outlines)
            )
    scope = Scope(
        tuple(selector.text for selector in selection.selectors),
        tuple(sorted(selection.types)),
        tuple(unselected),
        is_open=any(selector.is_open for selector in selection.selectors),
        is_complete=bool(report.scope and report.scope.is_complete),
    )
    narrowed = replace(report, platforms=tuple(platforms), scope=scope)
    absence = [_no_match(report, selection)] if report.devices and not chosen else []
    return replace(narrowed, findings=(*softened_for_unselected(narrowed, report.findings), *absence))


def _outline(device: Device) -> Device:
    """Return only what identifies a device."""
    return replace(
        device,
        health=Health(),
        stress=None,
        properties={},
        property_errors={},
        image_formats={},
        trials={},
        measurements={},
        sweeps={},
        builds=(),
        suitability=None,
    )


def unselected_ids(report: Report) -> set[str]:
    """Return the ids of the devices, and of the platforms, that a narrowed report is not about."""
    if not report.scope:
        return set()
    ids = {device.id for device in report.unselected_devices}
    # A platform that failed to list its devices is out of the question only if the wanted ones were named.
    if report.platforms and report.scope.devices:
        ids |= {each.id for each in report.scope.unselected} - {each.id for each in report.platforms}
    return ids


def softened_for_unselected(report: Report, findings: Iterable[Finding]) -> Iterator[Finding]:
    """Yield the findings, with errors about what the report left out as warnings, and without such info."""
    others = unselected_ids(report)
    names_devices = bool(report.scope and report.scope.devices and report.platforms)
    for finding in findings:
        if finding.subject not in others and not (finding.kind.spares_named_devices and names_devices):
            yield finding
        elif finding.severity != "info":
            yield replace(finding, severity="warning", raised_from=None)


def _no_match(report: Report, selection: Selection) -> Finding:
    def described(device: Device) -> str:
        kind = "/".join(device.types) if selection.with_believed_type(device) is device else "software"
        return f"{device.id} {device.name} ({kind})"

    selectors = selection.unmatched(report) or selection.selectors
    wanted = [f"--device {selector.text}" for selector in selectors]
    if not selection.unmatched(report):
        wanted += [f"--type {name}" for name in sorted(selection.types)]
    more = len(report.devices) - LISTED_DEVICES
    listing = ", ".join(map(described, report.devices[:LISTED_DEVICES])) + (
        f" and {more} more" if more > 0 else ""
    )
    has_software = selection.wants_hardware and selection._replace(wants_hardware=False).choose(report)
    advice = "A software renderer or simulator is tested only if --device names it." if has_software else None
    message = f"No device matches {' '.join(wanted)}. There is: {listing}."
    return kinds.NO_MATCH.finding("selection", message, advice=advice)
