"""The files that other programs read to learn whether a run passed, and the report of a run that failed."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from .. import __version__
from ..errors import UsageError
from ..units import time_now

if TYPE_CHECKING:
    from ..report import Report


class InputTimeoutError(UsageError):
    """An input did not arrive before the deadline."""


class OutputError(UsageError):
    """The run finished with this report, but one of its outputs could not be written."""

    def __init__(self, message: str, report: "Report") -> None:
        super().__init__(message)
        self.report = report


class RecordFormat(NamedTuple):
    """`render` takes a report and the command's name. Every file that it makes contains `marker`."""

    render: Callable[["Report", str], str]
    suffix: str
    marker: bytes


def _junit(report: "Report", command: str) -> str:
    from ..render.junit import junit

    return junit(report, command)


def _prometheus(report: "Report", command: str) -> str:
    from ..render.prometheus import prometheus

    return prometheus(report)


RECORD_FORMATS = {
    "--prometheus": RecordFormat(_prometheus, ".prom", b"clinfo_py_"),
    "--junit": RecordFormat(_junit, ".xml", b"<testsuite"),
}


def failed_report(command: str, reason: str, report: "Report | None" = None, *, is_refusal: bool) -> "Report":
    """Return `report`, or else a report without devices, with an error finding that gives the reason."""
    import socket

    from ..report import FORMAT_VERSION, Host, Report, kinds

    report = report or Report(
        format_version=FORMAT_VERSION,
        tool=f"clinfo-py {__version__}",
        command=command,
        created=time_now(),
        host=Host(name=socket.gethostname()),
        platforms=(),
    )
    kind = kinds.RUN_REFUSED if is_refusal else kinds.INTERRUPTED
    return report.with_findings([kind.finding("host", reason)])
