"""What the results of the self-test mean: for one machine, between two reports, and among like nodes."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from ..report import Device, Finding, FindingKind, Report, kinds
from ..report.comparison import Change
from ..report.selftest_results import CaseFailure, GroupResult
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
            if result.retried:
                message = f"{group}: some cases ran only at another try."
                yield kinds.SELFTEST_RETRIED.finding(device.id, message, evidence=result.retried[:QUOTED])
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
    """Yield the cases that began or ceased to fail, or that fail worse."""
    for group, after in new.selftest.items():
        if before := old.selftest.get(group):
            yield from _group_changes(new, f"selftest {group}", before, after)


def _group_changes(device: Device, name: str, before: GroupResult, after: GroupResult) -> Iterator[Change]:
    """A failure that an unlike run lacks is not called mended, since that run may not have met it."""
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


class Peer(NamedTuple):
    """What is kept of one device: for each group, with its seed and search, the cases that failed."""

    node: str
    id: str
    groups: frozenset[str]
    failed: dict[tuple[str, int, bool], frozenset[str]]


class PeerSelftests:
    """Finds the devices of a fleet that fail more, or ran less, than most with the same model and driver."""

    def __init__(self) -> None:
        self._peers: dict[Hashable, list[Peer]] = defaultdict(list)

    def add(self, node: str, build: Hashable, device: Device, *, was_tested: bool) -> None:
        # A device that is busy, or was not tested at all, has a finding of its own.
        if device.status != "busy" and was_tested:
            failed = {
                (group, each.seed, each.exhaustive): each.failed_cases
                for group, each in device.selftest.items()
                if each.stopped is None
            }
            self._peers[build].append(Peer(node, device.id, frozenset(device.selftest), failed))

    def findings(self) -> Iterator[Finding]:
        for peers in self._peers.values():
            yield from _missing_groups(peers)
            yield from _rare_failures(peers)

    def compared_nodes(self) -> set[str]:
        """Return the nodes whose every failure could be set against another device's run of that case."""
        failing: list[tuple[str, bool]] = []
        for peers in self._peers.values():
            runs = Counter(run for peer in peers for run in peer.failed)
            failing += [
                (peer.node, runs[run] > 1) for peer in peers for run, cases in peer.failed.items() if cases
            ]
        return {node for node, _ in failing} - {node for node, has_peer in failing if not has_peer}


def _missing_groups(peers: Sequence[Peer]) -> Iterator[Finding]:
    tested = Counter(group for peer in peers for group in peer.groups)
    usual = {group for group, devices in tested.items() if 2 * devices >= len(peers)}
    for peer in peers:
        if missing := ", ".join(sorted(usual - peer.groups)):
            message = f"{peer.id}: the self-test of {missing} was never run, as it was on like devices."
            yield kinds.NOT_TESTED.finding(peer.node, message, advice="Run `clinfo-py selftest` there.")


def _rare_failures(peers: Sequence[Peer]) -> Iterator[Finding]:
    runs = Counter(run for peer in peers for run in peer.failed)
    failures = Counter((run, case) for peer in peers for run, cases in peer.failed.items() for case in cases)
    for peer in peers:
        for run, cases in peer.failed.items():
            if rare := sorted(case for case in cases if 2 * failures[run, case] <= runs[run]):
                message = f"fails {count(len(rare), 'case')} that like devices pass: {_some(rare)}."
                yield kinds.SELFTEST_DIFFERS.finding(peer.node, f"{peer.id}: {run[0]} {message}")
