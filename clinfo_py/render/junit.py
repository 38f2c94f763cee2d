"""A report as JUnit XML."""

from collections import Counter
from collections.abc import Iterator
from xml.etree import ElementTree

from ..report import Report
from ..units import parse_time
from .blocks import plain_text, printable
from .builds import log_blocks
from .common import device_name, finding_blocks
from .selftest import TOLD_BY_CASES, counts, failure_blocks

BUILD_OUTCOMES = {"built": None, "failed": "failure", "not-tried": "error"}


def junit(report: Report, command: str = "check") -> str:
    suites = ElementTree.Element("testsuites")
    host = printable(report.host.name)
    suite = ElementTree.SubElement(suites, "testsuite", name=f"clinfo-py {command}", hostname=host)
    if created := parse_time(report.created):
        # JUnit's schema allows no time zone here. This is UTC.
        suite.set("timestamp", created.replace(tzinfo=None).isoformat(timespec="seconds"))
    seen: Counter[str] = Counter()
    for name, outcome, message, detail in _cases(report):
        # GitLab drops cases that share a name.
        seen[name] += 1
        unique = printable(name if seen[name] == 1 else f"{name} #{seen[name]}")
        case = ElementTree.SubElement(suite, "testcase", classname=f"clinfo-py.{host}", name=unique, time="0")
        if outcome:
            ElementTree.SubElement(case, outcome, message=printable(message)).text = detail
        elif detail:
            ElementTree.SubElement(case, "system-out").text = detail
    warnings = (
        block for each in report.findings if each.severity != "error" for block in finding_blocks(each)
    )
    ElementTree.SubElement(suite, "system-out").text = plain_text(warnings)
    counts = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    suites.attrib = {name: str(len(suite.findall(path))) for name, path in counts.items()}
    suite.attrib |= suites.attrib
    ElementTree.indent(suites)
    return ElementTree.tostring(suites, "utf-8", xml_declaration=True).decode() + "\n"  # type: ignore[no-any-return]


def _cases(report: Report) -> Iterator[tuple[str, str | None, str, str]]:
    """Yield each case's name, outcome, message and detail. Failures come from the findings."""
    for device in report.devices:
        label = f"{device.id} {device_name(device)}"
        if device.status != "failed":
            yield f"{label}: context", None if device.status == "ok" else "skipped", device.status, ""
        for name, trial in device.trials.items():
            if trial.outcome != "failed":
                yield f"{label}: {name}", "skipped" if trial.outcome == "skipped" else None, trial.detail, ""
        for group, result in device.selftest.items():
            if result.outcome in {"passed", "skipped"}:
                outcome = "skipped" if result.outcome == "skipped" else None
                yield f"{label}: {group}", outcome, counts([result]), ""
            for failure in result.failures:
                detail = plain_text(failure_blocks(failure))
                yield f"{label}: {group}: {failure.case}", "failure", failure.summary, detail
        for build in device.builds:
            outcome, log = BUILD_OUTCOMES[build.outcome], plain_text(log_blocks([(device.id, build)]))
            yield f"{label}: {build.file}", outcome, build.reason, log
    for finding in report.findings:
        if finding.is_failure and finding.kind not in TOLD_BY_CASES and not finding.kind.concerns_file:
            yield (
                f"{finding.subject}: {finding.code}",
                "failure",
                finding.message,
                plain_text(finding_blocks(finding)),
            )
