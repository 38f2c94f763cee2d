"""The functions that hold a saved report against requirements."""

from msgspec.structs import replace

from ..report import Report
from ..rules.diagnosis import diagnose
from ..rules.selection import narrow, parse_selection, saved_selection
from ..rules.suitability import concluded, suits
from ..rules.verdict import without_verdict
from .arguments import DeviceSelectors, Profiles, Source, Strings, opened
from .needs import parse_needs


def assess(
    source: Source,
    devices: DeviceSelectors = (),
    types: Strings = (),
    *,
    require: Strings = (),
    profile: Profiles = (),
) -> Report:
    """Return the selected devices of a report, each with its `suitability`, as `list --from` gives them."""
    selection, needs = parse_selection(devices, types), parse_needs(require, profile)
    report = diagnose(without_verdict(opened(source)))
    return needs.survey(narrow(report, selection, selection.choose(report)))


def keep_suitable(report: Report, require: Strings, profile: Profiles) -> Report:
    """Return the report with only the devices that are known to suit.

    Without requirements all are kept, and a saved verdict is drawn anew from those that are left.
    """
    needs = parse_needs(require, profile)
    if not needs.requirements:
        return concluded(report)
    report = needs.survey(without_verdict(report))
    if suitable := list(filter(suits, report.devices)):
        return narrow(report, saved_selection(report), suitable)
    return replace(report, platforms=(), scope=None) if report.devices else report
