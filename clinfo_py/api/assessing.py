"""The functions that hold a saved report against requirements."""

from msgspec.structs import replace

from ..report import Report
from ..rules.selection import narrow, saved_selection
from ..rules.suitability import suits
from ..rules.verdict import without_verdict
from .arguments import DeviceSelectors, Profiles, Source, Strings, opened
from .needs import parse_needs
from .reports import select


def assess(
    source: Source,
    devices: DeviceSelectors = (),
    types: Strings = (),
    *,
    require: Strings = (),
    profile: Profiles = (),
) -> Report:
    """Return the selected devices of a report, each with its `suitability`, as `list --from` gives them."""
    needs = parse_needs(require, profile)
    return needs.survey(select(without_verdict(opened(source)), devices, types))


def keep_suitable(report: Report, require: Strings, profile: Profiles) -> Report:
    """Return the report with only the devices that are known to suit."""
    needs = parse_needs(require, profile)
    if not needs.requirements:
        return report
    report = needs.survey(without_verdict(report))
    if suitable := list(filter(suits, report.devices)):
        return narrow(report, saved_selection(report), suitable)
    return replace(report, platforms=(), scope=None) if report.devices else report
