"""Sums up each node's findings in one line, and says which nodes to drain."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import get_args

from ..hostnames import fold
from ..report import Finding, kinds
from ..report.fleet import Advice, OddNode
from ..report.reasons import INCONCLUSIVE, gist
from .outliers import Outlier

URGENCY = {advice: rank for rank, advice in enumerate(get_args(Advice))}
NAMED_DEVICES = 4


def odd_nodes(
    findings: Iterable[Finding], outliers: Mapping[str, Sequence[Outlier]], fail_like_peers: Collection[str]
) -> tuple[OddNode, ...]:
    """Return a summary of each host that is the subject of a finding, the gravest first.

    The hosts that `fail_like_peers` in the self-test show their driver's faults, which no draining mends.
    """
    by_host: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        by_host[finding.subject].append(finding)
    nodes = (
        _summary(host, own, outliers.get(host, ()), host in fail_like_peers) for host, own in by_host.items()
    )
    return tuple(sorted(nodes, key=lambda node: (URGENCY[node.advice], node.host)))


def hosts_with(advice: Advice, nodes: Iterable[OddNode]) -> str:
    return fold(node.host for node in nodes if node.advice == advice)


def _summary(host: str, findings: list[Finding], outliers: Sequence[Outlier], is_like_peers: bool) -> OddNode:
    slow = [each for each in outliers if each.is_slow]

    def advice(finding: Finding) -> Advice:
        if finding.code in INCONCLUSIVE or finding.kind.is_about_capture:
            return "recheck"
        if finding.kind is kinds.SELFTEST_FAILED and is_like_peers:
            return "watch"
        is_unfit = finding.severity == "error" or finding.fails_any_check
        return "drain" if is_unfit or (slow and finding.kind is kinds.OUTLIER) else "watch"

    ranked = sorted(findings, key=lambda each: (URGENCY[advice(each)], each.severity != "error"))
    first = ranked[0]
    if first.kind is kinds.OUTLIER:
        reason = _outlier_reason(slow or outliers)
        # A narrow link is why transfers are slow.
        reason += "".join([f"; {gist(each)}" for each in ranked if each.kind is kinds.LINK_DEGRADED][:1])
    else:
        more = sum(each.code == first.code for each in ranked) - 1
        reason = gist(first) + (f", and {more} more like it" if more else "")
        reason += "; like devices fail these too" * (first.kind is kinds.SELFTEST_FAILED and is_like_peers)
    return OddNode(host, advice(first), reason, tuple(dict.fromkeys(each.code for each in ranked)))


def _outlier_reason(outliers: Sequence[Outlier]) -> str:
    ids = list(dict.fromkeys(each.id for each in outliers))
    devices = ", ".join(sorted(ids)) if len(ids) <= NAMED_DEVICES else f"{len(ids)} devices"
    tests = ", ".join(dict.fromkeys(each.test for each in outliers))
    shares = [each.share for each in outliers]
    span = " to ".join(dict.fromkeys(f"{share:.0%}" for share in (min(shares), max(shares))))
    return f"{devices}: {tests} at {span} of the median"
