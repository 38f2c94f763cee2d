"""Says for each device whether it meets the requirements of --require and --profile."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from ..report import Device, Finding, FindingKind, Report, Severity, kinds
from ..report.suitability import Profile, Shortfall, Suitability
from .figures import doubt_about

if TYPE_CHECKING:
    from .requirements import Comparison, Requirement

OWN_KINDS = (
    kinds.REQUIREMENT_FAILED,
    kinds.OPTIONAL_UNMET,
    kinds.SUITABLE,
    kinds.UNSUITABLE,
    kinds.NONE_SUITS,
    kinds.PROFILE_APPLIED,
)


class Needs(NamedTuple):
    """The requirements of one run, and the profiles that some of them are from."""

    requirements: "tuple[Requirement, ...]" = ()
    profiles: tuple[Profile, ...] = ()

    @property
    def comparisons(self) -> "list[Comparison]":
        return [each for requirement in self.requirements for each in requirement.comparisons]

    @property
    def tests(self) -> set[str]:
        """The benchmarks whose figures they compare."""
        return {each.fact.test for each in self.comparisons if each.fact.test}

    @property
    def features(self) -> set[str]:
        """The features that they name, unless only as optional."""
        required = Needs(tuple(each for each in self.requirements if not each.optional))
        return {each.fact.feature for each in required.comparisons if each.fact.feature}

    @property
    def reads_health(self) -> bool:
        return any(each.fact.is_health for each in self.comparisons)

    def without_rates(self) -> "Needs":
        return self._replace(requirements=tuple(each.without_rates() for each in self.requirements))

    def survey(self, report: Report) -> Report:
        """Return the report with a verdict on each device, in place of any earlier one."""
        report = without_needs(report)
        return concluded(
            with_needs(report, self, lambda device: _suitability_if_working(report, device, self))
        )

    def explain(self, report: Report) -> Report:
        """Return the survey with a finding for each verdict and shortfall, as `doctor` gives it."""
        report = self.survey(report)
        report = report.with_findings(
            kinds.SUITABLE.finding(each.id, f"{each.name} suits {report.wanted}.")
            for each in filter(suits, report.devices)
        )
        # A processor that an application leaves aside is no problem beside a card that it takes.
        severity: Severity = "info" if any(map(suits, report.devices)) else "warning"
        return report.with_findings(
            each
            for device in report.devices
            for each in shortfall_findings(report, device, kinds.UNSUITABLE, severity)
        )


def suits(device: Device) -> bool:
    return device.suitability is not None and device.suitability.outcome == "suits"


def suitability_of(report: Report, device: Device, needs: Needs) -> Suitability:
    """Return the verdict on a device of the report by its properties, figures, health and driver."""
    platform = next(each for each in report.platforms if any(other.id == device.id for other in each.devices))
    shortfalls = []
    for each in needs.requirements:
        holds, found = each.judge(device, platform.properties)
        if not holds:
            tests = sorted(Needs((each,)).tests)
            doubt = "".join(doubt_about(device.measurements.get(test)) for test in tests)
            shortfalls.append(
                Shortfall(
                    each.text,
                    each.expected,
                    "unknown" if holds is None else "lacks",
                    f"{found}.{doubt}".removesuffix("."),
                    each.reason,
                    each.remedy,
                    each.profile,
                    each.optional,
                )
            )
    outcomes = {each.outcome for each in shortfalls if not each.optional}
    obstacle = _obstacle_to_applications(report, device, needs.profiles) if needs.profiles else ""
    return Suitability(
        "lacks" if obstacle or "lacks" in outcomes else "unknown" if outcomes else "suits",
        tuple(shortfalls),
        obstacle,
    )


def _suitability_if_working(report: Report, device: Device, needs: Needs) -> Suitability:
    verdict = suitability_of(report, device, needs)
    faults = (each for each in report.errors if each.subject == device.id)
    # A check's verdict, such as that a test is missing from a capture, is no fault of the device.
    if device.status == "failed" or any(not each.kind.is_verdict for each in faults):
        return replace(verdict, outcome="lacks", obstacle="It does not work.")
    return verdict


def _obstacle_to_applications(report: Report, device: Device, profiles: tuple[Profile, ...]) -> str:
    """Return why an application cannot use a device that clinfo-py can."""
    if device.embedded:
        return "It is the embedded runtime, which other programs do not see."
    if any(each.kind is kinds.CACHE_WORKAROUND and each.subject == device.id for each in report.findings):
        return "It works only with the cache folder that clinfo-py lent it."
    if report.host.loader and report.host.loader.bundled:
        for profile in (each for each in profiles if each.system_loader):
            return f"{profile.name} needs the system's OpenCL loader, which is missing or broken."
    return ""


def with_needs(report: Report, needs: Needs, verdict_on: Callable[[Device], Suitability | None]) -> Report:
    """Return the report with these verdicts, and with what they were judged by."""
    return replace(
        report.with_devices(lambda device: replace(device, suitability=verdict_on(device))),
        requirements=tuple(each.text for each in needs.requirements if not each.profile),
        profiles=needs.profiles,
    ).with_findings(map(_profile_applied, needs.profiles))


def without_needs(report: Report) -> Report:
    """Return the report without any earlier verdict on requirements."""
    findings = tuple(each for each in report.findings if each.kind not in OWN_KINDS)
    return with_needs(replace(report, findings=findings), Needs(), lambda device: None)


def concluded(report: Report) -> Report:
    """Return the report with the finding that no device suits, if that is what their verdicts say."""
    if not any(each.suitability for each in report.devices) or any(map(suits, report.devices)):
        return report
    report = replace(
        report, findings=tuple(each for each in report.findings if each.kind is not kinds.NONE_SUITS)
    )
    is_open = report.may_lack_devices or any(
        each.suitability and each.suitability.outcome == "unknown" for each in report.devices
    )
    message = f"No device {'is known to suit' if is_open else 'suits'} {report.wanted or 'a program'}."
    return report.with_findings([kinds.NONE_SUITS.finding("selection", message)])


def explanation(shortfall: Shortfall) -> str:
    """Return a shortfall in sentences: the profile's reason, what was expected and what was found."""
    if not shortfall.profile:
        return shortfall.comparison
    reason = shortfall.reason if shortfall.outcome == "lacks" else "A value is not known."
    return " ".join(filter(None, [f"For {shortfall.profile}:", reason, shortfall.comparison]))


