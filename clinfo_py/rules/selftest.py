"""What the results of the self-test mean: for one machine, between two reports, and among like nodes."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from ..report import Device, Finding, FindingKind, Report, kinds
from ..report.comparison import Change
from ..report.selftest_results import CaseFailure
from ..units import count
from .rule import rule

QUOTED = 3


@rule()
def selftest_failures(report: Report) -> Iterator[Finding]:
    for device in report.devices:
        for group, result in device.selftest.items():
            unstable = [each for each in result.failures if each.is_unstable]
            steady = [each for each in result.failures if not each.is_unstable]
            yield from _failed(
                kinds.SELFTEST_UNSTABLE, device, group, unstable, "failed, and not in the same way twice"
            )
            yield from _failed(kinds.SELFTEST_FAILED, device, group, steady, "failed")
        unfinished: dict[str, list[str]] = defaultdict(list)
        for group, result in device.selftest.items():
            if result.stopped is not None or result.untested:
                unfinished[result.stopped or "stopped"].append(group)
        for reason, groups in unfinished.items():
            message = f"The self-test did not finish {', '.join(groups)}: {reason}."
            yield kinds.SELFTEST_UNFINISHED.finding(device.id, message)
        if device.selftest and all(each.outcome == "skipped" for each in device.selftest.values()):
            yield kinds.SELFTEST_UNFINISHED.finding(
                device.id, "No case of the self-test applies to the device."
            )
        math = device.selftest.get("math")
        if (
            math
            and math.exhaustive
            and math.stopped is None
            and not any(each.share for each in math.accuracy)
        ):
            yield kinds.SEARCH_SKIPPED.finding(device.id, "--exhaustive searched no function.")


def _failed(
    kind: FindingKind, device: Device, group: str, failures: Sequence[CaseFailure], what: str
) -> Iterator[Finding]:
    if failures:
        message = (
            f"{group}: {count(len(failures), 'case')} {what}: {_some([each.case for each in failures])}."
        )
        yield kind.finding(device.id, message, evidence=[each.summary for each in failures[:QUOTED]])


def _some(names: Sequence[str]) -> str:
    more = f"; and {len(names) - QUOTED} more" if len(names) > QUOTED else ""
    return "; ".join(names[:QUOTED]) + more


def selftest_changes(old: Device, new: Device) -> Iterator[Change]:
    """Yield the cases that began or ceased to fail. Of unlike runs, only the outcomes are compared."""
    for group, after in new.selftest.items():
        before, name = old.selftest.get(group), f"selftest {group}"
        if before and before.compares_with(after):
            gained, lost = after.failed_cases - before.failed_cases, before.failed_cases - after.failed_cases
            if gained or lost:
                yield Change(
                    "selftest", new.id, new.name, name, gained=tuple(sorted(gained)), lost=tuple(sorted(lost))
                )
        elif before and before.outcome != after.outcome:
            yield Change("selftest", new.id, new.name, name, before.outcome, after.outcome)


class PeerSelftests:
    """Finds the devices of a fleet that fail other cases than most with the same model and driver."""

    def __init__(self) -> None:
        self._peers: dict[Hashable, dict[frozenset[str], list[tuple[str, str]]]] = defaultdict(
            lambda: defaultdict(list)
        )

    def add(self, node: str, build: Hashable, device: Device) -> None:
        for group, result in device.selftest.items():
            if result.stopped is None:
                peers = self._peers[build, group, result.seed, result.exhaustive]
                peers[result.failed_cases].append((node, f"{device.id}: {group}"))

    def findings(self) -> Iterator[Finding]:
        for peers in self._peers.values():
            usual = max(peers, key=lambda failed: (len(peers[failed]), -len(failed)))
            for failed, places in peers.items():
                if extra := sorted(failed - usual):
                    message = f"fails {count(len(extra), 'case')} that like devices pass: {_some(extra)}."
                    yield from (
                        kinds.SELFTEST_DIFFERS.finding(node, f"{place} {message}") for node, place in places
                    )
