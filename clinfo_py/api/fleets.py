"""The function behind `fleet`, and the search for the files that it reads."""

import os
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from ..defaults import TOLERANCE
from ..errors import NoReportError, UsageError
from ..hostnames import unfold
from ..report import Report
from ..report.fleet import Fleet
from ..rules.diagnosis import diagnose
from ..rules.fleet import Survey
from ..units import listed, parse_percent
from .arguments import Source, Strings, opened

# Text files that people keep beside the nodes' own. Any other may be of a node whose clinfo crashed.
NOT_NODES = ("readme", "notes", "todo", "license", "hosts", "hostlist", "nodes", "fleet", "summary")


def fleet(
    sources: Source | Iterable[Source], *, tolerance: float | str = TOLERANCE, expect: Strings = ()
) -> Fleet:
    """Group the nodes of many reports, files or folders of .json and .txt files, and name the odd ones.

    `expect` takes host lists, such as "gpu[001-004]", of the nodes that must have a report.
    """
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
