"""The functions that work on reports. Nothing here loads a driver, unless `diff` is given only one."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..defaults import TIMEOUT, TOLERANCE
from ..errors import NoReportError, UsageError
from ..report import Report
from ..report.differences import Difference
from ..report.fleet import Fleet
from ..report.identity import share_no_device
from ..rules.diagnosis import diagnose
from ..rules.property_filter import check_property_patterns, keep_properties
from ..rules.selection import narrow, parse_selection
from ..units import listed, parse_percent, split_words
from .arguments import DeviceSelectors, Profiles, Progress, Seconds, Source, Strings, opened

# Text files that people keep beside the nodes' own. Any other may be of a node whose clinfo crashed.
NOT_NODES = ("readme", "notes", "todo", "license", "hosts", "hostlist", "nodes", "fleet", "summary")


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


def diff(
    old: Source,
    new: Source | None = None,
    *,
    tolerance: float | str = TOLERANCE,
    ignore: Strings = (),
    timeout: Seconds = TIMEOUT,
    progress: Progress = None,
) -> Difference:
    """Return what changed between two reports, or between one and this machine."""
    from ..rules.differences import capture_notes, differences, interruptions, new_errors

    fraction, patterns = parse_percent(tolerance, "--tolerance"), split_words(ignore)
    if not all(patterns):
        raise UsageError("--ignore '' would hide every difference.")
    if old == new == "-":
        raise UsageError("Only one of the two reports can come from standard input.")
    before = diagnose(opened(old))
    if new is None:
        from .repeating import probe_like

        after = probe_like(before, timeout, progress)
    else:
        after = diagnose(opened(new))
    live_errors = after.errors if new is None else ()
    return Difference(
        differences(before, after, fraction, patterns),
        tuple(dict.fromkeys((*interruptions(before), *live_errors, *new_errors(before, after)))),
        capture_notes(before, after),
        share_no_device(before, after),
    )


def fleet(
    sources: Source | Iterable[Source], *, tolerance: float | str = TOLERANCE, expect: Strings = ()
) -> Fleet:
    """Group the nodes of many reports, files or folders of .json and .txt files, and name the odd ones.

    `expect` takes host lists, such as "gpu[001-004]", of the nodes that must have a report.
    """
    from datetime import UTC, datetime

    from ..hostnames import unfold
    from ..rules.fleet import Survey

    fraction, survey = parse_percent(tolerance, "--tolerance"), Survey()
    expected = [host for hosts in listed(expect) for host in unfold(hosts)]
    given = [sources] if isinstance(sources, Report | str | os.PathLike) else sources
    for source, may_be_other in _each_once(given, may_be_empty=bool(expected)):
        label = "report" if isinstance(source, Report) else source.stem
        try:
            survey.add(label, diagnose(opened("-" if source == Path("-") else source)))
        except UsageError as error:
            if not (may_be_other and isinstance(error, NoReportError)):
                survey.add_broken(label, str(error))
    return survey.conclude(fraction, expected, datetime.now(UTC))


def _each_once(sources: Iterable[Source], *, may_be_empty: bool) -> Iterator[tuple[Report | Path, bool]]:
    """Yield each report and file once, and for a folder the files in it that may be reports.

    With each comes whether it may well be something else, as a README.txt among .json reports is.
    """
    seen: set[Path] = set()
    for source in sources:
        if isinstance(source, Report):
            yield source, False
            continue
        path = Path(source)
        if source != "-" and not os.path.lexists(path):
            raise UsageError(f"{path}: No such file or directory.")
        files = _reports_in(path) if os.path.isdir(path) else [path]  # noqa: PTH112
        if not files and not may_be_empty:
            raise UsageError(
                f"{path}: it holds no .json or .txt file that can be read. For other names, give {path}/*."
            )
        has_json = any(file.suffix.lower() == ".json" for file in files)
        for file in files:
            if (absolute := file.absolute()) not in seen:
                seen.add(absolute)
                yield file, has_json and file.suffix.lower() == ".txt"


def _reports_in(folder: Path) -> list[Path]:
    # Hidden files are editors' and copiers' leftovers, such as macOS's ._ files.
    names = (
        (parent, name) for parent, _, names in os.walk(folder) for name in names if not name.startswith(".")
    )
    files = sorted(os.path.join(*each) for each in names if each[1].lower().endswith((".json", ".txt")))  # noqa: PTH118
    # Text beside a report of the same name is about the same node.
    reported = {file[:-5] for file in files if file[-5:].lower() == ".json"}
    return [
        path
        for file in files
        if (path := Path(file)).suffix.lower() != ".txt"
        or not (file[:-4] in reported or path.stem.lower() in NOT_NODES)
    ]
