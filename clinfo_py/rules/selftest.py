"""The rule about the results of the self-test."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..report import Device, Finding, FindingKind, Report, kinds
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
            if result.failed and not result.failures:
                message = f"{group}: {count(result.failed, 'case')} failed, which the report does not name."
                yield kinds.SELFTEST_FAILED.finding(device.id, message)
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
            f"{group}: {count(len(failures), 'case')} {what}: {first_few([each.case for each in failures])}."
        )
        yield kind.finding(device.id, message, evidence=[each.summary for each in failures[:QUOTED]])


def first_few(names: Sequence[str]) -> str:
    """Return the first names, and how many more there are."""
    more = f"; and {len(names) - QUOTED} more" if len(names) > QUOTED else ""
    return "; ".join(names[:QUOTED]) + more
