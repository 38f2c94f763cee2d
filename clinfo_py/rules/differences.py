"""What changed between two reports."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ..properties.clinfo_values import SHORTENED_BY_RESAVING
from ..properties.clinfo_words import is_same_as_captured
from ..properties.derived import normalise_uuid
from ..properties.table import KERNEL_QUERIES, VOLATILE
from ..report import Device, Finding, Platform, Report, Value, kinds
from ..report.differences import Change
from ..report.finding import InCheck
from ..report.health import READINGS
from ..report.identity import UNNAMED, is_anonymous, may_be_same, pair_devices
from .property_filter import name_matches
from .selftest_changes import selftest_changes

# Whether a card is busy depends on the moment, and an unchecked one says nothing.
VERDICTS = {"ok": "ok", "busy": "ok", "failed": "failed"}


def differences(old: Report, new: Report, tolerance: float, ignored: Sequence[str]) -> tuple[Change, ...]:
    comparer = _Comparer(old, new, tolerance)
    changes = (*comparer.platforms(), *comparer.devices())
    return tuple(
        change
        for change in changes
        if not any(name_matches(each, change.name or change.kind) for each in ignored)
    )


def new_errors(old: Report, new: Report) -> tuple[Finding, ...]:
    """Return the newer report's errors and signs of sickness that the older lacks for the same subject."""

    def faults(report: Report) -> Iterator[Finding]:
        for each in report.findings:
            # A warning that only --strict raised tells of the check and not of the machine.
            has_policy = any(part.kind.in_check is not InCheck.USUAL for part in each.judged_parts)
            if each.fails_any_check or (each.severity == "error" and has_policy):
                yield each

    new_ids = {
        before.id: after.id for before, after in pair_devices(old.devices, new.devices) if before and after
    }
    known = {(each.code, new_ids.get(each.subject, each.subject)) for each in old.findings}
    return tuple(each for each in faults(new) if (each.code, each.subject) not in known)


def interruptions(report: Report) -> tuple[Finding, ...]:
    """Return an error if the older report is of a run that did not finish, so that no comparison passes."""
    message = "The older report is of a run that did not finish."
    is_unfinished = any(each.kind is kinds.INTERRUPTED for each in report.findings)
    return (kinds.INTERRUPTED.finding("host", message),) if is_unfinished else ()


def capture_notes(old: Report, new: Report) -> tuple[Finding, ...]:
    """Return what is to be said about the captures of clinfo's, each with its side as the subject."""
    sides = {"older capture": old, "newer capture": new}
    return tuple(
        replace(each, subject=side) for side, report in sides.items() for each in report.capture_notes
    )


def uncompared_figures(old: Report, new: Report) -> Iterator[Finding]:
    """Yield a note for each device whose figures were measured too differently to compare."""
    for before, after in pair_devices(old.devices, new.devices):
        if not before or not after:
            continue
        if tests := [
            test
            for test, each in before.figures.items()
            if (
                not each.compares_with(after.figures[test])
                if test in after.figures
                else "together" in each.flags and new.command == "diff"
            )
        ]:
            message = f"Not compared, for their sizes or because of --together: {', '.join(tests)}."
            yield kinds.FIGURES_NOT_COMPARED.finding(after.id, message)


def _paired(old: Report, new: Report) -> list[tuple[Device | None, Device | None]]:
    """Pair the devices. Those that a capture leaves anonymous go by their order, if no others are left."""
    pairs = pair_devices(old.devices, new.devices)
    gone = [before for before, after in pairs if before and not after]
    come = [after for before, after in pairs if after and not before]
    # Where both sides may lack devices, the ones that are left need not be the same.
    if len(gone) != len(come) or (old.may_lack_devices and new.may_lack_devices):
        return pairs
    left = list(zip(gone, come, strict=True))
    if not all(any(map(is_anonymous, pair)) and may_be_same(*pair) for pair in left):
        return pairs
    return [*(pair for pair in pairs if all(pair)), *left]