def shortfall_findings(
    report: Report, device: Device, kind: FindingKind, severity: Severity | None = None
) -> Iterator[Finding]:
    """Yield a finding of this kind for each requirement that a device misses, or a note if optional."""
    verdict = device.suitability or Suitability("suits")
    if verdict.obstacle and report.works(device):
        yield kind.finding(device.id, verdict.obstacle, severity=severity)
    for each in verdict.shortfalls:
        advice = each.remedy if each.outcome == "lacks" else ""
        is_untold = each.outcome == "unknown" and device.captured_as and kind is kinds.REQUIREMENT_FAILED
        if is_untold and not each.optional:
            yield kinds.NOT_TESTED.finding(device.id, explanation(each))
        elif not each.optional:
            yield kind.finding(device.id, explanation(each), advice=advice, severity=severity)
        elif verdict.outcome == "suits":
            yield kinds.OPTIONAL_UNMET.finding(device.id, explanation(each), advice=advice)


def _profile_applied(profile: Profile) -> Finding:
    rules = (
        f"published rules of {profile.title}, from {profile.source}"
        if profile.source
        else f"rules of {profile.title}"
    )
    return kinds.PROFILE_APPLIED.finding(
        "selection",
        f"This applies the {rules}.",
        evidence=(f"Not checked: {each}" for each in profile.not_checked),
    )
