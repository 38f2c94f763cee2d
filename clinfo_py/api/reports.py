"""The functions that give a part of a report: `select` and `redact`."""

import os

from ..report import Report
from ..rules.diagnosis import diagnose
from ..rules.property_filter import check_property_patterns, keep_properties
from ..rules.selection import narrow, parse_selection
from ..units import split_words
from .arguments import DeviceSelectors, Profiles, Source, Strings, opened


def select(
    source: Source,
    devices: DeviceSelectors = (),
    types: Strings = (),
    *,
    require: Strings = (),
    profile: Profiles = (),
    properties: Strings = (),
) -> Report:
    """Return the part of a report that a selection names, under the same numbers.

    With `require` or `profile`, only the devices that are known to suit are kept.
    """
    selection, report, patterns = (
        parse_selection(devices, types),
        diagnose(opened(source)),
        split_words(properties),
    )
    if not report.devices:
        check_property_patterns(patterns)
    report = narrow(report, selection, selection.choose(report))
    if report.wanted or not require == profile == ():
        from .assessing import keep_suitable

        report = keep_suitable(report, require, profile)
    return keep_properties(report, patterns)


def redact(source: Source) -> Report:
    """Return the report without host name, user name, home path and UUIDs."""
    import getpass

    from ..rules import redaction

    try:
        user = getpass.getuser()
    except (KeyError, OSError):
        user = ""
    users = {user, *(os.environ.get(name, "") for name in ("USER", "SUDO_USER"))}
    return redaction.redact(opened(source), users, os.path.expanduser("~").rstrip("/"))  # noqa: PTH111
