"""Rules about hardware that is offered more than once."""

from collections import Counter
from collections.abc import Iterator

from .. import remedies
from ..host.libraries import OBSOLETE_DRIVERS
from ..report import Driver, Finding, Platform, Report, kinds
from ..report.identity import group_by_hardware
from ..units import count
from .missing import is_allotted
from .rule import rule

ONE_VERSION = "The cards have different versions of their display driver. Install one version for all."


def _registrations(report: Report, platform: Platform) -> list[Driver]:
    """Return the registrations of the platform's library, and of other copies of it."""
    stems = {each.stem for each in report.host.drivers if each.library == platform.library}
    return [each for each in report.host.drivers if each.stem in stems and each.state == "loaded"]


def _interchangeable(report: Report, platform: Platform) -> tuple[Driver, ...]:
    """Return the registration to keep of a platform's driver, and then those that add no card to it."""

    def cards(driver: Driver) -> set[object]:
        own = (each for each in report.platforms if each.library == driver.library)
        return {device.hardware for each in own for device in each.devices if report.works(device)}

    files = sorted(
        _registrations(report, platform),
        key=lambda each: (-len(cards(each)), not each.is_adapters, each.source),
    )
    return tuple(each for each in files if cards(each) <= cards(files[0]))


def _repeats(report: Report) -> Iterator[Finding]:
    for entries in group_by_hardware(report.devices):
        # Runtimes for the processor are meant to stand side by side. Only the very same one twice is odd.
        repeated = [each for each in entries if not each.is_cpu or entries.count(each) > 1]
        # Windows installs its own layer unasked.
        repeated = [each for each in repeated if not each.is_translated]
        if len(repeated) > 1:
            places = ", ".join(f"{each.id} ({each.platform})" for each in repeated)
            message = f"{repeated[0].name} is offered {count(len(repeated), 'time')}: {places}."
            yield kinds.DUPLICATE_DEVICE.finding(repeated[-1].id, message)


@rule()
def duplicates(report: Report) -> Iterator[Finding]:
    by_files: dict[tuple[Driver, ...], list[Finding]] = {}
    for finding in _repeats(report):
        platform = next(
            each for each in report.platforms if finding.subject in {one.id for one in each.devices}
        )
        is_twice = sum(each.name == platform.name for each in report.platforms) > 1
        if is_twice and len(files := _interchangeable(report, platform)) > 1:
            by_files.setdefault(files, []).append(finding)
        else:
            yield finding
    for (kept, *others), (first, *rest) in by_files.items():
        sources = " and ".join(each.source for each in (kept, *others))
        steps = (remedies.unregister(each, report.host.drivers) for each in others if not each.is_adapters)
        # Each card needs its own driver, though another's may list it too.
        advice = ONE_VERSION if any(each.is_adapters for each in others) else None
        message = f"{first.message} One driver is registered by {sources}."
        yield kinds.DUPLICATE_DEVICE.finding(first.subject, message, *steps, advice=advice).explaining(*rest)


@rule(needs_every_device=True)
def obsolete_drivers(report: Report) -> Iterator[Finding]:
    obsolete = {
        platform.index: files[0]
        for platform in report.platforms
        if (files := _registrations(report, platform)) and files[0].stem in OBSOLETE_DRIVERS
    }
    for platform in (each for each in report.platforms if each.index in obsolete and each.devices):
        # Removing it must cost no card.
        others = (each for each in report.platforms if each.index not in obsolete)
        if good := next((each for each in others if _covers(report, each, platform)), None):
            driver, ids = obsolete[platform.index], {device.id for device in platform.devices}
            message = f"{OBSOLETE_DRIVERS[driver.stem]} is obsolete, and {good.name} offers the same cards."
            remedy = remedies.unregister(driver, report.host.drivers)
            yield kinds.OBSOLETE_DRIVER.finding(driver.name, message, remedy).explaining(
                *_repeats_of(report, ids)
            )
            for error in (each for each in report.errors if each.subject in ids and not each.consequences):
                yield kinds.OBSOLETE_DRIVER.finding(
                    error.subject, message, remedy, severity="error"
                ).explaining(error, kinds.OBSOLETE_DRIVER.finding(driver.name, message))


def _repeats_of(report: Report, ids: set[str]) -> Iterator[Finding]:
    groups = (entries for entries in group_by_hardware(report.devices) if len(entries) == 2)
    subjects = {entries[-1].id for entries in groups if ids & {each.id for each in entries}}
    return (each for each in _repeats(report) if each.subject in subjects)


def _covers(report: Report, good: Platform, old: Platform) -> bool:
    """Return whether every card of one platform surely works in another."""
    working = [each for each in good.devices if report.works(each) and not each.runs_on_processor]
    addresses = {each.card_address for each in working}
    if None not in addresses and all(each.card_address for each in old.devices):
        return addresses >= {each.card_address for each in old.devices}
    # Without addresses, only a driver that offers all of a vendor's cards is known to offer those.
    wanted = Counter(each.vendor_family for each in old.devices)
    wanted |= Counter(
        gpu.vendor for gpu in report.host.gpus if gpu.vendor in wanted and is_allotted(report.host, gpu)
    )
    return wanted <= Counter(each.vendor_family for each in working)
