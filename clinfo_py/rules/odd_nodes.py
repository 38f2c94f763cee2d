"""Sums up each node's findings in one line, and says which nodes to drain."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import get_args

from ..hostnames import fold
from ..report import Finding, kinds
from ..report.comparison import Advice, OddNode
from ..report.reasons import gist
from .outliers import Outlier

URGENCY = {advice: rank for rank, advice in enumerate(get_args(Advice))}
# These say that a node was not judged, and nothing against its hardware.
INCONCLUSIVE = {
    each.code
    for each in (
        *(kinds.NODE_MISSING, kinds.UNREADABLE_REPORT, kinds.STALE_REPORT, kinds.NOT_TESTED),
        *(kinds.RUN_REFUSED, kinds.INTERRUPTED, kinds.DEADLINE_EXCEEDED, kinds.WORKER_FAILED),
        *(kinds.RESOURCE_LIMIT, kinds.DEVICE_BUSY, kinds.STRESS_REFUSED, kinds.SELFTEST_UNFINISHED),
        *(kinds.BASELINE_INCONCLUSIVE, kinds.BASELINE_MEASUREMENT_MISSING, kinds.REPRODUCER_NOT_SAVED),
        kinds.CAPTURE_INCOMPLETE,
    )
}
NAMED_DEVICES = 4


def odd_nodes(findings: Iterable[Finding], outliers: Mapping[str, Sequence[Outlier]]) -> tuple[OddNode, ...]:
    """Return a summary of each host that is the subject of a finding, the gravest first."""
    by_host: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        by_host[finding.subject].append(finding)
    nodes = (_summary(host, own, outliers.get(host, ())) for host, own in by_host.items())
    return tuple(sorted(nodes, key=lambda node: (URGENCY[node.advice], node.host)))


def hosts_with(advice: Advice, nodes: Iterable[OddNode]) -> str:
    return fold(node.host for node in nodes if node.advice == advice)


def _summary(host: str, findings: list[Finding], outliers: Sequence[Outlier]) -> OddNode:
    slow = [each for each in outliers if each.is_slow]

    def advice(finding: Finding) -> Advice:
        if finding.code in INCONCLUSIVE or finding.kind.is_about_capture:
            return "recheck"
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
    return OddNode(host, advice(first), reason, tuple(dict.fromkeys(each.code for each in ranked)))


def _outlier_reason(outliers: Sequence[Outlier]) -> str:
    ids = list(dict.fromkeys(each.id for each in outliers))
    devices = ", ".join(sorted(ids)) if len(ids) <= NAMED_DEVICES else f"{len(ids)} devices"
    tests = ", ".join(dict.fromkeys(each.test for each in outliers))
    shares = [each.share for each in outliers]
    span = " to ".join(dict.fromkeys(f"{share:.0%}" for share in (min(shares), max(shares))))
    return f"{devices}: {tests} at {span} of the median"
