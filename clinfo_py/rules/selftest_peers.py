"""Sets each device's self-test against those of like devices in a fleet."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from ..report import Device, Finding, kinds
from ..units import count
from .selftest import first_few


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
                message = f"fails {count(len(rare), 'case')} that like devices pass: {first_few(rare)}."
                yield kinds.SELFTEST_DIFFERS.finding(peer.node, f"{peer.id}: {run[0]} {message}")