class _Comparer:
    def __init__(self, old: Report, new: Report, tolerance: float) -> None:
        self.old, self.new, self.tolerance = old, new, tolerance
        # Otherwise a property on one side only was simply not asked for on the other.
        self.has_import = "clinfo" in {old.coverage, new.coverage, old.tool, new.tool}
        is_same_depth = old.coverage == new.coverage != "filtered"
        self.asked_alike = is_same_depth and old.tool == new.tool and not self.has_import

    def platforms(self) -> Iterator[Change]:
        old_platforms, unpaired = (
            [
                each
                for each in side.platforms
                if "CL_PLATFORM_NAME" in each.properties or side.tool != "clinfo"
            ]
            for side in (self.old, self.new)
        )
        old_names, new_names = (
            {each.name for each in side.with_unselected().platforms} for side in (self.old, self.new)
        )
        # Namesakes pair with their equals first, so that their order does not matter.
        for old in sorted(old_platforms, key=lambda old: not any(self._agree(old, new) for new in unpaired)):
            namesakes = [new for new in unpaired if new.name.split() == old.name.split()]
            if new := max(namesakes, key=lambda new: self._agree(old, new), default=None):
                unpaired.remove(new)
                yield from (replace(each, is_platform=True) for each in self._properties(old, new))
            elif _has_every_platform(self.new) and old.name not in new_names - {
                each.name for each in self.new.platforms
            }:
                yield Change("removed", old.id, old.name, is_platform=True)
        for new in unpaired if _has_every_platform(self.old) else ():
            if new.name not in old_names - {each.name for each in self.old.platforms}:
                yield Change("added", new.id, new.name, is_platform=True)

    def _agree(self, old: Platform, new: Platform) -> bool:
        return old.name.split() == new.name.split() and not any(self._properties(old, new))

    def devices(self) -> Iterator[Change]:
        for old, new in _paired(self.old, self.new):
            if old and new:
                yield from self._identity(old, new)
                yield from self._statuses(old, new)
                yield from self._error_counts(old, new)
                yield from self._properties(old, new)
                yield from self._measurements(old, new)
                yield from selftest_changes(old, new)
                yield from self._stress(old, new)
            elif (only := old or new) and _is_absent(only, self.new if old else self.old):
                yield Change(
                    "removed" if old else "added", only.id, only.name, new=only.pci_address or only.uuid
                )

    def _identity(self, old: Device, new: Device) -> Iterator[Change]:
        # A redacted UUID is none, and a processor's is made up by its driver.
        before, after = (normalise_uuid(each.uuid or "") for each in (old, new))
        if before and after and before != after and not new.is_cpu:
            yield Change("replaced", new.id, new.name, "uuid", old.uuid, new.uuid)

    def _error_counts(self, old: Device, new: Device) -> Iterator[Change]:
        for name in (name for name, row in READINGS.items() if row.counts_errors):
            before, after = getattr(old.health, name), getattr(new.health, name)
            # A count that is lower, and not 0, was reset and has risen since.
            if before is not None and after and after != before:
                yield Change("health", new.id, new.name, name, before, after)

    def _statuses(self, old: Device, new: Device) -> Iterator[Change]:
        if {VERDICTS.get(old.status), VERDICTS.get(new.status)} == {"ok", "failed"}:
            yield Change("status", new.id, new.name, "status", old.status, new.status)
        for name, trial in new.trials.items():
            if name in old.trials and {old.trials[name].outcome, trial.outcome} == {"passed", "failed"}:
                yield Change("status", new.id, new.name, name, old.trials[name].outcome, trial.outcome)

    def _properties(self, old: Device | Platform, new: Device | Platform) -> Iterator[Change]:
        for name in old.properties | new.properties:
            before, after = old.properties.get(name), new.properties.get(name)
            was_asked = all(name in side.properties or name in side.property_errors for side in (old, new))
            # An empty answer and a refusal both say that there is none. clinfo takes the one for the other.
            if not before and not after and [] in (before, after):
                continue
            if before == after or name in VOLATILE or not (was_asked or self._is_always_asked(name)):
                continue
            if self.has_import and is_same_as_captured(name, old, new):
                continue
            if (
                name == "CL_DEVICE_NODE_MASK_KHR"
                and new.properties.get("CL_DEVICE_LUID_VALID_KHR") is not True
            ):
                continue
            if _is_set(before) and _is_set(after):
                yield from self._items(new, name, _names(before), _names(after))
            else:
                yield Change("property", new.id, new.name, name, before, after)

    def _is_always_asked(self, name: str) -> bool:
        # A kernel is built only by some runs of `dump --all`.
        return self.asked_alike and all(name != query.name for query in KERNEL_QUERIES)

    def _items(self, owner: Device | Platform, name: str, old: list[str], new: list[str]) -> Iterator[Change]:
        gained, lost = tuple(sorted(set(new) - set(old))), tuple(sorted(set(old) - set(new)))
        may_be_shortened = self.has_import and name in SHORTENED_BY_RESAVING
        if (gained and lost) if may_be_shortened else (gained or lost):
            yield Change("property", owner.id, owner.name, name, gained=gained, lost=lost)

    def _measurements(self, old: Device, new: Device) -> Iterator[Change]:
        for test, after in new.measurements.items():
            before = old.measurements.get(test)
            if not before or (before.figure and after.figure and not before.compares_with(after)):
                continue
            gain = after.gain_over(before.figure) if before.figure else None
            if abs(gain) > self.tolerance if gain is not None else before.figure != after.figure:
                yield Change(
                    "measurement", new.id, new.name, test, before.figure, after.figure, unit=after.unit
                )

    def _stress(self, old: Device, new: Device) -> Iterator[Change]:
        if old.stress and new.stress and old.stress.compares_with(new.stress):
            before, after = old.stress.rate or 0, new.stress.rate or 0
            if abs(after - before) > self.tolerance * before:
                yield Change("measurement", new.id, new.name, "stress", before, after, unit="FLOP/s")


def _has_every_platform(report: Report) -> bool:
    return not report.may_lack_devices and all(each.name != UNNAMED for each in report.platforms)


def _is_absent(device: Device, report: Report) -> bool:
    """Return whether a report shows that its machine lacks a device, and has not only left it out."""
    if report.may_lack_devices or is_anonymous(device) or any(map(is_anonymous, report.devices)):
        return False
    return not pair_devices([device], report.unselected_devices)[0][1]


def _is_set(value: Value | None) -> bool:
    """Return whether a value is a list of names, whose order does not matter as that of numbers does."""
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _names(value: Value | None) -> list[str]:
    return [str(item) for item in value] if isinstance(value, list) else []
