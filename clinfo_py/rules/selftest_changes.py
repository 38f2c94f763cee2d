"""What changed between two reports' results of the self-test."""

from collections.abc import Iterator

from ..report import Device
from ..report.differences import Change
from ..report.selftest_results import GroupResult


def selftest_changes(old: Device, new: Device) -> Iterator[Change]:
    """Yield the cases that began or ceased to fail, or that fail worse."""
    for group, after in new.selftest.items():
        if before := old.selftest.get(group):
            yield from _group_changes(new, f"selftest {group}", before, after)


def _group_changes(device: Device, name: str, before: GroupResult, after: GroupResult) -> Iterator[Change]:
    # A failure that an unlike run lacks is not called mended, since that run may not have met it.
    are_alike = before.compares_with(after)
    gained = sorted(after.failed_cases - before.failed_cases) if before.stopped is None else []
    lost = sorted(before.failed_cases - after.failed_cases) if are_alike else []
    if (before.seed, before.exhaustive) != (after.seed, after.exhaustive):
        name += ", on other inputs"
    if gained or lost:
        yield Change("selftest", device.id, device.name, name, gained=tuple(gained), lost=tuple(lost))
    elif before.outcome != after.outcome:
        yield Change("selftest", device.id, device.name, name, before.outcome, after.outcome)
    known = {each.case: each for each in before.failures if are_alike}
    for failure in after.failures:
        if (earlier := known.get(failure.case)) and failure.is_worse_than(earlier):
            title = f"{name}: {failure.case}"
            yield Change("selftest", device.id, device.name, title, earlier.extent, failure.extent)
